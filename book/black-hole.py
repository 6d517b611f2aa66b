# %% [markdown]
# # Weighing a black hole
#
# At the centre of our galaxy is a radio source, Sagittarius A*, that gives almost no light. Since
# 1992 astronomers have watched a bright star, S2, swing round it. Nobody has been there, and no
# ephemeris tells us where the star is. All we have are dots on the sky, and the Doppler shifts of
# the star's spectral lines.
#
# **Does the law that we found in the solar system hold there too, and what is doing the pulling?**
# We shall not assume the law, nor the mass, nor the distance. You need the idea of a least-squares
# fit, and that of the score from [the chapter on the law](law.ipynb).

# %% tags=["parameters"]
seed = 0  # Draws the trial orbits.
engine = "exhaustive"  # Or "pysr".
data = ""  # No effect: k2n.discover takes your own sky table.

# %%
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

import k2n
from k2n.data import s2
from k2n.data.files import read_observations
from k2n.discovery import orbit_laws
from k2n.discovery.from_orbits import conclude_from_orbits
from k2n.discovery.sky import SUN_GM, SkyDiscovery
from k2n.dynamics.forces import M1, M2, R
from k2n.dynamics.laws import Formula
from k2n.figures import black_hole as draw
from k2n.figures.sky import fitted_path
from k2n.orbits import sky_fit
from k2n.orbits.fit import fit_orbits
from k2n.orbits.sky import ANGLE, seen_on_sky, sky_offsets, sky_path
from k2n.publish.page import claim, say, show, show_source, table
from k2n.reference import galactic_centre as published
from k2n.stats.rounding import with_error
from k2n.symbolic.front import rounded

# %% [markdown]
# ## Dots and Doppler shifts
#
# The measurements are those of [Gillessen and others](references.ipynb#gillessen2017), as one of
# them, [Philipp Plewa](references.ipynb#plewa_orbitfit), publishes them. A position is an *offset*:
# how far east and north of the radio source the star appears, in arcseconds. A *radial velocity* is
# the star's speed away from us.

# %%
rows = s2.load()
sky = read_observations(rows)

# %% tags=["hide-input"]
positions, velocities = np.isfinite(sky.values[:, 1:]).sum(axis=0)
say(f"""
There are {positions} positions and {velocities} radial velocities, from
{int(sky.times[0])} to {int(sky.times[-1])}. A typical position is good to
{1000 * np.nanmedian(sky.sigmas[:, 0]):.1f} thousandths of an arcsecond (mas).
""")
show(
    draw.measurements(sky),
    "s2-data",
    caption="S2 goes once round in about 16 years. In 2002 it passed close to "
    "the centre, and its speed along our line of sight reversed within months.",
    alt="Left, dots trace a narrow oval with the centre near its lower tip. "
    "Right, radial velocity jumps from +1200 to -1500 km/s around 2002, and "
    "then climbs slowly back.",
)

# %% [markdown]
# ## The old method fails
#
# In Part II we took accelerations from positions, and plotted them against distance. Let us try
# that. A parabola through three years of dots gives a position, a velocity and an acceleration.

# %%
has_position = np.isfinite(sky.values[:, 0])
years, dots = sky.times[has_position], sky.values[has_position, :2]
parabolas = []
for middle in np.arange(2005, 2015.6, 0.5):
    near = np.abs(years - middle) < 1.5
    parabolas.append(np.polyfit(years[near] - middle, dots[near], 2))
half_acceleration, velocity, place = np.swapaxes(parabolas, 0, 1)

# %% tags=["hide-input"]
show(
    draw.apparent_pulls(
        np.linalg.norm(place, axis=1),
        2 * np.linalg.norm(half_acceleration, axis=1),
        np.sum(place * velocity, axis=1) > 0,
    ),
    "s2-apparent",
    caption="On the sky, the acceleration is not a function of the distance: "
    "at the same apparent distance it differs going out and coming back.",
    alt="Two separate branches of points, one for each half of the orbit.",
)

# %% [markdown]
# There is no single curve to find. The orbit is tilted, so the distance on the sky is not the true
# distance: we cannot see how far the star is in front of the centre or behind it. And the close
# passage, where the force is strongest, is too quick for any parabola.
#
# ## Turn the problem round
#
# So we stop differentiating, and integrate. Guess a force, and the star's position and velocity in
# space at one moment. Compute its orbit, and what a telescope would have seen of it. Then adjust
# the guess until that matches. This is an **orbit fit**. Here is the telescope:

# %%
show_source(seen_on_sky)

