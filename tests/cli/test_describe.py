"""The command ``describe``."""

import io

import pandas as pd
import pytest

import bipartite_rec as br


def table(out):
    return pd.read_csv(io.StringIO(out))


def test_the_graph_in_one_row(run):
    out, _ = run("describe r.csv --weight rating")
    B = br.Biadjacency.read("r.csv")
    expected = br.describe(B).to_dict() | {"weighted_nestedness": br.nestedness(B, weight="rating")}
    assert table(out).to_dict("records") == [pytest.approx(expected)]
    assert out.splitlines()[1].startswith("3,4,7,")


def test_a_row_for_each_node(run):
    B = br.Biadjacency.read("r.csv")
    groups = br.leiden(B)
    groups.save("groups.csv")
    for options, expected in {
        "--nodes": br.measure(B),
        "--communities groups.csv": br.measure(B, communities=groups),
        "--measures closeness,betweenness --sources 3 --seed 2": br.measure(
            B, "closeness", "betweenness", sources=3, seed=2
        ),
    }.items():
        found = table(run(f"describe r.csv {options}")[0]).set_index("node")
        pd.testing.assert_frame_equal(found.drop(columns="title"), expected.drop(columns="title"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--measures fame", "no measure 'fame'"),
        ("--measures within_z", "pass --communities."),
        ("--sources all", "--sources goes with"),
        ("--measures core --weight rating", "'core' cannot use --weight"),
    ],
)
def test_a_bad_call_is_refused_before_the_data_is_read(run, options, message):
    assert message in run(f"describe absent.csv {options}", status=2)[1]
