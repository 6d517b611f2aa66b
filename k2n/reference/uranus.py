"""Where Neptune was on 23 September 1846, and where it had been predicted to be."""

from typing import NamedTuple


class Planet(NamedTuple):
    """A planet's geocentric ecliptic longitude of that date, its mass and its orbit."""

    longitude_deg: float
    earths: float
    semi_major_axis_au: float
    eccentricity: float


# The longitude is that of the modern ephemeris; the orbit is JPL's mean one for 1800 to 2050.
NEPTUNE = Planet(325.87, 17.15, 30.07, 0.009)
# Le Verrier (1846): his solution of 31 August.
LE_VERRIER = Planet(324.97, 35.7, 36.15, 0.108)
# Adams (1846): his second hypothesis, of 2 September. The longitude follows from his mean
# longitude of 323° 2′ on 1 October, and his perihelion at 299° 11′.
ADAMS = Planet(328.5, 50.0, 37.25, 0.121)
