"""The shades of `bipartite_rec.colors` as RGBA values for Matplotlib, and the colors of text."""

import numpy as np
from matplotlib.colors import to_rgba_array

from bipartite_rec.colors import RGB_OF_SHADE

# These are the colors of main text, of secondary text, and of grid lines and frames.
INK = "#1c1e21"
MUTED = "#5d6269"
FAINT = "#e7e8ea"

_RGBA_OF_SHADE = to_rgba_array(RGB_OF_SHADE)

_GAMMA = 2.2
_LUMINANCE_OF_RGB = [0.2126, 0.7152, 0.0722]
# Up to this luminance, text on white has a contrast of 4.5 to 1.
_MAX_TEXT_LUMINANCE = 0.17
# On a ground of higher luminance than this, dark text reads better than white.
_MAX_DARK_LUMINANCE = 0.3


def fill(shades: np.ndarray | int, alpha: float | np.ndarray = 1.0) -> np.ndarray:
    """Return the RGBA of each shade."""
    colors = _RGBA_OF_SHADE[shades].copy()
    colors[..., 3] = alpha
    return colors


def translucent(shades: np.ndarray) -> np.ndarray:
    """Return the shades see-through, the dark ones more so, so that all stand out about equally."""
    alpha = np.minimum(0.55 + 0.7 * _luminance(fill(shades)), 0.9)
    return fill(shades, alpha)


def tint(shades: np.ndarray | int, strength: float | np.ndarray) -> np.ndarray:
    """Return the shades mixed with white, yet opaque. A `strength` of 0 gives white."""
    return 1 - strength * (1 - _RGBA_OF_SHADE[shades])


def ink(shades: np.ndarray | int) -> np.ndarray:
    """Return the shades dark enough to read as text."""
    colors = fill(shades)
    dimming = np.minimum(_MAX_TEXT_LUMINANCE / _luminance(colors), 1)
    colors[..., :3] *= dimming[..., None] ** (1 / _GAMMA)
    return colors


def is_light(shade: int) -> bool:
    """Tell whether dark text reads better on this shade than white."""
    return bool(_luminance(fill(shade)) > _MAX_DARK_LUMINANCE)


def _luminance(colors: np.ndarray) -> np.ndarray:
    linear_rgb = colors[..., :3] ** _GAMMA
    return linear_rgb @ _LUMINANCE_OF_RGB
