import zipfile

import pandas as pd
import pytest

import bipartite_rec as br

TITLES = {1: "Matrix, The (1999)", 2: "300 (2007)", 3: "Emma (1996)", 4: "Emma (1996)", 300: "Heat (1995)"}
G = br.from_frame(pd.DataFrame({"user": 1, "item": list(TITLES)}), titles=TITLES)


def test_a_letterboxd_export(write):
    rows = ["The Matrix,1999,u,4.5", "300,2006,u,", "Heat,1995,u,2", "Heat,1972,u,5", "Emma,1996,u,4"]
    path = write("Date,Name,Year,Letterboxd URI,Rating\n" + "".join(f"2024-01-01,{row}\n" for row in rows))
    liked, missing, exclude = br.read_basket(path, G)
    assert (liked, sorted(exclude)) == ([1, 2], [3, 4, 300])
    assert missing == ["Heat (1972)", "Emma (1996) [could be 3 (Emma (1996)), 4 (Emma (1996))]"]
    assert br.read_basket(path, G, min_rating=2).liked == [1, 2, 300]


@pytest.mark.parametrize(
    "text",
    [
        "Matrix, The\n\nheat\n",
        "1\n300\n",
        'title\n"Matrix, The (1999)"\nitem:300\n',
        "movieId;rating\n1;4\n300;3\n2;1\n",
        "Title,Your Rating\nThe Matrix,9\nHeat,6\n300,5\n",
        "List export\nDate,Name,URL\n2024,Best,u\n\nPosition,Name,Year\n1,The Matrix,1999\n2,Heat,\n",
    ],
)
def test_other_lists(write, text):
    assert br.read_basket(write(text), G)[:2] == ([1, 300], [])


def test_a_real_export(shared_data):
    B = br.Biadjacency.read(shared_data / "ml-latest-small")
    basket = br.read_basket(shared_data / "formats/letterboxd_ratings.csv", B)
    assert B.items[B.item_side.locate("Devil Wears Prada, The (2006)")] in basket.liked
    assert "Sound of Metal (2019)" in basket.missing
    assert sum(map(len, basket)) == 24


def test_an_empty_list_is_refused(write):
    with pytest.raises(br.DataError, match="empty"):
        br.read_basket(write("Name,Year\n"), G)


FILMS = {
    1: "Fargo (1996)",
    2: "Memento (2000)",
    3: "Heat (1995)",
    4: "Star Wars: Episode IV - A New Hope (1977)",
}
FILMS |= {5: "Star Wars: Episode V - The Empire Strikes Back (1980)", 6: "Dead Heat (1988)"}
CATALOG = br.from_frame(pd.DataFrame({"user": 1, "item": list(FILMS)}), titles=FILMS)
IMDB = "Const,Your Rating,Title,Title Type,Year/"
GOODREADS = "Book Id,Title,Author,My Rating,Average Rating,Exclusive Shelf/"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (IMDB + "tt1,9,Fargo,Movie,1996/tt2,8,Memento,Movie,2000", ([1, 2], [], [])),
        (IMDB + "tt1,4,Fargo,Movie,1996/tt2,5,Heat,TV Episode,1995", ([], ["Heat (1995)"], [1])),
        ("Name,Year,Rating/Fargo,1996,5/Film,1965,4/Heat,1995,1", ([1], ["Film (1965)"], [3])),
        ("Name,Notes/Fargo,fine/Film,Title/Heat,", ([1, 3], ["Film"], [])),
        (GOODREADS + "9,Fargo,A,0,4.1,read/8,Heat,B,0,3.9,to-read/7,Memento,C,1,4,read", ([1], [], [2])),
        ("Name,Year/Star Wars,1977/The Empire Strikes Back,1980/Heat,1988", ([4, 5], ["Heat (1988)"], [])),
        ("Fargo/Game, The (1997)/Heat (Crime, #1)", ([1, 3], ["Game, The (1997)"], [])),
        ("Star Wars, 1977/Fargo", ([4, 1], [], [])),
        ('My films//title/"Heat",/Fargo,', ([3, 1], [], [])),
    ],
)
def test_exports(write, text, expected):
    assert br.read_basket(write(text.replace("/", "\n")), CATALOG) == expected


def test_a_letterboxd_zip_gives_ratings_likes_and_what_was_watched(tmp_path):
    path = tmp_path / "export.zip"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("ratings.csv", "Name,Year,Rating\nHeat,1995,1\n")
        archive.writestr("watched.csv", "Name,Year\nHeat,1995\nFargo,1996\n")
        archive.writestr("likes/films.csv", "Name,Year\nMemento,2000\n")
        archive.writestr("watchlist.csv", "Name,Year\nDead Heat,1988\n")
    assert br.read_basket(path, CATALOG) == ([1, 2], [], [3])


def test_a_goodreads_export_is_no_graph_of_authors(write):
    with pytest.raises(br.DataError, match="read_basket"):
        br.read_graph(write(GOODREADS.replace("/", "\n") + "9,Fargo,A,0,4.1,read\n"))


@pytest.mark.parametrize(
    "text", ["Matrix,\xa0The\nHeat,\xa01995\n", 'Name,Year\n"Matrix,\xa0The",1999\nHeat,\n']
)
def test_a_no_break_space_is_a_space(write, text):
    assert br.read_basket(write(text), G) == ([1, 300], [], [])


def test_a_row_of_totals_does_not_change_the_scale(write):
    path = write("Name,Rating\nFargo,4\nMemento,5\nTotal,9\n")
    assert br.read_basket(path, CATALOG) == ([1, 2], ["Total"], [])
