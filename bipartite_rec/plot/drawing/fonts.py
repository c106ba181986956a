"""Installed fonts for the letters that Matplotlib's font lacks, such as Chinese, Japanese and Korean ones.

Matplotlib falls back through a list of font families, letter by letter. This module makes that list.
"""

import logging
import re
import unicodedata
from contextlib import suppress
from functools import cache

from matplotlib import font_manager, rcParams
from matplotlib.font_manager import FontEntry, FontProperties, fontManager
from matplotlib.ft2font import FT2Font

log = logging.getLogger(__name__)

# These families, of Linux, macOS and Windows, are tried first, since they suit a sans-serif figure.
_PREFERRED_FAMILIES = (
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
# This font has a box for every letter. Once it is asked for, Matplotlib warns of no missing letter.
_PLACEHOLDER_FAMILY = "Last Resort"
# Unicode files emoji under "other symbols", and their skin tones under "modifier symbols".
_EMOJI_CATEGORIES = ("So", "Sk")
# This asks for the symbol before it to be drawn in color.
_EMOJI_SELECTOR = "\N{VARIATION SELECTOR-16}"
_JOINER = "\N{ZERO WIDTH JOINER}"


def without_missing_emoji(text: str) -> str:
    """Leave out the emoji that no installed font can draw, unless the text has nothing else."""
    if text.isascii():
        return text
    # A joiner ties several emoji into one picture, so it goes with the emoji before it.
    letters = re.findall(f"(?s).{_JOINER}?", text)
    kept = "".join(letter for letter in letters if not _is_missing_emoji(letter[0]))
    if kept == text or not kept.strip():
        return text
    return re.sub(" +", " ", kept).strip(" ")


@cache
def _is_missing_emoji(letter: str) -> bool:
    is_emoji = unicodedata.category(letter) in _EMOJI_CATEGORIES and not letter.isascii()
    return letter == _EMOJI_SELECTOR or (is_emoji and _font_with(letter) is None)


def families_for(text: str) -> list[str]:
    """Return the font families in force, and then installed ones for the letters that those lack."""
    families = list(rcParams["font.family"])
    if text.isascii():
        return families
    files: list[str] = [font_manager.findfont(FontProperties(family=[family])) for family in families]
    last_families = []
    for letter in filter(str.isprintable, text):
        if any(ord(letter) in _code_points_in(file) for file in files):
            continue
        font = _font_with(letter)
        if font is None:
            _warn_once_of_missing_letters()
            # The font of boxes has every letter, so no font after it would be used.
            last_families = _placeholder_families()
        else:
            families.append(font.name)
            files.append(font.fname)
    return list(dict.fromkeys(families + last_families))


@cache
def _code_points_in(file: str) -> frozenset[int]:
    try:
        return frozenset(FT2Font(file).get_charmap())
    except (OSError, RuntimeError):
        # The font has been removed since Matplotlib listed it.
        return frozenset()


def _font_with(letter: str) -> FontEntry | None:
    """Return the most suitable installed font that has this letter, if there is one."""
    for font in _installed_fonts():
        if ord(letter) in _code_points_in(font.fname):
            return font
    return None


@cache
def _installed_fonts() -> list[FontEntry]:
    """Return the upright fonts that have real letters, the most suitable first."""
    # Matplotlib lists the fonts once and for all, so it misses those that were installed since.
    listed_files = {font.fname for font in fontManager.ttflist}
    for file in sorted(set(font_manager.findSystemFonts()) - listed_files):
        # Matplotlib refuses the formats that it cannot draw.
        with suppress(OSError, RuntimeError):
            fontManager.addfont(file)
    upright = [font for font in fontManager.ttflist if font.style == "normal"]
    with_letters = [font for font in upright if "LastResort" not in font.name.replace(" ", "")]
    return sorted(with_letters, key=_preference)


def _preference(font: FontEntry) -> tuple[int, bool, str]:
    """Return a sort key that puts the preferred families first, and in each the regular weight."""
    ranks = [rank for rank, family in enumerate(_PREFERRED_FAMILIES) if font.name.startswith(family)]
    is_regular = font.weight in (400, "normal")
    return min(ranks, default=len(_PREFERRED_FAMILIES)), not is_regular, font.name


@cache
def _placeholder_families() -> list[str]:
    """Return a list with the name of the font of boxes, or an empty list if Matplotlib lacks that font."""
    return [font.name for font in fontManager.ttflist if font.name.startswith(_PLACEHOLDER_FAMILY)][:1]


@cache
def _warn_once_of_missing_letters() -> None:
    log.warning(
        "No installed font has all the letters of these names, so some show as boxes. For Chinese, Japanese "
        "and Korean, install Noto Sans CJK (on Debian and Ubuntu: apt install fonts-noto-cjk), and for other "
        "scripts their Noto font. Then start Python again."
    )
