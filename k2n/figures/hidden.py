"""The search for a hidden body: the residuals that it causes, and where it must be."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from k2n.arrays import Array
from k2n.data.bundled import DAY_S
from k2n.data.cells import J2000_JD
from k2n.data.trajectories import Trajectories
from k2n.figures.style import BLUE, FAINT, GREY, INK, ORANGE, TEAL, TURN, canvas, label
from k2n.orbits.fit import OrbitFit
from k2n.perturbations.hidden_evidence import Evidence
from k2n.perturbations.hidden_scan import Scan

YEAR_S = 365.25 * DAY_S
NIGHT, LIGHT = "#000004", "#e8ecf2"
MARKS: dict[str, dict[str, Any]] = {
    "our fit": {"marker": "+", "color": "#0088ff", "ms": 9, "mew": 1.6},
    "Neptune": {"marker": "o", "mfc": "none", "color": "#00d9a0", "ms": 19, "mew": 1.2},
}


def residuals(
    data: Trajectories, evidence: Evidence, probe: str, known: OrbitFit, fit: OrbitFit | None = None
) -> Figure:
    """One system's positions less those of the `known` fit, and what a better `fit` expects."""
    rows, left = evidence.positions, evidence.residuals(known)
    first_year = 2000 + ((data.epoch_jd or J2000_JD) - J2000_JD) / 365.25
    years, cut = first_year + rows.times / YEAR_S, first_year + data.holdout_start / YEAR_S
    figure, axes = canvas()
    axes.axvspan(cut, years.max(), color=FAINT, alpha=0.45, lw=0)
    axes.axhline(0, color=GREY, lw=0.6)
    for axis, colour in enumerate((BLUE, ORANGE, TEAL)):
        own = (rows.bodies == evidence.names.index(probe)) & (rows.axes == axis)
        x, y = years[own], left[own] / 1000
        axes.plot(x[::25], y[::25], "o", color=colour, ms=3.5, alpha=0.7, mew=0)
        label(axes, "xyz"[axis], (x[-1], y[-1]), (6, 0), color=colour, va="center")
        if fit:
            lines = axes.plot(x, y - evidence.residuals(fit)[own] / 1000, color=INK, lw=0.8)
    if fit:
        axes.legend(lines, ["expected with one more planet"], loc="lower left")
    axes.text(cut + 0.2, 0.96, "hold-out", color=GREY, size=9, transform=axes.get_xaxis_transform())
    axes.margins(0.03, 0.1)
    axes.set(xlabel="year", ylabel="residual position (1000 km)")
    return figure


def scan_map(
    scan: Scan,
    time: float,
    frame: Array,
    places: Mapping[str, Array],
    probes: Mapping[str, Array],
    reach: float,
) -> Figure:
    """What a body would explain from each place that it has at `time`, out to `reach` au.

    `frame` turns the data's vectors to the ecliptic, in au. `places` are named as in `MARKS`.
    """
    figure, axes = canvas(height=4.6)
    turned = scan.longitudes + (time - scan.epoch) * scan.rates[:, None]
    rows = zip(turned, scan.explained, strict=True)
    gains = 1 / (1 - np.array([np.interp(TURN, *row, period=2 * np.pi) for row in rows]))
    ring = frame[:2] @ scan.axes[:2].T @ [np.cos(TURN), np.sin(TURN)]
    x, y = ring[:, None] * scan.distances[:, None]
    mesh = axes.pcolormesh(x, y, gains, cmap="magma", shading="gouraud", vmin=1)
    figure.colorbar(mesh, label="squared residuals shrink by a factor of", shrink=0.85)
    for name, place in {"Sun": np.zeros(3), **probes}.items():
        axes.plot(*frame[:2] @ place, "o", color=LIGHT, mec=NIGHT, ms=6)
        box = {"fc": NIGHT, "alpha": 0.55, "lw": 0, "pad": 1}
        label(axes, name, frame[:2] @ place, (0, 7), color=LIGHT, ha="center", size=9, bbox=box)
    for name, place in places.items():
        if np.abs(frame[:2] @ place).max() < reach:
            axes.plot(*frame[:2] @ place, ls="", label=name, **MARKS[name])
    style = {"frameon": True, "facecolor": NIGHT, "labelcolor": LIGHT, "markerscale": 0.7}
    axes.legend(loc="lower left", **style)
    axes.set(aspect="equal", facecolor=NIGHT, xlim=(-reach, reach), ylim=(-reach, reach))
    axes.set(xlabel="toward the equinox (au)", ylabel="90° east of it (au)")
    return figure
