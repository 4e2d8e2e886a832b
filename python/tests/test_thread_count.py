"""The default thread count: cgroup quotas, OMP_NUM_THREADS and affinity masks."""

import ctypes.util
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

CPUS = sorted(os.sched_getaffinity(0)) if sys.platform == "linux" else []

# Prints the size of the affinity mask of each worker that a large copy creates.
PRINT_WORKER_MASK_SIZES = """
import os, time, numpy, ragged
values = numpy.ones(2**23, numpy.float32)
initial_threads = set(os.listdir("/proc/self/task"))
ctx = ragged.Context("host")
ragged.copy(values, ctx=ctx)
workers = [int(thread) for thread in set(os.listdir("/proc/self/task")) - initial_threads]
deadline = time.monotonic() + 10
while any(len(os.sched_getaffinity(w)) == 1 for w in workers) and time.monotonic() < deadline:
    time.sleep(0.01)
print(*(len(os.sched_getaffinity(worker)) for worker in workers))
"""
LOAD_OPENMP = (
    "import ctypes, os; ctypes.CDLL('libgomp.so.1'); assert len(os.sched_getaffinity(0)) == 1"
)


def get_worker_mask_sizes(setup="", launcher=(), cpus=CPUS[:2], **variables):
    """Runs `setup` and a large copy in a process that is started on `cpus`."""
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("OMP_", "RAGGED_THR"))}
    command = ["taskset", "-c", ",".join(map(str, cpus)), *launcher, sys.executable, "-c"]
    output = subprocess.check_output(
        [*command, setup + PRINT_WORKER_MASK_SIZES], env=inherited | variables, timeout=120
    )
    return [int(size) for size in output.split()]


@pytest.fixture(scope="module", autouse=True)
def _require_two_cpus():
    if len(CPUS) < 2 or not shutil.which("taskset"):
        pytest.skip("needs Linux, taskset and two CPUs")
    for name in ("cpu.max", "cpu/cpu.cfs_quota_us"):
        path = Path("/sys/fs/cgroup", name)
        quota = path.read_text().split()[0] if path.exists() else "max"
        if quota.isdigit() and int(quota) <= 100_000:
            pytest.skip(f"{path} allows one CPU")


@pytest.mark.parametrize(("value", "expected"), [("1", []), (" 1,4", []), ("64", [2]), ("x", [2])])
def test_omp_num_threads_is_a_limit(value, expected):
    assert get_worker_mask_sizes(OMP_NUM_THREADS=value) == expected


def test_taskset_limit_is_kept():
    assert get_worker_mask_sizes(cpus=CPUS[:1]) == []


def test_pinning_the_main_thread_keeps_unpinned_workers():
    assert get_worker_mask_sizes(f"import os, ragged; os.sched_setaffinity(0, {CPUS[:1]})") == [2]


@pytest.mark.skipif(not ctypes.util.find_library("gomp"), reason="libgomp is not installed")
@pytest.mark.parametrize(("cpu_count", "expected"), [(1, []), (2, [2])])
def test_openmp_binding_before_import_keeps_the_initial_cpus(cpu_count, expected):
    sizes = get_worker_mask_sizes(LOAD_OPENMP, cpus=CPUS[:cpu_count], OMP_PROC_BIND="true")
    assert sizes == expected


def make_version_1_files(directory, quota):
    return {f"{directory}/cpu.cfs_quota_us": quota, f"{directory}/cpu.cfs_period_us": "100000"}


@pytest.mark.parametrize(
    ("membership", "files", "expected"),
    [
        ("0::/", {"cpu.max": "100000 100000"}, []),
        ("0::/", {"cpu.max": "150000 100000"}, [2]),
        ("0::/pod/app", {"pod/cpu.max": "50000 100000", "pod/app/cpu.max": "max 100000"}, []),
        ("0::/app", {"app/cpu.max": "max 100000", "other/cpu.max": "50000 100000"}, [2]),
        ("3:cpuset:/\n2:cpu,cpuacct:/docker/id", make_version_1_files("cpu", "100000"), []),
        ("2:cpu:/app", make_version_1_files("cpu/app", "-1"), [2]),
    ],
)
def test_cgroup_quota_is_a_limit(tmp_path, membership, files, expected):
    for name, text in {**files, "membership": membership}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    # The mock files are visible only in the subprocess's private mount namespace.
    mount_command = (
        'mount --bind "$0/membership" /proc/$$/cgroup && mount --bind "$0" /sys/fs/cgroup'
        ' && exec "$@"'
    )
    launcher = ["unshare", "--map-root-user", "--mount", "sh", "-c", mount_command, str(tmp_path)]
    if not shutil.which("unshare") or subprocess.run([*launcher, "true"], check=False).returncode:
        pytest.skip("unshare cannot create a mount namespace")
    assert get_worker_mask_sizes(launcher=launcher) == expected
