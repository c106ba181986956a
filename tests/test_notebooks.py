"""The notebooks run as they are, beside a copy of the repository's data."""

import re
import shutil
import tempfile
from itertools import pairwise
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

ROOT = Path(__file__).resolve().parents[1]
NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_is_stored_without_outputs_and_runs(path, tmp_path, monkeypatch):
    notebook = nbformat.read(path, as_version=4)
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert not any(cell.outputs or cell.execution_count for cell in cells)

    shutil.copytree(ROOT / "data", tmp_path / "data")
    (folder := tmp_path / "notebooks").mkdir()
    monkeypatch.delenv("MPLBACKEND")  # so that figures show in the notebook, as for a reader
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": folder}}).execute()

    for cell in cells:
        if "br.plot." in cell.source:
            assert any({"image/png", "text/html"} & output.get("data", {}).keys() for output in cell.outputs)
        # Jupyter paints standard error red, even once a progress bar has been wiped from it.
        assert not any(output.get("name") == "stderr" and "\r" in output.text for output in cell.outputs)
        assert not any("Warning" in output.get("text", "") for output in cell.outputs), cell.source


def test_the_readers_own_file_is_read_and_left_as_it_was(tmp_path, monkeypatch):
    orders = tmp_path / "my orders.csv"
    text = "who;what;stars\nAnn;Rye;5\nAnn;Oat;4\nBob;Rye;4\nBob;Spelt;5\nCy;Oat;3\nCy;Spelt;4\n"
    orders.write_text(text)
    notebook = nbformat.read(ROOT / "notebooks" / "5-your-own-data.ipynb", as_version=4)
    code = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "code")
    code, changes = re.subn(r"(?m)^path = .*", lambda _: f"path = Path({str(orders)!r})", code)
    assert changes == 1

    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    names = {}
    exec(code, names)
    assert orders.read_text() == text
    assert names["model"].recommend("Ann")["item"].tolist() == ["Spelt"]


def anchors_of(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w\s-]", "", heading).strip().lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebooks_links_lead_to_files_that_jupyter_serves(path):
    text = "\n".join(c.source for c in nbformat.read(path, as_version=4).cells if c.cell_type == "markdown")
    for link in re.findall(r"\]\((?!https?:)([^)#][^)]*)\)", text):
        name, _, anchor = link.partition("#")
        target = (path.parent / name).resolve()
        assert target.is_file() and target.is_relative_to(ROOT), link
        assert not anchor or anchor in anchors_of(target), link


def test_each_notebook_ends_with_a_link_to_the_next():
    for path, next_path in pairwise(NOTEBOOKS):
        last_cell = nbformat.read(path, as_version=4).cells[-1]
        assert re.search(rf"Next: \[[^]]+\]\({next_path.name}\)", last_cell.source), path.name


def test_the_manual_starts_jupyter_where_it_serves_the_manual_too():
    """Given a folder or a file, JupyterLab serves nothing above it."""
    pages = [page.read_text(encoding="utf-8") for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]]
    assert {rest.strip() for page in pages for rest in re.findall(r"jupyter lab\b([^`#\n]*)", page)} == {""}
