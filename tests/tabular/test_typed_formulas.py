"""`k2n.fit(formula=...)` against analytic values and SciPy."""

import json
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import curve_fit

from k2n.errors import InputError
from k2n.report.fit import fit_report
from k2n.stats.rounding import with_error
from k2n.symbolic.constants import evaluate
from k2n.symbolic.parse import parse
from k2n.tabular.fit import fit

NOISE = np.random.default_rng(0).normal(size=50)
T = np.linspace(0, 60, 50)
COOLING = pd.DataFrame({"t [s]": T, "y": 21 + 65 * np.exp(-T / 14) + NOISE})


def test_a_line_has_its_analytic_errors():
    y = 3 * T + 2 + NOISE
    found = fit(pd.DataFrame({"t": T, "y": y}), "y", formula="a*t + b", operators="+,*")
    slope, spread = np.cov(T, y)[0, 1] / np.var(T, ddof=1), np.sum((T - T.mean()) ** 2)
    level = y.mean() - slope * T.mean()
    sigma = np.sqrt(np.sum((y - slope * T - level) ** 2) / 48 / spread)
    expected = [[slope, sigma], [level, sigma * np.sqrt(np.mean(T**2))]]
    np.testing.assert_allclose(found.constants, expected, rtol=1e-8)
    assert found.correlations.at["a", "b"] == pytest.approx(-T.mean() / np.sqrt(np.mean(T**2)))
    assert found.score == pytest.approx(found.discovered.score, abs=0.5)


def test_a_decay_with_error_bars_matches_scipy():
    sigma = np.linspace(1.2, 0.8, 50)
    found = fit(COOLING.assign(dy=sigma), "y", formula="A*exp(-t/tau)+B", operators="*")
    values, covariance = curve_fit(
        lambda t, a, b, tau: a * np.exp(-t / tau) + b, T, COOLING.y, (65, 21, 14), sigma, True
    )
    sigmas = np.sqrt(np.diag(covariance))
    np.testing.assert_allclose(found.constants, np.transpose([values, sigmas]), rtol=1e-5)
    np.testing.assert_allclose(found.correlations, covariance / np.outer(sigmas, sigmas), atol=1e-5)
    assert found.front.chosen.formula == found.formula and found.score < found.discovered.score


@pytest.mark.parametrize(
    ("text", "truth", "span"),
    [
        ("A*sin(w*x + p) + B", {"A": 2, "B": 4, "p": 1, "w": 7.3}, (0, 10)),
        ("A*exp(-(x-mu)^2/(2*s^2)) + B", {"A": 50, "B": 10, "mu": 6563, "s": 1.2}, (6550, 6575)),
        ("V*x^n/(K^n + x^n)", {"K": 4e-6, "V": 3, "n": 2.7}, (1e-7, 2e-5)),
        ("T/sqrt(1 - (x/c)^2)", {"T": 2, "c": 3e8}, (0, 2.9e8)),
    ],
)
def test_no_start_values_are_needed(text, truth, span):
    x = np.linspace(*span, 50)
    exact = evaluate(parse(text).subs(truth), {"x": x})
    table = pd.DataFrame({"x": x, "y": exact + 0.02 * np.ptp(exact) * NOISE})
    found = fit(table, "y", formula=text, operators="*")
    assert np.std(found.predict(table) - table.y) <= np.std(exact - table.y)
    assert found.constants.value.to_dict() == pytest.approx(truth, rel=0.1)


# NIST's Statistical Reference Datasets for nonlinear regression, all "of higher difficulty":
# the model, x, y, the residual standard deviation, and each certified value with its error.
STRD = {
    "BoxBOD": (
        "b1*(1 - exp(-b2*x))",
        [1, 2, 3, 5, 7, 10],
        [109, 149, 149, 191, 213, 224],
        17.088072423,
        [(213.80940889, 12.354515176), (0.54723748542, 0.10455993237)],
    ),
    "Rat42": (
        "b1/(1 + exp(b2 - b3*x))",
        [9, 14, 21, 28, 42, 57, 63, 70, 79],
        [8.93, 10.8, 18.59, 22.33, 39.35, 56.11, 61.73, 64.62, 67.08],
        1.1587725499,
        [(72.462237576, 1.7340283401), (2.6180768402, 0.088295217536), (0.0673592, 0.0034465663)],
    ),
    "MGH10": (
        "b1*exp(b2/(x + b3))",
        range(50, 130, 5),
        [34780, 28610, 23650, 19630, 16370, 13720, 11540, 9744]
        + [8261, 7030, 6005, 5147, 4427, 3820, 3307, 2872],
        2.6009740065,
        [(0.005609636471, 1.5687892471e-4), (6181.3463463, 23.309021107), (345.22363, 0.78486104)],
    ),
}


