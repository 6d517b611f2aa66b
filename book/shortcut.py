# %% [markdown]
# # A shortcut: measure first
#
# To find the law of force we seemed to need the masses, and to find the masses we seemed to need
# the law. The graph network got round that by guessing both and improving them together, over
# thousands of steps. **Can we find the masses first, with no law, and do without the network?**
#
# We can, and this chapter does it in four steps. It is **our own method, not the paper's**, and it
# is what `k2n discover` does by default. You need Newton's third law, and linear least squares as
# in [the last chapter](masses.ipynb).

# %% tags=["parameters"]
seed = 0  # Draws the snapshots.
engine = "exhaustive"  # No effect: the search here is always `exhaustive`.
data = ""  # A barycentric table of the solar system; empty for the bundled.

# %%
import time

import numpy as np
import pandas as pd

from k2n.discovery.candidates import search_jointly
from k2n.discovery.discover import find_law, load
from k2n.discovery.force_samples import measured_forces
from k2n.discovery.mass_ratios import masses_by_reaction
from k2n.discovery.pair_regression import measure_pulls
from k2n.figures import masses as draw
from k2n.figures.answers import mass_errors
from k2n.publish.markdown import number
from k2n.publish.page import claim, say, show, table
from k2n.symbolic.front import latex, rounded

# %%
snapshots = load(data or None, seed)
training, names = snapshots.split()[0], snapshots.names

# %% [markdown]
# ## Step 1: measure each pull
#
# The *pull* $p_{ij}$ of body $j$ on body $i$ is the acceleration that $j$ gives to $i$: the force
# between them, divided by $m_i$. We assume that it points along the unit vector
# $\hat{\mathbf{r}}_{ij}$ from $i$ to $j$, and that its size depends only on their distance.
#
# We do not know how it depends on distance, but over a limited range any smooth function is close
# to a polynomial. So we give every pair a polynomial of its own, which we call a *free curve*. Its
# variable is $u_{ij} = \ln(r_{ij}/\bar r_{ij})$, where $\bar r_{ij}$ is the pair's median distance:
#
# $$
# \begin{aligned}
# \mathbf{a}_i &= \sum_{j \ne i} p_{ij}\, \hat{\mathbf{r}}_{ij}, \\
# p_{ij} &= c_{ij0} + c_{ij1} u_{ij} + c_{ij2} u_{ij}^2 + \dots
# \end{aligned}
# $$
# <!-- eq:free-pulls -->
#
# No mass appears, and the unknowns $c$ enter linearly. So this is linear least squares, with one
# solution and no need for a starting guess. It can tell the pulls on a body apart because they come
# from different directions, which change in different ways as the bodies move. We call the method
# *pair regression*. Here it is for one body, with four coefficients for each of the others.


# %%
def free_curves(body, snapshots):
    offsets = snapshots.positions - snapshots.positions[:, [body]]
    r = np.linalg.norm(offsets, axis=2)  # [snapshot, j]
    r[:, body] = 1.0  # Not zero, which we could not divide by.
    powers = np.log(r / np.median(r, axis=0))[..., None] ** np.arange(4)
    design = np.einsum("tjx,tjk->txjk", offsets / r[..., None], powers)
    target = snapshots.accelerations[:, body].ravel()
    c = np.linalg.lstsq(design.reshape(len(target), -1), target, rcond=None)[0]
    return c.reshape(-1, 4)  # [j, k]


# %%
pair = ("earth", "moon") if {"earth", "moon"} <= set(names) else names[:2]
i, j = map(names.index, pair)
on_i, on_j = free_curves(i, training)[j], free_curves(j, training)[i]

# %%
say(f"""
We took the pair {pair[0].title()}–{pair[1].title()}. At their median distance $u = 0$, so a pull is
just $c_0$. That is {number(on_i[0])} km/s² on the first body, and {number(on_j[0])} km/s² on the
second.

The ratio $c_1/c_0$ is the slope of $\\ln p$ against $\\ln r$, which for a power law is the
exponent. For these two pulls it is ${on_i[1] / on_i[0]:.3f}$ and ${on_j[1] / on_j[0]:.3f}$. The
inverse square is showing already.
""")

