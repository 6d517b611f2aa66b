# %% [markdown]
# # Eight minutes of arc
#
# Watch Mars for a year and it does something absurd. For months it drifts eastward among the
# stars, as the Sun and the Moon do. Then it slows, stops, and *goes backwards*, just when it
# is brightest. Ten weeks later it stops again and resumes its journey as if nothing had happened.
#
# For twenty years Tycho Brahe measured that wandering, mostly from an island between Denmark and
# Sweden, with brass instruments taller than himself and no telescope, for there were none. In 1600
# he hired Johannes Kepler, who is said to have bet that he would explain it in eight days. It took
# him five years, and it ended two thousand years of circles.
#
# We have Tycho's numbers, and a computer. **What did he see, and why can no circle account for
# it?** In this chapter the computer discovers no shape. We hand it three, the ellipse among them,
# and it judges between them. You need only trigonometry and the idea of a least-squares fit.

# %% tags=["parameters"]
seed = 0  # Draws the bootstrap samples.
engine = "exhaustive"  # No effect: this chapter searches for no formula.
data = ""  # No effect: the data are Tycho's own.

# %%
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from k2n.data import history
from k2n.figures import tycho as draw
from k2n.figures.seasons import season_explorer, season_still
from k2n.kepler.orbits import SHAPES, Orbit, ellipse, equant, residuals_arcmin, triangulate
from k2n.kepler.sightings import bootstrap, fit_oppositions, fit_sightings, mean_orbits, robust_fit
from k2n.publish.page import claim, say, show, show_source, table
from k2n.reference import history as modern

# %% [markdown]
# ## What Tycho saw
#
# A sighting is a date and a direction. The planets keep to the *zodiac*, a band of sky along the
# Sun's yearly path. The *longitude* is the angle eastward along that path, from the *equinox*, the
# point where the Sun stands at the start of spring. The *latitude* is the small angle above or
# below the path. Small angles are in minutes of arc (′), sixty to the degree, and seconds of arc
# (″), sixty to the minute. The full Moon is about 30′ across.
#
# [Li et al. (2021)](references.ipynb#li2021), whose steps the next chapters follow, start from 28
# positions that Kepler *computed* with his theory in hand, so finding an ellipse in them is partly
# circular. We start one step earlier, with what was seen. Our sightings come from
# Tycho's observing books, as printed by [Dreyer](references.ipynb#dreyer1913) and transcribed by
# Scott Weisman's [Tychonides project](references.ipynb#tychonides). Three of them, from 1591, are
# not Tycho's own: by the transcriber's notes, Giovanni Magini made them in Padua.

# %%
sightings = history.tycho_sightings()
show(
    draw.sky_tracks(sightings),
    "tycho-sky",
    caption="Mars goes backwards. Every two years or so, each time in a new part of the zodiac, "
    "it abandons its eastward drift and runs west, drawing a loop or a zigzag. The dots are the "
    "sightings that have a latitude. The lines only guide the eye: they come from a modern theory "
    "of the planets, and no fit uses them.",
    alt="A dark strip of sky with ten small loops and zigzags, each with orange dots on it and a "
    "year. Below, the closed loop of 1593 and the zigzag of 1595 are enlarged.",
)

# %% [markdown]
# Copernicus had the explanation. The Earth is a planet too, on an inner and faster track, and
# whenever we overtake Mars it seems to slide backwards, like a slower train seen from a faster
# one. The moment of passing is an *opposition*: Mars stands opposite the Sun, highest at midnight.
# Tycho watched it most in the months round each opposition, which we call a *season*.
#
# That accounts for there being a loop. It does not say why the loops differ in size and are so
# unevenly spaced. For that we need the orbit, and first we need to put the notebook in order.
#
# ### A working notebook
#
# These are raw records, and it shows. Three rules put them on one clock. None of them consults an
# orbit, so none can lean towards the answer.
#
# 1. **Hours** count from noon, except on rows marked as morning. A row with no hour is put at
#    midnight, or at three o'clock if it says morning.
# 2. **Dates** are in the old Julian calendar until Tycho's move to Bohemia in 1599. That country
#    had adopted our Gregorian one, which was ten days ahead, so from then on we take ten days off.
# 3. **Repeats** count once: rows within a day and five seconds of arc are one sighting, copied.
#
# The equinox itself drifts among the stars, and we take that out at Tycho's own rate of 51″ a year.
#
# We also have Kepler's list of oppositions ([Kepler 1609](references.ipynb#kepler1609)), which
# gives a first idea of the two periods. From one opposition to the next the Earth makes two laps
# and a bit, and Mars one lap and the same bit. The bit is the change in the opposition's longitude.

