"""Arrays and scripts as text in a page."""

import base64
import re
import zlib
from functools import cache
from pathlib import Path

import numpy as np

WEB = Path(__file__).parent / "web"
_IMPORT = re.compile(r'^import [^;]*? from "(.+?)";\n', re.MULTILINE)


def packed(values: np.ndarray, dtype: str) -> str:
    """The values as "<f4" or "<i4", deflated and in base 64."""
    return base64.b64encode(zlib.compress(np.asarray(values, dtype).tobytes(), 3)).decode()


def coarse(values: np.ndarray) -> np.ndarray:
    """Floats rounded to 15 bits, over four digits: one byte in four is then zero, and deflates to nothing."""
    fractions, exponents = np.frexp(np.asarray(values, float))
    return np.ldexp(np.round(fractions * 2**15) / 2**15, exponents)


@cache
def script() -> str:
    """The modules as one, each after those that it imports. So no two may declare the same name."""
    joined: dict[Path, str] = {}

    def add(path: Path) -> None:
        if path not in joined:
            source = path.read_text(encoding="utf-8")
            for name in _IMPORT.findall(source):
                add((path.parent / name).resolve())
            joined[path] = _IMPORT.sub("", source)

    add(WEB / "main.js")
    return "\n".join(joined.values())
