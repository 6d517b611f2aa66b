"""The ledger: every claim that the chapters made in one build, and what that build ran on."""

import json
import os
import platform
import re
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any

import joblib
import pandas as pd

from k2n.errors import InputError
from k2n.pipeline import cache
from k2n.publish.claims import Claim
from k2n.publish.execution import Chapter
from k2n.publish.markdown import anchor, number
from k2n.publish.originals import ORIGINALS, paper_of
from k2n.publish.sources import Book

REQUIRED_CLAIMS = """
    tycho_eccentricity tycho_free_conic_misfit tycho_free_eccentricity
    mars_distance_network mars_conic_misfit mars_eccentricity mars_semi_latus_rectum mars_perihelion
    mars_longitude_network mars_r3_exponent mars_r3_omega2 mars_area_exponent mars_area_constant
    third_law_exponent mars_force_exponent sun_gm_from_mars moon_test_fall
    network_holdout_error network_mass_error_median force_form_error force_exponent
    force_error_max mass_error_median masses_within_1_percent rollout_order_of_merit
    shortcut_mass_error_median shortcut_masses_determined
    jupiter_j2 saturn_j2 uranus_j2 neptune_j2 speed_of_light mercury_precession
    residuals_largest_z mass_error_median_full_model inner_moon_miss_ratio
    hidden_neptune_ra hidden_neptune_dec hidden_neptune_gm hidden_null_gain
    uranus_neptune_longitude uranus_neptune_mass uranus_neptune_distance
    s2_exponent s2_mass s2_distance
    worlds_recovered mass_sigma_coverage mass_sigma_rms_z planted_exponent
""".split()  # noqa: SIM905
# In the README: a figure, then a comment that names the claims that it rounds or bounds.
QUOTED = re.compile(r"(\d[\d.]*)(%?)[^\d<|]*<!-- (within )?([\w ]+) -->")
LIBRARIES = (
    *("python", "k2n", "numpy", "scipy", "pandas", "sympy", "torch", "numba", "pysr"),
    *("astropy", "jplephem", "matplotlib", "plotly", "papermill", "jupyter-book"),
)


