"""Errors that a device finds after the call has returned."""

import gc
import os
import subprocess
import sys
import warnings

import numpy as np
import pytest
import ragged
from support import run_in_two_threads


@pytest.fixture(scope="module", params=["cpu", "gpu"])
def device_ctx(request, opencl):
    return ragged.Context(opencl.device.selector, strict=True, kernels=request.param)


def upload(ctx, *arrays):
    return [ragged.to_device(array, ctx) for array in arrays]


def test_a_failed_call_does_not_skip_independent_calls(device_ctx):
    table, cache, invalid, valid = upload(device_ctx, [10, 11, 12], [0, 0, 0], [99], [2])
    ragged.take(table, invalid)
    ragged.index_put(cache, [valid], ragged.take(table, valid))
    with pytest.raises(IndexError, match="take"):
        device_ctx.finish()
    assert cache.tolist() == [0, 0, 12]


@pytest.mark.parametrize(
    "wait", [lambda t: t.numpy(), lambda t: t.ctx.finish(), lambda t: ragged.finish(t.ctx)]
)
def test_the_next_wait_raises_the_error_once(device_ctx, wait):
    x = ragged.to_device([0, 7], device_ctx)
    ragged.take(x, x)
    with pytest.raises(IndexError, match="7"):
        wait(x)
    wait(x)


READS = {
    "numpy": lambda t: t.numpy(),
    "asarray": np.asarray,
    "tolist": lambda t: t.tolist(),
    "item": lambda t: t.item(),
    "bool": lambda t: bool(t == 1),
    "view": lambda t: t[None].T.reshape(-1).numpy(),
    "pickle": lambda t: t.__reduce__(),
    "list item": lambda t: ragged.copy([t]),
    "host output": lambda t: ragged.copy(t, out=np.empty(1, np.int64)),
    "size query": lambda t: ragged.nonzero(t > 0),
}


@pytest.mark.parametrize("read", READS.values(), ids=READS)
def test_the_output_of_a_failed_call_stays_invalid(device_ctx, read):
    table, cache, invalid = upload(device_ctx, [1, 2], [5, 6, 7], [99])
    slots = ragged.take(table, invalid)
    ragged.index_put(cache, [slots], 0)
    for _ in range(2):
        with pytest.raises(IndexError, match="99"):
            read(slots)
    assert cache.tolist() == [5, 6, 7]
    ragged.copy([1], out=slots)
    read(slots)
    device_ctx.finish()


def test_a_new_result_does_not_inherit_an_error(device_ctx):
    table, invalid, valid = upload(device_ctx, [1, 2], [99], [1])
    with pytest.raises(IndexError):
        ragged.take(table, invalid).numpy()
    ragged.empty(1, "int64", ctx=device_ctx).numpy()  # It may reuse the invalid buffer.
    assert ragged.take(table, valid).tolist() == [2]


def test_each_thread_gets_its_own_errors(device_ctx):
    table = ragged.to_device(np.arange(100, 108), device_ctx)

    def collect_outcomes(thread_index):
        indices = ragged.to_device([[99], [3]][thread_index], device_ctx)
        outcomes = set()
        for _ in range(500):
            try:
                outcomes.add(ragged.take(table, indices).item())
            except IndexError:
                outcomes.add("error")
        return outcomes

    assert run_in_two_threads(collect_outcomes) == [{"error"}, {103}]
    device_ctx.finish()


def test_an_unreported_error_becomes_a_warning(opencl):
    def make_failed_result():
        return ragged.take(*upload(ragged.Context(opencl.device.selector), [1], [99]))

    with pytest.warns(RuntimeWarning, match="never reported.*99"):
        make_failed_result()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        with pytest.raises(IndexError):
            make_failed_result().numpy()
        gc.collect()
    assert caught == []


@pytest.mark.parametrize("prefix", ["", "result = "], ids=["dropped", "still referenced"])
def test_the_default_context_warns_at_exit(opencl, prefix):
    source = f"import ragged; {prefix}ragged.take(ragged.to_device([1]), ragged.to_device([99]))"
    env = {**os.environ, "RAGGED_DEVICE": opencl.device.selector}
    command = [sys.executable, "-c", source]
    process = subprocess.run(command, capture_output=True, text=True, env=env, timeout=120)
    assert process.returncode == 0
    assert "RuntimeWarning" in process.stderr
    assert "99" in process.stderr
