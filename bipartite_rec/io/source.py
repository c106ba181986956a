"""Getting the bytes behind a path, through folders, zip archives and compression, and decoding them.

Files are read whole, so the size of each is checked against the memory budget before it is unpacked.
"""

import io
import logging
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path, PurePath
from typing import NamedTuple

from bipartite_rec.errors import Argument, DataError, MissingFileError, UsageError
from bipartite_rec.files import PathLike, input_path
from bipartite_rec.io.columns import format_names
from bipartite_rec.io.options import ambiguity_error
from bipartite_rec.resource_limits import require_memory

log = logging.getLogger("bipartite_rec")

# A file or folder, on disk or inside a zip archive.
AnyPath = Path | zipfile.Path
# The names of the main files to look for in a folder, each with the files to read along with it.
Companions = Mapping[str, Sequence[str]]

# The ratings file of each MovieLens edition, and the catalog beside it.
_MOVIELENS_FILES: Companions = {
    "u.data": ["u.item"],
    "ratings.dat": ["movies.dat"],
    "ratings.csv": ["movies.csv"],
}
# These catalogs of MovieLens are known not to be UTF-8, so they deserve no warning.
_KNOWN_LEGACY_FILES = ("u.item", "movies.dat")
_NON_DATA_PREFIXES = (".", "__macosx", "readme", "licen")
_COMPRESSION_MODULES = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma"}
_UNICODE_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
_CODE_PAGES = ["cp1252", "cp1250", "cp1251", "gb18030", "cp932"]
_CHUNK_BYTES = 1 << 26
_MEMORY_PER_UNPACKED_BYTE = 2
_MAX_CAUSE_LENGTH = 160
_MAX_SAMPLE_LENGTH = 120


class Source(NamedTuple):
    """The unpacked content of one file.

    Attributes
    ----------
    name
        What messages call the file.
    file
        The file's name in lower case, without its folder and without a suffix such as ".gz".
    data
        The file's bytes.
    """

    name: str
    file: PurePath
    data: bytes


@contextmanager
def reading(name: str, expected_format: str) -> Iterator[None]:
    """Turn whatever a library raises on a damaged file into one line that names the file."""
    try:
        yield
    except (UsageError, MemoryError) as error:
        # The error may come from code that does not know which file it is working on.
        if name not in str(error):
            error.args = (f"{name}: ", *error.args)
        raise
    except PermissionError as error:
        raise DataError(f"Cannot open {name}: permission denied, or another program holds it.") from error
    except Exception as error:
        one_line = " ".join(str(error).split())
        cause = one_line[:_MAX_CAUSE_LENGTH].rstrip(".") or type(error).__name__
        raise DataError(
            f"Cannot read {name} as {expected_format} ({cause}). "
            "It may be damaged, cut short or in another format."
        ) from error


def open_sources(path: PathLike, companions: Companions = _MOVIELENS_FILES) -> list[Source]:
    """Return the file at `path`, or the file that the folder or zip archive at `path` holds.

    If a folder or archive holds one of the main files of `companions`, that file comes first,
    followed by those of its companions that exist.
    """
    name = str(path)
    location = Path(path).expanduser()
    if not location.exists():
        raise MissingFileError(f"There is no file or folder {name}. Check the path.")
    if location.is_dir():
        return _load_folder(location, name, companions)
    if location.suffix.lower() != ".zip":
        return [_load_file(location, name)]
    with reading(name, "a zip archive"), zipfile.ZipFile(input_path(location)) as archive:
        return _load_folder(zipfile.Path(archive), name, companions)


def _load_folder(folder: AnyPath, name: str, companions: Companions) -> list[Source]:
    """Load a folder's main file with its companions, or else the only file or subfolder that it has."""
    with reading(name, "a folder"):
        all_files = sorted(entry.name for entry in folder.iterdir())
    files = [file for file in all_files if not file.lower().startswith(_NON_DATA_PREFIXES)]

    for main_file, other_files in companions.items():
        if main_file in files:
            existing = [file for file in (main_file, *other_files) if (folder / file).exists()]
            return [_load_file(folder / file, f"{name}/{file}") for file in existing]

    if len(files) != 1:
        contents = f"{format_names(files)}: give the path of the one to read" if files else "no data"
        raise DataError(f"{name} has none of the usual files ({', '.join(companions)}). It holds {contents}.")
    entry = folder / files[0]
    entry_name = f"{name}/{files[0]}"
    if entry.is_dir():
        return _load_folder(entry, entry_name, companions)
    return [_load_file(entry, entry_name)]


