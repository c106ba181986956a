import os

import pytest

from bipartite_rec.cli.second_process import second_process
from bipartite_rec.settings import settings


def test_a_job_runs_elsewhere_and_its_error_shows_here(monkeypatch):
    monkeypatch.setattr(settings, "threads", 2)
    with second_process("os") as helper:
        assert helper.submit(os.getppid).result() != os.getppid()
    with second_process("os") as helper, pytest.raises(ValueError, match="seven"):
        helper.submit(int, "seven").result()
    with second_process("no_such_module") as helper:
        assert helper.submit(len, bytes(10**6)).result() == 10**6


def test_one_thread_means_one_process(monkeypatch):
    monkeypatch.setattr(settings, "threads", 1)
    with second_process("os") as helper:
        assert helper is None
