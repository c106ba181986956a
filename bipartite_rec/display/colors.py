"""The colors of communities and categories, which are the same in figures, the explorer and the report.

A shade is a color's index: 0 to 9 for `COLORS`, then `REST`, `PLAIN`, and the variants of the ten colors.
"""

from collections.abc import Sequence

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
# The name of Matplotlib's color map for numbers.
NUMBER_COLORS = "viridis"
# The shade of every community that has no color of its own.
REST = len(COLORS)
# The shade of nodes and communities where color says nothing, or says something else.
PLAIN = REST + 1
# Each color has a paler and a darker variant, for the tracked communities that come after the first ten.
_FIRST_VARIANT = PLAIN + 1
_N_VARIANTS = 2 * len(COLORS)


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
