# %% [markdown]
# # What Newton leaves behind
#
# [The masses chapter](masses.ipynb) ended with a law that keeps the planets on course for years,
# and yet loses the inner moons of Jupiter and Saturn within months. **What is missing from Newton's
# law, and can the data say?**
#
# We shall study the *residuals*: the observed accelerations less those that the law predicts. We
# shall find that the planets are not round, work out which way their poles point, and measure the
# speed of light without looking at any light. You need linear least squares, the hold-out, and the
# description length of [the last chapter](shortcut.ipynb). You need no relativity.
#
# One thing differs from Part II. There the form of the law was searched for. **Here the forms are
# given**: we write down the right terms ourselves, among many wrong ones, and the data only choose
# between them and supply the numbers.

# %% tags=["parameters"]
seed = 0  # Draws the snapshots.
engine = "exhaustive"  # No effect: this chapter chooses from a fixed list.
data = ""  # No effect: the smallest terms need the bundled ephemeris.

# %%
from dataclasses import replace

import numpy as np
import pandas as pd

from k2n.arrays import body_rms
from k2n.data import bundled
from k2n.dynamics.corrections import correction, pack
from k2n.dynamics.forces import body_errors
from k2n.dynamics.rollout import misses, rollout
from k2n.figures import residuals as figures
from k2n.figures.answers import mass_errors
from k2n.figures.rollouts import YEAR_S
from k2n.figures.style import MOONS
from k2n.perturbations.forecast import periapsis_angles, tune_speeds
from k2n.perturbations.hidden import ra_dec_deg
from k2n.perturbations.residuals import fit_full, fit_inverse_square, kept_terms, measure_falloff
from k2n.perturbations.selection import select_terms
from k2n.perturbations.terms import VELOCITY_TERMS, Term, dictionary, post_newtonian
from k2n.publish.markdown import number
from k2n.publish.page import claim, say, show, table
from k2n.reference import solar_system as known
from k2n.synthetic.planted import planted_system

# %% [markdown]
# ## Take Newton away
#
# We start from the inverse square that [Part II found](law.ipynb), without repeating the search.
# Under that law every acceleration is [linear in the bodies' $GM$](#eq-mass-cancels), the product
# of $G$ and the mass. `fit_inverse_square` finds them all by iteratively reweighted least
# squares. As before, we fit 1980 to 2010 and hold out 2010 to 2013.

# %%
sky = bundled.load(snapshots=6000, seed=seed)
training, holdout = sky.split()
few = sky.sample(1200, seed)  # Enough for most of our fits, and quicker.
index = sky.names.index  # From a body's name to its place in the arrays.
newton = fit_inverse_square(few.split()[0])

x, v, observed = holdout.positions, holdout.velocities, holdout.accelerations
residuals = observed - newton.accelerations(x, v)
newton_errors = body_rms(residuals) / body_rms(observed)

# %%
show(
    figures.plot_by_body(sky.names, "RMS residual ÷ RMS acceleration", newton_errors),
    "residuals-newton",
    caption="The inverse square fits the inner planets far better than the moons of the giant "
    "planets, Jupiter to Neptune.",
    alt="Each of 32 bodies' residual on a logarithmic scale. The inner planets lie lowest, and "
    "the moons of Jupiter and Saturn lie thousands of times higher.",
)

# %%
say(f"""
The law is good everywhere, but not equally good. It is off by {newton_errors[index("mimas")]:.2%}
of the acceleration of Mimas, Saturn's innermost large moon, and only
{newton_errors[index("mercury")] * 1e9:.0f} parts in a billion of Mercury's. The obvious repair is
to adjust the masses, but the fit has already chosen the best ones. There is a clue in Saturn's
moons, which are drawn in order of distance: the residual dips in the middle and rises on both
sides.
""")

# %% [markdown]
# ## A pull that dies away faster
#
# The figure shows only the size of each residual. To see its sign, we take the part that points
# toward Saturn, and divide it by the pull $GM/r^2$ that the law predicts.

# %%
saturn = index("saturn")
moons = [index(name) for name in MOONS["saturn"] if name in sky.names]
offsets = x[:, [saturn]] - x[:, moons]
r = np.linalg.norm(offsets, axis=2)
relative = residuals[:, moons] - residuals[:, [saturn]]
inward = np.sum(relative * offsets, axis=2) / r
excess = np.mean(inward / (newton.gm[saturn] / r**2), axis=0)

