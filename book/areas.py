# %% [markdown]
# # The pace of an orbit
#
# [The last chapter](ellipse.ipynb) found where Mars goes and ignored when it gets there. Yet every
# row has a date, and a force shows itself only in how a motion changes with time. **What law sets
# the pace of Mars along its ellipse?**
#
# [Li et al. (2021)](references.ipynb#li2021) answer that $r^3\omega^2$ is constant, where
# $\omega = d\theta/dt$ is the angular speed, and they go on from there to Newton's law of gravity.
# We shall reproduce their result. Then we shall test it, and find that the same search holds a
# better law. You need the last chapter, and the idea of a derivative.

# %% tags=["parameters"]
seed = 0
engine = "exhaustive"
data = ""  # No effect here: this chapter is about Kepler's own table.

# %%
import numpy as np
import pandas as pd

from k2n.data import history, kepler_mars
from k2n.figures import mars as figures
from k2n.figures.front import explore_front, plot_front
from k2n.kepler.augment import FOLD_D, angular_speed, best_period, draw_phases, fold, powers
from k2n.kepler.ellipse import read_power_law
from k2n.kepler.network import Network, Split, train
from k2n.pipeline.mars import distance_rows, first_law, search_speed
from k2n.publish.markdown import number
from k2n.publish.page import claim, say, show, show_source, table
from k2n.reference import papers
from k2n.reference.history import (
    AREA_LAW_EXPONENT,
    MARS_ECCENTRICITY_1590,
    MARS_PERIOD_D,
    MARS_SEMI_MAJOR_AXIS_AU,
)
from k2n.reference.solar_system import SUN_GM_AU3_D2
from k2n.symbolic import search
from k2n.symbolic.front import latex

# %% [markdown]
# ## A speed from 28 scattered nights
#
# The obvious way to get a speed is to divide the change in longitude from one row to the next by
# the days between them.

# %%
mars = kepler_mars.load()
gaps_d = mars.day.diff().dropna()
speeds = (mars.longitude_deg.diff() % 360).dropna() / gaps_d

# %%
say(f"""
That gives anything from {speeds.min():.2f}° to {speeds.max():.2f}° a day, most of it nonsense. The
gaps run from {gaps_d.min():.0f} to {gaps_d.max():.0f} days. Across a long one Mars has gone right
round the Sun unseen, and across a middling one we get an average, not the speed at any one place.
""")

# %% [markdown]
# The repair is to *fold* time. Mars repeats its motion every period, so all that matters is a row's
# *phase*: how far through a period it falls, from 0 to 1. Thirteen years of scattered nights become
# one well-covered lap.

# %%
show_source(fold)

# %% [markdown]
# The paper folds on 687 days. A small error in the period grows with every lap, and makes the
# folded rows ragged. So we let the rows sharpen it. For each trial period we take how far Mars is
# ahead of steady motion, fit that with four harmonics, and see how much is left over.

# %%
show_source(best_period)

# %% [markdown]
# The three validation rows, the same as before, have no say in the period.

# %%
before = distance_rows(seed)  # The last chapter's rows, whose x is longitude.
day, seen = mars.day.to_numpy(), ~before.held_out
period_d = best_period(day[seen], mars.longitude_rad.to_numpy()[seen])
rows = Split(x=fold(day, period_d), y=before.x, held_out=before.held_out)

# %%
say(f"""
They choose {period_d:.2f} days, {abs(period_d - MARS_PERIOD_D) * 24:.1f} hours from the modern
{MARS_PERIOD_D}. Now a second network, of the same design as the first, can learn the longitude as a
function of phase.
""")

# %%
longitude = Network(*rows.training, seed)
show(
    figures.training(rows, longitude, "phase", "longitude θ (rad)"),
    "areas-untrained",
    caption="Folded on one period, the 28 rows make a single curve. The network has yet to see it.",
    alt="Dots of longitude climb along a gently bent line, crossing a flat orange line. "
    "Below, the residuals climb in the same way.",
    redraws="li:6",
)

# %%
train(longitude, *rows.training)
errors = rows.errors(longitude)
show(
    figures.training(rows, longitude, "phase", "longitude θ (rad)", steady=2 * np.pi),
    "areas-trained",
    caption="The trained network. Mars does not keep a steady pace: it first falls behind the "
    "dashed line, and then catches up.",
    alt="The orange curve runs through all the dots, shallow at first and steeper later. A lower "
    "panel shows residuals of a few ten-thousandths of a radian.",
    redraws="li:7",
)

# %%
claim(
    "mars_longitude_network",
    errors["validation"],
    title="Validation error of the network for θ(t): no worse than the paper's",
    unit="rad²",
    tolerance=papers.LI_LONGITUDE_MSE["validation"],
    paper=papers.LI_LONGITUDE_MSE["validation"],
    reference=0.0,
    verdict="reproduced by another route",
)

