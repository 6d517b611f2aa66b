# %% [markdown]
# # Thirty-two bodies, thirty-three years
#
# Part I had one planet and a few dozen numbers, and wherever it needed a force or a mass, a person
# had to supply the idea. [Lemos et al. (2023)](references.ipynb#lemos2023), "the paper" of this
# part, asked for more. Show a machine the whole solar system in motion, tell it no mass and no law,
# and let it find both.
#
# A machine that fits data cannot tell a real force from a mistake that we made in preparing them.
# It will try to fit both. So before any learning we ask: **what are the data, and how do we get
# accelerations from them without adding something of our own?** You need vectors, and the first
# terms of a Taylor series.

# %% tags=["parameters"]
seed = 0  # Draws the snapshots.
engine = "exhaustive"  # No effect: nothing is searched for here.
data = ""  # A trajectory table for `system`; `sky` stays as bundled.

# %%
import numpy as np
import pandas as pd

from k2n.arrays import body_rms
from k2n.data import bundled
from k2n.data.bundled import DAY_S, GRID_STEP_S
from k2n.data.files import read_trajectories
from k2n.dynamics.forces import separations
from k2n.figures import ephemeris as draw
from k2n.publish.markdown import number
from k2n.publish.page import say, show, table
from k2n.reference import horizons

# %% [markdown]
# ## A table of where things are
#
# An *ephemeris* says where each body is at each time. Kepler made his from Tycho's sightings. The
# Jet Propulsion Laboratory (JPL) makes its own from radar, laser pulses returned from the Moon,
# radio links to spacecraft and centuries of telescope work, and steers missions by it
# ([Park et al. 2021](references.ipynb#park2021)). Thirty-three years of it, 1980 to 2013, are
# bundled with `k2n`.
#
# The paper reads it every 30 minutes. Neighbouring rows of such a table say almost the same thing,
# so we draw a few thousand of those moments at random. Each is a *snapshot*: the position
# $\mathbf{x}_i$, velocity $\mathbf{v}_i$ and acceleration $\mathbf{a}_i$ of every body $i$.

# %%
sky = bundled.load(4000, seed)
system = read_trajectories(data, max_snapshots=4000) if data else sky
sky.positions.shape

# %% tags=["hide-input"]
epochs = round(bundled.seconds(bundled.LAST_DATE) / GRID_STEP_S) + 1
say(f"""
The array has one entry for each snapshot, body and coordinate, and `sky.velocities` and
`sky.accelerations` are laid out in the same way. We hold {len(sky):,} of the {epochs:,} moments.
The {len(sky.names)} bodies are the Sun, the eight planets, Pluto and {len(sky.names) - 10} moons.
The paper has one moon that we lack, Saturn's Phoebe, and leaves out Pluto and Charon.

Times are in seconds and lengths in kilometres. The origin is the *barycentre*, or centre of mass,
of the solar system, and the axes are fixed to distant quasars, so they do not turn.

{" ".join(system.warnings)}
""")

# %% [markdown]
# Notice what is absent. There is no mass, no size, and no hint of which body goes round which. The
# names are for us; nothing that learns will read them. Let us look, one dot for each snapshot,
# moving in on Saturn in three steps.

# %% tags=["hide-input"]
views = {
    "The outer planets": (
        "sun",
        ["jupiter", "saturn", "uranus", "neptune", "pluto"],
    ),
    "Saturn's outer moons": ("saturn", ["titan", "hyperion", "iapetus"]),
    "Saturn's inner moons": (
        "saturn",
        ["mimas", "enceladus", "tethys", "dione", "rhea"],
    ),
    "Saturn itself": ("saturn barycentre", ["saturn"]),
}
close_up = bundled.at(sky.times, [*sky.names, "saturn barycentre"])
show(
    draw.zoom(close_up, views),
    "ephemeris-zoom",
    caption="Orbits within orbits, seen from above. The cross is the Sun in the first panel, "
    "Saturn in the next two, and the barycentre of Saturn and its moons in the last.",
    alt="""Four panels of dots. Jupiter and Saturn close their orbits, while Uranus, Neptune and
    Pluto show only arcs. Saturn's moons draw rings. Saturn draws a tiny ring of its own.""",
)