# %% tags=["hide-input"]
rows = {
    "moon": [sky.names[moon].title() for moon in moons],
    "distance (1000 km)": (r.mean(axis=0) / 1000).round(),
    "extra pull (%)": (100 * excess).round(3),
}
table(
    pd.DataFrame(rows),
    "residuals-saturn",
    caption="Saturn pulls its inner moons harder than the fitted law says, and outer ones less.",
)

# %% [markdown]
# So there is an extra pull, strongest near the planet. The fit has made Saturn a little too heavy
# as a compromise, which is why the outer moons seem to be pulled too weakly. To separate the two
# effects, we describe the inward residual as $A/r^2 + B/r^p$. The first term corrects the planet's
# $GM$, and the second is the extra pull. `measure_falloff` tries many values of $p$, fits $A$ and
# $B$ for each, and keeps the best. Three planets have enough moons for that.

# %%
falloffs = {}
for name in ("jupiter", "saturn", "uranus"):
    falloffs[name] = measure_falloff(training, newton, index(name))
show(
    figures.plot_falloff(sky.names, falloffs),
    "residuals-falloff",
    caption="Around three planets, the extra pull falls as the fourth power of distance. Each dot "
    "is a moon, with the correction to its planet's mass taken out, and the innermost is named.",
    alt="Extra pull against distance on logarithmic axes. The moons of Jupiter, Saturn and Uranus "
    "lie along three parallel lines of slope minus four.",
)

# %% tags=["hide-input"]
exponents = [f"{f.exponent:.2f} for {k.title()}" for k, f in falloffs.items()]
say(f"""
The exponent $p$ was free, and came out as {", ".join(exponents)}. Three separate families agree on
$1/r^4$. If this were a correction to the law of gravity itself, we would expect $B$ to be in
proportion to the planet's mass. It is not, so it must depend on something else about each planet.
""")

# %% [markdown]
# That something is its shape. A spinning planet is wider at the equator than from pole to pole: it
# is *flattened*. Only a sphere attracts exactly as a point does. The gravitational potential of a
# flattened planet, whose downhill slope is the pull, is a series that begins
#
# $$
# \begin{aligned}
# \Phi = -\frac{GM}{r}\Bigl[1 &- J_2\frac{R^2}{r^2}\,\frac{3s^2 - 1}{2} \\
# &- J_4\frac{R^4}{r^4}\,\frac{35s^4 - 30s^2 + 3}{8}\Bigr].
# \end{aligned}
# $$
# <!-- eq:zonal -->
#
# Here $R$ is the planet's radius, and $s$ is the sine of the moon's latitude above its equator. The
# numbers $J_2$ and $J_4$ describe the shape, and are zero for a sphere. The $J_2$ term is called
# the **quadrupole**. Its potential goes as $1/r^3$, so its pull goes as $1/r^4$, as we found. But
# other effects could fall off in the same way, and none of this explains Mercury's residual. We
# should let many explanations compete.
#
# ## A dictionary of terms
#
# A *term* is a possible extra acceleration, of a given form and an unknown strength. A *dictionary*
# is a list of terms. We fill ours mostly with *decoys*, terms that we do not expect to be real, so
# that the method has every chance to choose wrongly.
#
# Twelve terms apply to every pair of bodies. Each is the $GM/r^2$ of the pulling body times
# something simple. They are built from the unit vector $\hat{\mathbf r}$ away from that body, the
# relative velocity $\mathbf v$, and the rate $\dot r$ at which the distance grows.
#
# - $(GM/r)\,\hat{\mathbf r}$, $v^2\hat{\mathbf r}$, $\dot r^2\hat{\mathbf r}$ and
#   $\dot r\,\mathbf v$ change the pull with speed. We call these four the *velocity terms*.
# - $\ln(r)\,\hat{\mathbf r}$ would mean an exponent that is not quite $-2$.
# - $\hat{\mathbf r}/r$, $r\,\hat{\mathbf r}$ and $r^3\hat{\mathbf r}$ are other powers of distance.
#   The last is a spring.
# - $\mathbf v$, $|\mathbf v|\,\mathbf v$ and $\dot r\,\hat{\mathbf r}$ are kinds of drag.
# - $\hat{\mathbf r} \times \mathbf v$ pushes a body out of the plane of its orbit.
#
# Each body that something orbits also gets three terms of its own. One is a quadrupole about an
# unknown pole. One is an *isotropic* $1/r^4$ pull, the same at every latitude. And one is a
# *dipole*, the $1/r^3$ pull of a body whose mass is off centre. Every term is linear in its
# unknowns, so it only adds columns to the design matrix.
#
# ### Which terms should stay?
#
# The usual test keeps a term if its strength is several formal error bars from zero. That would
# fail here, for [the reason that formal error bars failed](masses.ipynb). Our 32 bodies are not the
# whole solar system, so the last residuals are small real forces and not noise. With enough
# snapshots, almost any term would pass.
#
# So we use the description length again, and count each body's residuals as only $n = 5$
# independent numbers. If a model has $k$ unknowns, and leaves body $i$ of the $N$ with the RMS
# residual $\varepsilon_i$, then
#
# $$
# D = n \sum_i \ln \varepsilon_i + \frac{k}{2} \ln nN,
# $$
# <!-- eq:term-score -->
#
# and smaller is better. For example, a term that halves the residuals of four moons takes
# $5 \times 4 \ln 2 \approx 14$ nats off $D$, and each of its unknowns puts about 2.5 back. What a
# term takes off in all is its *log odds*, the natural logarithm of the odds in its favour.
# `select_terms` chooses by *backward elimination*:
#
# 1. Fit every $GM$ and every term together, on the training years.
# 2. Leave out each term in turn and fit again. The rise in $D$ is that term's log odds.
# 3. If every term has more than three nats, or odds of twenty to one, stop. Otherwise take the
#    terms that do not, drop the one with the least log odds for each unknown, and go back to 2.
#
# `fit_full` then fits the masses again with the terms that are left, and gives each flattened body
# a pole, a $J_2$ and a $J_4$.
#
# First we try all this where we know the answer. We **simulate** a star with four planets, one of
# which has four moons. In one copy we plant a quadrupole, and velocity terms whose strength is set
# by a speed $c$, as explained below. In the other we plant nothing.

