"""The `report.html` of a discovery on a sky table."""

import pandas as pd

from k2n.discovery.sky import SkyDiscovery
from k2n.figures import sky as draw
from k2n.report.discovery import candidates, equation, law_constants
from k2n.report.page import Section, render
from k2n.stats.rounding import with_error


def sky_report(result: SkyDiscovery) -> str:
    """One page on the orbits as seen, their elements, and the formulas."""
    sections = [
        Section(
            "On the sky",
            f"{result.table.source}: north is up, and east is to the left.",
            draw.plot_sky(result),
            "Dots for each body's offsets from the centre, and a line for its fitted orbit.",
        )
    ]
    if result.fit:
        sections.append(
            Section(
                "Through time",
                "The measurements with their error bars, and the fit, in the same colours.",
                draw.plot_against_time(result),
                "Offsets east and north, and any radial velocities, against time.",
            )
        )
    if result.law is not None:
        rows = [
            (body, element.replace("_deg", " (°)").replace("_", " "), with_error(value, sigma))
            for (body, element), value, sigma in result.orbits.dropna(subset="value").itertuples()
        ]
        mirror = " The node may lie 180° round: only velocities tell which side is the nearer."
        sections.append(
            Section(
                "Orbits",
                "In the table's own units. The period runs from one pericentre to the next."
                + mirror * (not result.has_velocities),
                table=pd.DataFrame(rows, columns=["body", "element", "value"]),
            )
        )
    sections += law_constants(result) + candidates(result)
    title = "No force law was found" if result.law is None else "Force law and orbits"
    return render(title, result.findings(), result.warnings, sections, equation(result.law))
