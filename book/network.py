# %% [markdown]
# # A network that weighs the planets
#
# We have [the motion of the solar system](ephemeris.ipynb): where each body was, and how it
# accelerated. Nobody has told us the masses, or the law of force. With the law you could work out
# the masses, and with the masses you could read off the law, but we have neither. **Can a machine
# learn both at once?**
#
# [Lemos et al. (2023)](references.ipynb#lemos2023) showed that it can, with a network that trains
# for many hours. We shall build their network, see where the hours go, and then train it here, from
# random masses, in under a minute. You need Newton's second and third laws of motion, and the
# neural network of [the chapter on the ellipse](ellipse.ipynb). You do not need the law of gravity:
# that is the one thing that the machine must not be told.

# %% tags=["parameters"]
seed = 0  # Draws the snapshots, and the network's first weights and masses.
engine = "exhaustive"  # No effect: this chapter searches for no formula.
data = ""  # A barycentric table of the solar system; empty for the bundled.

# %%
import time
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from k2n.arrays import body_rms
from k2n.discovery.discover import load
from k2n.dynamics.forces import M1, M2, R, body_errors, overall_error
from k2n.figures import network as draw
from k2n.figures.answers import decades_off, mass_errors
from k2n.figures.discovery import plot_body_errors
from k2n.graphnet.batches import draw_batch
from k2n.graphnet.losses import LOSS_FLOOR, direction_loss
from k2n.graphnet.recipes import NETWORK, PAPER
from k2n.graphnet.runs import train
from k2n.graphnet.training import Training
from k2n.pipeline.solar_system import network_runs
from k2n.publish.markdown import number
from k2n.publish.page import claim, say, show, table
from k2n.reference import papers
from k2n.synthetic.worlds import simulate

# %% [markdown]
# ## Bodies as a graph
#
# Draw a dot for each body, and a line for each pair. Such a drawing is a *graph*, and its lines are
# *edges*. A **graph network** puts one small neural network on every edge, the same one everywhere.
# We call that the *edge model*. It takes the two masses and the vector $\mathbf{r}_{ij}$ from body
# $i$ to body $j$, and returns the force on $i$, which is called a *message*. Each body then adds up
# its messages and divides by its mass:
#
# $$
# \mathbf{a}_i = \frac{1}{m_i} \sum_{j \ne i} \mathbf{F}(m_i, m_j, \mathbf{r}_{ij}).
# $$
# <!-- eq:graph-network -->
#
# Two things here are unknown: the weights inside the edge model, which decide what function
# $\mathbf{F}$ is, and the masses. Training will adjust both. (A *weight* is one of the network's
# adjustable numbers. We never use the word for a body's mass.)

# %%
show(
    draw.plot_graph(),
    "network-graph",
    caption="One edge model gives the force on every edge. The arrows are the three messages that "
    "the first body receives. Adding them is not learned: it is built in.",
    alt="Four bodies joined in pairs, with three arrows pulling on the first. Beside them, two "
    "masses and a separation enter a box marked edge model, and a force comes out.",
)

# %% [markdown]
# We load the snapshots, split them as in the last chapter, and make a network with random weights
# and random masses. A `Recipe` holds the settings, such as the number of units in a layer. `PAPER`
# is the paper's recipe; for quick experiments we shrink it.

# %%
training, holdout = load(data or None, seed).split()
names = training.names
small = replace(PAPER, width=32, batch=4)
run = Training(training, small, seed)
run.graph.edge.layers

# %% [markdown]
# That is the edge model: five numbers in, three hidden layers, and three numbers out. Distances,
# masses and forces all span many powers of ten, so it works with their logarithms. A vector is
# written in spherical coordinates, as the logarithm of its length and two angles.
#
# - **In:** $\log r$, the two angles of $\mathbf{r}_{ij}$, $\log m_i$ and $\log m_j$, each rescaled
#   to lie between $-1$ and $1$.
# - **Out:** $\log F$, and the two angles of $\mathbf{F}$.
#
# There is no $G$ in it, no product of masses and no power of $r$. It does not even know that a
# force points at the other body. The rest of the graph network is [the sum](#eq-graph-network),
# which takes a few lines. Here it is for one snapshot.


