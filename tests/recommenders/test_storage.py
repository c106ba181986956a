import io
import json
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import bipartite_rec as br
from tests.models import timed
from tests.strategies import random_links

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
    # These files have no times or ratings of dislikes.
    del G.nodes["user:ann"]["occurrences"]
    assert dict(loaded.graph.to_graph().nodes(data=True)) == dict(G.nodes(data=True))


def test_anyones_graph_comes_back_with_its_types(tmp_path):
    G = nx.Graph(
        [((1, "a"), 7, {"note": "x"}), (frozenset("b"), 7), (frozenset("b"), "7", {"note": [1.5]})],
        made="here",
    )
    B = br.Biadjacency.from_graph(G, users=[(1, "a"), frozenset("b")])
    br.NBI().fit(B).save(tmp_path / "m", keep=["note", "made"])
    assert nx.utils.graphs_equal(br.load_model(tmp_path / "m").graph.to_graph(), B.to_graph())


def test_racd_keeps_what_its_function_found(tmp_path):
    model = br.RACD(lambda G: [{"user:ann", "user:007"}, {"user:bob"}]).fit(movies())
    model.save(tmp_path / "m")
    loaded = br.load_model(tmp_path / "m")
    pd.testing.assert_frame_equal(loaded.recommend_all(), model.recommend_all())
    with pytest.raises(br.DataError, match="saved without its function"):
        br.evaluate([loaded], *br.split(br.datasets.southern_women()))


@pytest.mark.parametrize("finder", [br.bsscd, br.leiden, br.louvain, None])
def test_racd_keeps_a_function_of_ours(finder, tmp_path):
    br.RACD(finder).fit(movies()).save(tmp_path / "m")
    assert br.load_model(tmp_path / "m").communities is finder


@pytest.mark.parametrize("plain", [list, lambda groups: groups.membership])
def test_communities_of_unknown_origin_are_not_evaluated(plain):
    G = br.datasets.southern_women()
    model = br.RACD(plain(br.leiden(G)))
    for call in (lambda: br.evaluate([model], *br.split(G)), lambda: br.tune(model, G)):
        with pytest.raises(br.DataError, match=r"may leak the probe. Pass a function"):
            call()


def test_a_subclass_is_refused_at_saving(tmp_path):
    class NBI(br.NBI):
        pass

    with pytest.raises(ValueError, match="your class NBI"):
        NBI().fit(movies()).save(tmp_path / "m")
    assert not list(tmp_path.iterdir())


def test_the_file_holds_no_attribute_that_was_not_asked_for(tmp_path):
    G = movies()
    G.nodes["user:ann"]["email"], G.nodes["item:1"]["margin"] = "secret 1", "secret 2"
    G.edges["user:ann", "item:1"]["review"], G.graph["source"] = "secret 3", "secret 4"
    G.nodes["item:3"]["genres"] = "Horror"
    B, path = br.Biadjacency.from_graph(G), tmp_path / "m"
    model = br.RACD(br.leiden(B)).fit(B)
    model.save(path)
    assert b"secret" not in path.read_bytes()
    assert list(br.load_model(path).graph.link_values) == ["rating"]
    assert br.load_model(path).recommend("ann", where={"genres": "Horror"})["item"].tolist() == [3]
    with pytest.raises(br.DataError, match=r"no attribute 'margin'.*keep="):
        br.load_model(path).recommend("007", where={"margin": "secret 2"})
    model.save(path, keep="margin")
    assert br.load_model(path).recommend("007", where={"margin": "secret 2"})["item"].tolist() == [1]
    with pytest.raises(br.DataError, match="names 'margn'"):
        model.save(path, keep="margn")


def test_a_changed_header_of_a_long_array_is_noticed(tmp_path):
    br.NBI().fit(timed(random_links(1671, 9, 0.5))).save(path := tmp_path / "m")
    path.write_bytes(path.read_bytes().replace(b"(1671,)", b"(1471,)"))
    with pytest.raises(br.DataError, match="damaged"):
        br.load_model(path)


def test_arrays_that_disagree_are_refused_though_their_checksums_hold(model, tmp_path):
    model.fit(timed(random_links(30, 20, 0.3))).save(path := tmp_path / "m.npz")
    whole = dict(np.load(io.BytesIO(path.read_bytes())))
    for name in whole.keys() - {"json"}:
        array = whole[name]
        faults = [array[None], array.astype(complex), np.append(array, 0)] if array.size else []
        for fault in faults + ([array[:-1]] if array.ndim and len(array) else []):
            np.savez(path, **whole | {name: fault})
            with pytest.raises(br.DataError, match="damaged"):
                br.load_model(path)


@pytest.mark.parametrize(
    ("indices", "starts"),
    [([0, 2], [0, 1, 2]), ([0, -1], [0, 1, 2]), ([1, 0], [0, 2, 2]), ([1, 1], [0, 2, 2]), ([0, 1], [0, 9, 2]),
     ([], [0, 9, 0]), ([0, 1], [0, 1, 1]), ([0, 2**32], [0, 1, 2])],
)  # fmt: skip
def test_links_out_of_range_or_order_are_refused(indices, starts, tmp_path):
    br.NBI().fit(br.Biadjacency.from_scipy(np.eye(2))).save(path := tmp_path / "m.npz")
    whole = dict(np.load(io.BytesIO(path.read_bytes())))
    np.savez(path, **whole | {"array0": np.array([0, 1]), "array1": np.array([0, 1, 2])})
    assert br.load_model(path).recommend(0)["item"].tolist() == [1]
    np.savez(path, **whole | {"array0": np.array(indices, int), "array1": np.array(starts)})
    with pytest.raises(br.DataError, match="damaged"):
        br.load_model(path)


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
    header = json.dumps({"file": "bipartite_rec model", "format": 4}).encode()
    np.savez(tmp_path / "later.npz", json=np.frombuffer(header, np.uint8))
    with pytest.raises(br.DataError, match="Upgrade"):
        br.load_model(tmp_path / "later.npz")
    np.savez(tmp_path / "pickle.npz", json=np.array([{}], dtype=object))
    with pytest.raises(br.DataError, match="no model file"):
        br.load_model(tmp_path / "pickle.npz")


@pytest.mark.parametrize("path", sorted(STORED.glob("*/*.npz")), ids=lambda path: path.stem)
def test_a_model_of_the_first_release_has_the_whole_contract(path, tmp_path):
    model = br.load_model(path)
    user = model.graph.users[0]
    if model.explained_by == "item":
        for row in model.recommend(user, 3, reasons=2).itertuples():
            assert (
                row.reasons == model.explain(user, row.item).query("contribution > 0")["source"].tolist()[:2]
            )
    model.save(tmp_path / "again")
    pd.testing.assert_frame_equal(br.load_model(tmp_path / "again").similar_all(2), model.similar_all(2))
    newer = pd.DataFrame({"user": -1, "item": [-1, 1], "rating": 5, "time": 10**9})
    assert model.update(br.from_frame(newer)).recommend(-1)["score"][0] > 0
