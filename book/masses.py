# %% [markdown]
# # Weighing the solar system
#
# The network had to learn the force and the masses together, and it is flexible. If it has a mass
# wrong, it can change the force at that mass to make up for it, and the loss stays low. A formula
# with one or two constants has no such freedom, so under a formula a wrong mass shows. That is why
# [Lemos et al. (2023)](references.ipynb#lemos2023) take one more step, the *refit*: put
# [the formula](law.ipynb) in the network's place, and fit the masses again.
#
# **What are the masses, which of them cannot be measured at all, and how far ahead can we then
# predict?** You need the last two chapters, and least squares.

# %% tags=["parameters"]
seed = 0  # Draws the snapshots and the network.
engine = "exhaustive"  # Or "pysr": the search that finds the formula.
data = ""  # A trajectory table of the solar system; empty for the bundled.

# %%
import numpy as np
import pandas as pd

from k2n.arrays import body_rms
from k2n.data import bundled
from k2n.discovery.conclusion import DETERMINED_BELOW
from k2n.discovery.discover import load
from k2n.discovery.fit import fit_formula
from k2n.discovery.frames import candidate_frames
from k2n.discovery.laws import free_exponents
from k2n.discovery.rounding import finish
from k2n.dynamics.forces import FormulaForce, overall_error, pull_shares, separations
from k2n.dynamics.rollout import misses, rollout
from k2n.figures import masses as draw
from k2n.figures import rollouts as film
from k2n.figures.answers import mass_errors, newton, true_ratios
from k2n.figures.style import system_of
from k2n.graphnet.messages import along_x
from k2n.pipeline.solar_system import message_fronts, network_runs
from k2n.publish.markdown import number
from k2n.publish.page import claim, say, show, table
from k2n.symbolic.front import latex

# %% [markdown]
# ## The refit
#
# We pick up the network and the formula from the last two chapters.

# %%
training, holdout = load(data or None, seed).split()
names = training.names
network = network_runs(data, seed)[0][0].network
law = along_x(message_fronts(data, seed, engine)[0].chosen.formula)
formula = FormulaForce(law, network.masses)

# %% [markdown]
# Put the formula into $\mathbf{F} = m\mathbf{a}$, and a body's own mass cancels:
#
# $$
# \mathbf{a}_i = \sum_{j \ne i} G m_j\, \frac{\hat{\mathbf{r}}_{ij}}{r_{ij}^2}.
# $$
# <!-- eq:mass-cancels -->
#
# The positions give every $\hat{\mathbf{r}}_{ij}/r_{ij}^2$, so each coordinate of each observed
# acceleration is one *linear* equation in the unknowns $Gm_j$. There are far more equations than
# unknowns, and least squares finds the values that make the squared residuals smallest. The table
# of coefficients, with a row for each equation and a column for each unknown, is called the *design
# matrix*.

# %%
sample = training.sample(300, seed)
r, toward = separations(sample.positions)  # [snapshot, i, j], and unit vectors
design = (toward / r[..., None] ** 2).swapaxes(2, 3)  # [snapshot, i, xyz, j]
design = design[:, sample.trusted]  # Bodies whose accelerations are known.
target = sample.accelerations[:, sample.trusted]

# %% [markdown]
# How much should each equation count? We start as the network did: divide each body's equations by
# the size of its acceleration, so that all bodies count equally. But some bodies obey the formula
# far more closely than others, and those seem to deserve more trust. So we fit, measure each body's
# RMS residual, divide its equations by *that*, and fit again. This is *iteratively reweighted least
# squares*.

# %%
scale, rounds = body_rms(target), []
for _ in range(5):
    rows = (design / scale[:, None, None]).reshape(-1, len(names))
    scaled = (target / scale[:, None]).ravel()
    gm = np.linalg.lstsq(rows, scaled, rcond=None)[0]
    scale = body_rms(target - design @ gm)
    rounds.append(gm)

# %% tags=["hide-input"]
first, *_, last = (np.nanmedian(mass_errors(names, gm)) for gm in rounds)
say(f"""
With all bodies counting equally, the median mass differs from JPL's by {first:.3%}. After
{len(rounds)} rounds it differs by {last:.3%}. Both are far better than the network's
{np.nanmedian(mass_errors(names, network.masses)):.2%}, but the reweighting has gained little or
nothing.
""")

# %% [markdown]
# The reason is that a planet's mass can always be adjusted to suit *one* of its moons. That moon
# then has a tiny residual, which proves nothing, and in the next round it is trusted above all the
# others. The repair is to trust no moon more than the median of its planet's moons.
#
# `fit_formula` is the same reweighted fit with that repair. It works by Gauss-Newton steps, so it
# suits whichever formula the search found, and it keeps every mass positive. As in the last
# chapter, it fits the power of $r$ too. `finish` then rounds that power, but only if its error bar
# allows a whole number or a half, and fits once more.

