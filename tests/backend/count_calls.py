"""A pytest plugin for NetworkX's own tests: it reports which of them the backend answered."""

import json
import os

from bipartite_rec.backend import interface

answered = {}
run = interface._run


def counted(name, *args, **kwargs):
    result = run(name, *args, **kwargs)
    answered.setdefault(os.environ["PYTEST_CURRENT_TEST"].rsplit(" ", 1)[0], []).append(name)
    return result


def pytest_configure():
    interface._run = counted


def pytest_terminal_summary(terminalreporter):
    terminalreporter.write_line(f"answered: {json.dumps(answered)}")
