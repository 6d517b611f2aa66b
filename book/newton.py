# %% [markdown]
# # Three laws become one
#
# Kepler's laws say *what* the planets do. In August 1684 Edmond Halley went to Cambridge to ask
# Isaac Newton *why*: what path would a planet take, if the Sun drew it with a force that fell off
# as the square of the distance? An ellipse, said Newton at once. He had calculated it, but he could
# not find the paper. Writing it out again turned into the *Principia*.
#
# We have [an ellipse](ellipse.ipynb) and [an area law](areas.ipynb), both found by machine.
# **How do they become an inverse square, and how much of that step can the machine take?** You need
# the chain rule, and acceleration in polar coordinates, which we shall recall when we come to it.

# %% tags=["parameters"]
seed = 0
engine = "exhaustive"
data = ""  # No effect: the data are Kepler's and Newton's own tables.

# %%
import numpy as np
import pandas as pd
import sympy
from scipy import stats

from k2n.data import history
from k2n.figures import newton as draw
from k2n.kepler.augment import powers
from k2n.kepler.ellipse import read_power_law
from k2n.kepler.newton import (
    THETA,
    R,
    acceleration,
    exponent_interval,
    in_distance,
    moon_fall_ft,
    pull,
    triangulation_errors,
)
from k2n.pipeline import mars
from k2n.publish.page import claim, say, show, show_source, table
from k2n.reference import history as modern
from k2n.reference.papers import LI_R3_OMEGA2_AU3_D2
from k2n.reference.solar_system import MASS_RATIOS, SUN_GM_AU3_D2
from k2n.symbolic import search
from k2n.symbolic.front import latex

# %% [markdown]
# ## The third law
#
# One law is still missing, and Mars alone could never give it, because it compares one planet with
# another. Kepler hunted for it for twenty-two years. Here are his six periods $P$
# ([Kepler 1619](references.ipynb#kepler1619)), and his semi-major axes $a$ as Newton lists them.

# %%
bodies = history.third_law()
planets = bodies[bodies.centre == "sun"].set_index("body")
table(
    pd.DataFrame({"$a$ (au)": planets.distance, "$P$ (days)": planets.period_d}).astype(str),
    "newton-planets",
    caption="The whole solar system, as Kepler knew it.",
)

# %% [markdown]
# Outer planets take longer, and not only because they have further to go. We ask the search for
# $P$ in terms of $a$. The periods span a factor of a hundred, so we take each residual as a share
# of its period: a *relative* error. Counted in days, Saturn's residual would swamp the rest. And we
# allow only short formulas, since a long one could pass through any six points.


# %%
def period_law(rows, engine):
    a, period = {"a": rows.distance}, rows.period_d
    options = {"loss": "relative", "max_size": 7, "seed": seed}
    return search(a, period, engine=engine, **options)


fronts = {"sun": period_law(planets, engine)}
fronts["sun"]

# %% [markdown]
# To read a formula as a power, we take its slope on logarithmic axes.

# %%
a_au, period_d = planets.distance.to_numpy(), planets.period_d.to_numpy()
predicted_d = fronts["sun"].chosen.predict({"a": a_au})
exponent = read_power_law(a_au, predicted_d).exponent

# %% tags=["hide-input"]
later = pd.DataFrame(modern.LATER_PLANETS, index=["a", "period_d"]).T
errors = abs(fronts["sun"].chosen.predict(later) / later.period_d - 1)
say(rf"""
The search chooses $P = {latex(fronts["sun"].chosen.formula)}$. That is Kepler's third law,
$P^2 \propto a^3$, but for an excess of {exponent - modern.THIRD_LAW_EXPONENT:.4f} in the exponent,
to which we shall return. For a test on data that it never saw, we can use planets that *he* never
saw. The formula gives the period of Uranus to {errors["Uranus"]:.1%} and of Neptune, three times as
far out as Saturn, to {errors["Neptune"]:.1%}.
""")

# %%
claim(
    "third_law_exponent",
    exponent,
    title="Exponent of the third law, from Kepler's six planets",
    unit="",
    tolerance=0.01,
    reference=modern.THIRD_LAW_EXPONENT,
    verdict="historical",
)

