"""The slips of a new user get a message that names the call that was meant."""

import os
import subprocess
import sys

import pandas as pd
import pytest

import bipartite_rec as br
from bipartite_rec.projection import one_mode
from bipartite_rec.recommenders import MODELS
from tests.figures import movies


def test_a_title_in_place_of_a_user():
    model = br.NBI().fit(movies())
    for call in (model.recommend, model.scores, lambda name: model.explain(name, 1)):
        with pytest.raises(br.DataError, match=r"recommend_for\(\['Fargo'\]\).*similar\('Fargo'\)"):
            call("Fargo")
    with pytest.raises(br.DataError, match=r"no user 'nobody'\.$"):
        model.recommend("nobody")
    assert len(model.recommend("Fargo", missing="skip")) == 10


@pytest.mark.parametrize("model", MODELS.values())
def test_a_graph_in_place_of_a_models_settings(model):
    for G in (br.datasets.southern_women(), movies()):
        with pytest.raises(TypeError, match=rf"{model.__name__}\(\)\.fit\(G\)"):
            model(G)


@pytest.mark.parametrize("figure", ["communities", "projection", "matrix", "explore"])
def test_communities_in_place_of_their_graph(figure):
    G = br.datasets.southern_women()
    for groups in (br.leiden(G), br.hierarchy(G)):
        with pytest.raises(TypeError, match=r"communities\(G, groups\)"):
            getattr(br.plot, figure)(groups)


@pytest.mark.parametrize("read", [br.read_graph, br.load_model, br.Communities.load])
def test_a_relative_path_from_another_folder(read, tmp_path, monkeypatch):
    (tmp_path / "notebooks").mkdir()
    (tmp_path / "data.csv").touch()
    monkeypatch.chdir(tmp_path / "notebooks")
    with pytest.raises(br.MissingFileError, match=r"which is .*notebooks\. Did you mean \.\..data\.csv"):
        read("data.csv")


def test_a_large_projection_is_announced_before_it_is_built(caplog, monkeypatch):
    def stop(*_):
        raise KeyboardInterrupt

    br.project(movies(), top_k=10)
    assert not caplog.records
    monkeypatch.setattr(one_mode, "Projection", stop)
    with pytest.raises(KeyboardInterrupt):
        br.project(movies())
    assert "GB as a NetworkX graph" in caplog.text and "top_k=10" in caplog.text


@pytest.mark.parametrize(
    "arguments",
    [["-c", "import bipartite_rec as br; br.NBI()"], ["-m", "bipartite_rec", "describe", "x.csv"]],
)
def test_numba_switched_off(arguments):
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    done = subprocess.run([sys.executable, *arguments], env=environment, capture_output=True, text=True)
    assert done.returncode and "Remove that environment variable" in done.stderr.splitlines()[-1]


def test_a_table_given_to_a_model_is_sent_to_fit():
    with pytest.raises(TypeError, match=r"NBI\(\).fit\(br.from_frame"):
        br.NBI(pd.DataFrame({"user": [1], "item": [2]}))


def test_write_table_says_how_to_get_a_table(tmp_path):
    with pytest.raises(TypeError, match=r"not a Communities.*\.to_frame\(\)"):
        br.write_table(br.leiden(br.datasets.southern_women()), tmp_path / "groups.csv")


def test_data_without_times_is_told_how_to_read_them():
    with pytest.raises(br.DataError, match="column of times, read it with time="):
        br.Forecast().fit(br.datasets.southern_women())


def test_a_min_rating_above_all_ratings_is_a_warning(caplog):
    br.from_frame(pd.DataFrame({"user": [1], "item": [2], "rating": [5]}), min_rating=6)
    assert "reaches min_rating=6, so there are no links" in caplog.text


def test_an_attribute_in_another_letter_case_is_offered():
    G = br.annotate(br.datasets.southern_women(), items=pd.DataFrame({"item": ["E1"], "Kind": ["tea"]}))
    with pytest.raises(br.DataError, match=r"Did you mean 'Kind'\?"):
        br.NBI().fit(G).recommend("Flora Price", where={"kind": "tea"})


def test_a_frame_of_one_column_points_to_the_separator():
    with pytest.raises(br.DataError, match=r"only column is 'user;item'.*separator"):
        br.from_frame(pd.DataFrame({"user;item": ["1;2"]}))


@pytest.mark.parametrize("suffix", [".xlsx", ".JSON", ".parquet", ".csv.gz", ".zip", ".arrow", ".zst"])
def test_communities_are_not_saved_under_a_name_that_cannot_be_loaded(tmp_path, suffix):
    with pytest.raises(br.UsageError, match=r"end the name in \.csv"):
        br.leiden(br.datasets.southern_women()).save(tmp_path / f"groups{suffix}")
    assert not list(tmp_path.iterdir())


def test_a_table_given_to_the_file_reader_is_sent_to_from_frame():
    with pytest.raises(TypeError, match="use from_frame"):
        br.read_graph(pd.DataFrame({"user": [1], "item": [2]}))


def test_a_series_is_written_as_a_table(tmp_path):
    br.write_table(pd.Series(["a", "a", "b"], name="item").value_counts(), tmp_path / "counts.csv")
    assert (tmp_path / "counts.csv").read_text().split() == ["item,count", "a,2", "b,1"]