# %%
oppositions = history.oppositions()
bits = np.diff(oppositions.longitude_rad) / (2 * np.pi) % 1
span_d = np.ptp(oppositions.day)
earth_period_d, mars_period_d = span_d / sum(2 + bits), span_d / sum(1 + bits)

# %%
say(f"""
The rules turn {len(history.tycho_log())} rows into {len(sightings)} sightings, in
{sightings.season.nunique()} seasons. Counting laps through the {len(oppositions)} oppositions gives
{earth_period_d:.0f} days for the Earth and about {mars_period_d:.0f} for Mars.
""")

# %% [markdown]
# ## A distance from two directions
#
# A sighting says nothing of how far away Mars is. A surveyor would sight it from two places, but
# Mars will not stand still while we walk. Kepler's trick was to wait: **after one Martian year,
# Mars is back where it was, and the Earth is not.**
#
# We need the exact period, and the Earth's own whereabouts. The oppositions give both, because at
# an opposition the two planets have the same longitude as seen from the Sun. `mean_orbits` turns
# the count of laps into two steady circles, and `fit_oppositions` adjusts each to those longitudes.
# We open up that fit, and the shape called `equant`, in the next two sections.

# %%
earth_mean, mars_mean = mean_orbits(equant, oppositions)
earth = fit_oppositions(earth_mean, oppositions)
martian_year_d = fit_oppositions(mars_mean, oppositions).period_d

# %% [markdown]
# We write a point of the plane as a complex number, $z = x + iy$, with the Sun at zero. The line of
# sight from the Earth at $z_1$, at longitude $\lambda_1$, is $z_1 + s\,e^{i\lambda_1}$, where $s$
# is the unknown distance. Setting two such lines equal gives two linear equations for two
# distances, which `triangulate` solves.

# %%
second = sightings[sightings.date_julian == "1587-01-14"].iloc[0]
days = np.array([second.day - martian_year_d, second.day])

# Tycho has no sighting on the first day, so pass a cubic through the nearest.
nearby = sightings[abs(sightings.day - days[0]) < 25]
cubic = np.polyfit(nearby.day - days[0], nearby.longitude_rad, 3)
longitudes_rad = [np.polyval(cubic, 0), second.longitude_rad]
place = triangulate(earth.position(days), longitudes_rad)

# %%
show(
    draw.triangle(earth.position(days), place, (1585, 1587)),
    "tycho-triangle",
    caption="Two sightings one Martian year apart catch Mars in the same place from two points on "
    "the Earth's orbit. The lines of sight cross at the planet.",
    alt="The Sun, the Earth's orbit, and two positions of the Earth on it. A line of sight leaves "
    "each, and the two cross at Mars, well outside the orbit.",
)

# %%
say(f"""
The Martian year is {martian_year_d:.2f} days, and at that point of its orbit Mars is
{abs(place):.2f} times as far from the Sun as we are, or {abs(place):.2f} *astronomical units* (au).
Kepler did such sums by hand for years. Our fits will do the same thing with every sighting at once.
""")

# %% [markdown]
# ## Three ideas of an orbit
#
# Mars hurries through one half of the zodiac and dawdles through the other. Here are three ways to
# make it do so. Each has just the same numbers to adjust: a period, a starting point, a size, an
# *eccentricity* $e$, which says how far the Sun is off centre, and the direction of *perihelion*,
# the closest approach to the Sun.
#
# - **The circle.** Mars moves steadily on a circle, but the Sun is not at its centre. The change
#   of speed is an illusion of perspective.
# - **The equant.** The same circle, but the motion looks steady only from an empty point, as far
#   beyond the centre as the Sun is short of it. This was Ptolemy's device, and Mars really does
#   speed up.
# - **The ellipse.** The Sun is at a focus, and the line from Sun to planet sweeps out equal areas
#   in equal times.

# %%
show(
    draw.three_shapes(),
    "tycho-shapes",
    caption="Three orbits, with the eccentricity much exaggerated. The dots are equal steps of "
    "time, and the yellow disc is the Sun. Even so, the equant's dots lie much as "
    "the ellipse's do.",
    alt="Three orbits round an off-centre Sun, cut into wedges of equal time. On the circle the "
    "dots are evenly spaced; on the equant and the ellipse they spread out near the Sun.",
)

# %% [markdown]
# Each idea is a few lines of code. It takes the *mean anomaly*, which is the time since perihelion
# as an angle that grows steadily by $2\pi$ in each period, and returns a position $x + iy$. Here
# is the equant.