# %% [markdown]
# `states` holds the star's positions and velocities. The `nuisance` parameters are numbers that the
# measurements depend on, though the force does not. `ANGLE` turns lengths into angles, so it holds
# the distance. The centre's own speed away from us is `RECESSION`. And since the centre is dark in
# the star's images, its place in them is uncertain too, by an `OFFSET` and a steady `DRIFT`.
#
# Least squares only improves a guess that is already fair. To get one we draw tens of thousands of
# orbits at random, under forces from $r^{-2.95}$ to $r^{+1.5}$, and fit the most promising.

# %%
blind = sky_fit.fit_sky(sky, seed)[0].orbits
YEAR_S = sky.time_unit.size
measured = sky_offsets(replace(sky, times=sky.times * YEAR_S))
start = sky_fit.in_km_and_s(sky_fit.with_free_frame(blind), YEAR_S)
first = fit_orbits(start, measured)

# %% [markdown]
# The Doppler shifts made that last step possible. They give the star's speed in km/s, and the dots
# give the same motion in arcseconds a year. Only one distance makes the two agree.
#
# ## Learn a free force, and distil a formula
#
# That start assumed a power of the distance. Now we let go of it. The force becomes a *free curve*:
# a smooth function of $r$ with six adjustable coefficients, fitted through the integrator.

# %%
free = orbit_laws.free_curve(first, factor=M1 * M2, terms=6)
curve = fit_orbits(free, measured)

# %% [markdown]
# The curve plays the part that the network played in Part II. We read forces off it, and search for
# short formulas that match them. Each formula is then fitted to the measurements themselves, with
# all its numbers free, and so competes with the power law that we started from.

# %%
forces = orbit_laws.orbit_forces(curve, seed)
formulas = orbit_laws.distilled(curve, forces, engine, seed)
fits = sky_fit.refit([first.orbits, *formulas], measured)
search = orbit_laws.OrbitSearch(orbit_laws.rank_orbits(fits), curve, forces)

# %% [markdown]
# Last, we round the winner's exponent if its error bar allows, and fit once more.

# %%
found = conclude_from_orbits(search, partial(fit_orbits, data=measured))
result = SkyDiscovery(sky, engine, seed, measured, True, search, found)

# %% tags=["hide-input"]
table(
    pd.DataFrame(
        [(rounded(c.formula, 4), c.size, f"{c.score:.1f}") for c in result.candidates],
        columns=["formula, in km and s", "size", "score"],
    ),
    "s2-candidates",
    caption="The formulas that follow the star at all. The score is in nats "
    "above the first row's, and less is better.",
)

# %% tags=["hide-input"]
AU_KM, KPC_KM = 149_597_870.7, 3.0856776e16
r = np.geomspace(*result.distance_range, 200)
basis, terms = curve.orbits.law.basis(r), len(curve.orbits.constants)
pull = basis @ curve.orbits.constants
spread = np.linalg.norm(basis @ curve.root[:terms], axis=1)
chosen = result.conclusion.force.force(r**0, r**0, r)
show(
    draw.free_force(r / AU_KM, 1e3 * pull, 1e3 * spread, 1e3 * chosen),
    "s2-force",
    caption="The free curve follows the chosen formula over the whole orbit, "
    "but by itself it is rough.",
    alt="Above, acceleration falls steeply with distance along a straight "
    "line on logarithmic axes. Below, the curve over the formula stays near "
    "one, inside a band that is widest at the nearest distances.",
)
exponent = result.conclusion.exponent
say(f"""
One star fixes the free curve only to between {np.min(spread / pull):.0%} and
{np.max(spread / pull):.0%}. Yet the formula's exponent, before rounding, is
**{exponent}**.
""")

# %%
claim(
    "s2_exponent",
    exponent.value,
    title="The power of distance at the centre of the galaxy",
    unit="",
    tolerance=0.01,
    reference=-2.0,
    verdict="new here",
)

# %% tags=["hide-input"]
times, path = fitted_path(result)
show(
    draw.measurements(sky, (times, path[:, 0])),
    "s2-fit",
    caption="One orbit under the inverse square (orange) passes through the "
    "positions and the velocities alike.",
    alt="The same dots as before, now with a closed oval through the "
    "positions, and a curve with a sharp peak through the velocities.",
)

# %% [markdown]
# ## Why the exponent is so sharp
#
# The star came back to where it was in 1992: its orbit *closes*. By
# [Bertrand's theorem](references.ipynb#bertrand1873), only two forces close every bound orbit, the
# inverse square and the spring. Under any other the oval turns a little on each lap, and draws a
# rosette. To see that, change the exponent, and scale the force so that the star's nearest and
# farthest distances stay the same.