# %% tags=["hide-input"]
wobble = close_up.select(["saturn"]).positions - close_up.positions[:, -1:]
say(f"""
The last panel is the one to remember. Titan pulls on Saturn, so Saturn too moves in a circle, of
radius {body_rms(wobble)[0]:.0f} km. The heavier Titan is, the wider that circle must be, and this
is how we shall find Titan's mass. A moon's own orbit tells us the mass of its planet. The mass of
the moon shows only in how it moves its planet, or a neighbouring moon.
""")

# %% [markdown]
# ## A matter of scale
#
# The four panels needed four different units. Here are all the distances and accelerations at once,
# on logarithmic axes. For the typical size of a vector we take its *root mean square*, or RMS:
# square its length, average over the snapshots, and take the square root. In code that is
# `body_rms`, which gives one number for each body.

# %%
show(
    draw.scales(system),
    "ephemeris-scales",
    caption="Distances and accelerations both run over many powers of ten. A planet and its moons "
    "share a colour, here and in the rest of the book.",
    alt="""One row for each body. On the left, ticks mark its distance to every other body; on the
    right, a dot marks its acceleration. Both axes are logarithmic and span several decades.""",
)

# %% tags=["hide-input"]
pairs = np.triu_indices(len(system.names), 1)
distances = separations(system.sample(500).positions)[0][:, *pairs]
sizes = pd.Series(body_rms(system.accelerations), system.names)[system.trusted]
sizes = sizes[sizes > 0].sort_values(ascending=False)
shares = sizes**2 / np.sum(sizes**2)
say(f"""
The {len(pairs[0])} pairs cover {np.log10(distances.max() / distances.min()):.1f} powers of ten in
distance, and the accelerations {np.log10(sizes.max() / sizes.min()):.1f}. That is good news, for a
wrong law is unlikely to fit over such a range. But it spoils the usual way to judge a model, by its
mean squared error. Suppose that a model got every acceleration wrong by 1%. Three bodies
({", ".join(name.title() for name in sizes.index[:3])}) would make up {shares.iloc[:3].sum():.0%}
of its squared error, and the least accelerated ({sizes.index[-1].title()}) a share of only
{number(shares.iloc[-1], 1)}. A fit would attend to a few moons and ignore everything else.
""")

# %% [markdown]
# So, like the paper, we make every body count equally. A body's *residual* is its observed
# acceleration less the one that a model predicts. Its *relative error* $e_i$ is the RMS of that
# residual over the RMS of its acceleration. The error $E$ of the whole model is the RMS of those
# over the $N$ bodies:
#
# $$
# e_i^2 = \frac{\langle |\mathbf{a}_i - \mathbf{a}_i^\text{model}|^2 \rangle}
#              {\langle |\mathbf{a}_i|^2 \rangle},
# \qquad E^2 = \frac{1}{N} \sum_i e_i^2.
# $$
# <!-- eq:ephemeris-error -->
#
# The angle brackets average over snapshots. A model that predicts no acceleration at all has
# $E = 100\%$. When the coming chapters quote an error in acceleration, this is the one they mean.


# %%
def relative_errors(predicted, snapshots):
    observed = snapshots.accelerations
    ratios = body_rms(observed - predicted) / body_rms(observed)
    return pd.Series(ratios, snapshots.names)


# %% [markdown]
# ## From velocities to accelerations
#
# JPL's tables give positions and velocities. The acceleration, which is what a law of force must
# explain, we have to make ourselves. The obvious way, and the way of the paper's code, is to
# subtract each velocity from the next and divide by the step $\Delta t$: a *forward difference*.
#
# We can test it, because the ephemeris is not really a table. It is stored as polynomials in time,
# a new one every few days, and a polynomial can be differentiated exactly. That exact derivative is
# what `sky.accelerations` holds, and `bundled.at` evaluates the polynomials at any times we like.