# %%
observed = candidate_frames(training.sample(1000, seed))[0]
fit = fit_formula(free_exponents(law), network.masses, observed)
final = finish(fit)
refit = final.fit.force
models = {"network": network, "formula": formula, "refit": refit}

# %%
say(f"""
The `{engine}` engine's formula becomes

$$
F = {latex(refit.law, 8)},
$$
<!-- eq:refit-law -->

in km and seconds. We now have the paper's three models, and we keep these names for them:

- the **network**, with its learned masses;
- the **formula** as the search gave it, still with the network's masses;
- the **refit**, which is the formula with its constant and the masses fitted again.
""")

# %% tags=["hide-input"]
rows = pd.DataFrame(columns=["hold-out error", "median mass error"])
for label, model in models.items():
    mass_error = np.nanmedian(mass_errors(names, model.masses))
    rows.loc[label] = overall_error(model, holdout), mass_error
gains = rows.loc["network"] / rows.loc["refit"]
table(
    rows.rename_axis("model"),
    "masses-models",
    caption="The three models, on the accelerations of the hold-out and against JPL's masses.",
)
say(f"""
The refit predicts the accelerations {gains.iloc[0]:.1f} times better than the network, and its
masses are {gains.iloc[1]:.0f} times better. For a check from outside, we divide its force by
Newton's, with JPL's value of $G$ times the Sun's mass, over the whole range of distances.
""")

# %%
r_km = np.geomspace(2e5, 4.5e9, 50)
jpl = newton(names)  # Newton's law, with JPL's masses.
ratio = refit.force(1.0, 1e-6, r_km) / jpl.force(1.0, 1e-6, r_km)
claim(
    "force_error_max",
    np.abs(ratio - 1).max(),
    title="Largest departure from Newton's force, 200,000 km to 4.5 billion km",
    unit="",
    reference=0.0,
    tolerance=0.003,
    verdict="reproduced by another route",
)

# %% [markdown]
# ## The masses
#
# `finish` also gives each mass an *error bar* $\sigma$, the amount by which we expect it to be off.
# We shall test those below.

# %%
relative_sigmas = final.mass_sigmas / refit.masses
is_determined = relative_sigmas < DETERMINED_BELOW
errors = mass_errors(names, refit.masses)  # Relative, against JPL's.
say(f"We call a mass *determined* if its error bar is below {DETERMINED_BELOW:.1%} of it.")

# %%
show(
    draw.plot_before_after(names, formula.masses, refit.masses, is_determined),
    "masses-before-after",
    caption="Masses from motion alone, from the Sun's to the small moons'. A mass that is not "
    "determined has no dot above. Below, the refit lowers nearly every error. The Sun has none, "
    "since it is the unit, and a body that JPL does not list cannot be checked.",
    alt="Above, a dot for each body sits on the dash that marks JPL's mass, from the Sun down to "
    "the smallest moons. Below, most errors drop from an open circle to a lower filled one.",
    redraws="lemos:masses",
)

# %%
claim(
    "mass_error_median",
    np.nanmedian(errors),
    title="Median mass error after the refit",
    unit="",
    reference=0.0,
    tolerance=5e-4,
    verdict="reproduced by another route",
)
claim(
    "masses_within_1_percent",
    np.sum(is_determined & (errors < 0.01)),
    title="Masses determined and within 1%",
    unit="",
    reference=np.isfinite(errors).sum(),
    tolerance=3,
    verdict="new here",
)

# %% [markdown]
# As in the paper, the refit repairs the network's worst masses, which are those of small moons. But
# a few are still not determined. Why those?
#
# ## The masses that hide
#
# Look again at [the equation that we fitted](#eq-mass-cancels). A body's own mass is not in its own
# acceleration: a feather in Nereid's place would follow Nereid's orbit. So we can measure a mass
# only by what it does *to others*. The paper calls that its *influence*, and measures it by the
# gravitational potential $Gm_j/r_{ij}$ that body $j$ makes at each of the others, summed. We set a
# second measure beside it: the largest share of another body's acceleration that $j$ causes.

# %%
pulls = jpl.pulls(r)  # [snapshot, i, j]: Gm/r² of body j, at body i.
potential = (pulls * r).sum(axis=1).mean(axis=0)
largest_share = pull_shares(jpl, sample).max(axis=0)
influences = {
    "the paper's: summed potential (km²/s²)": potential,
    "ours: largest share of an acceleration": largest_share,
}

