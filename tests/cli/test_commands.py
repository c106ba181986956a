import io
import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import networkx as nx
import pandas as pd
import pytest

import bipartite_rec as br
from bipartite_rec.recommenders import MODELS

MOVIES = Path(__file__).resolve().parents[2] / "data" / "movielens-small"


def table(text):
    return pd.read_csv(io.StringIO(text))


def test_recommend_prints_the_librarys_list_and_says_what_it_read(run):
    out, err = run("recommend --min-rating 3 --user 5 -n 3", MOVIES)
    expected = br.NBI().fit(br.read_graph(MOVIES, min_rating=3)).recommend(5, 3)
    pd.testing.assert_frame_equal(table(out), expected, check_dtype=False)
    assert "userId" in err
    assert "671 users" in err


@pytest.mark.parametrize(
    "model", [*sorted(MODELS.keys() - {"diffusion"}), "Diffusion:a=1,b=0.5", "nbi:weight=rating"]
)
def test_every_model_is_within_reach(run, model):
    pd.read_csv("r.csv").assign(time=pd.date_range("2024-01-01", periods=7)).to_csv("r.csv", index=False)
    out, _ = run(f"recommend r.csv --model {model} --format json -n 1")
    assert [row["user"] for row in json.loads(out)] == [1, 2, 3]


def test_liked_names_what_it_could_not_find(run):
    Path("me.csv").write_text("Date,Name,Year,Rating\n2021-07-17,The Matrix,1999,5\n2021-07-17,Nope,2022,4\n")
    out, err = run("recommend --liked me.csv", MOVIES)
    assert (
        table(out)["item"].tolist()
        == br.NBI().fit(br.read_graph(MOVIES)).recommend_for(["The Matrix"])["item"].tolist()
    )
    assert "Nope (2022)" in err


def test_communities_are_saved_for_racd_but_cannot_leak(run):
    run("communities southern-women --method bsscd -o groups.csv")
    G = br.datasets.southern_women()
    assert br.Communities.load("groups.csv") == br.bsscd(G)
    out, _ = run("recommend southern-women --model racd --communities groups.csv")
    assert table(out)["item"].tolist() == br.RACD(br.bsscd).fit(G).recommend_all()["item"].tolist()
    assert "leak" in run("evaluate southern-women --model racd --communities groups.csv", status=2)[1]
    assert table(run("communities southern-women --summary")[0])["users"].sum() == 18
    assert len(table(run("communities southern-women")[0])) == 32


@pytest.mark.parametrize(("suffix", "reader"), [("graphml", nx.read_graphml), ("gexf", nx.read_gexf)])
def test_project_labels_nodes_with_titles(run, suffix, reader):
    run(f"project r.csv --titles t.csv --weighting count -o p.{suffix}")
    G = reader(f"p.{suffix}")
    assert G.nodes["item:2"]["label"] == "Amélie"
    assert G["item:2"]["item:3"]["weight"] == 1


def test_project_writes_tables_in_which_titles_stay_text(run):
    edges = table(run("project r.csv --titles t.csv --top-k 1")[0])
    assert edges["source_title"].tolist() == ["'=1+1", "Amélie", "Heat", "Up"]
    backbone = table(run("project southern-women --backbone hypergeometric --correction none")[0])
    expected = br.backbone(br.datasets.southern_women(), model="hypergeometric", correction=None)
    assert len(backbone) == expected.size() > 0
    for edge in backbone.itertuples():
        assert expected[f"item:{edge.source}"][f"item:{edge.target}"]["p_value"] == pytest.approx(
            edge.p_value
        )
    assert table(run("project r.csv --backbone sdsm")[0]).empty


@pytest.mark.parametrize("options", ["--weighting salton", "--backbone hypergeometric --correction none"])
def test_project_lists_edges_both_ways(run, options):
    once = table(run(f"project southern-women {options}")[0])
    twice = table(run(f"project southern-women {options} --both-ways")[0])
    reverse = once.rename(columns={"source": "target", "target": "source"})[once.columns]
    assert sorted(twice.to_numpy().tolist()) == sorted(pd.concat([once, reverse]).to_numpy().tolist())
    assert "for a table" in run("project r.csv --both-ways -o p.gexf", status=2)[1]


def test_project_filters_any_weighting_by_disparity(run):
    line = "project southern-women --weighting newman --backbone disparity"
    assert "--correction none" in run(line)[1]
    P = br.project(br.datasets.southern_women(), weighting="newman")
    expected = br.backbone(P, model="disparity", alpha=0.2, correction=None)
    assert len(table(run(f"{line} --alpha 0.2 --correction none")[0])) == expected.size() > 0


def test_project_writes_a_map(run):
    br.write_table(br.to_frame(br.datasets.planted(90, 30, 600, communities=3, mixing=0.05)[0]), "p.csv")
    run("project p.csv --top-k 3 --map -o map.gexf")
    styles = nx.get_node_attributes(nx.read_gexf("map.gexf"), "viz").values()
    assert len({str(style["position"]) for style in styles}) == 30
    assert len({str(style["color"]) for style in styles}) == 3
    assert "no colors" in run("project r.csv --backbone sdsm --map -o map.graphml")[1]
    assert "-o map.gexf" in run("project r.csv --map", status=2)[1]


