"""Turn an executed chapter, written in plain Markdown, into a page of MyST."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from typing import Any

from k2n.publish.execution import Chapter, note_of
from k2n.publish.folding import code_of_claim, inputs, v4
from k2n.publish.markdown import LINK, anchor, with_html_powers
from k2n.publish.sources import Book, tags

EQUATION = re.compile(r"\$\$((?:(?!\$\$).)+)\$\$\s*<!-- eq:([\w-]+) -->", re.DOTALL)


@dataclass(frozen=True)
class Targets:
    """What a link may point to. In a `partial` build, a link to a page not built is let pass."""

    anchors: frozenset[str]
    citations: frozenset[str]
    partial: bool


def anchors_in(chapter: Chapter) -> list[str]:
    """The link targets of a chapter's figures, tables, claims and equations."""
    texts = [cell.source for cell in chapter.notebook.cells if cell.cell_type == "markdown"]
    texts += [output.get("data", {}).get("text/markdown", "") for output in chapter.outputs()]
    equations = [name for text in texts for _, name in EQUATION.findall(text)]
    named = [anchor(n["kind"], n["name"]) for n in chapter.notes("figure", "table", "claim")]
    return named + [anchor("equation", name) for name in equations]


def page(book: Book, chapter: Chapter, targets: Targets, under_title: str = "") -> Any:
    """The notebook that Jupyter Book renders, with `under_title` inserted after the heading."""
    cells = [
        v4.new_markdown_cell(prose(part, targets)) if isinstance(part, str) else part
        for part in _parts(book, chapter)
    ]
    title, _, opening = cells[0].source.partition("\n")
    cells[0].source = f"{title}\n\n{under_title}\n\n{opening}"
    return v4.new_notebook(cells=cells, metadata=chapter.notebook.metadata)


def prose(text: str, targets: Targets) -> str:
    """Number the labelled equations, and point links at their places in the site."""

    def equation(found: re.Match[str]) -> str:
        body = " ".join(re.sub(r"(?<!\\)%.*", "", found[1]).split())
        return f"\n\n{_directive('math', body, label=anchor('equation', found[2]))}\n\n"

    text = EQUATION.sub(equation, text)
    text = LINK.sub(lambda found: _link(found, targets), text)
    bibliography = _directive("bibliography", "", all="", list="bullet")
    return text.replace("<!-- bibliography -->", bibliography)


def fold(kind: str, summary: str, markdown: str) -> str:
    """Markdown that a reader unfolds by clicking on its `summary`."""
    return f"{_opening(kind, summary)}\n\n{markdown}\n\n</details>"


def _opening(kind: str, summary: str) -> str:
    return f'<details class="{kind}"><summary>{summary}</summary>'


def _link(found: re.Match[str], targets: Targets) -> str:
    text, chapter, fragment = found.groups("")
    label = fragment.replace("_", "-").lower()  # as Sphinx spells an id
    if chapter == "references" and fragment in targets.citations:
        return f"[{text}](cite:{label})"
    if label in targets.anchors:
        return f"{text}\u00a0{{eq}}`{label}`" if label.startswith("eq-") else f"[{text}](#{label})"
    if targets.partial and fragment and chapter != "references":
        return f"[{text}]({chapter}.ipynb)" if chapter else text
    # Sphinx resolves the rest, and warns of any that lead nowhere.
    return f"[{text}]({chapter}.ipynb#{fragment.lower()})" if chapter and fragment else found[0]


def _parts(book: Book, chapter: Chapter) -> Iterator[Any]:
    """Markdown as text and code as cells, with exercises boxed and their solutions folded."""
    exercises = 0
    for solving, cells in groupby(chapter.notebook.cells, lambda cell: "solution" in tags(cell)):
        if solving:
            yield _opening("solution", f"Solution to {book.exercise(chapter.name, exercises)}")
        for cell in cells:
            if cell.cell_type == "code":
                yield from _code(cell, chapter)
            elif "exercise" in tags(cell):
                exercises += 1
                label = f"exercise-{chapter.name}-{exercises}"
                yield _directive("exercise", cell.source, label=label)
            else:
                yield cell.source
        if solving:
            yield "</details>"


def _code(cell: Any, chapter: Chapter) -> Iterator[Any]:
    """The code, then its outputs in order: ours as Markdown, and the rest as they are."""
    yield from inputs(cell, chapter)
    for markdown, outputs in groupby(cell.outputs, partial(_markdown, cell)):
        if markdown is None:
            # MyST-NB skips a cell whose source is empty, outputs and all.
            yield v4.new_code_cell("...", outputs=[*outputs], metadata={"tags": ["remove-input"]})
        else:
            yield from (markdown for _ in outputs)


def _markdown(cell: Any, output: Any) -> str | None:
    note = note_of(output)
    text = output.get("data", {}).get("text/plain" if note else "text/markdown")
    text = text and with_html_powers(text)
    label = anchor(note.get("kind", ""), note.get("name", ""))
    match note.get("kind"):
        case "caption":
            return ""
        case "figure":
            kind = "interactive" if "still" in note else "still"
            options = {"name": label, "alt": note["alt"], "figclass": kind, "width": "100%"}
            figure = _directive(f"figure figures/{label}.png", note["caption"], **options)
            return figure + _figure_style(label, note["legible_px"], note["true_colour"])
        case "table":
            return _directive(f"table {note['caption']}", text, name=label)
        case "claim":
            code = fold("code", "Code", f"````python\n{code_of_claim(cell, note['name'])}\n````")
            kind = "held" if note.get("passed") else "failed"
            return _directive(f"container claim {kind}", f"{text}\n\n{code}", name=label)
        case "source":
            return _directive("container source", f"From `{note['module']}`\n\n{text}")
    return text


def _figure_style(label: str, legible_px: int, boxes: list[list[float]]) -> str:
    """A figure's least width, and the panels that dark mode lays back over its inverted picture."""
    corners = [
        corner
        for left, low, right, high in boxes
        for corner in [(left, low), (right, low), (right, high), (left, high), (left, low), (0, 0)]
    ]
    outline = ", ".join(f"{x:.2%} {1 - y:.2%}" for x, y in corners)
    rule = f'content: ""; background-image: url(_images/{label}.png); clip-path: polygon({outline})'
    panels = f" #{label} a.image-reference::after {{ {rule} }}" if boxes else ""
    return f"\n\n<style>#{label} {{ --legible-width: {legible_px}px }}{panels}</style>"


def _directive(head: str, body: str, **options: str) -> str:
    name, _, argument = head.partition(" ")
    fence = ":" * (6 if name == "exercise" else 4)  # an exercise may hold an equation
    lines = [f"{fence}{{{name}}} {argument}"]
    lines += [f":{key}: {json.dumps(value, ensure_ascii=False)}" for key, value in options.items()]
    return "\n".join([*lines, *(["", body] if body else []), fence])