# %% [markdown]
# A smooth curve through the rows is also a check on each of them. One row of the paper's table is
# misdated, and our copy corrects it. Here is how the network sees the date as printed.

# %% tags=["hide-input"]
row = mars.iloc[papers.LI_MISDATED_ROW - 1]
late_d = (np.datetime64(papers.LI_MISDATED_AS) - np.datetime64(row.date_julian)).astype(int)
phases = fold(np.array([mars.day[0], row.day, row.day + late_d]), period_d)[1:]
corrected, printed = np.abs(np.degrees(longitude(phases)) - row.longitude_deg)

# %%
say(f"""
On {papers.LI_MISDATED_AS}, the date printed for row {papers.LI_MISDATED_ROW}, Mars was
{printed:.1f}° from the longitude beside it. On {row.date_julian} it was within
{corrected * 60:.1f}′. One digit of the month had slipped.
""")

# %% [markdown]
# ## The paper's search
#
# This is what the network is for. We can ask it for the longitude 45 minutes before and after any
# moment, which no table can tell us. The difference, over the time between, is the speed there.

# %%
show_source(angular_speed)

# %% [markdown]
# Like the paper, we do this at 28 random phases between 0.1 and 0.9, clear of the ends, where the
# network has rows on one side only. The ellipse of the last chapter gives the distance at each.
#
# The paper then offers the search $r$, $r^2$ and $r^3$ as three separate inputs. We write them $r$,
# $r_2$ and $r_3$, and each has size 1. Those powers are hints from a person; an exercise takes them
# away. As the quantity to explain it offers $\omega$, $\omega^2$ and $\omega^3$. The search that it
# reports is for $\omega^2$, so we start there, with the same operators and sizes as before.

# %%
ellipse = first_law(seed, engine).ellipse
phase = draw_phases(28, seed)
distance_au = ellipse.distance_au(longitude(phase))
omega = angular_speed(longitude, phase, period_d)
front = search_speed(distance_au, omega, engine, seed)
table(
    front.table(),
    "areas-formulas",
    caption=f"The front for $\\omega^2$ in 1/d², from the `{engine}` engine.",
    redraws="li:table6",
)

# %% [markdown]
# As before, we read a formula by its values. A power of $r$ is a straight line on logarithmic axes,
# and `read_power_law` fits that line, whose slope is the exponent.

# %%
short = [entry for entry in front.entries if entry.size <= 4][-1]
short_law = read_power_law(distance_au, short.predict(powers(distance_au)))

# %%
say(rf"""
The paper's law is there. The best formula of size {short.size} is ${latex(short.formula)}$, whose
values go as $r^{{{short_law.exponent:.2f}}}$. Its error is {number(short.error, 2)}, where the
paper has {number(papers.LI_SPEED_FRONT[4])}. The constant depends on which 28 phases happen to be
drawn, so we refit it on many draws and take the mean.
""")

# %%
constants = []
for draw in range(200):
    phases = draw_phases(28, seed + draw)
    x = ellipse.distance_au(longitude(phases)) ** short_law.exponent
    y = angular_speed(longitude, phases, period_d) ** 2
    constants.append(x @ y / (x @ x))  # The least-squares c in y = c x.

# %%
claim(
    "mars_r3_exponent",
    short_law.exponent,
    title="The power of r in the best formula of the paper's size for ω²",
    unit="",
    tolerance=1e-6,
    compared_with="paper",
    paper=papers.LI_SPEED_EXPONENT,
    verdict="reproduced by another route",
)

# %%
claim(
    "mars_r3_omega2",
    np.mean(constants),
    title="The constant of that formula for ω², averaged over draws",
    unit="au³/d²",
    tolerance=0.03 * papers.LI_R3_OMEGA2_AU3_D2,
    compared_with="paper",
    paper=papers.LI_R3_OMEGA2_AU3_D2,
    reference=SUN_GM_AU3_D2,
    verdict="reproduced by another route",
)

# %%
say(f"""
From one draw to the next the constant varies by {np.std(constants) / np.mean(constants):.1%}. That
is odd. The network is good to a few parts in ten thousand, so why should a constant of nature
depend on the nights that we pick?
""")

# %% [markdown]
# ## The audit
#
# A law that says "this is constant" is easy to test: compute the thing along the orbit
# and look. Beside it we put a second candidate, $r^2\omega$.

