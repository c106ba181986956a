"""A path to the bytes behind it, through folders, zips and compression; and bytes to UTF-8."""

import io
import logging
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib import import_module
from itertools import filterfalse
from pathlib import Path, PurePath
from typing import NamedTuple

from bipartite_rec.errors import Argument, DataError, MissingFileError, UsageError
from bipartite_rec.files import PathLike, input_path
from bipartite_rec.io.columns import listed
from bipartite_rec.io.options import ambiguity_error
from bipartite_rec.memory import require_memory

Entry = Path | zipfile.Path
Bundles = Mapping[str, Sequence[str]]
log = logging.getLogger("bipartite_rec")
# The ratings file of each MovieLens edition, and the catalog beside it.
EDITIONS: Bundles = {"u.data": ["u.item"], "ratings.dat": ["movies.dat"], "ratings.csv": ["movies.csv"]}
_COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma"}
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
_ENCODINGS += ["cp1252", "cp1250", "cp1251", "gb18030", "cp932"]
_PIECE = 1 << 26


class Source(NamedTuple):
    """A file's content. `name` is for messages, and `file` is its own name, without any ".gz"."""

    name: str
    file: PurePath
    data: bytes


@contextmanager
def reading(name: str, what: str) -> Iterator[None]:
    """Turn whatever a library raises on a damaged file into one line that names the file."""
    try:
        yield
    except (UsageError, MemoryError) as error:
        # Code that knows of no file cannot name it.
        error.args = error.args if name in str(error) else (f"{name}: ", *error.args)
        raise
    except PermissionError as error:
        raise DataError(f"Cannot open {name}: permission denied, or another program holds it.") from error
    except Exception as error:
        cause = " ".join(str(error).split())[:160].rstrip(".") or type(error).__name__
        advice = "It may be damaged, cut short or in another format."
        raise DataError(f"Cannot read {name} as {what} ({cause}). {advice}") from error


def _require_room(name: str, size: float) -> None:
    require_memory(f"{name}, unpacked,", size, 2, "Read a part of it, or take more memory.", unit="bytes")


def checked_archive(source: Source) -> io.BytesIO:
    """A file that is a zip inside, as a workbook is, if there is room to unpack it."""
    file = io.BytesIO(source.data)
    _require_room(source.name, sum(part.file_size for part in zipfile.ZipFile(file).filelist))
    return file


def open_sources(path: PathLike, bundles: Bundles = EDITIONS) -> list[Source]:
    """The file that `path` is or holds; with a key of `bundles` in a folder or zip, its companions."""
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
        no_data = (".", "__macosx", "readme", "licen")
        files = sorted(entry.name for entry in folder.iterdir() if not entry.name.lower().startswith(no_data))
    if main := next((main for main in bundles if main in files), None):
        files = [file for file in (main, *bundles[main]) if (folder / file).exists()]
    elif len(files) != 1:
        held = f"{listed(files)}: give the path of the one to read" if files else "no data"
        raise DataError(f"{name} has none of the usual files ({', '.join(bundles)}). It holds {held}.")
    elif (folder / files[0]).is_dir():
        return _from_folder(folder / files[0], f"{name}/{files[0]}", bundles)
    return [_load(folder / file, f"{name}/{file}") for file in files]


def _load(entry: Entry, name: str) -> Source:
    file, pieces = PurePath(entry.name.lower()), []
    module = _COMPRESSIONS.get(file.suffix)
    with reading(name, module or "a file"):
        packed = isinstance(entry, zipfile.Path) and entry.root.getinfo(entry.at)
        _require_room(name, size := packed.file_size if packed else input_path(str(entry)).stat().st_size)
        with entry.open("rb") as raw:
            stream = import_module(module).open(raw) if module else raw
            while piece := stream.read(_PIECE if module else -1):
                pieces.append(piece)
                if len(pieces) > 1:  # the whole is estimated from its start, so that a refusal is quick
                    _require_room(name, len(pieces) * _PIECE * max(size / raw.tell(), 1))
    if not pieces:
        raise DataError(f"{name} is empty.")
    return Source(name, PurePath(file.stem) if module else file, b"".join(pieces))


def as_utf8(source: Source, encoding: str | None) -> bytes:
    """The file's text in UTF-8."""
    name, file, data = source
    if encoding is None and data.isascii() and 0 not in data:
        return data
    import chardet

    chosen = encoding or chardet.detect(data, max_bytes=len(data), include_encodings=_ENCODINGS)["encoding"]
    if chosen is None:
        raise DataError(f"{name} is binary, not text. Save it as CSV, or give its format as its suffix.")
    try:
        data = (text := data.decode(chosen).replace("\ufeff", "")).encode()
    except LookupError:
        raise UsageError(Argument("encoding", bare=True), f" must name one, not {chosen!r}.") from None
    except UnicodeError:
        raise ambiguity_error(
            f"{name} is not valid {chosen}. If it is not damaged, pass", encoding=...
        ) from None
    if not (encoding or chosen.lower().startswith("utf")):
        sample = next(filterfalse(str.isascii, io.StringIO(text)), "").strip()[:120]
        level = logging.INFO if file.name in ("u.item", "movies.dat") else logging.WARNING  # those are known
        message = "%s is not UTF-8, so it was read as %s, which gives %r. If that looks wrong, pass %s."
        log.log(level, message, name, chosen, sample, Argument("encoding"))
    return data
