# %% [markdown]
# # The trouble with Uranus
#
# [Finding Neptune](neptune.ipynb) in JPL's ephemeris was a rehearsal. The positions were in three
# dimensions, nearly exact, and computed from the very law that we were testing. Urbain Le Verrier
# had a list of directions on the sky, each timed by a clock and read off a brass circle by someone
# who had never heard of Neptune.
#
# We have [his list](references.ipynb#leverrier1846). So we can ask his question, with his data:
# **is Newton's law wrong, or is a planet missing? And if so, where do we point the telescope?**
#
# You need to know what least squares does, and that an arcsecond (″) is 1/3600 of a degree: a coin
# seen from five kilometres. We compare models by [the score](residuals.ipynb), which charges for
# each free number. A difference in score is a logarithm of odds, in *nats*.

# %% tags=["parameters"]
seed = 0  # Draws the errors of the simulated sightings.
engine = "exhaustive"  # No effect: this chapter searches for no formula.
data = ""  # No effect: this chapter reads only Le Verrier's table.

# %%
from dataclasses import replace

import numpy as np
import pandas as pd
import sympy

from k2n.arrays import rms
from k2n.data import leverrier
from k2n.data.leverrier import DISCOVERY_YEAR, GALLE_YEAR
from k2n.dynamics.forces import M1, M2, R
from k2n.dynamics.laws import Formula
from k2n.figures import uranus as draw
from k2n.figures.hidden import scan_map
from k2n.figures.style import system_of
from k2n.orbits.fit import fit_orbits
from k2n.perturbations.hidden import Finding, fit_hidden_body
from k2n.perturbations.hidden_orbit import with_body
from k2n.perturbations.hidden_scan import scan_plane
from k2n.perturbations.uranus import EAST, URANUS, directions, known_planets, simulate
from k2n.publish.page import claim, say, show, table
from k2n.reference.solar_system import MASS_RATIOS
from k2n.reference.uranus import ADAMS, LE_VERRIER, NEPTUNE
from k2n.stats.score import TIED_WITHIN

# %% [markdown]
# ## The sightings

# %%
sightings = leverrier.sightings()
observed = directions(sightings)

# %% tags=["hide-input"]
early = int((sightings.year < DISCOVERY_YEAR).sum())
some = sightings.iloc[[0, 1, early + 1, -1]]
places = {"right ascension (°)": some.ra_deg, "declination (°)": some.dec_deg}
places = {name: column.map("{:.4f}".format) for name, column in places.items()}
table(
    pd.DataFrame({"date": some.astronomical_date, **places}).reset_index(drop=True),
    "uranus-sightings",
    caption="Four rows of Le Verrier's table. A sighting gives a direction, and no distance.",
)
say(f"""
There are {len(sightings)} sightings, from {int(sightings.year.min())} to
{int(sightings.year.max())}. The first {early} were made before William Herschel discovered Uranus
in {DISCOVERY_YEAR}, by astronomers who listed it as a star. In {sightings.dec_deg.isna().sum()} the
declination is missing, which leaves {len(observed)} numbers. None has an error bar, so the fit
estimates one for each coordinate before the discovery, and one after.
""")

# %% [markdown]
# The figures are from [Pahadiya's transcription](references.ipynb#pahadiya2026), which a language
# model made and a person checked in part. A model typed them again for this book, and they were
# checked against the table's own arithmetic. We have seen no original printing.
#
# ## No orbit fits
#
# We cannot differentiate these data to get accelerations: there are no distances, and there are
# gaps of decades. So we make an **orbit fit** instead. We guess where Uranus was in 1820 and how it
# moved, integrate Newton's law forward and back, and work out where it would have appeared from the
# Earth on each night. Least squares then improves the six numbers of the guess.
#
# The first guess comes from the sightings. Their mean pace round the sky gives a period, the third
# law turns that into a distance, and we start on that circle. Jupiter and Saturn pull too, so they
# are in the integration, on their modern orbits.

# %%
names = ["mercury", "venus", "earth", "mars", "jupiter", "saturn", "uranus"]
masses = dict.fromkeys(names, 0.0)  # In Suns, each planet with its moons.
for body, ratio in MASS_RATIOS.items():
    if system_of(body) in masses:
        masses[system_of(body)] += ratio
known = fit_orbits(known_planets(sightings, masses), observed)

# %% tags=["hide-input"]
is_late = observed.times > DISCOVERY_YEAR


