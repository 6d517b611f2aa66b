# %% [markdown]
# # Would it have found another law?
#
# We knew the answer before we began, and we wrote the program. A sceptic should wonder whether
# Newton's law was built into it, perhaps without our noticing. Any laboratory would answer with
# **controls**: experiments whose outcome is known beforehand. We give the method worlds where the
# law is different, and a world where there is none. Then we test its error bars, and see how small
# a change in the law it would notice. The method is that of [the shortcut](shortcut.ipynb).
#
# **Every world in the first four sections is simulated.**

# %% tags=["parameters"]
seed = 0  # Draws the worlds.
engine = "exhaustive"  # No effect: every discovery here uses "exhaustive".
data = ""  # No effect.
sweep = "small"  # Or "large", which takes about half an hour.

# %%
from dataclasses import replace

import numpy as np
import pandas as pd
import sympy

import k2n
from k2n.discovery.discover import load
from k2n.discovery.laws import power_of
from k2n.discovery.rounding import rounding_limit
from k2n.dynamics.forces import M1, M2, FormulaForce, R
from k2n.figures import controls as draw
from k2n.figures.answers import newton
from k2n.pipeline import controls
from k2n.pipeline.controls import Case
from k2n.pipeline.solar_system import discovery
from k2n.publish.markdown import number
from k2n.publish.page import claim, say, show, table
from k2n.symbolic.front import latex, rounded
from k2n.synthetic.worlds import KINDS, draw_world, simulate

# %% [markdown]
# ## Other worlds
#
# `draw_world` invents a universe: a law with random constants, a handful of bodies with random
# masses, and their motion in two or three dimensions. The discovery gets a table of positions and
# nothing else, with every option at its default.

# %%
world = draw_world(seed, kind="screened", bodies=4)
k2n.discover(world.table(velocities=False))

# %% tags=["hide-input"]
say(f"The law that was simulated is $F = {latex(world.model.law, 4)}$.")

# %% [markdown]
# One success could be luck, so `controls.sweep` does the same for many worlds, and compares each
# result with the truth. A world counts as *recovered* if the accelerations in the hold-out and
# every mass are within 1% of the truth. It counts as *wrong* if a mass that is marked determined is
# 10% off, or its pull 2% off.

# %%
rounds, per_noise = {"small": (2, 6), "large": (30, 30)}[sweep]
first = 10_000 * (seed + 1)
cases = [Case(first + n, kind) for n, kind in enumerate(KINDS * rounds)]
worlds = controls.sweep(cases)

# %% tags=["hide-input"]
rows = [
    (len(o.found.names), rounded(o.world.model.law, 3), o.found.law and rounded(o.found.law, 3))
    + (" and ".join(o.found.open_parts) or "–",)
    for o in worlds[: len(KINDS)]
]
rows = pd.DataFrame(rows, columns=["bodies", "the true law", "the law found", "left open"])
table(rows, "controls-worlds", caption="One simulated world of each kind, and what was found.")

# %%
show(
    draw.plot_worlds(worlds[: len(KINDS)]),
    "controls-worlds",
    caption="The same method, on seven simulated laws. It follows forces "
    "that rise, fall, repel and change sign.",
    alt="Seven small plots of force against distance, each of a different shape. In each, the "
    "dots that were searched, the formula's line and the dotted truth coincide.",
)

# %% [markdown]
# Two formulas may look different and still be the same function, so we compare their values. With
# only two bodies there is only one pair of masses, and no way to see how the force depends on them.
# The result then says that this part is *open*, rather than guess.

# %% tags=["hide-input"]
outcomes = pd.Series([o.marks.outcome for o in worlds])

# %%
say(f"""
This build ran the {sweep} sweep: {len(worlds)} worlds, each from its own seed. Recovered:
{(outcomes == "recovered").sum()}. Right as far as they went: {(outcomes == "partly").sum()}. No law
reported: {(outcomes == "no law").sum()}. **Wrong: {(outcomes == "wrong").sum()}.**
""")
claim(
    "worlds_recovered",
    (outcomes == "recovered").mean(),
    title="Share of simulated worlds recovered",
    unit="",
    reference=1.0,
    tolerance=0.1,
    verdict="new here",
)

# %% [markdown]
# ## Noise
#
# Real positions are never exact, and differentiating twice magnifies every error. So on noisy data
# the discovery ends with an *orbit fit*: it integrates each promising law, and adjusts the masses
# and the starting states until the computed paths match the measured positions.
# [Part IV](black-hole.ipynb) explains that method. We add noise to worlds of five bodies, which are
# the same worlds at each level. Their force is *softened*: it stays finite as two bodies meet.

# %%
levels = (1e-4, 1e-3, 1e-2)  # As a share of the bodies' spread.
noisy = controls.sweep(
    Case(first + 1000 + n, "softened", bodies=5, noise=noise)
    for noise in levels
    for n in range(per_noise)
)

# %%
show(
    draw.plot_noise(noisy),
    "controls-noise",
    caption=f"Recovery against noise, on {per_noise} simulated worlds at each level. The line on "
    "the right marks 1%.",
    alt="Left, stacked bars of outcomes for three noise levels. Right, the worst mass error of "
    "each world, which rises with the noise.",
)

