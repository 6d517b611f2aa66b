# %% [markdown]
# # The data
#
# All that the book learns from ships inside `k2n`, but for one small download. This page
# says where each set comes from, on what terms, how good it is and what it cannot do. The only
# other data are *simulated*: the systems of [the controls](controls.ipynb) and of
# [the chapter on your own data](your-data.ipynb), and a few checks of a method on planted answers.
# They are labelled wherever they appear.

# %% tags=["parameters"]
seed = 0
engine = "exhaustive"  # No effect: nothing is searched for here.
data = ""  # No effect: this page describes the bundled data.

# %%
import numpy as np
import pandas as pd

from k2n.arrays import body_rms
from k2n.data import bundled, history, kepler_mars
from k2n.figures.style import system_of
from k2n.publish.markdown import number
from k2n.publish.page import say, table
from k2n.reference import horizons

# %% tags=["hide-input"]
log, sightings, mars = history.tycho_log(), history.tycho_sightings(), kepler_mars.load()
oppositions, orbits = history.oppositions(), history.third_law()
sets = [
    ("Tycho's longitudes of Mars", f"{len(log)} rows", "measured", "CC0"),
    ("Kepler's oppositions of Mars", f"{len(oppositions)} rows", "reduced", "public domain"),
    ("Kepler's positions of Mars", f"{len(mars)} rows", "computed", "public domain"),
    ("Periods and distances", f"{len(orbits)} bodies", "reduced", "public domain"),
    ("The Moon test", f"{len(history.moon_test())} figures", "reduced", "public domain"),
    ("The ephemeris", f"{len(bundled.BODIES)} bodies", "computed", "public domain; CC0"),
]
caption = "The sets. *Reduced* figures were worked out from measurements by their authors."
table(pd.DataFrame(sets, columns=["set", "size", "kind", "terms"]), "data-sets", caption=caption)

# %% [markdown]
# ## The historical tables
#
# These are small CSV files in `k2n/data/historical`, each headed by its source. All come from
# modern transcriptions; we have seen no original printing. Dates are in the Julian calendar, and
# hours count from noon at Tycho's observatory of Uraniborg.
#
# ### Tycho's longitudes of Mars
#
# **Source and licence.** Tycho Brahe's observing logs, in volumes 10 to 13 of his *Opera Omnia*
# ([Dreyer 1913](references.ipynb#dreyer1913)), transcribed by Scott Weisman's
# [Tychonides](references.ipynb#tychonides) project and released under CC0. Each row keeps its
# volume and page, and none is altered. By the transcriber's notes, the three rows from pages 148
# and 149 of volume 12, of June 1591, are not Tycho's: Giovanni Magini made them in Padua. We keep
# them, and count them among "Tycho's sightings".

# %%
say(f"""
**Accuracy and limits.** The {len(log)} rows run from {int(sightings.year.min())} to
{int(sightings.year.max())}. Many repeat one observation, which leaves {len(sightings)} sightings on
{sightings.night.nunique()} nights, bunched in {sightings.season.nunique()} seasons. The hour is
missing from {log.hour.isna().mean():.0%} of the rows. The latest dates make sense only in the
Gregorian calendar, and a few rows are wrong by degrees. A good row is right to a minute or two of
arc, as the fits in [the first chapter](tycho.ipynb) show. These are directions as seen from the
Earth: they hold no distance.
""")

# %% [markdown]
# ### Kepler's oppositions and positions of Mars
#
# **Source and licence.** Both are from the *Astronomia Nova*
# ([Kepler 1609](references.ipynb#kepler1609)), long in the public domain. The oppositions are those
# of its chapter 15. The positions are taken as Table 1 of
# [Li et al. (2021)](references.ipynb#li2021) gives them, with one change: that table dates row 13
# to 8 May 1589, which is two months late. We use 8 March.

