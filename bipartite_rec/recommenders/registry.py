"""Every model by its name, as the command line and model files know it."""

from __future__ import annotations

from bipartite_rec.files import PathLike
from bipartite_rec.recommenders.base import Recommender, restore
from bipartite_rec.recommenders.diffusion import NBI, Diffusion, HeatS, Hybrid, RP3Beta
from bipartite_rec.recommenders.filters.format_2 import LAYOUT_BY_MODEL
from bipartite_rec.recommenders.forecast import Forecast
from bipartite_rec.recommenders.graph_filter import GraphFilter
from bipartite_rec.recommenders.neighborhoods import CF
from bipartite_rec.recommenders.pagerank import PageRank
from bipartite_rec.recommenders.popularity import GRM, Trending
from bipartite_rec.recommenders.racd import RACD
from bipartite_rec.recommenders.storage import StoredModel, read_model

_CLASSES: tuple[type[Recommender], ...] = (
    GRM,
    Trending,
    CF,
    RACD,
    NBI,
    HeatS,
    Hybrid,
    Diffusion,
    RP3Beta,
    PageRank,
    GraphFilter,
    Forecast,
)
MODELS = {model.__name__.lower(): model for model in _CLASSES}


def load_model(path: PathLike) -> Recommender:
    """Read a saved model. Loading runs no code from the file.

    Parameters
    ----------
    path : str or path
        A file that `Recommender.save` wrote, in this release or an earlier one.

    Returns
    -------
    Recommender
        The fitted model, ready to recommend.

    See Also
    --------
    Recommender.save : Write a model to a file.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import bipartite_rec as br
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "model.npz")
    ...     br.Hybrid(lam=0.3).fit(br.datasets.southern_women()).save(path)
    ...     br.load_model(path)
    Hybrid(lam=0.3)
    """
    return read_model(path, _restored)


def _restored(stored: StoredModel) -> Recommender:
    model = MODELS[stored.model.lower()](**stored.parameters)
    learned = stored.learned
    if stored.model in LAYOUT_BY_MODEL and "paths" not in learned:
        learned = learned | LAYOUT_BY_MODEL[stored.model].to_learned()
    return restore(model, stored.graph, learned)
