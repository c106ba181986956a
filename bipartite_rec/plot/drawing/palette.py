"""The colors of every figure."""

from collections.abc import Sequence

import numpy as np
from matplotlib.colors import to_rgba_array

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
INK = "#1c1e21"
MUTED = "#5d6269"
FAINT = "#e7e8ea"
REST = len(COLORS)  # the shade of every community that has no color of its own

NUMBER_COLORS = "viridis"

_SHADES = to_rgba_array([*COLORS, GRAY])
_LIGHTEST_TEXT = 0.17  # the luminance up to which text has a contrast of 4.5 to 1


def shades_for(numbers: Sequence[int]) -> dict[int, int]:
    """A shade for each of up to ten communities. One numbered under 10 has its own, in every figure."""
    free = (shade for shade in range(REST) if shade not in numbers)
    return {number: number if number < REST else next(free) for number in sorted(numbers)}


def fill(shades: np.ndarray | int, alpha: float | np.ndarray = 1.0) -> np.ndarray:
    """The RGBA of each shade."""
    colors = _SHADES[shades].copy()
    colors[..., 3] = alpha
    return colors


def quiet(shades: np.ndarray, strength: float) -> np.ndarray:
    """Shades made see-through, the dark ones more so, until they weigh about the same."""
    return fill(shades, strength * np.minimum(0.48 + 0.7 * _luminance(fill(shades)), 0.9))


def tint(shades: np.ndarray | int, strength: float) -> np.ndarray:
    """Shades mixed with white, yet opaque."""
    return 1 - strength * (1 - _SHADES[shades])


def ink(shades: np.ndarray | int) -> np.ndarray:
    """Shades made dark enough to read as text."""
    colors = fill(shades)
    colors[..., :3] *= np.minimum(_LIGHTEST_TEXT / _luminance(colors), 1)[..., None] ** (1 / 2.2)
    return colors


def is_light(shade: int) -> bool:
    """Whether dark text reads better on it than white."""
    return bool(_luminance(fill(shade)) > 0.3)


def _luminance(colors: np.ndarray) -> np.ndarray:
    return colors[..., :3] ** 2.2 @ [0.2126, 0.7152, 0.0722]
