"""The cache of kernels never serves old code, and never fails a call."""

import importlib
import sys

import pytest
from numba.core.caching import IndexDataCacheFile

HEAD = "from bipartite_rec.engine.jit import kernel\n"
SOURCES = {
    "__init__": "",
    "constants": "from typing import NamedTuple\nSTEP = 1\nclass Pair(NamedTuple):\n a: int\n b: int\n",
    "far": HEAD + "from toy.constants import STEP\n@kernel\ndef far(x):\n return x * 10 + STEP\n",
    "near": HEAD + "from toy import far\n@kernel\ndef near(x):\n return far.far(x)\n",
    "top": HEAD
    + "from toy.near import near\n@kernel\ndef top(pair):\n return later(pair.a)\n"
    + "@kernel\ndef later(x):\n return near(x)\n",
}


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Import a toy package afresh, and return its kernel's answer and whether that came from the cache."""
    (tmp_path / "toy").mkdir()
    for name, source in SOURCES.items():
        (tmp_path / "toy" / f"{name}.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr("numba.config.CACHE_DIR", "")

    def run():
        try:
            top = importlib.import_module("toy.top").top
            pair = importlib.import_module("toy.constants").Pair(a=2, b=3)
            return top(pair), bool(top.stats.cache_hits)
        finally:
            for name in [name for name in sys.modules if name.split(".")[0] == "toy"]:
                del sys.modules[name]

    return run


def edit(path, old, new):
    path.write_text(path.read_text().replace(old, new))


def test_a_change_any_number_of_calls_away_is_seen(run, tmp_path):
    assert [run(), run()] == [(21, False), (21, True)]
    edit(tmp_path / "toy/far.py", "* 10", "* 100")
    assert run() == (201, False)
    edit(tmp_path / "toy/constants.py", "STEP = 1", "STEP = 7")
    assert run() == (207, False)
    edit(tmp_path / "toy/constants.py", " a: int\n b: int", " b: int\n a: int")
    assert run() == (207, False)


def test_a_change_to_a_method_that_an_intrinsic_uses_is_seen(run, tmp_path):
    (tmp_path / "toy/writer.py").write_text(
        "class Writer:\n def scale(self, builder, x):\n  return builder.mul(x, x.type(10))\n"
    )
    (tmp_path / "toy/far.py").write_text(
        "from numba.extending import intrinsic\nfrom toy.writer import Writer\n"
        "@intrinsic\ndef far(typing_context, x):\n"
        " return x(x), lambda context, builder, signature, values: Writer().scale(builder, values[0])\n"
    )
    assert [run(), run()] == [(20, False), (20, True)]
    edit(tmp_path / "toy/writer.py", "(10)", "(100)")
    assert run() == (200, False)


@pytest.mark.parametrize(("ending", "kept"), [("nbi", 0), ("nbi", 40), ("nbc", 0), ("nbc", 500)])
def test_a_damaged_cache_is_made_again(run, tmp_path, ending, kept):
    run()
    for file in tmp_path.rglob(f"*.{ending}"):
        file.write_bytes(file.read_bytes()[:kept])
    assert [run(), run()] == [(21, False), (21, True)]


def test_a_full_disk_costs_only_the_cache(run, tmp_path, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    run()
    edit(tmp_path / "toy/top.py", "pair.a", "pair.b + 0")
    with monkeypatch.context() as patch:
        patch.setattr(IndexDataCacheFile, "_save_data", full)
        assert run() == (31, False)
    assert run() == (31, False)
