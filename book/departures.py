# %% [markdown]
# # Departures from the papers
#
# To get a paper's result is one thing, and to get it by the paper's method is another. This page
# lists every place that we know of where the book does something other than its two papers did,
# and why. [The ledger](ledger.ipynb) says *reproduced* only where the paper's own method ran.

# %% tags=["parameters"]
seed = 0  # None of these has any effect here.
engine = "exhaustive"
data = ""

# %%
import pandas as pd

from k2n.graphnet.recipes import NETWORK, PAPER
from k2n.publish.page import table
from k2n.reference import papers
from k2n.symbolic.front import NEAR_BEST

COLUMNS = ["step", "the paper", "this book", "why"]

# %% [markdown]
# ## Li et al.: Mars
#
# From [Li et al. (2021)](references.ipynb#li2021) we keep the 28 rows and their split into 25 and
# 3, the network of three layers of width 100, the 1,000 samples, the operators and their sizes, the
# 28 speeds by a central difference, and the powers of $r$ and $\omega$. We keep neither of its
# tools, Adam and TuringBot. So no claim of Part I is marked *reproduced*: those that agree with the
# paper are *reproduced by another route*.

# %%
table(
    pd.DataFrame(
        [
            (
                "[Data](areas.ipynb)",
                f"row {papers.LI_MISDATED_ROW} is dated {papers.LI_MISDATED_AS}",
                "two months earlier",
                "the printed date does not fit the longitude beside it",
            ),
            (
                "[Validation](ellipse.ipynb)",
                "three rows are kept back",
                "three of our own drawing, one from each third of the orbit and never an end row",
                "the network is never tested beyond its rows; this may ease the test",
            ),
            (
                "[Network](ellipse.ipynb)",
                "a neural network of three layers",
                "the same, with tanh units, rescaled data and 64-bit numbers; it starts flat",
                "our choices, to suit our solver",
            ),
            (
                "[Training](ellipse.ipynb#fig-ellipse-losses)",
                f"Adam, for {papers.LI_EPOCHS:,} epochs",
                "Gauss-Newton steps that stop at the rows' noise; Adam runs briefly, for a figure",
                "it is quicker, comes to rest, and validates at least as well as the paper",
            ),
            (
                "[Search](ellipse.ipynb)",
                "TuringBot",
                "`exhaustive` or PySR, with a limit on the size",
                "TuringBot is commercial",
            ),
            (
                "[Target](ellipse.ipynb#tab-ellipse-engines)",
                "the quantity itself",
                "its reciprocal and its logarithm too",
                "all our searches do; an ellipse is simple in $1/r$, and PySR usually needs it",
            ),
            (
                "[Choice of formula](ellipse.ipynb#eq-score)",
                "the sharpest fall in error with size",
                f"the highest score among those within {NEAR_BEST:.0f} times the smallest error",
                "a crude formula can score well by beating a cruder one",
            ),
            (
                "[The ellipse](ellipse.ipynb#eq-ellipse)",
                f"has size {papers.LI_ELLIPSE_SIZE}, and its constants are read off",
                "has one constant fewer, and is recognised by its values",
                "one formula can be written in many ways",
            ),
            (
                "[Period](areas.ipynb)",
                "687 days",
                "fitted to the training rows, within a day of that",
                "an error in it grows with every lap",
            ),
            (
                r"[Powers of $\omega$](areas.ipynb#tab-areas-powers)",
                r"three are offered, and the search for $\omega^2$ is reported",
                "one search for each, all reported",
                "our search takes one target at a time",
            ),
            (
                r"[Constant of $r^3\omega^2$](areas.ipynb)",
                "from one draw of 28 times",
                "the mean of many draws",
                "it depends on the draw",
            ),
            (
                "[Law of speed](areas.ipynb#fig-areas-audit)",
                r"$r^3\omega^2$ is constant",
                r"we find that formula too, but choose $r^2\omega$",
                "only the second is constant round the orbit",
            ),
            (
                "[Inverse square](newton.ipynb)",
                r"from $r\omega^2$, the acceleration on a circle",
                "from the whole acceleration on the orbit that was found",
                "the paper's route is right only because two errors cancel",
            ),
            (
                "Additions",
                "none of these",
                "[Tycho's sightings](tycho.ipynb), [a free orbit](ellipse.ipynb#tab-ellipse-free), "
                "[the third law and the Moon test](newton.ipynb)",
                "Kepler computed the 28 rows from his theory, and they are of one planet",
            ),
        ],
        columns=COLUMNS,
    ),
    "departures-li",
    caption="Where Part I departs from Li et al. (2021).",
)