# %%
def accelerations(network, positions):
    i, j = np.triu_indices(len(positions), 1)  # Every pair, once.
    forces = network.messages(positions[j] - positions[i], i, j)
    total = np.zeros_like(positions)
    np.add.at(total, i, forces)  # Each message acts on body i,
    np.add.at(total, j, -forces)  # and its opposite on j: Newton's third law.
    return total / network.masses[:, None]  # His second law.


predicted = accelerations(run.network(), training.positions[0])

# %% tags=["hide-input"]
observed = training.accelerations[:1, training.trusted]
ratios = body_rms(predicted[None, training.trusted]) / body_rms(observed)
say(f"""
The {len(names)} bodies make {len(names) * (len(names) - 1) // 2} edges. Untrained, the network
predicts nonsense: its accelerations run from {number(ratios.min(), 1)} to
{number(ratios.max(), 1)} times the observed ones. We have {len(training):,} snapshots with which to
improve it, and {len(holdout)} in the hold-out with which to test it.
""")

# %% [markdown]
# ## Training
#
# Training needs a *loss*: one number that says how wrong the predictions are. The paper's is the
# sum over bodies of [the squared relative error](#eq-ephemeris-error), $\sum_i e_i^2$. The arrays
# here are indexed by snapshot, body and coordinate.


# %%
def paper_loss(predicted, observed):
    squared_residuals = (observed - predicted).square().sum(dim=(0, 2))
    return (squared_residuals / observed.square().sum(dim=(0, 2))).sum()


# %% [markdown]
# Each *step* of training looks at a few random snapshots, called a *batch*. Each snapshot is turned
# to a random orientation, and each edge is shown from a random one of its two ends. That teaches
# the edge model that space has no favourite direction, and that neither body of a pair is special.
#
# PyTorch then finds the *gradient*: the derivative of the loss with respect to every weight and
# every log mass. An *optimiser* moves each of them a little way in the direction that lowers the
# loss. How far is set by a number called the *learning rate*. Here is one whole step, in which
# `run.graph` is the same sum as above, written in PyTorch for a whole batch.

# %%
rng = np.random.default_rng(seed)
batch = draw_batch(run.data, size=4, noise=0.0, rng=rng)
observed = batch.accelerations
predicted, _ = run.graph(batch.offsets, batch.signs)
loss = paper_loss(predicted, observed)
run.optimiser.zero_grad()  # Forget any earlier gradient.
loss.backward()  # Find the new one.
run.optimiser.step()  # Move the weights and the masses.

# %% tags=["hide-input"]
after = paper_loss(run.graph(batch.offsets, batch.signs)[0], observed)
say(f"""
That step took the loss on its batch from {number(loss.item(), 2)} to {number(after.item(), 2)}. A
perfect model would have a loss of zero, so there is a long way to go. From here on we write
`run.step()`, which does the same with a new batch each time.
""")

# %% [markdown]
# ## The paper's loss stalls
#
# The paper's optimiser is Adam, which we met for Mars. It divides each derivative by its typical
# size over about the last thousand steps; call that Adam's *memory*. We train once with that memory
# and once with a memory of ten. After each step we note the typical size of the predicted
# accelerations, as a ratio to the observed ones.

# %%
probe, losses, sizes = holdout.take([0]), {}, {}
for memory in (1000, 10):
    adam = partial(PAPER.optimiser, betas=(0.9, 1 - 1 / memory))
    run = Training(training, replace(small, optimiser=adam), seed)
    losses[memory], sizes[memory] = run.losses, []
    for _ in range(800):
        run.step()
        guess = run.network().accelerations(probe.positions, probe.velocities)
        ratios = body_rms(guess) / body_rms(probe.accelerations)
        sizes[memory].append(np.median(ratios))

# %%
show(
    draw.plot_stall(losses, sizes, len(names)),
    "network-stall",
    caption="Two ways to stall. With the paper's memory (red) the loss crawls. With a short one "
    "(blue) the forces become too weak and recover only slowly, and the loss levels off near its "
    "value with no forces.",
    alt="Left, one loss hardly falls, and another falls by many powers of ten and flattens on a "
    "dashed line. Right, the second one's predictions fall through the right size to far below it.",
)

