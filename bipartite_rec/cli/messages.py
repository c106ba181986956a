"""What the command says on standard error, with the library's arguments spelled as flags."""

import logging
import os
import shlex
import sys
from argparse import Namespace
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from logging.handlers import BufferingHandler
from typing import Any, TextIO

from bipartite_rec.errors import Argument

# Where a flag is not named as the library's argument is.
RENAMED = {role: f"{role}_column" for role in ("user", "item", "rating", "time")} | {
    "format": "input_format",
    "model": "backbone",
}


def with_flags(parts: Iterable[Any], arguments: Namespace) -> tuple[Any, ...]:
    """The parts of a message, with each `Argument` for which this command has a flag spelled as that."""

    def spelled(part: Any) -> Any:
        names = (RENAMED.get(part.name, ""), part.name) if isinstance(part, Argument) else ()
        if not (name := next((name for name in names if name in arguments), None)):
            return part
        flag = "-" * min(len(name), 2) + name.replace("_", "-")
        if part.value is ... or (part.value is True and name in arguments.switches):
            return flag
        return flag + " " + shlex.quote(str(part.value).replace("\t", r"\t"))

    return tuple(map(spelled, parts))


class BrokenPipeSafeStream:
    """Standard error, whose loss stops no work: after ``2>&1 | head -1``, the result is still written."""

    def __init__(self, stream: TextIO | None) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        if self._stream is not None:
            try:
                self._stream.write(text)
                self._stream.flush()
            except OSError:
                discard(self._stream)
        return len(text)

    def flush(self) -> None:
        """`write` has."""

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


def discard(stream: TextIO) -> None:
    """Send what is left for a broken stream nowhere, or Python would fail again on flushing it at exit."""
    with open(os.devnull, "wb") as nowhere:  # noqa: PTH123
        os.dup2(nowhere.fileno(), stream.fileno())


def say(arguments: Namespace, message: str) -> None:
    if not arguments.quiet:
        print(message, file=sys.stderr)


@contextmanager
def notes_kept() -> Iterator[list[logging.LogRecord]]:
    """Gather what the package logs."""
    logger, notes = logging.getLogger("bipartite_rec"), BufferingHandler(sys.maxsize)
    level = logger.level
    logger.setLevel(logging.INFO)
    logger.addHandler(notes)
    try:
        yield notes.buffer
    finally:
        logger.removeHandler(notes)
        logger.setLevel(level)


@contextmanager
def notes_shown(arguments: Namespace) -> Iterator[None]:
    """Show what the readers log once they have succeeded, so that an error stands alone."""
    with notes_kept() as notes:
        yield
    for note in notes:
        note.args = with_flags(note.args or (), arguments)
        if note.levelno >= logging.WARNING or not arguments.quiet:
            print(note.getMessage(), file=sys.stderr)
