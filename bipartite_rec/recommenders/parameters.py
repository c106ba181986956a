"""The arguments of a model's constructor: which there are, and how a model's name shows them."""

import inspect
from collections.abc import Callable
from functools import cache, wraps
from typing import Any

import numpy as np
import pandas as pd

from bipartite_rec.graph import GraphLike

_MAX_NAMES_SHOWN = 10


@cache
def parameter_defaults(model_class: type) -> dict[str, Any]:
    """Return the default of each argument of the constructor; `inspect.Parameter.empty` if it has none."""
    return {
        parameter.name: parameter.default
        for parameter in inspect.signature(model_class).parameters.values()
        if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
    }


def refusing_data(constructor: Callable[..., None]) -> Callable[..., None]:
    """Wrap a model's constructor, so that a call such as ``NBI(G)`` is told where the data goes."""
    # Of all the arguments of our models, only communities may be a table.
    parameter_names = inspect.signature(constructor).parameters

    @wraps(constructor)
    def checked_constructor(model: Any, /, *arguments: Any, **options: Any) -> None:
        name = type(model).__name__
        if arguments and isinstance(arguments[0], GraphLike):
            raise TypeError(f"{name}() takes only settings. Pass the graph to fit: {name}().fit(G).")
        if arguments and isinstance(arguments[0], pd.DataFrame) and "communities" not in parameter_names:
            raise TypeError(f"{name}() takes only settings. Call {name}().fit(br.from_frame(table)).")
        constructor(model, *arguments, **options)

    return checked_constructor


def format_call(model_class: type, parameters: dict[str, Any]) -> str:
    """Return the call that makes a model, such as "Hybrid(lam=0.3)", without default arguments."""
    defaults = parameter_defaults(model_class)
    arguments = [
        f"{name}={_format_value(value)}"
        for name, value in parameters.items()
        if not _is_default(value, defaults[name])
    ]
    return f"{model_class.__name__}({', '.join(arguments)})"


def _is_default(value: Any, default: Any) -> bool:
    if value is default:
        return True
    # An array compares entry by entry, and so does not give True itself.
    return isinstance(default, str | int | float | tuple) and (value == default) is True


def _format_value(value: Any) -> str:
    """Show a small value or a model in full, a function by its name, and anything large as "given"."""
    is_model = hasattr(value, "get_params") and not isinstance(value, type)
    are_names = isinstance(value, list) and all(isinstance(name, str) for name in value)
    if value is None or np.isscalar(value) or is_model or (are_names and len(value) <= _MAX_NAMES_SHOWN):
        return repr(value)
    return getattr(value, "__name__", "given")
