"""Published values for Sagittarius A* and its star S2, as (value, standard error)."""

# Gillessen et al. (2017), ApJ 837, 30: their fit to S2 alone, as others quote it.
GILLESSEN_MASS_SUNS = 4.25e6, 0.20e6
GILLESSEN_DISTANCE_KPC = 8.17, 0.20
# GRAVITY Collaboration (2019), A&A 625, L10, with the passage of 2018.
GRAVITY_MASS_SUNS = 4.154e6, 0.014e6
GRAVITY_DISTANCE_KPC = 8.178, 0.026
GRAVITY_PERICENTRE_YEAR = 2018.38