def scatter(fit, rows):
    """The RMS of the east-west residuals among those rows, in arcseconds."""
    return rms(fit.residuals[rows & (observed.series == EAST)])


show(
    draw.residuals({"known planets": known}),
    "uranus-trouble",
    caption="No orbit under the known planets fits. The best one leaves a wave that is far larger "
    "than the scatter of any one year, and is off the early sightings by minutes of arc. Each "
    "panel has its own scale.",
    alt="Two panels of dots against the year. Before 1781 they lie up to hundreds of arcseconds "
    "from zero. Afterwards they trace a smooth wave, tens of arcseconds from crest to trough.",
)
say(f"""
The residuals are {scatter(known, is_late):.0f}″ (RMS) after the discovery and
{scatter(known, ~is_late):.0f}″ before it. Unable to please both eras, the fit has concluded
that the early observers were very poor, and given them almost no weight. Alexis Bouvard, who
published tables of Uranus in 1821, did the same. But poor observing cannot draw a smooth wave.
""")

# %% [markdown]
# ## Is the law wrong?
#
# No one had tested the inverse square so far from the Sun. Perhaps it fails there: some astronomers
# of the day thought so, and it needs no unseen planet. We give that idea its best chance. We leave
# the law alone out to Saturn, where it was known to work. Beyond, we let both its strength $c$ and
# its power of distance change:
#
# $$
# F = \frac{G m_1 m_2}{r^2} \times
# \begin{cases} 1 & \text{inside 14 au,} \\ c\,r^p & \text{outside.} \end{cases}
# $$
# <!-- eq:altered-law -->
#
# Uranus's distance varies by only a tenth, so any smooth change to the law would look much like
# this one.

# %%
G = np.exp(known.orbits.constants[0])  # In au, years and Suns.
outside = (1 + sympy.tanh(R - 14)) / 2  # A smooth step from 0 to 1.
factor = 1 + outside * (1.0 * R**1e-9 - 1)  # Start from c = 1 and p = 0.
law = Formula(G * M1 * M2 / R**2 * factor)
start = known.orbits.with_law(law).with_priors(constants=[0, np.inf, np.inf])
altered = fit_orbits(start, observed)  # A prior of 0 holds G.

# %%
show(
    draw.residuals({"inverse square": known, "altered law": altered}),
    "uranus-altered",
    caption="An altered law flattens most of the wave, but it strays even further from the "
    "earliest sightings.",
    alt="The same two panels, with the earlier residuals in grey. The new dots lie near zero "
    "after 1781, but those of about 1715 are over 600 arcseconds off.",
)
say(f"""
With an exponent of ${altered.orbits.constants[2] - 2:.4f}$, the later residuals fall to
{scatter(altered, is_late):.1f}″. Had we only those, we might have announced a new law of gravity.
But the early ones have grown to {scatter(altered, ~is_late):.0f}″. Different observers, decades
apart, would all have had to err along one smooth curve.
""")

# %% [markdown]
# There is a reason for the failure. Whatever its law of distance, a steady pull toward the Sun
# keeps [the law of areas](areas.ipynb), and repeats itself on every lap. The sightings span nearly
# two laps of Uranus, and the second is not like the first.
#
# ## Is a planet missing?
#
# We [search as before](neptune.ipynb), with the same code. A trial planet is sent round every
# circle in the plane of Uranus's orbit, from every starting place. Its pull is small, so its effect
# on each sighting is proportional to its mass, and the best mass needs no search. We take out
# whatever a change in Uranus's own orbit could imitate, and ask how much of the residuals the rest
# explains. The best trials then start full orbit fits, in which the circle may tilt.


# %%
def search(sights):
    """Fit the known planets, scan for one more, and fit that too."""
    without = fit_orbits(known.orbits, sights)
    scan = scan_plane(without)
    return fit_hidden_body(without, sights, scan, circular=True)


finding = search(observed)

# %%
show(
    draw.residuals({"known planets": known, "with one more": finding.fit}),
    "uranus-explained",
    caption="One more planet removes the wave, and brings the early sightings into line as well.",
    alt="The same two panels. The grey dots stray as before; the new dots lie in a level band "
    "about zero from 1690 to 1845.",
)

