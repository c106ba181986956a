"""Text that shows as typed, is measured before it is drawn, and keeps to that measure at any size and dpi."""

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

from bipartite_rec.plot.drawing.fonts import families_for

SMALLEST_POINTS = 6.0  # what journals accept
LINE = 1.3  # the height of a line, in font sizes
_SLACK = 1.08  # room for hinting, which changes widths with the dpi
_LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}


def width_of(text: str, size: float, bold: bool = False) -> float:
    """The room that one line takes, in the units of `size`."""
    font = FontProperties(family=families_for(text), size=1, weight="bold" if bold else "normal")
    return _measure(text, font) * size * _SLACK


@lru_cache(maxsize=4096)
def _measure(text: str, font: FontProperties) -> float:
    return text_to_path.get_text_width_height_descent(text, font, ismath=False)[0] if text else 0.0


def shorten(text: str, room: float, size: float, bold: bool = False) -> str:
    """Cut `text` to fit `room`, at a word unless that wastes much of it."""
    cut = text[:200]
    while cut and (width := width_of(cut if cut == text else cut + "…", size, bold)) > room:
        cut = cut[: min(len(cut) - 1, int(len(cut) * max(room, 0) / width) + 1)]
    if cut == text:
        return text
    words = text[: len(cut) + 1].rpartition(" ")[0]
    words = re.sub(r"(:| -) \S{1,3}$", "", words)  # the first word of a subtitle tells nothing
    return (words if len(words) > 0.7 * len(cut) else cut).rstrip(" .,:;-·") + "…"


def shorten_all(names: Sequence[str], room: float, size: float, bold: bool = False) -> list[str]:
    """Cut each name to fit `room`. Names that begin alike lose their middle, so that they stay distinct."""
    alike = defaultdict(list)
    for name in dict.fromkeys(names):
        alike[shorten(name, room, size, bold)].append(name)
    short: dict[str, str] = {}
    for cut, group in alike.items():
        shared = commonprefix(group)  # noqa: RUF071 (names, not paths)
        # From the start of the word in which they differ, if that is near.
        shared = re.sub(r"(?<=[\s._-])[^\s._-]{1,6}$", "", shared)
        if len(group) == 1 or not shared:
            short |= dict.fromkeys(group, cut)
            continue
        ends = [name[len(shared) :].strip() for name in group]
        spare = room - max(width_of(end, size, bold) for end in ends)
        start = shorten(f"{shared}…", max(spare, 0.4 * room), size, bold).rstrip(" .,:;-·…") + "…"
        ends = shorten_all(ends, room - width_of(start, size, bold), size, bold)
        short |= {name: start + end for name, end in zip(group, ends, strict=True)}
    taken: set[str] = set()
    for name, cut in sorted(short.items(), key=lambda pair: pair[0] != pair[1]):
        number = 1
        while cut in taken:  # in a room of a few letters, only a number can tell them apart
            number += 1
            cut = f"{shorten(name, room - width_of(f' {number}', size, bold), size, bold)} {number}"
        short[name] = cut
        taken.add(cut)
    return [short[name] for name in names]


def wrap(parts: list[str], room: float, size: float, bold: bool = False, joint: str = " ") -> list[str]:
    """Join `parts` into lines that fit `room`."""
    lines: list[str] = []
    for part in parts:
        if lines and width_of(lines[-1] + joint + part, size, bold) <= room:
            lines[-1] += joint + part
        else:
            lines.append(shorten(part, room, size, bold))
    return lines


def paragraph(text: str, room: float, size: float, most: int, bold: bool = False) -> list[str]:
    """`text` in `most` lines at most. A run of letters that is longer than a line is broken."""
    parts = []
    for word in filter(None, text[:5000].split(" ")):
        while len(word) > 1 and (width := width_of(word[:200], size, bold)) > room:
            fitting = max(int(0.9 * len(word[:200]) * room / width), 1)
            parts.append(word[:fitting])
            word = word[fitting:]
        parts.append(word)
    lines = wrap(parts, room, size, bold)
    return (
        lines
        if len(lines) <= most
        else [*lines[: most - 1], shorten(" ".join(lines[most - 1 :]), room, size, bold)]
    )


