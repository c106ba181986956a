"""Getting the bytes behind a path, through folders, archives and compression, and decoding them.

Files are read whole, so the size of each is checked against the memory budget before it is unpacked.
"""

import codecs
import io
import json
import logging
import posixpath
import re
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path, PurePath
from typing import NamedTuple

from bipartite_rec.errors import Argument, DataError, UsageError
from bipartite_rec.files import PathLike, input_path, require_exists
from bipartite_rec.io.arrow_files import (
    ARROW_SUFFIXES,
    MAGIC_BYTES,
    arrow_suffix,
    join_parts,
    read_arrow_file,
)
from bipartite_rec.io.columns import format_names
from bipartite_rec.io.options import ambiguity_error
from bipartite_rec.resource_limits import require_memory

log = logging.getLogger("bipartite_rec")

# A file or folder, on disk or inside a zip archive.
AnyPath = Path | zipfile.Path
# The names of the main files to look for in a folder, each with the files to read along with it.
Companions = Mapping[str, Sequence[str]]

# The ratings file of each MovieLens edition, and the files of movies and users beside it.
_MOVIELENS_FILES: Companions = {
    "u.data": ["u.item", "u.user"],
    "ratings.dat": ["movies.dat", "users.dat"],
    "ratings.csv": ["movies.csv"],
}
# These catalogs of MovieLens are known not to be UTF-8, so they deserve no warning.
_KNOWN_LEGACY_FILES = ("u.item", "movies.dat")
_NON_DATA_PREFIXES = (".", "__macosx", "readme", "licen")
# Spark and Dask leave such files beside the parts of a table.
_JOB_FILE_PREFIXES = ("_success", "_metadata", "_common_metadata", "_started", "_committed", "_temporary")
# Training data must not be joined with the data that is held out from it.
_SPLIT_NAME = re.compile(r"(?<![a-z])(train(?:ing)?|valid(?:ation)?|test)(?![a-z])")
_COMPRESSION_MODULES = {".gz": "gzip", ".gzip": "gzip", ".tgz": "gzip", ".bz2": "bz2", ".xz": "lzma"}
_TAR_SUFFIXES = (".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz")
_UNSUPPORTED_ARCHIVE_SUFFIXES = (".7z", ".rar", ".zst", ".lz4", ".tbz2", ".txz", ".zip", ".tar")
PACKED_SUFFIXES = (*_COMPRESSION_MODULES, *_UNSUPPORTED_ARCHIVE_SUFFIXES)
# chardetng gives Python's names for these encodings, and webencodings wants those of the web.
_WEB_LABELS = {"cp874": "windows-874", "cp932": "shift_jis"}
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
    """Return the file at `path`, or the file that the folder or archive at `path` holds.

    If a folder or archive holds one of the main files of `companions`, that file comes first,
    followed by those of its companions that exist. The parts of a Parquet table come as one file.
    """
    name = str(path)
    location = require_exists(path)
    if location.is_dir():
        return _load_folder(location, name, companions)
    if location.name.lower().endswith(_TAR_SUFFIXES):
        return _load_folder(_open_tar(location, name), name, companions)
    if location.suffix.lower() != ".zip":
        return [_load_file(location, name)]
    with reading(name, "a zip archive"), zipfile.ZipFile(input_path(location)) as archive:
        return _load_folder(zipfile.Path(archive), name, companions)


def _open_tar(path: Path, name: str) -> zipfile.Path:
    """Return the files of a tar archive as a zip archive in memory, which can be walked as a folder is."""
    import tarfile

    archive = zipfile.ZipFile(io.BytesIO(), "w")
    with reading(name, "a tar archive"), tarfile.TarFile(fileobj=io.BytesIO(_unpack(path, name))) as tar:
        members = {posixpath.normpath(member.name).lstrip("/"): member for member in tar if member.isfile()}
        _require_memory_to_unpack(name, sum(member.size for member in members.values()))
        for member_name, member in members.items():
            stream = tar.extractfile(member)
            if stream is not None:
                archive.writestr(member_name, stream.read())
    return zipfile.Path(archive)


def _load_folder(folder: AnyPath, name: str, companions: Companions) -> list[Source]:
    """Load a folder's main file with its companions, the parts of its table, or its only file or folder."""
    files = _data_files(folder, name)
    for main_file, other_files in companions.items():
        if main_file in files:
            existing = [file for file in (main_file, *other_files) if (folder / file).exists()]
            return [_load_file(folder / file, f"{name}/{file}") for file in existing]

    parts = _table_parts(folder, name)
    if parts and (len(parts) > 1 or "/" in parts[0]):
        return [_load_parts(folder, name, parts)]

    if len(files) != 1:
        contents = f"{format_names(files)}: give the path of the one to read" if files else "no data"
        raise DataError(f"{name} has none of the usual files ({', '.join(companions)}). It holds {contents}.")
    entry = folder / files[0]
    entry_name = f"{name}/{files[0]}"
    if entry.is_dir():
        return _load_folder(entry, entry_name, companions)
    return [_load_file(entry, entry_name)]


def _data_files(folder: AnyPath, name: str) -> list[str]:
    """Return the names of the files and folders that may hold data, with "part.2" before "part.10"."""
    with reading(name, "a folder"):
        all_files = sorted(entry.name for entry in folder.iterdir())
    ignored_prefixes = _NON_DATA_PREFIXES + _JOB_FILE_PREFIXES
    files = [file for file in all_files if not file.lower().startswith(ignored_prefixes)]
    return sorted(files, key=lambda file: re.sub("[0-9]+", lambda digits: digits[0].zfill(20), file))


