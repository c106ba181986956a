"""Write and read a model file: a NumPy archive of arrays and one JSON text, never a pickle.

The JSON text holds the model's name, parameters, graph and learned arrays, and refers to each array by its
name in the archive. Everything that is read is checked, since a file may be damaged and the kernels check no
bounds. Every later release must open formats 1 to 3, which docs/saved-files.md describes.
"""

import io
import json
import zipfile
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from bipartite_rec.communities import Communities, PartitionTable, bsscd, leiden, louvain, table_of
from bipartite_rec.errors import Argument, DataError
from bipartite_rec.files import PathLike, atomic_output, input_path, require_exists
from bipartite_rec.graph import Biadjacency, Side
from bipartite_rec.graph.biadjacency import link_attribute, rules_of
from bipartite_rec.graph.occurrences import Occurrences
from bipartite_rec.graph.side import KINDS, id_index, object_array
from bipartite_rec.resource_limits import require_memory

FORMAT = 3
_FILE_TYPE = "bipartite_rec model"
# These functions are stored by name, and so survive as a model's argument.
_FINDERS: dict[str, Callable[..., Any]] = {
    f"bipartite_rec.{finder.__name__}": finder for finder in (bsscd, leiden, louvain)
}
# These node attributes are always saved. Any other may be personal, and is saved only on request.
_SAVED_USER_ATTRIBUTES = ("user_id",)
_SAVED_ITEM_ATTRIBUTES = ("item_id", "title", "genres", "year", "popularity")
# Reading a model takes this many bytes of memory for each byte in the archive.
_MEMORY_PER_STORED_BYTE = 2

# An object is stored as the list of these fields, so their order is part of the format.
_MATRIX_FIELDS = ("indices", "indptr", "shape")
_GRAPH_FIELDS = (
    "matrix",
    "user_side",
    "item_side",
    "link_values",
    "disliked",
    "graph_attributes",
    "occurrences",
)
_OCCURRENCE_FIELDS = ("users", "items", "values")
_PARTITION_FIELDS = (
    "sides",
    "labels",
    "degrees",
    "inside",
    "modularity",
    "modularity_kind",
    "weight",
    "strengths",
    "inside_strengths",
    "stabilities",
    "names",
)


class StoredModel(NamedTuple):
    """What a model file holds. The names of the fields are its keys."""

    model: str
    parameters: dict[str, Any]
    graph: Biadjacency
    learned: dict[str, np.ndarray]


@dataclass
class _LostFunction:
    """A placeholder for a user's own function, since a model file holds no code."""

    __name__: str

    def __call__(self, G: Any) -> Any:
        raise DataError(
            f"This model was saved without its function {self.__name__}, so it cannot be fitted again. "
            f"Give it back first: model.with_parameters(communities={self.__name__})."
        )


# Writing.


def write_model(
    path: PathLike,
    stored: StoredModel,
    link_attributes: list[str],
    keep: list[str],
    node_attributes: Mapping[str, list[str]],
) -> None:
    """Write a model with only the usual attributes of its graph, those that it uses, and those in `keep`.

    `node_attributes` has the ones that it uses of the "user" side and of the "item" side.
    """
    _require_known_attributes(stored.graph, keep)
    stripped = stored._replace(
        parameters={name: _stripped_parameter(value, keep) for name, value in stored.parameters.items()},
        graph=_stripped_graph(stored.graph, link_attributes, keep, node_attributes),
    )
    arrays: dict[str, Any] = {}
    content = _encode(stripped._asdict(), arrays)
    text = json.dumps({"file": _FILE_TYPE, "format": FORMAT, "content": content})
    with atomic_output(path) as draft, draft.open("wb") as file:
        np.savez(file, json=np.frombuffer(text.encode(), np.uint8), **arrays)


def _require_known_attributes(B: Biadjacency, keep: list[str]) -> None:
    known = [*B.user_side.attributes, *B.item_side.attributes, *B.link_values, *B.graph_attributes]
    for name in keep:
        if name not in known and link_attribute(B, name) not in known:
            available = ", ".join(map(repr, known)) or "ids"
            raise DataError(Argument("keep"), f" names {name!r}, but the model's graph has only {available}.")


def _stripped_graph(
    B: Biadjacency, link_attributes: list[str], keep: list[str], node_attributes: Mapping[str, list[str]]
) -> Biadjacency:
    rules = rules_of(B)
    link_attributes = [*link_attributes, *keep]
    if rules.uses_every_row:
        # `update` adds newer rows to these, and by their times it knows those that it has counted already.
        link_attributes.append("time")
    return replace(
        B,
        user_side=_stripped_side(B.user_side, keep + node_attributes.get("user", [])),
        item_side=_stripped_side(B.item_side, keep + node_attributes.get("item", [])),
        link_values=_selected(B.link_values, link_attributes),
        graph_attributes=_selected(B.graph_attributes, keep) | rules.as_attributes(),
        occurrences=B.occurrences if "time" in link_attributes else None,
    )


