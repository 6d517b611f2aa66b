# %% [markdown]
# # The shape of an orbit
#
# Kepler spent the better part of five years on the shape of one orbit. He tried circles, then
# circles with an equant, then an egg, before he came to the ellipse. **Can a machine that has never
# heard of an ellipse find one in his numbers?**
#
# [Li et al. (2021)](references.ipynb#li2021) say that it can, and they mean something larger by it.
# Science as it is usually taught goes round a loop: observe, *guess a hypothesis*, predict, test.
# The guess is the step that cost Kepler his years. Their thesis is that the loop can be made
# **hypothesis-free**, with two moves in place of the guess. A neural network learns to *predict*
# the data. A search through formulas then *explains* the network. People still say what the
# formula means.
#
# We follow their steps, with other tools ([every departure is listed](departures.ipynb)), and the
# same two moves will carry us through the rest of the book. You need polar coordinates and the idea
# of a least-squares fit, and nothing about networks.

# %% tags=["parameters"]
seed = 0
engine = "exhaustive"
data = ""  # No effect here: the data are Kepler's and Tycho's own.

# %%
import erfa
import numpy as np
import pandas as pd
import sympy

from k2n.arrays import rms
from k2n.data import history, kepler_mars
from k2n.figures import mars as figures
from k2n.figures.front import explore_front, plot_front
from k2n.kepler.augment import one_turn
from k2n.kepler.ellipse import read_ellipse
from k2n.kepler.network import Network, Split, gauss_newton_goal, perceptron, train, train_adam
from k2n.kepler.orbits import equant
from k2n.kepler.sightings import fit_free_orbit, fit_sightings, free_shape
from k2n.pipeline.mars import DISTANCE_SEARCH, search_distance
from k2n.publish.markdown import number
from k2n.publish.page import claim, say, show, show_source, table
from k2n.reference import papers
from k2n.reference.history import MARS_ECCENTRICITY_1590, MARS_SEMI_MAJOR_AXIS_AU
from k2n.symbolic.front import NEAR_BEST, latex

# %% [markdown]
# ## Twenty-eight rows
#
# In the *Astronomia Nova*, [Kepler (1609)](references.ipynb#kepler1609) lists where
# Mars stood on 28 nights, as seen from the Sun. Each row gives a longitude $\theta$ and a distance
# $r$, in units of the Earth's mean distance from the Sun, the astronomical unit (au).

# %%
mars = kepler_mars.load()

# %% tags=["hide-input"]
headings = {"date_julian": "date", "longitude_deg": "θ (°)", "distance_au": "r (au)"}
first_rows = mars.head().astype(str).rename(columns=headings)[list(headings.values())]
table(first_rows, "ellipse-rows", caption="The first five of Kepler's 28 rows. Dates are Julian.")

# %%
show(
    figures.positions(mars),
    "ellipse-positions",
    caption="The distance of Mars from the Sun varies, but the eye cannot tell by what rule. Each "
    "year labels the rows nearest to it.",
    alt="Twenty-eight red dots in a ring around the Sun. They lie outside a dashed circle on the "
    "upper left and inside it on the lower right.",
)

# %% [markdown]
# The ring is off centre. Whether it is a circle, an egg or an ellipse is a matter of a few parts in
# a thousand, which is less than the width of a dot.
#
# ## First move: a network that predicts
#
# A *neural network* is a function with a great many adjustable numbers, its *weights*. It is built
# of *units*. Each unit takes a weighted sum of its inputs, adds a constant, and bends the result
# with the S-shaped function $\tanh$. Ours feeds one number to a *layer* of 100 units, their outputs
# to a second such layer, and takes a weighted sum of those. With suitable weights it can follow any
# smooth curve, so choosing it says almost nothing about the orbit.

# %%
show_source(perceptron)

# %% [markdown]
# `Network` wraps these layers so that they take and give numbers in the units of our data, and
# sets the first weights so that the output starts flat.
#
# As in the paper, the network learns from 25 *training* rows. Three *validation* rows are kept
# back, to see whether it has learned the curve or merely the dots. We count longitude on from the
# first row through one full turn, so that it does not jump back to zero on the way.

