import html
import re

import matplotlib.pyplot as plt
import numpy as np
import pytest

import bipartite_rec as br
from bipartite_rec.report import write_report
from bipartite_rec.report.findings import comparison, facts, samples
from tests.browser import opened
from tests.figures import AWKWARD, ODD, awkward, movies


def test_the_movie_report_opens_offline_and_its_search_finds_a_movie(tmp_path):
    B = movies()
    # A part of the users keeps the test quick.
    B = B.select_links(np.arange(B.matrix.nnz) < 8000)
    write_report(B, tmp_path / "report.html", name="Movies")
    assert not plt.get_fignums()
    with opened(tmp_path / "report.html") as page:
        assert page.evaluate("[...document.images].map(image => image.naturalWidth > 500)") == [True] * 7
        assert "8,000" in page.inner_text("header") and page.locator("article li").count() == 24
        page.locator("iframe").scroll_into_view_if_needed()
        explorer = page.frame_locator("iframe")
        explorer.locator("#labels span").first.wait_for()
        explorer.locator("#search").fill("fargo")
        assert explorer.locator("#results button").first.inner_text().endswith("Fargo (1996)")


def test_titles_and_the_name_stay_text(tmp_path):
    write_report(awkward(), tmp_path / "report.html", name="</title><script>alert(2)</script>")
    with opened(tmp_path / "report.html") as page:
        assert page.inner_text("h1") == "</title><script>alert(2)</script>"
        assert set(AWKWARD) <= set(page.locator("#data td").all_inner_texts())
        assert page.locator("script").count() == 0


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["one link", "no links", "one user", "pairs"])
def test_odd_data(tmp_path, name):
    write_report(br.Biadjacency.from_scipy(ODD[name]), tmp_path / "report.html", name=name)
    page = (tmp_path / "report.html").read_text("utf-8").partition("<iframe")[0]
    words = html.unescape(re.sub(r"<[^>]*>", " ", page))
    assert "nothing to recommend" in words and not re.search(r"\bnan\b", words)


def test_the_table_holds_what_evaluate_gives():
    B = br.Biadjacency.from_graph(br.datasets.southern_women())
    expected = br.evaluate([br.NBI()], *br.split(B, seed=3), at=[3]).table.iloc[0]
    compared = comparison(B, seed=3)
    rows = {model: cells for model, _, cells in compared.rows}
    assert [text for text, _ in rows["NBI"][:2]] == [
        f"{expected[c]:.3f}" for c in ("ranking_score", "hitting_rate@3")
    ]
    scores = [cells[0] for cells in rows.values()]
    assert {text for text, best in scores if best} == {min(scores)[0]}
    assert "mostly chance" in compared.remarks


def test_facts_and_samples():
    B = br.Biadjacency.from_scipy([[1, 0, 0, 0], [1, 1, 0, 0], [1, 1, 1, 0]])
    assert (
        facts(B).headline["Density"] == "50%" and "1 item, the most popular 25.0%" in facts(B).concentration
    )
    assert [(s.user, s.recommended) for s in samples(B)] == [
        ("user 1", ["item 2"]),
        ("user 0", ["item 1", "item 2"]),
    ]


def test_a_failure_leaves_the_old_file(tmp_path):
    (tmp_path / "report.html").write_text("old")
    with pytest.raises(ValueError, match="seed"):
        write_report(awkward(), tmp_path / "report.html", name="x", seed=-1)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