# %%
say(f"""
The loss starts at {number(run.losses[0], 1)}, and with the paper's memory it is still
{number(np.median(losses[1000][-50:]), 1)} after {run.steps} steps. With the short memory it ends at
{np.median(run.losses[-50:]):.0f}, which sounds like success and is not. To predict no acceleration
at all gives $e_i = 1$ for every body, and so a loss of {len(names)}. The network has found little
more than that: on the way, its typical prediction sinks to {number(min(sizes[10]), 1)} of the
observed size.
""")

# %% [markdown]
# Why? Think of Mimas. Saturn supplies nearly all of its acceleration, but the untrained network
# gives thirty other bodies as much say, so the prediction points the wrong way. A large vector in
# the wrong direction leaves a greater residual than no vector at all. So the quickest way to lower
# the loss is to make *every* force weaker. Two obstacles follow.
#
# 1. **The steps shrink.** The edge model gives $\log F$, and the change in $F$ for a small change
#    in $\log F$ is proportional to $F$. So as the forces weaken, the gradient does too. Adam still
#    divides it by the huge gradients that it remembers from the start, and hardly moves. This is
#    the red curve.
# 2. **Weak forces teach nothing.** A short memory cures that, and all the forces fade. But a force
#    that is far too weak barely changes the loss, so the gradient barely says which forces should
#    grow again. This is the blue curve.
#
# The paper's own recipe does get past both, after some tens of thousands of steps. We can afford
# only to time it here; `k2n discover --recipe paper` runs it to the end.

# %% tags=["hide-input"]
paper_run, started = Training(training, PAPER, seed), time.monotonic()
for _ in range(80):
    paper_run.step()
paper_step_s = (time.monotonic() - started) / paper_run.steps
say(f"""
A step takes {1000 * paper_step_s:.0f} ms on this machine, so the {papers.LEMOS_STEPS:,} steps
behind the authors' released network would take
{paper_step_s * papers.LEMOS_STEPS / 3600:.0f} hours.
""")

# %% [markdown]
# ## The repair: directions first
#
# We ask an easier question first: *which way* does each body accelerate? Call a message divided by
# the body's mass a *pull*. Let $\mathbf{p}$ be the vector sum of the pulls on a body, which is its
# predicted acceleration, and let $L$ be the sum of their lengths. Making all the forces weaker
# shrinks both alike, so $\mathbf{p}/L$ does not change.
#
# If the pulls are alike in size and point all ways, $\mathbf{p}/L$ is short. If one of them
# dominates, it is a unit vector along that one. We compare it with $\hat{\mathbf{a}}$, the unit
# vector along the observed acceleration. For Mimas the two can agree only if the pulls that point
# at Saturn are far stronger than the rest.


# %%
def direction_error(predicted, lengths, observed):
    unit = observed / observed.norm(dim=-1, keepdim=True)
    return (predicted / lengths[..., None] - unit).square().sum(-1).mean()


p, lengths = Training(training, small, seed).graph(batch.offsets, batch.signs)
rows = []
for factor in (1, 1e-3, 1e-6, 1e-9):  # Weaken every untrained force alike.
    error = direction_error(factor * p, factor * lengths, observed)
    loss = paper_loss(factor * p, observed)
    rows.append((factor, loss.item(), error.item()))
table(
    pd.DataFrame(rows, columns=["forces times", "the paper's loss", "direction error"]),
    "network-weakened",
    caption="The paper's loss rewards weaker forces. The direction error does not.",
)

# %% [markdown]
# The only way to lower the direction error is to learn something. In the end we want sizes too, so
# our loss averages, over bodies and snapshots, a term for the direction and a term for the size:
#
# $$
# \begin{aligned}
# q &= \Bigl|\frac{\mathbf{p}}{n} - \hat{\mathbf{a}}\Bigr|^2
#      + w \Bigl(\ln \frac{n}{|\mathbf{a}|}\Bigr)^2, \\
# n &= \lambda |\mathbf{p}| + (1 - \lambda) L.
# \end{aligned}
# $$
# <!-- eq:direction-loss -->
#
# The numbers $\lambda$ and $w$ change as training goes on, in three phases.
#
# 1. **Which bodies pull.** For the first fifth of the steps, $\lambda = 0$ and $w = 0.01$. This is
#    the direction error above, with size hardly counting.
# 2. **Direction.** Over the second fifth, $\lambda$ rises to one, so that $\mathbf{p}/n$ becomes
#    the unit vector along the prediction. A body with two strong pulls can now be fitted too.
# 3. **Direction and size.** From then on $w = 1$. For a nearly right prediction, $q$ is now the
#    squared relative error again. We take the square root of each body's mean $q$, plus a small
#    constant, so that a few badly fitted bodies do not outweigh the rest.
#
# Nothing in this knows a law or a mass. The loss is **ours, not the paper's**. It is
# `direction_loss` in `k2n`, and our recipe, `NETWORK`, uses it.
#
# Training can still get stuck where no small change helps, such as with a planet's pull credited to
# one of its moons. That is a *local minimum*, and it shows as a higher loss. So we train several
# networks from different random starts, and after each fifth of the steps we stop the worse half.
# This is called *successive halving*. `train(training, NETWORK, seed)` does all that, and lists the
# runs with the best first. `network_runs` calls it, and saves the result for the next chapters.

