import io
from pathlib import Path

import pandas as pd
import pytest

import bipartite_rec as br


@pytest.mark.parametrize(
    ("line", "call"),
    [
        ("similar r.csv -n 2", lambda G: br.similar(G, n=2)),
        ("similar r.csv --node 1 --side users", lambda G: br.similar(G, "user:1")),
        (
            "similar r.csv --exclude two.txt --min-shared 1",
            lambda G: br.similar(G, exclude=[2], min_shared=1),
        ),
        ("similar r.csv --node 1 --side items --path-to 4", lambda G: br.path(G, "item:1", 4)),
        ("similar r.csv --node 1 --path-to item:4", lambda G: br.path(G, "item:1", 4)),
        ("embed r.csv --dimensions 2", lambda G: br.embed(G, 2).reset_index()),
    ],
)
def test_a_command_writes_what_its_call_returns(run, line, call):
    Path("two.txt").write_text("2\n")
    out, _ = run(line)
    expected = call(br.read_graph("r.csv")).to_csv(index=False)
    pd.testing.assert_frame_equal(pd.read_csv(io.StringIO(out)), pd.read_csv(io.StringIO(expected)))


def test_a_path_needs_its_start_and_takes_no_options_of_a_list(run):
    assert "needs --node" in run("similar r.csv --path-to 4", status=2)[1]
    assert "makes no list" in run("similar r.csv --node 4 --path-to 4 -n 3", status=2)[1]
