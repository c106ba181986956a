"""numba loops over arrays, and the runner that maps them over blocks. Nothing here knows a graph or an id.

numba's disk cache notices changes to a kernel's own file only, so a kernel calls no kernel of another file.
"""
