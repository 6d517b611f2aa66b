import nbformat
from nbclient import NotebookClient

WORK = """
import time
from k2n import progress
progress.QUIET_SECONDS = 0.1
for _ in progress.track(range(3), "Working"):
    time.sleep(0.3)
"""


def test_a_bar_in_a_notebook_shows_and_leaves_nothing_on_stderr(monkeypatch):
    monkeypatch.delenv("TQDM_DISABLE", raising=False)
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(WORK)])
    outputs = NotebookClient(notebook).execute().cells[0].outputs
    assert {output.name for output in outputs} == {"stdout"}
    assert "Working" in "".join(output.text for output in outputs)
