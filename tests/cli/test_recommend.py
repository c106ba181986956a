import io
import json
from pathlib import Path

import pandas as pd
import pytest

import bipartite_rec as br

MOVIES = Path(__file__).resolve().parents[2] / "data" / "movielens-small"


def table(text):
    return pd.read_csv(io.StringIO(text))


def test_the_options_of_a_list_reach_the_library(run):
    model = br.NBI().fit(br.Biadjacency.read(MOVIES))
    among = model.graph.items[::2]
    pd.Series([*among, 10**7], name="movieId").to_csv("stock.csv", index=False)
    line = (
        "recommend --user 5 --user new --among stock.csv --where genres=Horror|War --variety 0.5 --reasons 2"
    )
    assert "add --missing skip" in run(line, MOVIES, status=2)[1]
    out, err = run(line + " --missing skip", MOVIES)
    expected = model.recommend_all(
        users=[5, "new"],
        among=among,
        where={"genres": ["Horror", "War"]},
        variety=0.5,
        reasons=2,
        missing="skip",
    )
    assert table(out)["item"].tolist() == expected["item"].tolist()
    assert table(out)["reasons"].fillna("").tolist() == [
        "|".join(map(str, ids)) for ids in expected["reasons"]
    ]
    assert "10000000" in err


def test_reasons_are_lists_in_json(run):
    assert json.loads(run("recommend r.csv --user 2 -n 1 --reasons 2 --format json")[0])[0]["reasons"] == [
        1,
        3,
    ]


def test_similar_items_and_explanations(run):
    model = br.NBI().fit(br.read_graph("r.csv", titles="t.csv"))
    Path("me.txt").write_text("Heat\nUp\n")
    for options, expected in [
        ("--similar Heat", model.similar("Heat").drop(columns="user")),
        ("--similar-all -n 2", model.similar_all(2)),
        ("--user 2 --explain Up", model.explain(2, "Up")),
        ("--liked me.txt --explain 2", model.explain_for(["Heat", "Up"], 2)),
    ]:
        found = pd.DataFrame(json.loads(run(f"recommend r.csv --titles t.csv --format json {options}")[0]))
        pd.testing.assert_frame_equal(found, expected, check_dtype=False, rtol=1e-5)


def test_a_saved_model_is_served_and_updated(run):
    first, _ = run("recommend r.csv --model hybrid:lam=0.5,weight=rating --save monday.npz")
    assert run("recommend --load monday.npz")[0] == first
    Path("new.csv").write_text("user,item,rating\n9,1,5\n9,7,4\n1,2,1\n")
    for repeats in ("last", "sum"):
        out, _ = run(f"recommend new.csv --load monday.npz --save tuesday.npz --repeats {repeats}")
        merged = br.merge(br.read_graph("r.csv"), br.read_graph("new.csv"), repeats)
        expected = br.Hybrid(0.5, weight="rating").fit(merged).recommend_all()
        pd.testing.assert_frame_equal(table(out), expected, check_dtype=False, rtol=1e-5)
        assert run("recommend --load tuesday.npz")[0] == out
    assert "overwrite" in run("recommend new.csv --load monday.npz --save monday.npz", status=2)[1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("", "Give DATA"),
        ("--load r.csv", "no model file"),
        ("--load m.npz --model cf", "its own model"),
        ("r.csv --save r.csv", "overwrite"),
        ("r.csv --save out.csv -o ./out.csv", "same file"),
        ("r.csv --among t.csv -o t.csv", "overwrite"),
        ("r.csv --user 1 --similar 2", "not allowed with"),
        ("r.csv --explain 2", "one --user"),
        ("r.csv --user 1 --explain 3 --reasons 1", "makes no list"),
        ("r.csv --where Horror", "NAME=VALUE"),
        ("r.csv --where a=1 --where a=2", "twice"),
        ("r.csv --where genres=Horror", "no attribute 'genres'"),
        ("r.csv --variety 2", "--variety must"),
        ("r.csv --model cf --reasons 2", "Leave out --reasons"),
        ("r.csv --min-rating 5 --similar 2", "--missing skip"),
    ],
)
def test_a_faulty_call_is_named(run, options, message):
    out, err = run(f"recommend {options}", status=2)
    assert message in err
    assert not out
