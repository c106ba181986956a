"""What the technical terms mean, for readers of the report and the explorer who do not know the field."""

from bipartite_rec.display.wording import Sides

SHUFFLES = (
    "A search finds groups even in random data. So it is repeated on shuffles: copies of the data in which "
    "the links are reassigned at random, but everything keeps its number of links."
)
MODULARITY = (
    "Modularity is the share of the links that stay inside the communities, less the share that chance would "
    "put there. Barber's is its form for data with two sides."
)
RANKED_WEIGHTS = (
    "With ranked weights, a link counts by how large its weight is for its two ends, as a rank among all "
    "links. So a few huge weights cannot decide the test."
)
# What each measure that may color a map means.
MEASURE_MEANINGS = {
    "degree": "The number of links.",
    "core": "The core number: high in the densest part of the graph.",
    "birank": "BiRank, a kind of PageRank: high for those with many links to others that rank high.",
    "participation": "0 if all links go to one community, and near 1 if they go to many alike.",
    "within_z": "Links inside its own community, in standard deviations above that community's mean.",
}


def community_meaning(sides: Sides) -> str:
    """Return the sentence that says what a community is."""
    return f"A community is a group of {sides[0]} with the {sides[1]} that they are mostly linked to."
