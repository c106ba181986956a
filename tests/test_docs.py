"""Every example in the README and the manual runs, top to bottom, in a scratch folder.

A block of plain text shows the output of the example before it, and must match that.
"""

import ast
import io
import re
import shlex
import shutil
import subprocess
from contextlib import redirect_stdout
from pathlib import Path
from pkgutil import resolve_name

import matplotlib.pyplot as plt
import pandas as pd
import pytest

import bipartite_rec as br
from bipartite_rec.cli import main
from bipartite_rec.cli.arguments import COMMANDS, parser
from bipartite_rec.recommenders import MODELS
from bipartite_rec.settings import settings

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"(?:bipartite-rec|python3? run\.py) (?!test)(.*)")


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "data", tmp_path / "data")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(br.datasets, "_local_copy", lambda name: pytest.fail("Examples must run offline."))
    for name, value in vars(settings).items():
        monkeypatch.setattr(settings, name, value)
    yield
    plt.close("all")


def run_line(line):
    """Run our commands, and the ``printf`` lines that make their input."""
    if line.startswith("printf "):
        subprocess.run(line, shell=True, check=True)
    elif command := COMMAND.match(line):
        words = shlex.split(command[1].partition(" | ")[0].partition(" > ")[0], comments=True)
        if {"--help", "--version"} & set(words):
            return
        # A line that needs a download, a cluster or the reader's own file is only parsed.
        arguments = parser().parse_args(words)
        data = arguments.data
        offline = data in (None, "southern-women") or data.startswith("data/") or Path(data).exists()
        if offline and not getattr(arguments, "scheduler", None):
            assert main(words) == 0, line


def output_of(code, page, names):
    """Run the code as a notebook's cell, and return what it prints, with the value of its last line."""
    *statements, last = ast.parse(code).body
    wide_tables = pd.option_context("display.width", 120, "display.max_columns", None)
    with redirect_stdout(io.StringIO()) as output, wide_tables:
        exec(compile(ast.Module(statements, []), page, "exec"), names)
        if not isinstance(last, ast.Expr):
            exec(compile(ast.Module([last], []), page, "exec"), names)
        elif (value := eval(compile(ast.Expression(last.value), page, "eval"), names)) is not None:
            print(repr(value))
    return output.getvalue()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run(page, scratch):
    text, names = page.read_text(encoding="utf-8"), {"__name__": "__main__"}
    for block in BLOCK.finditer(text):
        language, code = block.groups()
        if language == "python":
            # Padded, so that a traceback gives the line of the page.
            output = output_of("\n" * text.count("\n", 0, block.start(2)) + code, page, names)
        elif language == "text":
            assert code.split() == output.split(), f"The output is now:\n{output}"
        elif language in ("sh", "bash", "shell"):
            for line in code.replace("\\\n", " ").splitlines():
                run_line(line)


def page_text(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def test_the_api_page_has_every_public_name():
    listed = [resolve_name(path) for path in re.findall(r"^::: (\S+)", page_text("api.md"), re.MULTILINE)]
    for module in (br, br.datasets, br.plot):
        assert [
            name for name in module.__all__ if getattr(module, name) not in [*listed, br.datasets, br.plot]
        ] == []


@pytest.mark.parametrize("command", COMMANDS)
def test_the_command_line_page_has_every_option(command, capsys):
    with pytest.raises(SystemExit):
        main([command, "--help"])
    listed = set(re.findall(r"^ +(?:-\w.*?, )?(--[a-z-]+)", capsys.readouterr().out, re.MULTILINE))
    assert "--threads" in listed
    assert listed <= set(re.findall(r"--[a-z-]+", page_text("command-line.md")))


def test_the_recommenders_page_has_every_model():
    assert all(f"`{model.__name__}(" in page_text("recommenders.md") for model in MODELS.values())


def test_the_gallery_has_every_image():
    shown = set(re.findall(r"images/([\w-]+\.png)", page_text("gallery.md")))
    assert shown == {path.name for path in (ROOT / "docs" / "images").iterdir()}
