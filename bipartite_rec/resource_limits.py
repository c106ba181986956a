"""The cores and memory that this process may use, which a container or a batch job makes fewer."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

_ROOT = Path("/")


def usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    quotas = [*_limits("cpu", "cpu.max"), *_limits("cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us")]
    return min([cores, *(math.ceil(quota / period) for quota, period in quotas)])


def usable_memory() -> int:
    """In bytes. A limit on address space counts every library and stack, so only what is left of it does."""
    import psutil

    sizes, process = [_memory_of_group()], psutil.Process()
    if hasattr(process, "rlimit"):
        used = process.memory_info()
        for kind, taken in ((psutil.RLIMIT_AS, used.vms), (psutil.RLIMIT_DATA, used.data)):
            if (limit := process.rlimit(kind)[0]) != psutil.RLIM_INFINITY:
                sizes.append(max(limit - taken, 0))
    return min(sizes)


@cache
def _memory_of_group() -> int:
    import psutil

    limits = [*_limits("memory", "memory.max"), *_limits("memory", "memory.limit_in_bytes")]
    return min([psutil.virtual_memory().total, *(size for (size,) in limits)])


def _limits(controller: str, *files: str) -> Iterator[list[int]]:
    """The numbers in `files`, for this process's cgroup and each above it that sets them."""
    groups = {"": "/", controller: "/"}
    with suppress(OSError, ValueError):
        for line in (_ROOT / "proc/self/cgroup").read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            groups |= {name: path for name in controllers.split(",") if name in groups}
    # Version 2 has one tree, without a name. In a container, a tree's top is the container's own group.
    for tree, path in groups.items():
        own = Path(path.lstrip("/"))
        for group in (own, *own.parents):
            with suppress(OSError, ValueError):  # No limit is no file, "max" or -1.
                folder = _ROOT / "sys/fs/cgroup" / tree / group
                numbers = [int(word) for file in files for word in (folder / file).read_text().split()]
                if min(numbers) > 0:
                    yield numbers
