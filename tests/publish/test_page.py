import math

import plotly.graph_objects as go
import pytest

from k2n.errors import InputError
from k2n.figures.style import canvas
from k2n.publish.page import claim, show

GOOD = {"title": "Mass", "unit": "kg", "tolerance": 0.25, "reference": 1, "verdict": "new here"}


@pytest.mark.parametrize(
    ("ours", "changes", "mark"),
    [
        (1.25, {}, "✓"),
        (0.7, {}, "✗"),
        (math.nan, {}, "✗"),
        (1.0, {"paper": 2, "compared_with": "paper"}, "✗"),
        (2.1, {"paper": 2, "compared_with": "paper"}, "✓"),
    ],
)
def test_a_claim_is_judged_against_the_value_that_it_names(capsys, ours, changes, mark):
    claim("mass", ours, **GOOD | changes)
    assert capsys.readouterr().out.startswith(mark)


def test_a_claim_shows_enough_digits_to_see_its_tolerance(capsys):
    claim("light", 299790.123, **GOOD | {"reference": 299792.458, "tolerance": 5})
    assert "299790.1 kg; the reference has 299792.5" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"verdict": "true"}, "verdict"),
        ({"compared_with": "paper"}, "needs a paper value"),
        ({"compared_with": "ours"}, "compared with"),
        ({"tolerance": math.inf}, "tolerance"),
    ],
)
def test_a_claim_that_could_not_be_judged_is_refused(changes, cause):
    with pytest.raises(InputError, match=cause):
        claim("mass", 1.0, **GOOD | changes)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"figure": go.Figure()}, "still"),
        ({"alt": " "}, "alt text"),
        ({"name": "../orbit"}, "becomes a link"),
        ({"redraws": "li:9"}, "li:9"),
    ],
)
def test_an_incomplete_figure_is_refused(changes, cause):
    with pytest.raises(InputError, match=cause):
        show(**{"figure": canvas()[0], "name": "orbit", "caption": "C.", "alt": "A."} | changes)
