from pathlib import Path

import pytest

from bipartite_rec.cli import main
from bipartite_rec.settings import settings


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(settings, "progress", False)
    monkeypatch.setattr("bipartite_rec.progress.QUIET_SECONDS", 1e9)
    Path("r.csv").write_text("user,item,rating\n1,1,5\n1,2,4\n2,1,4\n2,3,5\n3,2,3\n3,3,1\n3,4,5\n")
    Path("t.csv").write_text("item,title\n1,=1+1\n2,Amélie\n3,Heat\n4,Up\n", encoding="utf-8")

    def call(line, *more, status=0):
        try:
            ended = main([*line.split(), *map(str, more)])
        except SystemExit as stop:
            ended = stop.code
        out, err = capsys.readouterr()
        assert ended == status, err
        return out, err

    return call
