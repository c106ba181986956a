import numpy as np
import pandas as pd
import pytest

import bipartite_rec as br

DAY = 86400
A, B, C, D, E = (range(start, start + 40) for start in range(0, 200, 40))
B1 = B[:26]
B2 = B[26:]
STORY = [[A, B, C], [A, B, C, D], [A, B, D, E], [A, B1, B2, D, E], [A, B, D, E]]


def history(seed, stray=0.01):
    """D is born; C dies as E is born; B splits, and merges again. Stray links reach any item, live or not."""
    rng = np.random.default_rng(seed)
    frames = []
    for period, groups in enumerate(STORY):
        density = np.zeros((200, 200))
        for group in groups:
            density[group] = stray
            density[np.ix_(group, group)] = 0.08 * (len(group) < 40) + 0.1
        # A pair is one link, with one time, so each period has pairs of its own.
        free = np.random.default_rng(99).integers(5, size=(200, 200)) == period
        users, items = np.nonzero(free & (rng.random(density.shape) < 9 * density / (1 + (density == stray))))
        times = 1_600_000_000 + 90 * DAY * period + rng.integers(0, 2, len(users)) * 80 * DAY
        frames.append(pd.DataFrame({"user": users, "item": items, "time": times}))
    return br.Biadjacency.from_frame(pd.concat(frames))


@pytest.mark.parametrize("seed", range(3))
def test_numbers_last_through_births_a_death_a_split_and_a_merger(seed, caplog):
    table = br.track(history(seed), seed=seed)
    assert list(table) == ["period", "node", "community"]
    assert table["period"].unique().tolist() == list(
        pd.date_range("2020-09-13 12:26:40", periods=5, freq="90D")
    )
    numbers = [
        [rows["community"][rows["node"].isin([f"user:{u}" for u in group])].mode()[0] for group in groups]
        for groups, (_, rows) in zip(STORY, table.groupby("period"), strict=True)
    ]
    a, b, c = numbers[0]
    d = numbers[1][3]
    e = numbers[2][3]
    b2 = numbers[3][2]
    assert numbers == [[a, b, c], [a, b, c, d], [a, b, d, e], [a, b, b2, d, e], [a, b, d, e]]
    assert len({a, b, c, d, e, b2}) == 6
    assert not caplog.records


def test_in_noise_few_numbers_last_and_it_says_so(caplog):
    periods = br.track(br.randomize(history(0), seed=1)).groupby("community")["period"].nunique()
    assert (periods > 1).mean() < 0.1
    assert "In 5 of 5 periods the communities do not beat chance: 2020-09-13" in caplog.text


def test_a_graph_gives_the_same_table_and_empty_periods_are_passed_over():
    B = history(0)
    pd.testing.assert_frame_equal(br.track(B.to_graph(), "60D"), table := br.track(B, "60D"))
    assert table["period"].nunique() == 8


def test_it_needs_times_and_a_period():
    with pytest.raises(br.DataError, match="time"):
        br.track(br.datasets.southern_women())
    with pytest.raises(ValueError, match="every"):
        br.track(history(0), "soon")