# %% [markdown]
# `measure_pulls` does this for every body, with two refinements. It gives more coefficients to a
# pair whose distance varies more. And it gives each pull an error bar, by leaving out each fifth of
# the years in turn and seeing how far the answer moves. We call a pull *measured* if its error bar
# is below 5% of it.

# %%
pulls = measure_pulls(training)
show(
    draw.plot_pulls(pulls, training),
    "shortcut-pulls",
    caption="The measured pulls; a blank cell is not measured. The solar system's families appear "
    "by themselves: the Sun pulls on the planets, and a planet and its moons pull on each other.",
    alt="A square grid with one row and one column for each body. Most cells are empty. Filled "
    "cells lie in the Sun's column and in a block around each planet.",
)

# %%
say(f"""
Of {len(names) * (len(names) - 1)} pulls, {pulls.is_measured.any(axis=0).sum()} are measured. The
rest are too weak, or come from nearly the same direction as another: seen from the Earth, Jupiter
and Io are almost one point. The typical body's residual is
{number(np.nanmedian(pulls.unexplained), 1)} of its acceleration, which supports our assumption that
forces act between pairs and along the line that joins them.
""")

# %% [markdown]
# Here are the free curves of three pairs: those whose pulls change most with distance, compared
# with their error bars.

# %% tags=["hide-input"]
with np.errstate(all="ignore"):
    clarity = np.ptp(pulls.values, axis=0) / pulls.sigmas.max(axis=0)
clarity = np.triu(np.minimum(clarity, clarity.T), 1)
clearest = np.argsort(-clarity, axis=None)[:3]
pairs = np.column_stack(np.unravel_index(clearest, clarity.shape))
show(
    draw.plot_pull_curves(pulls, names, pairs),
    "shortcut-curves",
    caption="Measured pulls, with no law assumed. Each is divided by its median, which is given "
    "above the panel. The two pulls of a pair differ greatly in size, but fall with distance in "
    "just the same way. The error bars are smaller than the dots.",
    alt="Three panels of pull against distance. In each, small orange dots sit inside blue rings "
    "along one falling curve.",
)

# %% [markdown]
# ## Step 2: masses from action and reaction
#
# The two curves of a pair have the same shape because, by Newton's third law, the two forces are
# equal in size: $m_i\, p_{ij} = m_j\, p_{ji}$. So
#
# $$
# \frac{m_j}{m_i} = \frac{p_{ij}}{p_{ji}}.
# $$
# <!-- eq:mach -->
#
# The force has cancelled, so this holds under any law. It is how
# [Mach (1883)](references.ipynb#mach1883) *defined* mass.

# %%
mass_ratio = on_j[0] / on_i[0]
say(f"For our pair, {pair[0].title()}–{pair[1].title()}, the masses are as {mass_ratio:.2f} to 1.")

# %% [markdown]
# Wherever [the grid](#fig-shortcut-pulls) has both pulls of a pair, we have such a ratio. Ratios
# can be chained: Titan to Saturn, and Saturn to the Sun. Often several chains join the same two
# bodies, and they will not agree exactly. But in logarithms each ratio is a linear equation,
# $\ln m_j - \ln m_i = \ln(p_{ij}/p_{ji})$. `masses_by_reaction` solves all of those together by
# least squares, and counts a ratio for more if its error bar is small.

# %%
by_reaction = masses_by_reaction(pulls)

# %% tags=["hide-input"]
unlinked = [names[k].title() for k in np.flatnonzero(np.isnan(by_reaction))]
say(f"""
The chains link {np.isfinite(by_reaction).sum()} bodies, with a median error of
{np.nanmedian(mass_errors(names, by_reaction)):.2%} against JPL's masses, and we have used no law of
gravity. The other {len(unlinked)} ({", ".join(unlinked) or "none"}) have no chain to these. That
happens to a whole family if its planet's pull on the Sun is too weak to measure.
""")

# %% [markdown]
# ## Step 3: search for a formula
#
# A pull times the mass of the pulled body is a force. So we now have what the network gave us: a
# table of $m_1$, $m_2$, $r$ and $F$. We hand it to the `exhaustive` engine, and choose from its
# Pareto front [as before](law.ipynb).

