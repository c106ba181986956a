"""The profile against SciPy, and the traits and notes that come from it."""

import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import bipartite_rec as br
from bipartite_rec.communities.network import network_of
from bipartite_rec.communities.result import found_on
from bipartite_rec.graph import Nodes
from tests.strategies import link_matrices, rated_matrices


def two_blocks(users=10, items=30, **user_attributes):
    """Two communities of the same size. Each attribute lists a value for each user."""
    G = br.Biadjacency.from_scipy(np.kron(np.eye(2), np.ones((users, items)))).to_graph()
    for name, values in user_attributes.items():
        for user, value in enumerate(values):
            G.nodes[f"user:{user}"][name] = value
    return G


def has_value(cells, value):
    """Tell of each cell whether it has the value of a profile's row, which may be a band of whole numbers."""
    if not isinstance(value, str) or not pd.api.types.is_numeric_dtype(cells):
        return cells.map(lambda cell: str(value) in str(cell).split("|"))
    if value.startswith("up to"):
        return cells <= int(value.split()[-1])
    if value.endswith("and over"):
        return cells >= int(value.split()[0])
    return cells.between(int(value.split("–")[0]), int(value.split("–")[-1]))


def assert_equals_scipy(groups, profile):
    nodes = groups.to_frame()[groups.degrees > 0]
    p_values = []
    for row in profile.to_dict("records"):
        of_side = nodes[nodes["side"] == row["side"]]
        cells = pd.Series(Nodes(groups.sides).attribute(row["attribute"])[of_side.index]).infer_objects()
        has = has_value(cells, row["value"]).to_numpy(bool)
        inside = (of_side["community"] == row["community"]).to_numpy()
        table = [[np.sum(a & b) for b in (has, ~has)] for a in (inside, ~inside)]
        assert row["count"] == table[0][0]
        shares = (has[inside].mean(), has.mean(), has[inside].mean() / has.mean())
        assert (row["share"], row["expected"], row["lift"]) == pytest.approx(shares)
        p_values.append(stats.fisher_exact(table).pvalue)
    np.testing.assert_allclose(profile["q"], stats.false_discovery_control(p_values), rtol=1e-8)


@given(A=link_matrices(20), seed=st.integers(0, 1000))
def test_small_profiles_equal_scipy(A, seed):
    rng = np.random.default_rng(seed)
    G = br.Biadjacency.from_scipy(A).to_graph()
    for node in G:
        G.nodes[node]["kind"] = "|".join(rng.choice(list("abc"), rng.integers(1, 4)))
        G.nodes[node]["size"] = int(rng.integers(40))
    groups = br.leiden(G)
    assert_equals_scipy(groups, groups.profile("kind", "size"))


def test_age_and_occupation_mark_the_communities_of_movielens(ml100k):
    groups = br.leiden(ml100k)
    profile = groups.profile()
    assert " ".join(profile) == "community side attribute value count share expected lift q"
    assert set(profile["attribute"]) == {"age", "gender", "occupation", "genres", "year"}
    assert_equals_scipy(groups, profile)
    assert {"age", "occupation"} <= set(profile["attribute"][profile["q"] < 0.001])
    band_shares = profile.query("attribute == 'age' and community == 0")["expected"]
    assert band_shares.tolist() == pytest.approx([0.2] * 5, abs=0.03)
    assert "occupation student" in " ".join(groups.summary()["user_traits"])


def test_party_marks_the_communities_of_the_senate(shared_data):
    folder = shared_data / "senate116"
    votes = br.Biadjacency.read(folder / "votes.csv.gz", user="icpsr", item="rollnumber", rating="cast_code")
    yeas = br.annotate(br.subset(votes, where={"cast_code": 1}), users=folder / "members.csv")
    marks = br.leiden(yeas).profile("party_code").query("lift > 1 and q < 1e-10")
    assert sorted(marks["value"]) == [100, 200] and marks["community"].is_unique


def test_shuffled_attributes_mark_nothing(ml100k):
    groups = br.leiden(ml100k)
    people = pd.DataFrame(ml100k.user_side.attributes)
    n_runs_with_a_finding = 0
    for seed in range(100):
        shuffled = people.sample(frac=1, random_state=seed).assign(user=ml100k.users.to_numpy())
        profile = groups.on(br.annotate(ml100k, users=shuffled)).profile(*people)
        n_runs_with_a_finding += (profile["q"] < 0.05).any()
    assert n_runs_with_a_finding <= 5


