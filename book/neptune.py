# %% [markdown]
# # A planet found with a pen
#
# By the 1840s Uranus was a scandal. It would not keep to the path that Newton's law laid down for
# it, and some astronomers wondered whether the law failed so far from the Sun. Urbain Le Verrier
# kept the law and doubted the inventory. He worked out where an unseen planet would have to be and
# wrote to Berlin, where, on the night that the letter came, Johann Galle found Neptune within a
# degree of the place.
#
# That is the hardest test of a law: to tell you of something that was not in your data. We shall
# delete Neptune from the ephemeris and ask: **can the law that we learned find it again?** We take
# one thing from [the earlier chapters](law.ipynb), that every body pulls as $GM/r^2$. We cannot
# take the masses, because Neptune helped to weigh them.

# %% tags=["parameters"]
seed = 0  # Draws the snapshots.
engine = "exhaustive"  # No effect: this chapter searches for no formula.
data = ""  # A table with the Sun and all the planets over some decades, past 2010.

# %%
import erfa
import numpy as np
import pandas as pd

import k2n
from k2n.data import bundled
from k2n.data.bundled import AU_KM
from k2n.data.files import read_trajectories
from k2n.figures import hidden as draw
from k2n.figures.hidden import YEAR_S
from k2n.perturbations.hidden import fit_hidden_body, ra_dec_deg
from k2n.perturbations.hidden_evidence import gather_evidence, hide, rough_gm
from k2n.perturbations.hidden_orbit import pull_of
from k2n.perturbations.hidden_scan import scan_plane
from k2n.publish.page import claim, say, show, show_source, table
from k2n.reference.solar_system import GM_KM3_S2
from k2n.stats.score import TIED_WITHIN

# %% [markdown]
# ## Hiding a planet properly
#
# The obvious way to hide Neptune is to delete its rows, and those of its moons. That would be
# cheating. JPL measures positions from the *barycentre*, the centre of mass of the whole solar
# system, Neptune included. Seen from there, the Sun's acceleration holds a part that no remaining
# body explains, and that part points straight at the missing planet.
#
# Le Verrier had no such help. He knew where the planets were only *relative to the Sun*. So we
# subtract the Sun's position, velocity and acceleration from every body's, and throw the
# originals away. A body at $\mathbf{y}$ then shows itself only by pulling differently on planet
# $i$ and on the Sun:
#
# $$
# \Delta\mathbf{a}_i = GM \left( \frac{\mathbf{y} - \mathbf{x}_i}{|\mathbf{y} - \mathbf{x}_i|^3}
# - \frac{\mathbf{y}}{|\mathbf{y}|^3} \right).
# $$
# <!-- eq:hidden-pull -->

# %%
everything = read_trajectories(data) if data else bundled.load(seed=seed)
remaining = hide(everything, "neptune", origin="sun")

# %% tags=["hide-input"]
gone = [name.capitalize() for name in everything.names if name not in remaining.names]
say(f"""
Gone are {", ".join(gone[:-1])} and {gone[-1]}. From here until we check our answer, the code sees
only `remaining`: {len(remaining.names)} bodies at {len(remaining):,} moments. The last years are
the hold-out, as always.
""")

# %% [markdown]
# ## The planets that are left
#
# So far we have fitted accelerations. But a faint pull is easier to see in *positions*, where its
# effect piles up year after year, and real positions are too noisy to differentiate twice. So we
# make an **orbit fit**. We guess each body's mass, and its position and velocity at one moment. We
# integrate the law, compare the paths with the data, and let least squares improve the guess.
#
# Integrating every moon for thirty years would be slow, and would tell us nothing about a distant
# planet. So we first merge each planet with its moons, at their common centre of mass, where their
# tugs on each other cancel. We merge the four inner planets with the Sun in the same way. The
# accelerations give the masses for that, and the first guess. Planets spread round the Sun pull
# like [a flattened body](residuals.ipynb), so the fit gets one more number, for that quadrupole.

# %%
evidence = gather_evidence(remaining, beyond="mars")
training = evidence.between(last=remaining.holdout_start)
known = training.fit_known()