# %% [markdown]
# ## Lemos et al.: the solar system
#
# From [Lemos et al. (2023)](references.ipynb#lemos2023) we keep the graph, the edge model with its
# scaling and its first weights, the random masses, the rotated snapshots and reversed edges, the
# years of training and hold-out, and the order of the steps. We worked from the authors' released
# code and their own summary, not from the journal's text.
#
# [The chapter on the network](network.ipynb) explains the terms of training that the table uses. An
# *epoch* is a fixed, long run of steps, after which the paper checks its progress.
#
# `k2n discover --recipe paper` trains as they did, and `docs/graph-network.md` gives its result.
# That takes too long for the book, so our network, and all that rests on it, is *reproduced by
# another route*. Only the search is the paper's own, in a build with PySR.

# %%
table(
    pd.DataFrame(
        [
            (
                "[Bodies](ephemeris.ipynb)",
                "31, from Horizons",
                "32: without Phoebe, with Pluto and Charon",
                "they are the ones in the ephemeris that we can ship",
            ),
            (
                "[Accelerations](ephemeris.ipynb)",
                "differences of velocities 30 minutes apart",
                "exact derivatives of the ephemeris",
                "a difference is half a step late, so for an inner moon it points degrees off",
            ),
            (
                "[Snapshots](network.ipynb)",
                "every half hour of 30 years",
                "a few thousand of them, at random",
                "a short training would not get to see more",
            ),
            (
                "[Loss](network.ipynb#eq-direction-loss)",
                "each body's relative squared error",
                "directions first, then the relative error",
                "theirs stalls for tens of thousands of steps",
            ),
            (
                "[Optimiser](network.ipynb#fig-network-ablation)",
                f"Adam, at fixed learning rates of {PAPER.weight_rate} for weights and "
                f"{PAPER.mass_rate} for masses",
                f"SOAP, at rates that fall from {NETWORK.weight_rate} and {NETWORK.mass_rate}",
                "it reaches a smaller error in fewer steps",
            ),
            (
                "[Size](network.ipynb)",
                f"layers of {PAPER.width}; batches of {PAPER.batch}",
                f"layers of {NETWORK.width}; batches of {NETWORK.batch}",
                "a step is many times quicker",
            ),
            (
                "[Noise](network.ipynb#fig-network-ablation)",
                f"{PAPER.noise:.0%} on the inputs",
                "none",
                "it limits the accuracy",
            ),
            (
                "[Length](network.ipynb#fig-network-losses)",
                f"until 20 epochs bring no gain: {papers.LEMOS_STEPS:,} steps",
                f"{NETWORK.steps:,} steps, from several starts",
                "a poor start soon shows in its loss",
            ),
            (
                "[Messages](law.ipynb#fig-law-trust)",
                "from every edge",
                "from the edges that matter to some body; for PySR, heavier body first",
                "the others hardly change the loss, so training leaves them wrong",
            ),
            (
                "[Search](law.ipynb)",
                "one long run of PySR",
                "short runs, on the logarithm of the ratio to the target, until one fits",
                "the forces span many powers of ten",
            ),
            (
                "[Without PySR](law.ipynb)",
                "–",
                "`exhaustive`, on the radial part alone",
                "with six variables there are too many formulas to try",
            ),
            (
                "[Refit](masses.ipynb)",
                "the same training, with the formula on each edge",
                "iteratively reweighted least squares, with the exponent free",
                "it converges in a second, and gives error bars",
            ),
            (
                "[Influence](masses.ipynb#fig-masses-influence)",
                "the summed potential",
                "that, and the largest share of another body's acceleration",
                "to compare them",
            ),
        ],
        columns=COLUMNS,
    ),
    "departures-lemos",
    caption="Where Part II departs from Lemos et al. (2023).",
)
