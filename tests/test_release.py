"""What a wheel and a source archive hold."""

import tarfile
import zipfile
from pathlib import Path

import pytest
from hatchling import build

import bipartite_rec as br

ROOT = Path(__file__).resolve().parents[1]


@pytest.fixture(autouse=True)
def in_the_project(monkeypatch):
    monkeypatch.chdir(ROOT)


def test_the_wheel_holds_the_whole_package_and_nothing_else(tmp_path):
    name = build.build_wheel(str(tmp_path))
    assert name == f"bipartite_rec-{br.__version__}-py3-none-any.whl"
    with zipfile.ZipFile(tmp_path / name) as wheel:
        held = {path for path in wheel.namelist() if ".dist-info/" not in path}
    files = (path for path in Path("bipartite_rec").rglob("*") if "__pycache__" not in path.parts)
    assert held == {path.as_posix() for path in files if path.is_file()}
    for part in ("py.typed", "__init__.pyi", "explorer/web/explorer.html", "report/page/report.html"):
        assert f"bipartite_rec/{part}" in held


def test_the_source_archive_leaves_out_the_data_which_has_other_terms(tmp_path):
    with tarfile.open(tmp_path / build.build_sdist(str(tmp_path))) as archive:
        top = {Path(name).parts[1] for name in archive.getnames()}
    assert {"bipartite_rec", "LICENSE", "CITATION.cff"} <= top
    assert "data" not in top


def test_the_citation_and_the_changelog_name_this_version():
    assert f"\nversion: {br.__version__}\n" in Path("CITATION.cff").read_text(encoding="utf-8")
    assert f"\n## {br.__version__}\n" in Path("CHANGELOG.md").read_text(encoding="utf-8")