def in_two_lines(text: str, room: float, size: float, bold: bool = False) -> list[str]:
    """`text` in one line if it fits `room` or has no gap, else in two of like length."""
    gaps = [place for place, letter in enumerate(text) if letter == " "]
    if not gaps or width_of(text, size, bold) <= room:
        return [text]
    gap = min(gaps, key=lambda place: abs(place - len(text) / 2) - 4 * (text[place - 1] in ":-"))
    return [text[:gap], text[gap + 1 :]]


def literal(text: Text) -> None:
    """Show `text` as typed: in a font that has its letters, and with dollar signs that are no mathematics."""
    text.update(_LITERAL | {"fontfamily": families_for(text.get_text())})


class _Halo(Stroke):
    """A white outline, stretched to the width that hinting has given its text."""

    def __init__(self, size: float, stretch: float) -> None:
        super().__init__(linewidth=0.26 * size, foreground="white", alpha=0.85)
        self._stretch = Affine2D().scale(stretch, 1)

    def draw_path(self, renderer: Any, gc: Any, tpath: Any, affine: Any, rgbFace: Any = None) -> None:
        super().draw_path(renderer, gc, tpath, self._stretch + affine, rgbFace)


class Label(Text):
    """One line whose size follows `scale()`, the points that a unit of its canvas takes just now."""

    def __init__(
        self, x: float, y: float, text: str, size: float, bold: bool, halo: bool, scale: Callable[[], float]
    ) -> None:
        super().__init__(x, y, text, fontweight="bold" if bold else "normal")
        literal(self)
        self._units, self._room = size, width_of(text, size, bold)
        self._halo, self._scale = halo, scale
        self._fitted = size * scale()
        self.set_fontsize(self._fitted)

    def _fit(self, renderer: Any) -> None:
        font, scale = self.get_fontproperties(), self._scale()
        restyled = font.get_size() / self._fitted  # someone has called set_fontsize
        self._units, self._room = self._units * restyled, self._room * restyled
        pixels = scale * self.axes.figure.dpi / 72  # type: ignore[union-attr]
        full = self._units * scale
        for shrink in (1, 0.96, 0.92, 0.87, 0.8, 0.7):
            font.set_size(max(full * shrink, SMALLEST_POINTS if full >= SMALLEST_POINTS else 0))
            box = super().get_window_extent(renderer)
            along, across = box.size[::-1] if self.get_rotation() else box.size
            if along <= self._room * pixels + 0.5 and across <= self._units * LINE * pixels:
                break
        self._fitted = font.get_size()

    def set_text(self, s: Any) -> None:
        super().set_text(s)
        if hasattr(self, "_room"):
            self.set_fontfamily(families_for(self.get_text()))
            self._room = width_of(self.get_text(), self._units, self.get_fontweight() == "bold")

    def get_window_extent(self, renderer: Any = None, dpi: float | None = None) -> Bbox:
        self._fit(renderer)
        return super().get_window_extent(renderer, dpi)

    def draw(self, renderer: Any) -> None:
        self._fit(renderer)
        if self._halo and self._room:
            # Drawn apart, since text with a path effect is no longer text in a PDF.
            unhinted = renderer.points_to_pixels(self._room / _SLACK * self._fitted / self._units)
            self.set_path_effects([_Halo(self._fitted, super().get_window_extent(renderer).width / unhinted)])
            super().draw(renderer)
            self.set_path_effects([])
        super().draw(renderer)


def outlined(text: Text) -> Text:
    """Put a pale ground behind a chart's `text`, so that it reads over marks."""
    text.set_bbox({"boxstyle": "round,pad=0.08", "facecolor": "white", "edgecolor": "none", "alpha": 0.7})
    return text
