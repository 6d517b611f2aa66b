"""A measurement, and its text with no more digits than its error supports."""

from typing import NamedTuple

import numpy as np

EXACT = 1e-12  # A smaller relative error is only the rounding of floating point.


def with_error(value: float, sigma: float) -> str:
    """To the second digit of the error, as in "13.86 ± 0.20" or "(9.546 ± 0.012)e-4"."""
    if not 0 <= sigma < np.inf:
        return f"{value:.4g}, not fixed"
    if sigma <= EXACT * abs(value):
        return f"{value:.12g}"
    size = max(abs(value), sigma)
    power = 0 if 1e-3 <= size < 1e6 else int(np.floor(np.log10(size)))
    digits = max(1 + power - int(np.floor(np.log10(sigma))), 0)
    text = f"{value / 10.0**power:.{digits}f} ± {sigma / 10.0**power:.{digits}f}"
    return f"({text})e{power}" if power else text


class Measured(NamedTuple):
    """A number and its standard error, which is infinite where the data set no bound."""

    value: float
    sigma: float

    def __format__(self, spec: str) -> str:
        return f"{self.value:{spec}} ± {self.sigma:{spec}}" if spec else with_error(*self)

    def __str__(self) -> str:
        return format(self)

    def times(self, factor: float) -> "Measured":
        """The same, in another unit."""
        return Measured(factor * self.value, factor * self.sigma)

    def record(self) -> dict[str, float | None]:
        """As `result.json` holds it."""
        return {"value": self.value, "sigma": self.sigma if np.isfinite(self.sigma) else None}
