"""Selection by mask against NumPy."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import ragged
from hypothesis import given
from hypothesis import strategies as st
from support import (
    assert_integers,
    assert_same,
    dtypes,
    make_random_bits,
    make_random_mask,
    make_random_numbers,
    randomize_strides,
    result_dtypes,
    rngs,
    shapes,
    trailing_shapes,
)

mask_shapes = shapes | st.just(())


def make_state_call(method):
    def run(mask, *args, ctx, **keywords):
        return getattr(ragged.MaskState(mask, ctx=ctx), method)(*args, **keywords)

    return run


@given(rngs, mask_shapes, trailing_shapes, dtypes)
def test_masked_select(backend, rng, shape, rest, dtype):
    x, mask = make_random_bits(rng, shape + rest, dtype), make_random_mask(rng, shape)
    assert_same(backend.call(ragged.masked_select, x, mask), x[mask])
    out = np.ones((mask.sum() + 2, *rest), dtype)
    assert_same(backend.call(ragged.masked_select, x, mask, out=out), x[mask])
    assert_same(out[-2:], np.ones((2, *rest), dtype))


@given(rngs, mask_shapes, result_dtypes)
def test_nonzero_takes_any_byte_as_true(backend, rng, shape, dtype):
    mask = randomize_strides(
        rng, make_random_mask(rng, shape) * rng.integers(1, 256, shape, np.uint8)
    )
    assert_integers(backend.call(ragged.nonzero, mask, dtype=dtype), np.flatnonzero(mask), dtype)


@given(rngs, mask_shapes, trailing_shapes, dtypes, st.booleans())
def test_state_queries_and_get(backend, rng, shape, rest, dtype, inv):
    x, mask = make_random_bits(rng, shape + rest, dtype), make_random_mask(rng, shape)
    state = backend.call(ragged.MaskState, mask)
    assert (state.count(), state.any(), state.all()) == (mask.sum(), mask.any(), mask.all())
    expected = x[mask ^ inv]
    mask ^= True  # the state has its own copy
    assert_same(backend.call(state.selective_get, x, inv), expected)


@given(rngs, mask_shapes, trailing_shapes, dtypes, st.booleans(), st.integers(0, 3))
def test_state_put_and_add(backend, rng, shape, rest, dtype, inv, dropped_rank):
    out, mask = make_random_numbers(rng, shape + rest, dtype), make_random_mask(rng, shape)
    x = make_random_numbers(rng, out[mask ^ inv].shape[dropped_rank:], dtype)
    expected = out.copy()
    expected[mask ^ inv] += x
    backend.call(make_state_call("selective_add"), mask, x, out, inv)
    assert_same(out, expected)
    expected[mask ^ inv] = x
    backend.call(make_state_call("selective_put"), mask, x, out, inv)
    assert_same(out, expected)


def test_order_follows_indices_not_memory(backend):
    x = np.arange(24, dtype=np.int16).reshape(4, 2, 3).transpose(2, 0, 1)
    mask = np.asfortranarray(x % 5 != 1)
    assert_same(backend.call(ragged.masked_select, x, mask), x[mask])


@pytest.mark.parametrize("is_full", [True, False])
def test_a_uniform_mask_still_flattens(backend, is_full):
    x, mask = np.arange(24).reshape(2, 3, 4), np.full((2, 3), is_full)
    get = make_state_call("selective_get")
    assert_same(backend.call(get, mask, x, inv=not is_full), x.reshape(6, 4))
    assert backend.call(get, mask, x, inv=is_full).shape == (0, 4)
    out = np.zeros_like(x)
    backend.call(make_state_call("selective_put"), mask, x.reshape(6, 4), out, inv=not is_full)
    assert_same(out, x)


@pytest.mark.parametrize("dtype", [np.int16, np.int32, np.int64])
def test_integer_masks(backend, dtype):
    x, mask = np.arange(4.0), np.array([0, 256, 0, -1], dtype)
    assert_same(backend.call(ragged.masked_select, x, mask), x[[1, 3]])
    assert_integers(backend.call(ragged.nonzero, mask), [1, 3], None)


@given(rngs, mask_shapes)
def test_state_attributes_and_pickle(backend, rng, shape):
    mask = np.asarray(make_random_mask(rng, shape))
    state = backend.call(ragged.MaskState, mask)
    for candidate in state, pickle.loads(pickle.dumps(state)):
        assert type(candidate.mask) is type(state.mask)
        assert isinstance(candidate.cpu_mask, np.ndarray)
        assert_same(candidate.cpu_mask, mask)
        for actual, expected in (candidate.mask, mask), (candidate.inv_mask, np.asarray(~mask)):
            assert_same(actual.numpy() if isinstance(actual, ragged.Tensor) else actual, expected)
        assert candidate.count() == mask.sum()


def test_state_of_a_torch_mask_gives_torch_masks():
    torch = pytest.importorskip("torch")
    mask = torch.tensor([[True, False], [False, False]])
    state = pickle.loads(pickle.dumps(ragged.MaskState(mask)))
    assert torch.equal(state.mask, mask)
    assert torch.equal(state.cpu_mask, mask)
    assert torch.equal(state.inv_mask, ~mask)


@pytest.mark.parametrize("method", ["selective_put", "selective_add"])
@pytest.mark.parametrize("step", [1, 2])
def test_threads_update_disjoint_selections(method, step):
    host, length, iteration_count = ragged.Context("host", threads=1), 1 << 18, 30
    target = np.zeros(length * step, np.int32)[::step]

    def update_parity(parity):
        state = ragged.MaskState(np.arange(length) % 2 == parity, ctx=host)
        for i in range(1, iteration_count + 1):
            value = i if method == "selective_put" else 1
            getattr(state, method)(np.full(length // 2, value, np.int32), target)
            assert (target[parity::2] == i).all()

    with ThreadPoolExecutor(2) as executor:
        list(executor.map(update_parity, range(2)))


def test_few_rows_of_an_unaligned_view_are_read_in_place(host):
    row = np.frombuffer(bytes(range(256)) * 1024 + b"\0", np.int32, offset=1)
    x, mask = np.broadcast_to(row, (1 << 20, len(row))), np.zeros(1 << 20, bool)  # 256 GB
    mask[[3, 70000]] = True
    expected = np.stack([row, row])
    assert_same(ragged.masked_select(x, mask, ctx=host), expected)
    assert_same(ragged.masked_select(x, mask, out=np.empty_like(expected), ctx=host), expected)
    assert_same(ragged.MaskState(mask, ctx=host).selective_get(x), expected)