# %% tags=["hide-input"]
models = {"known planets": known, "altered law": altered, "one more planet": finding.fit}
rows = [
    {
        "model": name,
        "free numbers": fit.jacobian.shape[1],
        "RMS before 1781 (″)": f"{scatter(fit, ~is_late):.1f}",
        "RMS after (″)": f"{scatter(fit, is_late):.1f}",
        "score behind the best (nats)": f"{finding.log_odds_over(fit):.0f}",
    }
    for name, fit in models.items()
]
table(
    pd.DataFrame(rows),
    "uranus-scores",
    caption=f"The data prefer a planet. A lead of {TIED_WITHIN:.0f} nats would be odds of twenty "
    "to one. The altered law is charged for its two numbers, and nothing for its longer formula.",
)
say(f"""
The early observers were good to {scatter(finding.fit, ~is_late):.0f}″ after all. The planet beats
the altered law by {finding.log_odds_over(altered):.0f} nats, and that allows for errors that
neighbouring nights share.
""")

# %% [markdown]
# ## Point the telescope
#
# Le Verrier's letter reached Johann Galle in Berlin on 23 September 1846. We carry our planet on to
# that night, and ask for its longitude along the ecliptic as seen from the Earth.

# %%
ecliptic = leverrier.ecliptic_of_date(GALLE_YEAR)
berlin = leverrier.earth(GALLE_YEAR)[0]


def prediction(found):
    """Longitude (°), mass (Earths) and distance (au), with errors."""
    longitude, _ = found.angles(GALLE_YEAR, ecliptic, berlin)
    return longitude, found.mass.times(1 / MASS_RATIOS["earth"]), found.size


longitude, mass, distance = prediction(finding)

# %% [markdown]
# Nothing so far has used any fact about Neptune. Now we look.


# %% tags=["hide-input"]
def drawn(found):
    """The map for Galle's night, with Neptune put at its true longitude and distance."""
    scan = scan_plane(replace(found.known, weights=found.fit.weights), detail=3)
    angle = np.radians(NEPTUNE.longitude_deg)
    toward = np.array([np.cos(angle), np.sin(angle), 0]) @ ecliptic
    neptune = berlin + toward * (NEPTUNE.semi_major_axis_au - berlin @ toward)
    uranus = known.orbits.at(GALLE_YEAR).states[0, URANUS]
    places = {"our fit": found.place(GALLE_YEAR)[0], "Neptune": neptune}
    return scan_map(scan, GALLE_YEAR, ecliptic, places, {"Uranus": uranus}, reach=58)


show(
    drawn(finding),
    "uranus-map",
    caption="Where the missing planet should be on 23 September 1846, seen from north of the "
    "ecliptic. This is the scan again, with each sighting weighted by the errors that we now know. "
    "One patch stands out, and Neptune is in it.",
    alt="A dark disc round the Sun, with one narrow bright streak at the lower right. A cross for "
    "our fit lies inside a ring for Neptune, on its brightest part.",
)
say(f"""
We would have told Galle to look at longitude **{longitude:.1f}°**, for a planet of {mass:.1f} Earth
masses at {distance:.1f} au. Neptune was {abs(longitude.value - NEPTUNE.longitude_deg):.1f}° away.
""")

# %%
claim(
    "uranus_neptune_longitude",
    longitude.value,
    title="Neptune's longitude on 23 September 1846, from sightings of Uranus",
    unit="°",
    tolerance=2.0,
    reference=NEPTUNE.longitude_deg,
    verdict="historical",
)
claim(
    "uranus_neptune_mass",
    mass.value,
    title="Neptune's mass, from sightings of Uranus",
    unit="Earths",
    tolerance=0.15 * NEPTUNE.earths,
    reference=NEPTUNE.earths,
    verdict="historical",
)
claim(
    "uranus_neptune_distance",
    distance.value,
    title="Neptune's distance from the Sun, from sightings of Uranus",
    unit="au",
    tolerance=1.0,
    reference=NEPTUNE.semi_major_axis_au,
    verdict="historical",
)

# %% [markdown]
# ## What rests on the circle?
#
# We assumed a circle, and it happens that Neptune's orbit is very nearly one. That is luck that
# Le Verrier did not count on, and nor did [John Couch Adams](references.ipynb#adams1846), who
# solved the same problem in Cambridge. Let us free the eccentricity, as they did.

# %%
scan = scan_plane(known)
ellipse = fit_hidden_body(known, observed, scan)

