"""Reading the networks of KONECT, whose first line says what their weights mean."""

from dataclasses import replace

from bipartite_rec.errors import DataError
from bipartite_rec.graph.biadjacency import Biadjacency, rules_of
from bipartite_rec.graph.rules import Rules
from bipartite_rec.io.formats.edge_lists import open_link_table
from bipartite_rec.io.links import choose_columns, table_links
from bipartite_rec.io.options import FileOptions
from bipartite_rec.io.source import Source, as_utf8

_MAX_KONECT_COMMENT_BYTES = 100
# In KONECT's networks of these types, the weights of a repeated pair do not add up.
_KONECT_RATING_TYPES = ("weighted", "multiweighted", "rating", "multirating")
_KONECT_WEIGHT_POSITION = 2
# In a signed network, a pair is a link if its weight is above 0.
_MIN_POSITIVE_WEIGHT = 1e-100


def read_konect(source: Source, options: FileOptions) -> Biadjacency:
    """Read the columns user, item, weight and time, under a comment that gives the network's type."""
    structure, weight_type = _konect_type(source, options.encoding)
    if structure in ("sym", "asym"):
        raise DataError(f"{source.name} is a one-mode network: it is marked {structure!r}, not 'bip'.")
    table = open_link_table(source, replace(options, sep=options.sep or " "), may_be_matrix=False)
    roles = choose_columns(table, options, positions_are_certain=True)
    if weight_type == "dynamic" and len(table.names) > _KONECT_WEIGHT_POSITION:
        # A weight of 1 adds a link, and -1 takes it away again, which does not make it a dislike.
        B = table_links(table, roles | {"sign": _KONECT_WEIGHT_POSITION}, options)
        return replace(B, disliked=None, occurrences=None)

    adds_up = structure == "bip" and weight_type not in _KONECT_RATING_TYPES and options.rating is not False
    options_of_type = replace(options, repeats=options.repeats or ("sum" if adds_up else "last"))
    if weight_type.endswith("signed") and "rating" in roles:
        min_rating = max(options.min_rating or 0, _MIN_POSITIVE_WEIGHT)
        options_of_type = replace(options_of_type, min_rating=min_rating)
    B = table_links(table, roles, options_of_type)
    # Without a column of weights, the sums count each pair's rows. They are kept only if some pair repeats.
    are_row_counts = adds_up and "rating" not in roles and not options.repeats
    if are_row_counts and B.occurrences is None:
        link_values = {name: values for name, values in B.link_values.items() if name != "rating"}
        rules = Rules(time=rules_of(B).time)
        return replace(B, link_values=link_values, graph_attributes=rules.as_attributes())
    return B


def _konect_type(source: Source, encoding: str | None) -> tuple[str, str]:
    """Return the two words of a first line such as "% bip unweighted", with "" for one that is lacking."""
    start = as_utf8(source, encoding)[:_MAX_KONECT_COMMENT_BYTES].decode(errors="ignore")
    words = start.split("\n")[0].removeprefix("%").split()
    structure = words[0] if words else ""
    weight_type = words[1] if len(words) > 1 else ""
    return structure, weight_type
