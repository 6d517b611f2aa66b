"""Pictures of the forces and masses found in the solar system, set against JPL's values."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from k2n.arrays import Array, body_rms
from k2n.data.trajectories import Trajectories
from k2n.discovery.force_samples import Forces
from k2n.discovery.pair_regression import Pulls
from k2n.figures import style
from k2n.figures.answers import mass_errors, newton, true_ratios
from k2n.graphnet.force import NetworkForce
from k2n.graphnet.messages import MATTERS_ABOVE, edge_shares

RING: dict[str, Any] = {"ms": 9, "mfc": "none"}
DOT: dict[str, Any] = {"ms": 4}
LARGEST_BAR = 10.0  # As a ratio to the mass. A longer one would crush the rest of its figure.


def _key_to_systems(figure: Figure, bodies: Sequence[str], title: str) -> None:
    """A legend below the figure, for dots that are coloured by these bodies' planetary systems."""
    present = set(map(style.system_of, bodies))
    colours = {s.title(): colour for s, colour in style.SYSTEM_COLOURS.items() if s in present}
    if present - style.SYSTEM_COLOURS.keys():
        colours["other"] = style.BLUE
    dots = [Line2D([], [], ls="", marker="o", color=colour) for colour in colours.values()]
    options = {"ncols": 5, "fontsize": 9, "handletextpad": 0}
    figure.legend(dots, list(colours), loc="outside lower center", title=title, **options)


def plot_pulls(pulls: Pulls, data: Trajectories) -> Figure:
    """Which pulls were measured, coloured by their share of the pulled body's acceleration."""
    figure, axes = style.canvas(height=6.0)
    sizes = np.ma.masked_where(~pulls.is_measured, np.abs(pulls.values))
    shares = np.ma.median(sizes, axis=0) / body_rms(data.accelerations)[:, None]
    image = axes.imshow(shares, norm=LogNorm(), cmap="viridis_r")
    style.label_bodies(axes, data.names)
    axes.set_yticks(axes.get_xticks(), [t.get_text() for t in axes.get_xticklabels()], size=9)
    for side, below in zip(axes.get_yticklabels(), axes.get_xticklabels(), strict=True):
        side.set(color=below.get_color(), parse_math=False)
    axes.axline((0, 0), slope=1, color=style.FAINT, lw=0.8)
    axes.set(xlabel="the body that pulls", ylabel="the body that is pulled")
    figure.colorbar(image, shrink=0.6, label="share of the pulled body's acceleration")
    return figure


def plot_pull_curves(
    pulls: Pulls, names: Sequence[str], pairs: Sequence[tuple[int, int]]
) -> Figure:
    """For each pair, the two bodies' measured pulls on each other, with their error bars."""
    figure, panels = style.canvas(1, len(pairs), height=3.0, squeeze=False)
    for axes, pair in zip(panels[0], pairs, strict=True):
        for (own, other), marker, colour in zip(
            (pair, pair[::-1]), (RING, DOT), (style.BLUE, style.ORANGE), strict=True
        ):
            values, sigmas = pulls.values[:, own, other], pulls.sigmas[:, own, other]
            unit, name = np.median(values), style.display_name(names[own])
            r = pulls.distances[:, own, other] / 1e6
            label = f"on {name}: {unit:.2g} km/s²"
            axes.errorbar(r, values / unit, sigmas / abs(unit), fmt="none", color=colour)
            axes.plot(r, values / unit, "o", color=colour, label=label, **marker)
        axes.margins(0.1)
        axes.set_xlabel("distance (million km)")
        axes.legend(loc="lower left", bbox_to_anchor=(-0.1, 1), fontsize=9, handletextpad=0)
    panels[0, 0].set_ylabel("pull ÷ its median")
    return figure


def plot_mass_errors(names: Sequence[str], stages: Mapping[str, Array]) -> Figure:
    """A row of dots for each set of masses: every body's error, the worst named, and the median."""
    figure, axes = style.canvas(height=1.9 + 0.7 * len(stages))
    colours, spread = [style.colour_of(name) for name in names], np.linspace(-0.2, 0.2, len(names))
    for row, masses in enumerate(stages.values()):
        errors = mass_errors(names, masses)
        axes.scatter(errors, row + spread, 16, colours)
        axes.vlines(np.nanmedian(errors), row - 0.33, row + 0.33, style.INK, lw=2)
        worst = int(np.nan_to_num(errors).argmax())
        name, place = style.display_name(names[worst]), (errors[worst], row + spread[worst])
        style.label(axes, name, place, (0, 5), ha="center", size=9, parse_math=False)
    axes.axvline(0.01, color=style.FAINT, zorder=0)
    axes.text(0.01, -0.65, "1%", color=style.GREY, ha="center", size=9)
    axes.set_yticks(range(len(stages)), list(stages))
    axes.set(xscale="log", xlabel="relative error of the mass; the bar is the median")
    axes.margins(x=0.08)
    axes.set_ylim(len(stages) - 0.5, -0.6)
    _key_to_systems(figure, names, "planetary system")
    return figure


