"""`k2n.fit` on planted laws, on tables with no law, and on awkward tables."""

import json
import re

import numpy as np
import pandas as pd
import pytest
import sympy

from k2n.errors import InputError
from k2n.figures.front import explore_front
from k2n.report.fit import fit_report
from k2n.tabular.fit import fit

X, Z, NOISE = (
    *np.random.default_rng(0).uniform(1, 9, (2, 60)),
    np.random.default_rng(1).normal(size=60),
)
LINE = pd.DataFrame({"x": X, "y": 3 * X + 20 + 0.1 * NOISE})


@pytest.fixture(scope="module")
def line():
    return fit(LINE, "y", operators="+,*")


def test_a_line_comes_back_within_its_error_bars(line):
    constants = line.constants.sort_values("value")
    assert line.fits and line.front.loss == "absolute"
    assert (abs(constants.value - [3, 20]) < 3 * constants.sigma).all()
    assert line.errors.held_out == pytest.approx(0.1, rel=0.6)


def test_the_order_of_the_rows_does_not_matter(line):
    assert fit(LINE[::-1], "y", operators="+,*").to_json() == line.to_json()


def test_the_interactive_front_has_residuals_for_each_formula(line):
    figure = explore_front(line.front, line.rows.inputs, line.rows.target)
    steps = figure.layout.sliders[0].steps
    assert [step.label for step in steps] == [str(entry.size) for entry in line.front.entries]
    shown = [trace for trace in figure.data if trace.visible][-1]
    assert np.std(shown.y) == pytest.approx(0.1, rel=0.3)


@pytest.mark.parametrize("augment", [False, True])
def test_errors_that_grow_with_the_target_are_allowed_for(augment):
    x = np.geomspace(1, 1e3, 60)
    table = pd.DataFrame({"x": x, "y": 5 * x**1.7 * (1 + 0.01 * NOISE)})
    found = fit(table, "y", operators="*,^", augment=augment)
    assert found.front.loss == "relative"
    assert found.predict({"x": [1.0, 1e4]}) == pytest.approx([5, 5 * 1e4**1.7], rel=0.02)


@pytest.mark.parametrize(
    ("y", "reason"), [(NOISE, "a constant"), (np.sin(X) + 0.4 * np.sin(3 * X) + X / 2, "a pattern")]
)
def test_no_formula_is_claimed_where_none_fits(y, reason):
    found = fit(pd.DataFrame({"x": X, "y": y}), "y", operators="+,^")
    assert not found.fits and reason in found.summary()
    assert found.to_json()["formula"] is None
    assert reason in fit_report(found)


def test_ties_are_named():
    x = 5 + X / 30
    found = fit(
        pd.DataFrame({"x": x, "y": 3 * x**2.5 * (1 + 0.002 * NOISE)}), "y", operators="+,*,^"
    )
    assert any("equally well" in warning for warning in found.warnings)


def test_inputs_that_fix_each_other_are_named():
    found = fit(pd.DataFrame({"x": X, "twice": 2 * X, "y": 5 * X}), "y", operators="*")
    assert any("'x' fixes 'twice'" in warning for warning in found.warnings)


@pytest.mark.parametrize(
    "names", [("E", "lambda"), ("x [km]", "<script>alert(1)</script>"), ("c1", "$\\a'{")]
)
def test_names_stay_text_and_the_formula_reads_back(names):
    table = pd.DataFrame({names[0]: X, names[1]: Z, "<b>": 2 * X / Z})
    found = fit(table, "<b>", operators="*,/")
    result = json.loads(json.dumps(found.to_json(), allow_nan=False))
    values = {sympy.Symbol(names[0]): 3, sympy.Symbol(names[1]): 4}
    assert float(sympy.sympify(result["formula"]).subs(values)) == pytest.approx(1.5)
    assert set(found.constants.index).isdisjoint(names)
    for page in (fit_report(found), found._repr_markdown_()):
        assert "<script" not in page and "<b>" not in page


def test_a_file_with_units_gaps_and_labels(tmp_path):
    path = tmp_path / "table.csv"
    table = pd.DataFrame({"name": "a", "X [km]": X, "fixed": 1, "y (s)": 4 * X})
    table.loc[3, "X [km]"] = np.nan
    table.to_csv(path, index=False)
    found = fit(path, "y", operators="*")
    assert found.predict({"X [km]": [2.0]}) == pytest.approx(8)
    assert all(word in " ".join(found.warnings) for word in ("'name'", "'fixed'", "1 of 60"))


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (LINE, {"target": "z"}, "no column 'z'"),
        (LINE, {"inputs": ["x", "y"]}, "both the target"),
        (LINE, {"operators": "tan"}, "'tan'"),
        (LINE.head(4), {}, "at least 5"),
        (LINE.assign(x=1), {}, "no input"),
        (LINE.assign(x=1e200 * X), {}, "Change its unit"),
        (LINE.assign(x=[*X[:-1], "oops"]), {}, "row 59: 'oops'"),
        (LINE.assign(**{f"x{i}": X for i in range(8)}), {}, "limit is 8"),
    ],
)
def test_bad_tables_are_refused_by_name(table, options, message):
    with pytest.raises(InputError, match=message):
        fit(table, **{"target": "y", **options})


def test_the_held_out_rows_have_no_say_in_the_choice(line):
    table = LINE.copy()
    table.loc[line.rows.lines[line.held_out], "y"] += 30 * np.arange(line.held_out.sum())
    spoiled = fit(table, "y", operators="+,*")
    assert (spoiled.template, spoiled.score) == (line.template, line.score)
    assert spoiled.to_json() != line.to_json()


def test_a_formula_that_leaves_a_small_pattern_is_called_approximate():
    table = pd.DataFrame({"x": X, "y": 3 * X + 0.02 * np.sin(X)})
    found = fit(table, "y", operators="*")
    assert found.fits and any("approximate" in warning for warning in found.warnings)


def test_the_headline_is_typeset_with_units_and_is_the_chosen_row():
    found = fit(pd.DataFrame({"a [au]": X, "P [d]": 365.25 * X**1.5}), "P", operators="*,^")
    page = fit_report(found)
    headline = re.findall("<math.*?</math>", page)[0]
    (chosen,) = re.findall("<td>chosen</td><td>exact</td><td>(.*?)</td>", page)
    assert "<mi>P</mi>" in headline and "With P in d, a in au." in page
    assert not re.search(r"\de-1\d", re.sub('src=".*?"', "", page))  # No errors of mere rounding.
    assert re.sub("</?math.*?>", "", chosen) in headline
