import io
import json
import re
from functools import partial

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import load_workbook

import bipartite_rec as br
from bipartite_rec.io import writers
from bipartite_rec.io.formula_escapes import escape_formulas, unescape_formulas
from tests.links import same

graph_formats = pytest.mark.parametrize(
    ("suffix", "read"), [("graphml", nx.read_graphml), ("gexf", nx.read_gexf)]
)


@given(st.text("'=+-@ \ta1", max_size=5))
def test_escaping_disarms_and_reverses(text):
    frame = pd.DataFrame({text: [text, -1]})
    escaped = escape_formulas(frame)
    assert not escaped.iat[0, 0].lstrip().startswith(tuple("=+-@"))
    assert escaped.iat[1, 0] == -1
    assert unescape_formulas(escaped).to_dict() == frame.to_dict()


def test_a_sheet_holds_formulas_and_long_ids_as_text(tmp_path):
    br.write_table(pd.DataFrame({"title": ["=1+1"], "id": [10**17 + 1], "score": [0.5]}), tmp_path / "a.xlsx")
    cells = load_workbook(tmp_path / "a.xlsx").active[2]
    assert [(cell.value, cell.data_type) for cell in cells] == [
        ("=1+1", "s"),
        (str(10**17 + 1), "s"),
        (0.5, "n"),
    ]


@pytest.mark.parametrize("rows", [0, 1, 5])
def test_standard_output_in_steps(capsys, monkeypatch, rows):
    monkeypatch.setattr(writers, "_ROWS_PER_CHUNK", 2)
    frame = pd.DataFrame({"item": range(rows), "title": "a\rb"})
    br.write_table(frame, None, "json")
    assert json.loads(capsys.readouterr().out) == frame.to_dict("records")
    br.write_table(frame, None)
    assert capsys.readouterr().out == "item,title\n" + "".join(f'{n},"a\rb"\n' for n in range(rows))


def test_an_interrupted_write_leaves_the_old_file(write, monkeypatch):
    def interrupt(frame):
        raise KeyboardInterrupt

    path = write("old")
    monkeypatch.setattr(writers, "escape_formulas", interrupt)
    with pytest.raises(KeyboardInterrupt):
        br.write_table(pd.DataFrame({"a": [1]}), path)
    assert [(file.name, file.read_text()) for file in path.parent.iterdir()] == [(path.name, "old")]


def test_an_unknown_suffix_is_refused(tmp_path):
    with pytest.raises(ValueError, match=r"\.csv"):
        br.write_table(pd.DataFrame(), tmp_path / "a.doc")
    with pytest.raises(ValueError, match=r"\.gexf"):
        br.write_graph(nx.Graph(), tmp_path / "a.csv")


@graph_formats
def test_any_graph_is_written_with_labels(tmp_path, suffix, read):
    G = nx.Graph([("a", "b", {"rating": 1}), ("a", "c", {"rating": np.float32(0.5)})])
    G.add_nodes_from([("a", {"title": "Am\x01élie", "year": None}), ("b", {"user_id": 7, "tags": ["x"]})])
    before = G.copy()
    path = tmp_path / f"a.{suffix}"
    br.write_graph(G, path)
    H = read(path)
    assert dict(H.nodes(data="label")) == {"a": "Am élie", "b": "7", "c": "c"}
    assert [rating for *_, rating in H.edges(data="rating")] == [1, 0.5]
    assert same(G, before)


def test_json_keeps_every_digit_and_is_strict(tmp_path):
    numbers = [1.49e-15, 0.1 + 0.2, 5e-324, 1.7976931348623157e308, np.nan, np.inf]
    frame = pd.DataFrame({"p": numbers, "id": 2**62 + 1, "day": pd.Timestamp("2024-01-31")})
    frame["why"] = [[np.int64(1), "a"], np.array([0.1]), None, pd.NA, (), {"a"}]
    path = tmp_path / "a.json"
    br.write_table(frame, path)
    rows = json.loads(path.read_text(), parse_constant=pytest.fail)
    assert [row["p"] for row in rows] == [*numbers[:4], None, None]
    assert [row["why"] for row in rows] == [[1, "a"], [0.1], None, None, [], ["a"]]
    assert (rows[0]["id"], rows[0]["day"]) == (2**62 + 1, "2024-01-31T00:00:00")