# %%
step_s = GRID_STEP_S  # 30 minutes
now = sky.take(slice(1, -1)).sample(1500, seed)
after = bundled.at(now.times + step_s)
forward = (after.velocities - now.velocities) / step_s
forward_errors = relative_errors(forward, now)

# %% tags=["hide-input"]
mimas = now.names.index("mimas")
estimate, exact = forward[:, mimas], now.accelerations[:, mimas]
across = np.linalg.norm(np.cross(estimate, exact), axis=1)
along = np.sum(estimate * exact, axis=1)
say(f"""
Half an hour sounds short, yet the acceleration of Mimas, the innermost of Saturn's moons here, is
wrong by {forward_errors["mimas"]:.0%}. Its length is very nearly right. Its *direction* is off, by
{np.degrees(np.arctan2(across, along)).mean():.1f}°, and always to the same side.
""")

# %% [markdown]
# Taylor's series says why. With a dot for the rate of change,
#
# $$
# \begin{aligned}
# \frac{\mathbf{v}(t + \Delta t) - \mathbf{v}(t)}{\Delta t}
# &= \mathbf{a}(t) + \frac{\Delta t}{2}\,\dot{\mathbf{a}}(t) + \dots \\
# &\approx \mathbf{a}\!\left(t + \frac{\Delta t}{2}\right).
# \end{aligned}
# $$
# <!-- eq:ephemeris-forward -->
#
# The difference is a fine estimate of the acceleration *in the middle of the step*. We paired it
# with positions from the start of the step, fifteen minutes earlier. On a circle of period $P$ the
# acceleration turns through $\pi \Delta t / P$ radians in that time, so it seems to point a little
# to one side of the planet.
#
# Random noise would average away over many snapshots. This error does not, for it is the same in
# each. It looks like a small force that always opposes the moon's motion, as drag would. No force
# along the line between two bodies can imitate that, so even the true law would fit badly.
#
# The repair is a *central difference*, from the row before to the row after. The term in $\Delta t$
# then cancels, and the first error left is in $\Delta t^2$.

# %%
before = bundled.at(now.times - step_s)
central = (after.velocities - before.velocities) / (2 * step_s)
central_errors = relative_errors(central, now)

# %% [markdown]
# To compare bodies, we plot each one's error against the time that its acceleration takes to turn
# once, $2\pi |\mathbf{a}| / |\dot{\mathbf{a}}|$. For a moon, that is about its period.

# %% tags=["hide-input"]
jerk = (after.accelerations - before.accelerations) / (2 * step_s)
errors = pd.DataFrame({"forward": forward_errors, "central": central_errors})
turn_s = 2 * np.pi * body_rms(now.accelerations) / body_rms(jerk)
errors["turn_d"] = turn_s / DAY_S
show(
    draw.difference_errors(errors, named=["mimas", "titan", "mercury", "mars"]),
    "ephemeris-differences",
    caption="At the paper's 30-minute step, a forward difference fails the fastest moons. The "
    "named blue dots lie above their trend because their accelerations mix slow and fast pulls.",
    alt="""Relative error against turning time, on logarithmic axes. The forward differences lie on
    a falling line; most central differences lie far below, on a line about twice as steep.""",
)

# %% tags=["hide-input"]
overall = np.sqrt(np.mean(errors[["forward", "central"]] ** 2, axis=0))
say(f"""
By [our measure](#eq-ephemeris-error), forward differences put an error of $E$ =
{overall.forward:.1%} into the data before any model has been tried. Central differences bring that
down to {overall.central:.2%}. We shall later look for effects far smaller than either, so the
book uses the exact derivative throughout. For tables of your own, where there is no polynomial to
hand, `k2n` fits one through the rows on both sides of each moment.
""")

