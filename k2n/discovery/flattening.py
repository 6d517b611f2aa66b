"""Tell a law that is slightly off a round power from bodies that are not points.

An orbit fit sees the slightest flattening, and would bend the law to absorb it. So a bent law must
first beat the round power with a term two powers steeper, which is what a flattening adds.
"""

import numpy as np
import sympy

from k2n.discovery.conclusion import Conclusion
from k2n.discovery.laws import power_of, split_law
from k2n.discovery.orbit_laws import Fitter, ScoredOrbits, felt_distances, formula_of
from k2n.discovery.rounding import round_exponents
from k2n.dynamics.forces import FormulaForce, R
from k2n.dynamics.laws import Formula
from k2n.orbits.fit import OrbitFit
from k2n.stats.rounding import Measured

LARGEST = 5e-3  # The most by which a planet's flattening changes its pull on a moon.
AS_GOOD = 10.0  # Nats.


def flattened_rival(best: ScoredOrbits, fitter: Fitter) -> OrbitFit | None:
    """The fit with the steeper term, if that term is needed and does as well as the `best` law."""
    orbits, factor = best.fit.orbits, split_law(best.law)[0]
    if formula_of(orbits).is_typed:
        return None
    if best.fit.is_noise and power_of(best.law) is not None:
        sigmas = best.fit.sigmas.constants
        if round_exponents(formula_of(orbits), orbits.constants, sigmas)[1].any():
            return None
    r = felt_distances(best.fit)
    radial = FormulaForce(best.law / factor, orbits.masses).force(r**0, r**0, r)
    if not np.all(np.abs(radial) > 0):
        return None
    power = sympy.Rational(round(2 * np.polyfit(np.log(r), np.log(np.abs(radial)), 1)[0]), 2)
    shape = radial / r ** float(power)
    if not np.ptp(shape) < LARGEST * np.abs(shape).min():
        return None
    steeper, scale = map(sympy.Float, np.polyfit((r / r.min()) ** -2.0, shape, 1))
    law = factor * (scale * R**power + steeper * r.min() ** 2 * R ** (power - 2))
    for fit in fitter([orbits.with_law(Formula(law))]):
        is_as_good = len(fit.data) == len(best.fit.data) and fit.loss < best.fit.loss + AS_GOOD
        if fit.is_noise and (is_as_good or len(fit.data) > len(best.fit.data)):
            return fit
    return None


def without_flattening(found: Conclusion, fit: OrbitFit) -> Conclusion:
    """The conclusion from a `flattened_rival`, with the law of points. Forecasts keep the term."""
    factor, radial = split_law(found.force.law)
    terms = {float(term.as_coeff_exponent(R)[1]): term for term in sympy.expand(radial).args}
    power, steeper, plain = max(terms), terms[min(terms)], terms[max(terms)]
    r = felt_distances(fit)
    shares = sympy.lambdify(R, steeper / plain)(r)
    value = float(plain.subs(R, 1))
    constant = min(found.constants.values(), key=lambda each: abs(each.value - value))
    tilt = float(np.polyfit(np.log(r), shares, 1)[0])
    formula, law = Formula(factor * plain), factor * plain
    note = (
        f"The orbits need a further pull, of up to {np.abs(shares).max():.1g} of the force, that "
        "falls off faster, as that of a flattened body does. It is left out of the law."
    )
    return found._replace(
        force=FormulaForce(law, found.force.masses),
        formula=formula,
        constants={str(formula.constants[0]): constant},
        correlations=np.ones((1, 1)),
        exponent=Measured(power + tilt, abs(tilt)),
        open_parts=[part for part in found.open_parts if part != "distance"],
        rivals=[],
        notes=[*found.notes, note],
    )
