"""Le Verrier's sightings of Uranus against a model, and where each model points the telescope."""

from collections.abc import Mapping

from matplotlib.figure import Figure

from k2n.data.leverrier import DISCOVERY_YEAR
from k2n.figures.style import BLUE, GREY, INK, TEAL, canvas, label
from k2n.orbits.fit import OrbitFit
from k2n.perturbations.uranus import EAST
from k2n.stats.rounding import Measured

BEFORE = "#b4bac4"


def residuals(fits: Mapping[str, OrbitFit]) -> Figure:
    """East-west residuals before and after the discovery. All fits but the last are grey."""
    figure, panels = canvas(1, 2, height=3.3, width_ratios=(1, 1.7))
    for number, (name, fit) in enumerate(fits.items(), start=1):
        years, colour = fit.data.times, BLUE if number == len(fits) else BEFORE
        for axes, era in zip(panels, (years < DISCOVERY_YEAR, years > DISCOVERY_YEAR), strict=True):
            rows = era & (fit.data.series == EAST)
            # A row is the model's offset from the sighting, so this is observed less computed.
            axes.plot(years[rows], fit.residuals[rows], "o", color=colour, ms=3.5, label=name)
    for axes, title in zip(panels, ("Taken for a star", "Known as a planet"), strict=True):
        axes.axhline(0, color=GREY, lw=0.6, zorder=0)
        axes.set(title=title, xlabel="year")
    panels[0].set(ylabel="seen east of the model (″)")
    if len(fits) > 1:
        figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return figure


def pointings(ours: Mapping[str, Measured], theirs: Mapping[str, float], true_deg: float) -> Figure:
    """Longitudes for one night, with a standard error where there is one."""
    figure, axes = canvas(height=2.4)
    axes.axvline(true_deg, color=TEAL)
    label(axes, "Neptune", (true_deg, -0.55), (5, 0), color=TEAL, va="center")
    values, sigmas = zip(*ours.values(), strict=True)
    axes.errorbar(values, list(ours), xerr=sigmas, fmt="o", color=BLUE, capsize=3)
    axes.plot(list(theirs.values()), list(theirs), "D", color=INK)
    axes.set(ylim=(len(ours) + len(theirs) - 0.5, -0.9), xlabel="ecliptic longitude (°)")
    return figure
