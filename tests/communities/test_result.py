import pickle

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import bipartite_rec as br
from bipartite_rec.communities import as_communities, measured_on

VERSION_1 = """\
node,side,id,community,title,genres,degree,inside,node_type,id_type,about
user:007,user,007,0,,,2,2,str,str,
user:b,user,b,1,,,1,1,str,str,
item:1,item,1,0,'=Amélie,Comedy|Romance,1,1,str,int,
item:2,item,2,0,"Matrix, The",Action,1,1,str,int,
item:3,item,3,1,NA,Action,1,1,str,int,"{""version"": 1, ""nodes"": 5, ""crc32"": 453212057, \
""modularity"": 0.4444444444444444, ""kind"": ""Barber""}"
"""


@pytest.fixture
def tastes():
    """Two groups of ten, with a hit that all have, a favorite of each, and an item that one user has."""
    G = nx.Graph()
    G.add_nodes_from(range(20), bipartite=0)
    items = {
        "hit": ("Drama", range(19)),
        "scream": ("Horror", range(8)),
        "rare": ("Drama", [0]),
        "giggle": ("Comedy|Drama", range(10, 18)),
    }
    for item, (genres, users) in items.items():
        G.add_node(item, bipartite=1, title=f"<{item}>", genres=genres)
        G.add_edges_from((user, item) for user in users)
    return measured_on(G, [{*range(10), "hit", "scream", "rare"}, {*range(10, 20), "giggle"}])


def test_the_summary_names_what_sets_a_community_apart(tastes):
    assert tastes.summary(1).to_dict("list") == {
        "users": [10, 10],
        "items": [3, 1],
        "inside": [38 / 47, 16 / 25],
        "titles": ["<scream>", "<giggle>"],
        "genres": ["Horror", "Comedy"],
    }
    assert tastes.characteristic_items()["node"].tolist() == ["scream", "rare", "hit", "giggle"]


def test_it_displays_as_its_summary_with_text_kept_as_text(tastes):
    html = tastes._repr_html_()
    assert "Barber's modularity" in html
    assert "&lt;scream&gt;" in html


def test_it_is_a_sequence_of_frozensets_largest_first(tastes):
    assert tastes[-1] == frozenset({*range(10, 20), "giggle"})
    assert tastes[:1] == [tastes[0]]
    assert all(node in tastes[number] for node, number in tastes.membership.items())
    assert pickle.loads(pickle.dumps(tastes)) == tastes == list(tastes)
    assert tastes.to_frame().iloc[-1].tolist() == ["scream", "item", "scream", 0, "<scream>"]


def test_labels_and_degrees_are_matched_by_node():
    groups = br.leiden(br.Biadjacency.from_scipy([[1, 1, 0], [0, 0, 1]]))
    other = br.Biadjacency.from_scipy([[1], [1]], users=[1, 5], items=[0])
    for nodes in (other, br.Biadjacency.from_graph(other.to_graph()), other.nodes):
        assert groups.labels_of(nodes).tolist() == [1, -1, 0]
        np.testing.assert_array_equal(groups.degrees_of(nodes), [1, np.nan, 1])
    given = as_communities({"user:1": "x", "item:0": "y", "item:9": "y"})
    assert given.labels_of(other).tolist() == [1, -1, 0]
    assert np.isnan(given.degrees_of(other)).all()


def test_communities_of_a_projection_know_the_bipartite_degrees():
    G = nx.davis_southern_women_graph()
    groups = br.leiden(br.project(G, "users"))
    np.testing.assert_array_equal(groups.degrees_of(["Evelyn Jefferson", "E1"]), [8, np.nan])
    assert np.isnan(br.leiden(nx.path_graph(3)).degrees_of([0, 1, 2])).all()


def assert_round_trip(groups, path):
    groups.save(path)
    loaded = br.Communities.load(path)
    assert loaded == groups
    assert list(map(repr, loaded.nodes)) == list(map(repr, groups.nodes))
    assert repr(loaded) == repr(groups)
    np.testing.assert_array_equal([loaded.modularity, *loaded.degrees], [groups.modularity, *groups.degrees])
    pd.testing.assert_frame_equal(loaded.summary(), groups.summary())
    pd.testing.assert_frame_equal(loaded.to_frame(), groups.to_frame())


