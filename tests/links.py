"""A graph's links in a form that tests can compare with plain values."""


def links(G, *attributes):
    """Each link as (user id, item id, *attributes), from a graph of ours or a Biadjacency."""
    G = G.to_graph() if hasattr(G, "to_graph") else G
    return {
        (user_id, G.nodes[item]["item_id"], *(values.get(name) for name in attributes))
        for user, user_id in G.nodes(data="user_id")
        if user_id is not None
        for item, values in G[user].items()
    }


def same(G, H):
    """Whether two graphs have the same nodes, in one order, and the same edges and attributes."""
    return list(G.nodes(data=True)) == list(H.nodes(data=True)) and G.adj == H.adj
