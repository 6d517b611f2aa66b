# %% [markdown]
# # Opening the black box
#
# [The graph network](network.ipynb) predicts how the solar system moves, but it is a *black box*:
# a few thousand weights, which we can run and cannot read. Newton's law takes one line. **Which
# formula did the network learn?**
#
# We shall do what we did [for Mars](ellipse.ipynb): ask the network for many examples, and use
# symbolic regression to find a short formula that matches them. This is why the network was built
# as a graph. To search for a formula in the hundred or so coordinates of the whole system would be
# hopeless. The edge model has only five inputs, and it holds everything that was learned about the
# force. You need the last chapter, and the Pareto front from the chapter on the ellipse.

# %% tags=["parameters"]
seed = 0  # Draws the snapshots, the network and the examples.
engine = "exhaustive"  # Or "pysr", as in the paper.
data = ""  # A trajectory table of the solar system; empty for the bundled.

# %%
import numpy as np
import pandas as pd
import sympy

from k2n.discovery.discover import load
from k2n.discovery.fit import fit_formula
from k2n.discovery.force_samples import radial_forces
from k2n.discovery.frames import candidate_frames
from k2n.discovery.laws import free_exponents
from k2n.discovery.rounding import finish
from k2n.dynamics.forces import M1, M2, R
from k2n.figures import masses as draw
from k2n.figures.front import explore_front, plot_front
from k2n.graphnet.messages import (
    MATTERS_ABOVE,
    OPERATORS,
    VARIABLES,
    along_x,
    component_weights,
    read_messages,
)
from k2n.pipeline.solar_system import message_fronts, network_runs
from k2n.publish.markdown import number
from k2n.publish.page import claim, say, show, table
from k2n.reference import papers
from k2n.symbolic import search
from k2n.symbolic.front import latex

# %%
training, holdout = load(data or None, seed).split()
network = network_runs(data, seed)[0][0].network
names = training.names

# %% [markdown]
# ## Which messages can be trusted?
#
# `network` is the one that we trained in the last chapter. A *message* is the force that it
# predicts on one edge, between one pair of bodies. The obvious plan is to collect the messages of
# every edge. But think of the pull of Miranda, a small moon of Uranus, on Mercury. It is so weak
# that the network could have it wrong by a factor of a thousand and the loss would not change.
# Training had no reason to get it right.
#
# To see this, we give each edge a *share*: the size of its message over the size of the total force
# on a body, for whichever of its two bodies makes that larger. We plot the error of each message
# against its share. The error needs Newton's law and JPL's masses, so it is only for us to look at.

# %%
show(
    draw.plot_trust(network, training),
    "law-trust",
    caption="The smaller an edge's share, the more wrong its message can be. The few kept edges "
    "with large errors lead to small moons, whose learned masses are off.",
    alt="A scatter plot of each edge's error against its share of a body's acceleration. Errors "
    "are small for large shares, on the right, and grow to the left.",
)

# %%
say(f"""
So we keep an edge only if its share is above {MATTERS_ABOVE:.0%}, the vertical line. The shares
come from the network alone, so this rule uses no answers. For each example, `read_messages` takes
one kept edge at a random snapshot, turns its separation to a random direction, and records what
the edge model says.
""")

# %%
messages = read_messages(network, training, seed)
table(
    messages[[*VARIABLES, "fx"]].head(3),
    "law-messages",
    caption="Three examples. The masses are the learned ones, as ratios to the heaviest. The "
    "separation (x, y, z) and its length r are in km, and fx is the x component of the message.",
)

# %% [markdown]
# Before any search, we can ask which way the messages point. The *radial part* of a force is its
# component along the separation, toward the other body.

# %%
vectors = messages[["fx", "fy", "fz"]].to_numpy()
toward = messages[["x", "y", "z"]].to_numpy() / messages[["r"]].to_numpy()
radial = np.sum(vectors * toward, axis=1)
sizes = np.linalg.norm(vectors, axis=1)
angles_deg = np.degrees(np.arccos(np.minimum(radial / sizes, 1)))

# %% tags=["hide-input"]
forces = radial_forces(messages, network.masses)
edges = set(map(frozenset, zip(forces.first, forces.second, strict=True)))
say(f"""
The typical message points within {np.median(angles_deg):.2f}° of the other body. The network
learned that; it was not built in.

We have {len(messages)} examples from {len(edges)} edges, at distances from {forces.r.min():,.0f} km
to {forces.r.max() / 1e6:,.0f} million km. The forces span
{np.log10(sizes.max() / sizes.min()):.0f} powers of ten, so the search must judge a formula by its
*relative* error, or it would fit only the largest. Here they are beside Newton's.
""")

# %%
show(
    draw.plot_against_true(forces, names),
    "law-against-true",
    caption="Most messages agree with Newton's force, computed with JPL's masses, to better than "
    "one per cent. The rest involve bodies whose learned masses are off, chiefly small moons.",
    alt="Dots lie along a diagonal over many powers of ten. Below, their differences from it are "
    "fractions of a per cent for all but a few small moons.",
)

