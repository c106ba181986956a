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
