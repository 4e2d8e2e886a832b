"""Devices, contexts and device tensors."""

import gc
import operator
import os
import pickle

import numpy as np
import pytest
import ragged
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp
from support import (
    assert_same,
    rngs,
    run_script,
)


def test_devices():
    host, *others = ragged.devices()
    assert (host.selector, host.kind) == ("host", "host")
    assert [device.selector for device in others] == [f"opencl:{i}" for i in range(len(others))]
    assert all(device.name and device.kind in ("cpu", "gpu", "accelerator") for device in others)
    assert ragged.Context("host").device == host


def test_a_missing_device_error_lists_the_devices():
    with pytest.raises(RuntimeError, match="host"):
        ragged.Context("opencl:no such vendor")


def test_the_environment_names_the_default_device(opencl):
    source = """
        import ragged
        print(ragged.Context().device.selector, ragged.to_device([1]).ctx.device.selector)
    """
    selector = opencl.device.selector
    assert run_script(source, {**os.environ, "RAGGED_DEVICE": selector}).split() == [selector] * 2


def test_calls_are_counted_where_they_run(ctx):
    tensor = ragged.to_device(np.arange(9), ctx)
    before = ctx.stats()
    ragged.take(tensor, [1])  # the tensor brings its context
    ran = {key for key in ("device_calls", "host_calls") if ctx.stats()[key] == before[key] + 1}
    assert ran == {"host_calls" if ctx.device.kind == "host" else "device_calls"}


def test_views_are_uploaded_from_their_own_start(ctx):
    parent = np.arange(100, 124, dtype=np.int32).reshape(4, 6)
    for key in np.s_[2, 3, ...], np.s_[3], np.s_[1:, 2::2]:
        assert_same(ragged.to_device(parent[key], ctx).numpy(), parent[key])