# %% tags=["hide-input"]
residuals = mars.difference_arcsec.abs() / 60
say(f"""
**Accuracy and limits.** The {len(oppositions)} oppositions, {int(oppositions.year.min())} to
{int(oppositions.year.max())}, are moments that Kepler worked out from nearby sightings; they give
the direction of Mars from the Sun, but no distance. The {len(mars)} positions,
{int(mars.year.min())} to {int(mars.year.max())}, give both, but they are *not observations*. Kepler
computed them from his own theory ([Donahue 1988](references.ipynb#donahue1988)). They differ from
the sightings with which he compared them by
{residuals.median():.1f}′ in the median and {residuals.max():.1f}′ at worst. To find an ellipse in
them is therefore partly circular, as [the chapter that does so](ellipse.ipynb) explains.
""")

# %% [markdown]
# ### Periods, distances and the Moon test
#
# **Source and licence.** The planets' periods are from the *Harmonices Mundi*
# ([Kepler 1619](references.ipynb#kepler1619)). The rest is from Book III of the *Principia*
# ([Newton 1687](references.ipynb#newton1687)), in its later editions: Kepler's distances from
# Phenomenon IV, the moons of Jupiter and Saturn from Phenomena I and II, and the Moon test from
# Proposition IV. All are in the public domain.

# %% tags=["hide-input"]
constant = orbits.distance / orbits.period_d ** (2 / 3)
spread = constant.groupby(orbits.centre).agg(lambda values: values.std() / values.mean())
say(f"""
**Accuracy and limits.** The periods are far better than the distances. Judged by the third law, the
distances scatter by {spread["sun"]:.1%} for the planets, {spread["jupiter"]:.1%} for Jupiter's
moons and {spread["saturn"]:.1%} for Saturn's. Each family has its own unit of length, so the tables
alone cannot compare one centre with another. The Moon test rests on a round
{history.moon_test()["distance_earth_radii"]:.0f} Earth radii for the Moon's distance. That enters
cubed, so the test's close agreement owes something to Newton's choice of it.
""")

# %% [markdown]
# ## The ephemeris
#
# An *ephemeris* gives the positions of bodies over time. Ours holds each path in short pieces, and
# each piece as a *Chebyshev series*: a sum of standard polynomials, which can be differentiated
# exactly. A *seam* is where two pieces meet.
#
# **Source and licence.** One file in NASA's SPK format, `k2n/data/solar_system.bsp`, joins two
# sources. The comment inside it names only the first, so `solar_system.NOTICE.txt` ships beside it.
#
# - The Sun, Mercury, Venus, the Earth, the Moon and the centre of mass of each other planet's
#   system are from DE440 ([Park et al. 2021](references.ipynb#park2021)), the ephemeris of NASA's
#   Jet Propulsion Laboratory (JPL), which is in the public domain. Its
#   polynomials are copied unchanged.
# - The other moons, and the offset of each outer planet from its system's centre of mass, are
#   output of JPL's [Horizons](references.ipynb#horizons) from September 2020, compressed by
#   Astrodienst for the [Swiss Ephemeris](references.ipynb#swisseph). Debian ships those files as
#   `swe-sat-data`, under CC0.
#
# **What we did to it.** The compressed paths come in pieces of one to four days, with rounded
# coefficients, so they jump a little at every seam. `scripts/build_ephemeris.py` passes each whole
# path through one low-pass filter, which removes its quickest wiggles. It keeps the narrowest band
# of frequencies that follows the positions to within a fixed multiple of the seams' own noise. It
# then fits Chebyshev series to the result. The fits use no law of motion and no mass, and no planet
# is placed by balancing its moons. Gravity did have one indirect say. A trial fit of it showed that
# the series for Saturn's centre was too short, so we tightened the tolerance for the centres of all
# the planets.
#
# **Accuracy.** The table shows two checks for each system. One is the distance from positions that
# Horizons gives for 1 January 2004, for the bodies for which we hold one. The other is the largest
# jump in acceleration at any seam of our file, as a share of that body's typical (RMS)
# acceleration. Every seam falls at a midnight.

# %%
end_s = bundled.seconds(bundled.LAST_DATE)
midnights = np.arange(bundled.DAY_S, end_s, bundled.DAY_S)
before = bundled.at(midnights - 1e-6).accelerations
after = bundled.at(midnights).accelerations
jumps = np.linalg.norm(after - before, axis=2).max(axis=0) / body_rms(after)
jumps = pd.Series(jumps, bundled.BODIES)

