"""A live JupyterLab on this machine, started as the manual says: ``jupyter lab``, in the project's folder."""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from playwright.sync_api import expect

from tests.browser import SCREENS, settle, spot_of, titles_under

ROOT = Path(__file__).resolve().parents[2]
PATIENCE = 120_000  # milliseconds
CODE = "import bipartite_rec as br\npage = br.plot.explore(br.datasets.southern_women())\npage"
KERNEL = "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel"
IN_THE_KERNEL = """async code => {
    const {kernel} = jupyterapp.shell.currentWidget.sessionContext.session;
    const user_expressions = {now: "page.selected, page.basket"};
    const reply = await kernel.requestExecute({code, user_expressions}).done;
    return reply.content.user_expressions.now.data["text/plain"];
}"""


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """The server's folder of notebooks, and the address of one by its name."""
    root = tmp_path_factory.mktemp("project")
    home = tmp_path_factory.mktemp("jupyter")
    shutil.copytree(ROOT / "docs", root / "docs")
    (root / "notebooks").mkdir()
    folders = {f"JUPYTER_{kind}_DIR": str(home) for kind in ("CONFIG", "DATA", "RUNTIME")}
    options = [
        "--no-browser",
        "--allow-root",
        "--ip=127.0.0.1",
        "--port=0",
        "--expose-app-in-browser",
        # Nothing is fetched from the internet.
        "--LabApp.news_url=None",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
    ]
    command = [sys.executable, "-m", "jupyterlab", *options]
    environment = os.environ | folders
    with subprocess.Popen(command, cwd=root, env=environment | {"IPYTHONDIR": str(home)}) as server:
        try:
            while not (started := list(home.glob("jpserver-*-open.html"))):
                assert server.poll() is None
                time.sleep(0.1)
            about = json.loads((home / started[0].name.replace("-open.html", ".json")).read_text())
            yield (
                root / "notebooks",
                lambda name: f"{about['url']}doc/tree/notebooks/{name}?token={about['token']}",
            )
        finally:
            server.terminate()


def command(page, name):
    page.evaluate(f"async () => {{ await jupyterapp.commands.execute('{name}'); }}")


def map_frame(page):
    frame = page.locator("iframe.bipartite-rec-frame").element_handle().content_frame()
    settle(frame)
    return frame


def wait_for_python(page, selected, basket=()):
    deadline = time.monotonic() + 30
    while (found := eval(page.evaluate(IN_THE_KERNEL, "pass"))) != (selected, list(basket)):
        assert time.monotonic() < deadline, found


def wait_for_kernel(page):
    page.wait_for_function(f"{KERNEL}?.status == 'idle'")


@contextmanager
def running(browser, lab, name, cells):
    """Open a new notebook, and run its cells."""
    folder, address = lab
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    nbformat.write(new_notebook(cells=cells, metadata=kernel), folder / name)
    with browser.new_context(viewport={"width": 1500, "height": 1200}, reduced_motion="reduce") as context:
        context.set_default_timeout(PATIENCE)
        page = context.new_page()
        page.goto(address(name) + "&reset")
        wait_for_kernel(page)
        command(page, "notebook:run-all-cells")
        yield page


def test_a_callback_prints_and_fails_under_its_cell(browser, lab):
    callbacks = "page.on_select(print)\npage.on_select(lambda nodes: 1 / 0)\nprint('listening')"
    with running(browser, lab, "callback.ipynb", [new_code_cell(CODE), new_code_cell(callbacks)]) as page:
        output = page.locator(".jp-CodeCell").nth(1).locator(".jp-OutputArea")
        expect(output).to_contain_text("listening", timeout=PATIENCE)
        command(page, "notebook:move-cursor-up")
        page.mouse.click(*spot_of(map_frame(page), "E8"))
        expect(output).to_contain_text("['item:E8']", timeout=PATIENCE)
        expect(output).to_contain_text("ZeroDivisionError", timeout=PATIENCE)