# %%
show(
    draw.plot_influence(names, influences, refit.masses, relative_sigmas),
    "masses-influence",
    caption="Masses tend to be worse where influence is less. Influence is computed from JPL's "
    "masses. Proteus stands apart because the orbits here show no sign of its pull. An error bar "
    f"of more than {draw.LARGEST_BAR:.0f} times the fitted mass is not drawn.",
    alt="Mass error against two measures of influence, all logarithmic. In both panels the errors "
    "climb toward the left, where influence is least.",
    redraws="lemos:influence",
)

# %% tags=["hide-input"]
ranks = pd.DataFrame({"error": errors, **influences}).corr("spearman")["error"]
say(f"""
The *rank correlation* puts a number on that trend. It is $-1$ if more influence always means a
smaller error, and $0$ if the two are unrelated. It is ${ranks.iloc[1]:.2f}$ for the paper's measure
and ${ranks.iloc[2]:.2f}$ for ours. So influence explains a part of the differences between bodies.
Another part is how closely the bodies that feel the pull obey the formula.
""")

# %% [markdown]
# ## Can the error bars be trusted?
#
# Least squares comes with error bars of its own, the *formal* ones. They assume that the residuals
# are random noise, so they shrink as $1/\sqrt{n}$ with the number $n$ of snapshots. To test any
# error bar, divide the actual error by it. The result should typically be about one.

# %%
formal = np.sqrt(np.diag(final.fit.estimate.covariance))
formal = formal[len(final.fit.constants) :]  # Those of the masses.
formal = np.insert(formal, final.fit.reference, 0.0)  # The Sun's is exact.
checked = np.flatnonzero(is_determined & np.isfinite(errors))
in_formal_bars = errors[checked] / (formal / refit.masses)[checked]
in_stated_bars = errors[checked] / relative_sigmas[checked]

# %%
say(f"""
The typical mass is {np.median(in_formal_bars):.0f} formal error bars from JPL's, and the worst
{in_formal_bars.max():,.0f}. The formal bars are far too small, because our residuals are not noise.
They are real forces that the formula lacks, which push the same way on every orbit, so more
snapshots do not average them away.

The error bars that `finish` states allow for such forces, in ways that
[the next chapter](shortcut.ipynb#error-bars) explains. The typical mass is
{np.median(in_stated_bars):.2f} of *those* from JPL's, and they are the ones in this table.
""")

# %% tags=["hide-input"]
bounds = refit.masses + 2 * final.mass_sigmas
rows = pd.DataFrame(index=pd.Index(map(str.title, names), name="body"))
rows["mass"] = np.where(is_determined, refit.masses, np.nan)
rows["error bar"] = final.mass_sigmas
rows["or at most"] = np.where(is_determined, np.nan, bounds)
rows["JPL's mass"], rows["relative error"] = true_ratios(names), errors
table(
    rows.replace(np.inf, np.nan).sort_values("JPL's mass", ascending=False),
    "masses-all",
    caption="Masses as ratios to the Sun's. Where one is not determined we give an upper bound: "
    "the fitted value plus two error bars.",
)

# %% tags=["hide-input"]
titles = np.array([name.title() for name in names])
say(f"""
Not determined: {", ".join(titles[~is_determined]) or "none"}. A bound far below JPL's mass means
that the body pulls on nothing in this ephemeris, as if JPL had computed the other orbits without
it. The worst determined mass is off by {errors[checked].max():.2%}.

More than three error bars from JPL's value:
{", ".join(titles[checked[in_stated_bars > 3]]) or "none"}. Our bars cover what the formula gets
wrong. They cannot cover a mass that JPL has revised since it computed these orbits. That is the
likely cause when a body's motion is fitted almost perfectly and its mass still disagrees.
""")

# %% [markdown]
# ## Three years on their own
#
# So far every model has been handed the true positions and asked only for accelerations. A harder
# test is a **rollout**. We give the model the positions and velocities at the start of the hold-out
# and nothing more. It computes the accelerations, uses them to advance the velocities and positions
# by a short step, and repeats from where it has arrived. A small error in position now gives a
# wrong force at the next step, so errors grow.
#
# `rollout` takes those steps, here of 20 minutes each. To follow a curved path accurately, it fits
# a polynomial through the last several accelerations (Adams's method). We compare each path with
# the ephemeris, which is `truth` below.

# %%
if data:
    truth = load(data, seed, snapshots=150_000).split()[1]
else:
    first, last = bundled.seconds("2010-01-01"), bundled.seconds("2013-01-01")
    truth = bundled.at(np.arange(first, last + 1, 7200.0))
start = truth.positions[0], truth.velocities[0]
paths = {}
for label, model in models.items():
    paths[label], _ = rollout(model, *start, truth.times, step=1200.0)

