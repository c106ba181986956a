"""What a model shows in Jupyter: what it does, whether it is fitted and on what, and what to call next."""

import numpy as np

from bipartite_rec import notebook_html
from bipartite_rec.graph import Biadjacency
from bipartite_rec.graph.biadjacency import size_in_words


def model_html(call: str, summary: str, B: Biadjacency | None, is_built_in: bool) -> str:
    """Return the display of the model that `call` makes. `B` is its data, or None if it is not fitted."""
    if B is None:
        state = "not fitted yet."
        steps = {"model.fit(G)": "learns from a graph, and returns the model."}
    else:
        state = f"fitted on {size_in_words(B)}."
        steps = _steps_after_fit(B, is_built_in)
    return (
        notebook_html.heading(call, state)
        + notebook_html.paragraph(summary)
        + notebook_html.next_steps(steps)
    )


def _steps_after_fit(B: Biadjacency, is_built_in: bool) -> dict[str, str]:
    """Return example calls, which name a user and an item that have links."""
    first_linked_row = np.flatnonzero(np.diff(B.matrix.indptr))[:1]
    user = repr(B.users[first_linked_row].tolist()[0])
    item = repr(B.items[B.matrix.indices[:1]].tolist()[0])
    steps = {
        f"model.recommend({user})": "lists the best items for one user.",
        "model.recommend_all()": "lists them for every user.",
    }
    if not is_built_in:
        return steps
    return steps | {
        f"model.recommend_for([{item}])": "lists them for a newcomer who likes these items.",
        f"model.explain({user}, {item})": "shows where a user's score for an item comes from.",
    }
