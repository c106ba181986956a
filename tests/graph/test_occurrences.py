"""A graph remembers the rows that it was read from: its periods, merges and splits are those of the rows."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure

import bipartite_rec as br
from tests.links import links, same

DAY = 86_400
ROW = st.tuples(st.integers(0, 2), st.sampled_from("wxyz"), st.integers(1, 5), st.integers(0, 9))
LOG = st.lists(ROW, min_size=1, max_size=20)
OPTIONS = st.fixed_dictionaries(
    {"repeats": st.sampled_from([None, "sum", "mean", "count"]), "min_rating": st.sampled_from([None, 2, 4])}
)
TIME = st.integers(0, 10)
quick = settings(max_examples=60, deadline=None, derandomize=True)


def graph(rows, value="rating", **options):
    return br.from_frame(pd.DataFrame(rows, columns=["user", "item", value, "time"]), **options)


def identical(G, H):
    return same(G, H) and G.graph == H.graph


def by_definition(rows, repeats, min_rating):
    """Return the links, each with its rating and time, and the disliked pairs."""
    rows_by_pair = {}
    for user, item, rating, time in sorted(rows, key=lambda row: row[3]):
        rows_by_pair.setdefault((user, item), []).append((rating, time))
    liked = set()
    disliked = set()
    for pair, occurrences in rows_by_pair.items():
        ratings = [rating for rating, _ in occurrences]
        choices = {None: ratings[-1], "sum": sum(ratings), "mean": np.mean(ratings), "count": len(ratings)}
        if min_rating is None or choices[repeats] >= min_rating:
            liked.add((*pair, choices[repeats], occurrences[-1][1]))
        else:
            disliked.add(pair)
    return liked, disliked


def contents(G):
    table = br.to_frame(G, occurrences=True)
    disliked = table.loc[table["disliked"], ["user", "item"]]
    return links(G, "rating", "time"), set(disliked.itertuples(index=False, name=None))


@quick
@given(LOG, OPTIONS)
def test_links_and_dislikes_follow_their_definition_and_no_row_is_lost(rows, options):
    G = graph(rows, **options)
    assert contents(G) == by_definition(rows, **options)
    table = br.to_frame(G, occurrences=True)
    expected = [(u, i, 1 if options["repeats"] == "count" else r, t) for u, i, r, t in rows]
    assert sorted(table.iloc[:, :4].itertuples(index=False, name=None)) == sorted(expected)


@quick
@given(LOG, OPTIONS, TIME, TIME)
def test_a_period_is_the_graph_of_its_rows(rows, options, since, length):
    chosen = [row for row in rows if since <= row[3] < since + length]
    G = graph(rows, **options)
    if chosen:
        assert identical(br.subset(G, since=since, until=since + length), graph(chosen, **options))
    else:
        with pytest.raises(br.DataError, match="empty"):
            br.subset(G, since=since, until=since + length)


@quick
@given(LOG, OPTIONS, TIME, TIME)
def test_parts_merge_into_the_whole_in_any_order_and_also_if_they_overlap(rows, options, since, overlap):
    times = [row[3] for row in rows]
    assume(min(times) < since <= max(times))
    G = graph(rows, **options)
    later = br.subset(G, since=since)
    for earlier in (br.subset(G, until=since), br.subset(G, until=since + overlap)):
        assert identical(br.merge(earlier, later), G)
        assert identical(br.merge(later, earlier), G)


@quick
@given(LOG, LOG, OPTIONS)
def test_newer_rows_are_treated_as_the_older_were(old, new, options):
    assume(not {(u, i, t) for u, i, _, t in old} & {(u, i, t) for u, i, _, t in new})
    assert identical(br.merge(graph(old, **options), graph(new)), graph(old + new, **options))


@quick
@given(LOG, OPTIONS, TIME)
def test_a_split_at_a_cutoff_trains_on_the_earlier_rows_and_probes_only_new_pairs(rows, options, cutoff):
    earlier = [row for row in rows if row[3] < cutoff]
    new = [row for row in rows if row[:2] not in {earlier_row[:2] for earlier_row in earlier}]
    expected = [by_definition(part, **options) for part in (earlier, new)]
    assume(expected[0][0] and expected[1][0])
    G = graph(rows, **options)
    parts = br.split(G, cutoff=cutoff)
    assert [contents(part) for part in parts] == expected
    assert all(list(part) == list(G) for part in parts)


@quick
@given(LOG, OPTIONS, st.sampled_from(["last", "time"]))
def test_a_users_training_links_end_where_the_probe_begins(rows, options, by):
    rows = [(user, item, rating, time * 100 + n) for n, (user, item, rating, time) in enumerate(rows)]
    G = graph(rows, **options)
    assume(max(G.degree[f"user:{row[0]}"] for row in rows) > 1)
    train, probe = br.split(G, 0.5, by=by)
    first_time = {row[:2]: row[3] for row in sorted(rows, key=lambda row: -row[3])}
    cutoffs = {}
    for pair in links(probe):
        cutoffs[pair[0]] = min(first_time[pair], cutoffs.get(pair[0], np.inf))
    earlier = [row for row in rows if row[3] < cutoffs.get(row[0], np.inf)]
    assert contents(train) == by_definition(earlier, **options)
    assert not links(probe) & {row[:2] for row in earlier}
    assert {user for user, _ in links(probe)} <= {user for user, _ in links(train)}


@settings(quick, max_examples=25)
@given(LOG, OPTIONS)
def test_occurrences_and_rules_survive_graph_files(tmp_path_factory, rows, options):
    G = graph(rows, "plays", **options)
    folder = tmp_path_factory.mktemp("graphs")
    for name in ("g.graphml", "g.gexf"):
        br.write_graph(G, folder / name)
        assert identical(br.read_graph(folder / name), G)
    nx.write_gexf(G, folder / "plain.gexf")
    assert same(br.read_graph(folder / "plain.gexf"), G)


@quick
@given(LOG, OPTIONS)
def test_a_part_has_all_rows_of_its_pairs_and_none_of_other_links(rows, options):
    G = graph(rows, **options)
    assume(G.number_of_edges() > 1)
    whole = br.to_frame(G, occurrences=True)
    for part in (*br.split(G, 0.5), br.core(G), br.subset(G, users=[min(links(G))[0]])):
        table = br.to_frame(part, occurrences=True)
        pairs = table[["user", "item"]].drop_duplicates()
        assert table.to_numpy().tolist() == whole.merge(pairs).to_numpy().tolist()
        assert links(part) == {(row.user, row.item) for row in table.itertuples() if not row.disliked}


def test_data_without_repeats_or_dislikes_remembers_nothing():
    G = graph([(1, "x", 5, 0), (2, "x", 4, 1)])
    assert (G.graph, G.nodes["user:1"]) == ({}, {"bipartite": 0, "user_id": 1})


def test_an_edge_that_was_changed_by_hand_counts_as_it_stands():
    G = graph([(1, "x", 40, 0), (1, "x", 9, 5), (1, "y", 5, 0), (1, "y", 5, 5)], "plays", min_rating=3)
    G.remove_edge("user:1", "item:y")
    G["user:1"]["item:x"]["rating"] = 0.5
    assert contents(br.subset(G, since=0)) == ({(1, "x", 0.5, 5)}, set())


def test_another_edge_attribute_stays_with_its_link_in_a_period_and_in_a_merge():
    G = graph([(1, "x", 4, 0), (1, "x", 5, 5), (1, "y", 5, 5)])
    G["user:1"]["item:x"]["shop"] = "north"
    earlier = br.subset(G, until=5)
    assert earlier["user:1"]["item:x"] == {"rating": 4, "time": 0, "shop": "north"}
    assert same(br.merge(earlier, br.subset(G, since=5)), G)


def test_a_row_without_a_time_is_refused_in_a_period_unless_it_is_a_dislike():
    G = graph([(1, "x", 5, None), (1, "x", 5, 3)])
    with pytest.raises(br.DataError, match="needs a time on every row"):
        br.subset(G, since=1)
    G = graph([(1, "x", 1, None), (1, "x", 5, 3), (1, "y", 5, 9), (2, "x", 5, 9)], min_rating=3)
    assert identical(br.merge(br.subset(G, until=5), br.subset(G, since=5)), G)


def test_a_newer_verdict_without_a_time_wins():
    G = graph([(1, "x", 5, 7), (1, "y", 1, 7)], min_rating=3)
    newer = br.from_frame(pd.DataFrame({"user": 1, "item": ["x", "y"], "rating": [0.5, 4]}))
    assert contents(br.merge(G, newer)) == ({(1, "y", 4, None)}, {(1, "x")})


def test_amounts_without_times_always_add_up_unless_they_are_new_totals():
    G = br.from_frame(pd.DataFrame({"user": 1, "item": ["x", "x", "y", "y"], "plays": [39, 1, 2, 3]}))
    newer = br.from_frame(pd.DataFrame({"user": [1], "item": "x", "plays": 40}))
    assert links(br.merge(G, newer), "rating") == {(1, "x", 80), (1, "y", 5)}
    assert links(br.merge(G, newer, "last"), "rating") == {(1, "x", 40), (1, "y", 5)}


def test_a_new_total_is_the_rating_that_the_newer_graph_has():
    newer = graph([(1, "x", 50, 1), (1, "x", 60, 2)], "plays", repeats="last")
    assert links(br.merge(graph([(1, "x", 40, 0)], "plays"), newer, "last"), "rating") == {(1, "x", 60)}


@pytest.mark.parametrize("repeats", ["sum", "mean", "count"])
@pytest.mark.parametrize("older", [[(1, "x", 5, 0)], [(1, "x", 2, 0), (1, "x", 5, 1)]])
def test_the_rule_of_the_newer_graph_changes_no_rating_that_only_the_older_has(older, repeats):
    merged = br.merge(graph(older), graph([(1, "y", 1, 2)], repeats=repeats))
    assert links(merged, "rating") == {(1, "x", 5), (1, "y", 1)}


def test_the_parts_of_a_random_split_merge_into_the_same_links_and_dislikes():
    frame = pd.DataFrame({"user": 1, "item": ["x", "y", "y", "z"], "plays": [60, 70, 80, 200]})
    G = br.from_frame(frame, min_rating=100)
    train, probe = br.split(G, 0.5)
    assert contents(br.merge(train, probe)) == contents(br.merge(probe, train)) == contents(G)


def test_two_tables_without_rows_merge_into_a_graph_without_nodes():
    assert len(br.merge(graph([]), graph([]))) == 0


def test_a_node_whose_id_differs_between_the_graphs_is_refused_until_it_has_the_same():
    G = graph([(1, "x", 5, 0)])
    G.add_node("item:y", bipartite=1)
    newer = graph([(1, "y", 4, 1)])
    with pytest.raises(br.DataError, match=r"'item:y' has another id .* 'item_id'"):
        br.merge(G, newer)
    G.nodes["item:y"]["item_id"] = "y"
    assert links(br.merge(G, newer)) == {(1, "x"), (1, "y")}


def test_repeated_values_of_an_unknown_kind_are_a_question_unless_they_are_on_a_rating_scale():
    rows = [(1, "x", 40, 0), (1, "x", 1, 1)]
    with pytest.raises(br.DataError, match=r"'Units Sold'.*repeats='sum'"):
        graph(rows, "Units Sold", rating="Units Sold")
    parts = [graph([row], "Units Sold", rating="Units Sold") for row in rows]
    with pytest.raises(br.DataError, match="repeats='sum'"):
        br.merge(*parts)
    assert links(br.merge(*parts, "sum"), "rating") == {(1, "x", 41)}
    assert links(graph(rows, "score"), "rating") == {(1, "x", 1)}
    assert links(graph([(1, "x", 4.5, 0), rows[1]], "Note", rating="Note"), "rating") == {(1, "x", 1)}


@pytest.mark.parametrize("convert", [lambda G: G, br.Biadjacency.from_graph])
def test_the_ratings_go_by_the_name_of_their_column_too(convert):
    G = convert(graph([(1, "x", 40, 0), (1, "y", 2, 1), (2, "y", 7, 1), (2, "z", 1, 1)], "plays"))
    tables = [br.NBI(weight=name).fit(G).recommend_all() for name in ("rating", "plays")]
    pd.testing.assert_frame_equal(*tables)
    assert br.leiden(G, weight="plays").modularity == br.leiden(G, weight="rating").modularity
    assert links(br.subset(G, where={"plays": 40})) == {(1, "x")}
    assert br.plot.degrees(G, weight="rating", ax=Figure().add_subplot()).get_xlabel() == "Sum of plays, s"
    assert br.to_frame(br.randomize(G, weight="plays", null="counts"))["rating"].sum() == 50


@pytest.mark.parametrize("since", [2015, "2015", 201501, "201501", 20150101, 1420070400000, np.int64(2015)])
def test_a_bound_means_what_it_would_in_a_column(since):
    G = graph([(1, "x", 5, "2014-12-31"), (1, "y", 5, "2015-01-01")])
    assert links(br.subset(G, since=since)) == {(1, "y")}


def test_a_mistyped_date_is_no_number_of_seconds():
    with pytest.raises(br.UsageError, match="must be a date"):
        br.subset(graph([(1, "x", 5, "2015-01-01")]), since=20151301)


def test_years_and_steps_in_a_graph_made_by_hand_compare_with_a_bound():
    G = graph([(1, "x", 5, 0), (1, "y", 5, 3000)])
    assert links(br.subset(G, since=2019)) == {(1, "y")}
    nx.set_edge_attributes(G, {("user:1", "item:x"): 2018, ("user:1", "item:y"): 2021}, "time")
    assert links(br.subset(G, since=2019), "time") == {(1, "y", 2021)}
    assert len(links(br.subset(G, since=2015))) == 2


def test_the_order_of_the_rows_can_be_their_time_and_goes_on_in_a_merge(tmp_path):
    (tmp_path / "a.adjlist").write_text("1 9 7 8\n2 8 9\n")
    G = br.read_graph(tmp_path / "a.adjlist", time="order")
    assert links(G, "time") == {(1, 9, 1), (1, 7, 2), (1, 8, 3), (2, 8, 1), (2, 9, 2)}
    assert identical(br.merge(br.subset(G, since=2), br.subset(G, until=2)), G)
    newer = br.from_frame(pd.DataFrame({"user": [2, 3], "item": [7, 7]}), time="order")
    assert links(br.merge(G, newer), "time") - links(G, "time") == {(2, 7, 3), (3, 7, 1)}
    named = pd.DataFrame({"user": 1, "item": [7, 8], "order": [20, 10]})
    assert links(br.from_frame(named, time="order"), "time") == {(1, 7, 20), (1, 8, 10)}


def test_numbered_rows_count_once_in_parts_that_overlap_and_go_on_from_any_part():
    G = br.from_frame(pd.DataFrame({"user": 1, "item": [7, 8, 9]}), time="order")
    assert identical(br.merge(br.subset(G, until=3), G), G)
    newer = br.from_frame(pd.DataFrame({"user": 1, "item": [5, 6]}), time="order")
    merged = br.merge(br.subset(G, since=2), newer)
    assert links(merged, "time") == {(1, 8, 2), (1, 9, 3), (1, 5, 4), (1, 6, 5)}


def test_a_konect_network_remembers_that_its_rows_are_numbered(tmp_path):
    (tmp_path / "a.konect").write_text("% bip unweighted\n1 1\n1 2\n2 2\n")
    assert br.read_graph(tmp_path / "a.konect", time="order").graph == {"time": "order"}


@pytest.mark.parametrize(
    ("every", "starts"),
    [
        ("1M", ["2023-11-01", "2024-01-01", "2024-02-01", "2024-03-01"]),
        ("1Q", ["2023-10-01", "2024-01-01"]),
        ("1Y", ["2023-01-01", "2024-01-01"]),
    ],
)
def test_a_link_is_in_every_calendar_period_in_which_it_occurred(every, starts):
    dates = ["2023-11-15", "2024-01-31", "2024-02-01", "2024-03-31"]
    table = br.track(graph([(user, item, 5, date) for date in dates for user, item in ("ax", "by")]), every)
    assert table.groupby("period").size().to_dict() == dict.fromkeys(map(pd.Timestamp, starts), 4)


def test_each_period_is_searched_with_its_own_amounts():
    def month(heavy_pairs, time):
        return [(u, i, 50 if u + i in heavy_pairs else 1, time) for u in "ab" for i in "xy"]

    G = graph(month(["ax", "by"], 0) + month(["ay", "bx"], 40 * DAY), "plays")
    table = br.track(G, "1M", weight="plays").pivot(index="period", columns="node", values="community")
    assert (table["user:a"] == table["item:x"]).tolist() == [True, False]


@pytest.mark.parametrize("is_saved", [False, True])
@pytest.mark.parametrize("value", ["rating", "plays"])
def test_an_update_equals_a_fit_on_all_rows(value, is_saved, tmp_path):
    rng = np.random.default_rng(0)
    rows = [(*rng.integers([0, 0, 1], [12, 15, 6]).tolist(), time) for time in range(300)]
    model = br.NBI(weight=value).fit(graph(rows[:200], value, min_rating=4))
    if is_saved:
        model.save(tmp_path / "m")
        model = br.load_model(tmp_path / "m")
    expected = br.NBI(weight=value).fit(graph(rows, value, min_rating=4)).recommend_all()
    # The newer export overlaps the older one.
    pd.testing.assert_frame_equal(model.update(graph(rows[150:], value)).recommend_all(), expected)


@pytest.mark.parametrize("model", [br.NBI(), br.Hybrid(), br.Trending()], ids=repr)
def test_an_update_without_rows_gives_the_same_model(model):
    model.fit(graph([(1, "x", 5, 0), (1, "y", 5, 1), (2, "y", 5, 2), (2, "z", 4, 3)]))
    pd.testing.assert_frame_equal(model.update(graph([])).recommend_all(), model.recommend_all())


@pytest.mark.parametrize(
    "damage", ['{"item": [1], "time": [1, 2]}', '{"item": ["x"], "time": ["a"]}', '{"item"']
)
def test_damaged_occurrences_are_refused(damage):
    G = graph([(1, "x", 5, 0)])
    G.nodes["user:1"]["occurrences"] = damage
    with pytest.raises(br.DataError, match=r"'occurrences' of .* is damaged"):
        br.subset(G, since=0)


def test_a_graph_without_rows_passes_its_rules_on():
    rows = [(1, "x", 1, 0), (1, "y", 5, 1)]
    assert identical(br.merge(graph([], min_rating=3), graph(rows)), graph(rows, min_rating=3))