# %%
forces = measured_forces(pulls, by_reaction, seed)
front = search_jointly(forces)

# %%
say(f"""
From {len(forces.r)} rows it chooses $F = {latex(front.chosen.formula)}$, which matches them to
{front.chosen.error:.2%}. That is the law that the network found.
""")

# %% [markdown]
# ## Step 4: fit each candidate, and compare them
#
# That formula was fitted only to the measured pulls, and some bodies still have no mass. So we
# finish with [a refit](masses.ipynb) to the accelerations themselves. To be safe we refit several
# *candidates*, each with its own constants and masses:
#
# - the best few formulas of the search;
# - a plain power of $r$, with its exponent free;
# - the best of these, with $m_1 m_2$ replaced by $m_1 + m_2$ or by no mass at all.
#
# (In a crowd of bodies, or in noisy data, few pulls can be measured one by one. For such data `k2n`
# also fits *one* free curve that all the pairs share, and searches for a formula for that.)
#
# Which candidate wins? A longer formula can always fit a little better, so we add a penalty for
# length. The total is called the *description length* $D$, because it estimates how much we would
# have to write down to state both the formula and what it gets wrong. Smaller is better:
#
# $$
# D = 5 \ln \varepsilon + 0.8\, k + 1.2\, s.
# $$
# <!-- eq:description-length -->
#
# - $\varepsilon$ is the typical body's relative error, beyond what noise in the data explains. With
#   $n$ independent measurements this term would be $n \ln \varepsilon$. But a wrong formula makes
#   the same mistake on every orbit, so we count all the snapshots as only five.
# - $k$ is the number of fitted constants. The usual penalty for each is $\tfrac12 \ln n$, which for
#   five measurements is 0.8.
# - $s$ is the formula's size. Each extra symbol makes about $e^{1.2}$ times as many formulas
#   possible, and so makes it that much easier for one of them to fit by luck.
#
# A difference in $D$ is the natural logarithm of the odds between two candidates, and its unit is
# called the *nat*. Three nats are odds of twenty to one. Candidates within three nats of the lowest
# are *tied*, and we choose the shortest of those, unless it plainly fails to fit motion that
# another explains. One more rule allows for real bodies not being points: unless some candidate is
# exact, a longer one gains nothing by bringing $\varepsilon$ below 0.1%.
#
# `find_law` runs all four steps, from the snapshots on. (Where positions are noisy, accelerations
# are far noisier. For such data `k2n discover` adds a fifth step, which fits whole orbits to the
# positions. Our data do not need it.)

# %%
started = time.monotonic()
found = find_law(snapshots, seed=seed)
seconds = time.monotonic() - started

# %% tags=["hide-input"]
ranking, rows = found.search.ranking, []
for entry in ranking:
    above = round(entry.score - ranking[0].score, 1)
    law = rounded(entry.fit.force.law)
    rows.append((entry.fit.nodes, law, entry.excess, above))
table(
    pd.DataFrame(rows, columns=["size", "formula", "$\\varepsilon$", "$D$ (nats)"]),
    "shortcut-candidates",
    caption="The candidates after the refit, with description lengths counted from the first.",
)

# %% [markdown]
# The first row is chosen. The longer formulas below it fit no better, and those without the product
# of the masses do not fit at all. Here is the result as `k2n discover` reports it, and the masses
# beside those of step 2.

# %%
found

# %%
masses = found.masses.loc[list(names)]
errors = mass_errors(names, masses["ratio"].to_numpy())
stages = {"step 2": by_reaction, "step 4": masses["ratio"].to_numpy()}
show(
    draw.plot_mass_errors(names, stages),
    "shortcut-stages",
    caption="Each dot is one body's mass error. Action and reaction (step 2) already do well for "
    "the bodies that they link. The refit (step 4) adds the families that they left out.",
    alt="Two rows of coloured dots along a logarithmic error axis, most of them to the left of "
    "one per cent. The second row has more dots, and lies further left.",
)

