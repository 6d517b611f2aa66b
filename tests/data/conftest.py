"""Tables with known answers: circles in closed form, and Horizons's layouts of bundled data."""

import numpy as np
import pandas as pd
import pytest

from k2n.data import bundled

AU_KM = 149597870.7
STARS = "*" * 79


class Circles:
    """Simulated bodies on tilted circles, so that the acceleration is -ω² times the position."""

    names = ("inner", "middle", "outer")
    radii, rates = np.array([1.0, 2.5, 6.0]), np.array([1.0, 0.4, 0.15])

    def states(self, times):
        angles = np.outer(times, self.rates) + [0.0, 2.0, 4.0]
        plane = np.array([[1.0, 0.0, 0.0], [0.0, 0.8, 0.6]]) * self.radii[:, None, None]
        positions, quarter_on = (
            np.einsum("tnk,nkd->tnd", np.stack([np.cos(a), np.sin(a)], axis=2), plane)
            for a in (angles, angles + np.pi / 2)
        )
        return positions, quarter_on * self.rates[:, None], -positions * self.rates[:, None] ** 2

    def table(self, times=None, derivatives=0, noise=0.0):
        times = np.arange(300) * 0.25 if times is None else times
        rng = np.random.default_rng(0)
        table = pd.DataFrame({"time": np.repeat(times, 3), "body": np.tile(self.names, len(times))})
        for prefix, values in zip(
            ["", "v", "a"][: derivatives + 1], self.states(times), strict=False
        ):
            noisy = values + rng.normal(0, noise, values.shape)
            table[[prefix + axis for axis in "xyz"]] = noisy.reshape(-1, 3)
        return table

    def errors(self, data):
        """Each body's RMS acceleration error, absolute."""
        residuals = data.select(self.names).accelerations - self.states(data.times)[2]
        return np.sqrt(np.mean(np.sum(residuals**2, axis=2), axis=0))


@pytest.fixture(scope="session")
def circles():
    return Circles()


def write_vectors(
    body, times_s, centre=None, units="KM-S", ecliptic=False, layout="csv", old=False, label=None
):
    # Other dates borrow a bundled one's states.
    data = bundled.at(np.mod(times_s, bundled.seconds(bundled.LAST_DATE)), [body, centre or body])
    states = np.stack([data.positions, data.velocities], axis=2)
    states = states[:, 0] - states[:, 1] * bool(centre)
    if ecliptic:
        cos, sin = np.cos(np.radians(23.4392911111)), np.sin(np.radians(23.4392911111))
        states = states @ np.array([[1, 0, 0], [0, cos, -sin], [0, sin, cos]])
    if units == "AU-D":
        states = states / AU_KM * np.array([[1.0], [86400.0]])

    def title(name):
        return f"{name.title()} ({bundled.NAIF_IDS[name]})"

    frame = "Reference frame : " + ("Ecliptic of J2000.0" if ecliptic else "ICRF")
    if old:
        plane = "Ecliptic and Mean Equinox" if ecliptic else "Earth Mean Equator and Equinox"
        frame = f"Reference frame : ICRF/J2000.0\nCoordinate systm: {plane} of Reference Epoch"
    clock, axes = "JDCT" if old else "JDTDB", ("X", "Y", "Z", "VX", "VY", "VZ")
    lines = [
        STARS,
        f"Target body name: {label or title(body)}      {{source: bundled}}",
        f"Center body name: {title(centre) if centre else 'Solar System Barycenter (0)'}",
        "Center-site name: BODY CENTER",
        STARS,
        f"Output units    : {units}",
        "Output type     : GEOMETRIC cartesian states",
        frame,
        STARS,
        f"  {clock},  Calendar Date (TDB),  {',  '.join(axes)},"
        if layout == "csv"
        else f"{clock}\n   X     Y     Z\n   VX    VY    VZ",
        STARS,
        "$$SOE",
    ]
    for time_s, state in zip(times_s, states.reshape(-1, 6), strict=True):
        jd, date = f"{bundled.EPOCH_JD + time_s / 86400:.9f}", f"A.D. {bundled.date_of(time_s)}"
        values = [f"{value: .15E}" for value in state]
        if layout == "labelled":
            values = [f"{axis:2}={value}" for axis, value in zip(axes, values, strict=True)]
        if layout == "csv":
            lines.append(f"{jd}, {date}, {', '.join(values)},")
        else:
            lines += [f"{jd} = {date} TDB ", " " + " ".join(values[:3]), " " + " ".join(values[3:])]
    return "\n".join([*lines, "$$EOE", STARS, ""])


@pytest.fixture(scope="session")
def horizons_text():
    """Writes bundled data as Horizons lays out a vector table."""
    return write_vectors