# %%
trials = []
for j2_r2, c in [(4e-7, 500.0), (0.0, np.inf)]:
    world, _ = planted_system(j2_r2, c, seed)
    gm = fit_inverse_square(world.split()[0]).gm
    terms = select_terms(world, dictionary(world, gm))
    model = fit_full(world.split()[0], gm, *kept_terms(terms)).model
    trials.append((j2_r2, c, terms, model))

# %% tags=["hide-input"]
rows = []
for j2_r2, c, terms, model in trials:
    found = [f"$J_2R^2$ = {number(f.j2_r2, 5)}" for f in model.flattenings]
    found += [f"$c$ = {(4 / k) ** 0.5:.1f}" for k in model.relativity[3:] if k > 0]
    planted = f"$J_2R^2$ = {number(j2_r2)}, $c$ = {c:.1f}" if j2_r2 else "nothing"
    kinds = "; ".join(term.kind for term in terms if term.is_kept)
    rows.append([planted, kinds or "none", ", ".join(found) or "nothing"])
table(
    pd.DataFrame(rows, columns=["planted", f"terms kept, of {len(terms)}", "measured"]),
    "residuals-planted",
    caption="Simulated systems, in their own units: one with planted effects and one without.",
)

# %% [markdown]
# The method finds what was planted and invents nothing where nothing was. (The package's tests put
# every other method of this chapter through the same pair of trials.) Now for the real sky, where
# it is told no name, no pole and no speed of light.

# %%
terms = select_terms(few, dictionary(few, newton.gm))
show(
    figures.plot_scores(sky.names, terms),
    "residuals-verdicts",
    caption="A few terms are kept (green), each by a wide margin, and the rest are rejected "
    "(grey). The hold-out had no part in the choice, and agrees with it.",
    alt="The log odds of every term. Five quadrupoles and three velocity terms stand "
    "far to the right of the threshold; all the others lie below zero.",
)

# %% tags=["hide-input"]
kept = [term for term in terms if term.is_kept]
flattened = [sky.names[t.body].title() for t in kept if t.kind == "quadrupole"]
moving = sum(term.kind in VELOCITY_TERMS for term in kept)
decoys = len(kept) - len(flattened) - moving
say(f"""
Of {len(terms)} terms, {len(kept)} are kept: quadrupoles ({", ".join(flattened)}), {moving} velocity
terms, and {decoys or "no"} decoys. On the hold-out the weakest of them has log odds of
{min(term.holdout_log_odds for term in kept):.0f} nats, and the best of the rejected
${max(term.holdout_log_odds for term in terms if not term.is_kept):.1f}$.

A quadrupole differs from the isotropic $1/r^4$ pull only away from the equator. Jupiter's moons
hardly leave its equator, so there the isotropic pull alone would fit nearly as well, and with fewer
unknowns. The real test of that quadrupole is whether its pole points the right way, as we shall
see.
""")

