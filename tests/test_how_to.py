"""The examples of docs/how-to.md, run as they stand."""

import re
from importlib.util import find_spec
from pathlib import Path

import pytest
import torch

import k2n
from k2n.symbolic import pysr_options, search

PAGE = Path(__file__).parents[1] / "docs" / "how-to.md"
*BLOCKS, PYSR_BLOCK = re.findall(r"```python\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.S)


def test_the_examples_give_what_they_promise():
    names = {}
    for block in BLOCKS:
        exec(block, names)
    assert float(names["found"].law_in_input_units.as_coeff_Mul()[0]) == pytest.approx(1, 1e-3)
    assert names["mine"].constants.loc["a", "upper_limit"] < 1e-3
    assert len(names["ahead"]) == 10 and "vx [au/yr]" in names["ahead"]
    assert names["search"].found
    assert isinstance(names["module"], torch.nn.Module)
    assert set(names["messages"]["first"]) <= set(names["table"]["body"])
    assert isinstance(names["own"].network.graph.edge, names["Central"])
    assert names["own"].holdout_error["network"] < names["learned"].holdout_error["network"] / 2


@pytest.mark.skipif(find_spec("pysr") is None, reason="PySR is not installed")
def test_options_reach_pysr():
    names = {"k2n": k2n}
    exec(PYSR_BLOCK, names)
    assert names["front"].chosen.error < 0.1
    with pysr_options(no_such_option=1), pytest.raises(k2n.InputError, match="no_such_option"):
        search({"a": [1, 2, 3]}, [1, 4, 9], engine="pysr")


def test_an_option_that_cannot_be_sent_is_refused():
    with pytest.raises(k2n.InputError, match="plain data"), pysr_options(loss=print):
        pass