def test_evaluate_prints_the_librarys_table(run):
    out, _ = run("evaluate southern-women --model nbi hybrid:lam=0.5 --at 3 --seed 2")
    expected = br.evaluate(
        [br.NBI(), br.Hybrid(0.5)], *br.split(br.datasets.southern_women(), seed=2), at=[3]
    )
    assert table(out).set_index("model")["ndcg@3"].to_dict() == pytest.approx(
        expected.table["ndcg@3"].to_dict()
    )
    Path("probe.csv").write_text("user,item\n1,3\n")
    assert table(run("evaluate r.csv --test probe.csv")[0])["ranking_score"].tolist() == [0.5] * 3


def test_report_passes_min_shared_to_the_explorer(run):
    run("report r.csv --min-shared 1 --threads 1")
    assert "min_shared=1" in Path("report.html").read_text(encoding="utf-8")
    assert "--min-shared must" in run("report r.csv --min-shared 0 --threads 1", status=2)[1]


def test_report_needs_no_arguments(run):
    run("report")
    assert "southern-women" in Path("report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("recommend absent.csv", "absent.csv"),
        ("recommend r.csv --user-column customer", "--user-column"),
        ("recommend r.csv -q --user 10", "nearest: 3"),
        ("recommend r.csv -n 0", "-n must"),
        ("recommend r.csv -n many", "invalid int"),
        ("recommend r.csv --model svd", "'nbi'"),
        ("recommend r.csv --model diffusion", "takes a, b"),
        ("recommend r.csv --model hybrid:lam=high", "lam must"),
        ("recommend r.csv --communities r.csv", "racd"),
        ("recommend r.csv --model racd --communities t.csv", "t.csv"),
        ("recommend r.csv -o r.csv", "overwrite"),
        ("recommend r.csv -o out.docx", ".csv"),
        ("recommend r.csv -o absent/out.csv", "folder"),
        ("recommend southern-women --sep ;", "--sep"),
        ("project r.csv --backbone sdsm --top-k 3", "--top-k"),
        ("communities r.csv --threads 0", "threads"),
        ("fly", "invalid choice"),
    ],
)
def test_bad_input_is_one_line_and_status_2(run, line, cause):
    out, err = run(line, status=2)
    assert not out
    assert len(err.splitlines()) == 1
    assert cause in err
    assert sorted(path.name for path in Path().iterdir()) == ["r.csv", "t.csv"]


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_ctrl_c_ends_quietly_and_leaves_the_old_output(tmp_path):
    (tmp_path / "out.csv").write_text("old")
    slow = ["recommend", MOVIES, "--model", "pagerank:damping=0.999", "--threads", "1", "-o", "out.csv"]
    restore = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731  (a background shell ignores it)
    with subprocess.Popen(
        [sys.executable, "-m", "bipartite_rec", *slow],
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=restore,
    ) as process:
        next(line for line in process.stderr if line.startswith("Read 671"))
        process.send_signal(signal.SIGINT)
        assert process.stderr.read().endswith("Interrupted.\n")
    assert process.returncode == 130
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_importing_the_package_loads_no_matplotlib():
    check = "import sys, bipartite_rec; sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check], check=False).returncode == 0


def test_tab_completion_offers_plot_before_it_is_imported():
    check = "import sys, bipartite_rec; sys.exit('plot' not in dir(bipartite_rec))"
    assert subprocess.run([sys.executable, "-c", check], check=False).returncode == 0


@pytest.mark.skipif(sys.platform == "win32", reason="makes links")
@pytest.mark.parametrize(
    "line",
    [
        "recommend folder -o folder/data.csv",
        "communities folder -o folder/../folder/data.csv",
        "project folder -o soft.csv",
        "evaluate soft.csv -o hard.csv",
        "evaluate r.csv --test folder -o hard.csv",
        "report folder -o hard.csv",
        "recommend r.csv --titles t.csv -o t.csv",
        "recommend r.csv --titles t.csv --liked t.csv -o ./t.csv",
        "recommend r.csv --model racd --communities groups.csv -o groups.csv",
        "recommend r.zip --format csv -o r.zip",
    ],
)
def test_no_file_that_was_read_is_overwritten_by_any_path(run, line):
    Path("folder").mkdir()
    shutil.copy("r.csv", "folder/data.csv")
    shutil.make_archive("r", "zip", "folder")
    Path("soft.csv").symlink_to("folder/data.csv")
    Path("hard.csv").hardlink_to("folder/data.csv")
    Path("groups.csv").write_text("node,community\nuser:1,0\n")
    before = {path: path.read_bytes() for path in Path().rglob("*.*")}
    assert "overwrite" in run(line, status=2)[1]
    assert before == {path: path.read_bytes() for path in Path().rglob("*.*")}


@pytest.mark.parametrize("output", [["-o", "o.csv"], []])
def test_a_reader_that_has_left_stops_no_file_and_causes_no_error(tmp_path, output):
    reading, writing = os.pipe()
    os.close(reading)
    command = [sys.executable, "-m", "bipartite_rec", "recommend", "southern-women", *output]
    with os.fdopen(writing, "w") as pipe:
        assert subprocess.call(command, cwd=tmp_path, stdout=pipe, stderr=pipe) == 0
    assert [pd.read_csv(path)["user"].nunique() for path in tmp_path.iterdir()] == [18] * bool(output)


def test_without_standard_error_nothing_strays_into_the_table(run, monkeypatch):
    expected, _ = run("recommend r.csv")
    monkeypatch.setattr(sys, "stderr", None)
    assert run("recommend r.csv")[0] == expected
