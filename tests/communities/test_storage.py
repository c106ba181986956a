import json

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bipartite_rec as br
from bipartite_rec.communities import as_communities

VERSION_1 = """\
node,side,id,community,title,genres,degree,inside,node_type,id_type,about
user:007,user,007,0,,,2,2,str,str,
user:b,user,b,1,,,1,1,str,str,
item:1,item,1,0,'=Amélie,Comedy|Romance,1,1,str,int,
item:2,item,2,0,"Matrix, The",Action,1,1,str,int,
item:3,item,3,1,NA,Action,1,1,str,int,"{""version"": 1, ""nodes"": 5, ""crc32"": 453212057, \
""modularity"": 0.4444444444444444, ""kind"": ""Barber""}"
"""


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


def test_only_the_years_that_nodes_have_as_an_attribute_are_stored(tmp_path):
    G = br.Biadjacency.from_scipy([[1, 1]]).to_graph()
    G.nodes["item:0"].update(title="Heat (1995)")
    G.nodes["item:1"].update(title="Alien", year=1979)
    assert_round_trip(br.leiden(G), tmp_path / "years.csv")
    table = pd.read_csv(tmp_path / "years.csv", dtype=str, keep_default_na=False)
    assert table["year"].tolist() == ["", "", "1979"]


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
    assert (groups.modularity, groups.degrees[groups.nodes.index("user:007")]) == (4 / 9, 2)


def test_every_truncation_and_damage_is_refused_in_a_line(tmp_path):
    whole = VERSION_1.encode()
    path = tmp_path / "broken.csv"
    lines = whole.splitlines(keepends=True)
    damaged = [
        b"".join(lines[:2] + lines[3:]),
        whole.replace(b"user:b,user,b,1", b"user:b,user,b,0"),
        whole.replace(b'version"": 1', b'version"": 2'),
        whole.replace(b'version"": 1', b'version"": 3'),
        whole.replace(b"degree", b"other"),
        b"\xff\xfe\x00PK",
        b"node,community\na,1\na,2\n",
        b"node,community\na,1\nb\n",
        b"node,community\na,1\n ,2\n",
    ]
    for content in [whole[:length] for length in range(len(whole) - 1)] + damaged:
        path.write_bytes(content)
        with pytest.raises(br.DataError, match=r"^Cannot load communities from .*broken\.csv: .*\.$"):
            br.Communities.load(path)


def test_a_table_of_nodes_and_communities_opens(tmp_path):
    (tmp_path / "own.csv").write_text("node,community\n1,left\n 2 ,right\n3,right \n")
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


@pytest.fixture(scope="module")
def rich():
    G = br.datasets.southern_women()
    nx.set_edge_attributes(G, {edge: 1 + number % 3 / 7 for number, edge in enumerate(G.edges)}, "visits")
    nx.set_node_attributes(
        G, {node: {"title": f"{node} (1936)", "genres": "Tea", "year": 1936} for node in G}
    )
    return br.consensus(G, runs=3, weight="visits").named({0: "=Old guard", 2: "007"})


def test_names_weight_stability_and_evidence_come_back(rich, tmp_path):
    assert_round_trip(rich, tmp_path / "groups.csv")
    loaded = br.Communities.load(tmp_path / "groups.csv")
    assert (loaded.names, loaded.weight, loaded.evidence.verdict) == (
        rich.names,
        "visits",
        rich.evidence.verdict,
    )
    assert loaded.stability.equals(rich.stability)
    assert_round_trip(rich.only("items"), tmp_path / "items.csv")


def test_a_change_to_any_column_or_to_anything_in_the_last_cell_is_refused(rich, tmp_path):
    rich.save(path := tmp_path / "groups.csv")
    table = pd.read_csv(path, dtype=str, keep_default_na=False)
    about = json.loads(table.iloc[-1, -1])
    changed = [table.drop(columns=name) for name in table if name not in ("node", "community")]
    changed += [
        table.assign(**{name: [f"1{table[name][0]}", *table[name][1:]]}) for name in table.columns[:-1]
    ]
    others = {"modularity": 0.9, "kind": "Newman", "weight": "x", "version": 1}
    others["verdict"] = about["verdict"] | {"passed": not about["verdict"]["passed"]}
    for name, other in others.items():
        for cell in (about | {name: other}, {key: about[key] for key in about if key != name}):
            changed.append(table.assign(about=[*table["about"][:-1], json.dumps(cell)]))
    for frame in changed:
        frame.to_csv(path, index=False)
        with pytest.raises(br.DataError):
            br.Communities.load(path)
    table.assign(stability=[f"{float(cell):E}" for cell in table["stability"]]).to_csv(path, index=False)
    assert br.Communities.load(path) == rich


@given(
    st.lists(
        st.text(st.sampled_from("a1 ,;\t\"'=#\r\n\0é\ufeff\x1a"), max_size=4),
        min_size=2,
        max_size=5,
        unique=True,
    )
)
def test_no_text_makes_a_file_fail_its_own_check(tmp_path_factory, texts):
    G = nx.path_graph(texts)
    nx.set_node_attributes(G, dict(zip(texts, texts, strict=True)), "title")
    groups = br.leiden(G).named({0: f"{texts[0]}x{texts[1]}"})
    groups.save(path := tmp_path_factory.getbasetemp() / "texts.csv")
    assert br.Communities.load(path) == groups


def test_weights_gaps_and_the_users_traits_come_back_without_the_users_attributes(ml100k, tmp_path):
    groups = br.leiden(ml100k, weight="rating").named({0: "first", 1: "second", 2: "third"})
    users = [node for node in groups[0] | groups[2] if node.startswith("user")]
    items = [node for node in groups[0] | groups[2] if node.startswith("item")]
    with_gap = groups.on(ml100k.to_graph().subgraph(users + items))
    assert not with_gap[1]
    for partition in (groups, with_gap, br.hierarchy(ml100k, levels=2, weight="rating")[1]):
        assert_round_trip(partition, tmp_path / "groups.csv")
        loaded = br.Communities.load(tmp_path / "groups.csv")
        assert (loaded.notes(), loaded.headline()) == (partition.notes(), partition.headline())
        assert set(loaded.only("users").notes()) - {""} == set(partition.notes(side="users")) - {""}
    assert "age" not in pd.read_csv(tmp_path / "groups.csv")
    with pytest.raises(br.DataError, match=r"groups\.on\(G\)"):
        loaded.profile("age")