# %% [markdown]
# ## Can the polynomials be trusted?
#
# For the Sun, the Moon and the planets' orbits, the polynomials are JPL's own. Those of the other
# moons reached us compressed ([Swiss Ephemeris](references.ipynb#swisseph)), with tiny jumps where
# one polynomial ends and the next begins. A jump of a metre is nothing to a position, but it ruins
# a second derivative. So we smoothed those paths and fitted new polynomials to them.
#
# That fit used *the positions alone*. Had we smoothed the paths with Newton's law, it would be no
# surprise to find Newton's law in them later. The law did have one indirect say. A trial fit of
# gravity showed noise in Saturn's path, so we made the new polynomials of all the planets follow
# their source more closely ([the data appendix](data.ipynb) has the details).
#
# Did the paths survive? Here they are against positions taken straight from
# [Horizons](references.ipynb#horizons), JPL's online service. These played no part in the fit.

# %%
bodies, theirs = zip(*horizons.POSITIONS_KM.items(), strict=True)
ours = bundled.at(bundled.seconds(horizons.DATE), bodies).positions[0]
off_km = pd.Series(np.linalg.norm(ours - theirs, axis=1), bodies)
table(
    off_km.round(1).rename(str.title).rename_axis("body").to_frame("difference (km)"),
    "ephemeris-horizons",
    caption="The bundled ephemeris against Horizons, at noon on 1 January 2004.",
)

# %%
say(f"""
{(off_km < 1).sum()} of the {len(off_km)} agree to within a kilometre, at distances of up to
{np.linalg.norm(ours, axis=1).max() / 1e9:.1f} billion. The worst is {off_km.idxmax().title()}, by
{off_km.max():.0f} km. That is no fault of the fit: JPL has revised the whole system of Uranus
since our copy was made in 2020. [The appendix on data](data.ipynb) has the sources and limits.
""")

# %% [markdown]
# ## The years we do not look at
#
# A flexible model can match almost any data that it is fitted to. So, as we did for Mars, we fit it
# to a *training* set and keep the rest back to test it. We call that rest the *hold-out*.
#
# Snapshots picked at random would be a weak test, since each has a neighbour in the training set
# from which a planet has hardly moved. We follow the paper and cut in *time*: train on 1980 to
# 2010, and hold out 2010 to 2013.

# %%
training, holdout = system.split()
say(f"""
That leaves {len(training):,} snapshots for training and {len(holdout):,} in the hold-out. Every
choice in the coming chapters is made on the first set. The second is used only to measure the error
of the finished model.
""")

# %% tags=["hide-input"]
sun, neptune = sky.select(["sun", "neptune"]).positions.swapaxes(0, 1)
first, last = (neptune - sun)[[0, -1]]
r = np.linalg.norm(neptune - sun, axis=1)
arc_deg = np.degrees(np.arccos(first @ last / (r[0] * r[-1])))
laps = bundled.seconds(bundled.LAST_DATE) / DAY_S / errors.turn_d["mimas"]
say(f"""
The same span means very different things to different bodies. Mimas goes round some
{round(laps, -3):,.0f} times. Neptune covers {arc_deg:.0f}° of one orbit, and its distance from the
Sun changes by {np.ptp(r) / r.mean():.1%}. Neptune alone could hardly show how a force depends on
distance. But if we require *one* law for all the pairs, then Mercury and Neptune together test it
at two very different distances from the same Sun.
""")

# %% [markdown]
# ## What was assumed, what was learned, what the data cannot tell
#
# **Assumed.** The paths are smooth, and the frame of the ephemeris neither turns nor accelerates.
#
# **Learned.** The data span so many scales that each body's error must be taken relative to its own
# acceleration. An acceleration must belong to the same moment as the positions beside it, or the
# data seem to show a force that is not there.
#
# **The data cannot tell** us anything that JPL's model leaves out. An ephemeris is not raw
# measurement: it is a simulation of gravity, with its masses and starting points adjusted until it
# agrees with the measurements. When we find a law in it, we show that *the method works* on the
# real solar system, with its real spread of scales. We do not test gravity afresh. For data that
# owe nothing to Newton, we had to go back to [Tycho](tycho.ipynb).
#
# ## Exercises

