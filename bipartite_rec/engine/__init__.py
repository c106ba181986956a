"""numba loops over arrays, and the runner that maps them over blocks. Nothing here knows a graph or an id."""