# %% tags=["hide-input"]
show(
    draw.residuals(remaining, evidence, "uranus", known),
    "neptune-trouble",
    caption="Something is pulling Uranus. Its path bends across the best orbit that the known "
    "bodies allow, and runs away from it in the hold-out.",
    alt="Three smooth curves of dots, one for each coordinate, from 1980 to 2013. Each arches "
    "across zero and back, and leaves it steeply in the shaded last three years.",
)
left_km = dict(zip(training.names, training.residual_rms(known), strict=True))
say(f"""
Each coordinate of Uranus is off by {left_km["uranus"]:,.0f} km (RMS). That is only a
hundred-thousandth of the size of its orbit, but it is no noise, and no change to the known masses
or orbits removes it.
""")

# %% [markdown]
# ## Try a planet everywhere
#
# We do not know the culprit's direction, distance or mass, so we try them all. A trial planet is
# sent round a circle in the plane of the others, at the speed that the third law demands. We try
# thousands of circles and starting places, from inside Jupiter's orbit to three times Pluto's.
# Here is [its pull](#eq-hidden-pull):

# %%
show_source(pull_of)

# %% [markdown]
# An integration for each trial would be slow, and there is no need. A small pull acts as a string
# of small kicks. The fit already knows how a change in a planet's velocity changes its later path,
# so we only add up the effects of the kicks. The sum is proportional to the trial's mass, so the
# best mass needs no search. We take out whatever a refit of the known bodies could imitate, and
# rank each trial by how far the rest shrinks the residuals.
#
# Every remaining planet is a **probe**, weighted by the size of its own residuals. Nothing tells
# the search to attend to Uranus.

# %%
scan = scan_plane(known, detail=2)

# %% [markdown]
# The best trials are only starts. Each joins the integration as a real body, free to take any mass
# and any ellipse, and everything is fitted again. The best fit wins.

# %%
finding = fit_hidden_body(known, training.points, scan)

# %% [markdown]
# Now, and only now, we open the envelope.

# %% tags=["hide-input"]
CLOCK_S = (bundled.EPOCH_JD - everything.epoch_jd) * bundled.DAY_S  # Ours, less the ephemeris's.
NEW_YEAR = bundled.seconds("2010-01-01") + CLOCK_S


def truth(planet):
    """Where a planet's system was on 1 January 2010, from the Sun, and its GM."""
    system, sun = bundled.at(NEW_YEAR - CLOCK_S, [f"{planet} barycentre", "sun"]).positions[0]
    left = hide(everything.sample(100), planet, "sun").names
    return system - sun, sum(
        GM_KM3_S2.get(name, 0) for name in everything.names if name not in left
    )


true_place, true_gm = truth("neptune")
probes = dict(zip(evidence.names, known.orbits.at(NEW_YEAR).states[0], strict=True))
probes = {name.capitalize(): probes[name] for name in ("uranus", "pluto")}
places = {"our fit": finding.place(NEW_YEAR)[0], "Neptune": true_place}
show(
    draw.scan_map(scan, NEW_YEAR, erfa.ecm06(erfa.DJ00, 0) / AU_KM, places, probes, reach=50),
    "neptune-sky",
    caption="The scan finds one bright patch, and Neptune is in it. This is the plane of the "
    "planets on 1 January 2010, seen from the north.",
    alt="A dark map round the Sun, with one small bright patch at the lower right. A cross for the "
    "fitted orbit lies inside a ring for Neptune, on that patch.",
)

# %% [markdown]
# ## How close?


# %% tags=["hide-input"]
def measured(found):
    """Right ascension and declination (°) on 1 January 2010, and GM (km³/s²)."""
    return *found.angles(NEW_YEAR), found.mass.times(np.exp(found.fit.orbits.constants[0]))


def report(planet, findings):
    """A table of some findings of one planet, over the truth."""
    place, gm = truth(planet)
    rows = {name: [str(number) for number in measured(found)] for name, found in findings.items()}
    rows["JPL"] = [
        *(f"{angle:.4f}" for angle in ra_dec_deg(place)),
        f"{gm:.6e}".replace("e+0", "e"),
    ]
    columns = ["right ascension (°)", "declination (°)", "$GM$ (km³/s²)"]
    return pd.DataFrame.from_dict(rows, "index", columns=columns).rename_axis(planet.capitalize())


