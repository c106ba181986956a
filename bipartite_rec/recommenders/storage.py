"""The model file: a NumPy archive of arrays and one JSON text, never a pickle.

Every later release must open formats 1 and 2, which docs/recommenders.md describes.
"""

import io
import json
import zipfile
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from bipartite_rec.communities import Communities, PartitionTable, bsscd, leiden, louvain, table_of
from bipartite_rec.errors import Argument, DataError
from bipartite_rec.files import PathLike, atomic_output, input_path
from bipartite_rec.graph import Biadjacency, Side
from bipartite_rec.graph.side import KINDS, id_index, object_array
from bipartite_rec.memory import require_memory

FORMAT = 2
_MARK = "bipartite_rec model"
_FINDERS: dict[str, Callable[..., Any]] = {f"bipartite_rec.{f.__name__}": f for f in (bsscd, leiden, louvain)}
# The node attributes that are saved unasked. Any other may be personal.
_OF_USERS = ("user_id", "title", "popularity")
_OF_ITEMS = ("item_id", "title", "genres", "year", "popularity")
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


@dataclass
class _LostFunction:
    """Stands for a user's own function, which is code, and so in no model file."""

    __name__: str

    def __call__(self, G: Any) -> Any:
        raise DataError(
            f"This model was saved without its function {self.__name__}, so it cannot be fitted again. "
            f"Give it back first: model.with_parameters(communities={self.__name__})."
        )


class StoredModel(NamedTuple):
    """What a model file holds. The names of the fields are its keys."""

    model: str
    parameters: dict[str, Any]
    graph: Biadjacency
    learned: dict[str, np.ndarray]


def write_model(path: PathLike, stored: StoredModel, link_attributes: list[str], keep: list[str]) -> None:
    """Write a model. Of its graph's attributes, write `link_attributes`, the catalog's, and any to `keep`."""
    B = stored.graph
    known = [*B.user_side.attributes, *B.item_side.attributes, *B.link_values, *B.graph_attributes]
    if unknown := [name for name in keep if name not in known]:
        raise DataError(
            Argument("keep"),
            f" names {unknown[0]!r}, but the model's graph has only {', '.join(map(repr, known)) or 'ids'}.",
        )
    graph = replace(
        B,
        user_side=_bare(B.user_side, keep),
        item_side=_bare(B.item_side, keep),
        link_values=_only(B.link_values, [*link_attributes, *keep]),
        graph_attributes=_only(B.graph_attributes, keep),
    )
    parameters = dict(stored.parameters)
    for name, value in parameters.items():
        if isinstance(value, Communities):
            table = table_of(value)
            parameters[name] = replace(table, sides=tuple(_bare(side, keep) for side in table.sides))
    arrays: dict[str, Any] = {}
    content = _encode(stored._replace(parameters=parameters, graph=graph)._asdict(), arrays)
    text = json.dumps({"file": _MARK, "format": FORMAT, "content": content})
    with atomic_output(path) as draft, draft.open("wb") as file:
        np.savez(file, json=np.frombuffer(text.encode(), np.uint8), **arrays)


def _bare(side: Side, keep: Collection[str]) -> Side:
    usual = _OF_ITEMS if side.kind == "item" else _OF_USERS
    return replace(side, attributes=_only(side.attributes, [*usual, *keep]))


def _only(attributes: dict[str, Any], names: Collection[str | None]) -> dict[str, Any]:
    return {name: values for name, values in attributes.items() if name in names}


def read_model(path: PathLike, build: Callable[[StoredModel], Any]) -> Any:
    """Return what `build` makes of the stored model, and blame the file for any fault."""
    with input_path(path).open("rb") as file:
        with _blaming(path):
            archive = zipfile.ZipFile(file)
        size = sum(entry.file_size for entry in archive.infolist())
        require_memory(f"The model in {path}", size, 2, "Is the file damaged?", unit="bytes")
        with _blaming(path):
            arrays = {name.removesuffix(".npy"): _array(archive, name) for name in archive.namelist()}
            header = json.loads(arrays["json"].tobytes())
            _require(header["file"] == _MARK)
            if header["format"] <= FORMAT:
                return build(StoredModel(**_decode(header["content"], arrays)))
    raise DataError(
        f"{path} has model format {header['format']}, from a later bipartite_rec. Upgrade to open it."
    )


@contextmanager
def _blaming(path: PathLike) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # what zipfile, NumPy and json may raise on foreign bytes has no end
        raise DataError(
            f"{path} is damaged, or is no model file. Fit the model and save it again."
        ) from error


def _require(sound: Any) -> None:
    if not sound:
        raise ValueError("The parts of the file do not agree.")


def _array(archive: zipfile.ZipFile, name: str) -> np.ndarray:
    """Not ``np.load``, which stops where an array's header says, and so may never reach the checksum."""
    with archive.open(name) as entry:
        data = entry.read(archive.getinfo(name).file_size + 1)
    _require(np.lib.format.read_magic(stream := io.BytesIO(data)) == (1, 0))
    shape, by_column, dtype = np.lib.format.read_array_header_1_0(stream)
    _require(min(shape, default=0) >= 0)
    flat = np.frombuffer(data, dtype, offset=stream.tell())
    return flat.reshape(shape, order="F" if by_column else "C").astype(dtype.newbyteorder("="))