def _load_file(path: AnyPath, name: str) -> Source:
    """Read one file, and decompress it if its suffix says that it is compressed."""
    file = PurePath(path.name.lower())
    compression = _COMPRESSION_MODULES.get(file.suffix)
    with reading(name, compression or "a file"):
        size = _file_size(path)
        _require_memory_to_unpack(name, size)
        if compression:
            data = _decompress(path, compression, name, size)
            file = PurePath(file.stem)
        else:
            with path.open("rb") as stream:
                data = stream.read()
    if not data:
        raise DataError(f"{name} is empty.")
    return Source(name, file, data)


def _file_size(path: AnyPath) -> int:
    if isinstance(path, zipfile.Path):
        return path.root.getinfo(path.at).file_size
    return input_path(str(path)).stat().st_size


def _decompress(path: AnyPath, compression: str, name: str, compressed_size: int) -> bytes:
    """Unpack a file with the standard library's module `compression`, unless it outgrows the memory."""
    chunks = []
    with path.open("rb") as compressed:
        stream = import_module(compression).open(compressed)
        while chunk := stream.read(_CHUNK_BYTES):
            chunks.append(chunk)
            if len(chunks) > 1:
                # The whole size is estimated from the part read so far, so that a refusal comes quickly.
                whole_over_part = max(compressed_size / compressed.tell(), 1)
                _require_memory_to_unpack(name, len(chunks) * _CHUNK_BYTES * whole_over_part)
    return b"".join(chunks)


def checked_archive(source: Source) -> io.BytesIO:
    """Return a file that is a zip archive inside, as a workbook is, if there is the memory to unpack it."""
    file = io.BytesIO(source.data)
    unpacked_size = sum(member.file_size for member in zipfile.ZipFile(file).filelist)
    _require_memory_to_unpack(source.name, unpacked_size)
    return file


def _require_memory_to_unpack(name: str, size: float) -> None:
    advice = "Read a part of it, or take more memory."
    require_memory(f"{name}, unpacked,", size, _MEMORY_PER_UNPACKED_BYTE, advice, unit="bytes")


def as_utf8(source: Source, encoding: str | None) -> bytes:
    """Return the file's text in UTF-8, without byte-order marks. An `encoding` of None is detected."""
    if encoding is None and source.data.isascii() and b"\0" not in source.data:
        return source.data
    codec = encoding or _detect_encoding(source)
    try:
        text = source.data.decode(codec).replace("\ufeff", "")
        utf8 = text.encode()
    except LookupError:
        raise UsageError(Argument("encoding", bare=True), f" must name one, not {codec!r}.") from None
    except UnicodeError:
        problem = f"{source.name} is not valid {codec}. If it is not damaged, pass"
        raise ambiguity_error(problem, encoding=...) from None
    if encoding is None and not codec.lower().startswith("utf"):
        _log_guessed_encoding(source, codec, text)
    return utf8


def _detect_encoding(source: Source) -> str:
    import chardet

    candidates = _UNICODE_ENCODINGS + _CODE_PAGES
    guess = chardet.detect(source.data, max_bytes=len(source.data), include_encodings=candidates)
    if guess["encoding"] is None:
        raise DataError(
            f"{source.name} is binary, not text. Save it as CSV, or give its format as its suffix."
        )
    return guess["encoding"]


def _log_guessed_encoding(source: Source, codec: str, text: str) -> None:
    """Show the first line that depends on the guess, so that the caller can judge it."""
    first_line = next((line for line in io.StringIO(text) if not line.isascii()), "")
    sample = first_line.strip()[:_MAX_SAMPLE_LENGTH]
    level = logging.INFO if source.file.name in _KNOWN_LEGACY_FILES else logging.WARNING
    message = "%s is not UTF-8, so it was read as %s, which gives %r. If that looks wrong, pass %s."
    log.log(level, message, source.name, codec, sample, Argument("encoding"))