# %% tags=["hide-input"]
tally = pd.crosstab([o.case.noise for o in noisy], [o.marks.outcome for o in noisy])
tally = tally.reindex(columns=["recovered", "partly", "no law", "wrong"], fill_value=0)

# %%
say(f"""
Of these {len(noisy)} runs, {tally["recovered"].sum()} recover their world in full and
{tally["wrong"].sum()} come out wrong. An orbit fit finished
{sum(o.found.refinement is not None for o in noisy)} of them. Noise should widen the error bars, and
never make a result false.
""")

# %% [markdown]
# ## Are the error bars honest?
#
# Here we know every true mass. Divide each error by the standard error, or sigma, that was stated
# for it, and call that $z$. Honest error bars give an RMS $z$ near one, and hardly any $z$ beyond
# three. An RMS far below one would be a fault too: such bars would hide what the data know.

# %%
z = np.concatenate([outcome.marks.z_scores for outcome in noisy])
show(
    draw.plot_coverage(z),
    "controls-coverage",
    caption=f"The share of {len(z)} masses, in the noisy simulated worlds, that lie within a given "
    "number of their stated sigmas. Above the smooth curve, the error bars are cautious.",
    alt="A staircase rises from zero to one, beside the smooth curve of a normal distribution.",
)

# %%
claim(
    "mass_sigma_coverage",
    np.mean(np.abs(z) < 3),
    title="Share of masses in noisy simulated worlds within three stated sigmas",
    unit="",
    reference=1.0,
    tolerance=0.03,
    verdict="new here",
)
claim(
    "mass_sigma_rms_z",
    np.sqrt(np.mean(z**2)),
    title="RMS of their errors over their stated sigmas",
    unit="",
    reference=1.0,
    tolerance=0.5,
    verdict="new here",
)

# %% [markdown]
# ## A world with no such law
#
# A method that always finds a law is worthless. Here we take a simulated world and hide its
# heaviest body. The others go on feeling its pull, and no force between *them* can explain it.

# %%
whole = simulate(M1 * M2 / R**2, bodies=5, seed=seed).table()
k2n.discover(whole[whole["body"] != "body 1"])

# %% [markdown]
# ## Would we notice an exponent of 2.001?
#
# Back to the real sky, with one **simulated** change. From each real acceleration we take Newton's
# part, computed with JPL's masses, and put back a force with a slightly different exponent. All
# that the inverse square leaves out stays in, so the method faces the same difficulties as on the
# real data.

# %%
real = load(seed=seed)
gravity, state = newton(real.names), (real.positions, real.velocities)


def with_exponent(exponent):
    law = gravity.law * (R / 1.5e8) ** (exponent + 2)  # Unchanged at 1 au.
    bent = FormulaForce(law, gravity.masses)
    change = bent.accelerations(*state) - gravity.accelerations(*state)
    planted = replace(real, accelerations=real.accelerations + change)
    return k2n.discover(planted, seed=seed)


# %%
found = {
    -2.0: discovery("", seed),
    -2.001: with_exponent(-2.001),
    -2.00001: with_exponent(-2.00001),
}

# %% tags=["hide-input"]
rows = [
    (
        f"{planted:.5f}",
        "{value:.7f} ± {sigma:.7f}".format(**result.exponent),
        rounded(result.law, 7),
    )
    for planted, result in found.items()
]
rows = pd.DataFrame(rows, columns=["planted", "fitted freely", "the law reported"])
table(rows, "controls-exponent", caption="Exponents planted in the real ephemeris, and found.")

# %%
claim(
    "planted_exponent",
    float(power_of(found[-2.001].law)),
    title="The exponent reported where -2.001 was planted in the real ephemeris",
    unit="",
    reference=-2.001,
    tolerance=1e-5,
    verdict="new here",
)

# %% tags=["hide-input"]
sigma = found[-2.0].exponent["sigma"]
say(f"""
An exponent is rounded only where its error bar allows. The error bar on the real data is
{number(sigma, 1)}, so the smallest departure from the inverse square that we would report is about
{number(float(rounding_limit(sigma)), 1)}.
""")

# %% [markdown]
# ## What was assumed, what was learned, what the data cannot tell
#
# **Assumed.** That our simulated worlds are a fair test. They are all of the kind that the method
# is made for: pair forces that can be written down briefly.
#
# **Learned.** That the inverse square came from the sky and not from the program. Given another
# law, the program finds that one.
#
# **The controls cannot tell** whether a person who had never heard of forces would have built this
# method. It assumes Newton's three laws of motion throughout.
#
# ## Exercises

# %% [markdown] tags=["exercise"]
# **Your own universe.** Invent a law, simulate it and see whether it is found.

# %% tags=["solution"]
law = (M1 + M2) * (R - 1) * sympy.exp(-R / 5)
k2n.discover(simulate(law, bodies=4, seed=seed).table())

# %% [markdown] tags=["exercise"]
# **Shuffle time.** Take a world that is recovered, and deal each body's accelerations out to random
# times. Every acceleration is still a real one. What should the method say?

# %% tags=["solution"]
springs = draw_world(seed, "spring", bodies=4).data
dealt = np.random.default_rng(seed).permuted(springs.accelerations, axis=0)
k2n.discover(replace(springs, accelerations=dealt))

# %% [markdown]
# The method has earned some trust. [The next chapter](uranus.ipynb) turns to real observations.