# %%
runs, seconds = network_runs(data, seed)
network = runs[0].network

# %%
show(
    draw.plot_losses(runs, LOSS_FLOOR),
    "network-losses",
    caption=f"The loss of each of {len(runs)} random starts, smoothed. Orange is the one that we "
    "keep, and a cross marks where another was stopped. The loss jumps at the third phase because "
    "its definition changes, and not because the network gets worse.",
    alt="Several falling curves on a logarithmic scale, most of which end early. One orange curve "
    "runs on to the end, thousands of times below where it began.",
)

# %% [markdown]
# The masses began as random numbers. Watch them find their places. JPL's values are drawn only for
# comparison, and training never saw them.

# %%
show(
    draw.animate_masses(runs[0].mass_history, names),
    "network-masses",
    still=draw.masses_still(runs[0].mass_history, names),
    caption="The learned masses (dots) move toward JPL's (dashes) as training goes on. A few small "
    "moons, which hardly pull on anything, never arrive. A body with no dash has no mass in JPL's "
    "list.",
    alt="One dot for each body. The dots start level with each other, and spread over eleven "
    "powers of ten until nearly all lie on the dashes that mark JPL's values.",
)

# %% [markdown]
# ## How well did it learn?
#
# There are two tests. `body_errors` gives each body's relative error $e_i$ on the hold-out, and
# `mass_errors` gives the relative error of each learned mass against JPL's.

# %%
holdout_errors = body_errors(network, holdout)
errors = mass_errors(names, network.masses)
show(
    plot_body_errors(names, {"network": holdout_errors}),
    "network-errors",
    caption="The network predicts every body about equally well, in years that it never saw.",
    alt="One dot for each body on a logarithmic scale, all near one part in a thousand.",
)

# %%
say(f"""
The error $E$ on the hold-out is {overall_error(network, holdout):.2%}, and {np.sum(errors < 0.05)}
of the {np.isfinite(errors).sum()} masses that JPL lists are within 5%. Our median mass is off by a
factor of {10 ** decades_off(names, network.masses):.3f}. In the authors' seven released runs that
factor is between {10 ** papers.LEMOS_MASS_ERROR_DECADES["best"]:.1f} and
{10 ** papers.LEMOS_MASS_ERROR_DECADES["worst"]:.1f}. Training took {seconds:.0f} seconds on one
core, all starts included, or {paper_step_s * papers.LEMOS_STEPS / seconds:,.0f} times less than the
authors' run would.
""")
claim(
    "network_holdout_error",
    overall_error(network, holdout),
    title="Hold-out error of the graph network, trained from random masses",
    unit="",
    reference=0.0,
    tolerance=0.005,
    verdict="reproduced by another route",
)
claim(
    "network_mass_error_median",
    np.nanmedian(errors),
    title="Median mass error of the graph network, before any formula",
    unit="",
    paper=10 ** papers.LEMOS_MASS_ERROR_DECADES["middle"] - 1,
    reference=0.0,
    tolerance=0.01,
    verdict="reproduced by another route",
)

# %% [markdown]
# ## Which changes matter?
#
# The loss is not all that we changed. Adam scales the step of each weight separately, which is slow
# when several weights have to move together. Our optimiser, SOAP
# [(Vyas et al. 2024)](references.ipynb#vyas2024), first finds the combinations of weights that do
# move together, and then runs Adam on those. We also chose other learning rates, let them fall to
# zero at the end, and left out the random noise that the paper adds to the inputs.
#
# To see what each change is worth, we put that one setting back to the paper's and train again.
# This kind of test is called an *ablation*. To save time it uses half the steps and fewer starts.