@pytest.mark.parametrize("name", STRD)
def test_constants_and_errors_against_nist_without_start_values(name):
    formula, x, y, sigma, certified = STRD[name]
    found = fit(pd.DataFrame({"x": x, "y": y}), "y", formula=formula, sigma=sigma, operators="*")
    np.testing.assert_allclose(found.constants, certified, rtol=1e-4)
    assert found.chi2 == pytest.approx(found.dof)


def test_summary_json_and_report_agree():
    found = fit(COOLING, "y", formula="A*exp(-t/tau)+B", operators="*")
    result, summary, page = found.to_json(), found.summary(), fit_report(found)
    shown = [with_error(**constant) for constant in result["constants"].values()]
    shown += [f"{result['correlations']['B']['tau']:+.3f}", f"{result['description_length']:.1f}"]
    shown += [f"{result['discovered']['description_length']:.1f}"]
    assert all(text in summary and f"<td>{text}</td>" in page for text in shown)


@pytest.mark.parametrize(
    ("value", "sigma", "text"),
    [
        (13.8554, 0.2, "13.86 ± 0.20"),
        (9.5462e-4, 1.2e-6, "(9.546 ± 0.012)e-4"),
        (365.25, 1e-14, "365.25"),
        (2.0, np.inf, "2, not fixed"),
    ],
)
def test_a_value_is_written_to_the_second_digit_of_its_error(value, sigma, text):
    assert with_error(value, sigma) == text


def test_a_start_value_picks_an_alias():
    alias = 0.3 + 2 * np.pi / T[1]
    table = pd.DataFrame({"t": T, "y": np.cos(0.3 * T) + 0.05 * NOISE})
    found = fit(table, "y", formula="cos(w*t)", start={"w": alias + 0.01}, operators="*")
    assert found.constants.value["w"] == pytest.approx(alias, abs=1e-3)


def test_constants_that_trade_against_each_other_have_no_error_bar():
    found = fit(COOLING, "y", formula="A*exp(C - t/tau) + B", operators="*")
    sigmas = {name: each["sigma"] for name, each in found.to_json()["constants"].items()}
    assert sigmas["A"] is None and sigmas["C"] is None and sigmas["tau"] < 1
    assert any("separately" in warning for warning in found.warnings)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"formula": "A*t", "start": {"tau": 1}}, "no constant 'tau'"),
        ({"start": {"tau": 1}}, "none was given"),
        ({"sigma": 0}, "above zero"),
        ({"formula": "A*y"}, "both the target"),
        ({"formula": "A*log(t - 100)"}, "undefined"),
    ],
)
def test_bad_formulas_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        fit(COOLING, "y", operators="*", **options)


def test_the_command_prints_greek_to_a_stream_that_has_none(tmp_path):
    COOLING.rename(columns={"y": "θ"}).assign(bar=1).to_csv(tmp_path / "t.csv", index=False)
    options = "--target θ --sigma bar --formula A*exp(-t/τ)+B --start τ=10 --operators * --out ."
    printed = subprocess.check_output(
        [sys.executable, "-m", "k2n", "fit", "t.csv", *options.split()],
        cwd=tmp_path,
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},
    )
    result = json.loads((tmp_path / "result.json").read_text("utf-8"))
    assert printed.startswith(rb"\u03b8 = ") and result["dof"] == 47
    assert result["constants"]["τ"]["value"] == pytest.approx(14, abs=1)
    assert {symbol.name for symbol in parse(result["formula"]).free_symbols} == {"t [s]"}