# %%
show_source(equant)

# %% [markdown]
# For the ellipse, equal areas in equal times lead to *Kepler's equation*, $M = E - e\sin E$, where
# $M$ is the mean anomaly. We solve it numerically for the angle $E$, and the position is then
# $\cos E - e + i\sqrt{1 - e^2}\sin E$. Whichever the shape, an orbit scales it, turns it and sets
# its clock:

# %%
show_source(Orbit.position)

# %% [markdown]
# ## The eight minutes
#
# Kepler tried his ideas on the oppositions, because there the Earth's motion drops out. So shall
# we. A *residual* is what was seen minus what a model predicts. For each shape we adjust the
# period, the starting point, the eccentricity and the perihelion until the sum of the squared
# residuals is least. Seen from the Sun, the size makes no difference.

# %%
show_source(fit_oppositions)

# %% [markdown]
# Tycho was good to about 2′: a fingernail's width, seen from twenty metres. A true orbit should
# leave residuals no larger than that.

# %%
residuals = {}
for name, shape in SHAPES.items():
    start = mean_orbits(shape, oppositions).planet
    predicted = fit_oppositions(start, oppositions).position(oppositions.day)
    residuals[name] = residuals_arcmin(predicted, oppositions.longitude_rad)
worst = {name: np.abs(each).max() for name, each in residuals.items()}

# %%
show(
    draw.opposition_residuals(oppositions, residuals),
    "tycho-oppositions",
    caption="Kepler's eight minutes. The best equant misses the oppositions in a wave that goes "
    "twice round the orbit, far outside Tycho's errors. The ellipse stays within them.",
    alt="Three panels of residuals against longitude. The circle's form a large wave, the equant's "
    "a smaller one, and the ellipse's all lie in a narrow grey band about zero.",
)

# %%
say(f"""
The circle misses by up to {worst["circle"]:.0f}′, about the width of the Moon. The equant is far
better, and any astronomer before Tycho would have called it perfect: Ptolemy's own observations
were good to some 10′. But its worst residual is **{worst["equant"]:.1f}′**, and the residuals are
no random scatter. They rise and fall twice in each orbit.

Kepler could have blamed the observer. He had worked with Tycho, and knew better. These eight
minutes could not be ignored, he wrote, and they alone had opened the way to reforming all of
astronomy. With just as many numbers to adjust, the ellipse's worst residual is
{worst["ellipse"]:.1f}′.
""")

# %% [markdown]
# ## Every sighting at once
#
# Twelve points are few, and Kepler prepared them himself. Tycho's raw sightings are a harder test.
# Away from opposition the direction of Mars depends on its distance, and on where the Earth is. So
# now we fit *two* orbits of the same kind, and predict the longitude
#
# $$
# \lambda(t) = \arg\bigl[z_\text{Mars}(t) - z_\text{Earth}(t)\bigr],
# $$
# <!-- eq:sighting -->
#
# where $\arg z$ is the direction of $z$. Each orbit has five numbers, but the Earth's size is our
# unit of length, which leaves nine. A fit needs somewhere to start. `fit_sightings` takes the
# periods from the count of laps, and tries plain circles about the Sun with every pair of starting
# points, and sizes for Mars from 1.1 to 10 au. It then adjusts all nine from the best of those.
#
# **Some rows are wrong**, as in any notebook, and least squares would let one slip of the pen
# outvote a hundred good nights. Deleting the rows that spoil our favourite would be worse. So our
# rule is that *no row is deleted*. In place of $d^2$, each residual $d$ costs $\log(1 + d^2/w^2)$.
# This *Cauchy loss* is like $d^2$ for small residuals and hardly grows for wild ones. The width $w$
# is about 3.5 times the model's own median residual, so we fit, measure $w$ again, and repeat. We
# compare models by their medians, which a few wild rows cannot move.

# %%
show_source(robust_fit)

# %% [markdown]
# A model has to predict as well as fit. By the end of 1595 the oppositions have gone once round the
# zodiac, so we stop there, and keep the later seasons back.

# %%
cut_year = 1596
early = sightings[sightings.year < cut_year]
late = sightings[sightings.year >= cut_year]
early_oppositions = oppositions[oppositions.year < cut_year]
skies = {}  # For each shape, the orbits of the Earth and Mars.
for name, shape in SHAPES.items():
    skies[name] = fit_sightings(shape, early, early_oppositions)

