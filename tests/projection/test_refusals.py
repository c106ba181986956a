"""A call that needs a bipartite graph tells a projection apart from a graph whose sides are not marked."""

import networkx as nx
import pandas as pd
import pytest

import bipartite_rec as br

G = br.datasets.southern_women()
GROUPS = br.leiden(G)
PROJECTIONS = {
    "directed": br.project(G),
    "matrix": br.projection_matrix(G, weighting="count"),
    "backbone without edges": br.backbone(G, model="disparity"),
    "NetworkX's": nx.bipartite.projected_graph(G, br.project(G)),
}
CALLS = {
    "measure": br.measure,
    "describe": br.describe,
    "nestedness": br.nestedness,
    "significance": br.significance,
    "randomize": br.randomize,
    "hierarchy": br.hierarchy,
    "bsscd": br.bsscd,
    "project": br.project,
    "similar": br.similar,
    "embed": br.embed,
    "core": lambda P: br.core(P, items=2),
    "subset": lambda P: br.subset(P, items=["E1"]),
    "merge": lambda P: br.merge(G, P),
    "split": br.split,
    "to_frame": br.to_frame,
    "annotate": lambda P: br.annotate(P, users=pd.DataFrame({"user": ["Flora Price"], "age": [30]})),
    "fit": lambda P: br.NBI().fit(P),
    "write_report": lambda P: br.write_report(P, "report.html", name="P"),
    "plot.communities": lambda P: br.plot.communities(P, GROUPS),
    "plot.matrix": br.plot.matrix,
    "plot.bipartite": br.plot.bipartite,
    "plot.roles": lambda P: br.plot.roles(P, GROUPS),
    "plot.degrees": br.plot.degrees,
}


@pytest.mark.parametrize("form", PROJECTIONS)
@pytest.mark.parametrize("call", CALLS)
def test_a_projection_is_called_one(call, form):
    with pytest.raises(br.DataError, match=r"is a projection.*of items.*plot\.projection.*nx\.") as error:
        CALLS[call](PROJECTIONS[form])
    assert "bipartite=0" not in str(error.value)


def test_a_matrix_must_become_a_graph_for_networkx():
    with pytest.raises(br.DataError, match=r"of users.*nx\.pagerank\(P\.to_graph\(\)\)"):
        br.measure(br.projection_matrix(G, "users"))


def test_a_graph_without_marks_is_told_to_set_them():
    with pytest.raises(br.DataError, match="Set bipartite=0"):
        br.measure(nx.path_graph(4))