# %% [markdown]
# ### An honest error bar
#
# Is the excess real? The usual recipe fits a straight line to the logarithms, and works out from
# the scatter about it a *standard error*: how far the slope would typically move with a fresh set
# of errors. It expects the truth within 1.96 standard errors, 95 times in 100. Two things are wrong
# with that here.
#
# - **Six points are few.** The line uses up two, so the scatter is judged from four, and may be
#   small by luck. *Student's t distribution* allows for that, and gives a wider factor than 1.96.
# - **The errors are not alike.** The periods are almost exact. The distances come from triangles
#   with the Earth's orbit for a side, and a long thin triangle magnifies an error of angle. The
#   worst distances lie at the ends of the line, which tilts to meet them. So their errors go into
#   the slope and hardly show in the scatter. The cure is to divide each planet's residual
#   by the error that its triangle leads us to expect.

# %%
show_source(triangulation_errors)

# %% [markdown]
# That makes three recipes, each of which gives a slope and the half-width of a 95% interval.


# %%
student = stats.t(df=len(a_au) - 2)
t = student.ppf(0.975)  # 95% of the distribution lies within ±t.


def interval(a, factor, errors=1):
    x, y, weights = np.log(a), np.log(period_d), np.ones(len(a)) / errors
    line, covariance = np.polyfit(x, y, 1, w=weights, cov=True)
    return line[0], factor * np.sqrt(covariance[0, 0])


recipes = {
    "errors alike, 1.96 standard errors": (1.96,),
    "errors alike, Student's t": (t,),
    "weighted, Student's t": (t, triangulation_errors(a_au)),
}

# %% [markdown]
# An error bar is itself a prediction, so we can test it. We *simulate* tables in which the exponent
# is exactly 3/2 and each triangle's angle is wrong by about 2′, and count how often each recipe's
# interval holds the truth.

# %%
planted = 1.5
true_au = (period_d / planets.period_d["Earth"]) ** (1 / planted)
rng = np.random.default_rng(seed)
angle_errors = rng.normal(0, np.radians(2 / 60), (1000, len(a_au)))
simulated = true_au * (1 + angle_errors * triangulation_errors(true_au))

coverage = []
for recipe in recipes.values():
    slopes, widths = np.transpose([interval(a, *recipe) for a in simulated])
    coverage.append(np.mean(abs(slopes - planted) <= widths))

# %% tags=["hide-input"]
bars = {name: interval(a_au, *recipe) for name, recipe in recipes.items()}
bars = pd.DataFrame(bars, index=["slope", "width"]).T
table(
    pd.DataFrame(
        {
            "Kepler's table": bars.apply(lambda bar: "{:.4f} ± {:.4f}".format(*bar), axis=1),
            "holds the truth in": [f"{share:.0%}" for share in coverage],
        }
    ).rename_axis("recipe"),
    "newton-coverage",
    caption=f"Three intervals that each promise 95%, tried on {len(simulated):,} simulated tables.",
)

# %% tags=["hide-input"]
slope, width = bars.iloc[-1]
chance = 2 * student.sf(abs(slope - planted) / width * t)
say(rf"""
Only the last keeps its promise, so the exponent is ${slope:.4f} \pm {width:.4f}$ at 95%. Even that
leaves 3/2 just outside: chance gives so large an excess about once in {1 / chance:.0f} tables. The
usual recipe would have put it {1.96 * (bars.slope.iloc[0] - planted) / bars.width.iloc[0]:.1f}
standard errors away, and called it a discovery. The fault is in the distances: Kepler has Saturn at
{a_au[-1]:.2f} au, where today we have {modern.SATURN_SEMI_MAJOR_AXIS_AU:.2f}, and Mercury at
{a_au[0]:.3f} for {modern.MERCURY_SEMI_MAJOR_AXIS_AU:.3f}. Both errors steepen the line.
""")

# %% [markdown]
# ### Is it only the Sun?
#
# By Newton's day the telescope had shown four moons round Jupiter and five round Saturn, and
# he tabulates them at the start of Book III ([Newton 1687](references.ipynb#newton1687); Saturn's
# were added in a later edition). We run the same search on each family, with the `exhaustive`
# engine to save time. We do not know how the moons' errors differ, so we count them alike.
# `exponent_interval` is the second recipe above, or the third if it is given errors.

# %%
families = dict(list(bodies.groupby("centre", sort=False)))
slopes = {"sun": exponent_interval(a_au, period_d, triangulation_errors(a_au))}
for centre in ("jupiter", "saturn"):
    moons = families[centre]
    fronts[centre] = period_law(moons, "exhaustive")
    slopes[centre] = exponent_interval(moons.distance, moons.period_d)

