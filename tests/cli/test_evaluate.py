import io
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import bipartite_rec as br


@pytest.fixture
def G(run):
    cells = np.random.default_rng(0).permutation(30 * 20)[:240]
    links = {"user": cells // 20, "item": cells % 20, "time": pd.date_range("2024-01-01", periods=240)}
    pd.DataFrame(links).to_csv("d.csv", index=False)
    return br.Biadjacency.read("d.csv")


def assert_prints(out, expected):
    expected = expected.reset_index().filter(regex="^(?!.*seconds)")
    printed = pd.read_csv(io.StringIO(out))[list(expected)]
    pd.testing.assert_frame_equal(printed, expected, check_dtype=False)


def test_comparisons_and_segments_are_the_librarys(run, G):
    result = br.evaluate([br.GRM(), br.Hybrid(0.5)], *br.split(G, by="last"))
    line = "evaluate d.csv --by last --model grm hybrid:lam=0.5"
    for name in ("hybrid:lam=0.5", "Hybrid(lam=0.5)"):
        out, _ = run(f"{line} --metric map@3 --compare {name}")
        assert_prints(out, result.compare("Hybrid(lam=0.5)", "map@3"))
    assert_prints(run(f"{line} --segment item_degree")[0], result.by("item_degree"))


def test_tuning_validates_within_the_training_links(run, G):
    train, probe = br.split(G, cutoff="2024-08-01")
    best = br.tune(br.Hybrid(), train, by="cutoff", metric="recall@3")
    out, _ = run("evaluate d.csv --cutoff 2024-08-01 --model hybrid --tune --metric recall@3")
    assert_prints(out, br.evaluate(best, train, probe).table)


@pytest.mark.parametrize("suffix", ["csv", "json", "xlsx", "parquet"])
def test_lists_made_from_the_saved_training_links_equal_their_model(run, G, suffix):
    run("evaluate d.csv --save-train train.csv")
    run(f"recommend train.csv -n 5 -o lists.{suffix}")
    out, _ = run(f"evaluate d.csv --model nbi --lists lists.{suffix} --compare NBI --metric ndcg@5")
    assert out.splitlines()[1:] == [f"lists.{suffix},0.0,0.0,0.0"]
    assert "overwrite" in run(f"evaluate d.csv --lists lists.{suffix} -o lists.{suffix}", status=2)[1]


def test_an_outside_model_is_imported_from_the_current_folder(run, G, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path[:])
    Path("my_models.py").write_text(
        "class Hits:\n"
        "    def fit(self, B): self.degrees = B.matrix.sum(axis=0)\n"
        "    def score_users(self, rows): return [self.degrees] * len(rows)\n"
    )
    out, _ = run("evaluate d.csv --model grm --outside my_models:Hits --compare grm --metric ranking_score")
    assert out.splitlines()[1:] == ["Hits,0.0,0.0,0.0"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--by cutoff", "--cutoff 2024-08-04 holds out"),
        ("--by last --cutoff 2024-08-01", "--cutoff does not go with --by last"),
        ("--cutoff soon", "--cutoff must"),
        ("--test d.csv --by last", "--test"),
        ("--compare svd", "'GRM', 'CF', 'NBI'"),
        ("--compare nbi --metric coverage@5", "--metric must"),
        ("--model nbi --compare nbi", "another model"),
        ("--outside absent:Model", "No module named"),
        ("--lists r.csv", "rank"),
        ("--save-train d.csv", "overwrite"),
        ("--save-train o.csv -o ./o.csv", "same file"),
    ],
)
def test_a_faulty_call_is_one_line(run, G, options, cause):
    (line,) = run(f"evaluate d.csv -q {options}", status=2)[1].splitlines()
    assert cause in line