theirs = pd.DataFrame(horizons.POSITIONS_KM).T
ours = bundled.at(bundled.seconds(horizons.DATE), theirs.index).positions[0]
off_km = pd.Series(np.linalg.norm(ours - theirs, axis=1), theirs.index)

# %% tags=["hide-input"]
worst_km = off_km.groupby(system_of).max().map("{:.1f}".format)
rows = [
    (", ".join(group.index.str.title()), worst_km.get(planet, "–"), number(group.max(), 1))
    for planet, group in jumps.groupby(system_of, sort=False)
]
rows = pd.DataFrame(rows, columns=["bodies", "from Horizons (km)", "largest jump"])
table(rows, "data-ephemeris", caption="The worst body of each system, by each check.")

# %%
say(f"""
The median body's largest jump is {number(jumps.median(), 1)} of its acceleration. The worst is
{jumps.idxmax().title()}, at {number(jumps.max(), 1)}. The file takes
{bundled.PATH.stat().st_size / 1e6:.1f} MB and covers {bundled.FIRST_DATE} to {bundled.LAST_DATE}
in TDB, the time kept by a clock at the solar system's centre of mass. Vectors are measured from
that centre, along the axes of the International Celestial Reference Frame, which distant quasars
fix.
""")

# %% [markdown]
# **Limits.**
#
# - *It is a model.* JPL integrates laws of motion, with relativity and flattened planets, and fits
#   the result to observations. Laws found in it recover that model; they are no independent test.
# - *The moons are as JPL saw them in 2020.* It has since moved the system of Uranus by hundreds of
#   kilometres. The masses that the file implies for Pluto, Charon and Triton differ slightly from
#   the published ones, probably through revisions too.
# - *Some bodies pull on nothing.* The source appears to treat Nereid and Proteus as massless, so no
#   method can weigh them here.
# - *Some pulls have no body.* The asteroids, the rings and the smallest moons are not in the file,
#   though JPL's models feel some of them. "Mars" is the centre of mass of Mars and its two moons.
# - *Phoebe is missing.* It is one of the 31 bodies of
#   [Lemos et al. (2023)](references.ipynb#lemos2023), but not in our source, and we do not simulate
#   what we lack. `k2n ephemeris --source horizons` downloads the paper's own set.
#
# ## Le Verrier's sightings of Uranus
#
# **Source and licence.** 279 meridian observations, 1690 to 1845, from Table 77 of
# [Le Verrier (1846)](references.ipynb#leverrier1846). The figures come from
# [Atishay Pahadiya's transcription](references.ipynb#pahadiya2026), released under CC0, which a
# model made and of which a person checked 28 rows. A model typed them again, and checked them
# against the table's own arithmetic and a rough ephemeris. No original printing was seen.
#
# **Limits.** The places are apparent, for the equator and equinox of date. 29 declinations are
# missing. Four rows are corrected, and keep what was printed beside them. The column of
# Le Verrier's own residuals is unchecked.
#
# ## The star S2
#
# **Source and licence.** 145 positions and 44 radial velocities, 1992 to 2016, from
# [Gillessen et al. (2017)](references.ipynb#gillessen2017), as its co-author
# [Philipp Plewa](references.ipynb#plewa_orbitfit) publishes them under the MIT licence. They are
# not part of k2n. The set-up downloads the five files from one commit of that repository, and
# checks their SHA-256; the variable `K2N_DATA` may name a folder that holds them.
#
# **Limits.** The error bars are as published, and the positions scatter more than they say. We
# change the sign of $x$, so that it counts to the east.
#
# ## The answers
#
# The masses, flattenings and published results that the book is checked against are kept apart, in
# `k2n/reference`, each with its source. The masses are those of DE440; the flattenings are from
# [Iess et al. (2018)](references.ipynb#iess2018), [Iess et al. (2019)](references.ipynb#iess2019),
# [Jacobson (2014)](references.ipynb#jacobson2014) and
# [Jacobson (2009)](references.ipynb#jacobson2009). No code that learns may import them, and a test
# holds it to that. [The ledger](ledger.ipynb) lists each comparison, and the checksums of the data
# in this build.
