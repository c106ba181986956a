"""Models, as the command line names them."""

import inspect
import json
from contextlib import suppress
from typing import Any

from bipartite_rec.communities import Communities
from bipartite_rec.errors import UsageError, require_choice
from bipartite_rec.recommenders import MODELS, RACD, Recommender

MODEL_HELP = f"{', '.join(MODELS)}; arguments follow a colon, as in rp3beta:beta=0.4,half_life=10"


def models(specifications: list[str], communities: str | None) -> list[Recommender]:
    """The models that texts such as "rp3beta:beta=0.4,half_life=10" describe."""
    made = [_model(text) for text in specifications]
    if communities is None:
        return made
    if not any(isinstance(model, RACD) for model in made):
        raise UsageError("--communities goes with --model racd.")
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
        raise UsageError(
            f"--model {text}: {error}. It takes {takes}, written as {name}:NAME=VALUE,..."
        ) from None
    return model(**values)
