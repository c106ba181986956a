"""Turn the text of ``--model``, a name and perhaps some parameters, into a model."""

import inspect
import json
from typing import Any

from bipartite_rec.communities import Communities
from bipartite_rec.errors import UsageError, require_choice
from bipartite_rec.recommenders import MODELS, RACD, Recommender

MODEL_HELP = f"{', '.join(MODELS)}; arguments follow a colon, as in rp3beta:beta=0.4,half_life=10"


def parse_models(texts: list[str], communities_path: str | None) -> list[Recommender]:
    """Return a model for each text such as "rp3beta:beta=0.4". Each RACD gets the saved communities."""
    models = [_parse_model(text) for text in texts]
    if communities_path is None:
        return models
    if not any(isinstance(model, RACD) for model in models):
        raise UsageError("--communities goes with --model racd.")
    communities = Communities.load(communities_path)
    return [
        model.with_parameters(communities=communities) if isinstance(model, RACD) else model
        for model in models
    ]


def _parse_model(text: str) -> Recommender:
    name, _, assignments = text.partition(":")
    require_choice("--model", name.lower(), MODELS)
    model_class = MODELS[name.lower()]
    parameters = {}
    for assignment in assignments.split(","):
        if assignment:
            parameter, _, value = assignment.partition("=")
            # Commas part the arguments, so the names of attributes are joined by plus signs.
            parameters[parameter] = value.split("+") if parameter == "attributes" else _parse_value(value)

    signature = inspect.signature(model_class)
    try:
        signature.bind(**parameters)
    except TypeError as error:
        accepted = ", ".join(signature.parameters) or "no arguments"
        raise UsageError(
            f"--model {text}: {error}. It takes {accepted}, written as {name}:NAME=VALUE,..."
        ) from None
    return model_class(**parameters)


def _parse_value(text: str) -> Any:
    """Read a parameter as None, or as JSON such as a number. Anything else stays text."""
    if text == "None":
        return None
    try:
        return json.loads(text)
    except ValueError:
        return text