# %% [markdown]
# ## The speed of light
#
# Call the strengths of the four velocity terms $k_1$ to $k_4$. (The first belongs with the others
# because $GM/r$ is the square of the speed on a circular orbit.) The extra acceleration is
#
# $$
# \begin{aligned}
# \Delta\mathbf a = \frac{GM}{r^2}\Bigl[&\Bigl(k_1\frac{GM}{r} + k_2 v^2 + k_3\dot r^2\Bigr)
# \hat{\mathbf r} \\ &+ k_4\,\dot r\,\mathbf v\Bigr].
# \end{aligned}
# $$
# <!-- eq:velocity-terms -->
#
# The square bracket must be a pure number, so each $k$ has the units of one over a speed squared.
# If these terms are real, then some particular speed is built into gravity. Newton's law has none.
# We fit the masses again with the kept terms, and look at the ratios of the four strengths.

# %%
free = fit_full(few.split()[0], newton.gm, *kept_terms(terms)).model
k = free.relativity  # k1 to k4, in s²/km².
ratios = k / -k[1]
pattern = np.round(ratios)

# %%
say(f"""
They stand in the ratio ${" : ".join(f"{k + 0:.3f}" for k in ratios)}$, the third being zero because
its term was rejected. The nearest whole numbers are
${" : ".join(f"{k + 0:.0f}" for k in pattern)}$. Their common factor is one over the square of a
speed, which is about {round((-k[1]) ** -0.5, -3):,.0f} km/s.

Here a person must say what the numbers mean. Einstein's general relativity predicts just this
pattern for a light body near a heavy one, multiplied by $1/c^2$, where $c$ is the speed of light.
The data supply a speed, and his theory says which speed it is.
""")

# %% [markdown]
# ### An error bar for it
#
# To measure $c$ as well as we can, we fix the pattern at those whole numbers and fit only the
# common factor $1/c^2$, on more snapshots. The error bar must allow for two things.
#
# One is the *scatter*: the error that the residuals cause. It is like the formal error bar, but
# larger, since residuals that change slowly with time do not average away as fast as noise does.
#
# The other is that a rejected term may be real, though too weak to pass our test. If so, $c$ will
# have shifted to imitate it. So we put each rejected term back in turn, call it a *rival*, and note
# how far $c$ moves.
#
# We add one more rival. Our terms treat one pair of bodies at a time, whereas in Einstein's theory
# a third body alters the pull between two. The Einstein-Infeld-Hoffmann equations, which JPL uses
# ([Park et al. 2021](references.ipynb#park2021)), include that. The rival is the difference between
# their accelerations and ours.

# %%
many = training.sample(3000, seed)
every = zip(dictionary(many, free.gm), terms, strict=True)
rivals = [term for term, outcome in every if not outcome.is_kept]

x, v = many.positions, many.velocities
by_pairs = correction(pack(free.gm, (), pattern), x, v)  # Our velocity terms.
difference = post_newtonian(many, free.gm) - by_pairs  # Theirs, less ours.
rivals.append(Term("Einstein-Infeld-Hoffmann", None, difference[..., None]))

# %%
fit = fit_full(many, free.gm, free.flattenings, pattern[None], rivals)
full = fit.model  # Newton, flattening and relativity: the "full model".
factor = fit.values[-1]  # The last unknown is 1/c².
alone_km_s = factor**-0.5
scatter_km_s = alone_km_s * fit.scatter[-1] / factor / 2
moves_km_s = (factor + fit.shifts[:, -1]) ** -0.5 - alone_km_s  # By rival.