# %%
best, (near, far) = result.fit.orbits, result.distance_range
laps = YEAR_S * np.linspace(2002, 2002 + 80, 1500)
steady = replace(best, nuisance=best.nuisance * [1, 1, 1, 1, 1, 0, 0])
period, passage = result.orbits.loc["S2", "value"].iloc[:2]
at_far = steady.at(YEAR_S * (passage + period / 2))


def orbit_under(power):
    """The path on the sky when the pull goes as r**power."""
    work = (far ** (power + 1) - near ** (power + 1)) / (power + 1)
    strength = best.gm * (1 / near - 1 / far) / work
    orbits = at_far.with_law(Formula(strength * M1 * M2 * R ** float(power)))
    return sky_path(orbits, laps, measured.frame_epoch)[:, 0, :2]


# %% tags=["hide-input"]
powers = [-2.2, -2.1, -2.05, -2.02, -2, -1.98, -1.95, -1.9, -1.8]
paths = {f"{p:.2f}".replace("-", "−"): orbit_under(p) for p in powers}
show(
    draw.rosettes(sky, paths),
    "s2-rosette",
    caption="Five laps of S2, with the frame held still. Only at −2 does the "
    "star retrace its path; any other exponent opens the oval into a rosette.",
    alt="Blue dots on an oval. At exponent minus two one orange oval runs "
    "through them. At other exponents five ovals fan out round the centre.",
    still=draw.rosettes_still(sky, paths),
)

# %% [markdown]
# ## The mass and the distance
#
# Under the inverse square the law's constant is $GM$, so dividing by the Sun's $GM$ weighs the
# centre in Suns. The distance came with the fit.

# %%
mass, mass_sigma = (x / SUN_GM for x in result.gm.values())
distance, distance_sigma = (x / 1000 for x in result.distance_pc.values())

# %% [markdown]
# These measurements scatter more than their error bars say, and their errors persist for months,
# as when a fainter star passes by. Our fit allows for both, and gives outliers less say. We can
# test its error bars on the data themselves, with a *jackknife*: leave out each calendar year in
# turn, fit again, and see how far the answers move.


# %%
def mass_and_distance(orbits):
    km_per_radian = np.exp(-orbits.nuisance[ANGLE]) / sky.angle_unit.size
    return orbits.gm / SUN_GM, km_per_radian / KPC_KM


year = np.floor(measured.times / YEAR_S)
refits = [fit_orbits(best, measured.take(year != y)) for y in np.unique(year)]
answers = np.array([mass_and_distance(fit.orbits) for fit in refits])
jackknife = answers.std(axis=0) * np.sqrt(len(answers) - 1)

# %% tags=["hide-input"]
sources = {
    "this chapter": ((mass, mass_sigma), (distance, distance_sigma)),
    "if the law is certain": (
        (mass, mass * result.fit.sigmas.constants[0]),
        (distance, distance * result.fit.sigmas.nuisance[ANGLE]),
    ),
    "the same, with jackknife errors": tuple(zip((mass, distance), jackknife, strict=True)),
    "Gillessen and others, S2 to 2016": (
        published.GILLESSEN_MASS_SUNS,
        published.GILLESSEN_DISTANCE_KPC,
    ),
    "GRAVITY, S2 to 2018": (
        published.GRAVITY_MASS_SUNS,
        published.GRAVITY_DISTANCE_KPC,
    ),
}
table(
    pd.DataFrame(
        [
            (name, with_error(m / 1e6, dm / 1e6), with_error(*d))
            for name, ((m, dm), d) in sources.items()
        ],
        columns=["fit", "million Suns", "distance (kpc)"],
    ),
    "s2-answers",
    caption="The mass and the distance. The errors of the first row also span any formulas that "
    "tie with the inverse square; those of the next two do not. A kiloparsec "
    "(kpc) is 3,260 light years.",
)
LIGHT_KM_S = 299_792.458
horizon = 2 * best.gm / LIGHT_KM_S**2
apart = (distance - published.GRAVITY_DISTANCE_KPC[0]) / distance_sigma
say(f"""
Our distance lies {abs(apart):.1f} of its standard errors from the far sharper
one that [an interferometer](references.ipynb#gravity2019) has since measured.
The mass is off in the same direction, and must be: a more distant orbit is a
larger one, and needs more mass. Their errors correlate by
{np.corrcoef(answers.T)[0, 1]:.2f}.

All that mass lies within the star's closest approach, {near / AU_KM:.0f} au,
and it hardly shines. A black hole of that mass has a radius of
{horizon / AU_KM:.2f} au.
""")