# %% tags=["hide-input"]
ours = {"ours, on a circle": finding, "ours, on an ellipse": ellipse}
theirs = {"Le Verrier": LE_VERRIER, "Adams": ADAMS}
rows = {name: [f"{number:.1f}" for number in prediction(found)] for name, found in ours.items()}
rows["ours, on a circle"].append("0 (assumed)")
rows["ours, on an ellipse"].append(f"{ellipse.eccentricity:.2f}")
for name, planet in (theirs | {"Neptune": NEPTUNE}).items():
    rows[name] = [*(f"{number:g}" for number in planet[:3]), f"{planet.eccentricity:.2f}"]
columns = ["longitude (°)", "mass (Earths)", "semi-major axis (au)", "eccentricity"]
table(
    pd.DataFrame.from_dict(rows, "index", columns=columns).rename_axis("planet"),
    "uranus-predictions",
    caption="Four predictions, and the planet. Errors are one standard deviation.",
)
show(
    draw.pointings(
        {name: prediction(found)[0] for name, found in ours.items()},
        {name: planet.longitude_deg for name, planet in theirs.items()},
        NEPTUNE.longitude_deg,
    ),
    "uranus-pointings",
    caption="All four predictions for Galle's night lie within a few degrees of Neptune. Without "
    "the circle, the sightings promise no better than that.",
    alt="Four marks on an axis of longitude, near a vertical line for Neptune. The error bar for "
    "our ellipse is about three times as long as that for our circle.",
)
say(f"""
The ellipse is not needed: it is {finding.log_odds_over(ellipse.fit):.0f} nats behind the circle,
once it has paid for its two numbers. But the error in longitude grows from {longitude.sigma:.1f}°
to {prediction(ellipse)[0].sigma:.1f}°, and that in distance from {distance.sigma:.1f} to
{ellipse.size.sigma:.1f} au. Our sharp answer owes much to the circle.
""")

# %% [markdown]
# Le Verrier and Adams could not try thousands of orbits. Both began from Bode's rule, a pattern in
# the planets' distances that put the next one near 38 au, and both ended with a planet too far out
# and too heavy. Yet they pointed the right way. The sightings mostly feel the decades round 1820,
# when Uranus overtook Neptune, and their eccentric orbits came close to the true one just then.
# A modern fit to this table, by [Pahadiya](references.ipynb#pahadiya2026), came before ours and
# agrees with it.
#
# ## What rests on the early sightings?
#
# Bouvard threw them away. Suppose that we did too.

# %%
late = observed.take(observed.times > DISCOVERY_YEAR)
late_finding = search(late)

# %%
show(
    drawn(late_finding),
    "uranus-late-map",
    caption="Without the early sightings, the planet is not located. Places along two whole "
    "spirals explain the residuals about equally well.",
    alt="The same disc, now with two bright spiral bands that run from near the Sun to its edge.",
)

# %% tags=["hide-input"]
stay = Finding(late_finding.known, fit_orbits(finding.fit.orbits, late))
best_deg, best_earths, best_au = (number.value for number in prediction(late_finding))
say(f"""
Something is still missing, by {late_finding.log_odds:.0f} nats. But the best fit is now a planet of
{best_earths:,.0f} Earth masses at {best_au:.0f} au, at longitude {best_deg:.0f}°. If we start the
fit from the right planet instead, its longitude is uncertain by {prediction(stay)[0].sigma:.0f}°.
Less than one lap of Uranus is too little: its own six numbers can absorb nearly any slow pull.
The discovery rests on {early} sightings by people who did not know what they were looking at.
""")

# %% [markdown]
# ## Can we trust the search, and its error bars?
#
# We test both on **simulated** sightings, made on the same nights, with random errors as large as
# the real residuals. First we simulate a solar system with no Neptune, and search it.

# %%
groups = observed.groups  # Each coordinate in each era.
sigmas = np.array([rms(finding.fit.residuals[groups == k]) for k in groups])
seeds = np.random.default_rng(seed).integers(2**32, size=53)
empty = [simulate(known.orbits, observed, sigmas, s) for s in seeds[:3]]
odds = [search(sights).log_odds for sights in empty]

# %%
say(f"""
The log odds for a planet are {", ".join(f"${value:.0f}$" for value in odds)} nats, where the real
sightings gave {finding.log_odds:.0f}. A claim needs {TIED_WITHIN:.0f}, so
**{sum(value > TIED_WITHIN for value in odds) or "no"} planet is found** in {len(odds)} searches.

Next we simulate the solar system that we found, many times, and fit each set of sightings again,
starting from the known answer. An honest error bar of one standard deviation should hold that
answer about two times in three, and twice the bar nineteen times in twenty.
""")


