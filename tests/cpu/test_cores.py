"""The default number of threads."""

import pytest

from opgraph.kernels.cpu import cores
from opgraph.system import cpu_quotas


def version_1(mount, quota):
    return {f"{mount}/cpu.cfs_quota_us": quota, f"{mount}/cpu.cfs_period_us": "100000"}


@pytest.mark.parametrize(
    ("membership", "files", "expected"),
    [
        ("0::/", {"cpu.max": "max 100000"}, 8),
        ("0::/", {"cpu.max": "250000 100000"}, 2),
        ("0::/", {"cpu.max": "50000 100000"}, 1),
        ("0::/", {"cpu.max": "1600000 100000"}, 8),
        ("0::/a/b", {"a/cpu.max": "300000 100000", "a/b/cpu.max": "max 100000"}, 3),
        ("5:memory:/x\n4:cpu,cpuacct:/x", version_1("cpu,cpuacct", "400000"), 4),
        ("4:cpuacct,cpu:/x", version_1("cpu,cpuacct/x", "300000"), 3),
        ("4:cpu,cpuacct:/", version_1("cpu", "200000"), 2),
        ("4:cpu:/", version_1("cpu", "-1"), 8),
        (None, {}, 8),
    ],
)
def test_affinity_and_quota_both_limit_the_cores(tmp_path, monkeypatch, membership, files, expected):
    monkeypatch.setattr(cores, "affinity", lambda: set(range(8)))
    monkeypatch.setattr(cores, "cpu_quotas", lambda: cpu_quotas(tmp_path / "membership", tmp_path))
    for name, text in {"membership": membership, **files}.items():
        if text is not None:
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text + "\n")
    assert cores.available_cores() == expected


@pytest.mark.parametrize(("setting", "expected"), [("3", 3), (" 12,2", 12), ("", 8), ("0", 8), ("-1", 8), ("many", 8)])
def test_omp_num_threads_is_the_default(monkeypatch, setting, expected):
    monkeypatch.setenv("OMP_NUM_THREADS", setting)
    assert cores.default_threads(8) == expected