# %%
table(
    pd.DataFrame(
        {
            "centre": centre.capitalize(),
            "$P$ (days)": f"${latex(fronts[centre].chosen.formula, 4)}$",
            "$a$ in": rows.unit.iloc[0],
            "slope of the data, at 95%": "{:.4f} ± {:.4f}".format(*slopes[centre]),
        }
        for centre, rows in families.items()
    ),
    "newton-families",
    caption="The formula that the search chose for each family.",
)

# %%
show(
    draw.third_law(bodies, fronts),
    "newton-third-law",
    caption="One law in three families. On logarithmic axes each lies on a straight line of slope "
    "3/2. The lines are the formulas that the search chose. The moons are numbered outwards, as "
    "Newton lists them.",
    alt="Three panels of period against distance: six planets, four moons of Jupiter and five of "
    "Saturn. In each, the points lie on a rising straight line.",
)

# %% [markdown]
# The exponent is the same each time, so whatever the Sun does to its planets, Jupiter and Saturn
# do to their moons. The constant is different each time. Part of that is only the change of unit,
# but part belongs to the central body, and the first exercise uses it to weigh Jupiter.
#
# ## From motion to acceleration
#
# Now comes a step that no search proposed. Kepler thought that a planet had to be pushed *along*
# its path. Newton held that a body left alone moves in a straight line, so that what needs
# explaining is the *acceleration*. In polar coordinates its outward and sideways parts are
#
# $$
# a_r = \ddot r - r\omega^2, \qquad a_\theta = \frac{1}{r}\frac{d}{dt}\bigl(r^2\omega\bigr).
# $$
# <!-- eq:polar-acceleration -->
#
# Here $\ddot r$ is $d^2r/dt^2$. The first law gives $r$ in terms of $\theta$, and the second gives
# $\omega = d\theta/dt$. By the chain rule, $d/dt = \omega\, d/d\theta$, so we can take every
# derivative that we need. SymPy, a library that does algebra with symbols, will do it for us.

# %%
show_source(acceleration)

# %% [markdown]
# We give it the two formulas just as the searches left them, with their decimals. Nothing here
# says that one is an ellipse or that the other is about areas. `pull` calls `acceleration`, then
# solves the orbit for $\theta$ and substitutes, so that the outward part is a formula in $r$ alone.

# %%
first_law = mars.first_law(seed, engine)  # From the chapter on the shape.
area_law = mars.area_law(seed, engine)  # From the chapter on the pace.
found_r = first_law.front.chosen.formula.subs("theta", THETA)
found_omega = sympy.sqrt(area_law.front.chosen.formula.subs(powers(R)))
found_outward, found_sideways = pull(found_r, found_omega)
strength, power = (-found_outward).as_coeff_exponent(R)

# %%
say(rf"""
From the `{engine}` engine's $r = {latex(found_r)}$ and $\omega = {latex(found_omega)}$ it follows
that

$$a_\theta = {latex(found_sideways)}, \qquad a_r = {latex(found_outward)}.$$

There it is: an acceleration that points **exactly at the Sun** and falls off as
**exactly $1/r^2$**.
""")

# %%
claim(
    "mars_force_exponent",
    float(power),
    title="The power of r in the acceleration that the two formulas found for Mars imply",
    unit="",
    tolerance=1e-6,
    paper=modern.GRAVITY_EXPONENT,
    reference=modern.GRAVITY_EXPONENT,
    verdict="reproduced by another route",
)

# %% [markdown]
# To see *why*, we write the first formula as a textbook would, with letters for its constants.

# %%
ell, e, h, c = sympy.symbols("ell e h c", positive=True)
orbit = ell / (1 + e * sympy.cos(THETA))  # θ now counts from perihelion.

# %% [markdown]
# ### The short cut
#
# [Li et al. (2021)](references.ipynb#li2021) found $r^3\omega^2 = c$. On a circle the acceleration
# is $r\omega^2$, which is then $c/r^2$: an inverse square, in one line. But Mars is not on a
# circle. What does that rule really imply on the ellipse?

# %%
short_cut = acceleration(orbit, omega=sympy.sqrt(c / R**3))

# %% tags=["hide-input"]
found = {ell: first_law.semi_latus_rectum_au, e: first_law.eccentricity, c: LI_R3_OMEGA2_AU3_D2}
angles = np.linspace(0, 2 * np.pi, 361)
outward_size, sideways_size = (sympy.lambdify(THETA, a.subs(found))(angles) for a in short_cut)
say(rf"""
$$a_r = {sympy.latex(short_cut[0])}, \qquad a_\theta = {sympy.latex(sympy.factor(short_cut[1]))}.$$

The sideways part is not zero: this acceleration misses the Sun by up to
{np.degrees(np.arctan(sideways_size / outward_size)).max():.1f}°. Nor is the outward part an inverse
square. The short cut reaches the right law because two errors cancel. Its rule for $\omega$ is only
approximate, and it leaves out $\ddot r$.
""")