def _table_parts(folder: AnyPath, name: str) -> list[str] | None:
    """Return the paths of a folder's Parquet or Feather files, or None if it holds anything else.

    The files may be in folders such as "year=2024", as Hive and Spark partition a table.
    """
    parts = []
    for file in _data_files(folder, name):
        entry = folder / file
        if entry.is_dir():
            inner_parts = _table_parts(entry, f"{name}/{file}") if "=" in file else None
            if inner_parts is None:
                return None
            parts += [f"{file}/{part}" for part in inner_parts]
        elif set(PurePath(file.lower()).suffixes) & set(ARROW_SUFFIXES):
            parts.append(file)
        else:
            return None
    return parts


def _load_parts(folder: AnyPath, name: str, parts: list[str]) -> Source:
    """Return the parts of a table as one Feather file."""
    if len({frozenset(_SPLIT_NAME.findall(part.lower())) for part in parts}) > 1:
        raise DataError(f"{name} holds {format_names(parts)}, which are to stay apart. Give the path of one.")
    tables = {}
    size = 0
    for part in parts:
        source = _load_file(folder / part, f"{name}/{part}")
        with reading(source.name, "a part of a table"):
            tables[part] = read_arrow_file(source.data)
        size += tables[part].nbytes
        _require_memory_to_unpack(name, size)
    log.info("Files in %s that are read as one table: %d.", name, len(parts))
    with reading(name, "the parts of one table"):
        return Source(name, PurePath("parts.feather"), join_parts(tables, name))


def _load_file(path: AnyPath, name: str) -> Source:
    """Read one file. A Parquet or Feather file is known by its content, whatever its name ends in."""
    data = _unpack(path, name)
    if not data:
        raise DataError(f"{name} is empty.")
    file = PurePath(path.name.lower())
    if file.suffix in _COMPRESSION_MODULES:
        file = PurePath(file.stem)
    if suffix := arrow_suffix(data):
        file = file.with_suffix(suffix)
    if file.suffix in _UNSUPPORTED_ARCHIVE_SUFFIXES:
        raise DataError(f"Cannot read {name}, which is packed as {file.suffix}. Unpack it first.")
    return Source(name, file, data)


def _unpack(path: AnyPath, name: str) -> bytes:
    """Return a file's bytes, decompressed if its suffix says that it is compressed."""
    compression = _COMPRESSION_MODULES.get(PurePath(path.name.lower()).suffix)
    with reading(name, compression or "a file"):
        size = _file_size(path)
        _require_memory_to_unpack(name, size)
        if compression and not _is_arrow_file(path):
            return _decompress(path, compression, name, size)
        with path.open("rb") as stream:
            return stream.read()


def _is_arrow_file(path: AnyPath) -> bool:
    """Tell whether a file is Parquet or Feather. In "x.parquet.gzip", only the columns are compressed."""
    with path.open("rb") as stream:
        return arrow_suffix(stream.read(MAGIC_BYTES)) is not None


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
    if encoding is not None:
        utf8 = _recode_from(source, encoding)
    elif not _is_utf8(source.data):
        utf8 = _recode_from_detected(source)
    elif re.match(rb"[\r\n]*+[^\r\n\0]*+\0", source.data):
        # Zero bytes are valid UTF-8, but no text has them in its first line.
        raise _not_text_error(source)
    else:
        utf8 = source.data
    return utf8 if utf8.isascii() else utf8.replace(codecs.BOM_UTF8, b"")


def _is_utf8(data: bytes) -> bool:
    if data.isascii():
        return True
    try:
        data.decode()
    except UnicodeError:
        return False
    return True


def _recode_from(source: Source, encoding: str) -> bytes:
    try:
        return source.data.decode(encoding).encode()
    except LookupError:
        raise UsageError(Argument("encoding", bare=True), f" must name one, not {encoding!r}.") from None
    except UnicodeError:
        problem = f"{source.name} is not valid {encoding}. If it is not damaged, pass"
        raise ambiguity_error(problem, encoding=...) from None


def _recode_from_detected(source: Source) -> bytes:
    """Convert to UTF-8 from the encoding that a byte-order mark states, or else that chardetng finds."""
    import chardetng_py
    import webencodings

    guess = chardetng_py.detect(source.data, allow_utf8=True)
    try:
        text, encoding = webencodings.decode(source.data, _WEB_LABELS.get(guess, guess), errors="strict")
    except UnicodeError:
        raise _not_text_error(source) from None
    if "\0" in text:
        raise _not_text_error(source)
    if not encoding.name.startswith("utf"):
        _log_guessed_encoding(source, encoding.codec_info.name, text)
    return text.encode()


def _not_text_error(source: Source) -> DataError:
    """Return the error for a binary file, or for text in a form of Unicode that must be named."""
    # JSON's rule tells UTF-16 and UTF-32 by where the first bytes are zero.
    wide_encoding = json.detect_encoding(source.data)
    return ambiguity_error(
        f"{source.name} is binary, damaged, or text in an encoding that is not detected. "
        "Save it as CSV in UTF-8, or give its format as its suffix; or, if it is text, pass",
        encoding=... if wide_encoding.startswith("utf-8") else wide_encoding,
    )


def _log_guessed_encoding(source: Source, codec: str, text: str) -> None:
    """Show the first line that depends on the guess, so that the caller can judge it."""
    first_line = next((line for line in io.StringIO(text) if not line.isascii()), "")
    sample = first_line.strip()[:_MAX_SAMPLE_LENGTH]
    level = logging.INFO if source.file.name in _KNOWN_LEGACY_FILES else logging.WARNING
    message = "%s is not UTF-8, so it was read as %s, which gives %r. If that looks wrong, pass %s."
    log.log(level, message, source.name, codec, sample, Argument("encoding"))