# %%
def errors_in_sigmas(draw_seed):
    sights = simulate(finding.fit.orbits, observed, sigmas, draw_seed)
    again = Finding(known, fit_orbits(finding.fit.orbits, sights))
    value, sigma = np.transpose(prediction(again))
    return (value - [longitude.value, mass.value, distance.value]) / sigma


z = np.abs([errors_in_sigmas(s) for s in seeds[3:]])

# %% tags=["hide-input"]
shares = {f"within {k}σ": [f"{share:.0%}" for share in (z < k).mean(axis=0)] for k in (1, 2)}
table(
    pd.DataFrame(shares, ["longitude", "mass", "distance"]).rename_axis("simulated"),
    "uranus-coverage",
    caption=f"How often the error bars hold the answer, in {len(z)} simulations. With so few, "
    f"chance moves the first column by about {100 * np.sqrt(0.68 * 0.32 / len(z)):.0f} points.",
)
say(f"""
The actual errors are {rms(z):.2f} times the stated ones (RMS), so the error bars are about right
for random errors like these. The simulation cannot vouch for what it leaves out, such as a star
catalogue that was wrong in the same way for thirty years.
""")

# %% [markdown]
# ## What was assumed, what was learned, what the data cannot tell
#
# **Assumed.** One missing planet, on a circle, going the same way round as the others. And this
# modern knowledge, which Le Verrier had only in rougher form:
#
# - the masses of the seven known planets, with the inner four added to the Sun's;
# - the orbits of Jupiter and Saturn ([Simon et al. 1994](references.ipynb#simon1994)), and the
#   Earth's;
# - the precession and nutation of the Earth's axis, and the speed of light.
#
# Those modern orbits were computed with Neptune in them, but its effect on Jupiter and Saturn is
# far too small to pass on to Uranus. No modern orbit of Uranus is used, and nothing about Neptune.
#
# **Learned.** Real sightings, all made before the answer was known, choose Newton's law and one
# more planet over an altered law. They give that planet's place, mass and distance.
#
# **The data cannot tell** the shape of its orbit, nor locate it at all without the early
# sightings. Nor is a missing body always the answer: Le Verrier explained
# [Mercury's motion](residuals.ipynb) in the same way, and that time it was the law that was wrong.
#
# ## Exercises

# %% [markdown] tags=["exercise"]
# **Too soon?** Repeat the search with only the sightings made before 1820, and then before 1835.
# When could Neptune first have been located?

# %% tags=["solution"]
rows = {}
for year in (1820, 1835):
    found = search(observed.take(observed.times < year))
    rows[f"before {year}"] = [f"{x:.1f}" for x in prediction(found)]
frame = pd.DataFrame.from_dict(rows, "index", columns=columns[:3])
caption = "Predictions for 1846 from part of the record."
table(frame.rename_axis("sightings"), "uranus-sooner", caption)

# %% [markdown] tags=["solution"]
# In 1820 the prediction would have been too vague to search by. By 1835 it was good to a few
# degrees. Uranus passed Neptune in between, and the pull turned from forward to backward.

# %% [markdown] tags=["exercise"]
# **Bode's rule.** Hold the planet on a circle of 38 au, and fit the rest. What happens to its mass
# and its longitude? Would the score have warned you?

# %% tags=["solution"]
elements, placement = scan.peaks(1)[0]
elements = elements._replace(log_size=np.log(38.0))
start = with_body(known.orbits, elements, placement, circular=True)
priors = start.priors.nuisance.copy()  # One for each element.
priors[elements._fields.index("log_size")] = 0
bode = fit_orbits(start.with_priors(nuisance=priors), observed)
bode_deg, bode_earths, _ = prediction(replace(finding, fit=bode))
say(f"""
A planet further off must be heavier to pull as hard: {bode_earths.value:.0f} Earths. It moves more
slowly, so by 1846 it has reached only {bode_deg.value:.0f}°. The score is
{finding.log_odds_over(bode):.0f} nats worse, so the sightings reject that circle. Le Verrier and
Adams needed an eccentric orbit to make up for the distance.
""")

# %% [markdown]
# An orbit fit needs no distances and no derivatives. That lets us take it far beyond the solar
# system. And `k2n.find_hidden_body` runs this search on [data of your own](your-data.ipynb).
