import io
from pathlib import Path

import networkx as nx
import pandas as pd
import pytest

import bipartite_rec as br


def table(text):
    return pd.read_csv(io.StringIO(text))


@pytest.fixture
def links(run):
    """Two groups of two subgroups, with heavier links inside a subgroup. Each half of the items has a day."""
    rows = [
        (user, item, 9 if user % 4 == item % 4 else 1, 86400 * (item // 24))
        for user in range(48)
        for item in range(48)
        if user % 2 == item % 2
    ]
    pd.DataFrame(rows, columns=["user", "item", "rating", "time"]).to_csv("links.csv", index=False)
    return br.Biadjacency.read("links.csv")


def test_it_says_what_chance_reaches_and_how_far_a_file_agrees(run, links):
    assert "They beat chance" in run("communities links.csv --weight rating -o weighted.csv")[1]
    assert br.Communities.load("weighted.csv").weight == "rating"
    said = run("communities links.csv --method consensus --runs 3 --compare weighted.csv -o g.gexf")[1]
    assert "ARI 0.49" in said
    assert len({node["community"] for node in nx.read_gexf("g.gexf").nodes.values()}) == 2


def test_a_hierarchy_is_one_table_and_empty_for_noise(run, links):
    found = table(run("communities links.csv --method hierarchy --summary")[0])
    assert found[["level", "community", "users"]].to_numpy().tolist() == [[1, 0, 24], [1, 1, 24]]
    br.write_graph(br.randomize(links), "noise.graphml")
    out, said = run("communities noise.graphml --method hierarchy")
    assert table(out).empty
    assert "do not beat chance" in said


def test_the_test_and_the_tracks_are_the_librarys(run, links):
    row = table(
        run("communities links.csv --test modularity --samples 4 --null counts --weight rating")[0]
    ).iloc[0]
    expected = br.significance(links, samples=4, null="counts", weight="rating")
    assert (row["z"], row["p_value"]) == pytest.approx((expected.z, expected.p_value))
    tracked = table(run("communities links.csv --method track --every 1D")[0])
    assert tracked["community"].tolist() == br.track(links, "1D")["community"].tolist()


@pytest.mark.parametrize(
    "options", ["--method bsscd --weight rating", "--levels 2", "--test modularity --summary"]
)
def test_an_option_of_another_method_is_refused(run, options):
    assert "goes only with" in run(f"communities southern-women {options}", status=2)[1]


def test_segments_are_found_saved_and_applied_to_newer_data(run, links):
    run("communities links.csv --k 3 -o three.csv")
    groups = br.Communities.load("three.csv")
    assert groups == br.leiden(links, k=3)
    with Path("links.csv").open("a") as file:
        file.write("99,0,5,0\n")
    placed = table(run("communities links.csv --on three.csv")[0]).set_index("node")["community"]
    assert placed.to_dict() == groups.membership | {"user:99": groups.membership["item:0"]}
    improved = table(run("communities links.csv --start three.csv")[0])
    assert (
        improved["community"].tolist() == br.leiden(br.read_graph("links.csv"), start=groups).labels.tolist()
    )


def test_the_profile_and_the_shares_are_the_librarys(run, links):
    pd.DataFrame({"user": range(48), "shift": ["day", "night"] * 24}).to_csv("users.csv", index=False)
    groups = br.leiden(br.annotate(links, users="users.csv"))
    for option in ("--profile", "--profile shift"):
        found = table(run(f"communities links.csv --method leiden --user-attributes users.csv {option}")[0])
        pd.testing.assert_frame_equal(found, groups.profile(), check_dtype=False)
    shares = table(run("communities links.csv --method leiden --shares users")[0]).set_index("node")
    assert shares.to_numpy().tolist() == groups.shares("users").to_numpy().tolist()


@pytest.mark.parametrize(("alternative", "p_value"), [("less", 1), ("two-sided", 0.1)])
def test_the_test_takes_an_alternative(run, links, alternative, p_value):
    out, _ = run(f"communities links.csv --test modularity --samples 19 --alternative {alternative}")
    assert table(out)["p_value"].tolist() == [p_value]