@pytest.mark.parametrize("interruption", ["reload", "reopen"])
def test_nothing_is_lost_while_a_cell_runs(browser, lab, interruption):
    folder, _ = lab
    name = f"{interruption}.ipynb"
    with running(browser, lab, name, [new_code_cell(CODE)]) as page:
        frame = map_frame(page)
        page.evaluate(IN_THE_KERNEL, "page.basket = ['E1']")
        expect(frame.locator("#basket-size")).to_have_text("1", timeout=PATIENCE)
        command(page, "docmanager:save")

        signal = folder / f"{interruption}.done"
        wait = f"import os, time\nwhile not os.path.exists({signal.name!r}): time.sleep(0.05)"
        page.evaluate(f"code => {{ {KERNEL}.requestExecute({{code}}); }}", wait)
        frame.fill("#search", "E2")
        frame.locator("#matches .like").first.click()
        if interruption == "reload":
            page.reload()
        else:
            command(page, "application:close")
            page.evaluate(
                f"() => {{ jupyterapp.commands.execute('docmanager:open', {{path: 'notebooks/{name}'}}); }}"
            )
        frame = map_frame(page)
        frame.fill("#search", "E8")
        frame.press("#search", "Enter")
        frame.locator(".action").click()
        signal.touch()

        wait_for_kernel(page)
        wait_for_python(page, ["item:E8"], ["item:E1", "item:E2", "item:E8"])
        expect(frame.locator("#basket-size")).to_have_text("3", timeout=PATIENCE)
        page.evaluate(IN_THE_KERNEL, "page.selected = ['E3']")
        expect(frame.locator("h2")).to_have_text("E3", timeout=PATIENCE)


def test_the_map_and_python_follow_each_other(browser, lab):
    folder, address = lab
    cells = [new_code_cell(CODE), new_markdown_cell("See [the manual](../docs/explorer.md#the-report).")]
    with running(browser, lab, "live.ipynb", cells) as page:
        frame = map_frame(page)
        expect(page.get_by_text("This is a picture")).to_be_hidden()

        page.evaluate(IN_THE_KERNEL, "page.selected = ['E1', 'E2']")
        expect(titles_under(frame, "Selected")).to_have_text(["E1", "E2"], timeout=PATIENCE)
        frame.wait_for_function("explorer.camera.x != 0")
        frame.click("#show-all")

        page.mouse.click(*spot_of(frame, "E8"))
        frame.locator(".action").click()
        wait_for_python(page, ["item:E8"], ["item:E8"])

        page.evaluate(IN_THE_KERNEL, "page.basket = []")
        expect(frame.locator("#basket-size")).to_be_hidden(timeout=PATIENCE)
        frame.click("#lasso")
        x, y = spot_of(frame, "E9")
        page.mouse.move(x - 12, y - 12)
        page.mouse.down()
        for across, down in ((12, -12), (12, 12), (-12, 12)):
            page.mouse.move(x + across, y + down)
        page.mouse.up()
        wait_for_python(page, ["item:E9"])

        command(page, "docmanager:save")
        page.set_viewport_size(SCREENS["phone"]["viewport"])
        page.reload()
        expect(map_frame(page).locator("h2")).to_have_text("E9", timeout=PATIENCE)
        page.set_viewport_size({"width": 1500, "height": 1200})

        # With no kernel, the saved notebook's map still works.
        page.evaluate("async () => { await jupyterapp.shell.currentWidget.sessionContext.shutdown(); }")
        saved = nbformat.read(folder / "live.ipynb", as_version=4)
        page.reload()
        frame = map_frame(page)
        page.mouse.click(*spot_of(frame, "E8"))
        expect(frame.locator("h2")).to_have_text("E8")
        assert "widget-view" not in json.dumps(saved)
        expect(page.get_by_text(re.compile("widget"))).to_have_count(0)

        page.get_by_role("link", name="the manual").click()
        page.locator(".jp-MarkdownViewer h2", has_text="The report").wait_for()

        # Changed outside Jupyter, it is no longer trusted.
        saved.cells[0].source += "  # from a stranger"
        nbformat.write(saved, folder / "received.ipynb")
        page.goto(address("received.ipynb"))
        page.get_by_text("This is a picture").wait_for()
        assert page.locator(".jp-OutputArea img").evaluate("image => image.naturalWidth") > 400
        assert page.locator(".jp-OutputArea iframe").count() == 0
