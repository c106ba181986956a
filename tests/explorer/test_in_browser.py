"""The saved page, offline, on a desktop and on a phone."""

import re
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from matplotlib.path import Path
from playwright.sync_api import expect

import bipartite_rec as br
from tests.browser import SCREENS, opened, settle, spot_of, titles_under
from tests.explorer.pages import contents_of, lists_of
from tests.figures import AWKWARD, ODD, awkward, movies


@pytest.fixture(scope="module")
def saved(film_page, tmp_path_factory):
    film_page.save(path := tmp_path_factory.mktemp("explorer") / "map.html")
    return path


@pytest.fixture(params=SCREENS)
def screen(request):
    return request.param


@pytest.fixture
def page(browser, saved, screen):
    with opened(browser, saved, screen) as page:
        settle(page)
        yield page


def title(node):
    side = movies().item_side
    return side.titles[side.locate(node)]


def view(page):
    settle(page)
    return page.evaluate("(({x, y, zoom}) => [x, y, zoom])(explorer.camera)")


def press(page, screen, x, y):
    (page.touchscreen.tap if screen == "phone" else page.mouse.click)(x, y)


def drag(page, screen, *paths):
    """Move a finger along each path, or the mouse along the only one."""
    if screen == "desktop":
        page.mouse.move(*paths[0][0])
        page.mouse.down()
        for point in paths[0][1:]:
            page.mouse.move(*point)
        return page.mouse.up()
    touches = page.context.new_cdp_session(page)
    for step, points in enumerate(zip(*paths, strict=True)):
        fingers = [{"x": x, "y": y, "id": finger} for finger, (x, y) in enumerate(points)]
        kind = "touchMove" if step else "touchStart"
        touches.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
    return touches.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def middle(page):
    box = page.locator("#map").bounding_box()
    return np.array([box["x"] + box["width"] / 2, box["y"] + box["height"] / 2])


def find(page, query):
    page.fill("#search", query)
    page.press("#search", "Enter")


def test_search(page):
    first = {
        "persona": "Persona (1966)",
        "300": "300 (2007)",
        "wall-e": "WALL·E (2008)",
        "schindlers list": "Schindler's List (1993)",
        "the MATRIX": "Matrix, The (1999)",
        "godfather, the": "Godfather, The (1972)",
        "amelie": "Amelie (Fabuleux destin d'Amélie Poulain, Le) (2001)",
        "leon professional": "Léon: The Professional (a.k.a. The Professional) (Léon) (1994)",
        "l'avventura": "Avventura, L' (Adventure, The) (1960)",
        "et the extra": "E.T. the Extra-Terrestrial (1982)",
        "crash 1996": "Crash (1996)",
        "608": "Fargo (1996)",
    }
    for query, expected in first.items():
        page.fill("#search", query)
        assert page.locator("#matches .title").first.inner_text() == expected
    page.fill("#search", "no such film")
    expect(page.locator("#count")).to_have_text("Nothing on this map matches.")

    page.locator("#surface").press("/")
    page.keyboard.type("toy story")
    expect(page.locator("#count")).to_contain_text(f"{page.locator('#matches li').count()} matches")
    second = page.locator("#matches .title").nth(1).inner_text()
    for key in ("ArrowDown", "ArrowDown", "ArrowUp", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("h2")).to_have_text(second)
    expect(page.locator("#results")).to_be_hidden()

    page.fill("#search", "star trek")
    page.get_by_text("Select all").click()
    page.wait_for_url(re.compile("search=star"))
    page.reload()
    expected = sum(
        "Star Trek" in str(name) for name in movies().item_side.titles[np.unique(movies().matrix.indices)]
    )
    expect(page.locator("h2")).to_have_text(f"{expected} selected")


