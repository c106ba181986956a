import numpy as np
import pytest
from matplotlib.colors import to_rgba_array
from scipy.spatial.distance import pdist

from bipartite_rec.colors import COLORS, GRAY, REST
from bipartite_rec.plot.drawing.palette import ink

# Machado, Oliveira and Fernandes (2009), at full severity, on linear RGB.
VISION = {
    "normal": np.eye(3),
    "protanopia": [
        [0.152286, 1.052583, -0.204868],
        [0.114503, 0.786281, 0.099216],
        [-0.003882, -0.048116, 1.051998],
    ],
    "deuteranopia": [
        [0.367322, 0.860646, -0.227968],
        [0.280085, 0.672501, 0.047413],
        [-0.01182, 0.04294, 0.968881],
    ],
    "tritanopia": [
        [1.255528, -0.076749, -0.178779],
        [-0.078411, 0.930809, 0.147602],
        [0.004733, 0.691367, 0.3039],
    ],
}
# Ottosson's Oklab, in which 0.02 is about the least difference that one notices.
TO_CONES = [[0.412221, 0.536333, 0.051446], [0.211903, 0.6807, 0.107397], [0.088302, 0.281719, 0.629979]]
TO_OKLAB = [[0.210454, 0.793618, -0.004072], [1.977998, -2.428592, 0.450594], [0.025904, 0.782772, -0.808676]]


def linear(colors):
    rgb = to_rgba_array(colors)[:, :3]
    return np.where(rgb <= 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4)


def least_difference(colors, vision):
    seen = np.clip(linear(colors) @ np.transpose(VISION[vision]), 0, 1)
    return pdist(np.cbrt(seen @ np.transpose(TO_CONES)) @ np.transpose(TO_OKLAB)).min()


@pytest.mark.parametrize("vision", VISION)
def test_any_two_colors_differ_for_every_reader(vision):
    assert least_difference([*COLORS, GRAY], vision) > 0.08


def test_the_check_rejects_red_beside_green():
    assert least_difference(["tab:red", "tab:green"], "deuteranopia") < 0.05


def test_colored_text_reads_on_white():
    luminance = linear(ink(np.arange(REST + 1))) @ [0.2126, 0.7152, 0.0722]
    assert (1.05 / (luminance + 0.05) >= 4.5).all()