# %%
longitude_rad = one_turn(mars.longitude_rad.to_numpy())
rows = Split.of(longitude_rad, mars.distance_au.to_numpy(), seed=seed)
network = Network(*rows.training, seed)
show(
    figures.training(rows, network, "longitude θ (rad)", "distance r (au)"),
    "ellipse-untrained",
    caption="Before training the network knows nothing but the mean distance.",
    alt="Dots of distance against longitude rise, fall and rise again, past a flat orange line. "
    "Below, the residuals trace the same wave.",
    redraws="li:3",
)

# %% [markdown]
# *Training* moves the weights until the curve meets the rows. The quantity that it lowers, the
# *loss*, is here the mean of the squared residuals. The paper uses *Adam*
# ([Kingma and Ba 2015](references.ipynb#kingma2015)), the usual way to train a network: find the
# slope of the loss in every weight, take a small step downhill, scaled by the recent slopes, and
# repeat. One pass through all the rows is an *epoch*. We run the first part of such a training.

# %%
show_source(train_adam)

# %%
by_adam = Network(*rows.training, seed, flat=False)
by_adam = train_adam(by_adam, *rows.training, epochs=10_000)

# %% [markdown]
# With so few rows there is a quicker way, the *Gauss-Newton* method. A small shift $\delta$ of the
# weights changes the outputs by about $J\delta$, where the *Jacobian* $J$ holds the slope of each
# row's output in each weight. We want that change to be $d$, what the rows still lack. There are
# far more weights than rows, so many shifts would do. We take the one that makes
# $|d - J\delta|^2 + \lambda|\delta|^2$ least:
#
# $$
# \delta = J^\mathsf{T}\bigl(JJ^\mathsf{T} + \lambda I\bigr)^{-1} d.
# $$
#
# A larger $\lambda$ gives a smoother curve, which follows the rows less closely. It stands for the
# noise in the rows, and we take the value under which they are most probable.

# %%
show_source(gauss_newton_goal)

# %% [markdown]
# The network is not quite linear in its weights, so `train` goes only as far towards that goal as
# helps, works out $J$ afresh, and repeats.

# %%
network = train(network, *rows.training)

# %% tags=["hide-input"]
epochs, steps = len(by_adam.loss_curve), len(network.loss_curve)
curves = {f"Adam, stopped\nat {epochs:,}": by_adam.loss_curve, "Gauss-Newton": network.loss_curve}
show(
    figures.loss_curves(curves, (papers.LI_EPOCHS, papers.LI_DISTANCE_MSE["training"])),
    "ellipse-losses",
    caption=f"Two ways to train. Adam's curve is only the first {epochs / papers.LI_EPOCHS:.0%} of "
    f"the paper's {papers.LI_EPOCHS:,} epochs; the dot is the error that it reports at their end.",
    alt="Training error against step, on logarithmic axes. One curve plunges within a few dozen "
    "steps and levels off. Adam's takes thousands of steps to get as low, and spikes often.",
)

# %%
show(
    figures.training(rows, network, "longitude θ (rad)", "distance r (au)"),
    "ellipse-trained",
    caption="After Gauss-Newton the network passes through the rows that it saw, and through the "
    "three that it did not.",
    alt="The orange curve now runs through every dot. A lower panel shows residuals of about one "
    "ten-thousandth of an astronomical unit or less, alike for training and validation rows.",
    redraws="li:4",
)

# %% tags=["hide-input"]
errors = rows.errors(network)
weights = sum(layer.numel() for layer in network.parameters())

# %%
say(f"""
The mean squared error on the three unseen rows is {number(errors["validation"], 2)} au², against
the paper's {number(papers.LI_DISTANCE_MSE["validation"])}. On the training rows ours is
{number(errors["training"], 2)} and theirs {number(papers.LI_DISTANCE_MSE["training"])}: their
network follows even the small slips in Kepler's arithmetic, which does not help it between the
rows.

Adam gets there too, but its loss keeps jumping back up. Where we stopped it, its error on the
unseen rows is {number(rows.errors(by_adam)["validation"], 2)} au², a figure that depends much on
whether it stops on a spike. We keep Gauss-Newton, whose {steps} steps take far less time and come
to rest.

We can now predict the distance of Mars at any longitude. But we have swapped 28 rows for
{weights:,} weights, and we understand the orbit no better than before.
""")

# %%
claim(
    "mars_distance_network",
    errors["validation"],
    title="Validation error of the network for r(θ): no worse than the paper's",
    unit="au²",
    tolerance=papers.LI_DISTANCE_MSE["validation"],
    paper=papers.LI_DISTANCE_MSE["validation"],
    reference=0.0,
    verdict="reproduced by another route",
)

