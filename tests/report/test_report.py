import html
import os
import re
from dataclasses import replace

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import bipartite_rec as br
from bipartite_rec.cli import main
from bipartite_rec.graph.biadjacency import select_links
from bipartite_rec.report import write_report
from bipartite_rec.report.data_facts import default_sides, facts
from bipartite_rec.report.findings import community_finding, model_finding
from bipartite_rec.report.models import comparison, samples
from bipartite_rec.report.structure import structure
from tests.browser import SCREENS, browser, opened, settle  # noqa: F401
from tests.figures import AWKWARD, ODD, awkward, movies

SIDES = ("users", "items")


def words(path):
    page = path.read_text("utf-8").partition("<iframe")[0].partition("<body>")[2]
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", page)).split())


def texts(table):
    return [[cell.text for cell in row] for row in table.rows]


def some_movies():
    return select_links(movies(), np.arange(movies().matrix.nnz) < 8000)


@pytest.fixture(scope="module")
def movie_report(tmp_path_factory):
    write_report(some_movies(), path := tmp_path_factory.mktemp("report") / "report.html", name="Movies")
    assert not plt.get_fignums()
    return path


@pytest.mark.parametrize("screen", SCREENS)
def test_the_report_opens_offline_and_can_be_read(browser, movie_report, screen):  # noqa: F811
    with opened(browser, movie_report, screen) as page:
        assert page.evaluate("[...document.images].map(image => image.naturalWidth > 500)") == [True] * 8
        assert "movies, with 8,000 links" in page.inner_text("header")
        assert "A rating of 3 or more counts as a link." in page.inner_text("#findings")
        assert page.locator("article li").count() == 24
        expect(page.locator("#models td", has_text="Forecast")).to_have_count(1)
        width = SCREENS[screen]["viewport"]["width"]
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.locator("td").evaluate_all("all => all.every(own => own.scrollWidth <= own.clientWidth)")

        page.click("#map-figure")
        assert page.locator("dialog img").bounding_box()["width"] >= 1000
        page.click("dialog button")

        page.locator("iframe").scroll_into_view_if_needed()
        settle(frame := page.frames[1])
        frame.fill("#search", "fargo")
        frame.press("#search", "Enter")
        page.wait_for_url(re.compile("#node=608&"))
        # Right after so long a scroll, Chromium would still send a click to the explorer's frame.
        page.press("nav a[href='#models']", "Enter")
        expect(page.locator("#models h2")).to_be_in_viewport()
        page.reload()
        expect(page.frame_locator("iframe").locator("h2")).to_have_text("Fargo (1996)")


def test_titles_and_names_stay_text(browser, tmp_path):  # noqa: F811
    name = "</title><script>alert(2)</script>"
    write_report(awkward(), tmp_path / "report.html", name=name, sides=("<i>", "<script>"), notes=[name])
    with opened(browser, tmp_path / "report.html") as page:
        assert page.inner_text("h1") == page.inner_text("#notes") == name
        assert set(AWKWARD) <= set(page.locator("#data td").all_inner_texts())
        assert page.locator("script").count() == 1


@pytest.mark.filterwarnings("error")
def test_the_command_takes_sides_and_a_weight_and_says_what_was_left_out(tmp_path, caplog):
    B = br.datasets.planted(60, 40, 500, communities=3)[0]
    rows, columns = B.matrix.nonzero()
    links = pd.DataFrame(
        {"user": rows, "item": [f"蜂 벌 はち {c}" for c in columns], "rating": 2 + columns % 3}
    )
    links.loc[:6, "rating"] = 1
    pd.concat([links, links.tail(3)]).to_csv(tmp_path / "web.csv", index=False)
    options = [
        "--sides",
        "plants",
        "pollinators",
        "--weight",
        "rating",
        "--min-rating",
        "2",
        "--threads",
        "2",
    ]
    threads = br.settings.settings.threads
    assert main(["report", str(tmp_path / "web.csv"), "-o", str(tmp_path / "r.html"), *options]) == 0
    br.configure(threads=threads, progress=False)
    said = words(tmp_path / "r.html")
    weighted = br.leiden(br.Biadjacency.read(tmp_path / "web.csv", min_rating=2), weight="rating")
    assert f"the ranked weights give Barber's modularity {weighted.evidence.verdict.observed:.3f}" in said
    for part in (
        "leaves out 7 pairs",
        "A rating of 2 or more counts as a link.",
        "Typical plants",
        "Typical pollinators",
        "99 shuffles",
        "a weaker test",
    ):
        assert part in said
    assert re.search(r"repeat\w* a pair: 3", said) and str(tmp_path) not in said
    assert not re.search(r"\b(users|items)\b", said)
    # CI installs a font for these names, which the figures must find unasked.
    assert "No installed font" not in caplog.text or not os.environ.get("CI")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["one link", "no links", "one user", "pairs"])