# %% tags=["hide-input"]
fitted, later = (
    {name: np.median(np.abs(sky.residuals(rows))) for name, sky in skies.items()}
    for rows in (early, late)
)
table(
    pd.DataFrame({f"{len(early)} fitted": fitted, f"{len(late)} later": later})
    .round(1)
    .rename_axis("model"),
    "tycho-medians",
    caption="The median residual of each model on Tycho's sightings, in minutes of arc.",
)

# %%
show(
    draw.residuals_by_year(skies, sightings, cut_year),
    "tycho-years",
    caption="The ellipse wins in every season but the first and the last. Faint dots are single "
    "sightings; the lines join each season's median. The scale is logarithmic above 1′.",
    alt="Residuals on a logarithmic scale against year. The circle's line is highest, the "
    "equant's is in the middle and the ellipse's is lowest. The years after 1595 are shaded.",
)

# %% tags=["hide-input"]
untimed = sightings.set_index("season").hour.isna()
say(f"""
Each step gains a factor of {fitted["circle"] / fitted["equant"]:.0f} or so, and the ellipse reaches
{fitted["ellipse"]:.1f}′, which is the limit of the naked eye. On the later sightings every model
does worse, as one should expect, but the order stands: {later["ellipse"]:.1f}′ against the equant's
{later["equant"]:.1f}′.

In the first season and the last, the ellipse does no better than the equant. There
{untimed.loc[[1580, 1600]].mean():.0%} of the sightings have no hour, against
{untimed.drop([1580, 1600]).mean():.0%} in the rest, and Mars can move 1′ in an hour. Some of their
dates are doubtful too, as we shall see.

Now look for yourself. In the live figure, slide through the seasons, point at a dot to see its page
in Tycho's books, and click *circle* in the legend to hide it and magnify the other two.
""")

# %% tags=["hide-input"]
explorer = season_explorer(skies, sightings, first=1591)
show(
    explorer,
    "tycho-seasons",
    still=season_still(explorer),
    caption="Circle, equant and ellipse against Tycho's sightings. All three go backwards "
    "(above), but only the residuals (below) can tell the equant from the ellipse. Their scale is "
    "even within ±10′ and logarithmic beyond.",
    alt="The longitude of Mars rises, falls and rises again through one season, with a curve "
    "for each model. Below, the circle's residuals are large and the ellipse's near zero.",
)

# %% [markdown]
# ## The orbit of Mars
#
# Having chosen the ellipse, we may use all twenty years to measure it. Its size is the *semi-major
# axis* $a$, half its longest diameter, and $P$ is its period.
#
# For an error bar we would like to repeat Tycho's twenty years many times. The *bootstrap* imitates
# that. It draws as many nights as he had, at random from his own, so that some come twice and some
# not at all, and refits. The middle 95% of the refitted values is our interval.

# %%
sky = fit_sightings(ellipse, sightings, oppositions)
refits = bootstrap(sky, sightings, draws=300, seed=seed)


def measured(sky):
    earth, mars = sky
    return [mars.eccentricity, mars.size_au, mars.period_d, earth.eccentricity]


values = [measured(refit) for refit in refits]
low, high = np.percentile(values, [2.5, 97.5], axis=0)

# %%
table(
    pd.DataFrame(
        [
            measured(sky),
            low,
            high,
            [modern.MARS_ECCENTRICITY_1590, modern.MARS_SEMI_MAJOR_AXIS_AU]
            + [modern.MARS_PERIOD_D, modern.EARTH_ECCENTRICITY_1590],
        ],
        index=["from Tycho", "95% from", "to", "modern"],
        columns=["Mars: $e$", "Mars: $a$ (au)", "Mars: $P$ (days)", "Earth: $e$"],
    ).T.map(lambda value: f"{value:.4f}" if value < 100 else f"{value:.2f}"),
    "tycho-orbit",
    caption="Two orbits from the naked eye, with bootstrap intervals and modern values for 1590.",
)

# %%
claim(
    "tycho_eccentricity",
    sky.planet.eccentricity,
    title="Mars's eccentricity from Tycho's sightings, given that the orbit is an ellipse",
    unit="",
    tolerance=0.001,
    reference=modern.MARS_ECCENTRICITY_1590,
    verdict="new here",
)

# %% tags=["hide-input"]
flattening = 1 - np.sqrt(1 - sky.planet.eccentricity**2)
wild = sightings[np.abs(sky.residuals(sightings)) > 60]
say(f"""
This ellipse is only {flattening:.1%} narrower than it is long; drawn on a page, it would pass for a
circle. And the Earth's eccentricity has come out too, though we never looked at the Sun.

The fit also points to its bad rows. It misses {len(wild)} sightings by more than a degree, those
dated {", ".join(wild.date_julian)}. They stayed in, and had almost no say. An exercise clears up
two of them.

Finally, put the Earth back at the centre, and see what those two plain ellipses make of Mars.
""")

