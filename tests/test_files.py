import os
import stat
import sys
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest

import bipartite_rec as br
from bipartite_rec.files import atomic_output, input_path, inputs_protected, output_path

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX files")
FRAME = pd.DataFrame({"a": ["é"]})


@posix
@pytest.mark.parametrize("name", ["pipe", "pipe.csv", "link.csv"])
def test_a_pipe_is_written_through(tmp_path, name):
    os.mkfifo(pipe := tmp_path / name.replace("link", "other"))
    if name == "link.csv":
        (tmp_path / name).symlink_to(pipe)
    with ThreadPoolExecutor() as pool:
        received = pool.submit(pipe.read_bytes)
        br.write_table(FRAME, tmp_path / name)
    assert received.result() == "a\né\n".encode()
    assert pipe.is_fifo()


@posix
def test_an_open_file_is_appended_to(tmp_path):
    (log := tmp_path / "log").write_text("first\n")
    with log.open("a") as file:
        br.write_table(FRAME, f"/dev/fd/{file.fileno()}")
    assert log.read_text("utf-8") == "first\na\né\n"


@posix
def test_a_new_file_has_the_usual_permissions_and_an_old_one_keeps_its_own(tmp_path):
    (plain := tmp_path / "plain").touch()
    br.write_table(FRAME, path := tmp_path / "a.csv")
    assert path.stat().st_mode == plain.stat().st_mode
    path.chmod(0o640)
    br.write_table(FRAME, path)
    assert stat.S_IMODE(path.stat().st_mode) == 0o640


def test_a_draft_is_in_no_owner_only_folder_whose_permissions_windows_would_pass_on(tmp_path):
    (plain := tmp_path / "plain").mkdir()
    with atomic_output(tmp_path / "a") as draft:
        draft.touch()
        assert draft.parent.stat().st_mode == plain.stat().st_mode


@pytest.mark.parametrize("order", [(input_path, output_path), (output_path, input_path)])
def test_no_file_is_both_read_and_written_in_either_order(tmp_path, order):
    (path := tmp_path / "a").touch()
    with inputs_protected(), pytest.raises(br.DataError, match="overwrite"):
        order[0](path)
        order[1](path)
    assert order[0](path) == order[1](path)
