"""Projections, communities, recommendations and pictures for user-item data, on NetworkX.

The data is a bipartite graph: users on one side, items on the other, and a link where a user has an item.
Below are the names by task. In Jupyter, ``br.project?`` shows the help for one of them.

Load data
    `read_graph` reads a file, and `from_frame` a table. `datasets` has examples. `Biadjacency` holds large
    data as arrays. `annotate` adds attributes, and `read_basket` reads one person's list.
Select and look up
    `subset`, `core`, `merge`, `find`, `to_frame`
Find what is alike
    `similar`, `path`, `embed`
Project onto one side
    `project`, `projection_matrix`, `backbone`
Find communities
    `leiden`, `bsscd`, `hierarchy`, `consensus`, `louvain`, `track`. Score them with `modularity` and
    `compare`.
Measure, and test against chance
    `describe`, `measure`, `nestedness`, `significance`, `randomize`
Recommend
    Start with `NBI`. The most accurate are `GraphFilter` and, for data with times, `Forecast`. The others are
    `GRM`, `Trending`, `CF`, `RACD`, `HeatS`, `Hybrid`, `Diffusion`, `RP3Beta` and `PageRank`. All have the
    methods of `Recommender`.
Compare models
    `split`, `evaluate`, `cross_validate`, `tune`
Draw
    `plot` has the figures, such as `plot.projection` and `plot.communities`. `plot.explore` makes an
    interactive map, and `write_report` a whole report.
Save and set up
    `write_graph`, `write_table`, `load_model`, `configure`

Examples
--------
>>> import bipartite_rec as br
>>> G = br.datasets.southern_women()  # or br.read_graph("ratings.csv")
>>> events = br.project(G, onto="items", top_k=3)
>>> groups = br.leiden(G)
>>> ax = br.plot.projection(events, groups)
>>> model = br.NBI().fit(G)
>>> model.recommend("Flora Price", n=2, reasons=1)[["item", "reasons"]]
  item reasons
0   E8    [E9]
1  E12   [E11]
"""

import lazy_loader

__version__ = "0.3.0"

# The public names are those of __init__.pyi. Each is imported when it is first used.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
