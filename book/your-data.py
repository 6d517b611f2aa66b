# %% [markdown]
# # Your own data
#
# Nothing in the method is about planets. It needs bodies that pull on each other in pairs, and a
# record of where they were. That could be a simulation of your own, pucks on an air table, or moons
# fresh from JPL. **How do you run it, and how do you know whether to believe what comes back?**
#
# We walk through a simulated system, and then the questions that come next: does my own theory fit,
# where will the bodies be, and is one missing? Then come a download from JPL's Horizons service, a
# double star and a small table. Each takes one line of Python.

# %% tags=["parameters"]
seed = 0
engine = "exhaustive"  # For the pendulum; the discoveries use "exhaustive".
data = ""  # A trajectory table of your own, in place of the simulated one.
source = "bundled"  # Or "horizons", to download the moons of Jupiter. That needs a network.

# %%
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy.special import ellipk

import k2n
from k2n.dynamics.forces import M1, M2, R
from k2n.figures import discovery as draw
from k2n.figures.answers import mass_errors
from k2n.figures.sky import plot_sky
from k2n.publish.page import say, show, table
from k2n.symbolic.front import latex
from k2n.synthetic.binaries import draw_binary
from k2n.synthetic.worlds import simulate

# %% [markdown]
# ## A simulated system
#
# The input is a table with one row for each body and time. Positions are enough. To have something
# to work on, we **simulate** five beads joined by springs, and make the record as untidy as a real
# one: the positions are noisy, a twentieth of the rows are lost, and the rest are out of order.

# %%
world = simulate(2 * M1 * M2 * (R - 1.2), bodies=5, dimensions=2, seed=seed)
record = world.table(velocities=False, noise=1e-3, seed=seed)
last = world.data.times[1500]  # We keep the rest back, to test a forecast.
tracks = record[record["time"] < last].sample(frac=0.95, random_state=seed)
table(tracks.head(4), "your-data-rows", caption="The first rows of a simulated trajectory table.")

# %% [markdown]
# Save it as CSV, TSV, Parquet or `.xlsx`. A *wide* table, with columns such as `t,x1,y1,x2,y2`,
# will do as well, and so will one file for each body. A header may carry a unit, as in `x [cm]`,
# and the law is then given in your units too. Times may be ISO dates. Then, in a terminal:
#
# ```
# k2n discover tracks.csv --out found
# ```
#
# That writes `found/result.json` and a `report.html` to open in a browser. In Python it is the same
# verb:

# %%
with TemporaryDirectory() as folder:
    tracks.to_csv(Path(folder, "tracks.csv"), index=False)
    found = k2n.discover(data or Path(folder, "tracks.csv"), seed=seed)
found

# %%
show(
    draw.plot_tracks(found.data),
    "your-data-tracks",
    caption="Your paths, after smoothing." if data else "The simulated paths, after smoothing.",
    alt="Several tangled, looping paths in a plane, each in its own colour.",
)

# %%
if found.forces:
    show(
        draw.plot_law(found),
        "your-data-law",
        caption="The force as measured from those paths, and the formula for it.",
        alt="Force against distance: the dots lie along the formula's line.",
    )

# %% [markdown]
# `found.law` is a SymPy expression in `m1`, `m2` and `r`, positive when it attracts. `found.masses`
# is a DataFrame of ratios to the heaviest body.

# %%
masses = found.masses
if not data:
    masses["true"] = pd.Series(world.model.masses, world.data.names)
table(masses, "your-data-masses", caption="The masses found. Believe only the determined ones.")

# %% [markdown]
# ## Where will they be?
#
# A result can continue its orbits to any times, and so can one that `k2n.load("found")` opens
# again. We ask for the times that we kept back.

# %%
later = world.data.take(slice(1500, None))
springs = k2n.discover(tracks, seed=seed) if data else found
ahead = springs.predict(later.times).set_index(["body", "time"])
errors = ahead.loc["body 1", ["x", "y"]] - later.positions[:, 0]

