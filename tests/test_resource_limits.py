import os
import subprocess
import sys

import psutil
import pytest

from bipartite_rec import resource_limits
from bipartite_rec.resource_limits import memory_budget

ALL_MEMORY = psutil.virtual_memory().total
V1 = "4:memory:/job/step\n2:cpu,cpuacct:/job/step\n0::/"


@pytest.mark.parametrize(
    ("groups", "files", "cores", "memory"),
    [
        (None, {}, 64, ALL_MEMORY),
        ("0::/", {"cpu.max": "max 100000", "memory.max": "max"}, 64, ALL_MEMORY),
        ("0::/", {"cpu.max": "150000 100000", "memory.max": "500000000"}, 2, 5e8),
        ("0::/", {"cpu.max": "5000 100000"}, 1, ALL_MEMORY),
        (
            "0::/a/b",
            {"a/cpu.max": "3 1", "a/b/cpu.max": "8 1", "a/memory.max": "80", "c/memory.max": "2"},
            3,
            80,
        ),
        (V1, {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 64, ALL_MEMORY),
        (V1, {"memory/memory.limit_in_bytes": "9223372036854771712"}, 64, ALL_MEMORY),
        (V1, {"cpu/cpu.cfs_quota_us": "400", "cpu/cpu.cfs_period_us": "100"}, 4, ALL_MEMORY),
        (V1, {"memory/job/step/memory.limit_in_bytes": "700000000"}, 64, 7e8),
    ],
)
def test_the_tightest_cgroup_limit_counts(tmp_path, monkeypatch, request, groups, files, cores, memory):
    texts = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in (texts | ({"proc/self/cgroup": groups} if groups else {})).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    monkeypatch.setattr(resource_limits, "_ROOT", tmp_path)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    resource_limits._memory_of_group.cache_clear()
    request.addfinalizer(resource_limits._memory_of_group.cache_clear)
    assert resource_limits.usable_cores() == cores
    assert memory_budget() == min(memory // 2, 16e9)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces these limits")
def test_a_job_past_an_rlimit_is_refused_before_it_starts():
    script = """if True:
        import resource, numpy as np, psutil, bipartite_rec as br
        B = br.Biadjacency.from_scipy(np.ones((1, 2000)))
        br.project(br.datasets.southern_women())
        for kind, taken in (resource.RLIMIT_AS, "vms"), (resource.RLIMIT_DATA, "data"):
            before = resource.getrlimit(kind)
            limit = getattr(psutil.Process().memory_info(), taken) + 300_000_000
            resource.setrlimit(kind, (limit, before[1]))
            try:
                br.project(B)
            except br.DataError as error:
                print(error)
            resource.setrlimit(kind, before)
    """
    assert (
        subprocess.check_output([sys.executable, "-c", script], text=True).count("over the limit of 1") == 2
    )
