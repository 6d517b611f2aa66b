"""The declared ranges, the two sets of pins and the workflows agree with each other."""

import re
import tomllib
from pathlib import Path

import pytest
from jplephem.spk import SPK
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from k2n.data import bundled

ROOT = Path(__file__).parents[1]
CONDA_NAMES = {"astropy-base": "astropy", "matplotlib-base": "matplotlib", "pytorch-cpu": "torch"}
FIRST_ON_NODE_24 = {
    "actions/checkout": 5,
    "actions/deploy-pages": 5,
    "actions/download-artifact": 7,
    "actions/setup-python": 6,
    "actions/upload-artifact": 6,
    "actions/upload-pages-artifact": 5,
    "mamba-org/setup-micromamba": 3,
}


def text_of(pattern):
    return "\n".join(path.read_text(encoding="utf-8") for path in ROOT.glob(pattern))


def declared(*extras):
    project = tomllib.loads(text_of("pyproject.toml"))["project"]
    groups = [project["dependencies"], *map(project["optional-dependencies"].get, extras)]
    lines = [line for group in groups for line in group if not line.startswith("k2n[")]
    return {canonicalize_name(each.name): each.specifier for each in map(Requirement, lines)}


def pins(pattern):
    found = re.findall(r"^[ -]*([\w.-]+)==?(\S+)$", text_of(pattern), re.MULTILINE)
    return {canonicalize_name(CONDA_NAMES.get(name, name)): version for name, version in found}


def test_every_range_has_a_lowest_version_for_ci_to_try():
    ranges = declared("book", "pysr", "horizons", "pdf", "dev")
    assert [name for name, allowed in ranges.items() if ">=" not in str(allowed)] == []


@pytest.mark.parametrize("pattern", ["constraints.txt", "environment*.yml"])
def test_every_dependency_is_pinned_within_its_range(pattern):
    pinned, ranges = pins(pattern), declared("book", "horizons", "pdf", "dev")
    assert [name for name in ranges if name not in pinned] == []
    assert [name for name, allowed in ranges.items() if pinned[name] not in allowed] == []


def test_the_books_environments_hold_no_test_tool():
    tools = declared("dev", "pdf").keys() - declared("book").keys()
    assert "pytest" in tools and not tools & pins("environment.yml").keys()


def test_the_workflows_use_no_retired_action_and_hide_no_encoding_fault():
    workflows = text_of(".github/workflows/*.yml")
    used = re.findall(r"uses: (\S+)@v(\d+)", workflows)
    assert len(used) == workflows.count("uses:")
    assert [action for action, major in used if int(major) < FIRST_ON_NODE_24[action]] == []
    assert "PYTHONUTF8" not in workflows


def test_the_notice_beside_the_ephemeris_gives_the_source_of_every_segment():
    notice = bundled.PATH.with_suffix(".NOTICE.txt").read_text(encoding="utf-8")
    with SPK.open(bundled.PATH) as kernel:
        for segment in kernel.segments:
            ids = re.split(r"\n\n", notice.split(f"\n{segment.source.decode()}\n")[1])[0]
            spans = re.findall(r"(\d+)(?: to (\d+))?", ids)
            assert any(int(low) <= segment.target <= int(high or low) for low, high in spans)