# %%
show(
    film.animate_rollouts(truth, paths),
    "masses-film",
    still=film.rollout_still(truth, paths),
    caption="The start of the three rollouts. Rings are the ephemeris and dots are the models, so "
    "a dot in its ring is right. The inner moons slip out first. In the live figure, choose a "
    "planetary system and press play.",
    alt="Orbits seen from above, with rings for the true bodies and dots for each model's.",
)

# %%
show(
    film.plot_rollouts(truth, paths, months=6),
    "masses-rollout-early",
    caption="After six months every model has the planets in or near their rings. The inner moons "
    "are not: they have slipped along their orbits, and under the network some have left them. "
    "A tail shows where each dot has just been.",
    alt="A grid of orbits, with a row for each planetary system and a column for each model. For "
    "the planets the dots sit inside the rings; for the innermost moons they do not.",
    redraws="lemos:rollouts",
)
show(
    film.plot_rollouts(truth, paths, months=21),
    "masses-rollout-late",
    caption="After 21 months the formula and the refit still keep the inner moons on the right "
    "orbits, but the moons could be anywhere along them.",
    alt="The same grid later on. Under the refit the planets' dots are still in their rings, and "
    "most of the moons' are not.",
    redraws="lemos:rollouts",
)

# %% [markdown]
# To put a number on this, we take each body's *position residual*: the distance from where the
# model puts it to where the ephemeris does. A moon's position is measured from its planet, so that
# it is not blamed for the planet's residual.

# %%
show(
    film.plot_rollout_errors(truth, paths),
    "masses-rollout-errors",
    caption="The median position residual, in a band that holds half of the bodies. For the "
    "planets, the formula beats the network that it came from, and the refit beats both by far.",
    alt="Two panels of rising curves on a logarithmic scale. For planets the refitted formula lies "
    "far below the other two; for moons the three are much closer together.",
    redraws="lemos:rollout-errors",
)

# %% tags=["hide-input"]
is_planet = np.array([system_of(name) == name for name in names])
ends = {label: misses(truth, path)[-1] for label, path in paths.items()}
planets = {label: np.median(km[is_planet]) for label, km in ends.items()}
say(f"""
At the end the typical planet is {planets["network"]:,.0f} km out under the network,
{planets["formula"]:,.0f} km under the formula, and {planets["refit"]:,.0f} km under the refit. The
paper finds the same order. The worst body of all under the refit is
{names[ends["refit"].argmax()].title()}, by {ends["refit"].max():,.0f} km.

How can a formula beat the network that it was fitted to? The network's messages point slightly off
the line between the bodies, which feeds energy into an orbit or drains it. And on the edges that we
left out of the search, its messages are guesses. The formula has neither fault.
""")
claim(
    "rollout_order_of_merit",
    max(planets["formula"] / planets["network"], planets["refit"] / planets["formula"]),
    title="Planets' residual in a rollout, over that of the model before: network, formula, refit",
    unit="",
    reference=0.0,
    tolerance=1.0,
    verdict="reproduced by another route",
)

# %% [markdown]
# ## What was assumed, what was learned, what the data cannot tell
#
# **Assumed.** That the formula is the only force, and that no body is missing.
#
# **Learned.** Nearly every mass, and a forecast of the planets far better than the network's. Also
# that formal error bars are too small when the residuals are not noise.
#
# **The data cannot tell** the mass of a body that pulls on nothing strongly enough to notice. For
# such a body we can give only an upper bound.
#
# ## Exercises

# %% [markdown] tags=["exercise"]
# **Try to fool the fit.** Start `fit_formula` with every body but the heaviest ten times too heavy.
# Do the masses come back?

# %% tags=["solution"]
wrong = np.where(refit.masses < 0.1, 10 * refit.masses, refit.masses)
again = fit_formula(refit.law, wrong, observed)
say(f"""
They do: the median error is {number(np.nanmedian(mass_errors(names, again.masses)), 2)}. Under this
law the accelerations are linear in the masses, so least squares has only one minimum and the start
hardly matters.
""")

# %% [markdown] tags=["exercise"]
# **Is it the masses' fault?** Roll out Newton's law with JPL's own masses. Do the moons do any
# better? `misses(truth, path)` gives the position residual of each body at each time.

# %% tags=["solution"]
path, _ = rollout(jpl, *start, truth.times)
with_jpl = misses(truth, path)[-1]
say(f"""
Hardly. The typical moon ends {np.median(with_jpl[~is_planet]):,.0f} km out with JPL's masses, and
{np.median(ends["refit"][~is_planet]):,.0f} km out with ours. So the masses are not to blame, and
the law must be missing something.
""")

# %% [markdown]
# Here the paper ends. But a law that holds for the planets and fails for the inner moons is a clue,
# and [a later chapter](residuals.ipynb) follows it. First, [a quicker way](shortcut.ipynb) to
# everything in this part.