# %%
lap = np.linspace(0.1, 0.9, 300)
r = ellipse.distance_au(longitude(lap))
speed = angular_speed(longitude, lap, period_d)
swings, steady = r**3 * speed**2, r**2 * speed
show(
    figures.audit(
        longitude(lap),
        {"$r^3ω^2$, the paper's constant": swings, "$r^2ω$": steady},
        papers.LI_R3_OMEGA2_AU3_D2,
    ),
    "areas-audit",
    caption="Only one of these is a constant. Both panels have the same scale.",
    alt="Left, r cubed times omega squared swings by nearly ten per cent either side of its mean "
    "around the orbit. Right, r squared times omega is a flat line.",
)

# %%
say(rf"""
$r^3\omega^2$ runs from {number(swings.min(), 3)} at *aphelion*, the point farthest from the Sun,
to {number(swings.max(), 3)} au³/d² at perihelion, a swing of {np.ptp(swings) / swings.mean():.0%}.
It is a fair approximation, and not a law. $r^2\omega$ varies by {steady.std() / steady.mean():.2%}.

Where did the second candidate come from? From the same search. Look again at the front.
""")

# %% tags=["hide-input"]
inputs = dict(reversed(powers(distance_au).items()))  # Residuals are drawn against the last.
show(
    explore_front(
        front, inputs, omega**2, label="r (au)", unit="1/d²", paper=papers.LI_SPEED_FRONT
    ),
    "areas-front",
    caption="The paper stopped at size 4, marked by the cross. The cliff, and so the highest "
    "score, comes after it. In the live figure, move the slider to compare their residuals.",
    alt="Error against size steps down a little at size 4, where the paper's result is marked, and "
    "then falls steeply at the chosen formula.",
    still=plot_front(front, "1/d²", papers.LI_SPEED_FRONT),
    redraws="li:8",
)

# %%
law = read_power_law(distance_au, front.chosen.predict(powers(distance_au)))
h = np.sqrt(law.factor)

# %%
say(rf"""
The highest score goes to $\omega^2 = {latex(front.chosen.formula)}$, of size {front.chosen.size},
which is {short.error / front.chosen.error:.0f} times more accurate than the paper's formula. Its
values go as $r^{{{law.exponent:.3f}}}$. The paper's own rule for choosing would have picked it, had
its search come upon it. Take the square root:
""")

# %% [markdown]
# $$
# r^2\omega = h, \quad\text{a constant.}
# $$
# <!-- eq:area-law -->
#
# Once more a person must say what the symbols mean. In a short time $dt$ the line from the Sun to
# Mars sweeps a thin triangle of height $r$ and base $r\omega\,dt$, so its area is $h\,dt/2$. This
# is Kepler's second law: equal areas in equal times. To see it, we ask the network where Mars is at
# every tenth of a period. The last slice ends where the first began, one turn on.

# %%
tenths = longitude(np.arange(10) / 10)
tenths = np.append(tenths, tenths[0] + 2 * np.pi)
show(
    figures.sectors(ellipse, tenths),
    "areas-sectors",
    caption=f"Ten spells of {period_d / 10:.0f} days each, timed by the network. Long thin "
    "slices and short wide ones have the same area.",
    alt="The orbit of Mars cut into ten slices that meet at the Sun, narrow where Mars is far and "
    "wide where it is near. The area written in each is nearly the same.",
)

# %% [markdown]
# For a check from outside, one whole period must sweep the whole ellipse, so
# $h = 2\pi a^2\sqrt{1 - e^2}/P$. We take the semi-major axis $a$, the eccentricity $e$ and the
# period $P$ from modern theory.

# %%
claim(
    "mars_area_exponent",
    law.exponent / 2,
    title="The power of r in the chosen formula for ω",
    unit="",
    tolerance=1e-6,
    paper=papers.LI_SPEED_EXPONENT / 2,
    reference=AREA_LAW_EXPONENT,
    verdict="corrected",
)

# %%
a, e = MARS_SEMI_MAJOR_AXIS_AU, MARS_ECCENTRICITY_1590
area_au2 = np.pi * a**2 * np.sqrt(1 - e**2)
claim(
    "mars_area_constant",
    h,
    title="r²ω of Mars, which is constant where the paper's r³ω² is not",
    unit="au²/d",
    tolerance=4e-5,
    reference=2 * area_au2 / MARS_PERIOD_D,
    verdict="corrected",
)

# %% [markdown]
# ### The other two powers of $\omega$
#
# Was $\omega^2$ a fortunate choice? We offer the search each of the paper's three powers in turn,
# with the `exhaustive` engine to save time.

# %%
offered = []
for power in (1, 2, 3):
    chosen = search_speed(distance_au, omega, seed=seed, power=power).chosen
    values = chosen.predict(powers(distance_au))
    implied = read_power_law(distance_au, values).exponent / power
    offered.append((power, chosen, implied))

