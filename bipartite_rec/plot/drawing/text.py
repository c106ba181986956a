"""Text that shows as typed, is measured before it is drawn, and keeps to that measure at any size and dpi.

The figures lay text out by `width_of`, and shorten or wrap what is too wide. `CanvasText` then draws a line
no wider than it was measured. A `max_width` is always in the same unit as the font `size`.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import lru_cache
from os.path import commonprefix
from typing import Any

from matplotlib.font_manager import FontProperties
from matplotlib.patheffects import Stroke
from matplotlib.text import Text
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Affine2D, Bbox

from bipartite_rec.plot.drawing.fonts import families_for, without_missing_emoji

POINTS_PER_INCH = 72
# Journals accept no smaller text than this.
MIN_FONT_POINTS = 6.0
# The height of a line, in multiples of the font size.
LINE_HEIGHT = 1.3
# Hinting changes the width of a text with the dpi, so every width is measured with this much to spare.
_HINTING_ALLOWANCE = 1.08
# A text that comes out too large all the same tries these shares of its font size in turn.
_SHRINK_FACTORS = (1, 0.96, 0.92, 0.87, 0.8, 0.7)
_MAX_LINE_LETTERS = 200
_MAX_PARAGRAPH_LETTERS = 5000
# These are stripped from before an ellipsis.
_SEPARATORS = " .,:;-·"
# This matches a short first word of a subtitle at the end of a text, as in "Star Trek: The".
_START_OF_SUBTITLE = re.compile(r"(:| -) \S{1,3}$")
# This matches the last word of a text, if it has up to six letters.
_SHORT_LAST_WORD = re.compile(r"(?<=[\s._-])[^\s._-]{1,6}$")


def width_of(text: str, size: float, bold: bool = False) -> float:
    """Return the width that one line of text needs, in the unit of `size`."""
    text = without_missing_emoji(text)
    font = FontProperties(family=families_for(text), size=1, weight="bold" if bold else "normal")
    return _unhinted_width(text, font) * size * _HINTING_ALLOWANCE


@lru_cache(maxsize=4096)
def _unhinted_width(text: str, font: FontProperties) -> float:
    if not text:
        return 0.0
    width, _, _ = text_to_path.get_text_width_height_descent(text, font, ismath=False)
    return width


def shorten(text: str, max_width: float, size: float, bold: bool = False) -> str:
    """Cut `text` to fit `max_width`, with an ellipsis. It is cut between words, unless that loses much."""
    prefix = _prefix_that_fits(text, max_width, size, bold)
    if prefix == text:
        return text
    whole_words, _, _ = text[: len(prefix) + 1].rpartition(" ")
    # The first word of a subtitle tells nothing on its own.
    whole_words = _START_OF_SUBTITLE.sub("", whole_words)
    if len(whole_words) > 0.7 * len(prefix):
        prefix = whole_words
    return prefix.rstrip(_SEPARATORS) + "…"


def _prefix_that_fits(text: str, max_width: float, size: float, bold: bool) -> str:
    """Return all of `text` if it fits, and else a start of it that leaves space for an ellipsis."""
    prefix = text[:_MAX_LINE_LETTERS]
    while prefix:
        width = width_of(prefix if prefix == text else prefix + "…", size, bold)
        if width <= max_width:
            break
        estimated_length = int(len(prefix) * max(max_width, 0) / width) + 1
        prefix = prefix[: min(len(prefix) - 1, estimated_length)]
    return prefix


def shorten_all(names: Sequence[str], max_width: float, size: float, bold: bool = False) -> list[str]:
    """Cut each name to fit `max_width`. Names that begin alike lose their middle, and so stay distinct."""
    names_by_short_name = defaultdict(list)
    for name in dict.fromkeys(names):
        names_by_short_name[shorten(name, max_width, size, bold)].append(name)

    short_names: dict[str, str] = {}
    for short_name, alike in names_by_short_name.items():
        shared_start = _shared_start(alike)
        if len(alike) > 1 and shared_start:
            short_names |= _cut_in_the_middle(alike, shared_start, max_width, size, bold)
        else:
            short_names |= dict.fromkeys(alike, short_name)
    short_names = _number_duplicates(short_names, max_width, size, bold)
    return [short_names[name] for name in names]


def _shared_start(names: list[str]) -> str:
    """Return the start that all names share, without the word in which they differ if that begins nearby."""
    shared = commonprefix(names)  # noqa: RUF071 (names, not paths)
    return _SHORT_LAST_WORD.sub("", shared)


def _cut_in_the_middle(
    names: list[str], shared_start: str, max_width: float, size: float, bold: bool
) -> dict[str, str]:
    """Return for each name a part of the start that they share, an ellipsis, and then its distinct end."""
    ends = [name[len(shared_start) :].strip() for name in names]
    widest_end = max(width_of(end, size, bold) for end in ends)
    start_width = max(max_width - widest_end, 0.4 * max_width)
    start = shorten(f"{shared_start}…", start_width, size, bold).rstrip(_SEPARATORS + "…") + "…"
    ends = shorten_all(ends, max_width - width_of(start, size, bold), size, bold)
    return {name: start + end for name, end in zip(names, ends, strict=True)}


def _number_duplicates(
    short_names: dict[str, str], max_width: float, size: float, bold: bool
) -> dict[str, str]:
    """Number the short names that are still equal: in the width of a few letters nothing else parts them."""
    # Names that differ only in emoji that cannot be drawn would look equal too.
    short_names = {name: without_missing_emoji(short_name) for name, short_name in short_names.items()}
    # The names that were not cut go first, so that they stay as they are.
    names = sorted(short_names, key=lambda name: short_names[name] != name)
    distinct_names = {}
    taken: set[str] = set()
    for name in names:
        short_name = short_names[name]
        number = 1
        while short_name in taken:
            number += 1
            suffix = f" {number}"
            short_name = shorten(name, max_width - width_of(suffix, size, bold), size, bold) + suffix
        distinct_names[name] = short_name
        taken.add(short_name)
    return distinct_names


def words_of(text: str) -> list[str]:
    """Split `text` at its spaces. An emoji that no font has is left out, even as a word of its own."""
    return [word for word in without_missing_emoji(text).split(" ") if word]


def wrap(
    parts: list[str], max_width: float, size: float, bold: bool = False, separator: str = " "
) -> list[str]:
    """Join `parts` into lines that fit `max_width`. A part that is wider than a line is shortened."""
    lines: list[str] = []
    for part in parts:
        if lines and width_of(lines[-1] + separator + part, size, bold) <= max_width:
            lines[-1] += separator + part
        else:
            lines.append(shorten(part, max_width, size, bold))
    return lines


def paragraph(text: str, max_width: float, size: float, max_lines: int, bold: bool = False) -> list[str]:
    """Wrap `text` into `max_lines` lines at most. A word that is wider than a line is broken."""
    parts = []
    for word in words_of(text[:_MAX_PARAGRAPH_LETTERS]):
        parts += _break_word(word, max_width, size, bold)
    lines = wrap(parts, max_width, size, bold)
    if len(lines) <= max_lines:
        return lines
    overflow = " ".join(lines[max_lines - 1 :])
    return [*lines[: max_lines - 1], shorten(overflow, max_width, size, bold)]


def _break_word(word: str, max_width: float, size: float, bold: bool) -> list[str]:
    """Return `word` in pieces that fit a line."""
    pieces = []
    while len(word) > 1:
        measured = word[:_MAX_LINE_LETTERS]
        width = width_of(measured, size, bold)
        if width <= max_width:
            break
        length = max(int(0.9 * len(measured) * max_width / width), 1)
        pieces.append(word[:length])
        word = word[length:]
    return [*pieces, word]


def in_two_lines(text: str, max_width: float, size: float, bold: bool = False) -> list[str]:
    """Return `text` in two lines of about equal length, or in one if it fits or has no space to break at."""
    spaces = [place for place, letter in enumerate(text) if letter == " "]
    if not spaces or width_of(text, size, bold) <= max_width:
        return [text]

    def cost_of_break(place: int) -> float:
        off_center = abs(place - len(text) / 2)
        starts_subtitle = text[place - 1] in ":-"
        return off_center - 4 if starts_subtitle else off_center

    best = min(spaces, key=cost_of_break)
    return [text[:best], text[best + 1 :]]


def show_literally(text: Text) -> None:
    """Show `text` as typed: in a font that has its letters, and without taking dollar signs for math."""
    text.set_text(without_missing_emoji(text.get_text()))
    text.update({"parse_math": False, "usetex": False, "fontfamily": families_for(text.get_text())})


def with_background(text: Text) -> Text:
    """Put a pale background behind a chart's `text`, so that it reads over marks."""
    text.set_bbox({"boxstyle": "round,pad=0.08", "facecolor": "white", "edgecolor": "none", "alpha": 0.7})
    return text


