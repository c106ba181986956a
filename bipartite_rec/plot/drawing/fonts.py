"""Fonts for letters that Matplotlib's own lacks, such as Chinese, Japanese and Korean ones."""

import logging
from contextlib import suppress
from functools import cache

from matplotlib import font_manager, rcParams
from matplotlib.font_manager import FontProperties, fontManager
from matplotlib.ft2font import FT2Font

log = logging.getLogger(__name__)

# Tried first, as they suit a sans-serif figure: those of Linux, macOS and Windows.
_LIKELY = (
    "Noto Sans CJK",
    "Source Han Sans",
    "PingFang",
    "Hiragino Sans",
    "Apple SD Gothic",
    "Microsoft YaHei",
    "Yu Gothic",
    "Malgun Gothic",
    "Noto Sans",
)
_PLACEHOLDERS = "Last Resort"  # boxes for every letter; once it is asked for, Matplotlib warns of none


def families_for(text: str) -> list[str]:
    """The font families in force, and then installed ones for the letters of `text` that those lack."""
    families = list(rcParams["font.family"])
    if text.isascii():
        return families
    files: list[str] = [font_manager.findfont(FontProperties(family=[family])) for family in families]
    for letter in filter(str.isprintable, text):
        if not any(ord(letter) in _letters_of(file) for file in files):
            if found := _font_with(letter):
                families.append(found.name)
                files.append(found.fname)
            else:
                families += _advise()
    return list(dict.fromkeys(families))


@cache
def _letters_of(file: str) -> frozenset[int]:
    try:
        return frozenset(FT2Font(file).get_charmap())
    except (OSError, RuntimeError):  # removed since Matplotlib listed it
        return frozenset()


def _font_with(letter: str) -> font_manager.FontEntry | None:
    return next((font for font in _installed() if ord(letter) in _letters_of(font.fname)), None)


@cache
def _installed() -> list[font_manager.FontEntry]:
    """The upright fonts, the likeliest first."""
    # Matplotlib lists the fonts once and for all, so it misses those installed since.
    for file in sorted(set(font_manager.findSystemFonts()) - {font.fname for font in fontManager.ttflist}):
        with suppress(OSError, RuntimeError):  # a kind that it cannot draw
            fontManager.addfont(file)

    def rank(font: font_manager.FontEntry) -> tuple[int, bool, str]:
        likely = (place for place, name in enumerate(_LIKELY) if font.name.startswith(name))
        return next(likely, len(_LIKELY)), font.weight not in (400, "normal"), font.name

    fonts = (font for font in fontManager.ttflist if font.style == "normal")
    return sorted((font for font in fonts if "LastResort" not in font.name.replace(" ", "")), key=rank)


@cache
def _advise() -> list[str]:
    log.warning(
        "No installed font has all the letters of these names, so some show as boxes. For Chinese, Japanese "
        "and Korean, install Noto Sans CJK (on Debian and Ubuntu: apt install fonts-noto-cjk), and for other "
        "scripts their Noto font. Then start Python again."
    )
    return [font.name for font in fontManager.ttflist if font.name.startswith(_PLACEHOLDERS)][:1]
