"""A path to the bytes behind it, through folders, zips and compression; and bytes to UTF-8."""

import logging
import re
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path, PurePath
from typing import IO, TypeAlias

from bipartite_rec.errors import Argument, DataError, UsageError
from bipartite_rec.files import PathLike, input_path
from bipartite_rec.io.columns import listed
from bipartite_rec.memory import require_memory
from bipartite_rec.progress import progress_bar

Entry: TypeAlias = Path | zipfile.Path
Bundles: TypeAlias = Mapping[str, Sequence[str]]

log = logging.getLogger("bipartite_rec")
# The ratings file of each MovieLens edition, and the catalog beside it.
EDITIONS: Bundles = {"u.data": ["u.item"], "ratings.dat": ["movies.dat"], "ratings.csv": ["movies.csv"]}
_COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma"}
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_CODE_PAGES = ("cp1252", "cp1250", "cp1251", "gb18030", "cp932")
_PIECE = 1 << 22
_ENOUGH_TO_TELL = 1 << 27  # unpacked bytes, after which the whole is estimated


class MissingFileError(DataError, FileNotFoundError):
    """There is no file at the path given."""


@dataclass(frozen=True)
class Source:
    """A file's content. `name` is for messages, and `file` is its own name, without any ".gz"."""

    name: str
    file: PurePath
    data: bytes


@contextmanager
def reading(name: str, what: str) -> Iterator[None]:
    """Turn whatever a library raises on a damaged file into one line that names the file."""
    try:
        yield
    except (UsageError, MemoryError):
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
        raise DataError(f"{source.name}: ", *error.args) from None


def require_room(name: str, size: float) -> None:
    """Refuse a file that is too large once unpacked."""
    require_memory(f"{name}, unpacked,", size, 2, "Read a part of it, or take more memory.", unit="bytes")


def open_sources(path: PathLike, bundles: Bundles = EDITIONS) -> list[Source]:
    """The file that `path` is or holds. Of a folder or zip that has a key of `bundles`, its companions too."""
    place, name = Path(path).expanduser(), str(path)
    if not place.exists():
        raise MissingFileError(f"There is no file or folder {name}. Check the path.")
    if place.is_dir():
        return _from_folder(place, name, bundles)
    if place.suffix.lower() != ".zip":
        return [_load(place, name)]
    with reading(name, "a zip archive"), zipfile.ZipFile(input_path(place)) as archive:
        return _from_folder(zipfile.Path(archive), name, bundles)


def _from_folder(folder: Entry, name: str, bundles: Bundles) -> list[Source]:
    with reading(name, "a folder"):
        entries = {
            entry.name: entry
            for entry in folder.iterdir()
            if not entry.name.lower().startswith((".", "__macosx", "readme", "licen"))
        }
    for main, others in bundles.items():
        if main in entries:
            return [
                _load(folder / file, f"{name}/{file}") for file in (main, *others) if (folder / file).exists()
            ]
    if len(entries) != 1:
        held = f"{listed(sorted(entries))}: give the path of the one to read" if entries else "no data"
        raise DataError(f"{name} has none of the usual files ({', '.join(bundles)}). It holds {held}.")
    ((file, entry),) = entries.items()
    return (
        _from_folder(entry, f"{name}/{file}", bundles) if entry.is_dir() else [_load(entry, f"{name}/{file}")]
    )


def _load(entry: Entry, name: str) -> Source:
    file = PurePath(entry.name.lower())
    module = _COMPRESSIONS.get(file.suffix)
    with reading(name, module or "a file"):
        on_disk = isinstance(entry, Path)
        size = input_path(entry).stat().st_size if on_disk else entry.root.getinfo(entry.at).file_size  # type: ignore
        require_room(name, size)
        with entry.open("rb") as raw:
            data = _unpacked(import_module(module).open(raw), raw, size, name) if module else raw.read()
    if not data:
        raise DataError(f"{name} is empty.")
    return Source(name, PurePath(file.stem) if module else file, data)


def _unpacked(stream: IO[bytes], packed: IO[bytes], size: int, name: str) -> bytes:
    pieces = []
    with progress_bar("Unpacking (MB)") as bar:
        while piece := stream.read(_PIECE):
            pieces.append(piece)
            bar.update(len(piece) >> 20)
            if (done := len(pieces) * _PIECE) > _ENOUGH_TO_TELL:
                require_room(name, done * (size / packed.tell() if size else 1))
    return b"".join(pieces)


def as_utf8(source: Source, encoding: str | None) -> bytes:
    """The file's text in UTF-8."""
    data = source.data
    if encoding is None and data.isascii() and 0 not in data:
        return data
    import chardet

    known = _ENCODINGS + _CODE_PAGES
    chosen = encoding or chardet.detect(data, max_bytes=len(data), include_encodings=known)["encoding"]
    if chosen is None:
        raise DataError(
            f"{source.name} is binary, not text. Save it as CSV, or give its format as its suffix."
        )
    try:
        text = data.decode(chosen).removeprefix("\ufeff")
        data = text.encode()
    except LookupError:
        raise UsageError(
            Argument("encoding", bare=True), f" must name a text encoding, such as 'cp1252', not {chosen!r}."
        ) from None
    except UnicodeError:
        raise DataError(
            f"{source.name} is not all valid {chosen}. It is damaged, or needs another ",
            Argument("encoding"),
            ".",
        ) from None
    if not (encoding or chosen.lower().startswith("utf")) and (odd := re.search("[^\0-\x7f]", text)):
        start = max(odd.start() - 30, text.rfind("\n", 0, odd.start()) + 1)
        # MovieLens's own catalogs are known to come out right.
        level = logging.INFO if source.file.name in ("u.item", "movies.dat") else logging.WARNING
        message = "%s is not UTF-8, so it was read as %s, which gives %r. If that looks wrong, pass %s."
        log.log(
            level,
            message,
            source.name,
            chosen,
            text[start : start + 60].split("\n")[0].strip(),
            Argument("encoding"),
        )
    return data