# %% tags=["hide-input"]
offered = [(f"$\\omega^{n}$", f"${latex(best.formula)}$", best.size, p) for n, best, p in offered]
table(
    pd.DataFrame(offered, columns=["asked for", "chosen", "size", "so ω goes as $r$ to the"]),
    "areas-powers",
    caption="Three searches, and one law.",
)

# %% [markdown]
# All three say that $\omega \propto 1/r^2$. For $\omega$ itself the area law is as short as the
# paper's formula, so it was within the paper's own variables, at the paper's own size.
#
# ## Why one planet cannot give the third law
#
# The paper's formula looks like Kepler's third law, which says that $a^3/P^2$ is the same for every
# planet. The authors themselves warn against reading it so, and they are right: that law compares
# *different orbits*, and this is a table of *one*. We can add why it looks so like it. On one orbit
# [the area law](#eq-area-law) gives $r^3\omega^2 = h^2/r$, which is nearly steady only because $r$
# is. From planet to planet it is $r^3\omega^2$ that stays the same, and $r^2\omega$ that changes:

# %%
planets = history.third_law().head(6)
a_au, mean_omega = planets.distance, 2 * np.pi / planets.period_d

# %% tags=["hide-input"]
between = {"a (au)": a_au, "$a^2ω$": a_au**2 * mean_omega, "$a^3ω^2$": a_au**3 * mean_omega**2}
table(
    pd.DataFrame({"planet": planets.body.str.title(), **between}),
    "areas-planets",
    caption="Kepler's six planets, each with its mean angular speed, in au and days. What is "
    "constant along an orbit differs between orbits, and the reverse.",
)

# %% [markdown]
# So the paper's constant is close to $a^3\omega^2$, which all the planets share. But it takes
# several planets to show that, and the paper had one.
#
# ## What was assumed, what was learned, what the data cannot tell
#
# **Assumed.** That the motion repeats, with a period near 687 days. That the angular speed depends
# on the distance alone. That the first three powers of $\omega$ and $r$ are the things to relate.
#
# **Learned.** [The area law](#eq-area-law) and its constant. Also that the best formula of a given
# size need not be a law, and that plotting a supposed constant is a cheap way to find out.
#
# **The data cannot tell** how the pace changes from one orbit to another, which is the third law.
# And, as before, these rows come from Kepler's theory, which had the area law in it.
#
# ## Exercises

# %% [markdown] tags=["exercise"]
# **Take away the hints.** Search for $\omega$ itself, given only $r$ and the operators `*`, `/` and
# `^`, so that any power is allowed. Use the `exhaustive` engine. Which exponent comes out?

# %% tags=["solution"]
only_r = {"r": distance_au}
plain = search(only_r, omega, operators="*,/,^", max_size=5, transforms=False)
exponent = read_power_law(distance_au, plain.chosen.predict(only_r)).exponent
say(rf"""
The search gives $\omega = {latex(plain.chosen.formula)}$, an exponent of {exponent:.3f}. The area
law needs −2 and the paper's formula −1.5. Without the hints, the wrong law never appears.
""")

# %% [markdown] tags=["exercise"]
# **How wrong would it be for a comet?** Use $r^3\omega^2 = h^2/r$ to find the ratio of its largest
# value to its smallest on an ellipse of eccentricity $e$. Try Mars, and Halley's comet with
# $e = 0.967$.

# %% tags=["solution"]
e = np.array([ellipse.eccentricity, 0.967])
for_mars, for_halley = (1 + e) / (1 - e)
say(f"""
The ratio is that of the greatest distance to the least, $(1 + e)/(1 - e)$. For Mars it is
{for_mars:.3f}, and our curve gave {swings.max() / swings.min():.3f}. For the comet it is
{for_halley:.0f}: nobody would have taken that for a constant.
""")

# %% [markdown] tags=["exercise"]
# **Does the period matter?** Fold on the paper's round 687 days, train a network on all 28 rows,
# and measure $h$ again.

# %% tags=["solution"]
round_phase = fold(mars.day.to_numpy(), FOLD_D)
other = train(Network(round_phase, rows.y, seed), round_phase, rows.y)
other_r = ellipse.distance_au(other(lap))
other_h = np.mean(other_r**2 * angular_speed(other, lap, FOLD_D))
say(f"""
$h$ becomes {other_h:.6f} au²/d, a change of {other_h / steady.mean() - 1:+.2%}, although the period
changed by only {FOLD_D / period_d - 1:+.3%}. The rows late in the lap were also observed several
laps later, so the error of each lap adds up along the curve and tilts it.
""")

# %% [markdown]
# We now have the path and the pace. [The next chapter](newton.ipynb) brings in the other planets,
# and asks what force would produce all three laws.
