"""Reading what an explorer's page holds."""

import base64
import json
import re
import zlib

import numpy as np


def contents_of(page):
    return json.loads(re.search(r'id="contents">(.*?)</script>', page.html, re.DOTALL)[1])


def unpacked(text, dtype="<f4"):
    return np.frombuffer(zlib.decompress(base64.b64decode(text)), dtype)


def positions_of(page):
    arrays = contents_of(page)["arrays"]
    return np.column_stack([unpacked(arrays["x"]), unpacked(arrays["y"])])


def lists_of(page):
    """For each node, its neighbors with their similarities, in the page's order."""
    arrays = contents_of(page)["arrays"]
    nodes = page.nodes
    starts, others = (unpacked(arrays[name], "<i4").tolist() for name in ("starts", "neighbors"))
    pairs = list(
        zip((nodes[other] for other in others), unpacked(arrays["similarities"]).tolist(), strict=True)
    )
    return {node: dict(pairs[start:end]) for node, start, end in zip(nodes, starts, starts[1:], strict=False)}
