"""Our Markdown, read back by the parser that Jupyter Book uses."""

import numpy as np
import pandas as pd
import pytest
import sympy
from bs4 import BeautifulSoup
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from mdit_py_plugins.colon_fence import colon_fence_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.myst_role import myst_role_plugin

from k2n.publish.markdown import inert, number, pipe_table, with_html_powers

PARSER = MarkdownIt().enable("table").use(dollarmath_plugin, double_inline=True)
PARSER.use(myst_role_plugin).use(colon_fence_plugin)
QUICK = settings(derandomize=True, deadline=None, max_examples=300)
PIECES = [
    "<b>",
    "![a](b)",
    "{raw}",
    "`",
    "``",
    "$",
    "\\",
    "|",
    " ",
    "x",
    "\n",
    "\n\n",
    ":::",
    "~~~",
]
awkward_text = st.lists(st.sampled_from(PIECES), max_size=8).map("".join)


def cells(frame):
    rows = BeautifulSoup(PARSER.render(pipe_table(frame)), "html.parser").select("tr")
    return [[cell.get_text() for cell in row.select("th, td")] for row in rows]


@QUICK
@given(st.floats(-1e300, 1e300, allow_subnormal=False), st.integers(1, 10))
def test_a_number_reads_back_to_its_digits(value, digits):
    plain = str.maketrans("−⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "--0123456789")
    text = number(value, digits).replace("\u202f×\u202f10", "e").translate(plain)
    assert float(text) == pytest.approx(value, rel=0.51 * 10 ** (1 - digits), abs=0)


@QUICK
@given(awkward_text)
def test_a_name_from_a_file_opens_no_html_picture_role_or_directive(name):
    tokens = PARSER.parse(inert(f"The body {name} was left out."))
    kinds = {part.type for token in tokens for part in (token, *(token.children or []))}
    assert not kinds & {"html_inline", "html_block", "image", "myst_role", "fence", "colon_fence"}


@QUICK
@given(awkward_text)
def test_no_text_breaks_out_of_its_cell(text):
    assert cells(pd.DataFrame({"name": [text], "mass": [1.5]}))[1][1:] == ["1.5"]


def test_a_power_of_ten_stays_in_one_piece_and_is_raised_on_the_page():
    table = pipe_table(pd.DataFrame({"error": [number(-2.5e-12)]}))
    assert "−2.5\u202f×\u202f10<sup>−12</sup>" in with_html_powers(table)


def test_mathematics_and_code_are_left_alone():
    text = "If $a<b$ then `x<y`, and\n\n$$ \\frac{a}{b} < 1 $$\n<!-- eq:ratio -->"
    assert inert(text) == text


def test_a_table_shows_each_kind_of_value():
    frame = pd.DataFrame(
        {"formula": [sympy.Abs(sympy.Symbol("r"))], "n": [1609], "error": [np.nan], "ok": [True]},
        index=pd.Index(["io"], name="body"),
    )
    assert cells(frame) == [
        ["body", "formula", "n", "error", "ok"],
        ["io", r"\displaystyle \left\vert{}{r}\right\vert{}", "1609", "–", "yes"],
    ]


def test_row_numbers_are_left_out_even_after_a_selection():
    assert cells(pd.DataFrame({"a": [5, 6, 7]}).iloc[[2, 0]]) == [["a"], ["7"], ["5"]]