def plot_trust(network: NetworkForce, data: Trajectories) -> Figure:
    """The network's error on each edge, against how much that edge matters to either body."""
    figure, axes = style.canvas()
    masses = true_ratios(data.names)
    first, second = np.nonzero(np.triu(np.isfinite(masses * masses[:, None]), 1))
    offsets = data.positions[0, second] - data.positions[0, first]
    r = np.linalg.norm(offsets, axis=1)
    true = newton(data.names).force(masses[first], masses[second], r)
    residuals = network.messages(offsets, first, second) - (true / r)[:, None] * offsets
    shares = edge_shares(network, data)
    shares = np.maximum(shares, shares.T)[first, second]
    errors, is_kept = np.linalg.norm(residuals, axis=1) / true, shares > MATTERS_ABOVE
    axes.scatter(shares[~is_kept], errors[~is_kept], 12, style.GREY, lw=0, label="edges left out")
    axes.scatter(shares[is_kept], errors[is_kept], 12, style.ORANGE, lw=0, label="edges kept")
    axes.axvline(MATTERS_ABOVE, color=style.FAINT, zorder=0)
    figure.legend(loc="outside upper right", ncols=2, markerscale=1.8, handletextpad=0)
    axes.set(xscale="log", yscale="log", ylabel="relative error of the network's force")
    axes.set_xlabel("the edge's largest share of a body's acceleration, by the network's account")
    return figure


def plot_against_true(messages: Forces, names: Sequence[str]) -> Figure:
    """The network's force against Newton's, and their relative difference."""
    figure, (axes, below) = style.canvas(2, height=5.4, sharex=True, height_ratios=(2, 1))
    masses = true_ratios(names)
    true_forces = newton(names).force(masses[messages.first], masses[messages.second], messages.r)
    lighter = np.where(
        messages.inputs["m1"] < messages.inputs["m2"], messages.first, messages.second
    )
    colours = [style.colour_of(names[body]) for body in lighter]
    axes.plot(*[[np.nanmin(true_forces), np.nanmax(true_forces)]] * 2, color=style.FAINT, zorder=0)
    axes.scatter(true_forces, messages.force, 14, colours)
    below.scatter(true_forces, np.abs(messages.force / true_forces - 1), 10, colours)
    _key_to_systems(figure, [names[body] for body in lighter], "the lighter body's system")
    axes.set(xscale="log", yscale="log", ylabel="the network's force (same unit)")
    below.set(xlabel="Newton's force with JPL's masses (solar masses × km/s²)")
    below.set(yscale="log", ylabel="relative difference")
    return figure


def plot_before_after(names: Sequence[str], before: Array, after: Array, known: Array) -> Figure:
    """The refitted masses beside JPL's, and each one's error before and after the refit."""
    figure, (axes, below) = style.canvas(2, height=5.6, sharex=True)
    true = true_ratios(names)
    order = np.argsort(-np.nan_to_num(true))
    places, colours = np.arange(len(names)), np.array([style.colour_of(n) for n in names])[order]
    axes.plot(true[order], "_", ms=13, color=style.INK)
    shown = np.where(known, after * np.nanmax(true), np.nan)[order]
    axes.scatter(places, shown, 22, colours, zorder=3)
    axes.set(yscale="log", ylabel="mass ÷ the Sun's", title="— JPL    ● refitted, if determined")
    first, second = (mass_errors(names, masses)[order] for masses in (before, after))
    below.vlines(places, first, second, colours, lw=1)
    below.scatter(places, first, 22, "white", edgecolors=colours, zorder=3)
    below.scatter(places, second, 22, colours, zorder=3)
    below.set(yscale="log", ylabel="relative error", title="○ the network    ● after the refit")
    below.grid(axis="y")
    style.label_bodies(below, [names[body] for body in order])
    return figure


def plot_influence(
    names: Sequence[str], influences: Mapping[str, Array], masses: Array, sigmas: Array
) -> Figure:
    """Each mass's error, and its stated relative sigma, against each measure of influence."""
    figure, panels = style.canvas(1, len(influences), height=4.8, sharey=True)
    errors, colours = mass_errors(names, masses), [style.colour_of(name) for name in names]
    stated = np.where(np.isnan(errors) | (sigmas > LARGEST_BAR), np.nan, sigmas)
    for axes, (label, influence) in zip(panels, influences.items(), strict=True):
        axes.vlines(influence, errors, stated, colours, lw=0.6, alpha=0.5)
        axes.scatter(influence, stated, 60, colours, marker="_")
        axes.scatter(influence, errors, 24, colours, zorder=3)
        for body in np.argsort(-np.nan_to_num(errors))[:2]:
            place, name = (influence[body], errors[body]), style.display_name(names[body])
            options = {"textcoords": "offset points", "color": colours[body], "va": "center"}
            axes.annotate(name, place, (6, 0), size=9, parse_math=False, **options)
        axes.set(xscale="log", yscale="log", xlabel=label)
    panels[0].set(ylabel="relative error of the mass", title="● actual error    — stated error bar")
    _key_to_systems(
        figure, [n for n, e in zip(names, errors, strict=True) if e > 0], "planetary system"
    )
    return figure
