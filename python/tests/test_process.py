"""Leaks, threads, the GIL and fork."""

import gc
import os
import sys
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import ragged
from support import assert_same, run_script
from test_arguments import REJECTIONS, DLPackProducer


def test_python_objects_do_not_leak(host):
    x, mask, offsets = np.ones((4, 3), "f4"), np.array([True, False] * 2), np.array([0, 1, 4])
    out, square = np.empty_like(x), np.eye(3, dtype="f4")

    def run_calls():
        ragged.masked_select(DLPackProducer(x), mask, out=out)
        ragged.MaskState(mask, ctx=host).selective_put(2, out)
        ragged.pad_left([x, [], *[DLPackProducer(x)] * 12], value=2**70)
        ragged.unpad(x, ragged.topk_mask(x, 2), dtype="int32")
        ragged.pack([1, 2, 3], 3)
        ragged.cast(memoryview(x), np.float16)
        ragged.index_plan(x.shape, [mask, [0, 1]], ctx=host).in_coord([1])
        ragged.boundary_logprobs(x, offsets, square, square)
        repr(ragged.to_device(x, host)[1:].T.reshape(-1).numpy())
        ragged.Context("host").stats(), ragged.devices(), host.device
        for error, cases in REJECTIONS.items():
            for action, _ in cases if error is not MemoryError else ():
                try:  # noqa: SIM105
                    action()
                except error:
                    pass

    def measure_usage(iteration_count):
        for _ in range(iteration_count):
            run_calls()
        gc.collect()
        sys._clear_type_cache()  # which keeps thousands of attribute names alive
        watched = x, mask, offsets, out, host, x.dtype, ragged.Tensor, ragged.MaskState
        return tracemalloc.get_traced_memory()[0], [sys.getrefcount(item) for item in watched]

    tracemalloc.start()
    try:
        before, after = measure_usage(50), measure_usage(300)
    finally:
        tracemalloc.stop()
    assert after[1] == before[1]
    assert after[0] - before[0] < 16 * 300  # less than one object per iteration


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_library_memory_does_not_leak(ctx):
    x, ctx = np.ones(1 << 20, np.float32), ragged.Context(ctx.device.selector, threads=1)

    def measure_resident_bytes(iteration_count):
        for _ in range(iteration_count):
            tensor = ragged.to_device(x, ctx)
            ragged.masked_select(tensor, ragged.threshold_mask(tensor, 0))[1:].numpy()
            with pytest.raises(ValueError, match="mask"):
                ragged.masked_select(tensor[1:], ragged.threshold_mask(tensor, 0))
        return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")

    before = measure_resident_bytes(30)
    assert (
        measure_resident_bytes(300) - before < 32 << 20
    )  # leaking the smallest buffer would add 48 MB


def test_threads_share_a_context_and_a_state(backend):
    mask = np.arange(40_000) % 3 == 0
    state = backend.call(ragged.MaskState, mask)

    def run_calls(seed):
        x = np.random.default_rng(seed).random(len(mask), np.float32)
        assert_same(backend.call(state.selective_get, x), x[mask])
        assert backend.call(ragged.topk_mask, x, seed).sum() == seed

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(run_calls, range(64)))


def test_a_large_call_lets_other_threads_run(host):
    keys = np.random.default_rng(0).integers(0, 2**62, 200_000)
    order, started, ran = np.empty_like(keys), threading.Event(), threading.Event()
    other = threading.Thread(target=lambda: started.wait() and ran.set())
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)  # Now `other` runs only if a call releases the GIL.
    try:
        other.start()
        started.set()
        assert any(
            ragged.argsort(keys, out=order, ctx=host) is None or ran.is_set() for _ in range(500)
        )
    finally:
        sys.setswitchinterval(interval)
        other.join()


FORK = """
    import os, signal, numpy as np, ragged
    ctx = ragged.Context({selector!r}, threads=2)
    x = np.arange(4_000_000)
    tensor = ragged.to_device(x, ctx)
    ragged.masked_select(x, x % 2 == 0, ctx=ctx)
    if os.fork() == 0:
        signal.alarm(60)
        assert ragged.masked_select(x, x % 2 == 0, ctx=ragged.Context("host", 2))[-1] == x[-2]
        try:
            print(ragged.copy(tensor).numpy()[-1])
        except RuntimeError:
            print("rejected")
    else:
        assert os.wait()[1] == 0
        print(tensor.numpy()[-1])
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork")
def test_a_forked_child_can_use_the_host_but_not_the_device(ctx):
    child = "3999999" if ctx.device.kind == "host" else "rejected"
    assert run_script(FORK.format(selector=ctx.device.selector)).split() == [child, "3999999"]


def test_pytorch_is_not_imported():
    assert (
        run_script("import sys, ragged; ragged.copy(b'1'); print('torch' in sys.modules)")
        == "False\n"
    )