# %% [markdown]
# ## Second move: a search that explains
#
# *Symbolic regression* looks for a formula that fits a table. The paper gives it 1,000 points drawn
# from the network, and lets it build with $\theta$, constants, $+$, $\times$, $/$ and $\cos$.
#
# A longer formula can always fit better, so each has a *size*. A variable, a constant, a sum and a
# product count 1 each, a division 2 and a cosine 4. A formula's *error* is the root mean square
# (RMS) of its residuals. The search returns the best formula of each size that beats all smaller
# ones. That list is the *Pareto front*.
#
# The paper's search is *TuringBot*, a commercial program that makes random changes to a formula
# and grows ever less willing to keep a bad one. This book has two open search programs, or
# *engines*, instead. `exhaustive` writes down every short formula and fits the constants of each by
# least squares. `pysr` [(Cranmer 2023)](references.ipynb#cranmer2023) keeps many formulas, changes
# and mixes them at random, and drops the worst. Neither is told what to look for.
#
# Both borrow an old habit of people who plot data by hand: if $y$ is not simple, look at $1/y$ or
# $\log y$. They try all three, turn the results back into formulas for $y$, and judge them on $y$.
# We shall ask below how much these *transforms* helped.

# %%
theta = np.random.default_rng(seed).uniform(rows.x.min(), rows.x.max(), 1000)
distance_au = network(theta)
front = search_distance(theta, distance_au, engine, seed)
table(
    front.table(),
    "ellipse-formulas",
    caption=f"The front for $r$ in au, from the `{engine}` engine, which was allowed sizes up to "
    f"{DISTANCE_SEARCH['max_size']}.",
    redraws="li:table2",
)

# %% [markdown]
# Which row is the law? Accuracy alone would pick the longest that we happened to allow. Both of
# our papers look for a *cliff*, where a little more size buys a great deal of accuracy. They score
# each row against the one before it:
#
# $$
# \text{score} = \frac{\ln(\text{previous error} / \text{error})}
#                     {\text{size} - \text{previous size}}.
# $$
# <!-- eq:score -->

# %% tags=["hide-input"]
contenders = [row for row in front.entries if row.error <= NEAR_BEST * front.entries[-1].error]
say(f"""
A crude formula can score well merely by beating a cruder one. So we add a condition of our own:
only formulas whose error is **within a factor of {NEAR_BEST:.0f}** of the smallest on the front may
compete, and the highest score among those is chosen. Here that admits {len(contenders)} of the
{len(front.entries)} rows.
""")

# %%
show(
    explore_front(
        front,
        {"theta": theta},
        distance_au,
        label="longitude θ (rad)",
        unit="au",
        paper=papers.LI_DISTANCE_FRONT,
    ),
    "ellipse-front",
    caption="The error falls off two cliffs: one at the plain cosine, and one at the ellipse. "
    "The crosses are the paper's results, and the bars are the scores. In the live figure, point "
    "at a dot to read its formula, and move the slider to see its residuals.",
    alt="Error against size falls in steps from a tenth of an astronomical unit to about a "
    "ten-thousandth, with the largest steps where the cosine and then the ellipse appear.",
    still=plot_front(front, "au", papers.LI_DISTANCE_FRONT),
    redraws="li:5",
)

# %%
say(rf"""
By [this rule](#eq-score) we choose a formula of size {front.chosen.size},

$$
r = {latex(front.chosen.formula)},
$$

with an error of {number(front.chosen.error, 3)} au. The paper's choice has an error of
{number(papers.LI_DISTANCE_FRONT[papers.LI_ELLIPSE_SIZE])} au and size {papers.LI_ELLIPSE_SIZE},
since it is written with one constant more than it needs.
""")

# %% [markdown]
# ## Reading the formula
#
# Here a person must step in. The *conics* are the curves cut from a cone: circle, ellipse, parabola
# and hyperbola. Someone who knows them will recognise one with the Sun at a focus,
#
# $$
# r = \frac{\ell}{1 + e\cos(\theta - \varpi)},
# $$
# <!-- eq:ellipse -->
#
# which is an ellipse if the eccentricity $e$ is below 1. Here $\varpi$ is the longitude of
# perihelion, the point nearest the Sun, and $\ell$, the *semi-latus rectum*, is the distance a
# quarter of a turn from there.
#
# One formula can be spelled in many ways, so we read it by its values and not by its text. On a
# conic, $1/r$ is a constant plus multiples of $\cos\theta$ and $\sin\theta$, and a linear fit finds
# all three. If the formula were no conic, the fit would leave a *misfit*.