@given(st.data(), rngs, hnp.array_shapes(min_dims=0, max_dims=4, min_side=0, max_side=6))
def test_views_match_numpy(ctx, data, rng, shape):
    base = np.arange(np.prod(shape, dtype=int)).reshape(shape)
    tensor = ragged.to_device(base, ctx)
    key = data.draw(hnp.basic_indices(shape, allow_newaxis=True))
    key = key if isinstance(key, tuple) else (key,)
    expected = base[key if ... in key else (*key, ...)]
    axes = rng.permutation(expected.ndim).tolist()
    factors = rng.permutation(
        [f for n in expected.shape for f in ([2, n // 2] if n % 2 == 0 else [n])]
    )
    new_shape = [int(part.prod()) for part in np.array_split(factors, rng.integers(1, 5))]
    expected, view = (
        expected.transpose(axes).reshape(new_shape),
        tensor[key].transpose(axes).reshape(new_shape),
    )
    assert (view.shape, view.dtype, view.ndim, view.size) == (
        expected.shape,
        expected.dtype,
        expected.ndim,
        expected.size,
    )
    assert_same(view.numpy(), expected)
    expected[...] = -1  # which reaches the base exactly when NumPy made a view
    ragged.copy(-1, out=view)
    assert_same(tensor.numpy(), base)


def test_tensor_protocols(ctx):
    x = np.arange(6, dtype=np.int16).reshape(2, 3)
    tensor = ragged.to_device(x, ctx)
    assert repr(tensor) == f"<ragged.Tensor (2, 3) int16 on {ctx.device.selector}>"
    assert (len(tensor), bool(tensor[0, 0]), bool(tensor[0, 1]), tensor.ctx) == (
        2,
        False,
        True,
        ctx,
    )
    assert (tensor.tolist(), tensor[1, 2].item()) == (x.tolist(), 5)
    assert_same(np.asarray(tensor.T, np.float32), x.T, np.float32)
    assert_same(tensor.reshape(-1, 2).transpose(1, 0).numpy(), x.reshape(3, 2).T)


@pytest.mark.parametrize(
    ("action", "error"),
    [
        (lambda t: t[2], IndexError),
        (lambda t: t[0, 0, 0], IndexError),
        (lambda t: t[..., ...], IndexError),
        (lambda t: t[[0]], TypeError),
        (lambda t: t[True], TypeError),
        (lambda t: t[::0], ValueError),
        (lambda t: t[(None,) * 15], ValueError),
        (lambda t: t.reshape(4, -1), ValueError),
        (lambda t: t.reshape(-1, -1), ValueError),
        (lambda t: t.reshape(2**62, 2**62), ValueError),
        (lambda t: t.transpose(0, 0), ValueError),
        (lambda t: t.transpose(0), ValueError),
        (lambda t: len(t[0, 0]), TypeError),
        (lambda t: type(t)(), TypeError),
    ],
)
def test_bad_views(host, action, error):
    with pytest.raises(error):
        action(ragged.to_device(np.zeros((2, 3)), host))


def test_a_view_keeps_its_storage_and_context(ctx):
    view = ragged.to_device(np.arange(100_000), ragged.Context(ctx.device.selector))[1:][-2:]
    gc.collect()
    assert_same(view.numpy(), [99_998, 99_999])


def count_waits(ctx, action):
    action()  # building a kernel count_waits too
    before = ctx.stats()["waits"]
    action()
    return ctx.stats()["waits"] - before


def test_allocating_calls_wait_once(opencl):
    x = ragged.to_device(np.arange(12, dtype="f4").reshape(3, 4), opencl)
    mask, lengths = ragged.threshold_mask(x, 4), ragged.to_device([1, 0, 2], opencl)
    offsets = ragged.offsets_from_lengths(lengths)
    actions = {
        "masked_select": lambda: ragged.masked_select(x, mask),
        "nonzero": lambda: ragged.nonzero(mask),
        "unpad": lambda: ragged.unpad(x, mask),
        "unpad_lengths": lambda: ragged.unpad_lengths(x, lengths),
        "pad": lambda: ragged.pad(x, offsets),
        "repeat": lambda: ragged.repeat(x, lengths),
        "position_ids": lambda: ragged.position_ids(offsets),
        "take_sequences": lambda: ragged.take_sequences(x, offsets, lengths),
        "chunk_offsets": lambda: ragged.chunk_offsets(mask[1], offsets),
        "attention_mask": lambda: ragged.attention_mask(offsets, offsets),
        "index": lambda: ragged.index(x, [mask]),
    }
    assert {name: count_waits(opencl, action) for name, action in actions.items()} == dict.fromkeys(
        actions, 1
    )


def test_calls_with_a_capacity_do_not_wait(opencl):
    x = ragged.to_device(np.arange(12, dtype="f4").reshape(3, 4), opencl)
    out, count = ragged.to_device(np.zeros(9, "f4"), opencl), ragged.to_device(0, opencl)
    results = []

    def pipeline():
        mask = ragged.threshold_mask(x, 4)
        assert ragged.masked_select(x, mask, out=out, count=count) is out
        values, offsets = ragged.unpad(x, mask, capacity=12)
        results[:] = (
            ragged.repad(values, mask, spare_rows=True),
            ragged.pad(values, offsets, width=4),
        )
        ragged.MaskState(mask).selective_add(out, results[0], spare_rows=True)

    assert count_waits(opencl, pipeline) == 0
    assert (count.numpy(), out.numpy().tolist()) == (7, [5, 6, 7, 8, 9, 10, 11, 0, 0])
    assert results[0].numpy().tolist() == [[0] * 4, [0, 10, 12, 14], [16, 18, 20, 22]]
    assert results[1].numpy().tolist() == [[0] * 4, [5, 6, 7, 0], [8, 9, 10, 11]]


def test_empty_and_full(ctx):
    tensor = ragged.empty((2, 0, 3), "uint16", ctx=ctx)
    assert (tensor.shape, tensor.dtype, tensor.ctx) == ((2, 0, 3), np.uint16, ctx)
    assert_same(ragged.full(3, 2**63 + 1, np.uint64, ctx=ctx).numpy(), [2**63 + 1] * 3, "uint64")
    assert_same(ragged.full((), 0.1, "float32", ctx=ctx).numpy(), 0.1, "float32")
    with pytest.raises(ValueError, match="-100"):
        ragged.full(2, -100, "uint8", ctx=ctx)
    with pytest.raises(ValueError, match=r"shape\[1\] is -1"):
        ragged.empty((2, -1), "int8", ctx=ctx)
    with pytest.raises(TypeError, match="dtype"):
        ragged.empty(2, None, ctx=ctx)


@pytest.mark.parametrize("name", ["lt", "le", "eq", "ne", "ge", "gt"])
def test_comparison_operators(ctx, name):
    compare = getattr(operator, name)
    x, y = np.int64([[-(2**63), 2, 2**53], [3, 2, 2**53 + 1]]), np.int64([1, 2, 2**53 + 1])
    tensor = ragged.to_device(x, ctx)
    for other in 2, 2.5, 2**53 + 1, 2**70, -(2**63) - 1:
        assert_same(compare(tensor, other).numpy(), compare(x, other))
        assert_same(compare(other, tensor).numpy(), compare(other, x))
    for other in y, y.tolist(), ragged.to_device(y, ctx):
        assert_same(compare(tensor, other).numpy(), compare(x, y))
    for other in None, "2", object():
        with pytest.raises(TypeError, match="other"):
            compare(tensor, other)


@pytest.mark.parametrize("name", ["and", "or", "xor"])
def test_mask_operators(ctx, name):
    combine, update = getattr(operator, f"__{name}__"), getattr(operator, f"i{name}")
    a, b = np.array([[False, False], [True, True]]), np.array([False, True])
    tensor = ragged.to_device(a, ctx)
    assert_same(combine(~tensor, ragged.to_device(b, ctx)).numpy(), combine(~a, b))
    assert_same(combine(True, tensor).numpy(), combine(True, a))
    view = tensor[:, 1]
    assert update(view, ~b) is view
    update(a[:, 1], ~b)
    assert_same(tensor.numpy(), a)


@pytest.mark.parametrize("action", [lambda t: ~t, lambda t: t & t, lambda t: (t > 0) | 2])
def test_mask_operators_reject_integers(host, action):
    with pytest.raises(TypeError, match="is int64, but must be bool"):
        action(ragged.to_device([1, 2], host))


def test_tensors_hash_by_identity_and_have_no_ambiguous_truth(host):
    first, second = ragged.to_device([1, 2], host), ragged.to_device([1, 2], host)
    assert {first: "first", second: "second"}[first] == "first"
    for tensor in first == second, first[:0]:
        with pytest.raises(ValueError, match=f"{tensor.size} elements is ambiguous"):
            bool(tensor)


@pytest.mark.parametrize("protocol", [0, 2, pickle.HIGHEST_PROTOCOL])
def test_contexts_and_tensors_pickle(ctx, protocol):
    x = np.arange(6).reshape(2, 3)
    tensors = [ragged.to_device(x, ctx).T[1:], ragged.full(2, 1.5, "bfloat16", ctx=ctx)]
    view, halves = pickle.loads(pickle.dumps(tensors, protocol))
    assert_same(view.numpy(), x.T[1:])
    assert (halves.dtype, ragged.cast(halves, "float32").tolist()) == ("bfloat16", [1.5, 1.5])
    assert view.ctx is halves.ctx
    assert view.ctx.device == ctx.device
    assert view.ctx.__reduce__() == ctx.__reduce__()


def test_the_default_context_unpickles_as_the_default_context():
    tensor = ragged.to_device([1])
    assert pickle.loads(pickle.dumps(tensor)).ctx is tensor.ctx


def test_a_pickled_tensor_works_in_another_process(host):
    data = pickle.dumps(ragged.to_device([5, 6, 7], host))
    source = f"import pickle, ragged; print(ragged.take(pickle.loads({data!r}), [2]).tolist())"
    assert run_script(source) == "[7]\n"


def test_warm_up_builds_the_kernels(opencl):
    ctx = ragged.Context(opencl.device.selector, strict=True)
    ragged.warm_up(["threshold_mask"], "float32", ctx=ctx)
    built = ctx.stats()["programs_built"]
    assert ragged.threshold_mask(np.float32([1, 3]), 2, ctx=ctx).tolist() == [False, True]
    assert ctx.stats()["programs_built"] == built
    assert ctx.stats()["launches"] > 1


def test_warm_up_rejects_bad_names(host):
    with pytest.raises(ValueError, match="no_such_call"):
        ragged.warm_up("no_such_call", ctx=host)
    with pytest.raises(TypeError, match="an item of operations must be a str"):
        ragged.warm_up([ragged.take], ctx=host)


def test_device_memory_is_cached_limited_and_released(opencl):
    ctx = ragged.Context(opencl.device.selector)
    tensor = ragged.empty(1 << 20, "uint8", ctx=ctx)
    assert ctx.get_memory_stats()["used_bytes"] >= 1 << 20
    del tensor
    ctx.finish()
    cached = ctx.get_memory_stats()
    assert (cached["used_bytes"], cached["cached_bytes"] >= 1 << 20) == (0, True)
    ragged.empty(1 << 20, "uint8", ctx=ctx)
    assert ctx.get_memory_stats()["buffers_created"] == cached["buffers_created"]
    ctx.release_memory()
    ctx.set_memory_limit(12345)
    released = ctx.get_memory_stats()
    assert (released["cached_bytes"], released["limit_bytes"]) == (0, 12345)
    with pytest.raises(ValueError, match="-1"):
        ctx.set_memory_limit(-1)


def test_programs_are_saved_in_the_cache_directory(opencl, tmp_path):
    ctx = ragged.Context(opencl.device.selector, strict=True, cache_directory=tmp_path)
    assert ragged.length_mask([1], 2, ctx=ctx).tolist() == [[True, False]]
    assert any(path.is_file() for path in tmp_path.rglob("*"))
    with pytest.raises(TypeError, match="cache_directory must be a path"):
        ragged.Context(cache_directory=1)
