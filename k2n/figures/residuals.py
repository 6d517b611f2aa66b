"""What the inverse square leaves, which terms explain it, and what they predict."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure

from k2n.arrays import Array
from k2n.data.trajectories import Trajectories
from k2n.figures import style
from k2n.figures.rollouts import binned_residuals, label_line_ends
from k2n.perturbations.residuals import Falloff
from k2n.perturbations.selection import TermScore
from k2n.stats.score import TIED_WITHIN


def plot_by_body(
    names: Sequence[str], label: str, newton: Array, full: Array | None = None
) -> Figure:
    """A positive number for each body: under Newton alone, and with the added terms if given."""
    figure, ax = style.canvas()
    places, colours = np.arange(len(names)), [style.colour_of(name) for name in names]
    ax.scatter(places, newton if full is None else full, 22, c=colours, zorder=4)
    if full is not None:
        ax.vlines(places, full, newton, colors=colours, lw=1)
        ax.scatter(places, newton, 60, c="white", edgecolors=colours, zorder=3)
        ax.set_title("○ Newton alone     ● with flattening and relativity")
    ax.set(yscale="log", ylabel=label)
    style.label_bodies(ax, names)
    ax.grid()
    return figure


def plot_falloff(names: Sequence[str], falloffs: Mapping[str, Falloff]) -> Figure:
    """The residual pull on each planet's moons (km and s), with the best power of r."""
    figure, ax = style.canvas()
    for planet, falloff in falloffs.items():
        colour, reach = style.colour_of(planet), np.sort(falloff.distances)[[0, -1]] * [0.9, 1.1]
        line = falloff.strength * reach**-falloff.exponent
        ax.loglog(reach, line, color=colour, lw=1)
        ax.loglog(falloff.distances, falloff.extra_pulls, "o", color=colour)
        text = f"{planet.title()}: $1/r^{{{falloff.exponent:.2f}}}$"
        style.label(ax, text, (reach[1], line[1]), (4, 0), color=colour, va="center")
        first = falloff.distances.argmin()
        point = falloff.distances[first], falloff.extra_pulls[first]
        moon = names[falloff.satellites[first]].title()
        style.label(ax, moon, point, (6, 6), size=9, color=colour, va="center")
    ax.set_xlim(right=2.2 * ax.get_xlim()[1])
    ax.set(xlabel="distance from the planet (km)", ylabel="extra pull toward it (km/s²)")
    return figure


def plot_scores(names: Sequence[str], scores: Sequence[TermScore]) -> Figure:
    """Every term's log odds in the years that chose it and in the years that judge it."""
    terms = sorted(scores, key=lambda term: term.log_odds)
    figure, ax = style.canvas(height=0.17 * len(terms) + 1.0)
    rows, colours = range(len(terms)), [style.TEAL if t.is_kept else style.GREY for t in terms]
    ax.scatter([t.log_odds for t in terms], rows, 55, "white", edgecolors=colours, zorder=3)
    ax.scatter([t.holdout_log_odds for t in terms], rows, 14, colours, zorder=4)
    ax.axvline(TIED_WITHIN, color=style.RED, lw=1)
    ax.text(1.3 * TIED_WITHIN, len(terms) // 2 - 0.6, "kept if right of this line", color=style.RED)
    labels = [t.kind if t.body is None else f"{names[t.body].title()}: {t.kind}" for t in terms]
    ax.set_yticks(rows, labels, size=9)
    ax.set_xscale("symlog", linthresh=10)
    ax.autoscale_view()  # The margins must follow the new scale.
    low, high = ax.get_xlim()
    ax.set_xticks([tick for tick in (-100, -10, -5, 0, 5, 10, 30, 100, 300) if low < tick < high])
    ax.xaxis.set_major_formatter(lambda tick, _: f"{tick:g}".replace("-", "−"))
    ax.set_xlabel("log odds in favour of the term (nats)\nlinear up to ±10, logarithmic beyond")
    ax.set(ylim=(-1, len(terms)), title="○ in the training years     ● in the hold-out")
    ax.grid(axis="y")
    return figure


def plot_precession(years: Array, newton_arcsec: Array, full_arcsec: Array) -> Figure:
    """The turning of a perihelion with and without the velocity terms, and the difference."""
    figure, ax = style.canvas(height=3.4)
    ax.plot(years, full_arcsec, color=style.TEAL, lw=1, label="with velocity terms")
    ax.plot(years, newton_arcsec, color=style.BLUE, lw=1, label="Newton alone")
    ax.plot(years, full_arcsec - newton_arcsec, color=style.INK, label="the difference")
    ax.set(xlabel="years of rollout", ylabel="advance of the perihelion (″)", xlim=years[[0, -1]])
    label_line_ends(ax)
    return figure


def plot_forecast(
    truth: Trajectories, paths: Mapping[tuple[str, bool], Array], moons: Array
) -> Figure:
    """The median residual of `moons`. `paths` is keyed by "Newton" or "full", and by tuned."""
    figure, ax = style.canvas()
    for (model, is_tuned), path in paths.items():
        years, curves = binned_residuals(truth, path, bins=36)
        ax.semilogy(
            years,
            np.median(curves[:, moons], axis=1),
            "-" if is_tuned else "--",
            color=style.TEAL if model == "full" else style.BLUE,
            label=("full model" if model == "full" else "Newton alone") + ", tuned" * is_tuned,
        )
    ax.set(
        xlabel="years since the start", ylabel="median position residual (km)", xlim=(0, years[-1])
    )
    ax.grid(axis="y")
    label_line_ends(ax)
    return figure