def _encode(value: Any, arrays: dict[str, Any]) -> Any:
    """JSON in which anything but a plain value or a list is a one-key object that names its type."""

    def fields(*names: str) -> Any:
        return [_encode(getattr(value, name), arrays) for name in names]

    match value:
        case None | bool() | int() | float() | str():
            return value
        case np.generic():
            return _encode(value.item(), arrays)
        case list():
            return [_encode(part, arrays) for part in value]
        case tuple() | set() | frozenset():
            kind = "tuple" if isinstance(value, tuple) else "set" if isinstance(value, set) else "frozenset"
            return {kind: _encode(list(value), arrays)}
        case dict():
            return {"dict": [_encode(list(pair), arrays) for pair in value.items()]}
        case np.ndarray() if value.dtype == object:
            return {"objects": _encode(value.tolist(), arrays)}
        case np.ndarray():
            arrays[name := f"array{len(arrays)}"] = value
            return {"array": name}
        case sparse.csr_array():
            return {"links": fields("indices", "indptr", "shape")}
        case Side():
            return {"side": [_encode(value.ids.to_numpy(), arrays), *fields("kind", "names", "attributes")]}
        case Biadjacency():
            return {
                "graph": fields(
                    "matrix", "user_side", "item_side", "link_values", "disliked", "graph_attributes"
                )
            }
        case PartitionTable():
            return {"communities": fields(*_PARTITION_FIELDS)}
    if callable(value):
        ours = [name for name, finder in _FINDERS.items() if finder is value]
        return {"function": ours[0] if ours else getattr(value, "__name__", "given")}
    return str(value)


def _is_column(values: Any, length: int, kinds: str) -> bool:
    return isinstance(values, np.ndarray) and values.shape == (length,) and values.dtype.kind in kinds


def _links(indices: np.ndarray, starts: np.ndarray, shape: tuple[int, int]) -> sparse.csr_array:
    """Checked in full, since neither SciPy's loops nor our kernels check bounds."""
    _require(_is_column(starts, shape[0] + 1, "i") and _is_column(indices, starts[-1], "i"))
    _require((starts[1:] >= starts[:-1]).all())
    matrix = sparse.csr_array((np.ones(len(indices)), indices, starts), shape=shape)
    matrix.check_format()
    _require(matrix.has_canonical_format)
    return matrix


def _side(ids: np.ndarray, kind: str, names: list[Any] | None, attributes: dict[str, np.ndarray]) -> Side:
    _require(_is_column(ids, len(ids), "iuO") and isinstance(kind, str))
    side = Side(kind, id_index(ids), names, attributes)
    _require(side.ids.is_unique and (ids.dtype != object or len(set(ids)) == len(ids)))
    _require(names is None or (isinstance(names, list) and len(set(names)) == len(names) == len(ids)))
    _require(all(_is_column(column, len(ids), "O") for column in attributes.values()))
    return side


def _graph(*fields: Any) -> Biadjacency:
    matrix, users, items, link_values, disliked, about = fields
    _require(isinstance(users, Side) and isinstance(items, Side) and (users.kind, items.kind) == KINDS)
    for links in [matrix] if disliked is None else [matrix, disliked]:
        _require(isinstance(links, sparse.csr_array) and links.shape == (len(users), len(items)))
    _require(all(_is_column(column, matrix.nnz, "biufmMO") for column in link_values.values()))
    _require(isinstance(about, dict))
    return Biadjacency(*fields)


def _communities(*fields: Any) -> Communities:
    # Files of earlier releases end after the kind of modularity.
    table = PartitionTable(**dict(zip(_PARTITION_FIELDS, fields, strict=False)))
    _require(len(table.sides) in (1, 2) and all(isinstance(side, Side) for side in table.sides))
    n_nodes = len(table.nodes)
    _require(_is_column(table.labels, n_nodes, "i"))
    _require(table.labels.min() >= 0 and table.labels.max() < n_nodes)
    _require(_is_column(table.degrees, n_nodes, "iuf") and _is_column(table.inside, n_nodes, "iuf"))
    for column in (table.strengths, table.inside_strengths, table.stabilities):
        _require(column is None or _is_column(column, n_nodes, "iuf"))
    _require(isinstance(table.weight, str | None))
    _require(all(label in range(n_nodes) and isinstance(name, str) for label, name in table.names.items()))
    return Communities(table)


_DECODERS: dict[str, Callable[[Any], Any]] = {
    "tuple": tuple,
    "set": set,
    "frozenset": frozenset,
    "dict": dict,
    "objects": object_array,
    "function": lambda name: _FINDERS.get(name) or _LostFunction(str(name)),
    "links": lambda parts: _links(*parts),
    "side": lambda parts: _side(*parts),
    "graph": lambda parts: _graph(*parts),
    "communities": lambda parts: _communities(*parts),
}


def _decode(value: Any, arrays: dict[str, np.ndarray]) -> Any:
    if isinstance(value, list):
        return [_decode(part, arrays) for part in value]
    if not isinstance(value, dict):
        return value
    ((kind, parts),) = value.items()
    return arrays[parts] if kind == "array" else _DECODERS[kind](_decode(parts, arrays))
