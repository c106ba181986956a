import pytest

import bipartite_rec as br
from tests.browser import opened
from tests.figures import AWKWARD, ODD, awkward, movie_groups, movies

SPOT_OF = """title => {
    const node = data.title.indexOf(title);
    const [[left, right], [low, high]] = [map.layout.xaxis.range, map.layout.yaxis.range];
    const [across, down] = [(data.x[node] - left) / (right - left), (high - data.y[node]) / (high - low)];
    return [across * map.clientWidth, down * map.clientHeight];
}"""
SPAN = "map.layout.xaxis.range[1] - map.layout.xaxis.range[0]"


def test_search_click_zoom_and_pan(tmp_path):
    br.plot.explore(movies(), movie_groups(), max_nodes=400).save(tmp_path / "map.html")
    with opened(tmp_path / "map.html") as page:
        page.wait_for_selector("#labels span")
        whole = page.evaluate(SPAN)
        page.mouse.click(*page.evaluate(SPOT_OF, "Pulp Fiction (1994)"), delay=50)
        page.wait_for_selector("#details h2:text-is('Pulp Fiction (1994)')")

        page.fill("#search", "the MATRIX")
        page.press("#search", "Enter")
        page.wait_for_selector("#details h2:text-is('Matrix, The (1999)')")
        assert page.locator("#details button").count() == 10
        page.fill("#search", "amelie")
        assert "Amélie" in page.inner_text("#results")
        page.fill("#search", "no such film")
        assert "Nothing" in page.inner_text("#results")

        page.click("#reset")
        page.mouse.move(400, 400)
        page.mouse.wheel(0, -300)
        page.wait_for_function(f"{SPAN} < {0.95 * whole}")
        left = page.evaluate("map.layout.xaxis.range[0]")
        page.mouse.down()
        page.mouse.move(250, 400, steps=3)
        page.mouse.up()
        page.wait_for_function(f"map.layout.xaxis.range[0] > {left + 20}")
        page.wait_for_selector("#labels span")


def test_titles_stay_text_in_the_frame_that_jupyter_shows(tmp_path):
    frame = br.plot.explore(awkward(), title="</title><i>")._repr_html_()
    (tmp_path / "cell.html").write_text(
        f'<meta charset="utf-8"><link rel="icon" href="data:,">{frame}', "utf-8"
    )
    with opened(tmp_path / "cell.html") as page:
        inside = page.frame_locator("iframe")
        inside.locator("#labels span").first.wait_for()
        assert sorted(inside.locator("#labels span").all_text_contents()) == sorted(AWKWARD)
        assert inside.locator("h1").text_content() == "</title><i>"
        corner = page.locator("iframe").bounding_box()
        for title in AWKWARD:
            x, y = page.frames[1].evaluate(SPOT_OF, title)
            page.mouse.move(corner["x"] + x, corner["y"] + y, steps=2)
            page.frames[1].wait_for_function(
                "t => document.querySelector('.hovertext')?.textContent === t", arg=title
            )


@pytest.mark.parametrize("name", ["one link", "no links", "pairs"])
def test_odd_graphs_give_finite_positions(name):
    page = br.plot.explore(br.Biadjacency.from_scipy(ODD[name])).html
    assert "NaN" not in page.partition('id="data">')[2]
