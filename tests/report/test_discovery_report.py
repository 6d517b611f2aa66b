"""The report of a discovery on the bundled planets, one of which is too light to weigh."""

import re

import numpy as np
import pytest

import k2n
from k2n.figures.discovery import plot_law, plot_masses, plot_tracks
from k2n.report.discovery import discovery_report

AU_KM, GAUSS = 149597870.7, 0.01720209895


@pytest.fixture(scope="module")
def found():
    bodies = "sun,jupiter barycentre,saturn barycentre,neptune barycentre,mercury"
    table = k2n.ephemeris("1980-01-01", "2000-01-01", "4d", bodies).iloc[:, :5]
    in_au = {f"{axis} [au]": table[f"{axis} [km]"] / AU_KM for axis in "xyz"}
    return k2n.discover(table.iloc[:, :2].assign(**in_au))


def test_the_chosen_row_is_the_headline_and_the_reference_is_not_measured(found):
    page = re.sub('src=".*?"', "", discovery_report(found))
    headline = re.findall("<math.*?</math>", page)[0]
    (chosen,) = re.findall("<td>chosen</td><td>.*?</td><td><math.*?>(.*?)</math>", page)
    assert chosen in headline and "<td>sun</td><td>reference</td>" in page
    assert page.count("<td>yes</td>") == found.masses.determined.sum() - 1
    assert "0.00%" not in page and not re.search(r"<td>[^<]*e-[2-9]\d", page)
    legend = [text.get_text() for text in plot_masses(found).legends[0].get_texts()]
    assert {"reference", "determined"} <= set(legend)


def test_every_force_drawn_lies_on_gausss_law_in_the_inputs_units(found):
    assert not found.masses.determined.all()
    axes = plot_law(found).axes[0]
    for line in axes.lines:
        r, force = line.get_data()
        np.testing.assert_allclose(force * r**2, GAUSS**2, rtol=0.1)
    assert "(au/d²)" in axes.get_ylabel() and len(axes.lines) == 2
    assert plot_tracks(found.data).axes[0].get_xlabel() == "x (au)"
