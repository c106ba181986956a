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

# These arguments of the library have another name as an option.
_OPTION_BY_ARGUMENT = {
    "user": "user_column",
    "item": "item_column",
    "rating": "rating_column",
    "time": "time_column",
    "format": "input_format",
    "model": "backbone",
}


def with_flags(parts: Iterable[Any], arguments: Namespace) -> tuple[Any, ...]:
    """Return the parts of a message, with each `Argument` spelled as a flag if this command has one."""
    return tuple(_as_flag(part, arguments) if isinstance(part, Argument) else part for part in parts)


def _as_flag(argument: Argument, arguments: Namespace) -> str | Argument:
    """Spell `argument` as it is typed, such as ``--user-column customer``. Keep it if it has no flag."""
    option = _OPTION_BY_ARGUMENT.get(argument.name, argument.name)
    if option not in arguments:
        option = argument.name
    if option not in arguments:
        return argument
    dashes = "-" if len(option) == 1 else "--"
    flag = dashes + option.replace("_", "-")
    if argument.value is False and option in arguments.switches:
        return f"--no-{flag.removeprefix('--')}"
    is_switched_on = argument.value is True and option in arguments.switches
    if argument.value is ... or is_switched_on:
        return flag
    if argument.value is None:
        return f"{flag} none"
    # An option that stands for a list is given once for each value.
    values = argument.value if isinstance(argument.value, list) else [argument.value]
    texts = [str(value).replace("\t", r"\t") for value in values]
    return " ".join(f"{flag} {shlex.quote(text)}" for text in texts)


class BrokenPipeSafeStream:
    """A wrapper of standard error that ignores a broken pipe.

    After ``2>&1 | head -1``, the messages have nowhere to go, but the result must still be written.
    """

    def __init__(self, stream: TextIO | None) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        if self._stream is not None:
            try:
                self._stream.write(text)
                self._stream.flush()
            except OSError:
                discard_output(self._stream)
        return len(text)

    def flush(self) -> None:
        """Do nothing, since `write` flushes."""

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


def discard_output(stream: TextIO) -> None:
    """Point a broken stream at the null device, or Python would fail again when it flushes it at exit."""
    with open(os.devnull, "wb") as null_device:  # noqa: PTH123
        os.dup2(null_device.fileno(), stream.fileno())


def say(arguments: Namespace, message: str) -> None:
    """Print a message to standard error, unless ``--quiet`` was given."""
    if not arguments.quiet:
        print(message, file=sys.stderr)


@contextmanager
def captured_log() -> Iterator[list[logging.LogRecord]]:
    """Yield a list that collects what the package logs, from the level INFO up."""
    logger = logging.getLogger("bipartite_rec")
    handler = BufferingHandler(capacity=sys.maxsize)
    previous_level = logger.level
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        yield handler.buffer
    finally:
        logger.removeHandler(handler)
        logger.setLevel(previous_level)


@contextmanager
def log_shown_on_success(arguments: Namespace) -> Iterator[None]:
    """Print what the package logs only once the block has succeeded, so that an error stands alone."""
    with captured_log() as records:
        yield
    for record in records:
        record.args = with_flags(record.args or (), arguments)
        if record.levelno >= logging.WARNING or not arguments.quiet:
            print(record.getMessage(), file=sys.stderr)
