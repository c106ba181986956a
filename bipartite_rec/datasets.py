"""Example data: `southern_women` is built in, `movielens` is downloaded, and `planted` is generated."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Literal, overload

import networkx as nx
import pandas as pd

from bipartite_rec.communities.planted import planted
from bipartite_rec.errors import DownloadError, require_choice, require_number
from bipartite_rec.graph import Biadjacency
from bipartite_rec.io.frames import from_frame
from bipartite_rec.settings import settings

__all__ = ["movielens", "planted", "southern_women"]

MOVIELENS_URL = "https://files.grouplens.org/datasets/movielens/"
MOVIELENS = {
    "100k": "sha256:50d2a982c66986937beb9ffb3aa76efe955bf3d5c6b761f4e3a7cd717c6a3229",
    "1m": "sha256:a6898adb50b9ca05aa231689da44c217cb524e7ebd39d264c56e2832f2c54e20",
    "latest-small": "sha256:696d65a3dfceac7c45750ad32df2c259311949efec81f0f144fdfb91ebc9e436",
    "25m": "sha256:8b21cfb7eb1706b4ec0aac894368d90acf26ebdfb6aced3ebd4ad5bd1eb9c6aa",
    "32m": "md5:d472be332d4daa821edc399621853b57",
}
_FOLDER_VARIABLE = "BIPARTITE_REC_DATA"


@overload
def movielens(
    name: str = ..., *, min_rating: float | None = ..., as_graph: Literal[True] = ...
) -> nx.Graph: ...
@overload
def movielens(
    name: str = ..., *, min_rating: float | None = ..., as_graph: Literal[False]
) -> Biadjacency: ...
def movielens(
    name: str = "100k", *, min_rating: float | None = 3, as_graph: bool = True
) -> nx.Graph | Biadjacency:
    """Download a MovieLens data set once, and load it with its titles and genres.

    The files are kept in your cache folder, or in the folder that the environment variable
    ``BIPARTITE_REC_DATA`` names. If that folder already holds ml-100k/ or ml-100k.zip, nothing is downloaded.
    GroupLens allows research use with a citation, and no commercial use without permission.

    Parameters
    ----------
    name : {"100k", "1m", "latest-small", "25m", "32m"}, default "100k"
        The edition.
    min_rating : float or None, default 3
        The lowest rating that counts as a link. None keeps all ratings.
    as_graph : bool, default True
        False returns a `Biadjacency`. Use that for the two largest editions.

    Returns
    -------
    networkx.Graph or Biadjacency
        The users and the movies, with a rating and a time on each link.

    See Also
    --------
    read_graph : Read a file as a NetworkX graph.
    datasets.southern_women : Load a small example graph.

    References
    ----------
    F. M. Harper and J. A. Konstan (2015). The MovieLens datasets: history and context.
    ACM Transactions on Interactive Intelligent Systems 5(4), 19.

    Examples
    --------
    >>> import bipartite_rec as br
    >>> br.datasets.movielens("100k", as_graph=False)  # doctest: +SKIP
    <Biadjacency: 943 users, 1,682 items, 82,520 links>
    """
    require_choice("name", name, MOVIELENS)
    require_choice("as_graph", as_graph, (True, False))
    if min_rating is not None:
        require_number("min_rating", min_rating)
    B = Biadjacency.read(_local_copy(name), min_rating=min_rating)
    return B.to_graph() if as_graph else B


def _local_copy(name: str) -> Path:
    import pooch

    folder = Path(os.environ.get(_FOLDER_VARIABLE) or pooch.os_cache("bipartite-rec")).expanduser()
    archive = f"ml-{name}.zip"
    for copy in (folder / f"ml-{name}", folder / archive):
        if copy.exists():
            return copy
    by_hand = (
        f"Get {MOVIELENS_URL}{archive} yourself and put it, or the folder ml-{name} from it, in {folder}; "
        f"or set {_FOLDER_VARIABLE} to a folder that holds it."
    )
    cache = pooch.create(folder, MOVIELENS_URL, registry={archive: MOVIELENS[name]}, retry_if_failed=2)
    try:
        return Path(cache.fetch(archive, progressbar=settings.progress))
    except OSError as error:
        raise DownloadError(
            f"Cannot download MovieLens {name} ({type(error).__name__}): this machine may be offline, the "
            f"folder read-only, or GroupLens's site down or its certificate lapsed. {by_hand}"
        ) from error
    except ValueError as error:
        raise DownloadError(
            f"The download of MovieLens {name} has the wrong checksum: it was damaged on the way, "
            f"or GroupLens has changed the file. {by_hand}"
        ) from error


def southern_women() -> nx.Graph:
    """Load the classic small bipartite network: which of 14 social events each of 18 women attended.

    Returns
    -------
    networkx.Graph
        The women are the users, and the events are the items.

    See Also
    --------
    datasets.movielens : Download movie ratings.
    datasets.planted : Generate a graph with known communities.

    References
    ----------
    A. Davis, B. B. Gardner and M. R. Gardner (1941). Deep South. University of Chicago Press.

    Examples
    --------
    >>> import bipartite_rec as br
    >>> G = br.datasets.southern_women()
    >>> G.number_of_edges(), G.degree("user:Evelyn Jefferson")
    (89, 8)
    """
    G = nx.davis_southern_women_graph()
    return from_frame(pd.DataFrame(list(G.edges(G.graph["top"])), columns=["user", "item"]))


def __dir__() -> list[str]:
    return __all__
