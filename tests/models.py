"""Every model, and data that all of them can be fitted on."""

from dataclasses import replace

import numpy as np
import pandas as pd

import bipartite_rec as br
from bipartite_rec.recommenders import MODELS

EVERY_MODEL = [model(0.5, 0.3) if model is br.Diffusion else model() for model in MODELS.values()]
EVERY_MODEL += [br.CF("jaccard", 2), br.PageRank(0.5, weight="time", half_life=3)]
TITLES = {1: "Matrix, The (1999)", 2: "Heat (1995)", 3: "Heat (1972)", 4: "Amélie (2001)", 5: "Up (2009)"}
DAY = 86400


def timed(A):
    """The links of a matrix, each on a day of one month."""
    B = br.Biadjacency.from_scipy(A)
    return replace(B, link_values={"time": np.random.default_rng(0).integers(1, 31, B.matrix.nnz) * DAY})


def film_ratings():
    table = {
        "user": [1, 1, 1, 2, 2, 2, 3, 3, 3, 4],
        "item": [1, 2, 5, 1, 3, 5, 2, 3, 4, 3],
        "rating": [5, 4, 1, 4, 5, 4, 3, 4, 5, 1],
        "time": DAY,
    }
    catalog = pd.DataFrame(TITLES.items(), columns=["item", "title"])
    catalog["genres"] = ["Action|Sci-Fi", "Action|Crime", "Drama", "Comedy|Romance", "Comedy"]
    return br.from_frame(pd.DataFrame(table), min_rating=3, titles=catalog)
