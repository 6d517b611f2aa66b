"""Pictures of any discovery: its data, its fit, its law and its masses."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from k2n.arrays import Array
from k2n.data.trajectories import Trajectories
from k2n.discovery.laws import split_law
from k2n.discovery.result import Discovery
from k2n.dynamics.forces import M1, M2, FormulaForce
from k2n.figures import style
from k2n.stats.rounding import EXACT

MOST_NAMED, UPRIGHT_LETTERS = 10, 50
PALETTE = [style.BLUE, style.ORANGE, style.TEAL, style.RED, style.PURPLE]
PALETTE += map(style.colour_of, ("sun", "uranus", "earth", "neptune", "pluto"))


def _with_unit(label: str, unit: str) -> str:
    return f"{label} ({unit})" if unit else label


def _label_bodies(axes: Any, names: Sequence[str]) -> None:
    style.label_bodies(axes, names)
    if len(names) * (2 + max(map(len, names))) < UPRIGHT_LETTERS:
        axes.tick_params(axis="x", labelrotation=0)


def plot_tracks(data: Trajectories) -> Figure:
    """Every snapshot of every body, seen along z."""
    figure, axes = style.canvas(height=4.6)
    shown, unit = data.sample(60_000 // len(data.names)), data.length_unit
    entries = {}
    for body, name in enumerate(data.names):
        label, colour = style.display_name(name), PALETTE[body % MOST_NAMED]
        if (system := style.system_of(name)) in style.SYSTEM_COLOURS:
            colour = style.colour_of(name)
            label = style.display_name(system) if len(data.names) > MOST_NAMED else label
        elif body >= MOST_NAMED:
            label, colour = "others", style.FAINT
        x, y = shown.positions[:, body, :2].T / unit.size
        axes.plot(x, y, ".", ms=1.2 if len(shown) > 200 else 3, color=colour, alpha=0.6)
        (entries[label],) = axes.plot(x[-1], y[-1], "o", color=colour, mec="white")
    labels = [f" {label}" for label in entries]  # Matplotlib would skip one that begins with "_".
    legend = figure.legend(entries.values(), labels, loc="outside right center", handletextpad=0)
    for text in legend.get_texts():
        text.set_parse_math(False)
    axes.set_xlabel(_with_unit("x", unit.name), parse_math=False)
    axes.set_ylabel(_with_unit("y", unit.name), parse_math=False)
    axes.set_aspect("equal", adjustable="datalim")
    return figure


def plot_body_errors(names: Sequence[str], errors: Mapping[str, Array]) -> Figure:
    """Each body's hold-out error, for each of some models."""
    figure, axes = style.canvas()
    colours = style.MODEL_COLOURS | {"law": style.BLUE}
    for (label, values), marker in zip(errors.items(), "osD^", strict=False):
        axes.plot(
            np.maximum(values, EXACT), marker, color=colours.get(label, style.GREY), label=label
        )
    axes.set(yscale="log", ylabel="RMS error ÷ RMS acceleration")
    axes.grid(axis="y")
    _label_bodies(axes, names)
    figure.legend(loc="outside upper right", ncols=len(errors), handletextpad=0)
    return figure


def draw_law(axes: Any, result: Discovery, truth: FormulaForce | None = None) -> None:
    """The forces that were searched and the fitted formula against r, without their mass factor.

    Both are in the input's own units.
    """
    assert result.forces and result.force
    rows, model, (length, time) = result.forces, result.force, result.input_units
    m1, m2, order = model.masses[rows.first], model.masses[rows.second], np.argsort(rows.r)
    factor = split_law(model.law)[0]
    scale = FormulaForce(factor, model.masses).force(m1, m2, rows.r) * length.size / time.size**2
    # A dot is an acceleration divided by masses, and says nothing if one is only a guess.
    shown = np.ones(len(rows.r), bool)
    is_determined = np.array([record["determined"] for record in result.mass_records.values()])
    for mass, bodies in ((M1, rows.first), (M2, rows.second)):
        if result.law is not None and (model.law / M1).has(mass):
            shown &= is_determined[bodies]
    pulls, x = rows.force / rows.inputs["m1"] * m1 / scale, rows.r / length.size
    if shown.any():
        axes.plot(x[shown], pulls[shown], ".", color=style.ORANGE, alpha=0.6, label=rows.source)
    # Between the edges, the curve is drawn for the masses of the nearest one.
    r = np.geomspace(rows.r.min(), rows.r.max(), 300)
    near = order[np.searchsorted(rows.r[order], r).clip(max=len(order) - 1)]
    curve = model.force(m1[near], m2[near], r) / scale[near]
    axes.plot(r / length.size, curve, color=style.BLUE, lw=1.2, label="formula")
    if truth:
        true = truth.force(truth.masses[rows.first], truth.masses[rows.second], rows.r)
        true = true / truth.masses[rows.first] * m1 / scale
        axes.plot(x[order], true[order], ":", color=style.INK, lw=2, label="truth")
    if rows.r.max() > 30 * rows.r.min():
        axes.set_xscale("log")
    if curve.min() > 0 and curve.max() > 100 * curve.min():
        axes.set_yscale("log")
    elif curve.min() < 0 < curve.max():
        axes.axhline(0, color=style.FAINT, lw=0.8, zorder=0)


def plot_law(result: Discovery, truth: FormulaForce | None = None) -> Figure:
    """`draw_law` as a figure."""
    figure, axes = style.canvas()
    draw_law(axes, result, truth)
    length, time = (unit.name for unit in result.input_units)
    acceleration = f"{length}/{time}²" * bool(length and time)
    axes.set_xlabel(_with_unit("distance r", length), parse_math=False)
    axes.set_ylabel(_with_unit("force ÷ its mass factor", acceleration), parse_math=False)
    axes.legend()
    return figure


def plot_masses(result: Discovery) -> Figure:
    """Determined masses with their errors, and an upper limit for each other that has one."""
    figure, axes = style.canvas()
    masses = result.masses
    ratios, sigmas = masses["ratio"].to_numpy(), masses["sigma"].to_numpy()
    places, is_reference = np.arange(len(masses)), masses.index == result.reference_body
    known = masses["determined"].to_numpy() & ~is_reference
    is_bounded = ~known & ~is_reference & np.isfinite(sigmas)
    axes.plot(places[is_reference], [1.0], "s", color=style.INK, mfc="none", label="reference")
    if known.any():
        axes.errorbar(places[known], ratios[known], sigmas[known], fmt="o", label="determined")
    if is_bounded.any():
        limits = (ratios + 2 * sigmas)[is_bounded]
        axes.plot(places[is_bounded], limits, "v", color=style.GREY, label="upper limit")
    figure.legend(loc="outside upper right", ncols=3, handletextpad=0.2)
    axes.set(yscale="log", ylabel="mass ÷ the heaviest")
    axes.grid(axis="y")
    _label_bodies(axes, list(masses.index))
    return figure
