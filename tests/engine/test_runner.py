"""The runner on threads: the order of results, Ctrl-C and the progress bar."""

import _thread
import gc
import re
import signal
import time

import nbformat
import pytest
from nbclient import NotebookClient

import bipartite_rec as br
from bipartite_rec import progress
from bipartite_rec.engine.runner import map_blocks, map_stripes
from bipartite_rec.settings import settings


@pytest.fixture(params=[1, 3])
def threads(request, monkeypatch):
    monkeypatch.setattr(settings, "threads", request.param)
    return request.param


def test_results_come_in_order(threads):
    assert map_blocks(pow, 2, range(50), label="") == [2**n for n in range(50)]


def test_stripes_share_out_every_step(threads):
    stripes = map_stripes(lambda _, stripe: list(stripe), None, 10, 99, label="")
    assert len(stripes) == threads
    assert sorted(step for stripe in stripes for step in stripe) == list(range(10))


@pytest.mark.parametrize("striped", [False, True])
def test_ctrl_c_drops_the_work_that_has_not_begun(threads, striped, request):
    # A job that a script starts in the background ignores Ctrl-C.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    gc.collect()  # Python drops an interrupt that lands in the finalizer of earlier garbage.
    done = []

    def work(_, step):
        if step == 5:
            _thread.interrupt_main()
        time.sleep(0.01)
        done.append(step)

    with pytest.raises(KeyboardInterrupt):
        if striped:
            map_stripes(lambda _, stripe: [work(None, step) for step in stripe], None, 1000, 99, label="")
        else:
            map_blocks(work, None, range(1000), label="")
    assert len(done) < 500


@pytest.mark.parametrize(
    ("wanted", "quiet_seconds", "shown"), [(True, 0, True), (True, 99, False), (False, 0, False)]
)
def test_a_bar_shows_for_long_work_unless_turned_off(wanted, quiet_seconds, shown, monkeypatch, capsys):
    monkeypatch.setattr(settings, "progress", wanted)
    monkeypatch.setattr(progress, "QUIET_SECONDS", quiet_seconds)
    map_blocks(lambda _, __: time.sleep(0.06), None, range(3), label="Counting")
    assert ("Counting" in capsys.readouterr().err) == shown


@pytest.mark.parametrize("options", [{"threads": 0}, {"threads": 1.5}, {"progress": "no"}])
def test_nonsense_settings_are_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        br.configure(**options)


def test_in_jupyter_a_bar_stays_off_standard_error_which_is_painted_red():
    cell = """if True:
        import time
        from bipartite_rec import progress
        for progress.QUIET_SECONDS in 99, 0.01:
            with progress.progress_bar(f"After {progress.QUIET_SECONDS}", 2) as bar:
                time.sleep(0.15)
                bar.update()
    """
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell)])
    outputs = NotebookClient(notebook).execute().cells[0].outputs
    assert {output.name for output in outputs} == {"stdout"}
    assert re.findall(r"After (\S+):", "".join(output.text for output in outputs)) == ["0.01"]