def test_odd_data(tmp_path, name):
    write_report(br.Biadjacency.from_scipy(ODD[name]), tmp_path / "report.html", name=name)
    said = words(tmp_path / "report.html")
    assert "nothing to recommend" in said and not re.search(r"\b(nan|inf)\b", said)


def test_the_tables_of_communities_hold_what_the_public_calls_give():
    B = movies()
    found, levels = structure(B, SIDES, None, 1), br.hierarchy(B, levels=2, seed=1)
    for table, level in zip(found.tables, levels, strict=True):
        summary = level.summary(2)
        for row in table.rows:
            own = summary.loc[int(row[0].text.rpartition(".")[2])]
            assert row[1].note == level.notes(2)[own.name]
            assert [cell.text for cell in row[3:6]] == [
                f"{own['items']:,}",
                f"{own['users']:,}",
                f"{own['inside']:.0%}",
            ]
            assert row[2].text.startswith("user ")
    assert found.tables[1].remark.startswith("The 12 largest of ")
    measured = br.measure(B, "degree", "participation", communities=levels[0]).query("side == 'item'")
    least = int(re.search(r"with (\d+) links", found.bridges[0].remark)[1])
    best = measured[measured["degree"] >= least].nlargest(1, "participation").iloc[0]
    assert texts(found.bridges[0])[0] == [best["title"], f"{best['degree']}", f"{best['participation']:.2f}"]


def test_shuffled_data_has_no_communities_or_bridges():
    found = structure(br.randomize(some_movies()), SIDES, None, 0)
    assert "No communities beat chance" in found.verdict and not found.tables and not found.bridges


def test_the_table_of_models_holds_what_evaluate_gives():
    B = br.Biadjacency.from_graph(br.datasets.southern_women())
    compared = comparison(B, SIDES, seed=3)
    expected = br.evaluate(
        {"GRM": br.GRM(), "best": getattr(br, compared.best)()}, *br.split(B, seed=3), at=[3]
    )
    gap = expected.compare("best", "ndcg@3").loc["GRM"]
    _, ndcg, interval, *_ = compared.table.rows[0]
    assert ndcg.text == f"{expected.table['ndcg@3']['GRM']:.3f}"
    assert interval[:2] == (f"{gap['difference']:+z.3f}", f"{gap['low']:+z.3f} to {gap['high']:+z.3f}")
    scores = [row[4] for row in compared.table.rows]
    assert {cell.text for cell in scores if cell.best} == {min(scores).text}
    assert "mostly chance" in compared.method


def test_times_that_order_nothing_are_not_used():
    B = br.Biadjacency.from_graph(br.datasets.southern_women())
    for times, model in ((np.arange(89.0), "Forecast"), (np.ones(89), "GraphFilter")):
        assert texts(comparison(replace(B, link_values={"time": times}), SIDES, 0).table)[-1][0] == model


def test_facts_and_samples():
    B = br.Biadjacency.from_scipy([[1, 0, 0, 0], [1, 1, 0, 0], [1, 1, 1, 0]])
    found = facts(B, SIDES, None)
    assert (
        found.headline["Share of all pairs that are linked"] == "50%"
        and "1 item, which is 25.0% of all items" in found.concentration
    )
    assert dict(texts(found.shape))["Butterflies"] == "1" and "out 1 item without" in found.links[1]
    assert [(sample.user, sample.recommended) for sample in samples(br.NBI().fit(B), B, SIDES)] == [
        ("user 1", ["item 2"]),
        ("user 0", ["item 1", "item 2"]),
    ]


