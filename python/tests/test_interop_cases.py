"""Faults that users have met in other libraries. test_torch.py, test_arrow.py and
test_conversions.py have those in reading arguments."""

import shutil
import subprocess

import numpy as np
import pytest
import ragged
from support import make_unaligned, run_script
from test_conversions import measure_peak_bytes


def test_integers_on_both_sides_of_int64_max_are_exact(strict_ctx):
    hashes = [2**63 + 11, 2**60 + 1]
    for sequence in hashes, tuple(hashes):
        assert ragged.pad_right([sequence], multiple_of=1, ctx=strict_ctx).tolist() == [hashes]


@pytest.mark.parametrize(
    "gather",
    [lambda x, **k: ragged.take(x, [2], -2, **k), lambda x, **k: ragged.index(x, [[2]], **k)],
)
def test_a_row_of_an_unaligned_table_costs_one_row(strict_ctx, gather):
    table = make_unaligned(np.arange(300_000, dtype=np.float32).reshape(-1, 3))
    assert gather(table, ctx=strict_ctx).tolist() == [[6, 7, 8]]
    assert measure_peak_bytes(lambda: gather(table, ctx=strict_ctx)) < 10**5
    with pytest.raises(TypeError, match="int32"):
        gather(table, out=np.empty((1, 3), np.int32), ctx=strict_ctx)


def test_the_default_thread_count_respects_a_cpu_quota(tmp_path):
    (tmp_path / "cpu").mkdir()
    (tmp_path / "cpu.max").write_text("100000 100000\n")
    for name in "cpu.cfs_quota_us", "cpu.cfs_period_us":
        (tmp_path / "cpu" / name).write_text("100000\n")
    # The mock cgroup files are visible only in the subprocess's private mount namespace.
    mount_command = 'mount --bind "$0" /sys/fs/cgroup && exec "$@"'
    launcher = ["unshare", "--map-root-user", "--mount", "sh", "-c", mount_command, str(tmp_path)]
    if not shutil.which("unshare") or subprocess.run([*launcher, "true"]).returncode:
        pytest.skip("unshare cannot create a mount namespace")
    source = """
        import os, numpy, ragged
        values = numpy.ones(2**23, numpy.float32)
        initial_thread_count = len(os.listdir("/proc/self/task"))
        ctx = ragged.Context("host")
        ragged.copy(values, ctx=ctx)
        print(len(os.listdir("/proc/self/task")) - initial_thread_count)
    """
    assert run_script(source, launcher=launcher) == "0\n"


def test_workers_use_the_flush_to_zero_mode_of_the_caller():
    torch = pytest.importorskip("torch")
    values = np.full(2**23, 3e-41, np.float32)
    offsets = np.arange(0, len(values) + 1, 4)
    ctx = ragged.Context("host", threads=2)
    ragged.segment_reduce(values, offsets, "sum", ctx=ctx)  # Starts the worker thread.
    torch.set_flush_denormal(True)
    try:
        sums = [ragged.segment_reduce(values, offsets, "sum", ctx=ctx) for _ in range(5)]
    finally:
        torch.set_flush_denormal(False)
    assert np.ptp(np.stack(sums).view(np.uint32)) == 0


def test_float16_scatter_add_does_not_saturate(strict_ctx):
    """A float16 accumulator stops increasing once the addend is below half of its spacing."""
    gradient, updates = np.zeros((2, 8), np.float16), np.full((6000, 8), 0.25, np.float16)
    ragged.index_reduce(gradient, np.ones(6000, np.int64), updates, ctx=strict_ctx)
    assert gradient[:, 0].tolist() == [0, 1500]


def test_float64_cosine_is_scale_invariant(strict_ctx):
    """The squared norm of a finite float64 vector can overflow or underflow."""
    if not strict_ctx.device.fp64:
        pytest.skip("the device has no float64")
    hidden, identity = np.array([[5.0, 12.0], [13.0, 0.0]]), np.eye(2)
    logprobs = [
        ragged.boundary_logprobs(hidden * scale, [0, 2], identity, identity, ctx=strict_ctx)[1]
        for scale in (1, 1e250, 1e-100, 1e-130, 1e-250)
    ]
    np.testing.assert_allclose(logprobs, np.log(4 / 13), rtol=1e-9)
