import json
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import bipartite_rec as br

STORED = Path(__file__).resolve().parents[1] / "stored"


def movies():
    rows = [("ann", 1, 5, 10), ("ann", 2, 4, 20), ("ann", 5, 1, 30), ("bob", 1, 4, 10), ("bob", 3, 5, 40)]
    rows += [("bob", 5, 4, 50), ("007", 2, 3, 10), ("007", 3, 4, 20), ("007", 4, 5, 30)]
    frame = pd.DataFrame(rows, columns=["user", "item", "rating", "time"])
    return br.from_frame(frame, min_rating=3, titles={1: "Amélie", 2: "=1+1"})


@pytest.mark.parametrize(
    ("file", "make"),
    [
        ("model-1-rp3beta.npz", lambda G: br.RP3Beta(beta=0.4, weight="rating", half_life=2)),
        ("model-1-racd.npz", lambda G: br.RACD(br.bsscd(G), neighbors=2)),
    ],
)
def test_files_of_each_format_open_whole(file, make):
    G, loaded = movies(), br.load_model(STORED / file)
    assert loaded.parameters == make(G).parameters
    pd.testing.assert_frame_equal(loaded.recommend_all(), make(G).fit(G).recommend_all())
    assert dict(loaded.graph.to_graph().nodes(data=True)) == dict(G.nodes(data=True))


def test_anyones_graph_comes_back_with_its_types(tmp_path):
    G = nx.Graph(
        [((1, "a"), 7, {"note": "x"}), (frozenset("b"), 7), (frozenset("b"), "7", {"note": [1.5]})],
        made="here",
    )
    B = br.Biadjacency.from_graph(G, users=[(1, "a"), frozenset("b")])
    br.NBI().fit(B).save(tmp_path / "m")
    assert nx.utils.graphs_equal(br.load_model(tmp_path / "m").graph.to_graph(), B.to_graph())


def test_racd_keeps_what_its_function_found(tmp_path):
    model = br.RACD(lambda G: [{"user:ann", "user:007"}, {"user:bob"}]).fit(movies())
    model.save(tmp_path / "m")
    pd.testing.assert_frame_equal(br.load_model(tmp_path / "m").recommend_all(), model.recommend_all())


def test_damage_anywhere_is_named_or_harmless(tmp_path):
    path, whole = tmp_path / "hurt.npz", (STORED / "model-1-racd.npz").read_bytes()
    expected, refused = br.load_model(STORED / "model-1-racd.npz").recommend_all(), 0
    cut = [whole[:end] for end in range(0, len(whole) - 1, 211)]
    flipped = [whole[:at] + bytes([whole[at] ^ 0x55]) + whole[at + 1 :] for at in range(0, len(whole), 13)]
    for data in [*cut, *flipped, b"user,item\n1,2\n"]:
        path.write_bytes(data)
        try:
            pd.testing.assert_frame_equal(br.load_model(path).recommend_all(), expected)
        except br.DataError as error:
            assert "hurt.npz is damaged" in str(error)
            refused += 1
    assert refused > len(cut)


def test_a_later_format_asks_for_an_upgrade_and_a_pickle_is_never_run(tmp_path):
    header = json.dumps({"file": "bipartite_rec model", "format": 2}).encode()
    np.savez(tmp_path / "later.npz", json=np.frombuffer(header, np.uint8))
    with pytest.raises(br.DataError, match="Upgrade"):
        br.load_model(tmp_path / "later.npz")
    np.savez(tmp_path / "pickle.npz", json=np.array([{}], dtype=object))
    with pytest.raises(br.DataError, match="no model file"):
        br.load_model(tmp_path / "pickle.npz")
