"""Build the manual's website in site/, with the notebooks and their results: ``python docs/make_site.py``."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from nbconvert import MarkdownExporter

ROOT = Path(__file__).resolve().parents[1]
# The pages in this folder are generated, so git ignores it.
COURSE = ROOT / "docs" / "course"


def write_page(path: Path) -> None:
    """Run one notebook, and write it as a Markdown page with its figures beside it."""
    notebook = nbformat.read(path, as_version=4)
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": path.parent}}).execute()
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            cell.source = with_site_links(cell.source)

    text, resources = MarkdownExporter().from_notebook_node(notebook, {"unique_key": path.stem})
    (COURSE / f"{path.stem}.md").write_text(text, encoding="utf-8")
    for name, image in resources["outputs"].items():
        (COURSE / name).write_bytes(image)


def with_site_links(text: str) -> str:
    """Point a notebook's links at the site's pages, instead of the repository's files."""
    text = text.replace("](../docs/", "](../")
    return re.sub(r"\.ipynb\)", ".md)", text)


def main() -> None:
    # With another backend, Matplotlib would not put its figures into the notebooks.
    os.environ.pop("MPLBACKEND", None)
    shutil.rmtree(COURSE, ignore_errors=True)
    COURSE.mkdir()
    for path in sorted((ROOT / "notebooks").glob("*.ipynb")):
        print(f"Running {path.name}", flush=True)
        write_page(path)
    subprocess.run([sys.executable, "-m", "zensical", "build", "--strict"], cwd=ROOT, check=True)


if __name__ == "__main__":
    main()
