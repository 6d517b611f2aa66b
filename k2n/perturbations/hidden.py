"""Find an unseen body from its pull on the others: fit the scan's best trials, and score them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from k2n.arrays import Array
from k2n.orbits.fit import PRECISION, OrbitFit, fit_orbits
from k2n.orbits.measurements import Measurements, NormalPoints
from k2n.orbits.model import COMPLEX_STEP
from k2n.perturbations.hidden_orbit import ELEMENTS, Elements, with_body
from k2n.perturbations.hidden_scan import Scan
from k2n.stats.rounding import Measured
from k2n.stats.score import DISCREPANCY_SAMPLES, TIED_WITHIN

# Near a resonance many orbits mimic the true one, so many trials get a few steps, and a few more.
ROUNDS, LAST_STEPS = ((14, 3), (4, 8)), 40
ENOUGH = 0.05  # Nats.


@dataclass(frozen=True, eq=False)
class Finding:
    """The best `fit` with one more body, which is its last, and the `known` fit without it.

    The elements are those at the fit's epoch, about the centre of mass of the bodies inside.
    """

    known: OrbitFit
    fit: OrbitFit
    others: Sequence[OrbitFit] = ()
    """Fits from the next best trials. Some may have ended on the same orbit."""

    @cached_property
    def covariance(self) -> Array:
        """The fit's, widened for the errors that measurements of one moment share."""
        return _sharing(self.fit) * self.fit.covariance

    def log_odds_over(self, rival: OrbitFit, nodes: int = 0) -> float:
        """Another fit's score less this one's, in nats. Its law is longer by `nodes`."""
        # Both count the independent measurements alike, as the better fit's residuals show them.
        better = min(self.fit, rival, key=lambda fit: fit.loss)
        alike = better.correlation_times.mean() * _sharing(better)
        # A pattern does not average away, and nor does a residual too small to count.
        if not better.is_noise or better.relative_error < PRECISION:
            alike = len(better.data) / len(np.unique(better.data.groups)) / DISCREPANCY_SAMPLES
        return rival.score(nodes, alike) - self.fit.score(0, alike)

    @property
    def log_odds(self) -> float:
        """In favour of the body, against the known bodies alone."""
        return self.log_odds_over(self.known)

    @property
    def is_detected(self) -> bool:
        """Whether the score clearly prefers the model with the body."""
        return self.log_odds > TIED_WITHIN

    @property
    def aliases(self) -> list[float]:
        """The semi-major axes of quite different orbits that score nearly as well."""
        (size, sigma), tied = (
            self.size,
            [f for f in self.others if self.log_odds_over(f) < TIED_WITHIN],
        )
        sizes = [Finding(self.known, fit).size.value for fit in tied]
        return [other for other in sizes if abs(other - size) > 3 * sigma]

    @property
    def elements(self) -> Elements:
        return Elements(*self.fit.orbits.nuisance[-ELEMENTS:])

    @property
    def mass(self) -> Measured:
        """As a ratio to the origin's."""
        return self._exponential(Elements._fields.index("log_mass"))

    @property
    def size(self) -> Measured:
        """The semi-major axis."""
        return self._exponential(Elements._fields.index("log_size"))

    @property
    def period(self) -> Measured:
        """By Kepler's third law."""
        orbits, (size, sigma) = self.fit.orbits, self.size
        inside = orbits.masses @ np.append(orbits.tie.is_inside, True)  # type: ignore[union-attr]
        period = 2 * np.pi * np.sqrt(size**3 / np.exp(orbits.constants[0]) / inside)
        return Measured(1.0, 1.5 * sigma / size).times(period)

    @property
    def eccentricity(self) -> Measured:
        stretch = np.array(self.elements[3:5])
        length = np.hypot(*stretch)
        along = stretch / length if length else stretch
        sigma = np.sqrt(along @ self.covariance[-4:-2, -4:-2] @ along)
        return Measured(length / np.hypot(1, length), sigma / np.hypot(1, length) ** 3)

    def place(self, time: float) -> tuple[Array, Array]:
        """The position (3,) from the origin at any `time`, and its covariance (3, 3)."""
        orbits, is_free = self.fit.orbits, self.fit.priors > 0
        position = orbits.path(np.array([time], float), orbits.derivatives(is_free))[0, 0, -1]
        slopes = position.imag / COMPLEX_STEP.imag
        return position[:, 0].real, slopes @ self.covariance[is_free][:, is_free] @ slopes.T

    def angles(
        self, time: float, axes: Array | None = None, observer: Array | float = 0.0
    ) -> tuple[Measured, Measured]:
        """Longitude and latitude in degrees, on the rows of `axes`, as seen from `observer`."""
        (position, covariance), axes = self.place(time), np.eye(3) if axes is None else axes
        x, y, z = axes @ (position - observer)
        flat = np.hypot(x, y)
        north = np.array([-z * x, -z * y, flat**2]) / flat / (flat**2 + z**2)
        slopes = np.array([np.array([-y, x, 0]) / flat**2, north]) @ axes
        sigmas = np.degrees(np.sqrt(np.diag(slopes @ covariance @ slopes.T)))
        longitude, latitude = map(Measured, ra_dec_deg(np.array([x, y, z])), sigmas)
        return longitude, latitude

    def _exponential(self, element: int) -> Measured:
        sigma = np.sqrt(np.diag(self.covariance)[element - ELEMENTS])
        return Measured(1.0, sigma).times(float(np.exp(self.elements[element])))


def fit_hidden_body(
    known: OrbitFit, data: Measurements | NormalPoints, scan: Scan, circular: bool = False
) -> Finding:
    """Add each of the scan's best trials to the known bodies, and fit all through the integrator.

    `known` was fitted to `data`. A `circular` orbit may tilt, but is a circle at the epoch.
    """
    starts = [with_body(known.orbits, *peak, circular) for peak in scan.peaks(ROUNDS[0][0])]
    for count, steps in ROUNDS:
        fits = [fit_orbits(start, data, ENOUGH, steps) for start in starts[:count]]
        fits.sort(key=lambda fit: fit.loss)
        starts = [fit.orbits for fit in fits]
    return Finding(known, fit_orbits(starts[0], data, ENOUGH, LAST_STEPS), fits[1:])


def _sharing(fit: OrbitFit) -> float:
    """How many measurements of one moment count as one. All bodies share the origin's error."""
    moments = np.unique(fit.data.times, return_inverse=True)[1]
    sums = np.bincount(moments, fit.residuals * np.sqrt(fit.weights))
    return max(float(sums @ sums) / len(moments), 1.0)


def ra_dec_deg(position: Array) -> tuple[float, float]:
    """Right ascension and declination of a position, in the frame of the data."""
    x, y, z = np.ravel(position)
    return np.degrees(np.arctan2(y, x)) % 360, np.degrees(np.arctan2(z, np.hypot(x, y)))