# %% [markdown] tags=["exercise"]
# **Once a day.** A table with one row a day would be 48 times smaller. Plot one coordinate of
# Mimas, relative to Saturn, at both steps for a month. What period would the daily table suggest?

# %% tags=["solution"]
days = np.arange(0, 34 * 48 + 1) / 48
pair = bundled.at(days * DAY_S, ["saturn", "mimas"]).positions
x_km = pair[:, 1, 0] - pair[:, 0, 0]
show(
    draw.alias(days, x_km, every=48, body="mimas"),
    "ephemeris-alias",
    caption="Seen once a day, Mimas seems to follow a slow, smooth orbit.",
    alt="A rapid grey oscillation, on which daily dots trace a slow wave.",
)

# %% tags=["solution"]
crossings = days[np.flatnonzero(np.diff(np.sign(x_km)))]
period_d = 2 * np.diff(crossings).mean()
seen_d = 1 / abs(1 / period_d - 1)  # From the turns a day, less the whole one.
say(f"""
Mimas takes {period_d:.2f} days, so each day it has gone once round and a little more. We see only
the little more, and infer a period of {seen_d:.0f} days and an acceleration about
{round((seen_d / period_d) ** 2, -1):.0f} times too small. This is *aliasing*. Nothing in those
positions betrays it, but the velocities would: they are far too large for so slow an orbit.
""")

# %% [markdown] tags=["exercise"]
# **The invented drag.** Take the error of the forward difference for Mimas at face value, as a real
# acceleration. At that rate, how long would it need to take away all of the moon's speed about
# Saturn?

# %% tags=["solution"]
mimas, saturn = now.names.index("mimas"), now.names.index("saturn")
drag = (forward - now.accelerations)[:, mimas]
velocity = now.velocities[:, mimas] - now.velocities[:, saturn]
rate_per_s = -np.sum(drag * velocity) / np.sum(velocity**2)
say(f"""
About {1 / rate_per_s / DAY_S:.1f} days. A model that learned these accelerations faithfully would
drop Mimas into Saturn within a few orbits.
""")

# %% [markdown] tags=["exercise"]
# **Smaller is not always better.** Estimate Neptune's acceleration from positions alone, as
# $[\mathbf{x}(t + \Delta t) - 2\mathbf{x}(t) + \mathbf{x}(t - \Delta t)] / \Delta t^2$, for steps
# from a second to a week. Which step is best, and what spoils the others?

# %% tags=["solution"]
times = np.linspace(1e8, 9e8, 200).round()
exact, rows = bundled.at(times, ["neptune"]), []
for dt in (1, 60, 3600, DAY_S, 7 * DAY_S):
    x = [bundled.at(times + k * dt, ["neptune"]).positions for k in (-1, 0, 1)]
    estimate = (x[0] - 2 * x[1] + x[2]) / dt**2
    rows.append(number(relative_errors(estimate, exact)["neptune"], 2))
steps = ["1 second", "1 minute", "1 hour", "1 day", "1 week"]
table(
    pd.DataFrame({"step": steps, "relative error": rows}),
    "ephemeris-steps",
    caption="The best step is neither the shortest nor the longest.",
)

# %% [markdown] tags=["solution"]
# Long steps average away the wobble that Triton gives Neptune every six days. Short steps fail for
# another reason. A computer keeps about sixteen digits, which at Neptune's distance means a
# millimetre, and in one second the planet's path bends by only a few thousandths of that.

# %% [markdown]
# We have positions, accelerations to match, and a fair measure of error. Now we need a model that
# is built from *pairs* of bodies: [a graph network](network.ipynb).
