"""The figure of a profile, and the users' traits in the other figures."""

import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.colors import to_hex

import bipartite_rec as br
from bipartite_rec.colors import RGB_OF_SHADE, own_shade
from tests.explorer.pages import contents_of
from tests.figures import AWKWARD, assert_clean, column, marks, movie_groups, smallest_type, texts, wording


def with_jobs(jobs):
    """Two communities of 30 users. The users have these jobs in turn, as far as there are any."""
    G = br.Biadjacency.from_scipy(np.kron(np.eye(2), np.ones((30, 120)))).to_graph()
    for user, job in enumerate(jobs):
        G.nodes[f"user:{user}"]["job"] = job
    return G


def test_a_significant_lift_is_filled_and_written_and_any_other_is_hollow():
    G = with_jobs(["baker"] * 20 + ["cook"] * 20 + ["smith"] * 20)
    ax = br.plot.profile(br.leiden(G), sides=("workers", "tools"))
    assert "Workers: job" in texts(ax)
    assert (texts(ax).count("2.0"), texts(ax).count("0.00"), texts(ax).count("1.0")) == (2, 2, 0)
    _, colors = marks(ax)
    assert [to_hex(color) for color in colors].count("#ffffff") == 2 and len(colors) == 6


def test_it_says_if_nothing_is_significant():
    assert (
        "No difference is significant" in br.plot.profile(br.leiden(with_jobs(["a", "b"] * 30))).get_label()
    )


def test_a_value_of_fewer_than_five_users_is_not_named():
    ax = br.plot.profile(br.leiden(with_jobs(["spy"] * 4 + ["cook"] * 56)))
    assert "spy" not in wording(ax) and "cook" in texts(ax)
    assert "No value can be shown" in br.plot.profile(br.leiden(with_jobs(["spy"] * 4))).get_label()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("inches", [None, (3.4, 2.8), (14, 3), (4, 10)])
def test_its_text_stays_clear(inches):
    many = br.datasets.planted(300, 250, 3000, communities=14)[0].to_graph()
    for number, node in enumerate(many):
        many.nodes[node]["remark"] = AWKWARD[number % len(AWKWARD)] * 5
    for groups in (movie_groups(), br.leiden(many)):
        ax = None if inches is None else plt.subplots(figsize=inches, layout="constrained")[1]
        assert_clean(br.plot.profile(groups, ax=ax))
    assert smallest_type(br.plot.profile(movie_groups(), ax=column())) >= 6


def test_it_asks_for_attributes_and_for_communities():
    groups = br.leiden(with_jobs([]))
    with pytest.raises(br.DataError, match="annotate"):
        br.plot.profile(groups)
    with pytest.raises(TypeError, match="Expected a Communities"):
        br.plot.profile(list(groups))


def test_the_other_figures_tell_the_users_traits():
    G = with_jobs(["baker"] * 30 + ["smith"] * 30)
    groups = br.leiden(G)
    for draw in (br.plot.communities, br.plot.matrix, br.plot.projection):
        assert "more folk with job baker" in texts(draw(G, groups, sides=("folk", "tools")))
    assert "job baker" in texts(br.plot.projection(G, groups, onto="users"))
    assert contents_of(br.plot.explore(G, groups))["communities"][0]["note"] == "more users with job baker"


def test_a_community_has_its_color_whichever_others_are_drawn():
    B, truth = br.datasets.planted(560, 560, 8000, communities=14, mixing=0.02)
    in_explorer = {
        entry["path"]: entry["color"] for entry in contents_of(br.plot.explore(B, truth))["communities"]
    }
    assert in_explorer == {str(number): to_hex(RGB_OF_SHADE[own_shade(number)]) for number in range(14)}
    _, colors = marks(br.plot.communities(B.to_graph().subgraph(truth[3] | truth[12]), truth))
    assert {to_hex(color) for color in colors} == {in_explorer["3"], in_explorer["12"]}


def test_roles_follow_the_weight():
    B = br.Biadjacency.from_scipy([[9, 9, 1, 0], [9, 7, 0, 0], [1, 0, 9, 9], [0, 0, 9, 5]])
    groups = br.leiden(B, weight="rating")
    for weight in ("rating", False):
        ax = br.plot.roles(B, groups, weight=weight)
        drawn = np.vstack([points.get_offsets() for points in ax.collections[:2]])
        table = br.measure(B, "participation", "within_z", communities=groups, weight=weight or None)
        assert sorted(drawn.tolist()) == sorted(table[["participation", "within_z"]].to_numpy().tolist())


def test_a_page_tells_no_trait_of_under_min_shared_users_and_no_other_attribute_of_items():
    G = with_jobs(["baker"] * 12)
    G.add_nodes_from([f"item:{item}" for item in range(120)], margin="high")
    for min_shared, note in ((12, "more users with job baker"), (13, "")):
        page = contents_of(br.plot.explore(G, br.leiden(G), min_shared=min_shared))
        assert page["communities"][0]["note"] == note