# %% tags=["hide-input"]
noise = (record[["x", "y"]] - world.data.positions.reshape(-1, 2)).std().mean()
say(f"""
The first bead's forecast is off by {np.hypot(*errors.iloc[0]):.1g} at first, and by
{np.hypot(*errors.iloc[-1]):.1g} a third of the record later. One measurement's noise is
{noise:.1g}. The forecast starts out better than that, because it rests on all the rows. Where the
motion is chaotic, its error then grows quickly.
""")

# %% [markdown]
# ## Test your own idea
#
# Type a law, and it is fitted in place of the search's. Every name but `m1`, `m2` and `r` is a
# constant to be measured. Some theories add to gravity a *Yukawa term*, a pull of strength $a$ that
# dies away beyond a range $L$. We **simulate** four planets that obey Newton alone, and look for
# it.

# %%
planets = simulate(M1 * M2 / R**2, bodies=5, seed=seed)
seen = planets.table(velocities=False, noise=1e-4, seed=seed)
k2n.discover(seen, law="G*m1*m2/r^2 * (1 + a*exp(-r/L))", seed=seed)

# %% [markdown]
# A term that is absent gets an upper limit. Its range cannot be measured then, so it is held where
# the data are most sensitive, or where you ask: `start={"L": 3}`. In a terminal the options are
# `--law` and `--start L=3`.
#
# ## Is a body missing?
#
# The search that [found Neptune](uranus.ipynb) works on any system that circles a centre. We delete
# the outermost of those planets.

# %%
k2n.find_hidden_body(seen[seen["body"] != "body 5"])

# %% tags=["hide-input"]
place = planets.data.positions[-1, 4] - planets.data.positions[-1, 0]
say(f"""
The simulated planet has the mass ratio {planets.model.masses[4]:.3g}, and ended at
({", ".join(f"{x:.3f}" for x in place)}).
""")

# %% [markdown]
# ## A download from Horizons
#
# [Horizons](references.ipynb#horizons) is JPL's public ephemeris service. This fetches a year of
# Jupiter's large moons, with the Sun for company:
#
# ```
# k2n ephemeris --source horizons --bodies 10,599,501,502,503,504 \
#     --start 2012-01-01 --stop 2013-01-01 --step 2h --out jupiter.csv
# k2n discover jupiter.csv --out jupiter
# ```
#
# The book is built without a network, so by default the next cell takes the same bodies from the
# bundled ephemeris, and drops the accelerations, which Horizons does not give. Set `source` to
# `"horizons"` at the top to download them.

# %%
bodies = "10,599,501,502,503,504"
moons = k2n.ephemeris("2012-01-01", "2013-01-01", "2h", bodies, source)
moons = moons.filter(regex="^(?!a[xyz])")
jupiter = k2n.discover(moons, seed=seed)
jupiter

# %% [markdown]
# The Sun is also pulled by planets that we left out of the table. The method notices that
# its motion does not fit, or fits only the motion of the bodies relative to one of them. Either way
# it says so, and does not let that bend the result.

# %% tags=["hide-input"]
errors = mass_errors(jupiter.names, jupiter.masses.loc[list(jupiter.names), "ratio"].to_numpy())
rows = jupiter.masses.assign(error=pd.Series(errors, jupiter.names)).rename(index=str.title)
rows = rows.rename(columns={"error": "relative error against JPL"})
table(rows, "your-data-jupiter", caption="Masses from one year of real motion.")

# %% [markdown]
# Vector tables saved from the Horizons web page work too: pass all the files at once.
#
# ## The commonest mistake
#
# Horizons offers one row a day unless you ask for more. Io goes round in less than two days, so
# daily rows cannot follow it. Let us make that mistake on purpose.

# %%
daily = k2n.ephemeris("2010-01-01", "2013-01-01", "1d", bodies, source=source)
coarse = k2n.discover(daily.filter(regex="^(?!a[xyz])"), seed=seed)
coarse

# %%
say(f"""
The bodies that cannot be followed are named, and their accelerations are left out. They still pull
on the rest, but little is left to weigh them by: two-hourly rows fixed
{jupiter.masses["determined"].sum() - 1} mass ratios, and daily rows fix
{coarse.masses["determined"].sum() - 1}. Aim for twenty rows or more in the quickest orbit.
""")