# %% [markdown]
# Those masses will not mislead the search. If the network makes a moon ten times too heavy, it
# also makes the force on it ten times too large, and the moon's acceleration $F/m$ comes out right.
# The message still follows the same formula in the *learned* masses, and those are what the search
# is given.
#
# ## The search
#
# The paper uses PySR, and gives it six variables: the two masses, the components $x$, $y$ and $z$
# of the separation, and its length $r$. The formula must match $F_x$, the $x$ component of the
# message. Nothing hints at a product or at a power, and some of the operators on offer are ones
# that Newton's law does not need. As for Mars, a formula's *size* counts its variables, constants
# and operators, but here each counts 1.
#
# `message_fronts` runs the search on our examples, and saves the result for the next chapter.

# %%
fronts = message_fronts(data, seed, engine)
front = fronts[0]

# %% tags=["hide-input"]
if engine == "pysr":
    inputs = {name: messages[name].to_numpy() for name in VARIABLES}
    target, weights = messages.fx.to_numpy(), component_weights(messages)
    say(f"""
    We do as the paper does, with the operators `{OPERATORS}`, and with the heavier body always
    first. The error is relative, except that an example whose $F_x$ is nearly zero counts for less.
    PySR changes formulas at random, and a run can get stuck. A stuck run ends with a large error,
    so we restart until one fits. This took {len(fronts)} run{"s" * (len(fronts) > 1)}.
    """)
else:
    inputs, target, weights = forces.inputs, forces.force, 1 / forces.size
    say(f"""
    **This build has no PySR, and does something easier.** The paper's formula has size
    {papers.LEMOS_LAW_COMPLEXITY}, and with six variables there are too many formulas of that size
    for the `exhaustive` engine to try them all. So it searches for the radial part of each message,
    in $m_1$, $m_2$ and $r$ alone. `k2n build --engine pysr` runs the paper's search.
    """)

# %%
table(
    front.table(),
    "law-formulas",
    caption=f"The Pareto front for the messages, from the `{engine}` engine: the best formula of "
    "each size that beats all smaller ones.",
)

# %% [markdown]
# A longer formula can always fit a little better, so accuracy alone cannot choose. We use the same
# rule as for Mars. [The score](#eq-score) of a formula says how steeply the error falls on reaching
# it. Among the formulas that are nearly as accurate as the best, we take the highest score.

# %%
show(
    explore_front(front, inputs, target, weights, "distance r (km)"),
    "law-front",
    still=plot_front(front),
    caption="The error of the best formula of each size. No short formula comes close, and then at "
    "one size the error falls off a cliff. Errors are weighted to make them relative. "
    "In the live figure, move the slider to see what each formula leaves unexplained.",
    alt="Error against formula size on a logarithmic scale. The error stays high and then drops by "
    "several powers of ten in a single step.",
    redraws="lemos:front",
)

# %% tags=["hide-input"]
chosen = front.chosen
before = front.entries[max(front.entries.index(chosen) - 1, 0)]
say(f"""
At size {chosen.size} the error falls from {before.error:.0%} to {chosen.error:.2%}, and the formula
there is

$$
{"F_x" if engine == "pysr" else "F"} = {latex(chosen.formula)}.
$$
<!-- eq:distilled -->

Masses are in units of the Sun's and distances in km, so the constant is $G$ times the mass of the
Sun, in km³/s². The paper finds $F_x = C m_1 m_2\\, x / r^3$, at size {papers.LEMOS_LAW_COMPLEXITY}.
A force of size $F$ toward the other body has the component $F_x = F x / r$, so that is the same as
$F = C m_1 m_2 / r^2$.

One formula can be written in many ways, so we compare values and not symbols. If ours has the
paper's form, then ours divided by theirs is the same number for every example.
""")

# %%
m1, m2, x, r = messages.m1, messages.m2, messages.x, messages.r
papers_form = m1 * m2 * x / r**3 if engine == "pysr" else m1 * m2 / r**2
ours = front.chosen.predict(inputs)  # On the columns that were searched.
ratios = ours / papers_form
claim(
    "force_form_error",
    np.abs(ratios / np.median(ratios) - 1).max(),
    title="Largest departure of the formula found from the paper's form, on any message",
    unit="",
    reference=0.0,
    tolerance=0.01,
    verdict="reproduced" if engine == "pysr" else "reproduced by another route",
)