def test_labels_and_discs_open_their_own_node(page, screen, film_page):
    for at in (0, 1, -1):
        page.goto(page.url.partition("#")[0] + "#")
        expect(page.locator("h2")).to_have_count(0)
        settle(page)
        label = page.locator("#labels .name").nth(at)
        node = film_page.nodes[int(label.get_attribute("data-node"))]
        box = label.bounding_box()
        assert label.inner_text().split()[-1] in title(node)
        press(page, screen, box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
        expect(page.locator("h2")).to_have_text(title(node))
        page.wait_for_url(re.compile(f"node={node.removeprefix('item:')}&"))

    find(page, "fargo")
    neighbors = list(lists_of(film_page)["item:608"])[:10]
    expect(titles_under(page, "Most similar")).to_have_text([title(node) for node in neighbors])
    expect(page.locator("code")).to_contain_text("br.similar(G, side='items', min_shared=2)")
    press(page, screen, *spot_of(page, neighbors[0].removeprefix("item:")))
    expect(page.locator("h2")).to_have_text(title(neighbors[0]))


def test_zooming_brings_in_labels_and_finer_communities(page, screen, film_page):
    tree = contents_of(film_page)["communities"]
    center = middle(page)

    def shown():
        settle(page)
        numbers = page.locator(".heading").evaluate_all("all => all.map(own => +own.dataset.community)")
        return {tree[number]["path"].count(".") for number in numbers}, set(
            page.locator(".name").all_inner_texts()
        )

    depths, names = shown()
    assert depths == {0}
    page.click("#zoom-in")
    assert view(page)[2] == pytest.approx(2)
    if screen == "phone":
        spread = np.outer([20, 30, 40], [1, 0])
        drag(page, screen, center - spread, center + spread)
    else:
        page.mouse.move(*center)
        page.mouse.wheel(0, -240)
    page.wait_for_function("explorer.camera.zoom > 3.5")
    finer, others = shown()
    assert 1 in finer and len(others - names) > 5

    before = spot_of(page, 608)
    drag(page, screen, [center, center + 20, center + 50])
    assert np.subtract(spot_of(page, 608), before) == pytest.approx([50, 50], abs=1)
    page.click("#show-all")
    page.click("#zoom-out")
    assert view(page)[2] == pytest.approx(0.5)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_a_community_shows_its_evidence_parts_and_members(page, film_levels, film_page):
    titles_under(page, "Communities").first.click()
    number = int(page.locator("nav button").last.inner_text().removeprefix("Community "))
    members = [node for node in film_page.nodes if node in film_levels[0][number]]
    expect(page.locator(".evidence")).to_contain_text("It beats chance.")
    page.get_by_text(f"25 of {len(members):,} shown").click()
    expect(titles_under(page, "Members")).to_have_text([title(node) for node in members[:100]])

    titles_under(page, "Parts").first.click()
    part = film_levels[1][int(page.locator("nav button").last.inner_text().removeprefix(f"{number}."))]
    expect(titles_under(page, "Members")).to_have_text([title(node) for node in members if node in part][:25])


def test_colors(page):
    def picture():
        settle(page)
        return page.evaluate("canvas.toDataURL()")

    pictures = {picture()}
    for name in ("year", "birank", "genres"):
        page.select_option("#coloring", name)
        pictures.add(picture())
    assert len(pictures) == 4
    page.locator("#key").get_by_text("Horror").click()
    side = movies().item_side
    for listed in titles_under(page, "Selected").all_inner_texts():
        assert "Horror" in side.attributes["genres"][side.locate(listed)]
    expect(page.locator("h2")).to_contain_text("Horror: ")


def test_the_basket_recommends_with_reasons_and_a_link_restores_all(page, film_page):
    for query in ("spirited away", "princess mononoke"):
        page.fill("#search", query)
        page.locator("#matches .like").first.click()
    page.press("#search", "Escape")
    page.click("#basket-tab")
    lists = lists_of(film_page)
    scores = Counter()
    for liked in ("item:5618", "item:3000"):
        scores.update(
            {node: value for node, value in lists[liked].items() if node not in ("item:5618", "item:3000")}
        )
    best = [node for node, _ in scores.most_common(15)]
    expect(titles_under(page, "Recommended")).to_have_text([title(node) for node in best])
    reason = page.locator("section[aria-label=Recommended] li small").first
    expect(reason).to_contain_text(f"Spirited Away ({lists['item:5618'][best[0]]:.2f})")
    settle(page)
    labelled = page.locator(".name").evaluate_all("all => all.map(own => +own.dataset.node)")
    assert set(best) & {film_page.nodes[node] for node in labelled}

    find(page, "persona")
    page.select_option("#coloring", "year")
    page.click("#zoom-out")
    before = view(page)
    page.wait_for_url(re.compile(f"color=year&view=.*_{before[2]:.2f}"[:-1]))
    page.reload()
    assert view(page) == pytest.approx(before, abs=1e-4)
    expect(page.locator("h2")).to_have_text("Persona (1966)")
    expect(page.locator("#coloring")).to_have_value("year")
    page.click("#basket-tab")
    expect(titles_under(page, "In the basket")).to_have_text([title(5618), title(3000)])


def test_the_lasso_takes_what_it_encloses(page, screen):
    corners = middle(page) + np.array([[-60, -50], [70, -40], [10, 0], [50, 60], [-40, 50]])
    spots = page.evaluate("JSON.parse(contents.textContent).ids.map(explorer.spotOf)")
    box = page.locator("#map").bounding_box()
    inside = Path(corners - [box["x"], box["y"]]).contains_points(spots).sum()
    page.click("#lasso")
    drag(page, screen, corners)
    heading = page.locator("h2").inner_text()
    assert int(heading.split()[0].replace(",", "")) == pytest.approx(inside, abs=1) and inside > 50
    page.wait_for_url(re.compile("lasso="))
    page.reload()
    expect(page.locator("h2")).to_have_text(heading)


def test_a_broken_address_is_passed_over(browser, saved):
    with opened(
        browser, saved, address="#node=nope&basket=%&community=x&category=9_z&color=y&view=1_NaN"
    ) as page:
        assert view(page)[2] == 1
        expect(titles_under(page, "Communities").first).to_be_visible()


def test_titles_stay_text_in_the_frame_that_jupyter_shows(browser, tmp_path):
    cell = br.plot.explore(awkward(), title="</title><i>", sides=("<b>", "</script>"))._repr_html_()
    (tmp_path / "cell.html").write_text(
        f'<meta charset="utf-8"><link rel="icon" href="data:,">{cell}', "utf-8"
    )
    with opened(browser, tmp_path / "cell.html") as page:
        settle(frame := page.frames[1])
        expect(page.locator("img")).to_be_hidden()
        assert sorted(frame.locator(".name").all_text_contents()) == sorted(AWKWARD)
        assert frame.locator("h1").text_content() == "</title><i>"
        for item, text in enumerate(AWKWARD):
            page.mouse.move(*spot_of(frame, item))
            expect(frame.locator("#tip")).to_have_text(text)


def test_other_scripts_and_a_map_of_users(browser, tmp_path):
    names = ["千と千尋の神隠し", "기생충", "Сталкер", "Røyksopp", "!!!", "किताब"]
    links = pd.DataFrame([(name, item) for name in names for item in "abc"], columns=["user", "item"])
    br.plot.explore(br.from_frame(links), onto="users").save(tmp_path / "map.html")
    with opened(browser, tmp_path / "map.html") as page:
        settle(page)
        expect(page.locator("#basket-tab")).to_be_hidden()
        for query, name in zip(["神隠し", "기생", "сталкер", "royksopp", "!!", "किताब"], names, strict=True):
            page.fill("#search", query)
            expect(page.locator("#matches .title")).to_have_text([name])


@pytest.mark.parametrize("name", ["one link", "no links", "one user", "complete"])
def test_odd_graphs_open(browser, tmp_path, name):
    explorer = br.plot.explore(br.Biadjacency.from_scipy(ODD[name]))
    explorer.save(tmp_path / "map.html")
    with opened(browser, tmp_path / "map.html") as page:
        assert np.isfinite(view(page)).all()
        find(page, "0")
        expect(page.locator("h2")).to_have_text(["item 0"] if explorer.nodes else [])


def test_back_returns_to_the_last_selection_and_keeps_the_basket(page):
    find(page, "fargo")
    page.wait_for_url(re.compile("node=608"))
    find(page, "spirited away")
    page.locator(".action").click()
    page.wait_for_url(re.compile("node=5618&basket=5618"))
    page.go_back()
    expect(page.locator("h2")).to_have_text("Fargo (1996)")
    expect(page.locator("#basket-size")).to_have_text("1")
    page.wait_for_url(re.compile("node=608&basket=5618"))

    # An address that is pasted brings its own basket.
    page.goto(page.url.partition("#")[0] + "#basket=1&basket=2")
    expect(page.locator("#basket-size")).to_have_text("2")


def test_the_selected_film_always_has_a_label(page, film_page):
    for node in film_page.nodes[:2000:100]:
        # From this far out, its neighbors' discs leave no room.
        page.goto(f"{page.url.partition('#')[0]}#node={node.removeprefix('item:')}&view=0_0_1")
        expect(page.locator("h2")).to_have_text(title(node))
        expect(page.locator(".name.picked")).to_have_attribute("data-node", str(film_page.nodes.index(node)))


def test_the_panel_has_all_of_a_films_genres_and_terms_are_explained(page):
    page.get_by_text("What do these terms mean?").click()
    expect(page.get_by_text("Modularity is the share")).to_be_visible()
    page.select_option("#coloring", "birank")
    expect(page.locator("#key")).to_contain_text("a kind of PageRank")
    page.select_option("#coloring", "genres")
    find(page, "toy story 1995")
    expect(page.locator("dl")).to_contain_text("Adventure, Animation, Children, Comedy, Fantasy")
