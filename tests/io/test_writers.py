import json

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
    monkeypatch.setattr(writers, "_ROWS_A_STEP", 2)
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


@pytest.mark.parametrize(("suffix", "read"), [("graphml", nx.read_graphml), ("gexf", nx.read_gexf)])
def test_any_graph_is_written_with_labels(tmp_path, suffix, read):
    G = nx.Graph([("a", "b", {"rating": 1}), ("a", "c", {"rating": np.float32(0.5)})])
    G.add_nodes_from([("a", {"title": "Am\x01élie", "year": None}), ("b", {"user_id": 7, "tags": ["x"]})])
    before = G.copy()
    br.write_graph(G, path := tmp_path / f"a.{suffix}")
    H = read(path)
    assert dict(H.nodes(data="label")) == {"a": "Am élie", "b": "7", "c": "c"}
    assert [rating for *_, rating in H.edges(data="rating")] == [1, 0.5]
    assert same(G, before)
