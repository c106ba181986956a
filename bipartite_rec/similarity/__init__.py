"""How alike two users, or two items, are. `similar`, `path`, the models and the maps all ask here."""

from bipartite_rec.similarity.embedding import embed
from bipartite_rec.similarity.lists import similar
from bipartite_rec.similarity.paths import path
from bipartite_rec.similarity.scores import Similarity

__all__ = ["Similarity", "embed", "path", "similar"]
