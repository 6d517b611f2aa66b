"""The `report.html` of a discovery."""

import textwrap

import pandas as pd
import sympy

from k2n.discovery.findings import Findings
from k2n.discovery.result import Discovery
from k2n.figures import discovery as draw
from k2n.report.page import Section, constants_section, render
from k2n.stats.rounding import EXACT

NAME_WIDTH = 16  # So that the next column is in view on a phone.


def discovery_report(result: Discovery) -> str:
    """One page on the law, the masses, the fit and the data."""
    sections = law_constants(result)
    if result.law is not None:
        sections.append(
            Section(
                "Masses",
                f"As ratios to {result.reference_body}. Believe only those marked determined. "
                "An upper limit lies two standard errors above the best value.",
                draw.plot_masses(result) if (result.masses["sigma"] > 0).any() else None,
                "The mass of each body, heaviest first, on a logarithmic scale.",
                _mass_table(result),
            )
        )
    if result.forces and result.force:
        sections.append(
            Section(
                "Force",
                "The forces that were searched, and the best formula. A force that rests on an "
                "undetermined mass is not drawn.",
                draw.plot_law(result),
                "Force against distance: dots that were searched, and a line for the formula.",
            )
        )
    sections += candidates(result)
    if result.body_errors:
        sections.append(
            Section(
                "Fit",
                "The error in each body's acceleration on the hold-out. Where accelerations were "
                "derived from noisy positions, it includes their noise.",
                draw.plot_body_errors(result.names, result.body_errors),
                "Relative acceleration error of each body, on a logarithmic scale.",
            )
        )
    training, holdout = result.data.split()
    sections.append(
        Section(
            "Data",
            f"{result.data.source}: {len(training)} snapshots train, and the last {len(holdout)} "
            "only judge.",
            draw.plot_tracks(result.data),
            "The path of each body, projected on the x-y plane.",
        )
    )
    title = "No force law was found" if result.law is None else "Force law and masses"
    return render(title, result.findings(), result.warnings, sections, equation(result.law))


def equation(law: sympy.Expr | None) -> sympy.Basic | None:
    """F = law, to be typeset."""
    return None if law is None else sympy.Eq(sympy.Symbol("F"), law, evaluate=False)


def law_constants(result: Findings) -> list[Section]:
    """A section on the law's constants, if there is a law."""
    if not (result.conclusion and len(result.constants)):
        return []
    length, time = (unit.name for unit in result.units)
    text = "Masses are ratios." + f" Lengths are in {length}." * bool(length)
    text += f" Times are in {time}." * bool(time)
    template = equation(result.conclusion.formula.template)
    fitted = result.constants.loc[result.correlations.index, ["value", "sigma"]]
    return [constants_section(template, fitted, result.correlations, text)]


def candidates(result: Findings) -> list[Section]:
    """A section on the formulas that were fitted, if any were. The chosen row is the headline."""
    rows = [
        [size, f"{score:.1f}", f"{error:.2g}" if error > EXACT else "noise", formula]
        for formula, size, error, score in result.candidates
    ]
    if not rows:
        return []
    text = (
        "Each formula was fitted to the motion with its exponents free. The score is its "
        "description length in nats, above that of the first row: the shortest among those that "
        "tie with the lowest score. The error is relative."
    )
    if result.law is not None:
        rows[0][1], rows[0][3] = "chosen", result.law
        text += " The chosen row shows the law as it was rounded and fitted again."
    table = pd.DataFrame(rows, columns=["size", "score", "error", "formula"])
    return [Section("Candidates", text, table=table)]


def _mass_table(result: Discovery) -> pd.DataFrame:
    rows = []
    for name, ratio, sigma, determined in result.masses[
        ["ratio", "sigma", "determined"]
    ].itertuples():
        cells = f"{ratio:.5g}", f"{sigma:.2g}"
        if name == result.reference_body:
            determined, cells = "reference", ("1", "")
        elif pd.isna(sigma):
            cells = "no bound", ""
        elif ratio < 2 * sigma:
            cells = f"< {ratio + 2 * sigma:.2g}", ""
        rows.append((textwrap.fill(name, NAME_WIDTH), determined, *cells))
    return pd.DataFrame(rows, columns=["body", "determined", "ratio", "sigma"])
