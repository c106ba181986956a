"""Text that shows as typed, is measured before it is drawn, and keeps to that measure at any size and dpi."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from matplotlib.font_manager import FontProperties
from matplotlib.patheffects import Stroke
from matplotlib.text import Text
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Affine2D, Bbox

LINE = 1.3  # the height of a line, in font sizes
_SLACK = 1.08  # room for hinting, which changes widths with the dpi
_LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}


def width_of(text: str, size: float, bold: bool = False) -> float:
    """The room that one line takes, in the units of `size`."""
    font = FontProperties(size=1, weight="bold" if bold else "normal")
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


def wrap(parts: list[str], room: float, size: float, bold: bool = False, joint: str = " ") -> list[str]:
    """Join `parts` into lines that fit `room`."""
    lines: list[str] = []
    for part in parts:
        if lines and width_of(lines[-1] + joint + part, size, bold) <= room:
            lines[-1] += joint + part
        else:
            lines.append(shorten(part, room, size, bold))
    return lines


def in_two_lines(text: str, room: float, size: float, bold: bool = False) -> list[str]:
    """`text` in one line if it fits `room`, else in two of like length."""
    gaps = [place for place, letter in enumerate(text[:60]) if letter == " "]
    if not gaps or width_of(text, size, bold) <= room:
        return [shorten(text, 1.25 * room, size, bold)]
    gap = min(gaps, key=lambda place: abs(place - min(len(text), 54) / 2) - 6 * (text[place - 1] in ":-"))
    return [shorten(part, 1.1 * room, size, bold) for part in (text[:gap], text[gap + 1 :])]


def literal(text: Text) -> None:
    """Keep Matplotlib from reading dollar signs in `text` as mathematics."""
    text.update(_LITERAL)


class _Halo(Stroke):
    """A white outline, stretched to the width that hinting has given its text."""

    def __init__(self, size: float, stretch: float) -> None:
        super().__init__(linewidth=0.26 * size, foreground="white", alpha=0.72)
        self._stretch = Affine2D().scale(stretch, 1)

    def draw_path(self, renderer: Any, gc: Any, tpath: Any, affine: Any, rgbFace: Any = None) -> None:
        super().draw_path(renderer, gc, tpath, self._stretch + affine, rgbFace)


class Label(Text):
    """One line whose size follows `scale()`, the points that a unit of its canvas takes just now."""

    def __init__(
        self, x: float, y: float, text: str, size: float, bold: bool, halo: bool, scale: Callable[[], float]
    ) -> None:
        super().__init__(x, y, text, fontweight="bold" if bold else "normal", **_LITERAL)
        self._units, self._room = size, width_of(text, size, bold)
        self._halo, self._scale = halo, scale
        self._fitted = size * scale()
        self.set_fontsize(self._fitted)

    def _fit(self, renderer: Any) -> None:
        font, scale = self.get_fontproperties(), self._scale()
        restyled = font.get_size() / self._fitted  # someone has called set_fontsize
        self._units, self._room = self._units * restyled, self._room * restyled
        pixels = scale * self.axes.figure.dpi / 72  # type: ignore[union-attr]
        for shrink in (1, 0.96, 0.92, 0.87, 0.8, 0.7):
            font.set_size(self._units * scale * shrink)
            box = super().get_window_extent(renderer)
            along, across = box.size[::-1] if self.get_rotation() else box.size
            if along <= self._room * pixels + 0.5 and across <= self._units * LINE * pixels:
                break
        self._fitted = font.get_size()

    def set_text(self, s: Any) -> None:
        super().set_text(s)
        if hasattr(self, "_room"):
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
