"""Projections, communities, recommendations and pictures for user-item graphs, on NetworkX."""

import lazy_loader

__version__ = "0.3.0"

# The public names are those of __init__.pyi. Each is imported when it is first used.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