# %% [markdown]
# ## A double star
#
# A *sky table* has the columns `time,body,dra,ddec`, or `time,body,sep,pa`, and may have radial
# velocities, `rv`. The same call knows it by those columns, and does what we did for
# [the star S2](black-hole.ipynb). This one is **simulated**, with 20 positions and 10 velocities.

# %%
binary = draw_binary(seed, exponent=-2.0, positions=20, velocities=10)
double = k2n.discover(binary.table, seed=seed)
double

# %%
show(
    plot_sky(double),
    "your-data-binary",
    caption=f"The simulated star, which is {binary.distance_pc:.1f} parsecs away, and its orbit.",
    alt="Twenty dots lie on an ellipse round a cross that marks the centre.",
)

# %% [markdown]
# ## Any small table
#
# For measurements that are not trajectories there is `k2n fit`, the method of
# [the chapter on Mars](ellipse.ipynb). Here are **simulated** timings of a pendulum, with a
# stopwatch that is good to a hundredth of a second.

# %%
rng = np.random.default_rng(seed)
length, swing = rng.uniform(0.2, 2.0, 40), rng.uniform(0.02, 0.1, 40)
exact = 4 * np.sqrt(length / 9.81) * ellipk(np.sin(swing / 2) ** 2)
pendulum = pd.DataFrame({"length": length, "swing": swing})
pendulum["period"] = exact + rng.normal(0, 0.01, 40)
fitted = k2n.fit(pendulum, "period", seed=seed, engine=engine)
fitted

# %%
say(f"""
The search was offered the size of the swing as well as the length, and chose
$P = {latex(fitted.formula, 4)}$. From a terminal this is
`k2n fit pendulum.csv --target period --out pendulum`; add `--augment` to search through a network,
as the first paper does.
""")

# %% [markdown]
# Here too you can type a theory. Every name that is not a column is a constant to be measured, and
# a column called `period_err` or `sigma` holds error bars, which weight the fit and give $\chi^2$.

# %%
timed = pendulum.assign(sigma=0.01)
theory = k2n.fit(timed, "period", formula="2*pi*sqrt(length/g)", seed=seed)
theory

# %% tags=["hide-input"]
g, g_sigma = theory.constants.loc["g"]
say(f"""
That measures $g = {g:.3f} \\pm {g_sigma:.3f}$ m/s², where the simulation used 9.81.
From a terminal, add `--formula "2*pi*sqrt(length/g)"`.
""")

# %% [markdown]
# ## What was assumed, what was learned, what the data cannot tell
#
# **Assumed.** That your bodies obey $\mathbf{F} = m\mathbf{a}$ with equal and opposite pair forces,
# and that every one that matters is in the table. Friction, walls and outside fields all break
# that. You will then get no law, and a sentence on what was seen.
#
# **Learned.** To read the warnings first, then the parts left open, and then which masses are
# determined.
#
# **The data cannot tell** what the force does at distances that your bodies never reached. Every
# result states the range that it covers.
#
# ## Exercises

# %% [markdown] tags=["exercise"]
# **Ride on a body.** Astronomers measure from the Sun or the Earth, both of which accelerate.
# Subtract the position of the first bead from all the others, and run the discovery again.

# %% tags=["solution"]
riding = world.table(velocities=False)
riding[["x", "y"]] -= riding.groupby("time")[["x", "y"]].transform("first")
k2n.discover(riding, seed=seed)

# %% [markdown] tags=["exercise"]
# **Mix up the units.** Give the moons' positions in km and their velocities in km per day, but
# leave the header saying km/s. Would you have noticed?

# %% tags=["solution"]
muddled = moons.copy()
muddled[["vx [km/s]", "vy [km/s]", "vz [km/s]"]] *= 86_400
try:
    k2n.discover(muddled)
except k2n.InputError as error:
    say(f"The table is refused: “{error}”")

# %% [markdown]
# That is the end of the story, which began with [Tycho's sightings](tycho.ipynb) and went round the
# same loop each time: observe, learn a model, interpret it, and test it. Every claim made on the
# way is in [the ledger](ledger.ipynb).
