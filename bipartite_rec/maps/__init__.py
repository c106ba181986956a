"""A map of one side of a graph: its nodes, their neighbors and their positions. Nothing here draws."""

from bipartite_rec.maps.map import Map
from bipartite_rec.maps.source import MapSource

__all__ = ["Map", "MapSource"]
