"""A small book, built for real by papermill and Jupyter Book with the real settings."""

import json
import shutil

import pytest
from bs4 import BeautifulSoup

from k2n.errors import InputError
from k2n.publish import ledger, site
from k2n.publish.build import build
from k2n.publish.sources import Book, code_cells, read_notebook

REAL = Book.find()
CONTENTS = """
format: jb-book
root: index
parts: [{caption: All, numbered: 1, chapters: [{file: masses}, {file: references}]}]
"""
INDEX = """# %% [markdown]
# # Findings
#
# See [the law](masses.ipynb#eq-law) and [the orbit](#fig-orbit).
"""
READER = """
# %%
from k2n.publish import ledger
from k2n.publish.page import say, table
say(ledger.load().headline())
table(ledger.load().table(), "claims", caption="Claims.")
"""
CHAPTER = r"""# %% [markdown]
# # Weighing
#
# After [Newton (1687)](references.ipynb#newton1687):
# $$
# F = m a
# $$
# <!-- eq:law -->

# %% tags=["parameters"]
seed = 0
data = ""
mass = 1.0

# %%
import plotly.graph_objects as go
from k2n.figures.style import canvas
from k2n.publish.page import claim, say, show
print("first")
show(go.Figure(), "orbit", caption="Closed.", alt='An "orbit"', still=canvas()[0], redraws="li:3")
print("last")
claim("the_mass", mass, title="Mass", unit="kg", tolerance=0.1, reference=1, verdict="new here")

# %% tags=["hide-input"]
plumbing = 1
say(f"Seed {seed} and <b>{data}</b>.")

# %% [markdown] tags=["exercise"]
# Double it.

# %% tags=["solution"]
21 * 2 * mass
"""


def lay_out(root, patch):
    shutil.copytree(REAL.root / "book" / "_static", root / "book" / "_static")
    for name in ("_config.yml", "book/references.bib", "book/references.py"):
        shutil.copy(REAL.root / name, root / name)
    (root / "_toc.yml").write_text(CONTENTS)
    (root / "book" / "index.py").write_text(INDEX)
    (root / "book" / "masses.py").write_text(CHAPTER)
    patch.chdir(root)
    for variable in ("K2N_BUILD_DIR", "K2N_REPOSITORY"):
        patch.delenv(variable, raising=False)
    patch.setattr(ledger, "REQUIRED_CLAIMS", ("the_mass",))
    patch.setattr(ledger, "ORIGINALS", {"li:3": ledger.ORIGINALS["li:3"]})


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    root = tmp_path_factory.mktemp("a book")
    with pytest.MonkeyPatch.context() as patch:
        lay_out(root, patch)
        (root / "book" / "index.py").write_text(INDEX + READER)
        patch.setenv("K2N_REPOSITORY", "https://github.com/OWNER/NAME")
        assert build(seed=7)
    return root / "_build"


@pytest.fixture
def book(built, tmp_path, monkeypatch):
    """The same sources and executed chapter in a new place, with the slow rendering left out."""
    lay_out(tmp_path, monkeypatch)
    shutil.copytree(built / "executed", tmp_path / "_build" / "executed")
    monkeypatch.setattr(site, "render", lambda book, chapters, reasons: [])
    return tmp_path / "book"


def article(built, name):
    html = (built / "html" / f"{name}.html").read_text(encoding="utf-8")
    return BeautifulSoup(html, "html.parser").select_one("article.bd-article")


def test_plain_forms_become_numbered_linked_and_folded(built):
    page = article(built, "masses")
    assert page.select_one(".eqno").get_text().startswith("(1.1)")
    assert "Figure 1.1 Closed. Redraws Figure 3 of Li" in page.select_one("figcaption").get_text()
    assert page.select_one("#fig-orbit.interactive img")["alt"] == 'An "orbit"'
    assert page.select_one("a[href='references.html#newton1687']")
    assert article(built, "references").find(id="newton1687")
    assert page.select_one(".exercise section").get_text().strip() == "Double it."
    assert "42.0" in page.select_one("details.solution").get_text()
    assert page.select_one("details.solution > summary").get_text() == "Solution to Exercise 1.1"
    outputs = [part.name for part in page.select(".stream, figure, .claim")]
    assert outputs == ["div", "figure", "div", "div"]
    assert "Seed 7 and <b></b>." in page.get_text()
    assert "say(f" not in page.get_text()
    folded = [code.get_text().split("(")[0] for code in page.select("details pre")]
    assert folded.count("claim") == 1
    assert page.select_one("#claim-the-mass details pre").get_text().startswith('claim("the_mass"')
    assert "plumbing = 1" in page.select_one("details.hide:-soup-contains(plumbing)").get_text()
    assert 'print("last")' in page.select_one(".cell > .cell_input").get_text()


def test_the_first_page_reads_the_ledger_and_links_to_the_other_pages(built):
    page = article(built, "index")
    assert "All 1 claims are within their tolerances in this build (seed 7" in page.get_text()
    targets = {"masses.html#" + to for to in ("claim-the-mass", "fig-orbit", "equation-eq-law")}
    assert targets <= {link["href"] for link in page.select("a")}