# %% tags=["hide-input"]
labels = [t.kind if t.body is None else f"{sky.names[t.body].title()}: {t.kind}" for t in rivals]
moves = pd.Series(moves_km_s, labels)
rows = {"change in $c$ (km/s)": moves, "log odds (nats)": fit.log_odds}
shown = [labels[-1], *moves.iloc[:-1].abs().nlargest(6).index]
offset_km_s = alone_km_s - known.SPEED_OF_LIGHT_KM_S
table(
    pd.DataFrame(rows).loc[shown].round(1).rename_axis("rival"),
    "residuals-rivals",
    caption="The many-body equations of relativity, and the six rivals that move $c$ most.",
)
say(f"""
With no rival the speed is {alone_km_s:,.0f} km/s, with a scatter of {scatter_km_s:.0f}. That is
{offset_km_s:.0f} km/s above the true value, or {offset_km_s / scatter_km_s:.0f} times the scatter,
so the scatter alone is too small an error bar.

It would be natural to blame our treating one pair at a time, and the table shows that this is
wrong. The many-body equations do fit better, with {fit.log_odds[-1]:.1f} nats in their favour, but
they change $c$ by only ${moves.iloc[-1]:+.0f}$ km/s. A quadrupole of the Sun changes it by
${moves["Sun: quadrupole"]:+.0f}$ km/s, which is most of the offset. The Sun is indeed slightly
flattened in JPL's model. But our fit cannot know that this is the cause, since several decoys pull
on Mercury in much the same way.
""")

# %% [markdown]
# Since we cannot tell which rivals are real, we average over them. Log odds of $\ell$ mean a
# probability $P = 1/(1 + e^{-\ell})$ that a rival is real. If it is, the value should move by some
# $\Delta$, and otherwise not at all. That shift has the mean $P\Delta$ and the variance
# $P(1 - P)\Delta^2$. `fit.averaged()` adds each rival's mean to the value, and its variance to the
# square of the scatter. The true speed of light plays no part.

# %%
values, sigmas = fit.averaged()
light_km_s = values[-1] ** -0.5
light_sigma = light_km_s * sigmas[-1] / values[-1] / 2
say(f"The speed of light, from orbits alone, is **{light_km_s:,.0f} ± {light_sigma:.0f} km/s**.")
claim(
    "speed_of_light",
    light_km_s,
    title="The speed of light, from orbits alone",
    unit="km/s",
    reference=known.SPEED_OF_LIGHT_KM_S,
    tolerance=0.002 * known.SPEED_OF_LIGHT_KM_S,
    verdict="new here",
)

# %% [markdown]
# ### Mercury's perihelion
#
# The velocity terms have a famous consequence. Mercury's ellipse turns slowly in its plane, so its
# *perihelion*, the point nearest the Sun, advances. Most of that is due to the other planets, but
# by 1859 Le Verrier knew that it turns faster than they can explain.
#
# We use no formula for this. We make a rollout of the planets for a century, once with the velocity
# terms as they were first fitted, before any rounding, and once without them. At each time,
# `periapsis_angles` finds the ellipse that matches Mercury's position and velocity, and notes which
# way its perihelion lies. The angle is in arcseconds (″), of which a degree has 3,600.

# %%
years = np.linspace(0, 100, 2000)
angles = []
for model in (replace(free, relativity=np.zeros(4)), free):
    turn = periapsis_angles(model, training, index("mercury"), years * YEAR_S)
    angles.append(np.degrees(turn) * 3600)
without, with_terms = angles
by_planets = 100 * np.polyfit(years, without, 1)[0]  # Slopes, per century.
advance = 100 * np.polyfit(years, with_terms - without, 1)[0]

# %%
show(
    figures.plot_precession(years, without, with_terms),
    "residuals-mercury",
    caption="The fitted velocity terms add a steady advance to that caused by the other planets.",
    alt="Two wiggling lines climb to between 500 and 600 arcseconds in a century. Their "
    "difference is a straight line that reaches a little over 40.",
)

# %%
say(f"""
The planets turn it by {by_planets:.0f}″ a century, and the velocity terms add {advance:.2f}″. That
is the part that Newton's law could not explain, and that Einstein's did in 1915.
""")
claim(
    "mercury_precession",
    advance,
    title="Mercury's extra perihelion advance, measured in a rollout",
    unit="″/century",
    reference=known.MERCURY_PRECESSION_ARCSEC_PER_CENTURY,
    tolerance=0.2,
    verdict="new here",
)

