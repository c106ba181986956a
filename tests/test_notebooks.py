"""The notebooks run as they are, beside a copy of the repository's data."""

import shutil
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
        assert not any("Warning" in output.get("text", "") for output in cell.outputs), cell.source