def test_a_failure_leaves_the_old_file(tmp_path):
    (tmp_path / "report.html").write_text("old")
    with pytest.raises(ValueError, match="seed"):
        write_report(awkward(), tmp_path / "report.html", name="x", seed=-1)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_the_findings_hold_what_the_public_calls_give(movie_report):
    said = words(movie_report).partition("The map")[0]
    B = some_movies()
    summary = br.hierarchy(B, levels=1)[0].summary()
    largest = summary.query("evidence == 'beats chance'").iloc[0]
    assert f"Community {largest.name} has {largest['users']} users and {largest['items']:,} movies" in said
    table = comparison(B, SIDES, 0).evaluation.table.sort_values("ndcg@20", ascending=False)
    best, second = table["ndcg@20"].iloc[:2]
    assert f"{table.index[0]} did best" in said
    assert f"{best / second - 1:.1%} more than the runner-up, {table.index[1]}" in said


def test_every_filter_is_named(tmp_path):
    links = br.to_frame(br.datasets.planted(60, 40, 900, communities=3)[0])
    links["time"] = 2005 + np.arange(len(links)) % 10
    links["rating"] = 1 + np.arange(len(links)) % 3
    links.to_csv(tmp_path / "old.csv", index=False)
    links.head(3).to_csv(tmp_path / "new.csv", index=False)
    (tmp_path / "kept.txt").write_text("\n".join(map(str, range(50))))
    options = {
        "--since": "2006-01-01",
        "--until": "2014",
        "--core": "2,3",
        "--only": "rating=2|3",
        "--merge": str(tmp_path / "new.csv"),
        "--only-users": str(tmp_path / "kept.txt"),
    }
    typed = [word for option in options.items() for word in option]
    output = ["-o", str(tmp_path / "r.html"), "--name", "Votes", "--sides", "senators", "bills", "-q"]
    assert main(["report", str(tmp_path / "old.csv"), *typed, *output]) == 0
    said = words(tmp_path / "r.html")
    findings = said.partition("The map")[0]
    for part in (
        *options,
        "from 2006-01-01 on",
        "before 2014",
        "2 or 3",
        "kept.txt",
        "new.csv",
        "least 2 links",
    ):
        assert part in findings
    assert said.startswith("Votes") and str(tmp_path) not in said
    assert re.search(r"For senator \d", said) and not re.search(r"\b(user|item) \d", said)


def test_models_without_a_hit_are_not_ranked(tmp_path):
    write_report(br.Biadjacency.from_scipy(np.eye(40)), tmp_path / "report.html", name="Pairs")
    assert "too small to compare" in words(tmp_path / "report.html").partition("The map")[0]
    assert ' best"' not in (tmp_path / "report.html").read_text("utf-8").partition("<iframe")[0]


def test_only_movielens_is_said_to_have_movies(ml100k):
    assert default_sides(ml100k) == default_sides(movies()) == ("users", "movies")
    books = br.annotate(
        br.datasets.southern_women(), items=pd.DataFrame({"item": ["E1"], "genres": ["Crime"]})
    )
    assert default_sides(br.Biadjacency.from_graph(books)) == SIDES
    novels = {
        "item": ["E1", "E2"],
        "title": ["Dracula (1897)", "Emma (1815)"],
        "genres": ["Horror", "Romance"],
    }
    books = br.annotate(br.subset(books, items=novels["item"]), items=pd.DataFrame(novels))
    assert default_sides(br.Biadjacency.from_graph(books)) == SIDES


def test_tied_models_share_the_first_place_and_few_links_prove_nothing():
    models = {"GRM": br.GRM(), "NBI": br.NBI(), "Twin": br.NBI()}
    evaluation = br.evaluate(models, *br.split(br.datasets.southern_women(), probe=0.2), at=3)
    said = model_finding(evaluation, 3, SIDES, has_few_links=True)
    scores = evaluation.table["ndcg@3"]
    assert f"NBI and Twin did best, with {scores['NBI']:.3f}." in said
    assert f"items scores {scores['GRM']:.3f}." in said
    assert "mostly chance" in said and "too large to be chance" not in said


def test_small_communities_are_not_called_weak():
    blocks = br.Biadjacency.from_scipy(np.kron(np.eye(30), np.ones((2, 2))))
    said = community_finding(br.leiden(blocks), SIDES)
    assert "finds 30 communities. Of these, 30 are too small" in said and "weak" not in said


def test_negative_entries_are_not_said_to_be_links():
    assert facts(br.Biadjacency.from_scipy([[1, -1], [1, 1]]), SIDES, None).links[0].startswith("A positive")