# %%
settings = {
    "loss": "the paper's loss",
    "optimiser": "the paper's optimiser",
    "weight_rate": "the paper's rate for weights",
    "mass_rate": "the paper's rate for masses",
    "schedule": "rates that never fall",
    "noise": "1% noise on the inputs",
}
short = replace(NETWORK, steps=NETWORK.steps // 2)
recipes = {"our recipe": short}
for setting, label in settings.items():
    recipes[label] = replace(short, **{setting: getattr(PAPER, setting)})

# %%
ablation = pd.DataFrame(columns=["hold-out error", "median mass error"])
for label, recipe in recipes.items():
    found = train(training, recipe, seed, starts=4)[0].network
    mass_error = np.nanmedian(mass_errors(names, found.masses))
    ablation.loc[label] = overall_error(found, holdout), mass_error
show(
    draw.plot_ablation(ablation),
    "network-ablation",
    caption="Our recipe (orange), and the same with one change undone at a time (blue). Each "
    "number is the factor by which the error grows. The loss matters most.",
    alt="Two panels of dots on logarithmic scales, one row for each variant. The dots for the "
    "paper's loss lie far to the right of all the others.",
)

# %% tags=["hide-input"]
costs = ablation["hold-out error"] / ablation["hold-out error"].iloc[0]
costs = costs[costs > 3].sort_values(ascending=False)
listed = ", ".join(f"{label} ({k:,.0f} times)" for label, k in costs.items())
say(f"""
The hold-out error rises more than threefold with {listed}. A smaller difference may be luck. One
change is left, and it saves time: with {NETWORK.width} units in a layer for the paper's
{PAPER.width}, and {NETWORK.batch} snapshots in a batch for its {PAPER.batch}, a step is about
{paper_step_s / seconds * sum(len(run.losses) for run in runs):.0f} times quicker.
""")

# %% [markdown]
# ## What was assumed, what was learned, what the data cannot tell
#
# **Assumed.** That $\mathbf{F} = m\mathbf{a}$; that forces act between pairs, add up, and are equal
# and opposite; that one function of two masses and a separation serves every pair; and that space
# has no favourite direction. So we gave the network Newton's laws of motion, which is a great deal.
# We did not give it his law of gravity.
#
# **Learned.** A force that predicts the accelerations of three unseen years, and the masses that go
# with it.
#
# **The data cannot tell** a mass in kilograms. Double every mass and every force, and the motion is
# the same, so masses are ratios to the heaviest body throughout. Nor can they tell what the force
# is at masses and distances where no two bodies ever pulled noticeably on each other.
#
# ## Exercises

# %% [markdown] tags=["exercise"]
# **Skip the easy questions.** The last argument of `direction_loss` is the share of training that
# is done, from 0 to 1. Write a loss that stays in the third phase from the first step on. Does the
# network still learn?


# %% tags=["solution"]
def impatient_loss(predicted, lengths, observed, progress):
    return direction_loss(predicted, lengths, observed, progress=1.0)


impatient = replace(short, loss=impatient_loss)
found = train(training, impatient, seed, starts=4)[0].network
say(f"""
The hold-out error is {overall_error(found, holdout):.2%}, against
{ablation["hold-out error"].iloc[0]:.2%} with all three phases. This loss does not reward fading
forces, since the logarithm of a very small size is very large. But without the first phase, nothing
stops it from crediting a pull to the wrong body.
""")

# %% [markdown] tags=["exercise"]
# **Is the loss tuned to gravity?** `simulate` makes snapshots of a few bodies under any law. Train
# the same recipe on a simulated world whose force falls off as $r^{-1.3}$.

# %% tags=["solution"]
world = simulate(M1 * M2 / R**1.3, bodies=5, seed=seed)
earlier, later = world.data.split()
found = train(earlier, short, seed, starts=2)[0].network
say(f"""
In this simulated world the hold-out error is {overall_error(found, later):.2%}, and the median mass
is off by {np.median(np.abs(found.masses / world.model.masses - 1)):.2%}. The recipe did not need
the force to be gravity.
""")

# %% [markdown]
# The network now predicts gravity, but its weights do not tell us what the law is.
# [The next chapter](law.ipynb) turns it into a formula.