def test_traits_are_significant_rows_of_the_profile_with_the_highest_lift_first(ml100k):
    groups = br.leiden(ml100k)
    genres = groups.profile().query("attribute == 'genres'").set_index(["community", "value"])
    traits = groups.traits(20).query("kind == 'genre'")
    rows = genres.loc[list(zip(traits["community"], traits["trait"], strict=True))]
    assert (rows["q"] < 0.01).all() and rows["share"].tolist() == traits["share"].tolist()
    assert rows["lift"].groupby("community").is_monotonic_decreasing.all()
    assert len(rows) >= len(genres.query("q < 0.001 and lift >= 1.2")) >= 8
    for (number, genre), share in rows["share"].items():
        assert (genre in groups.notes(20)[number]) == (share >= 0.1)


def test_random_labels_have_no_traits(ml100k):
    network = network_of(ml100k)
    for seed in range(10):
        labels = np.random.default_rng(seed).integers(6, size=len(ml100k.nodes))
        assert not any(found_on(network, labels).notes())


def test_neighboring_bands_are_joined_and_the_extremes_of_users_stay_untold():
    groups = br.leiden(two_blocks(50, age=range(100)))
    assert groups.profile()["value"][:5].tolist() == ["up to 19", "20–39", "40–59", "60–79", "80 and over"]
    assert groups.notes() == ["more users with age up to 39", "more users with age 60 and over"]


def test_dates_are_cut_into_bands():
    days = [datetime.date(2020, 1, 1) + datetime.timedelta(day) for day in range(20)]
    assert br.leiden(two_blocks(joined=days)).profile()["value"][1] == "2020-01-05 to 2020-01-08"


@pytest.mark.parametrize(("count", "note"), [(4, ""), (5, "more users with job spy")])
def test_no_community_is_described_by_what_fewer_than_five_users_have(count, note):
    G = br.Biadjacency.from_scipy(np.repeat(np.eye(2), [5, 500], axis=0)).to_graph()
    G.add_nodes_from([f"user:{user}" for user in range(count)], job="spy")
    groups = br.leiden(G)
    assert groups.profile()["q"].max() < 1e-6
    assert groups.notes() == ["", note]
    assert ("spy" in groups._repr_html_()) == bool(note)


def test_ids_and_titles_are_left_out_unless_named():
    emails = [f"{user}@example.org" for user in range(20)]
    groups = br.leiden(two_blocks(email=emails, imdbId=range(20), title=["x"] * 20, paid=[True] * 20))
    assert set(groups.profile()["attribute"]) == {"paid"}
    assert len(groups.profile("user:email")) == 40
    with pytest.raises(br.DataError, match=r"no attribute 'item:email'\. They have .*'email'"):
        groups.profile("item:email")
    assert br.leiden(two_blocks()).profile().empty


def test_an_empty_text_in_a_list_is_no_genre():
    G = two_blocks()
    for item in range(60):
        G.nodes[f"item:{item}"]["genres"] = ["Drama"] if item < 30 else [""]
    assert br.leiden(G).traits()["trait"].tolist() == ["Drama"]


@given(A=rated_matrices(), weight=st.sampled_from([None, "rating"]))
def test_shares_follow_their_definition(A, weight):
    G = br.Biadjacency.from_scipy(A).to_graph()
    groups = br.leiden(G, weight=weight)
    shares = pd.concat([groups.shares("users"), groups.shares()])
    assert shares.index.tolist() == [node for node in groups.nodes if G.degree[node]]
    assert shares.columns.tolist() == sorted(set(groups.labels[groups.degrees > 0]))
    for (node, number), share in shares.stack().items():
        inside = sum(link.get(weight, 1) for other, link in G[node].items() if other in groups[number])
        assert share == pytest.approx(inside / G.degree(node, weight))


def test_shares_need_the_graph():
    groups = br.leiden(br.project(two_blocks()))
    assert groups.shares().max(axis=1).tolist() == pytest.approx([1] * 60)
    with pytest.raises(br.DataError, match=r"groups\.on\(G\)\.shares"):
        br.leiden(two_blocks()).only("items").shares()


@pytest.mark.parametrize(
    ("values", "second_value"),
    [
        ([1.7e9 + 0.5 + step for step in range(20)], "1700000004.5–1700000007.5"),
        ([*range(19), "?"], "4–7"),
        ([Decimal(step) / 3 for step in range(20)], "1.33–2.33"),
        ([[("a", [2])], "\ud800"] * 10, "?"),
    ],
)
def test_odd_values(values, second_value):
    groups = br.leiden(two_blocks(odd=values))
    assert groups.profile()["value"][1] == second_value
    assert len(groups.summary()) == 2


def test_a_year_of_users_is_an_attribute_like_any_other():
    assert br.leiden(two_blocks(50, year=range(1900, 2000))).notes()[0] == "more users with year up to 1939"