# %%
say(f"""
The median error is {np.nanmedian(errors):.3%}, and all four steps took {seconds:.0f} seconds on one
core.
""")
claim(
    "shortcut_mass_error_median",
    np.nanmedian(errors),
    title="Median mass error by pair regression and the refit, with no network",
    unit="",
    reference=0.0,
    tolerance=5e-4,
    verdict="new here",
)
claim(
    "shortcut_masses_determined",
    np.sum(masses["determined"].to_numpy() & (errors < 0.01)),
    title="Mass ratios determined and within 1%, with no network",
    unit="",
    reference=np.isfinite(errors).sum(),
    tolerance=3,
    verdict="new here",
)

# %% [markdown]
# ## Error bars
#
# [The last chapter](masses.ipynb) found the formal error bars of least squares far too small. The
# error bar that we state for a mass allows for four things that could be wrong.
#
# 1. **Residuals that look like the body's pull.** Titan's mass is read from a wobble of Saturn that
#    repeats every 16 days. Anything else that shakes Saturn at that period would be mistaken for
#    Titan. So we measure how large the residuals are at the periods at which each body pulls.
# 2. **Errors that leave no residual.** Suppose that a planet pulls a moon on a circular orbit 0.1%
#    harder than the law says. The fit makes the planet 0.1% heavier, and hardly any residual is
#    left to warn us. So we allow each pair's force to be off by more than its residuals show, by up
#    to 0.2%, and we allow likewise for each body's whole acceleration.
# 3. **Unseen companions.** If a body wobbles for no visible reason, it may have moons that are not
#    in the table. From afar their mass would be counted as its own.
# 4. **Other laws.** Each tied candidate gives its own masses, and the error bar covers them all.
#
# These allowances are our own judgement, so they need a test.
# [The chapter on controls](controls.ipynb) counts how often they cover the true masses of simulated
# worlds.
#
# ## What was assumed, what was learned, what the data cannot tell
#
# **Assumed.** All that the network assumed, and one thing more: that a force lies along the line
# between the two bodies. The network had to learn that.
#
# **Learned.** The same law and the same masses, with no network. On data as clean as these,
# action and reaction alone give most of the masses, and give them better than the network did.
#
# **The data cannot tell** the mass of a body that pulls on nothing noticeably, by any method.
#
# ## Exercises

# %% [markdown] tags=["exercise"]
# **Does the distance matter?** `pulls.values[:, i, j]` is the pull of `j` on `i` at each of the
# `pulls.distances[:, i, j]`. Apply [Mach's rule](#eq-mach) to the Earth and the Moon at each
# distance. What would it mean if the answers differed?

# %% tags=["solution"]
ratios = pulls.values[:, j, i] / pulls.values[:, i, j]
near_km, *_, far_km = pulls.distances[:, i, j]
say(f"""
From {near_km:,.0f} to {far_km:,.0f} km the pull falls by
{1 - pulls.values[-1, j, i] / pulls.values[0, j, i]:.0%}, but the ratio of {ratios.mean():.4f}
varies by only {number(np.ptp(ratios) / ratios.mean(), 1)} of itself. If it changed with distance,
no choice of masses could make the two forces equal, and Newton's third law would be wrong.
""")

# %% [markdown] tags=["exercise"]
# **How few snapshots will do?** Repeat steps 1 and 2 with 100, 300 and 1,000 snapshots. What is
# lost, and why?

# %% tags=["solution"]
rows = []
for count in (100, 300, 1000):
    few = measure_pulls(training.sample(count, seed))
    linked = np.isfinite(masses_by_reaction(few)).sum()
    rows.append((count, few.is_measured.any(axis=0).sum(), linked))
table(
    pd.DataFrame(rows, columns=["snapshots", "pulls", "bodies linked"]),
    "shortcut-few",
    caption="Fewer snapshots measure fewer pulls.",
)

# %% [markdown] tags=["solution"]
# Each snapshot gives a body three equations, and its free curves have well over a hundred unknowns
# between them. A formula has only a few unknowns besides the masses. So a method that assumes no
# law needs more data than one that does.

# %% [markdown]
# The law is not quite exact, and [the next chapter](residuals.ipynb) studies what it leaves.