def test_a_running_notebook_shows_no_link_to_a_page_that_is_not_beside_it(built):
    cells = code_cells(read_notebook(built / "executed" / "masses.ipynb"))
    shown = [out.get("data", {}).get("text/markdown") for cell in cells for out in cell.outputs]
    assert "**Figure.** Closed. Redraws Figure 3 of Li et al. (2021)." in shown


def test_the_ledger_file_has_the_published_form(built):
    stored = json.loads((built / "html" / "ledger.json").read_text(encoding="utf-8"))
    expected = {"ours": 1.0, "paper": None, "reference": 1.0, "unit": "kg", "tolerance": 0.1}
    expected |= {"compared_with": "reference", "passed": True, "verdict": "new here"}
    assert stored["format"] == 1
    assert expected.items() <= stored["claims"]["the_mass"].items()


def test_buttons_need_an_address_and_the_download_installs_from_it(built):
    assert site.launch_links("masses", {"url": "", "branch": "main"}) == {}
    download, students, binder, colab = (
        link["href"] for link in article(built, "masses").select(".launch a")
    )
    assert "OWNER%2FNAME/main" in binder
    assert colab.endswith("/github/OWNER/NAME/blob/notebooks/masses.ipynb")
    cells = read_notebook(built / "html" / download).cells
    assert "git+https://github.com/OWNER/NAME@main" in cells[2].source
    assert students == "students/masses.ipynb"
    assert "21 * 2" in cells[-1].source
    assert "21 * 2" not in (built / "html" / students).read_text(encoding="utf-8")
    assert not any(cell.get("outputs") for cell in cells)


def test_an_edit_to_prose_runs_nothing_again(book, capsys):
    (book / "masses.py").write_text(CHAPTER.replace("After", "Following"))
    assert build(seed=7)
    assert "masses      unchanged" in capsys.readouterr().err
    assert ledger.load().claims["the_mass"].passed


def test_a_failed_claim_fails_only_the_whole_book(book, capsys):
    assert not build(seed=7, parameters={"mass": "1.5"})
    assert build(["masses"], seed=7, parameters={"mass": "1.5"})
    assert capsys.readouterr().err.count("Claim the_mass failed") == 2


def test_a_missing_claim_fails_the_whole_book(book, capsys, monkeypatch):
    monkeypatch.setattr(ledger, "REQUIRED_CLAIMS", ("the_mass", "the_charge"))
    assert not build(seed=7)
    assert "the_charge is missing" in capsys.readouterr().err


def test_a_failed_cell_fails_the_build_and_its_old_claims_go(book, capsys):
    (book / "masses.py").write_text("# %% [markdown]\n# # Weighing\n\n# %%\n1 / 0\n")
    assert not build(["masses"], seed=7)
    assert "ZeroDivisionError" in capsys.readouterr().err
    assert ledger.load().claims == {}


def test_data_reach_the_chapter_as_text_and_count_by_content(book, capsys):
    chapter = '# %% tags=["parameters"]\ndata = ""\n\n# %%\nassert open(data).read() == "good"\n'
    (book / "masses.py").write_text(chapter)
    table = book.parent / "it's {my} table.csv"
    table.write_text("good")
    assert build(data=table.name)  # although the required claim is missing
    table.write_text("poor")
    assert not build(data=table.name)


def test_a_link_to_nowhere_fails_the_build(built, tmp_path, monkeypatch, capsys):
    lay_out(tmp_path, monkeypatch)
    shutil.copytree(built / "executed", tmp_path / "_build" / "executed")
    (tmp_path / "book" / "index.py").write_text(INDEX.replace("fig-orbit", "fig-absent"))
    assert not build(seed=7)
    assert "fig-absent" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"chapters": ["mases"]}, "no chapter 'mases'"),
        ({"parameters": {"sweap": "large"}}, "parameter 'sweap'"),
        ({"parameters": {"mass": "heavy"}}, "mass takes a value"),
        ({"data": "absent.csv"}, "absent.csv"),
        ({"jobs": 0}, "jobs"),
    ],
)
def test_bad_arguments_are_named(book, arguments, cause):
    with pytest.raises(InputError, match=cause):
        build(**arguments)


def test_outside_a_checkout_there_is_no_book_and_the_ledger_says_that_it_is_empty(
    tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="clone of k2n"):
        build()
    assert ledger.load().headline().startswith("No claims")
    assert ledger.load().table().empty


def test_a_chapter_without_its_download_says_why_and_fails_only_in_ci(tmp_path, monkeypatch):
    lay_out(tmp_path, monkeypatch)
    cell = 'from k2n.errors import UnavailableError\nraise UnavailableError("No <b>network</b>.")'
    (tmp_path / "book" / "masses.py").write_text(f"# %% [markdown]\n# # Mass\n\n# %%\n{cell}\n")
    monkeypatch.delenv("CI", raising=False)
    assert build()
    assert "No <b>network</b>." in article(tmp_path / "_build", "masses").get_text()
    monkeypatch.setenv("CI", "true")
    monkeypatch.setattr(site, "render", lambda *_: [])
    assert not build()
