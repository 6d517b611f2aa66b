"""Modern values for the solar system, which the book's findings are judged against."""

from typing import NamedTuple

# JPL's gm_de440.tpc (Park et al. 2021). Mars is its whole system; Nereid has no published value.
GM_KM3_S2 = {
    "sun": 132712440041.0,
    "mercury": 22031.8685514,
    "venus": 324858.592,
    "earth": 398600.435507,
    "moon": 4902.80011846,
    "mars": 42828.375816,
    "jupiter": 126686531.9,
    "io": 5959.91546618,
    "europa": 3202.71209961,
    "ganymede": 9887.83275272,
    "callisto": 7179.28340258,
    "saturn": 37931206.2344,
    "mimas": 2.50348876815,
    "enceladus": 7.2103666886,
    "tethys": 41.2135288549,
    "dione": 73.1160717248,
    "rhea": 153.941751915,
    "titan": 8978.13709552,
    "hyperion": 0.370491374793,
    "iapetus": 120.515106014,
    "phoebe": 0.554786005279,
    "uranus": 5793951.25653,
    "ariel": 83.4634443177,
    "umbriel": 85.0933809449,
    "titania": 226.943700374,
    "oberon": 205.323430254,
    "miranda": 4.31951689923,
    "neptune": 6835103.14546,
    "triton": 1428.49546291,
    "proteus": 2.58342237912,
    "pluto": 869.613817761,
    "charon": 105.87998886,
}
MASS_RATIOS = {name: gm / GM_KM3_S2["sun"] for name, gm in GM_KM3_S2.items()}
SUN_GM_AU3_D2 = 2.959122e-4  # The same source.
SPEED_OF_LIGHT_KM_S = 299792.458  # Exact, by the definition of the metre.
MERCURY_PRECESSION_ARCSEC_PER_CENTURY = 42.98  # General relativity's share.


class Figure(NamedTuple):
    """A planet's zonal harmonics, the radius they refer to, and its pole in the ICRF."""

    j2: float
    j4: float
    radius_km: float
    pole_ra_deg: float
    pole_dec_deg: float
    source: str


GIANTS = {
    "jupiter": Figure(0.01469657, -0.0005866, 71492, 268.057, 64.496, "Iess et al. 2018"),
    "saturn": Figure(0.016290573, -0.000935314, 60330, 40.589, 83.537, "Iess et al. 2019"),
    "uranus": Figure(0.0035107, -3.42e-05, 25559, 257.311, -15.175, "Jacobson 2014"),
    "neptune": Figure(0.003408429, -3.34e-05, 25225, 299.334, 42.95, "Jacobson 2009"),
}
