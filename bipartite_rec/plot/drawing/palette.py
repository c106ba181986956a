"""The shades of `display.colors` as Matplotlib takes them, and the colors of text."""

import numpy as np
from matplotlib.colors import to_rgba_array

from bipartite_rec.display.colors import COLORS, GRAY

INK = "#1c1e21"
MUTED = "#5d6269"
FAINT = "#e7e8ea"

_MAIN = to_rgba_array(COLORS)
# Paler and darker variants, in another order, for the tracked communities that come after the first ten.
_VARIANTS = np.vstack([1 - 0.5 * (1 - np.roll(_MAIN, 3, axis=0)), np.roll(_MAIN, 5, axis=0) ** 2])
_SHADES = np.vstack([_MAIN, to_rgba_array([GRAY, "#66707d"]), _VARIANTS])
_LIGHTEST_TEXT = 0.17  # the luminance up to which text has a contrast of 4.5 to 1


def fill(shades: np.ndarray | int, alpha: float | np.ndarray = 1.0) -> np.ndarray:
    """The RGBA of each shade."""
    colors = _SHADES[shades].copy()
    colors[..., 3] = alpha
    return colors


def quiet(shades: np.ndarray) -> np.ndarray:
    """Shades made see-through, the dark ones more so, until they weigh about the same."""
    return fill(shades, np.minimum(0.55 + 0.7 * _luminance(fill(shades)), 0.9))


def tint(shades: np.ndarray | int, strength: float | np.ndarray) -> np.ndarray:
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