table(
    report("neptune", {"found": finding}),
    "neptune-orbits",
    caption="Neptune from the Sun on 1 January 2010. The error bars are cautious: they allow for "
    "a steady, unseen error of one part in ten million in every position.",
)
(ra, dec, gm), true = measured(finding), ra_dec_deg(true_place)
place = finding.place(NEW_YEAR)[0]
off_deg = np.degrees(np.arctan2(np.linalg.norm(np.cross(place, true_place)), place @ true_place))
say(f"""
The fit puts the planet within {3600 * off_deg:.0f} seconds of arc, so any telescope pointed there
would have it in view. Its orbit has a semi-major axis of {finding.size.times(1 / AU_KM)} au and
takes {finding.period.times(1 / YEAR_S)} years, of which the fit saw less than a fifth.
""")

# %% tags=["hide-input"]
angle = {"unit": "°", "tolerance": 0.07, "verdict": "new here"}  # Together, under 0.1°.
mass = {"unit": "km³/s²", "tolerance": 0.01 * true_gm, "verdict": "new here"}
claim("hidden_neptune_ra", ra.value, title="Neptune's right ascension", reference=true[0], **angle)
claim("hidden_neptune_dec", dec.value, title="Neptune's declination", reference=true[1], **angle)
claim("hidden_neptune_gm", gm.value, title="GM of Neptune's system", reference=true_gm, **mass)

# %%
show(
    draw.residuals(remaining, evidence, "uranus", known, finding.fit),
    "neptune-explained",
    caption="One more planet accounts for the trouble. It does so too in the years that the fit "
    "never saw.",
    alt="The same three curves of dots as before, each now threaded by a thin line that follows "
    "it through the shaded hold-out.",
)

# %% [markdown]
# ## With noise
#
# No telescope is as good as JPL's numbers. So we keep only the Sun and the outer planets, and add
# a **simulated** error of 10,000 km to every coordinate. From the Earth, that is most of an
# arcsecond at Uranus. We hand the bare positions to `k2n.find_hidden_body`, which takes all the
# steps above, and works on [your own tables](your-data.ipynb) too.

# %%
outer = remaining.split()[0].select(evidence.names)
errors_km = np.random.default_rng(seed).normal(0, 1e4, outer.positions.shape)
noisy = k2n.find_hidden_body((outer.times, outer.positions + errors_km))

# %% tags=["hide-input"]
table(
    report("neptune", {"exact positions": finding, "noisy positions": noisy.finding}),
    "neptune-noisy",
    caption="Noise widens the error bars, but the planet is still found.",
)
values, bars = np.transpose(measured(noisy.finding))
z = (values - [*true, true_gm]) / bars
say(f"""
The largest of the three errors is {np.abs(z).max():.1f} times its error bar. Over a year, Neptune's
pull moves Uranus by far less than the noise. It shows because the fit follows all thirty years.
""")

# %% [markdown]
# ## Would it have found a planet anyway?
#
# A search always returns its best guess, and seven free numbers can explain a little of anything.
# The classic warning is Le Verrier's own. He went on to blame
# [Mercury's misbehaviour](residuals.ipynb) on another planet, Vulcan, which does not exist.
#
# So we need a rule for making a claim, and it must not depend on knowing the answer. We use the
# score of [the last chapter](residuals.ipynb), on the training years. The new body must
# shrink the probes' residuals by enough to pay for its seven numbers, against the best that
# the known bodies can do alone. **We claim a body only at odds of twenty to one.** The hold-out
# has no say. Afterwards, with the orbits and the masses frozen, it shows the **gain**: how many
# times smaller the body makes the residual of the probe that it helped most in training.
# Here too, no position counts as better than one part in ten million.
#
# The code takes any body to hide. We try Saturn, and Pluto, and then hide nothing at all.


# %%
def search(body):
    """The finding when `body` is hidden, and its gain in the hold-out."""
    evidence = gather_evidence(hide(everything, body, "sun"), beyond="mars")
    training = evidence.between(last=everything.holdout_start)
    holdout = evidence.between(first=everything.holdout_start)
    known = training.fit_known()
    found = fit_hidden_body(known, training.points, scan_plane(known))
    return found, holdout.gains(found)[training.gains(found).argmax()]


