"""The NetworkX backend "bipartite_rec". Every ``import networkx`` runs this file, so it imports nothing."""

FUNCTIONS = (
    "projected_graph",
    "weighted_projected_graph",
    "collaboration_weighted_projected_graph",
    "overlap_weighted_projected_graph",
    "latapy_clustering",
    "bipartite_average_clustering",
    "robins_alexander_clustering",
    "butterflies",
    "node_redundancy",
    "bipartite_degree_centrality",
    "bipartite_closeness_centrality",
    "bipartite_betweenness_centrality",
    "birank",
    "closeness_centrality",
    "betweenness_centrality",
    "core_number",
)


def info() -> dict[str, object]:
    """Return the description of this backend, which NetworkX adds to the docstrings of `FUNCTIONS`."""
    return {
        "backend_name": "bipartite_rec",
        "project": "bipartite-rec",
        "package": "bipartite_rec",
        "short_summary": "Compiled, parallel kernels for undirected bipartite graphs.",
        "functions": {name: {} for name in FUNCTIONS},
    }
