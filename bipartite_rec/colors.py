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
# Each color has a paler and a darker variant, for the tracked communities that come after the first ten.
_FIRST_VARIANT = PLAIN + 1
_N_VARIANTS = 2 * len(COLORS)


def _rgb(colors: Sequence[str]) -> np.ndarray:
    """Return a row for each color such as "#3f6fbf", with its red, green and blue from 0 to 1."""
    return np.array([list(bytes.fromhex(color.removeprefix("#"))) for color in colors]) / 255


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


def shades_for(numbers: Sequence[int], lasting: bool = False) -> dict[int, int]:
    """Return a shade for each of up to ten communities. One numbered under 10 has its own, in every figure.

    The others get the colors that are left. If their numbers are `lasting`, as those of `track` are, they
    get a variant that the number decides instead, so that they too keep it from figure to figure.
    """
    shades: dict[int, int] = {}
    for number in sorted(numbers, key=lambda number: (number < 0, number)):
        if 0 <= number < REST:
            shades[number] = number
            continue
        taken = set(shades.values())
        variant = _FIRST_VARIANT + (number - REST) % _N_VARIANTS
        free_colors = [shade for shade in range(REST) if shade not in taken]
        if (lasting and variant not in taken) or not free_colors:
            shades[number] = variant
        else:
            shades[number] = free_colors[0]
    return shades