# %%
show_source(read_ellipse)

# %%
ellipse = read_ellipse(theta, front.chosen.predict({"theta": theta}))

# For comparison, the best plain cosine: r = a + b cos θ + c sin θ.
wave = np.column_stack([np.ones_like(theta), np.cos(theta), np.sin(theta)])
a, b, c = np.linalg.lstsq(wave, distance_au, rcond=None)[0]
show(
    figures.orbit(mars, ellipse, lambda angle: a + b * np.cos(angle) + c * np.sin(angle)),
    "ellipse-orbit",
    caption="Kepler's first law. The plain cosine misses his distances in a wave that repeats "
    "twice a turn. The ellipse leaves no such pattern.",
    alt="Left, an ellipse through all 28 positions with the Sun off its centre. Right, the "
    "residuals of the cosine form a large double wave while those of the ellipse lie along zero.",
)

# %%
say(rf"""
The formula departs from [an ellipse](#eq-ellipse) by {number(ellipse.misfit_au, 1)} au,
with $\ell$ = {ellipse.semi_latus_rectum_au:.5f} au, $e$ = {ellipse.eccentricity:.5f} and
$\varpi$ = {number(ellipse.perihelion_longitude_deg)}°. The paper has
{papers.LI_SEMI_LATUS_RECTUM_AU} au, {papers.LI_ECCENTRICITY:.5f} and
{number(papers.LI_PERIHELION_LONGITUDE_DEG)}°. Kepler's own eccentricity was
{papers.KEPLER_ECCENTRICITY}; modern theory gives {MARS_ECCENTRICITY_1590:.4f} for his day.
""")

# %%
claim(
    "mars_conic_misfit",
    ellipse.misfit_au,
    title="The formula found for r(θ) is a conic about the Sun: its distance from one",
    unit="au",
    tolerance=1e-9,
    reference=0.0,
    verdict="reproduced by another route",
)

# %%
claim(
    "mars_eccentricity",
    ellipse.eccentricity,
    title="Eccentricity of Mars, against Kepler's own",
    unit="",
    tolerance=1.5e-4,
    paper=papers.LI_ECCENTRICITY,
    reference=papers.KEPLER_ECCENTRICITY,
    verdict="reproduced by another route",
)

# %%
claim(
    "mars_semi_latus_rectum",
    ellipse.semi_latus_rectum_au,
    title="Semi-latus rectum of Mars",
    unit="au",
    tolerance=3e-4,
    compared_with="paper",
    paper=papers.LI_SEMI_LATUS_RECTUM_AU,
    reference=MARS_SEMI_MAJOR_AXIS_AU * (1 - MARS_ECCENTRICITY_1590**2),
    verdict="reproduced by another route",
)

# %% [markdown]
# ### Did $1/r$ give the game away?
#
# Turn [the ellipse equation](#eq-ellipse) upside down and it is a plain cosine, one of the easiest
# formulas to find. We try $1/y$ in every search, whatever the problem, but it happens to suit a
# conic perfectly. So here is the search again, asked for $r$ alone, as the paper's was.


# %%
fronts = {
    (name, transforms): search_distance(
        theta,
        distance_au,
        engine=name,
        seed=seed,
        transforms=transforms,
    )
    for name in dict.fromkeys(["exhaustive", engine])
    for transforms in (False, True)
}

# %% tags=["hide-input"]
outcomes = []
for (name, transforms), each in fronts.items():
    best, asked = each.chosen, "$r$, $1/r$, $\\log r$" if transforms else "$r$"
    is_conic = read_ellipse(theta, best.predict({"theta": theta})).misfit_au < 1e-9
    outcomes.append(
        (name, asked, f"${latex(best.formula)}$", best.error, "yes" if is_conic else "no")
    )
table(
    pd.DataFrame(outcomes, columns=["engine", "asked for", "chosen", "error (au)", "a conic?"]),
    "ellipse-engines",
    caption="The search without and with the transforms. A build with `pysr` shows both engines.",
)

