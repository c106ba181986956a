"""A second Python for one part of a command's work: compiling and drawing keep to one core in a process."""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

from bipartite_rec.settings import settings

_PROGRAM = """
import gc, pickle, sys
gc.set_threshold(100_000)
import bipartite_rec, {module}
bipartite_rec.configure(threads={threads}, progress=False)
pickle.dump(pickle.load(sys.stdin.buffer)(), sys.stdout.buffer)
"""


class SecondProcess:
    """Takes one job, as an executor does. If it fails there, it is done here, where its error can show."""

    def __init__(self, process: "subprocess.Popen[bytes]") -> None:
        self._process = process

    def submit(self, function: Callable[..., Any], *arguments: Any) -> "SecondProcess":
        self._job = partial(function, *arguments)
        assert self._process.stdin is not None
        with suppress(OSError), self._process.stdin as pipe:
            pickle.dump(self._job, pipe)
        return self

    def result(self) -> Any:
        assert self._process.stdout is not None
        answer = self._process.stdout.read()
        return self._job() if self._process.wait() else pickle.loads(answer)


@contextmanager
def second_process(module: str) -> Iterator[SecondProcess | None]:
    """Start one that imports `module` while this one reads; None if only one thread is allowed."""
    if settings.threads == 1:
        yield None
        return
    with subprocess.Popen(
        [sys.executable, "-P", "-c", _PROGRAM.format(module=module, threads=settings.threads)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
    ) as process:
        try:
            yield SecondProcess(process)
        finally:
            process.kill()