@pytest.mark.parametrize("format", ["csv", "tsv", "json"])
@pytest.mark.parametrize("encoding", ["cp1252", "ascii", "utf-8"])
def test_standard_output_is_whole_in_any_encoding(monkeypatch, format, encoding):
    stream = io.TextIOWrapper(io.BytesIO(), encoding)
    monkeypatch.setattr("sys.stdout", stream)
    br.write_table(pd.DataFrame({"title": ["Amélie", "七人の侍", "last"]}), None, format)
    stream.flush()
    assert re.search("(?s)Amélie.*七人の侍.*last", stream.buffer.getvalue().decode())


@pytest.mark.parametrize("suffix", ["csv", "tsv"])
@pytest.mark.parametrize("dtype", ["str", object, "category"])
def test_text_beyond_ascii_is_marked_for_excel_and_reads_back(tmp_path, monkeypatch, suffix, dtype):
    monkeypatch.setattr(writers, "_ROWS_PER_CHUNK", 1)
    frame = pd.DataFrame({"user": "ann", "item": ["Up", "Amélie"]}, dtype=dtype)
    path = tmp_path / f"a.{suffix}"
    br.write_table(frame, path)
    assert path.read_bytes().startswith(b"\xef\xbb\xbfuser")
    assert set(br.Biadjacency.read(path).items) == {"Up", "Amélie"}
    br.write_table(frame[:1], path)
    assert path.read_bytes().startswith(b"user")


@pytest.mark.parametrize(
    ("suffix", "read"),
    [("csv", pd.read_csv), ("xlsx", partial(pd.read_excel, engine="openpyxl")), ("parquet", pd.read_parquet)],
)
def test_a_list_in_a_cell_is_joined(tmp_path, suffix, read):
    frame = pd.DataFrame({"reasons": [[1, 2], ["=a", "b"]]})
    path = tmp_path / f"a.{suffix}"
    br.write_table(frame, path)
    formula = "'=a|b" if suffix == "csv" else "=a|b"
    assert read(path)["reasons"].tolist() == ["1|2", formula]
    assert frame.iat[0, 0] == [1, 2]


def test_a_sheet_loses_nothing_in_silence(tmp_path):
    path = tmp_path / "a.xlsx"
    br.write_table(pd.DataFrame({"z": [np.inf]}), path)
    assert load_workbook(path).active["A2"].value == "inf"
    with pytest.raises(br.DataError, match="longer than"):
        br.write_table(pd.DataFrame({"text": ["a" * 40_000]}), path)


@graph_formats
@given(
    names=st.lists(
        st.text("a1 \x00\x1b\n\ud800<&", min_size=1, max_size=2) | st.just(1), min_size=3, max_size=3
    )
)
def test_awkward_names_give_a_whole_file_or_an_error(tmp_path_factory, suffix, read, names):
    G = nx.Graph([(names[0], names[1], {names[2]: 1, "a": 2})], name=names[2])
    path = tmp_path_factory.getbasetemp() / f"names.{suffix}"
    try:
        br.write_graph(G, path)
    except br.DataError as error:
        assert "would both be" in str(error)
    else:
        assert (len(read(path)), read(path).size()) == (len(G), 1)


@graph_formats
def test_nodes_that_would_merge_are_refused(tmp_path, suffix, read):
    for pair in [(1, "1"), ("a\x01", "a\x02"), ((1, 2), "(1, 2)")]:
        with pytest.raises(br.DataError, match="would both be"):
            br.write_graph(nx.Graph([pair]), tmp_path / f"a.{suffix}")
    assert not list(tmp_path.iterdir())