def _stripped_parameter(value: Any, keep: list[str]) -> Any:
    """Return a parameter as it is stored. Communities hold node attributes too, which are stripped alike."""
    if not isinstance(value, Communities):
        return value
    table = table_of(value)
    return replace(table, sides=tuple(_stripped_side(side, keep) for side in table.sides))


def _stripped_side(side: Side, keep: list[str]) -> Side:
    always_saved = _SAVED_ITEM_ATTRIBUTES if side.kind == "item" else _SAVED_USER_ATTRIBUTES
    return replace(side, attributes=_selected(side.attributes, [*always_saved, *keep]))


def _selected(attributes: dict[str, Any], names: Collection[str]) -> dict[str, Any]:
    return {name: values for name, values in attributes.items() if name in names}


def _encode(value: Any, arrays: dict[str, Any]) -> Any:
    """Return `value` in a form that JSON can hold, and add its arrays of numbers to `arrays`.

    Anything but a plain value or a list becomes an object with one key, a tag that names its type.
    A value of an unknown type is stored as its text.
    """
    match value:
        case None | bool() | int() | float() | str():
            return value
        case np.generic():
            return _encode(value.item(), arrays)
        case list():
            return [_encode(element, arrays) for element in value]
        case np.ndarray() if value.dtype != object:
            name = f"array{len(arrays)}"
            arrays[name] = value
            return {"array": name}
    tagged = _tag_and_parts(value)
    if tagged is None:
        return str(value)
    tag, parts = tagged
    return {tag: _encode(parts, arrays)}


def _tag_and_parts(value: Any) -> tuple[str, Any] | None:
    """Return the tag of a compound value and the parts that `_DECODERS` builds it from; None if unknown."""
    match value:
        case tuple():
            return "tuple", list(value)
        case set():
            return "set", list(value)
        case frozenset():
            return "frozenset", list(value)
        case dict():
            return "dict", [list(pair) for pair in value.items()]
        case np.ndarray():
            return "objects", value.tolist()
        case sparse.csr_array():
            return "links", _field_values(value, _MATRIX_FIELDS)
        case Side():
            return "side", [value.ids.to_numpy(), value.kind, value.names, value.attributes]
        case Biadjacency():
            return "graph", _field_values(value, _GRAPH_FIELDS)
        case Occurrences():
            return "occurrences", _field_values(value, _OCCURRENCE_FIELDS)
        case PartitionTable():
            return "communities", _field_values(value, _PARTITION_FIELDS)
    if callable(value):
        return "function", _function_name(value)
    return None


def _field_values(value: Any, fields: tuple[str, ...]) -> list[Any]:
    return [getattr(value, field) for field in fields]


def _function_name(function: Callable[..., Any]) -> str:
    for name, finder in _FINDERS.items():
        if finder is function:
            return name
    return getattr(function, "__name__", "given")


# Reading.


def read_model(path: PathLike, build: Callable[[StoredModel], Any]) -> Any:
    """Return what `build` makes of the stored model. Any failure, also in `build`, is blamed on the file."""
    with input_path(require_exists(path)).open("rb") as file:
        with _reporting_damage(path):
            archive = zipfile.ZipFile(file)
        size = sum(entry.file_size for entry in archive.infolist())
        require_memory(
            f"The model in {path}", size, _MEMORY_PER_STORED_BYTE, "Is the file damaged?", unit="bytes"
        )
        with _reporting_damage(path):
            arrays = {name.removesuffix(".npy"): _read_array(archive, name) for name in archive.namelist()}
            header = json.loads(arrays["json"].tobytes())
            _require(header["file"] == _FILE_TYPE)
            if header["format"] <= FORMAT:
                content = _decode(header["content"], arrays)
                return build(StoredModel(**content))
    raise DataError(
        f"{path} has model format {header['format']}, from a later bipartite_rec. Upgrade to open it."
    )


@contextmanager
def _reporting_damage(path: PathLike) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # On foreign bytes, zipfile, NumPy and json may raise almost anything.
        raise DataError(
            f"{path} is damaged, or is no model file. Fit the model and save it again."
        ) from error


def _require(condition: Any) -> None:
    if not condition:
        raise ValueError("The parts of the file do not agree.")


