"""A title above an adjacency list or baskets is never taken for a user unasked."""

import pytest

import bipartite_rec as br
from tests.links import links, same

WORDS = "ann,tea,jam/bob,tea/cy,milk,jam/dee,milk"
NUMBERS = "1 10 20/2 10/3 30 20/4"


def read(write, text, **options):
    return br.read_graph(write(text.replace("/", "\n")), **options)


@pytest.mark.parametrize("format", ["adjlist", "baskets"])
@pytest.mark.parametrize(
    ("title", "lists"),
    [
        ("Sales", WORDS),
        ("Sales report,,/,,", WORDS),
        ("Sales, March 2024", WORDS),
        ("Sales/North/March,2024/", WORDS),
        ("Sales", NUMBERS),
        ("Top 10 sales/All branches", NUMBERS),
    ],
)
def test_a_title_is_a_question_that_header_settles(write, format, title, lists):
    text = f"{title}/{lists}"
    with pytest.raises(br.DataError, match="header=True or header=False"):
        read(write, text, format=format)
    expected = read(write, lists, format=format)
    assert same(read(write, text, format=format, header=True), expected)
    assert len(read(write, text, format=format, header=False)) > len(expected)


@pytest.mark.parametrize("heading", ["sep=,", "Sales/user,item 1,item 2", "sep=,/user,items"])
def test_a_usual_header_is_passed_over_with_its_title(write, heading):
    assert same(read(write, f"{heading}/{WORDS}", format="adjlist"), read(write, WORDS, format="adjlist"))


@pytest.mark.parametrize("first", ["tea", "tea/", "cocoa,figs", "cocoa/figs,tea/jam"])
def test_a_first_basket_like_the_others_is_data(write, first):
    G = read(write, f"{first}/{WORDS}", format="baskets")
    assert "item:" + first.replace(",", "/").split("/")[0] in G["user:0"]


def test_networkxs_list_is_refused_whatever_its_first_comment(write):
    text = "#script.py/# GMT Mon Jan  1 00:00:00 2024/# /ann tea/bob tea/tea"
    with pytest.raises(br.DataError, match="does not keep the sides"):
        read(write, text, format="adjlist")


def test_the_padding_of_short_lists_is_a_question(write):
    path = write("7,8,9\n7,NULL,NULL\n")
    with pytest.raises(br.DataError, match="drop_missing=True"):
        br.read_graph(path, format="baskets")
    assert links(br.read_graph(path, format="baskets", drop_missing=True)) == {(0, 7), (0, 8), (0, 9), (1, 7)}


@pytest.mark.parametrize(
    "text", ["a,b/c,d/item1,item2/e,f", "item1,item2/item1,item3", "item1,item2/item3,item4/item5"]
)
def test_a_basket_that_looks_like_a_header_is_a_question(write, text):
    with pytest.raises(br.DataError, match="header=False"):
        read(write, text, format="baskets")


@pytest.mark.parametrize("text", ["tea,jam/milk/user,item/tea", "Sep/tea,jam/tea"])
def test_no_basket_is_lost_to_a_header(write, text):
    assert len(links(read(write, text, format="baskets"))) == len(text.replace("/", ",").split(","))


@pytest.mark.parametrize("format", ["adjlist", "baskets"])
@pytest.mark.parametrize("lists", [WORDS, NUMBERS])
def test_a_code_fence_is_passed_over(write, format, lists):
    assert same(read(write, f"```text/{lists}/```", format=format), read(write, lists, format=format))


@pytest.mark.parametrize("line", ["Total 5", "NULL 10/NULL 20"])
def test_a_total_or_a_placeholder_is_no_user_unasked(write, line):
    text = f"{NUMBERS}/{line}"
    with pytest.raises(br.DataError, match=r"line 5.*drop_missing=True"):
        read(write, text, format="adjlist")
    expected = read(write, NUMBERS, format="adjlist")
    assert same(read(write, text, format="adjlist", drop_missing=True), expected)
    assert len(read(write, text, format="adjlist", drop_missing=False)) > len(expected)
