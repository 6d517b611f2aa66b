"""The elements of an orbit round a fixed centre, under any law, by quadrature."""

import numpy as np
from scipy.fft import dct
from scipy.optimize import brentq

from k2n.arrays import Array
from k2n.orbits.fit import OrbitFit
from k2n.orbits.model import Orbits
from k2n.orbits.sky import ANGLE

NAMES = (
    *("period", "pericentre_time", "semi_major_axis", "eccentricity"),
    *("inclination_deg", "node_deg", "pericentre_angle_deg"),
)
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(48)
_ANOMALIES = np.pi * (np.arange(96) + 0.5) / 96
_REACH = np.exp(np.append(0, np.geomspace(1e-4, 12, 60)))  # Where to look for a turning point.


def elements(orbits: Orbits, body: int) -> Array:
    """The `NAMES` of a body's orbit round body 0; NaN where it is not bound.

    The period runs from one pericentre to the next, and the pericentre is the one nearest to the
    epoch. Axes point east, north and away. The angles are those of visual binaries: the node, where
    the body recedes through the sky's plane, is counted east of north.
    """
    x, v = orbits.states[:, body][:, [1, 0, 2]]  # North, east and away.
    r, spin = np.linalg.norm(x), np.cross(x, v)
    h, (own, central) = np.linalg.norm(spin), orbits.masses[[body, 0]]

    def squared_speed(radii: Array) -> Array:
        half = np.log(radii / r)[..., None] / 2
        between = r * np.exp(half * (_NODES + 1))
        work = half * between * orbits.law.pull(orbits.constants, own, central, between) @ _WEIGHTS
        return v @ v - 2 * work - (h / radii) ** 2

    def turning(radii: Array) -> float:
        beyond = np.flatnonzero(squared_speed(radii[1:]) < 0)
        if not len(beyond):
            return np.nan
        if squared_speed(radii[beyond[0]]) <= 0:
            return radii[beyond[0]]
        return brentq(squared_speed, *radii[beyond[0] : beyond[0] + 2], xtol=1e-15 * r)

    near, far = turning(r / _REACH), turning(r * _REACH)
    a, e = (far + near) / 2, (far - near) / (far + near)

    # Against the anomaly E in r = a·(1 - e·cos E), time and angle grow as short cosine series.
    radii = a * (1 - e * np.cos(_ANOMALIES))
    steps = a * e * np.sin(_ANOMALIES) / np.sqrt(np.abs(squared_speed(radii)) + 1e-300)
    series = dct([steps, steps * h / radii**2]) / len(radii)
    series[:, 0] /= 2
    anomaly = np.copysign(np.arccos(np.clip((1 - r / a) / e, -1, 1)), x @ v)
    since, turned = series @ (anomaly * np.sinc(np.arange(len(radii)) * anomaly / np.pi))
    node = np.cross([0, 0, 1], spin)
    from_node = np.arctan2(np.cross(node, x) @ spin / h, node @ x)
    angles = np.arccos(spin[2] / h), np.arctan2(node[1], node[0]), from_node - turned
    return np.array(
        [2 * np.pi * series[0, 0], orbits.epoch - since, a, e, *np.degrees(angles) % 360]
    )


def seen_elements(orbits: Orbits, body: int) -> Array:
    """The `elements`, with the semi-major axis as an angle on the sky."""
    with np.errstate(all="ignore"):
        values = elements(orbits, body)
    values[2] *= np.exp(orbits.nuisance[ANGLE])
    return values


def changes(orbits: Orbits, values: Array, body: int) -> Array:
    """The `seen_elements` less other `values`. A mirror image, or a lap more, is no change."""
    change = seen_elements(orbits, body) - values
    cycles = np.array([values[0], 180, 180])
    change[[1, 5, 6]] = (change[[1, 5, 6]] + cycles / 2) % cycles - cycles / 2
    return change


def element_sigmas(fit: OrbitFit, body: int) -> Array:
    """The standard errors of the `seen_elements`."""
    orbits, vector = fit.orbits, fit.orbits.parts.joined()
    matters = orbits.split(np.zeros(len(vector), bool))
    matters.constants[:] = matters.states[:, body] = matters.nuisance[ANGLE] = True
    is_used, values = matters.joined(), seen_elements(orbits, body)
    triangle = np.asarray(np.linalg.qr(fit.root[is_used].T, mode="r"))
    steps = np.zeros((len(triangle), len(vector)))
    steps[:, is_used] = triangle / 100  # Small enough to be linear.
    moved = [changes(orbits.with_vector(vector + step), values, body) for step in steps]
    return 100 * np.linalg.norm(moved, axis=0)