@graph_formats
@pytest.mark.parametrize(
    "name", ["viz", "id", "pid", "parents", "spells", "slices", "start", "end", "type", "weight"]
)
@pytest.mark.parametrize("value", ["red", 10**30])
def test_an_attribute_of_any_name_survives(tmp_path, suffix, read, name, value):
    G = nx.path_graph("abc")
    nx.set_node_attributes(G, value, name)
    nx.set_edge_attributes(G, value, name)
    G.graph[name] = value
    path = tmp_path / f"a.{suffix}"
    br.write_graph(G, path)
    H = read(path)
    assert list(H.edges) == list(G.edges)
    for record in (H.nodes["a"], H.edges["a", "b"]):
        assert record.get(name + "_", record.get(name)) == str(value)


def test_gephis_own_attributes_reach_it(tmp_path):
    G = nx.Graph([("a", "b", {"weight": 2, "start": 1990})])
    G.nodes["a"]["viz"] = {"color": {"r": 255, "g": 0, "b": 0}, "position": {"x": np.float32(1), "y": 2}}
    path = tmp_path / "a.gexf"
    br.write_graph(G, path)
    H = nx.read_gexf(path)
    assert H.nodes["a"]["viz"] == {
        "color": {"r": 255, "g": 0, "b": 0, "a": 1},
        "position": {"x": 1, "y": 2, "z": 0},
    }
    assert (H["a"]["b"]["weight"], H["a"]["b"]["start"]) == (2, 1990)
    G.nodes["a"]["viz"] = {"color": "red"}
    with pytest.raises(br.DataError, match="viz"):
        br.write_graph(G, path)


@graph_formats
def test_any_partition_is_written_as_a_node_attribute(tmp_path, suffix, read):
    G = br.datasets.southern_women()
    path = tmp_path / f"a.{suffix}"
    groups = br.leiden(G)
    for partition in (groups, list(groups), groups.membership, pd.Series(groups.membership)):
        br.write_graph(br.Biadjacency.from_graph(G), path, communities=partition)
        assert dict(read(path).nodes(data="community")) == groups.membership
    br.write_graph(G, path, communities=[groups[1]])
    assert nx.get_node_attributes(read(path), "community") == dict.fromkeys(groups[1], 0)
    assert not nx.get_node_attributes(G, "community")
    for partition, cause in [([{1}], "none of"), ([set(G), set(G)], "two communities")]:
        with pytest.raises(ValueError, match=cause):
            br.write_graph(G, path, communities=partition)
    with pytest.raises(TypeError, match="must be"):
        br.write_graph(G, path, communities=[1])


@graph_formats
def test_names_and_stability_go_with_the_communities(tmp_path, suffix, read):
    G = br.datasets.southern_women()
    path = tmp_path / f"a.{suffix}"
    groups = br.consensus(G, runs=4).named({0: "Early"})
    br.write_graph(G, path, communities=groups)
    H = read(path)
    assert dict(H.nodes(data="stability")) == groups.stability.to_dict()
    assert [{H.nodes[node]["community_name"] for node in group} for group in groups[:2]] == [{"Early"}, {"1"}]


@graph_formats
def test_a_node_outside_the_communities_keeps_no_earlier_stability(tmp_path, suffix, read):
    G = br.datasets.southern_women()
    groups = br.consensus(G, runs=4)
    G.add_node("newcomer", bipartite=0, community=1, stability=0.5)
    path = tmp_path / f"a.{suffix}"
    br.write_graph(G, path, communities=groups)
    assert not {"community", "stability"} & read(path).nodes["newcomer"].keys()


def test_a_named_index_is_written_and_row_numbers_are_not(tmp_path):
    G = br.datasets.southern_women()
    result = br.evaluate([br.GRM(), br.NBI()], *br.split(G))
    tables = {
        "model": result.table,
        "model,user_degree": result.by("user_degree"),
        "community,users": br.leiden(G).summary(),
        "user,item": br.NBI().fit(G).recommend_all(2).iloc[::2],
        "node,side": br.leiden(G).to_frame().set_index("node", drop=False),
    }
    for first_columns, table in tables.items():
        br.write_table(table, tmp_path / "table.csv")
        assert (tmp_path / "table.csv").read_text(encoding="utf-8-sig").startswith(first_columns + ",")
    br.write_table(result.table, tmp_path / "table.parquet")
    assert pd.read_parquet(tmp_path / "table.parquet")["model"].tolist() == ["GRM", "NBI"]
