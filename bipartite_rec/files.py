"""Output files that appear whole or not at all, and that a command never writes over its inputs."""

import os
import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from bipartite_rec.errors import DataError, MissingFileError

PathLike = str | os.PathLike[str]
# Inside `inputs_protected`, this holds the files that have been read and those that will be written.
_inputs_and_outputs: ContextVar[tuple[set[Path], set[Path]]] = ContextVar("inputs_and_outputs")


@contextmanager
def inputs_protected() -> Iterator[None]:
    """In this block, no file may be both an `input_path` and an `output_path`, whichever comes first."""
    token = _inputs_and_outputs.set((set(), set()))
    try:
        yield
    finally:
        _inputs_and_outputs.reset(token)


def input_path(path: PathLike) -> Path:
    """Return the path of a file that is about to be read. Whatever opens a user's file calls this."""
    source = Path(path).expanduser()
    inputs, outputs = _inputs_and_outputs.get((set(), set()))
    inputs.add(source)
    for target in outputs:
        _refuse_same(source, target)
    return source


def require_exists(path: PathLike) -> Path:
    """Return the place of a file or folder to read. If there is none, say where it was looked for."""
    location = Path(path).expanduser()
    if location.exists():
        return location
    message = f"There is no file or folder {path}."
    if location.is_absolute():
        raise MissingFileError(f"{message} Check the path.")
    message += f" A relative path starts from the working folder, which is {Path.cwd()}."
    # Jupyter works in the notebook's own folder, which is often one below the project's.
    from_parent = ".." / location
    if from_parent.exists():
        raise MissingFileError(f"{message} Did you mean {from_parent}?")
    raise MissingFileError(f"{message} Check the path.")


def output_path(path: PathLike) -> Path:
    """Resolve where a file will be written, and refuse a place that cannot hold one."""
    target = Path(path).expanduser()
    if target.is_dir():
        raise IsADirectoryError(f"Cannot write {path}: it is a folder. Give a file name.")
    if not is_stream(target):
        target = target.resolve()
        if not target.parent.is_dir():
            raise FileNotFoundError(f"Cannot write {path}: its folder does not exist. Create it first.")
        is_read_only = target.exists() and not os.access(target, os.W_OK)
        if is_read_only or not os.access(target.parent, os.W_OK):
            raise PermissionError(f"Cannot write {path}: it or its folder is read-only. Give another name.")
    inputs, outputs = _inputs_and_outputs.get((set(), set()))
    outputs.add(target)
    for source in inputs:
        _refuse_same(source, target)
    return target


@contextmanager
def atomic_output(path: PathLike) -> Iterator[Path]:
    """Yield a scratch path of the same name, which replaces `path` only if the block ends well.

    A pipe or a device is not replaced: the finished draft is written through it.
    """
    target = output_path(path)
    if is_stream(target):
        with tempfile.TemporaryDirectory() as scratch:
            draft = Path(scratch, target.name)
            yield draft
            with draft.open("rb") as source, target.open("ab") as sink:
                shutil.copyfileobj(source, sink)
        return
    # We avoid TemporaryDirectory here, since on Windows a file would take its owner-only permissions along.
    folder = target.with_name(f".writing-{secrets.token_hex(8)}")
    folder.mkdir()
    try:
        draft = folder / target.name
        if target.exists():
            draft.touch()  # The draft of a private file is private from the start.
            shutil.copymode(target, draft)
        yield draft
        draft.replace(target)
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def is_stream(path: PathLike) -> bool:
    """Tell whether `path` is a pipe, a device, or an open file, which the shell may be appending to."""
    named = Path(path).expanduser().absolute()
    if named.parent == Path("/dev/fd") or named in (Path("/dev/stdout"), Path("/dev/stderr")):
        return True
    return named.exists() and not (named.is_file() or named.is_dir())


def _refuse_same(source: Path, target: Path) -> None:
    if source.is_file() and target.is_file() and source.samefile(target):
        raise DataError(f"The output would overwrite an input, {source}. Give it another name.")