# %% [markdown]
# ## The shapes of the giants
#
# The same fit gave each flattened body its pole and both coefficients of
# [the potential](#eq-zonal), with error bars made in the same way. Orbits fix only the product
# $J_2R^2$: a small, very flat planet and a large, rounder one pull alike. To compare with published
# values we divide by the conventional radius, which comes in here and nowhere else. A pole is a
# direction on the sky, given by its right ascension (RA) and declination (Dec), which are the sky's
# longitude and latitude.

# %% tags=["hide-input"]
found = {}
for k, shape in enumerate(full.flattenings):
    name = sky.names[shape.body]
    if giant := known.GIANTS.get(name):
        own = len(sky.names) + 4 * k + np.arange(2)  # Its J2·R² and J4·R⁴.
        scale = 1e6 / float(giant.radius_km) ** np.array([2, 4])
        # An axis has two ends. Take the one that is published.
        north = shape.pole * np.sign(shape.pole[2] * giant.pole_dec_deg)
        found[name] = values[own] * scale, sigmas[own] * scale, north

rows, z_scores = [], [(light_km_s - known.SPEED_OF_LIGHT_KM_S) / light_sigma]
for name, ((j2, j4), (j2_sigma, j4_sigma), north) in found.items():
    giant, is_clear = known.GIANTS[name], abs(j4) > 5 * j4_sigma
    j4_text = f"{j4:.0f} ± {j4_sigma:.0f}" if is_clear else "not detected"
    ours = f"{j2:.1f} ± {j2_sigma:.1f}", j4_text
    theirs = f"{giant.j2 * 1e6:.1f}", f"{giant.j4 * 1e6:.0f}"
    pole = "{:.2f}°, {:.2f}°".format
    rows.append([name.title(), "found", *ours, pole(*ra_dec_deg(north))])
    published = pole(giant.pole_ra_deg, giant.pole_dec_deg)
    rows.append([name.title(), "published", *theirs, published])
    z_scores.append((j2 - giant.j2 * 1e6) / j2_sigma)
    if is_clear:
        z_scores.append((j4 - giant.j4 * 1e6) / j4_sigma)
table(
    pd.DataFrame(rows, columns=["planet", "value", "$10^6 J_2$", "$10^6 J_4$", "pole (RA, Dec)"]),
    "residuals-shapes",
    caption="The giants' shapes and poles, from the motion of their moons. A $J_4$ is quoted only "
    "if it stands five error bars from zero.",
)

# %% tags=["hide-input"]
shares = {"jupiter": 0.002, "saturn": 0.002, "uranus": 0.01, "neptune": 0.01}
for name, share in shares.items():
    claim(
        f"{name}_j2",
        found[name][0][0] / 1e6,
        title=f"{name.title()}'s flattening, J2",
        unit="",
        reference=known.GIANTS[name].j2,
        tolerance=share * known.GIANTS[name].j2,
        verdict="new here",
    )

# %%
claim(
    "residuals_largest_z",
    np.abs(z_scores).max(),
    title="Largest error of c, J2 or J4, over its stated error bar",
    unit="",
    reference=0.0,
    tolerance=3.0,
    verdict="new here",
)

# %% [markdown]
# The published values rest on spacecraft tracking and the moons' orbits:
# [Iess et al. (2018)](references.ipynb#iess2018), [Iess et al. (2019)](references.ipynb#iess2019),
# and Jacobson ([2014](references.ipynb#jacobson2014), [2009](references.ipynb#jacobson2009)).
# The poles and $J_2$ agree. Only Saturn's $J_4$ is detected, because Mimas flies close enough to
# feel it well. Elsewhere its pull is no larger than the errors in our copy of the ephemeris, and a
# steady error there could pass for it. Earth's quadrupole was found too, from the motion of the
# Moon. We claim no figure for it, because with one satellite it also absorbs the tides and the
# Moon's own shape.
#
# ## Better masses
#
# When a force is left out of a fit, the masses shift to imitate it, as Saturn's did. So the full
# model should have both smaller residuals and better masses.

# %%
full_errors = body_errors(full, holdout)
show(
    figures.plot_by_body(sky.names, "RMS residual ÷ RMS acceleration", newton_errors, full_errors),
    "residuals-full",
    caption="On the hold-out, the new terms shrink most residuals many times over. A dot inside "
    "its ring has hardly changed.",
    alt="Each body's residual before and after. The giants' moons fall to about one part in a "
    "million, and the inner planets to one in a billion or less.",
)

