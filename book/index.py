# %% [markdown]
# # From Kepler to Newton
#
# It took a century to get from Tycho's notebooks to Newton's law of gravity. This book makes the
# journey in minutes, from real data. The computer is never told a mass or a constant, but it is
# given more in some chapters than in others, and [a table below](#tab-index-given) says what. Each
# chapter goes round one loop: **observe**, **learn** a model, **interpret** it, and **test** it.

# %% tags=["parameters"]
seed = 0
engine = "exhaustive"  # Or "pysr".
data = ""  # No effect.

# %%
import pandas as pd

from k2n.data import kepler_mars
from k2n.figures.cover import cover
from k2n.graphnet.messages import along_x
from k2n.pipeline.mars import area_law, first_law
from k2n.pipeline.solar_system import discovery, message_fronts
from k2n.publish import ledger
from k2n.publish.page import say, show, table
from k2n.symbolic.front import latex

shape, pace = first_law(seed, engine), area_law(seed, engine)
ell, e = shape.semi_latus_rectum_au, shape.eccentricity
ellipse = rf"\dfrac{{{ell:.4f}}}{{1 + {e:.4f} \cos(\theta - \varpi)}}"
gravity, claims = discovery("", seed), ledger.load()
law = along_x(message_fronts("", seed, engine)[0].chosen.formula)

# %%
show(
    cover(kepler_mars.load(), shape.ellipse, gravity),
    "cover",
    caption="Dots are data, and lines are laws that the machine found in them.",
    alt="Two night-blue panels. Left, Kepler's positions of Mars lie on an ellipse around the Sun. "
    "Right, the pulls on moons and planets fall on one straight line, from Charon to Pluto.",
)

# %%
ours = {name: made.ours for name, made in claims.claims.items() if made.ours is not None}
seen = ""
if {"uranus_neptune_longitude", "uranus_neptune_mass"} <= ours.keys():
    seen += (
        f"| [Uranus, 1690 to 1845](uranus.ipynb) | a planet of {ours['uranus_neptune_mass']:.0f} "
        f"Earths, at longitude {ours['uranus_neptune_longitude']:.1f}° |\n"
    )
if {"s2_exponent", "s2_mass"} <= ours.keys():
    seen += (
        f"| [The star S2](black-hole.ipynb) | $F \\propto r^{{{ours['s2_exponent']:.3f}}}$, round "
        f"{ours['s2_mass'] / 1e6:.1f} million Suns |\n"
    )
say(f"""
| the data | what is found in them, by the `{engine}` engine |
|:--|:--|
| [Kepler's Mars](ellipse.ipynb) | $r = {ellipse}$ au |
| [The same, with dates](areas.ipynb) | $r^2 \\omega = {pace.area_constant_au2_d:.5f}$ au²/day |
| [The solar system](law.ipynb) | $\\displaystyle F = {latex(law, 5)}$ |
{seen}
{claims.headline()} Every number and figure was computed when the book was built, and
[the ledger](ledger.ipynb) holds each claim against its paper and against the truth.
""")

# %% [markdown]
# ## Three ways in
#
# - **Read.** Start with [Tycho and eight minutes of arc](tycho.ipynb). You need a first course in
#   mechanics and a little Python.
# - **Run.** Every page is a notebook that you can download. In a clone, `make book` rebuilds all of
#   it and `make lab` opens it in JupyterLab.
# - **Bring your data.** `k2n discover tracks.csv` looks for [the law behind your own
#   system](your-data.ipynb).
#
# ## What is found
#
# Parts I and II reproduce two papers, [Li et al. (2021)](references.ipynb#li2021) on Kepler's Mars
# and [Lemos et al. (2023)](references.ipynb#lemos2023) on the solar system, and check what they
# claim. Part III goes on to find that planets are not spheres, that light has a speed, and that
# there is a planet beyond Uranus. Part IV leaves the ephemeris for real observations. It finds
# Neptune in the sightings that Le Verrier had, and the inverse square round the black hole at the
# centre of our galaxy.

# %%
given = [
    ("[Eight minutes of arc](tycho.ipynb)", "three shapes of orbit, the ellipse among them"),
    ("[The ellipse](ellipse.ipynb)", "a table that Kepler computed from it; four operators"),
    ("[The area law](areas.ipynb)", r"the same table; powers of $r$ and $\omega$ to relate"),
    ("[The Sun's $GM$](newton.ipynb)", "those two laws, and the idea of acceleration"),
    ("[The law of gravity](law.ipynb) and [the masses](masses.ipynb)", "Newton's laws of motion"),
    ("[The same, with no network](shortcut.ipynb)", "those, and forces along the separation"),
    ("[Flattening and $c$](residuals.ipynb)", "the inverse square; each term's form, among decoys"),
    ("[Neptune](neptune.ipynb)", "the inverse square, and that one body on an ellipse is missing"),
    ("[Neptune in 1846](uranus.ipynb)", "the same, with a circle; the known planets' masses"),
    ("[The black hole](black-hole.ipynb)", "a force toward the centre; no law, mass or distance"),
]
given = pd.DataFrame(given, columns=["what is found", "what the machine is given"])
table(given, "index-given", caption="No finding comes from nothing.")

# %%
headlines = ["mars_eccentricity", "sun_gm_from_mars", "force_exponent", "mass_error_median"]
headlines += ["jupiter_j2", "speed_of_light", "hidden_neptune_gm"]
headlines += ["uranus_neptune_longitude", "uranus_neptune_mass", "s2_exponent", "s2_mass"]
if claims.claims:
    table(claims.table(headlines), "index-claims", caption="A few lines from the ledger.")
