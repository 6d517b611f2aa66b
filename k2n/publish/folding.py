"""Which code a page shows: the science in full, plumbing folded, and wording not at all."""

import ast
import re
from functools import partial
from itertools import takewhile
from typing import Any

from k2n.errors import require
from k2n.publish.execution import Chapter
from k2n.publish.sources import tags

v4 = require("nbformat", "book").v4
# These pages only report what others computed.
CODE_HIDDEN = ("index", "ledger", "api")
WORDING = {"say", "show_source"}
DISPLAY = WORDING | {"show", "table", "claim"}


def inputs(cell: Any, chapter: Chapter) -> list[Any]:
    """The cells, without outputs, that stand for a code cell's source on the page."""
    if chapter.name in CODE_HIDDEN:
        return []
    if "parameters" in tags(cell):
        values = "".join(f"\n{name} = {value!r}" for name, value in chapter.parameters.items())
        return [_cell(f"{cell.source}\n\n# The values in this build{values}", "Parameters")]
    try:
        statements = ast.parse(cell.source).body
    except SyntaxError:  # an IPython magic
        return [_cell(cell.source)]
    if all(isinstance(statement, ast.Import | ast.ImportFrom) for statement in statements):
        return [_cell(cell.source, "Imports")] if statements else []
    # Closing calls that only display would repeat the captions and sentences that follow them.
    lines = cell.source.split("\n")
    wording = _first_line_of_closing(WORDING, statements, len(lines))
    display = _first_line_of_closing(DISPLAY, statements, len(lines))
    if "solution" in tags(cell):
        display = wording
    if "hide-input" in tags(cell):
        display = 0
    # Each claim carries its own call, in its box.
    claims = {row for each in statements if _only_calls({"claim"}, each) for row in _rows(each)}
    folded = [lines[row] for row in range(display, wording) if row not in claims]
    parts = {"": lines[:display], "Code": folded}
    return [_cell("\n".join(part), fold) for fold, part in parts.items() if any(part)]


def code_of_claim(cell: Any, name: str) -> str:
    """The statement of a cell that made a claim; the whole cell if none can be picked out."""
    try:
        statements = ast.parse(cell.source).body
    except SyntaxError:  # an IPython magic
        return cell.source
    lines = cell.source.split("\n")
    sources = ["\n".join(lines[row] for row in _rows(each)) for each in statements]
    calling = [source for source in sources if re.search(r"\bclaim\(", source)]
    # A claim that is made in a loop has a computed name.
    naming = [source for source in calling if f'"{name}"' in source]
    return "\n".join(naming or calling) or cell.source


def _rows(statement: ast.stmt) -> range:
    return range(statement.lineno - 1, statement.end_lineno or statement.lineno)


def _first_line_of_closing(calls: set[str], statements: list[ast.stmt], end: int) -> int:
    closing = list(takewhile(partial(_only_calls, calls), reversed(statements)))
    return closing[-1].lineno - 1 if closing else end


def _only_calls(calls: set[str], statement: ast.stmt) -> bool:
    match statement:
        case ast.Expr(ast.Call(ast.Name(name))):
            return name in calls
        case ast.If(body=body, orelse=otherwise):
            return all(_only_calls(calls, inner) for inner in body + otherwise)
    return False


def _cell(source: str, fold: str = "") -> Any:
    folded = {
        "tags": ["hide-input"],
        "mystnb": {"code_prompt_show": fold, "code_prompt_hide": fold},
    }
    return v4.new_code_cell(source.strip(), metadata=folded if fold else {})