# %% tags=["hide-input"]
newton_mass_errors = mass_errors(sky.names, newton.gm)
full_mass_errors = mass_errors(sky.names, full.gm)
worst = [sky.names[k].title() for k in np.argsort(-full_mass_errors)[:3]]
say(f"""
Against JPL's {np.isfinite(full_mass_errors).sum()} masses, the median error falls from
{np.nanmedian(newton_mass_errors) * 1e6:.0f} to {np.nanmedian(full_mass_errors) * 1e6:.0f} parts in
a million. The worst are {worst[0]}, {worst[1]} and {worst[2]}: a better law does not help with a
moon that pulls on almost nothing, and some published values may have been revised since.

The residuals of Jupiter, Saturn and Uranus themselves hardly move. Their accelerations are so small
that the slightest flaw in a planet's recorded wobble, or one small moon that we lack, shows.
""")
claim(
    "mass_error_median_full_model",
    np.nanmedian(full_mass_errors),
    title="Median mass error with flattening and relativity",
    unit="",
    reference=0.0,
    tolerance=5e-5,
    verdict="new here",
)

# %% [markdown]
# ## Three years ahead
#
# Now the rollout that Newton alone failed. It is a severe test of the starting state as well as the
# law. Mimas goes round more than a thousand times in three years. An error of one part in a million
# in its starting speed changes its period, and lap by lap that adds up to thousands of kilometres.
#
# So we also try *tuning* one number for each moon, its starting speed. `tune_speeds` runs the model
# *backward* through the last training year, and adjusts the speeds by least squares until the moons
# retrace their known paths. Nothing after 2009 is used. To be fair, Newton alone gets the same
# help.

# %%
future = sky.take(slice(len(training) - 1, None))  # Training ends at row 0.
x, v = future.positions[0], future.velocities[0]
paths = {}
for name, model in {"Newton": newton, "full": full}.items():
    tuned = tune_speeds(model, training, arc=YEAR_S)
    paths[name, False], _ = rollout(model, x, v, future.times)
    paths[name, True], _ = rollout(model, x, tuned, future.times)

# The moons of Jupiter and Saturn that go round within ten days.
inner_names = MOONS["jupiter"][:3] + MOONS["saturn"][:5]
inner = np.array([index(name) for name in inner_names])

# %%
show(
    figures.plot_forecast(future, paths, inner),
    "residuals-forecast",
    caption="The median position residual of eight inner moons of Jupiter and Saturn. With the "
    "full model and tuned speeds, it is about ten kilometres after three years.",
    alt="Median residual of four forecasts, on a logarithmic scale. Newton alone reaches "
    "hundreds of thousands of kilometres, or thousands when tuned. The full model reaches "
    "hundreds, or about ten when tuned.",
)

# %% tags=["hide-input"]
is_late = future.times > future.times[-1] - YEAR_S / 4
late_km = {key: misses(future, path)[is_late].mean(axis=0)[inner] for key, path in paths.items()}
report = pd.DataFrame({"moon": [name.title() for name in inner_names]})
for (name, is_tuned), distances in late_km.items():
    report[name + ", tuned" * is_tuned] = [f"{km:,.0f}" for km in distances]
table(report, "residuals-misses", caption="Mean position residual in km, late in 2012.")

# %% tags=["hide-input"]
median_km = {key: np.median(km) for key, km in late_km.items()}
best, baseline = median_km["full", True], median_km["Newton", True]
say(f"""
Newton alone ends {median_km["Newton", False]:,.0f} km out in the median, which is to say anywhere
on the orbit. Tuning gives each moon the right period and brings that to {baseline:,.0f} km. But an
orbit around a flattened planet also turns slowly, as Mercury's does, and no starting speed can
imitate that.

The full model is off by {median_km["full", False]:,.0f} km untuned and **{best:.0f} km**
tuned: {baseline / best:,.0f} times less than Newton with the same help. Since tuning matters so
much, the first limit is the starting state. What remains may come from the small moons that we
lack, from the terms of the potential beyond $J_4$, and from the errors of
[our copy of the ephemeris](data.ipynb).
""")
claim(
    "inner_moon_miss_ratio",
    best / baseline,
    title="Inner moons' three-year position residual, as a share of Newton's alone",
    unit="",
    reference=0.0,
    tolerance=0.01,
    verdict="new here",
)