# %% [markdown]
# ## Is the exponent really two?
#
# The search had reason to prefer a whole number: $r \times r$ is short, and needs no constant. And
# it matched the network, which is itself a little wrong. A better test goes back to the observed
# accelerations, and lets the power of $r$ be any number $p$:
#
# $$
# \mathbf{a}_i^\text{model} = \frac{1}{m_i} \sum_{j \ne i}
# C\, m_i m_j\, r_{ij}^{\,p}\, \hat{\mathbf{r}}_{ij}.
# $$
# <!-- eq:free-exponent -->
#
# Here $\hat{\mathbf{r}}_{ij}$ is the unit vector from $i$ toward $j$. We adjust $C$, $p$ and all
# the masses to make the squared residuals as small as possible, which is a *least-squares* fit.
# `fit_formula` does it by Gauss-Newton steps, starting from the search's constants and the
# network's masses. [The next chapter](masses.ipynb) looks inside that fit.

# %%
law = along_x(front.chosen.formula)  # Put x = r, to turn F_x into F.
free_law = free_exponents(law)  # The power of r becomes a constant to fit.
sample = training.sample(600, seed)
observed = candidate_frames(sample)[0]  # The accelerations, as they are.
fit = fit_formula(free_law, network.masses, observed)
exponent, sigma = finish(fit).exponent  # Its value and its error bar.

# %%
claim(
    "force_exponent",
    exponent,
    title="Exponent of distance in the force",
    unit="",
    paper=papers.LEMOS_FORCE_EXPONENT,
    reference=-2.0,
    tolerance=0.002,
    verdict="reproduced by another route",
)
say(f"""
The fitted $p$ differs from $-2$ by {number(abs(exponent + 2), 1)}, with an error bar of
{number(sigma, 1)}. In [the chapter on Newton](newton.ipynb) the inverse square followed from
Kepler's laws and a person's idea of force. Here it was measured, on pairs whose distances differ by
a factor of up to {float(f"{forces.r.max() / forces.r.min():.2g}"):,.0f}.
""")

# %% [markdown]
# ## What was assumed, what was learned, what the data cannot tell
#
# **Assumed.** That the law is short when written with the operators on offer. A search cannot find
# a formula that needs an operator that it lacks.
#
# **Learned.** That the force is proportional to each mass and to the inverse square of the
# distance. The part about the masses is the more surprising. We built each mass into the network as
# the $m$ of $F = ma$, which says how hard a body is to accelerate. The formula says that the very
# same number sets how strongly gravity acts on it, so all bodies fall alike. That is the
# *equivalence principle*, and it was not built in.
#
# **The data cannot tell** $G$. Accelerations depend only on $G$ times a mass; to separate the two,
# somebody has to measure the attraction of a known mass in a laboratory. Nor do the data prove the
# law exact. [A later chapter](residuals.ipynb) finds that it is not.
#
# ## Exercises

# %% [markdown] tags=["exercise"]
# **Hide the masses.** Ask the `exhaustive` engine for the radial part as a function of the distance
# alone. How well can it do?

# %% tags=["solution"]
options = {"loss": "relative", "operators": "+,*,/,^", "max_size": 9}
blind = search({"r": messages.r.to_numpy()}, radial, **options)
say(f"""
The best formula that it finds has size {blind.entries[-1].size}, and is still off by
{blind.entries[-1].error:.0%}. Pairs at the same distance feel very different forces, and no formula
in $r$ can say why. A front with no cliff is a sign that a variable may be missing.
""")

# %% [markdown] tags=["exercise"]
# **Test the equivalence principle.** Fit the law again as $C (m_1 m_2)^q / r^2$, starting from a
# wrong $q$. A body's own mass cancels from its acceleration only if $q = 1$. How close to one does
# the fit end?

# %% tags=["solution"]
start = (M1 * M2) ** sympy.Float(1.01) / R**2  # A Float is a constant to fit.
fitted = fit_formula(start, fit.masses, observed).force.law
q = M2 * fitted.diff(M2) / fitted  # The power of m2, however it is written.
q = float(q.subs({M1: 1, M2: 1e-3, R: 1e8}))
say(f"It starts at 1.01 and ends at $q = {q:.5f}$.")

# %% [markdown] tags=["exercise"]
# **Leave the data behind.** Compare the network with the formula for the two heaviest bodies, at
# distances from 100 km to $10^{12}$ km. Which would you trust with a new planetary system?

# %% tags=["solution"]
r = np.geomspace(1e2, 1e12, 6)
second, first = np.argsort(network.masses)[-2:]
by_network = network.messages(np.outer(r, [1, 0, 0]), first, second)[:, 0]
by_formula = fit.force.force(1.0, network.masses[second], r)
ratios = by_network / by_formula
table(
    pd.DataFrame({"distance (km)": r, "network ÷ formula": ratios}),
    "law-beyond",
    caption="Far from its data, the network can be far from the formula.",
)

# %% [markdown] tags=["solution"]
# The formula. Training showed the network these two masses only near one distance, that from the
# Sun to Jupiter. It may happen to stay close to the law elsewhere, but nothing holds it there.

# %% [markdown]
# We now have a formula, which we can read, and which reaches beyond the pairs that it came from.
# [The next chapter](masses.ipynb) uses it to find the masses again, and far better.
