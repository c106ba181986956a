"""The runner on a Dask cluster of separate processes on this machine."""

import os
import time
import uuid

import numpy as np
import pandas as pd
import pytest
from distributed import Client, WorkerPlugin

import bipartite_rec as br
from bipartite_rec.cli import main
from bipartite_rec.engine.runner import map_blocks


def local_client(workers):
    return Client(n_workers=workers, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)


@pytest.fixture(scope="module")
def client():
    with local_client(2) as client:
        yield client


@pytest.fixture(scope="module")
def B():
    return br.datasets.planted(700, 500, 20_000)[0]


@pytest.mark.parametrize("model", [br.GRM(), br.CF(), br.RACD(), br.PageRank(), br.GraphFilter()], ids=repr)
def test_lists_equal_the_threads(client, B, model):
    pd.testing.assert_frame_equal(
        model.fit(B).recommend_all(executor=client), model.recommend_all(), check_exact=True
    )


def test_every_route_equals_the_threads(client, B, route):
    model = br.NBI().fit(B)
    pd.testing.assert_frame_equal(
        model.recommend_all(executor=client), model.recommend_all(), check_exact=True
    )


def test_evaluations_and_projections_equal_the_threads(client, B):
    parts = br.split(B)
    pd.testing.assert_frame_equal(
        br.evaluate(br.NBI(), *parts, executor=client).ranks, br.evaluate(br.NBI(), *parts).ranks
    )
    on_threads = br.projection_matrix(B, top_k=5).matrix
    on_cluster = br.projection_matrix(B, top_k=5, executor=client).matrix
    np.testing.assert_array_equal(on_threads.toarray(), on_cluster.toarray())


def test_the_command_line_takes_a_scheduler(client, capsys):
    outputs = []
    for options in ([], ["--scheduler", client.scheduler.address]):
        assert main(["recommend", "southern-women", "-q", *options]) == 0
        outputs.append(capsys.readouterr().out)
    assert outputs[0] == outputs[1]


def test_the_payload_reaches_each_worker_once(client):
    class Stamped:
        def __reduce__(self):
            return uuid.uuid4, ()  # Each arrival becomes a new id.

    def where(stamp, _):
        time.sleep(0.02)
        return os.getpid(), stamp

    arrivals = set(map_blocks(where, Stamped(), range(20), label="", executor=client))
    assert len(arrivals) == len({pid for pid, _ in arrivals})


def test_a_payload_lost_with_the_only_worker_is_sent_again(tmp_path):
    def double_or_die(marker, number):
        if number == 3 and not marker.exists():
            marker.touch()
            os._exit(1)
        return 2 * number

    with local_client(1) as client:
        results = map_blocks(double_or_die, tmp_path / "died", range(6), label="", executor=client)
    assert results == [0, 2, 4, 6, 8, 10]


def test_a_worker_killed_in_the_middle_changes_nothing(client, B, tmp_path):
    marker = tmp_path / "killed"

    class Killer(WorkerPlugin):
        started = 0

        def transition(self, key, start, finish, **_):
            self.started += finish == "executing"
            if self.started == 3 and not marker.exists():
                marker.touch(exist_ok=False)
                os._exit(1)

    model = br.NBI().fit(B)
    client.register_plugin(Killer())
    pd.testing.assert_frame_equal(
        model.recommend_all(executor=client), model.recommend_all(), check_exact=True
    )
    assert marker.exists()


def test_anything_else_is_no_executor(B):
    with pytest.raises(ValueError, match=r"dask\.distributed\.Client"):
        br.projection_matrix(B, executor=4)


def test_a_scheduler_without_workers_says_so(B, monkeypatch, caplog):
    monkeypatch.setattr("bipartite_rec.engine.runner._FIRST_WORKER_SECONDS", 0.2)
    with local_client(0) as client, pytest.raises(TimeoutError, match="has no workers"):
        br.NBI().fit(B).recommend_all(executor=client)
    assert "Waiting" in caplog.text


def test_an_outside_model_ranks_on_the_cluster_as_on_threads(client, B):
    class Shared:
        def fit(self, B):
            self.A = B.matrix

        def score_users(self, rows):
            return (self.A[rows] @ self.A.T @ self.A).toarray()

    on_threads = br.evaluate(Shared(), *br.split(B)).ranks
    on_cluster = br.evaluate(Shared(), *br.split(B), executor=client).ranks
    pd.testing.assert_frame_equal(on_threads, on_cluster)
