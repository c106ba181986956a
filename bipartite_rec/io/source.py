"""A path to the bytes behind it, through folders, zips and compression; and bytes to UTF-8."""

import codecs
import io
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from importlib import import_module
from itertools import filterfalse, islice
from pathlib import Path, PurePath
from typing import IO, TypeAlias

from bipartite_rec.errors import DataError
from bipartite_rec.files import PathLike, input_path
from bipartite_rec.io.columns import listed
from bipartite_rec.io.links import log
from bipartite_rec.progress import Progress

Entry: TypeAlias = Path | zipfile.Path

# The ratings file of each MovieLens edition, and the catalog beside it.
EDITIONS = {"u.data": "u.item", "ratings.dat": "movies.dat", "ratings.csv": "movies.csv"}
_COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma"}
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_CODE_PAGES = ("cp1252", "cp1250", "cp1251", "gb18030", "cp932")
_LINES_TO_TELL = 5000
_PIECE = 1 << 22


class MissingFileError(DataError, FileNotFoundError):
    """There is no file at the path given."""


@dataclass(frozen=True)
class Source:
    """A file's content. `name` is for messages, and `file` is its own name, without any ".gz"."""

    name: str
    file: PurePath
    data: bytes | bytearray


@contextmanager
def reading(name: str, what: str) -> Iterator[None]:
    """Turn whatever a library raises on a damaged file into one line that names the file."""
    try:
        yield
    except (DataError, MemoryError):
        raise
    except PermissionError as error:
        raise DataError(f"Cannot open {name}: permission denied, or another program holds it.") from error
    except Exception as error:
        cause = " ".join(str(error).split())[:160].rstrip(".") or type(error).__name__
        raise DataError(
            f"Cannot read {name} as {what} ({cause}). It may be damaged, cut short or in another format."
        ) from error


@contextmanager
def naming(source: Source) -> Iterator[None]:
    """Add the file's name to an error from code that knows of no file."""
    try:
        yield
    except DataError as error:
        raise DataError(f"{source.name}: {error}") from None


def open_sources(path: PathLike) -> tuple[Source, Source | None]:
    """Read the data file that `path` is or holds, and the catalog of a MovieLens edition."""
    place, name = Path(path).expanduser(), str(path)
    if not place.exists():
        raise MissingFileError(f"There is no file or folder {name}. Check the path.")
    if place.is_dir():
        return _from_folder(place, name)
    if place.suffix.lower() != ".zip":
        return _load(place, name), None
    with reading(name, "a zip archive"), zipfile.ZipFile(input_path(place)) as archive:
        return _from_folder(zipfile.Path(archive), name)


def _from_folder(folder: Entry, name: str) -> tuple[Source, Source | None]:
    with reading(name, "a folder"):
        entries = {
            entry.name: entry
            for entry in folder.iterdir()
            if not entry.name.lower().startswith((".", "__macosx", "readme", "licen"))
        }
    for ratings, movies in EDITIONS.items():
        if ratings in entries:
            catalog = _load(entries[movies], f"{name}/{movies}") if movies in entries else None
            return _load(entries[ratings], f"{name}/{ratings}"), catalog
    if len(entries) != 1:
        held = f"{listed(sorted(entries))}: give the path of the one to read" if entries else "no data"
        raise DataError(f"{name} has no MovieLens ratings ({', '.join(EDITIONS)}). It holds {held}.")
    ((file, entry),) = entries.items()
    if entry.is_dir():
        return _from_folder(entry, f"{name}/{file}")
    return _load(entry, f"{name}/{file}"), None


def _load(entry: Entry, name: str) -> Source:
    file = PurePath(entry.name.lower())
    module = _COMPRESSIONS.get(file.suffix)
    data = bytearray()
    entry = input_path(entry) if isinstance(entry, Path) else entry
    with reading(name, module or "a file"), entry.open("rb") as raw, Progress("Loading (MB)") as bar:
        stream: IO[bytes] = import_module(module).open(raw) if module else raw
        while piece := stream.read(_PIECE):
            data += piece
            bar.advance(len(piece) >> 20)
    if not data:
        raise DataError(f"{name} is empty.")
    return Source(name, PurePath(file.stem) if module else file, data)


def as_utf8(source: Source, encoding: str | None) -> Source:
    """The same text in UTF-8, without a byte-order mark, and with a line feed after each line."""
    data = source.data
    if encoding is not None or not data.isascii() or 0 in data:
        if encoding is None:
            encoding = _detected(source)
        try:
            text = data.decode(encoding)
        except LookupError:
            raise ValueError(
                f"encoding must name a text encoding, such as 'cp1252', not {encoding!r}."
            ) from None
        except UnicodeError:
            raise DataError(
                f"{source.name} is not all valid {encoding}. It is damaged, or needs another encoding=."
            ) from None
        # Files that were joined end to end have a mark at the start of each.
        data = text.encode().replace(codecs.BOM_UTF8, b"")
    if b"\n" not in data:
        data = data.replace(b"\r", b"\n")
    return replace(source, data=data[:-1] if data.endswith(b"\x1a") else data)


def _detected(source: Source) -> str:
    import chardet

    # Rows of numbers would drown the few accents that tell. Text with zero bytes has no such lines to pick.
    telling = islice(filterfalse(bytes.isascii, io.BytesIO(source.data)), _LINES_TO_TELL)
    sample = source.data if 0 in source.data else b"".join(telling)
    encoding = chardet.detect(sample, include_encodings=_ENCODINGS + _CODE_PAGES)["encoding"]
    if encoding is None:
        raise DataError(
            f"{source.name} is binary, not text. Save it as CSV, or give its format as its suffix."
        )
    if not encoding.lower().startswith("utf"):
        log.info(f"Encoding of {source.name}: {encoding}. If names look wrong, pass encoding=.")
    return encoding