# %% [markdown]
# The `exhaustive` engine needs no help: the ellipse is short, so it comes up in its turn. PySR is
# another matter. Asked for $r$ alone, and given the few seconds that we allow it, it usually stops
# at the plain wave $a + b\cos(\theta + \varphi)$. That fits to a few parts in a thousand, and the
# ellipse, with its cosine *underneath* a fraction bar, is no small change away. So PySR's success
# here owes much to a lucky match between our habit and this law. The paper reports the ellipse from
# a search for $r$ itself.
#
# ## A prediction: Mars is brightest in August
#
# A formula says things that nobody put into it. Mars comes closest to us when the Earth passes
# between it and the Sun, at an *opposition*, and closest of all if that happens at its perihelion.
# The Earth has each longitude on the same date every year, and Kepler's table of oppositions tells
# us which date goes with which longitude.

# %%
oppositions = history.oppositions()
# Dates go round in a circle, so we interpolate them as points on one.
dates = np.exp(2j * np.pi * oppositions.day / 365.25)
perihelion_deg = ellipse.perihelion_longitude_deg
date = np.interp(perihelion_deg, oppositions.longitude_deg, dates, period=360)
days_into_year = np.angle(date) / (2 * np.pi) % 1 * 365.25

# %% tags=["hide-input"]
julian = pd.Timestamp("2000-01-01") + pd.Timedelta(days=days_into_year)
gregorian = julian + pd.Timedelta(days=history.GREGORIAN_LEAD_D)
years = ", ".join(map(str, papers.LI_CLOSEST_OPPOSITION_YEARS))
earliest, latest = papers.LI_CLOSEST_OPPOSITION_AUGUST_DAYS
say(f"""
The Earth passes the longitude of Mars's perihelion about {julian.day} {julian:%B} in Kepler's
calendar, which is {gregorian.day} {gregorian:%B} in ours. The paper lists the closest oppositions
of five centuries, those of {years}. All fall between {earliest} and {latest} August.
""")

# %%
claim(
    "mars_perihelion",
    ellipse.perihelion_longitude_deg,
    title="Longitude of Mars's perihelion, which the Earth passes in August",
    unit="°",
    tolerance=0.2,
    compared_with="paper",
    paper=papers.LI_PERIHELION_LONGITUDE_DEG,
    verdict="reproduced by another route",
)

# %% [markdown]
# ## Too good to be true?
#
# Tycho's instruments were good to a minute or two of arc, yet these rows lie on an ellipse to about
# one part in ten thousand. That should make us suspicious. A modern theory of the planets
# ([Simon et al. 1994](references.ipynb#simon1994)) can say how far Mars really was from the Sun on
# those 28 nights. Do the rows agree better with the real Mars, or with an ellipse?

# %%
MARS = 4  # The fourth planet.
real = erfa.plan94(history.FIRST_DAY_JD, mars.day.to_numpy(), MARS)
real_au = np.linalg.norm(real["p"], axis=1)
from_real = rms(mars.distance_au - real_au)
from_ellipse = rms(mars.distance_au - ellipse.distance_au(mars.longitude_rad))

# %%
say(f"""
They miss the real Mars by {number(from_real, 2)} au and the ellipse by {number(from_ellipse, 2)}
au, {from_real / from_ellipse:.1f} times less. Measurements of the real Mars could not follow an
ellipse better than Mars itself does. These rows are not observations: Kepler *computed* them from
his finished theory, as the historian [Donahue (1988)](references.ipynb#donahue1988) showed.

So the machine has recovered Kepler's ellipse from Kepler's output. That is a fair test of the
method, which was not told the shape, but it is no evidence about Mars. The evidence is in
[Tycho's sightings](tycho.ipynb), and there we handed the ellipse to the fit.
""")

# %% [markdown]
# ## The ellipse from Tycho's sightings
#
# Can we have both, real observations and no shape supplied? The sightings hold no distances, so we
# first need a model that predicts them, as the network did for the table. We let Mars follow *any*
# smooth closed path at *any* pace. With $M$ an angle that grows steadily by $2\pi$ in each period,
# we write its position $z = x + iy$ as
#
# $$
# \log z = iM + \sum_{k=-n}^{n} c_k\, e^{ikM}.
# $$
#
# The real part of the sum is $\log r$, and the imaginary part is how far Mars is ahead of steady
# motion. Its terms are waves that repeat once, twice, and up to $n$ times in a period: the
# *harmonics* of a Fourier series.

# %%
show_source(free_shape)