# %%
show(
    draw.path_from_earth(sky, sightings),
    "tycho-pretzel",
    caption="Twenty years of Mars as seen from the Earth. Kepler drew this figure too, and likened "
    "it to a Lenten pretzel. The line is our fit; each dot is a sighting, at the fitted distance.",
    alt="On a dark ground a thin line winds round the Earth in ten inward loops of different "
    "depths. Orange dots cluster at the tip of each loop, which is labelled with its year.",
)

# %% [markdown]
# ## What was assumed, what was learned, what the data cannot tell
#
# **Assumed.** Both planets repeat fixed orbits about the Sun, in one plane; the real tilt, under
# 2°, costs a minute or two. We ignored the air's refraction, and the pull of Jupiter. Above all,
# *we* supplied the three shapes, so the fit was handed the ellipse and the area law with it.
#
# **Learned.** With the same nine numbers to adjust, ellipses match Tycho to the limit of his
# eyesight and predict later years best. Circles fail badly. Equants fail by only a few times
# Tycho's errors, so no earlier observer could have caught them out.
#
# **The data cannot tell** the size of anything in kilometres, since angles fix only ratios. Nor can
# they tell whether the Earth goes round the Sun or the Sun round the Earth, carrying Mars with it,
# as Tycho believed: [the predicted longitude](#eq-sighting) is the same. And they cannot rule out
# a fourth shape that we did not think of.
#
# ## Exercises

# %% [markdown] tags=["exercise"]
# **The theory that almost won.** Kepler first let the circle's centre lie anywhere between the Sun
# and the equant. Vary `share` and fit the oppositions. How small does the worst residual get? Then
# see how far off centre that orbit puts the Sun.


# %% tags=["solution"]
def tried(share):
    start = replace(mars_mean, shape=partial(equant, share=share))
    orbit = fit_oppositions(start, oppositions)
    predicted = orbit.position(oppositions.day)
    residual = residuals_arcmin(predicted, oppositions.longitude_rad)
    return np.abs(residual).max(), share, orbit.eccentricity


residual, share, e = min(tried(share) for share in np.linspace(0.4, 0.8, 41))
say(f"""
With a share of {share:.2f} the worst residual is {residual:.1f}′, as good as the ellipse. But the
Sun is then {2 * e * share:.3f} of the radius off centre, where the sightings demand
{sky.planet.eccentricity:.3f}. This orbit, which Kepler called his *vicarious hypothesis*, gets the
directions right and the distances wrong. He saw that, went back to equal shares, and met the eight
minutes.
""")

# %% [markdown] tags=["exercise"]
# **Two calendars.** Two of the wild rows are from January 1600. Suppose that those two were written
# with the Julian date after all. What happens to their residuals?

# %% tags=["solution"]
is_wild = np.abs(sky.residuals(sightings)) > 60
suspects = sightings[is_wild & (sightings.season == 1600)]
before = sky.residuals(suspects)
after = sky.residuals(suspects.assign(day=suspects.day + 10))
say(f"""
They shrink from {abs(before[0]):.0f}′ and {abs(before[1]):.0f}′ to {abs(after[0]):.0f}′ and
{abs(after[1]):.0f}′, so the books evidently mix the two calendars. We left them alone, because
mending a held-out row to suit a model would spoil the test.
""")

# %% [markdown] tags=["exercise"]
# **An honest error bar.** Drawing nights at random supposes that their errors are independent. But
# an instrument can be out of true for a whole winter. Draw whole seasons instead.

# %% tags=["solution"]
by_season = bootstrap(sky, sightings, draws=100, seed=seed, by="season")
eccentricities = [refit.planet.eccentricity for refit in by_season]
wide = np.percentile(eccentricities, [2.5, 97.5])
say(f"""
The interval for $e$ becomes {wide[0]:.4f} to {wide[1]:.4f}, which is
{np.ptp(wide) / (high[0] - low[0]):.1f} times as wide. There are only
{sightings.season.nunique()} seasons, and a draw that lacks a few leaves part of the orbit unseen.
""")

# %% [markdown]
# The computer only chose among shapes that we gave it. Kepler had to *think* of the ellipse, and
# [the next chapter](ellipse.ipynb) asks whether a machine can do that too.