# %% [markdown]
# ## What was assumed, what was learned, what the data cannot tell
#
# **Assumed.** The inverse square, and a dictionary. That dictionary was written with the answer
# in mind, and the right terms were in it. The decoys show that the data can tell right from
# wrong, not that the method would have invented a term that nobody offered.
#
# **Learned.** Which bodies are flattened, by how much and about which axes; the pattern of the
# velocity terms and the speed that sets their size; and masses and forecasts that are far
# better for it.
#
# **The data cannot tell** whether nature agrees. An ephemeris is not a list of observations.
# It is a physical model that JPL fitted to radar, spacecraft and telescope measurements
# ([Park et al. 2021](references.ipynb#park2021)), and that model already contains flattened planets
# and Einstein's equations, with $c$ put in by hand. We have recovered that model from its own
# output. That tests our method severely, but it is **no independent test of relativity** and no new
# measurement of $J_2$ or $c$. The evidence for those is that JPL's model fits the observations. For
# the same reason, our hold-out is new to our fit and not to theirs. Nor does a rejected term
# mean that an effect is absent: the Sun is flattened too little to pass our test, yet enough to
# bias $c$.
#
# ## Exercises

# %% [markdown] tags=["exercise"]
# **Check the rollout.** For a body of semi-major axis $a$ and eccentricity $e$, relativity advances
# the perihelion by $6\pi GM / [c^2 a (1 - e^2)]$ radians each orbit. Use the fitted $GM$ and $c$,
# with Mercury's least and greatest distances in the data, to find its advance in a century.

# %% tags=["solution"]
sun, mercury = training.select(["sun", "mercury"]).positions.swapaxes(0, 1)
r = np.linalg.norm(mercury - sun, axis=1)
a, e = (r.max() + r.min()) / 2, (r.max() - r.min()) / (r.max() + r.min())
gm_sun = full.gm.max()
period_s = 2 * np.pi * np.sqrt(a**3 / gm_sun)
each_orbit = 6 * np.pi * gm_sun / (light_km_s**2 * a * (1 - e**2))
by_formula = np.degrees(each_orbit * 100 * YEAR_S / period_s) * 3600
say(f"The formula gives {by_formula:.2f}″ a century, and the rollout gave {advance:.2f}″.")

# %% [markdown] tags=["exercise"]
# **The lucky moon.** Newton alone made Saturn too heavy. Use [the potential](#eq-zonal) to find the
# distance at which a moon in the equator would feel exactly that mistaken $GM$. Which moon is
# there, and where is it in [the first figure](#fig-residuals-newton)?

# %% tags=["solution"]
too_heavy = newton.gm[saturn] / full.gm[saturn] - 1
j2_r2 = next(f.j2_r2 for f in full.flattenings if f.body == saturn)
distance_km = np.sqrt(1.5 * j2_r2 / too_heavy)
family = falloffs["saturn"]
closest = np.abs(family.distances - distance_km).argmin()
say(f"""
In the equator the pull is $(GM/r^2)(1 + 3J_2R^2/2r^2)$, so an excess of {too_heavy:.3%} is right at
{distance_km:,.0f} km. {sky.names[family.satellites[closest]].title()} orbits at
{family.distances[closest]:,.0f} km, and is the dip in Saturn's family. Its residual was small
because two errors cancelled there, and not because the law was exact.
""")

# %% [markdown] tags=["exercise"]
# **How weak a term can be found?** Plant ever smaller quadrupoles in the simulated system. Its
# innermost moon orbits at $r = 0.02$, and its accelerations carry noise of one part in $10^8$.

# %% tags=["solution"]
rows = []
for j2_r2 in (1e-9, 1e-10, 1e-11, 1e-12):
    world, _ = planted_system(j2_r2, seed=seed)
    gm = fit_inverse_square(world.split()[0]).gm
    trial = select_terms(world, dictionary(world, gm))
    kinds = ", ".join(term.kind for term in trial if term.is_kept)
    rows.append((1.5 * j2_r2 / 0.02**2, kinds or "nothing"))
table(
    pd.DataFrame(rows, columns=["share of the moon's pull", "kept"]),
    "residuals-faint",
    caption="Ever weaker quadrupoles, in a simulated system.",
)

# %% [markdown] tags=["solution"]
# A term is kept only if it is well above the noise of a single snapshot. Averaging many snapshots
# could find a weaker one in pure noise, but we chose to count them as only five.

# %% [markdown]
# Here the residuals pointed to a missing force. In [the next chapter](neptune.ipynb) they point to
# a missing planet.