# %% [markdown]
# Something must be said of the Earth, from which we look. We give it what Kepler gave it, a circle
# with an equant. `fit_free_orbit` adjusts that orbit, the period of Mars and the $c_k$ together,
# with the Cauchy loss of [the first chapter](tycho.ipynb). There is no ellipse anywhere.
#
# Too few harmonics cannot follow Mars, and too many follow Tycho's errors. We let the sightings
# choose by *cross-validation*: keep back every fifth night, fit the rest, predict the nights kept
# back, and do so five ways round.

# %%
sightings = history.tycho_sightings()
start = fit_sightings(equant, sightings, oppositions)


def cross_validate(harmonics, groups):
    skies, residuals = [], []
    for _, unseen in sightings.groupby(groups):
        sky = fit_free_orbit(start, sightings.drop(unseen.index), harmonics)
        skies.append(sky)
        residuals.extend(sky.residuals(unseen))
    return skies, np.median(np.abs(residuals))


# %%
fifths = sightings.night.rank(method="dense") % 5
held_out = {n: cross_validate(n, fifths)[1] for n in (1, 2, 3, 4)}
harmonics = min(held_out, key=held_out.get)

# %% [markdown]
# Now the second move, as before: 1,000 points of the fitted path, and the same search. To save
# time, this section always uses the `exhaustive` engine.


# %%
def explain(sky):
    days = np.linspace(0, sky.planet.period_d, 1000, endpoint=False)
    places = sky.planet.position(days)
    angles = np.angle(places)
    chosen = search_distance(angles, np.abs(places)).chosen
    return chosen, read_ellipse(angles, chosen.predict({"theta": angles}))


free = {n: explain(fit_free_orbit(start, sightings, n)) for n in held_out}
formula, seen = free[harmonics]

# %%
table(
    pd.DataFrame(
        [(n, round(held_out[n], 1), f"${latex(free[n][0].formula, 4)}$") for n in held_out],
        columns=["harmonics", "median residual on unseen nights (′)", "the search chooses"],
    ),
    "ellipse-free",
    caption="Free orbits fitted to Tycho's sightings, and the formula for $r$ found in each.",
)

# %%
say(rf"""
The sightings choose {harmonics} harmonics, and in that path the search finds
$r = {latex(formula.formula)}$. **It is the ellipse**, with $\ell$ = {seen.semi_latus_rectum_au:.4f}
au and $e$ = {seen.eccentricity:.4f}, from naked-eye directions and no computed distance.
""")

# %%
claim(
    "tycho_free_conic_misfit",
    seen.misfit_au,
    title="The formula found in a free orbit through Tycho's sightings: its distance from a conic",
    unit="au",
    tolerance=1e-9,
    reference=0.0,
    verdict="new here",
)

# %%
claim(
    "tycho_free_eccentricity",
    seen.eccentricity,
    title="Mars's eccentricity from Tycho's sightings, with no shape given for its orbit",
    unit="",
    tolerance=0.002,
    reference=MARS_ECCENTRICITY_1590,
    verdict="new here",
)

# %% [markdown]
# Would the method find an ellipse whatever Mars did? We run a *control*, a test whose right answer
# we know: *simulated* sightings of a Mars that really moves on a circle with an equant, on Tycho's
# nights and with errors of 1.5′. And to see how firm the result is, we refit the real sightings
# without each season in turn.

# %%
rng = np.random.default_rng(seed)
noise_rad = rng.normal(0, np.radians(1.5 / 60), len(sightings))
on_equant_rad = np.angle(start.directions(sightings.day))
simulated = sightings.assign(longitude_rad=on_equant_rad + noise_rad)
control, control_reading = explain(fit_free_orbit(start, simulated, harmonics))

skies, unseen_season = cross_validate(harmonics, sightings.season)
readings = []
for sky in skies:
    path = sky.planet.position(np.linspace(0, sky.planet.period_d, 200))
    readings.append(read_ellipse(np.angle(path), np.abs(path)))
readings = pd.DataFrame(readings)