# %% [markdown]
# ### Newton's way
#
# The exact rule is the area law, $r^2\omega = h$. We use that, and then have SymPy trade the angle
# for the distance.

# %%
outward, sideways = acceleration(orbit, omega=h / R**2)
law = in_distance(outward, orbit)

# %%
say(rf"""
$$a_\theta = {sympy.latex(sideways)}, \qquad a_r = {sympy.latex(law)}.$$

The area law makes the acceleration point at the Sun, and the ellipse makes it an inverse square.
The angle has vanished, and so has the eccentricity: the pull depends on where the planet is, and
not at all on the shape of its orbit.
""")

# %% tags=["hide-input"]
drawn = {ell: 1, e: sympy.Rational(2, 5), h: 1, c: 1}
rules = {"$r^3ω^2$ constant": short_cut, "$r^2ω$ constant": (outward, sideways)}
show(
    draw.acceleration_arrows(
        orbit.subs(drawn), {rule: [a.subs(drawn) for a in parts] for rule, parts in rules.items()}
    ),
    "newton-arrows",
    caption="Only the area law makes every acceleration point at the Sun. The eccentricity is "
    "exaggerated to 0.4, and the dotted lines extend the arrows.",
    alt="Two copies of an ellipse with arrows pointing inward. On the left the arrows' lines miss "
    "the Sun. On the right they all meet at it, and the nearest arrows are much the longest.",
)

# %% [markdown]
# ## Weighing the Sun with the data of 1609
#
# Today we write that acceleration as $GM/r^2$, where $M$ is the mass of the Sun and $G$ the
# constant of gravitation. So
#
# $$
# GM = \frac{h^2}{\ell},
# $$
# <!-- eq:gm-from-orbit -->
#
# and we have its value already: it is the constant in the acceleration that came from the two
# found formulas.

# %%
gm = float(strength)
claim(
    "sun_gm_from_mars",
    gm,
    title="The Sun's GM from Kepler's positions of Mars",
    unit="au³/d²",
    tolerance=1e-3 * SUN_GM_AU3_D2,
    paper=LI_R3_OMEGA2_AU3_D2,
    reference=SUN_GM_AU3_D2,
    verdict="corrected",
)

# %% tags=["hide-input"]
gm_each = 4 * np.pi**2 * planets.distance**3 / planets.period_d**2
say(rf"""
That is {abs(gm / SUN_GM_AU3_D2 - 1):.3%} from the value that guides spacecraft. The paper's
constant, read as $GM$, is {abs(LI_R3_OMEGA2_AU3_D2 / SUN_GM_AU3_D2 - 1):.2%} from it.

So far this is a fact about Mars; each planet might have a $GM$ of its own. Here the third law comes
in. An ellipse has the area $\pi a \sqrt{{a\ell}}$, swept out at the rate $h/2$, so
$h^2/\ell = 4\pi^2 a^3/P^2$. The third law says precisely that **this number is the same for every
planet**, and in Kepler's table all six are within {abs(gm_each / gm - 1).max():.1%} of ours. Put at
the same distance, tiny Mercury and giant Jupiter would have the same acceleration, just as light
and heavy stones do on the Earth.
""")

# %% [markdown]
# ## The Moon and the apple
#
# The boldest step is the last. Is the pull that holds the Moon the same thing as *weight*? The Moon
# is 60 Earth radii away, so by the inverse square it should fall $60^2$ times more gently than a
# stone. Distance fallen grows as the square of the time. So the Moon should fall as far in a
# *minute* as a stone does in a *second*. We use Newton's own figures, in Paris feet of
# about 32.5 cm.

# %%
show_source(moon_fall_ft)

# %%
figures = history.moon_test()
moon_ft, stone_ft = moon_fall_ft(figures)

# %% tags=["hide-input"]
measured_ft = figures["stone_fall_ft"]
one_radius_out = moon_fall_ft(figures | {"distance_earth_radii": 61})[1]
say(f"""
The Moon falls {moon_ft:.3f} feet in a minute. Allowing for the Sun's disturbance, a stone should
then fall **{stone_ft:.3f}** feet in a second. Huygens's pendulums in Paris gave
**{measured_ft:.3f}**. So the pull that holds the Moon is ordinary weight, weakened by distance.

The last digits are too good to be true. With the Moon at 61 radii in place of 60 the prediction
would be {one_radius_out:.1f} feet, and the estimates that Newton quotes differ by about that much.
The test is really good to a few per cent. That is ample: if gravity fell off as $1/r$, the stone
would drop {moon_fall_ft(figures, exponent=1)[1]:.2f} feet, and as $1/r^3$,
{moon_fall_ft(figures, exponent=3)[1]:.0f}.
""")