results = {name: search(name) for name in ("neptune", "saturn", "pluto", None)}

# %% tags=["hide-input"]
rows = [
    [
        (name or "nothing").capitalize(),
        round(f.log_odds),
        "yes" if f.is_detected else "no",
        round(g, 2),
    ]
    for name, (f, g) in results.items()
]
table(
    pd.DataFrame(rows, columns=["hidden", "log odds (nats)", "claimed", "gain in the hold-out"]),
    "neptune-verdicts",
    caption=f"A claim needs {TIED_WITHIN:.0f} nats. Real planets pass by a wide margin, and the "
    "hold-out agrees. Pluto is too light for this search.",
)
saturn, (null, null_gain) = results["saturn"][0], results[None]
parts = 1 / abs(measured(saturn)[2].value / truth("saturn")[1] - 1)
say(f"""
Saturn turns up at {saturn.size.value / AU_KM:.2f} au, with its mass right to one part in
{float(f"{parts:.1g}"):,.0f}. With nothing hidden, the
best that the search can offer changes the residual by a factor of {null_gain:.2f}, and
**{"a" if null.is_detected else "no"} planet is claimed**.

Pluto goes unnoticed, and that too is true to history. It was found in 1930 near a predicted place,
by luck: it is far too light to have caused the residuals behind the prediction.
""")

# %%
claim(
    "hidden_null_gain",
    null_gain,
    title="Gain from an extra planet when none is hidden",
    unit="",
    tolerance=2.0,
    reference=1.0,
    verdict="new here",
)

# %% [markdown]
# ## What was assumed, what was learned, what the data cannot tell
#
# **Assumed.** The inverse square; and exactly one missing body, beyond Mars, on an orbit not far
# from a circle in the planets' plane, going the same way round.
#
# **Learned.** The law is more than a summary of the motions that it was fitted to. From what it
# fails to explain, it gives the place and the mass of a planet that it was never shown.
#
# **The data cannot tell** us of anything that JPL left out. The ephemeris is a model, computed with
# Neptune in it. Our null run is therefore no evidence against an undiscovered planet in the real
# sky. Nor does it say that nothing is missing: JPL includes hundreds of asteroids, each too light
# for this search. [A later chapter](uranus.ipynb) runs the same search on Le Verrier's own data.
#
# ## Exercises

# %% [markdown] tags=["exercise"]
# **The leak.** How much would the barycentre have given away? In the original data, subtract the
# pull of every remaining body from the Sun's acceleration, and average what is left over the last
# year of training. Where does it point?

# %% tags=["solution"]
is_late = abs(everything.times - NEW_YEAR + YEAR_S / 2) < YEAR_S / 2
year = everything.take(is_late).select(remaining.names)
offsets = year.positions[:, 1:] - year.positions[:, :1]
cubes = np.linalg.norm(offsets, axis=2, keepdims=True) ** 3
pulls = rough_gm(remaining)[1:] @ (offsets / cubes)
leak = ra_dec_deg(np.mean(year.accelerations[:, 0] - pulls, axis=0))
say(f"""
It points to right ascension {leak[0]:.0f}° and declination {leak[1]:.0f}°, and Neptune was at
{true[0]:.0f}° and {true[1]:.0f}°. One subtraction, with no orbit and no search, would have told us
where to look.
""")

# %% [markdown] tags=["exercise"]
# **From the inside.** Hide Jupiter, so that every probe lies outside the missing planet. Which body
# does Jupiter pull hardest, and how does that give it away?

# %% tags=["solution"]
jupiter, _ = search("jupiter")
caption = "Jupiter, found from the planets beyond it."
table(report("jupiter", {"found": jupiter}), "neptune-inner", caption)

# %% [markdown] tags=["solution"]
# The Sun, for most of the time. Jupiter swings it round a circle of over 700,000 km. We measure
# from the Sun, so every other planet seems to swing the opposite way, once in twelve years.

# %% [markdown]
# The search did not invent a planet when there was none. [The next chapter](controls.ipynb) puts
# the same doubt to the whole method: would it have found Newton's law even if that law were false?