# %%
claim(
    "s2_mass",
    mass,
    title="The mass of the black hole, against Gillessen and others",
    unit="Suns",
    tolerance=0.08 * published.GILLESSEN_MASS_SUNS[0],
    reference=published.GILLESSEN_MASS_SUNS[0],
    verdict="new here",
)
claim(
    "s2_distance",
    distance,
    title="Its distance, likewise",
    unit="kpc",
    tolerance=0.35,
    reference=published.GILLESSEN_DISTANCE_KPC[0],
    verdict="new here",
)

# %% [markdown]
# ## Predict the years that it has not seen
#
# A fit with a dozen free numbers can follow many things. The real test is a forecast. We start
# again from nothing, with only the measurements before some year. `k2n.discover` takes all the
# steps of this chapter in one call.

# %%
early = {
    cut: k2n.discover(rows[rows["time [yr]"] < cut], seed=seed)
    for cut in (2006, 2008, 2010, 2012, 2014)
}
times = np.linspace(1992, 2019, 2701)
ahead = early[2010].predict(times)

# %% tags=["hide-input"]
show(
    draw.forecast(sky, 2010, times, ahead.iloc[:, 2:].to_numpy()),
    "s2-forecast",
    caption="Fitted before 2010 alone, the orbit foretells the following years, and the next "
    "close passage.",
    alt="Three panels against time: east, north and radial velocity. A curve runs through grey "
    "dots until 2010, and goes on close to blue dots until 2016.",
)
forecasts, off = [], {}
for cut, fit in early.items():
    later = sky.take(sky.times >= cut)
    errors = later.values - fit.predict(later.times).iloc[:, 2:].to_numpy()
    (lap, lap_sigma), (last, last_sigma) = fit.orbits.loc["S2"].to_numpy()[:2]
    due, sigma = last + lap, np.hypot(lap_sigma, last_sigma)
    off[cut] = abs(due - published.GRAVITY_PERICENTRE_YEAR) / sigma
    typical = f"{1000 * np.nanmedian(np.hypot(*errors[:, :2].T)):.1f}"
    forecasts.append((str(cut), typical, with_error(due, sigma), f"{off[cut]:.1f}"))
table(
    pd.DataFrame(
        forecasts,
        columns=["data before", "median residual later (mas)", "next passage", "errors off"],
    ),
    "s2-forecasts",
    caption=f"Five forecasts. The next close passage came in {published.GRAVITY_PERICENTRE_YEAR}.",
)
worst = max(off, key=off.get)
say(f"""
The orbit is {1000 * np.ptp(dots[:, 1]):.0f} mas long, so every forecast is roughly right. But the
one from before {worst} is {off[worst]:.1f} of its standard errors off. Real measurements share
errors that no error bar states, and with a single lap of data a fit takes some of them for part of
the orbit. Only more laps, or a test like this one, will show it.
""")

# %% [markdown]
# ## What was assumed, what was learned, what the data cannot tell
#
# **Assumed.** The force points at a centre that moves steadily, and depends on the distance alone.
# The star weighs nothing. Its light takes equally long to reach us from all parts of the orbit, and
# its Doppler shift is its speed alone.
#
# **Learned.** The pull falls as the inverse square, round a mass of millions of Suns. Dots and
# Doppler shifts together give the distance to the centre of the galaxy, by geometry alone.
#
# **The data cannot tell** how the force depends on the masses, since there is only one star. Nor do
# they show that the centre is a black hole: only that it is heavy, small and dark. They end in
# 2016, and are too rough for relativity, which turns this orbit by a fifth of a degree on each lap.
#
# ## Exercises

# %% [markdown] tags=["exercise"]
# **No spectrograph.** Drop the radial velocities, and run `k2n.discover`. What can still be
# measured, and what is lost?

# %% tags=["solution"]
k2n.discover(rows.dropna(subset="dra [arcsec]"), seed=seed)

# %% [markdown] tags=["solution"]
# The exponent and the shape of the orbit survive. The distance is lost, and with it the mass: the
# law's constant is in arcseconds and years.

# %% [markdown] tags=["exercise"]
# **Too soon to tell.** Keep only the years 2006 to 2013, when the star was far from the centre. How
# well is the exponent known, and does the result admit it?

# %% tags=["solution"]
arc = k2n.discover(rows[rows["time [yr]"].between(2006, 2013)], seed=seed)
say(f"""
The exponent is {arc.conclusion.exponent}, and the result lists as
open: {" and ".join(arc.open_parts)}.
""")

# %% [markdown] tags=["solution"]
# Along this arc the true distance hardly changes, so many laws draw it equally well.

# %% [markdown]
# The same call works on a double star, an exoplanet or a moon. The last chapter shows how to bring
# [your own data](your-data.ipynb).