# %%
claim(
    "moon_test_fall",
    stone_ft,
    title="A stone's fall in one second, predicted from the Moon",
    unit="Paris feet",
    tolerance=0.01 * measured_ft,
    reference=measured_ft,
    verdict="historical",
)

# %% [markdown]
# ## Who did what?
#
# The first paper's main point is easy to lose among its formulas. A network can predict, and a
# search can turn the prediction into an equation. But the equation does not say which quantities
# are worth relating, or why they are related. Those *concepts* came from people, and each one
# decided what the machine was asked next.

# %%
table(
    pd.DataFrame(
        [
            ("Positions about the Sun", "fitted two orbits", "put the Sun at the centre"),
            ("First law", r"found $r(\theta)$", r"chose $r$ and $\theta$; saw an ellipse in it"),
            ("Second law", r"found $\omega(r)$", r"thought of $\omega$; saw equal areas"),
            ("Third law", "found $P(a)$", "thought of comparing planets"),
            ("Inverse square", "did the calculus", "saw that acceleration is what needs a cause"),
            ("Force and mass", "nothing", "invented both, and made the pull mutual"),
            ("Universal gravity", "did the arithmetic", "guessed that the Moon is falling"),
        ],
        columns=["step", "the machine", "a person"],
    ),
    "newton-who",
    caption="The machine found the formulas; people supplied the concepts.",
)

# %% [markdown]
# ## What was assumed, what was learned, what the data cannot tell
#
# **Assumed.** The Sun stands still, each planet moves as if it were alone, and the two formulas
# found for Mars are exact.
#
# **Learned.** The three laws are one. The second gives the direction of the acceleration, the first
# its fall with distance, and the third that its strength is the same for all planets. The same law
# holds round Jupiter, Saturn and the Earth.
#
# **The data cannot tell** $G$ from $M$, since only their product appears. Nor do they show any
# *force*: no planet's own mass entered, and nothing here says that Mars pulls back on the Sun.
#
# ## Exercises

# %% [markdown] tags=["exercise"]
# **Weigh Jupiter.** Seen from the Sun, Jupiter's radius spans about 19 seconds of arc. Turn its
# moons' distances into au, and find how many Jupiters would balance the Sun.

# %% tags=["solution"]
radius_au = np.radians(19 / 3600) * planets.distance["Jupiter"]
moons = families["jupiter"]
moons_au = radius_au * moons.distance
gm_jupiter = np.mean(4 * np.pi**2 * moons_au**3 / moons.period_d**2)
say(f"""
The Sun weighs about {round(gm / gm_jupiter, -1):.0f} Jupiters; the modern figure is
{1 / MASS_RATIOS["jupiter"]:.0f}. Distances enter cubed, so the whole gap is an error of only
{1 - (gm_jupiter / gm / MASS_RATIOS["jupiter"]) ** (1 / 3):.0%} in the sizes of the moons' orbits.
""")

# %% [markdown] tags=["exercise"]
# **Other orbits, other laws.** Was the inverse square built into our calculus? Keep the area law,
# and try an ellipse with the Sun at its *centre*, a spiral, and a circle that runs through the Sun.

# %% tags=["solution"]
others = {
    "centred ellipse": ell / sympy.sqrt(1 - e**2 * sympy.cos(THETA) ** 2),
    "spiral": ell * sympy.exp(THETA / 10),
    "circle through the Sun": ell * sympy.cos(THETA),
}
laws = [
    (name, shape, in_distance(acceleration(shape, h / R**2)[0], shape))
    for name, shape in others.items()
]
laws = pd.DataFrame(laws, columns=["orbit", "$r$", "$a_r$"])
table(laws, "newton-others", caption="Each orbit demands its own law.")

# %% [markdown] tags=["solution"]
# They give $r$, $1/r^3$ and $1/r^5$, all of which are in Book I of the *Principia*. The inverse
# square came from Mars.

# %% [markdown]
# Force and mass are the row of the table where the machine did nothing. To give it a chance at
# them we need bodies that pull on *each other*, and so we leave Mars for
# [the whole solar system](ephemeris.ipynb).
