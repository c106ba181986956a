"""From what was typed to the objects that it names: data, models and a cluster."""

import inspect
import json
import logging
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import Any

from bipartite_rec import datasets
from bipartite_rec.cli.arguments import COLUMNS, in_terms_of_flags
from bipartite_rec.communities import Communities
from bipartite_rec.errors import require_choice
from bipartite_rec.graph import Biadjacency
from bipartite_rec.recommenders import MODELS, RACD, Recommender

_EDITIONS = {prefix + name: name for name in datasets.MOVIELENS for prefix in ("", "ml-", "movielens-")}


def say(arguments: Namespace, message: str) -> None:
    if not arguments.quiet:
        print(message, file=sys.stderr)


@contextmanager
def notes_shown(arguments: Namespace) -> Iterator[None]:
    """Show what the readers log once they have succeeded, so that an error stands alone."""
    logger, notes = logging.getLogger("bipartite_rec"), BufferingHandler(sys.maxsize)
    logger.addHandler(notes)
    try:
        yield
    finally:
        logger.removeHandler(notes)
    for note in notes.buffer:
        say(arguments, in_terms_of_flags(note.getMessage()))


def read(arguments: Namespace, data: str) -> Biadjacency:
    """Read a path, or else a data set by its name."""
    options = {role: getattr(arguments, f"{role}_column") for role in COLUMNS} | {
        "format": arguments.input_format
    }
    options |= {
        name: getattr(arguments, name)
        for name in ("min_rating", "titles", "sep", "encoding", "decimal", "dayfirst", "sheet")
    }
    options = {name: value for name, value in options.items() if value is not None}
    name = "" if Path(data).exists() else data.lower().replace("_", "-")
    with notes_shown(arguments):
        if name == "southern-women" and not options:
            B = Biadjacency.from_graph(datasets.southern_women())
        elif name in _EDITIONS and options.keys() <= {"min_rating"}:
            B = datasets.movielens(_EDITIONS[name], as_graph=False, **options)
        elif name in (*_EDITIONS, "southern-women"):
            raise ValueError(
                f"{data} is a named data set, which is read in its own way. Leave out {max(options)}=."
            )
        else:
            B = Biadjacency.read(data, **options)
    say(arguments, f"Read {len(B.users):,} users, {len(B.items):,} items and {B.matrix.nnz:,} links.")
    return B


def models(specifications: list[str], communities: str | None) -> list[Recommender]:
    """The models that texts such as "rp3beta:beta=0.4,half_life=10" describe."""
    made = [_model(text) for text in specifications]
    if communities is None:
        return made
    if not any(isinstance(model, RACD) for model in made):
        raise ValueError("--communities goes with --model racd.")
    found = Communities.load(communities)
    return [model.with_parameters(communities=found) if isinstance(model, RACD) else model for model in made]


def _model(text: str) -> Recommender:
    name, _, listed = text.partition(":")
    require_choice("--model", name.lower(), MODELS)
    values: dict[str, Any] = dict(pair.partition("=")[::2] for pair in listed.split(",") if pair)
    for key, value in values.items():
        with suppress(ValueError):
            values[key] = None if value == "None" else json.loads(value)
    model = MODELS[name.lower()]
    signature = inspect.signature(model)
    try:
        signature.bind(**values)
    except TypeError as error:
        takes = ", ".join(signature.parameters) or "no arguments"
        raise ValueError(
            f"--model {text}: {error}. It takes {takes}, written as {name}:NAME=VALUE,..."
        ) from None
    return model(**values)


@contextmanager
def cluster(address: str | None) -> Iterator[Any]:
    """A client of the Dask scheduler at `address`; None for this machine's threads."""
    if address is None:
        yield None
        return
    try:
        from distributed import Client
    except ImportError:
        raise ValueError("--scheduler needs Dask: install bipartite-rec with its extra [dask].") from None
    with Client(address, timeout=10) as client:
        yield client