# %%
say(rf"""
In the simulated sky the search chooses $r = {latex(control.formula, 4)}$, which
{"is a conic too" if control_reading.misfit_au < 1e-9 else "is no conic"}.

But the real result is **fragile**. [The table](#tab-ellipse-free) shows that it needs the right
number of harmonics. The sightings bunch in {len(skies)} seasons, so they pin the path at only that
many places, and a season left out is missed by {unseen_season:.0f}′ in the median. Without one
season, $e$ runs from {readings.eccentricity.min():.3f} to {readings.eccentricity.max():.3f}, and
the path strays from a conic by up to {readings.misfit_au.max():.4f} au, against
{formula.error:.4f} with all of them. The whole difference between the ellipse and a plain cosine is
{rms(distance_au - wave @ [a, b, c]):.4f} au, so the search then often settles for the cosine.
Tycho's twenty years were only just enough.
""")

# %% [markdown]
# ## What was assumed, what was learned, what the data cannot tell
#
# **Assumed.** That the Sun is the place to measure from, and that distance is a smooth function of
# longitude alone. That a law is short when written with $+$, $\times$, $/$ and $\cos$. The first of
# these was the hard one for Kepler, and it came to us with the table. For the free orbit, that Mars
# repeats its path, and that the Earth moves on a circle with an equant. So the method is free of
# a guessed shape, but it still rests on choices that people made.
#
# **Learned.** The form of [the ellipse equation](#eq-ellipse) and its three constants, and from
# them the month in which Mars is at its best. The same form can be found in Tycho's sightings.
#
# **The data cannot tell** that the formula *is* an ellipse: the search found the symbols, and a
# reader of geometry named them. And Kepler's rows cannot tell whether the real Mars follows one,
# since they were computed from one. For that we have only the sightings.
#
# ## Exercises

# %% [markdown] tags=["exercise"]
# **Was the network needed?** Run the `exhaustive` engine on the 28 rows themselves, and compare the
# eccentricity with the one found above.

# %% tags=["solution"]
direct = search_distance(rows.x, rows.y, "exhaustive")
reading = read_ellipse(rows.x, direct.chosen.predict({"theta": rows.x}))
say(f"""
The search chooses ${latex(direct.chosen.formula)}$, whose eccentricity is
{reading.eccentricity:.5f}, against {ellipse.eccentricity:.5f} through the network. So it was not
needed here: the samples hold nothing that the rows do not. The next chapter does need it, to find a
speed between rows.
""")

# %% [markdown] tags=["exercise"]
# **Why does the plain cosine come so close?** Expand [the ellipse equation](#eq-ellipse) in powers
# of $e$. How large is the first term that a cosine cannot supply? Compare it with
# [the figure of the residuals](#fig-ellipse-orbit).

# %% tags=["solution"]
ell, e, angle = sympy.symbols("ell e theta")
series = sympy.series(ell / (1 + e * sympy.cos(angle)), e, 0, 3).removeO()
height = ellipse.semi_latus_rectum_au * ellipse.eccentricity**2 / 2
say(rf"""
With $\theta$ counted from perihelion, $r \approx {sympy.latex(series)}$. Since
$\cos^2\theta = (1 + \cos 2\theta)/2$, what is left is a wave that repeats twice a turn, of height
$\ell e^2/2$ = {height:.4f} au, as in the figure.
""")

# %% [markdown] tags=["exercise"]
# **What is hiding in the last digits?** The rows span thirteen years. Let the direction of
# perihelion turn steadily with time, by adding two columns to the fit of $1/r$, and see whether the
# residuals shrink.

# %% tags=["solution"]
cos, sin = np.cos(rows.x), np.sin(rows.x)
years = (mars.year - mars.year.mean()).to_numpy()
design = np.c_[np.ones(len(years)), cos, sin, years * cos, years * sin]
fitted = np.linalg.lstsq(design, 1 / rows.y, rcond=None)[0]

# Perihelion lies along the vector, whose direction turns at Im(rate/vector).
vector, rate = complex(*fitted[1:3]), complex(*fitted[3:])
turning = np.degrees((rate / vector).imag) * 3600
say(f"""
The residuals fall from {number(from_ellipse, 2)} to
{number(rms(1 / (design @ fitted) - rows.y), 2)} au, with the perihelion advancing by about
{turning:.0f}″ a year. Kepler let it advance, chiefly because the equinox from which longitudes are
counted slips back by {history.PRECESSION_DEG_PER_YEAR * 3600:.0f}″ a year. So even what the
ellipse leaves over comes from his theory, and not from errors of observation.
""")

# %% [markdown]
# We have the path of Mars, but have not yet used the dates. [The next chapter](areas.ipynb) asks
# how fast it travels.