class _Halo(Stroke):
    """A white outline, stretched to the width that hinting has given its text."""

    def __init__(self, font_points: float, stretch: float) -> None:
        super().__init__(linewidth=0.26 * font_points, foreground="white", alpha=0.85)
        self._stretch = Affine2D().scale(stretch, 1)

    def draw_path(self, renderer: Any, gc: Any, tpath: Any, affine: Any, rgbFace: Any = None) -> None:
        super().draw_path(renderer, gc, tpath, self._stretch + affine, rgbFace)


class CanvasText(Text):
    """One line of text on a canvas, which scales with the canvas and never outgrows its measured width.

    `size` is in the canvas's units, and `scale()` returns the points that a unit takes at present.
    """

    def __init__(self, text: str, size: float, scale: Callable[[], float], *, bold: bool, halo: bool) -> None:
        super().__init__(0, 0, text, fontweight="bold" if bold else "normal")
        show_literally(self)
        self._size_in_units = size
        self._width_in_units = width_of(text, size, bold)
        self._has_halo = halo
        self._scale = scale
        self._font_points = size * scale()
        self.set_fontsize(self._font_points)

    def _fit_font(self, renderer: Any) -> None:
        """Set the font size for the present scale, and shrink it until the text keeps to its measure."""
        font = self.get_fontproperties()
        # This ratio is 1, unless someone has called `set_fontsize`, whose choice is then kept.
        enlargement = font.get_size() / self._font_points
        self._size_in_units *= enlargement
        self._width_in_units *= enlargement

        scale = self._scale()
        pixels_per_unit = scale * self.axes.figure.dpi / POINTS_PER_INCH  # type: ignore[union-attr]
        max_length = self._width_in_units * pixels_per_unit + 0.5
        max_thickness = self._size_in_units * LINE_HEIGHT * pixels_per_unit
        full_points = self._size_in_units * scale
        min_points = MIN_FONT_POINTS if full_points >= MIN_FONT_POINTS else 0
        for factor in _SHRINK_FACTORS:
            font.set_size(max(full_points * factor, min_points))
            length, thickness = super().get_window_extent(renderer).size
            if self.get_rotation():
                length, thickness = thickness, length
            if length <= max_length and thickness <= max_thickness:
                break
        self._font_points = font.get_size()

    def set_text(self, s: Any) -> None:
        super().set_text(without_missing_emoji(s) if isinstance(s, str) else s)
        # Matplotlib's constructor calls this too, before the text has a measure.
        if hasattr(self, "_width_in_units"):
            self.set_fontfamily(families_for(self.get_text()))
            is_bold = self.get_fontweight() == "bold"
            self._width_in_units = width_of(self.get_text(), self._size_in_units, is_bold)

    def get_window_extent(self, renderer: Any = None, dpi: float | None = None) -> Bbox:
        self._fit_font(renderer)
        return super().get_window_extent(renderer, dpi)

    def draw(self, renderer: Any) -> None:
        self._fit_font(renderer)
        if self._has_halo and self._width_in_units:
            self._draw_halo(renderer)
        super().draw(renderer)

    def _draw_halo(self, renderer: Any) -> None:
        """Draw the halo in a pass of its own, since text with a path effect is not text in a PDF."""
        unhinted_points = self._width_in_units / _HINTING_ALLOWANCE * self._font_points / self._size_in_units
        stretch = super().get_window_extent(renderer).width / renderer.points_to_pixels(unhinted_points)
        self.set_path_effects([_Halo(self._font_points, stretch)])
        super().draw(renderer)
        self.set_path_effects([])
