"""The model file: a NumPy archive of arrays and one JSON text, never a pickle.

Every later release must open format 1, which docs/recommenders.md describes.
"""

import json
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from bipartite_rec.communities import Communities
from bipartite_rec.errors import DataError
from bipartite_rec.files import PathLike, atomic_output
from bipartite_rec.graph import Biadjacency, Side
from bipartite_rec.graph.side import id_index, object_array

FORMAT = 1
_MARK = "bipartite_rec model"


def write_model(
    path: PathLike, model: str, parameters: dict[str, Any], B: Biadjacency, learned: dict[str, np.ndarray]
) -> None:
    arrays: dict[str, Any] = {}
    record = {"model": model, "parameters": parameters, "graph": B, "learned": learned}
    text = json.dumps({"file": _MARK, "format": FORMAT, "content": _encode(record, arrays)})
    with atomic_output(path) as draft, draft.open("wb") as file:
        np.savez(file, json=np.frombuffer(text.encode(), np.uint8), **arrays)


def read_model(path: PathLike, build: Callable[..., Any]) -> Any:
    """Return ``build(model=, parameters=, graph=, learned=)``, and blame the file for any fault."""
    with Path(path).expanduser().open("rb") as file:
        try:
            with np.lib.npyio.NpzFile(file, allow_pickle=False) as arrays:
                header = json.loads(arrays["json"].tobytes())
                if header["file"] == _MARK and header["format"] <= FORMAT:
                    return build(**_decode(header["content"], arrays))
        except (
            zipfile.BadZipFile,
            zlib.error,
            EOFError,
            OSError,
            LookupError,
            RuntimeError,
            TypeError,
            ValueError,
        ) as error:
            raise DataError(
                f"{path} is damaged, or is no model file. Fit the model and save it again."
            ) from error
    raise DataError(
        f"{path} has model format {header['format']}, from a later bipartite_rec. Upgrade to open it."
    )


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
        case Communities():
            return {
                "communities": fields("sides", "labels", "degrees", "inside", "modularity", "modularity_kind")
            }
    # A function is code, which a model file never holds; what it found is among the learned arrays.
    return None if callable(value) else str(value)


def _links(indices: np.ndarray, starts: np.ndarray, shape: tuple[int, int]) -> sparse.csr_array:
    matrix = sparse.csr_array((np.ones(len(indices)), indices, starts), shape=shape)
    matrix.check_format()  # the kernels do not check bounds
    return matrix


_DECODERS: dict[str, Callable[[list[Any]], Any]] = {
    "tuple": tuple,
    "set": set,
    "frozenset": frozenset,
    "dict": dict,
    "objects": object_array,
    "links": lambda parts: _links(*parts),
    "side": lambda parts: Side(parts[1], id_index(parts[0]), *parts[2:]),
    "graph": lambda parts: Biadjacency(*parts),
    "communities": lambda parts: Communities(*parts),
}


def _decode(value: Any, arrays: Any) -> Any:
    if isinstance(value, list):
        return [_decode(part, arrays) for part in value]
    if not isinstance(value, dict):
        return value
    ((kind, parts),) = value.items()
    return arrays[parts] if kind == "array" else _DECODERS[kind](_decode(parts, arrays))