def _read_array(archive: zipfile.ZipFile, name: str) -> np.ndarray:
    """Read one array, in this machine's byte order.

    ``np.load`` stops where the array's header says that it ends, and so may never reach the checksum.
    """
    with archive.open(name) as entry:
        data = entry.read(archive.getinfo(name).file_size + 1)
    stream = io.BytesIO(data)
    _require(np.lib.format.read_magic(stream) == (1, 0))
    shape, fortran_order, dtype = np.lib.format.read_array_header_1_0(stream)
    _require(min(shape, default=0) >= 0)
    flat = np.frombuffer(data, dtype, offset=stream.tell())
    array = flat.reshape(shape, order="F" if fortran_order else "C")
    return array.astype(dtype.newbyteorder("="))


def _decode(value: Any, arrays: dict[str, np.ndarray]) -> Any:
    """Return the value that `_encode` was given."""
    if isinstance(value, list):
        return [_decode(element, arrays) for element in value]
    if not isinstance(value, dict):
        return value
    _require(len(value) == 1)
    tag = next(iter(value))
    if tag == "array":
        return arrays[value[tag]]
    return _DECODERS[tag](_decode(value[tag], arrays))


def _is_column(values: Any, length: int, dtype_kinds: str) -> bool:
    """Tell whether `values` is a flat array of that length, whose ``dtype.kind`` is one of those letters."""
    return isinstance(values, np.ndarray) and values.shape == (length,) and values.dtype.kind in dtype_kinds


def _decode_function(name: Any) -> Callable[..., Any]:
    return _FINDERS.get(name) or _LostFunction(str(name))


def _decode_links(parts: list[Any]) -> sparse.csr_array:
    """Return a link matrix. It is checked in full, since neither SciPy nor our kernels check bounds."""
    indices, indptr, shape = parts
    _require(_is_column(indptr, shape[0] + 1, "i"))
    _require(_is_column(indices, indptr[-1], "i"))
    _require((indptr[1:] >= indptr[:-1]).all())
    matrix = sparse.csr_array((np.ones(len(indices)), indices, indptr), shape=shape)
    matrix.check_format()
    _require(matrix.has_canonical_format)
    return matrix


def _decode_side(parts: list[Any]) -> Side:
    ids, kind, names, attributes = parts
    n_nodes = len(ids)
    _require(_is_column(ids, n_nodes, "iuO"))
    _require(isinstance(kind, str))
    side = Side(kind, id_index(ids), names, attributes)
    _require(side.ids.is_unique)
    if ids.dtype == object:
        _require(len(set(ids)) == n_nodes)
    if names is not None:
        _require(isinstance(names, list) and len(set(names)) == len(names) == n_nodes)
    _require(all(_is_column(column, n_nodes, "O") for column in attributes.values()))
    return side


def _decode_graph(parts: list[Any]) -> Biadjacency:
    # Before format 3, the fields end with the graph's attributes.
    matrix, users, items, link_values, disliked, graph_attributes, *later_fields = parts
    occurrences = later_fields[0] if later_fields else None
    _require(isinstance(occurrences, Occurrences | None))
    _require(isinstance(users, Side) and isinstance(items, Side))
    _require((users.kind, items.kind) == KINDS)
    shape = (len(users), len(items))
    _require(isinstance(matrix, sparse.csr_array) and matrix.shape == shape)
    if disliked is not None:
        _require(isinstance(disliked, sparse.csr_array) and disliked.shape == shape)
    _require(all(_is_column(column, matrix.nnz, "biufmMO") for column in link_values.values()))
    _require(isinstance(graph_attributes, dict))
    return Biadjacency(matrix, users, items, link_values, disliked, graph_attributes, occurrences)


def _decode_communities(parts: list[Any]) -> Communities:
    # In the files of earlier releases, the fields end with the kind of modularity.
    fields = dict(zip(_PARTITION_FIELDS, parts, strict=False))
    table = PartitionTable(**fields)
    _require(len(table.sides) in (1, 2) and all(isinstance(side, Side) for side in table.sides))
    n_nodes = len(table.nodes)
    _require(_is_column(table.labels, n_nodes, "i"))
    _require(table.has_valid_labels)
    _require(_is_column(table.degrees, n_nodes, "iuf") and _is_column(table.inside, n_nodes, "iuf"))
    for column in (table.strengths, table.inside_strengths, table.stabilities):
        _require(column is None or _is_column(column, n_nodes, "iuf"))
    _require(isinstance(table.weight, str | None))
    numbers = range(len(table.sizes))
    _require(all(label in numbers and isinstance(name, str) for label, name in table.names.items()))
    return Communities(table)


# For each tag, the function that builds a value from its decoded parts.
_DECODERS: dict[str, Callable[[Any], Any]] = {
    "tuple": tuple,
    "set": set,
    "frozenset": frozenset,
    "dict": dict,
    "objects": object_array,
    "function": _decode_function,
    "links": _decode_links,
    "side": _decode_side,
    "graph": _decode_graph,
    "occurrences": lambda parts: Occurrences(*parts),
    "communities": _decode_communities,
}
