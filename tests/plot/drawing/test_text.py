import io
import logging

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bipartite_rec as br
from bipartite_rec.plot.drawing import fonts
from bipartite_rec.plot.drawing.text import paragraph, shorten_all, width_of
from tests.figures import assert_clean, wording

CJK = ["千と千尋の神隠し", "霸王别姬", "기생충"]
words = st.sampled_from(
    ["Harry Potter and the", "Star Wars:", "Episode", "I", "II", "Andrena.sp.", "1", "10"]
)


@given(
    st.lists(st.lists(words, min_size=1, max_size=5).map(" ".join), max_size=8, unique=True),
    st.integers(30, 150),
)
def test_distinct_names_stay_distinct_and_fit(names, room):
    short = shorten_all(names, room, 8)
    assert len(set(short)) == len(names)
    assert all(width_of(text, 8) <= room + 1 for text in short)
    assert all(text == name for text, name in zip(short, names, strict=True) if width_of(name, 8) <= room)


def test_names_that_begin_alike_keep_their_ends():
    names = ["Harry Potter and the Goblet of Fire", "Harry Potter and the Half-Blood Prince"]
    first, second = shorten_all(names, 100, 8)
    assert first.startswith("Harry") and "Goblet" in first and "Half" in second


def test_a_paragraph_without_gaps_is_broken_not_cut():
    assert "".join(paragraph("x" * 100, 120, 8, 9)).replace(" ", "") == "x" * 100


def draw_cjk_names():
    frame = pd.DataFrame([(0, 0), (0, 1), (1, 1), (1, 2)], columns=["user", "item"])
    G = br.from_frame(frame, titles=dict(enumerate(CJK)))
    for ax in (br.plot.bipartite(G), br.plot.degrees(G, sides=("人", "映画"))):
        for kind in ("png", "pdf"):
            ax.figure.savefig(io.BytesIO(), format=kind, dpi=50)
    ax = br.plot.matrix(G)
    assert_clean(ax)
    assert all(name in wording(ax) for name in CJK)


@pytest.mark.filterwarnings("error")
def test_an_installed_font_is_found_unasked(caplog):
    if not all(map(fonts._font_with, "".join(CJK))):
        pytest.skip("no font with Chinese, Japanese and Korean letters is installed")
    draw_cjk_names()
    assert not caplog.records


@pytest.mark.filterwarnings("error")
def test_an_emoji_that_no_font_has_is_left_out_and_the_letters_are_drawn(caplog, monkeypatch):
    font_with = fonts._font_with
    if not font_with("抹"):
        pytest.skip("no font with Japanese letters is installed")
    monkeypatch.setattr(fonts, "_font_with", lambda letter: None if letter in "🍵ༀ" else font_with(letter))
    pictures = []
    for name in ("🍵 抹茶ラテ", "抹茶ラテ"):
        ax = br.plot.bipartite(br.from_frame(pd.DataFrame({"user": ["ann"], "item": [name]})))
        ax.figure.savefig(png := io.BytesIO(), format="raw", dpi=50)
        pictures.append(png.getvalue())
    assert pictures[0] == pictures[1] and not caplog.records
    # A letter that no font has is a box, which must not take the place of the letters after it.
    assert fonts.families_for("ༀ抹")[1] == font_with("抹").name


def test_names_stay_whole_and_distinct_without_their_emoji(monkeypatch):
    monkeypatch.setattr(fonts, "_is_missing_emoji", lambda letter: letter in "🍵🥛👨👩👧")
    assert fonts.without_missing_emoji("👨\u200d👩\u200d👧 Family") == "Family"
    ax = br.plot.bipartite(br.from_frame(pd.DataFrame({"user": "ann", "item": ["🍵 Latte", "🥛 Latte"]})))
    assert {"Latte", "Latte 2"} <= {text.get_text() for text in ax.texts}


@pytest.mark.filterwarnings("error")
def test_without_a_font_one_message_says_what_to_install(caplog, monkeypatch):
    monkeypatch.setattr(fonts, "_font_with", lambda letter: None)
    fonts._warn_once_of_missing_letters.cache_clear()
    with caplog.at_level(logging.WARNING):
        draw_cjk_names()
    assert ["fonts-noto-cjk" in record.message for record in caplog.records] == [True]
