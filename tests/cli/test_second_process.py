"""The worker of the command ``report``: where its jobs run, and that it never outlives the command."""

import multiprocessing
import os
import signal
import subprocess
import sys
import time
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path

import psutil
import pytest

from bipartite_rec.cli.second_process import second_process
from bipartite_rec.settings import settings


@pytest.fixture(autouse=True)
def two_threads(monkeypatch):
    monkeypatch.setattr(settings, "threads", 2)


def test_a_job_runs_elsewhere_and_its_error_shows_here():
    environment = dict(os.environ)
    with second_process("os") as executor:
        assert dict(os.environ) == environment
        assert executor.submit(os.getppid).result() != os.getppid()
        with pytest.raises(ValueError, match="seven"):
            executor.submit(int, "seven").result()


def test_one_thread_means_one_process(monkeypatch):
    monkeypatch.setattr(settings, "threads", 1)
    with second_process("os") as executor:
        assert executor is None


def test_a_system_without_semaphores_means_one_process(monkeypatch):
    def refuse(*args, **kwargs):
        raise OSError("Function not implemented")

    monkeypatch.setattr("multiprocessing.synchronize.SemLock.__init__", refuse)
    with second_process("os") as executor:
        assert executor is None


def test_a_module_in_the_current_folder_does_not_replace_pythons_own(tmp_path, monkeypatch):
    (tmp_path / "pickle.py").write_text("raise SystemExit")
    monkeypatch.chdir(tmp_path)
    with second_process("os") as executor:
        assert executor.submit(abs, -1).result() == 1


def test_a_running_job_is_not_waited_for():
    children = multiprocessing.active_children()
    with second_process("os") as executor:
        executor.submit(os.getpid).result()
        job = executor.submit(time.sleep, 600)
    assert isinstance(job.exception(), BrokenProcessPool)
    assert set(multiprocessing.active_children()) <= set(children)


def test_a_result_that_is_half_sent_is_not_waited_for():
    with second_process("os") as executor:
        first = executor.submit(time.sleep, 0.2)
        # This holds up the pool's reader, so the worker is killed with most of the next result unsent.
        first.add_done_callback(lambda _: time.sleep(1))
        job = executor.submit(bytes, 10**7)
        first.result()
        time.sleep(0.5)
    assert isinstance(job.exception(), BrokenProcessPool)


@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
def test_the_worker_ignores_ctrl_c_from_its_start(capfd):
    children = set(multiprocessing.active_children())
    with second_process("os") as executor:
        (worker,) = set(multiprocessing.active_children()) - children
        for _ in ("while it starts", "while it waits for a job"):
            os.kill(worker.pid, signal.SIGINT)
            assert executor.submit(os.getpid).result() == worker.pid
    assert capfd.readouterr() == ("", "")


def test_a_worker_that_fails_to_start_prints_nothing(capfd):
    with second_process("no_such_module") as executor, pytest.raises(BrokenProcessPool):
        executor.submit(len, bytes(10**6)).result()
    assert capfd.readouterr() == ("", "")


def test_the_report_is_written_even_if_the_worker_dies(run, monkeypatch):
    monkeypatch.setattr(
        "bipartite_rec.cli.commands.report.second_process", lambda _: second_process("no_such_module")
    )
    run("report r.csv")
    assert "r.csv" in Path("report.html").read_text(encoding="utf-8")


@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
@pytest.mark.parametrize("ending", ["ctrl-c", "kill"])
def test_a_report_that_is_stopped_ends_quietly_and_leaves_no_process(tmp_path, ending):
    with subprocess.Popen(
        [sys.executable, "-m", "bipartite_rec", "report", "--threads", "2"],
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        # A background shell ignores Ctrl-C, and the command would inherit that.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        next(line for line in process.stderr if line.startswith("Read 18"))
        assert psutil.Process(process.pid).children()
        if ending == "ctrl-c":
            os.killpg(process.pid, signal.SIGINT)
        else:
            process.kill()
        # Every child holds standard error open, so it ends only when they all have.
        _, messages = process.communicate(timeout=60)
    assert "Traceback" not in messages
    assert "Warning" not in messages
    if ending == "ctrl-c":
        assert process.returncode == 130
        assert messages.endswith("Interrupted.\n")
