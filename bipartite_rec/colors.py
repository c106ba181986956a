"""The colors of communities and categories, which are the same in figures, pages and files for Gephi.

A shade is a color's index: 0 to 9 for `COLORS`, then `REST`, `PLAIN`, and the variants of the ten colors.
"""

from collections.abc import Sequence

import numpy as np

# Any two of these and GRAY stay apart under protanopia, deuteranopia and tritanopia.
COLORS = (
    "#3f6fbf",
    "#f7b519",
    "#c8500f",
    "#22a683",
    "#5e2a8c",
    "#4dbdfa",
    "#ee79bb",
    "#7a3a08",
    "#25595c",
    "#a5a228",
)
GRAY = "#c8c8c8"
_PLAIN_COLOR = "#66707d"
# The name of Matplotlib's color map for numbers.
NUMBER_COLORS = "viridis"
# The shade of every community that has no color of its own.
REST = len(COLORS)
# The shade of nodes and communities where color says nothing, or says something else.
PLAIN = REST + 1
# Each color has a paler and a darker variant, for the communities that come after the first ten.
_FIRST_VARIANT = PLAIN + 1
_N_VARIANTS = 2 * len(COLORS)
_MAX_CHANNEL = 255


def _rgb(colors: Sequence[str]) -> np.ndarray:
    """Return a row for each color such as "#3f6fbf", with its red, green and blue from 0 to 1."""
    return np.array([list(bytes.fromhex(color.removeprefix("#"))) for color in colors]) / _MAX_CHANNEL


_MAIN_COLORS = _rgb(COLORS)
# The variants are in another order than the colors.
_PALER_COLORS = 1 - 0.5 * (1 - np.roll(_MAIN_COLORS, 3, axis=0))
_DARKER_COLORS = np.roll(_MAIN_COLORS, 5, axis=0) ** 2
RGB_OF_SHADE = np.vstack([_MAIN_COLORS, _rgb([GRAY, _PLAIN_COLOR]), _PALER_COLORS, _DARKER_COLORS])


def labels_to_color(sizes: np.ndarray, nodes_drawn: np.ndarray, most: int = REST) -> list[int]:
    """Return the labels of the `most` communities with most nodes drawn. A lone node is no community."""
    counts = np.where(sizes > 1, nodes_drawn, 0)
    n_colored = min(most, np.count_nonzero(counts))
    return np.argsort(-counts, kind="stable")[:n_colored].tolist()


def own_shade(number: int) -> int:
    """Return the shade that a community's number decides, so that it has the same in every figure."""
    if 0 <= number < REST:
        return number
    return _FIRST_VARIANT + (number - REST) % _N_VARIANTS


def own_color(number: int) -> str | None:
    """Return a community's `own_shade` as text for a page, or None if a lower number has the same."""
    if not 0 <= number < len(COLORS) + _N_VARIANTS:
        return None
    return hex_color(own_shade(number))


def hex_color(shade: int) -> str:
    """Return a shade as text such as "#3f6fbf"."""
    return "#" + bytes(channels_of(shade).tolist()).hex()


def channels_of(shades: np.ndarray | int) -> np.ndarray:
    """Return each shade's red, green and blue as whole numbers from 0 to 255."""
    return np.round(RGB_OF_SHADE[shades] * _MAX_CHANNEL).astype(int)


def shades_for(numbers: Sequence[int]) -> dict[int, int]:
    """Return a shade for each of up to ten communities: its own, unless a lower number has taken that."""
    shades: dict[int, int] = {}
    variants = range(_FIRST_VARIANT, _FIRST_VARIANT + _N_VARIANTS)
    for number in sorted(numbers, key=lambda number: (number < 0, number)):
        free_shades = [shade for shade in (own_shade(number), *variants) if shade not in shades.values()]
        shades[number] = free_shades[0]
    return shades