def test_nodes_come_back_with_their_types(tmp_path):
    nodes = [
        7,
        "7",
        "007",
        -3,
        2.5,
        10**30,
        (1, ("a", 2)),
        "NA",
        "",
        " x ",
        "=1+1",
        "'=1",
        'a,"b"\r\nc',
        "é\0",
    ]
    assert_round_trip(br.leiden(nx.cycle_graph(nodes)), tmp_path / "groups.csv")
    assert_round_trip(as_communities([nodes[:5], nodes[5:]]), tmp_path / "groups.csv")
    assert ",=1+1" not in (tmp_path / "groups.csv").read_text()


def test_a_loaded_one_is_whole(ml100k, tmp_path):
    assert_round_trip(br.leiden(ml100k), tmp_path / "groups.csv")
    assert_round_trip(br.leiden(br.project(ml100k, top_k=5)), tmp_path / "groups.csv")


def test_a_node_that_no_file_can_hold_is_refused_and_the_old_file_stays(tmp_path):
    path = tmp_path / "groups.csv"
    path.write_text("old")
    with pytest.raises(br.DataError, match="Cannot save the node"):
        br.leiden(nx.path_graph([frozenset({1}), frozenset({2})])).save(path)
    assert path.read_text() == "old"


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_version_1_opens(tmp_path, newline):
    (tmp_path / "old.csv").write_text(VERSION_1, encoding="utf-8", newline=newline)
    groups = br.Communities.load(tmp_path / "old.csv")
    assert groups == [{"user:007", "item:1", "item:2"}, {"user:b", "item:3"}]
    assert groups.summary()["titles"].tolist() == ["=Amélie; Matrix, The", "NA"]
    assert (groups.modularity, groups.degrees_of(["user:007"])) == (4 / 9, 2)


def test_every_truncation_and_damage_is_refused_in_a_line(tmp_path):
    whole, path = VERSION_1.encode(), tmp_path / "broken.csv"
    lines = whole.splitlines(keepends=True)
    damaged = [
        b"".join(lines[:2] + lines[3:]),
        whole.replace(b"user:b,user,b,1", b"user:b,user,b,0"),
        whole.replace(b'version"": 1', b'version"": 2'),
        whole.replace(b"degree", b"other"),
        b"\xff\xfe\x00PK",
        b"node,community\na,1\na,2\n",
        b"node,community\na,1\nb\n",
    ]
    for content in [whole[:length] for length in range(len(whole) - 1)] + damaged:
        path.write_bytes(content)
        with pytest.raises(br.DataError, match=r"^Cannot load communities from .*broken\.csv: .*\.$"):
            br.Communities.load(path)


def test_a_table_of_nodes_and_communities_opens(tmp_path):
    (tmp_path / "own.csv").write_text("node,community\n1,left\n2,right\n3,right\n")
    assert br.Communities.load(tmp_path / "own.csv") == [{2, 3}, {1}]


@pytest.mark.parametrize(
    ("sep", "encoding", "title"),
    [(";", "cp1252", ""), ("\t", "utf-16", ""), (",", "utf-8-sig", "Groups\n\n")],
)
def test_a_file_saved_again_by_a_spreadsheet_opens_whole(tmp_path, sep, encoding, title):
    found = br.leiden(br.Biadjacency.from_scipy([[1, 0], [0, 1]], users=["Zoë", " Amélie"]))
    path = tmp_path / "groups.csv"
    found.save(path)
    table = pd.read_csv(path, dtype=str).rename(columns=str.title).to_csv(sep=sep, index=False)
    path.write_bytes(f"{title}{table}{sep * 3}\n".encode(encoding))
    loaded = br.Communities.load(path)
    assert (loaded, loaded.modularity) == (found, 0.5)