@dataclass(frozen=True)
class Ledger:
    """Claims by id; the links to the cells that redraw the papers' figures; the build's facts.

    It is empty when no build has run, so look a claim up with `claims.get`.
    """

    claims: dict[str, Claim] = field(default_factory=dict)
    redrawn: dict[str, list[str]] = field(default_factory=dict)
    build: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, chapters: Sequence[Chapter], settings: dict[str, Any]) -> "Ledger":
        """Gather the claims and figures of executed chapters."""
        ledger = cls(build=settings | _provenance(settings["data"]))
        ledger.build["seconds"] = {chapter.name: chapter.seconds for chapter in chapters}
        for chapter in chapters:
            for note in chapter.notes("claim"):
                ledger.claims[note["name"]] = Claim(**note["claim"] | {"chapter": chapter.name})
            for note in chapter.notes("figure", "table"):
                link = f"{chapter.name}.ipynb#{anchor(note['kind'], note['name'])}"
                for key in note["redraws"]:
                    ledger.redrawn.setdefault(key, []).append(link)
        return ledger

    @classmethod
    def read(cls, path: Path) -> "Ledger":
        """Read a `ledger.json`."""
        stored = json.loads(path.read_text(encoding="utf-8"))
        claims = {
            id: Claim(*(entry[part.name] for part in fields(Claim)))
            for id, entry in stored["claims"].items()
        }
        return cls(claims, stored["redrawn"], stored["build"])

    def write(self, path: Path) -> None:
        """Write a `ledger.json`."""
        claims = {id: asdict(claim) | {"passed": claim.passed} for id, claim in self.claims.items()}
        stored = {"format": 1, "claims": claims, "redrawn": self.redrawn, "build": self.build}
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(stored, indent=1, allow_nan=False), encoding="utf-8")

    def failures(self) -> list[str]:
        """A line for each claim that is outside its tolerance."""
        return [
            f"Claim {id} failed: {claim.ours} is not within {claim.tolerance} "
            f"of {getattr(claim, claim.compared_with)}."
            for id, claim in self.claims.items()
            if not claim.passed
        ]

    def gaps(self) -> list[str]:
        """A line for each claim or figure that the whole book must have and this build lacks."""
        claims = [f"Claim {id} is missing." for id in REQUIRED_CLAIMS if id not in self.claims]
        return claims + [f"No cell redraws {key}." for key in ORIGINALS if key not in self.redrawn]

    def misquotes(self, text: str) -> list[str]:
        """A line for each figure of a text that this ledger does not bear out."""
        lines = []
        for figure, percent, is_bound, ids in QUOTED.findall(text):
            for id in ids.split():
                if (claim := self.claims.get(id)) is None or claim.ours is None:
                    lines.append(f"The README quotes {id}, which this build lacks.")
                    continue
                true = claim.reference or 0.0
                value = abs(claim.ours - true) if is_bound else claim.ours
                value *= 100 / (abs(true) if is_bound and true else 1) if percent else 1
                digits = len(figure.partition(".")[2])
                if value > float(figure) if is_bound else round(value, digits) != float(figure):
                    lines.append(f"The README has {figure}{percent} for {id}, not {value:.4g}.")
        return lines

    def headline(self) -> str:
        """A sentence of Markdown on how many claims hold, and in which build."""
        if not self.claims:
            return "No claims are at hand: in a clone of k2n, `k2n build` computes them all."
        held = sum(claim.passed for claim in self.claims.values())
        count = f"All {held}" if held == len(self.claims) else f"{held} of {len(self.claims)}"
        which = "this build" if os.environ.get("K2N_LEDGER") else "the last build"
        sentence = (
            f"**{count} claims are within their tolerances** in {which} "
            f"(seed {self.build['seed']}, `{self.build['engine']}` engine)."
        )
        if self.build["data"]:
            sentence += " Part II ran on a reader's own data."
        return sentence + (" Some chapters did not run." if self.gaps() else "")

    def table(self, ids: Iterable[str] | None = None) -> pd.DataFrame:
        """The claims, or those of `ids` that were made, each linked to the cell that made it."""
        chosen = [id for id in (self.claims if ids is None else ids) if id in self.claims]
        columns = ["claim", "ours", "paper", "reference", "tolerance", "verdict"]
        return pd.DataFrame([_row(id, self.claims[id]) for id in chosen], columns=columns)

    def figures_table(self) -> pd.DataFrame:
        """Each figure and table of the two papers, linked to the cells that redraw it."""
        rows = []
        for key, (name, subject) in ORIGINALS.items():
            links = [
                f"[{link.partition('#')[2].partition('-')[2]}]({link})"
                for link in self.redrawn.get(key, [])
            ]
            rows.append((f"{paper_of(key)}, {name}", subject, ", ".join(links) or "not built"))
        return pd.DataFrame(rows, columns=["in the paper", "what it shows", "redrawn in"])


def load() -> Ledger:
    """The ledger of the build that is running this notebook.

    Outside a build it is that of the checkout's last build, provided that k2n, its data and the
    libraries have not changed since. Otherwise it is empty, and its `headline` says so.
    """
    if path := os.environ.get("K2N_LEDGER"):
        return Ledger.read(Path(path))
    try:
        last = Ledger.read(Book.find().build_folder / "html" / "ledger.json")
    except (InputError, FileNotFoundError):
        return Ledger()
    return last if last.build["fingerprint"] == cache.fingerprint() else Ledger()


def _row(id: str, claim: Claim) -> list[str]:
    title = f"[{claim.title}]({claim.chapter}.ipynb#{anchor('claim', id)})"
    values = {"paper": claim.text(claim.paper), "reference": claim.text(claim.reference)}
    values[claim.compared_with] = f"**{values[claim.compared_with]}**"
    return [
        f"{title} ({claim.unit})" if claim.unit else title,
        claim.text(claim.ours),
        *values.values(),
        f"{'✓' if claim.passed else '✗'}\u00a0{number(claim.tolerance, 3)}",
        claim.verdict,
    ]


def _provenance(data: str) -> dict[str, Any]:
    versions = cache.installed_versions()
    files = [path for path in cache.package_files() if path.suffix != ".py"]
    files = [path for path in files if path.is_relative_to(cache.PACKAGE / "data")]
    files += cache.files_under(Path(data)) if data else []
    return {
        "fingerprint": cache.fingerprint(),
        "machine": f"{platform.system()} on {platform.machine()}, {joblib.cpu_count()} cores",
        "versions": {name: versions[name] for name in LIBRARIES if name in versions},
        "checksums": {path.name: cache.checksum(path) for path in files},
    }
