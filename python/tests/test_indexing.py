"""Advanced indexing, gathers and scatters against NumPy."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import ragged
from hypothesis import given, settings
from hypothesis import strategies as st
from support import (
    assert_same,
    dtypes,
    make_integer_array,
    make_random_bits,
    make_random_numbers,
    randomize_strides,
    rngs,
    shapes,
    trailing_shapes,
)


def random_expression(rng):
    """(shape, indices): whole dimensions, integers and masks whose shapes broadcast."""
    shape = tuple(rng.choice([0, 1, 2, 3, 4, 7], rng.integers(0, 6), p=[0.04, 0.16, *[0.2] * 4]))
    common = [int(n) for n in rng.choice(5, rng.integers(1, 4), p=[0.04, *[0.24] * 4])]
    indices, axis = [], 0
    while axis < len(shape) and rng.random() < 0.9:
        kind, covered = rng.choice(["whole", "integers", "integers", "mask"]), 1
        if kind == "mask":
            covered = rng.integers(1, len(shape) - axis + 1)
            mask = np.zeros(shape[axis : axis + covered], bool)
            count = common[-1] if common[-1] <= mask.size and rng.random() < 0.8 else 1
            mask.flat[rng.permutation(mask.size)[:count]] = True
            indices.append(randomize_strides(rng, mask) if mask.size or common[-1] < 2 else None)
            covered = 1 if indices[-1] is None else covered
        elif kind == "integers" and shape[axis]:
            index_shape = [
                n if rng.random() < 0.7 else 1 for n in common[rng.integers(len(common) + 1) :]
            ]
            index_array = rng.integers(-shape[axis] * rng.integers(2), shape[axis], index_shape)
            indices.append(
                make_integer_array(rng, index_array, unsigned=["uint16", "uint32", "uint64"])
            )
        else:
            indices.append(None)
        axis += covered
    return shape, indices


def make_numpy_key(indices):
    return (*(slice(None) if entry is None else entry for entry in indices), ...)


def make_broadcast_shape(rng, shape):
    """Some shape that broadcasts to `shape`; usually itself."""
    if rng.random() < 0.6:
        return shape
    return tuple(n if rng.random() < 0.7 else 1 for n in shape[rng.integers(len(shape) + 1) :])


def reduce_at(op, x, key, values):
    """NumPy's unbuffered reduction, with 16-bit float sums in float32."""
    is_widened = op == "sum" and x.dtype.name in ("float16", "bfloat16")
    result = x.astype(np.float32 if is_widened else x.dtype)
    ufunc = {"sum": np.add, "min": np.minimum, "max": np.maximum}[op]
    ufunc.at(result, key, values.astype(result.dtype))
    return result.astype(x.dtype)


def check_expression(backend, rng, dtype):
    shape, indices = random_expression(rng)
    x, key = make_random_numbers(rng, shape, dtype), make_numpy_key(indices)
    assert_same(backend.call(ragged.index, x, indices), x[key])

    positions = np.arange(x.size).reshape(shape)[key]
    values = make_random_numbers(rng, make_broadcast_shape(rng, positions.shape), dtype)
    updates, expected = np.broadcast_to(values, positions.shape).ravel(), x.flatten()
    expected = reduce_at("sum", expected, positions.ravel(), updates)
    backend.call(ragged.index_put, x, indices, values, accumulate=True)
    assert_same(x, expected.reshape(shape))

    np.put(expected, positions.ravel(), updates)  # which, unlike x[key] = values, promises an order
    backend.call(ragged.index_put, x, indices, values)
    assert_same(x, expected.reshape(shape))


@settings(max_examples=settings().max_examples * 5)
@given(rngs, dtypes)
def test_get_put_and_accumulate(backend, rng, dtype):
    check_expression(backend, rng, dtype)


@given(rngs)
def test_plan(backend, rng):
    shape, indices = random_expression(rng)
    positions = np.arange(np.prod(shape, dtype=int)).reshape(shape)[make_numpy_key(indices)]
    plan = backend.call(ragged.index_plan, shape, indices)
    assert plan.out_shape == positions.shape
    for coord in list(np.ndindex(positions.shape))[:: positions.size // 3 + 1]:
        assert plan.in_coord(coord) == np.unravel_index(positions[coord], shape)


def test_plan_maps():
    separated = ragged.index_plan((5, 6, 7, 8), [[[0], [1]], None, [0, 1, 2]])
    assert (separated.out_shape, separated.adjacent) == ((2, 3, 6, 8), False)
    assert (separated.dim_map, separated.ix_map) == ([-1, 2, -1, 3], [0, -1, 2, -1])
    masked = ragged.index_plan((5, 2, 2, 8), [None, np.eye(2, dtype=bool)])
    assert (masked.out_shape, masked.adjacent) == ((5, 2, 8), True)
    assert (masked.dim_map, masked.ix_map) == ([0, -1, -1, 2], [-1, 1, 1, -1])


def make_indices(rng, x, axis, shape):
    size = x.shape[axis]
    return make_integer_array(rng, rng.integers(-size * rng.integers(2), size, shape))


nonempty_shapes = shapes.filter(all)


@given(rngs, nonempty_shapes, trailing_shapes, dtypes)
def test_take(backend, rng, shape, index_shape, dtype):
    x, axis = make_random_bits(rng, shape, dtype), rng.integers(-len(shape), len(shape))
    index_array = make_indices(rng, x, axis, index_shape)
    expected = x[(slice(None),) * (axis % x.ndim) + (index_array.astype(int), ...)]
    assert_same(backend.call(ragged.take, x, index_array, axis), expected)


@given(rngs, nonempty_shapes, st.integers(0, 9), dtypes)
def test_along_axis(backend, rng, shape, count, dtype):
    x, axis = make_random_bits(rng, shape, dtype), rng.integers(-len(shape), len(shape))
    index_shape = [n if rng.random() < 0.8 else 1 for n in shape]
    index_shape[axis] = count
    index_array = make_indices(rng, x, axis, index_shape)
    positions = np.take_along_axis(np.arange(x.size).reshape(shape), index_array.astype(int), axis)
    expected = x.flatten()
    assert_same(backend.call(ragged.take_along_axis, x, index_array, axis), expected[positions])
    values = make_random_bits(rng, make_broadcast_shape(rng, positions.shape), dtype)
    np.put(expected, positions, np.broadcast_to(values, positions.shape))
    backend.call(ragged.put_along_axis, x, index_array, values, axis)
    assert_same(x, expected.reshape(shape))


@given(rngs, nonempty_shapes, st.integers(0, 90), dtypes, st.sampled_from(["sum", "min", "max"]))
def test_index_reduce(backend, rng, shape, count, dtype, op):
    x, axis = make_random_numbers(rng, shape, dtype), rng.integers(len(shape))
    index_array = make_indices(rng, x, axis, count)
    key = (slice(None),) * axis + (index_array.astype(int),)
    values = make_random_numbers(rng, x[key].shape, dtype)
    expected = reduce_at(op, x, key, values)
    backend.call(ragged.index_reduce, x, index_array, values, op, axis)
    assert_same(x, expected)


@pytest.mark.parametrize("index_array", [np.array([-1]), np.array([-5, 4, -2], np.int32)])
def test_negative_indices_on_one_dimension(backend, index_array):
    x = np.arange(30, dtype=np.float32).reshape(2, 5, 3)
    assert_same(backend.call(ragged.index, x, [None, index_array, None]), x[:, index_array])


@pytest.mark.parametrize("dtype", ["int16", "int32"])
def test_values_stay_in_step_with_many_narrow_indices(backend, dtype):
    steps, totals = np.arange(20_000), np.zeros(3)
    backend.call(ragged.index_put, totals, [steps.astype(dtype) % 3], steps * 1.0, accumulate=True)
    assert_same(totals, [66_663_333, 66_670_000, 66_656_667], float)


def test_a_mask_too_large_for_quadratic_time(backend):
    x = np.arange(2_000_000, dtype=np.int32).reshape(1000, -1)
    assert_same(backend.call(ragged.index, x, [x % 3 > 0]), x[x % 3 > 0])


@pytest.mark.parametrize("accumulate", [False, True])
def test_nothing_is_written_before_a_bad_index(backend, accumulate):
    x = np.zeros((4, 2))
    with pytest.raises(IndexError, match="-5"):
        backend.call(ragged.index_put, x, [np.array([0, 1, 2, -5])], 1, accumulate)
    assert not x.any()


def test_a_bad_index_is_found_when_the_result_is_empty(backend):
    with pytest.raises(IndexError, match="9"):
        backend.call(ragged.index, np.zeros((4, 0)), [np.array([9])])


def test_rank_sixteen(backend):
    x = np.arange(2**16, dtype=np.int32).reshape((2,) * 16)
    indices = [
        None,
        np.array([1, 0]),
        None,
        np.eye(2, dtype=bool),
        *[None] * 10,
        np.array([[0], [1]]),
    ]
    assert_same(backend.call(ragged.index, x, indices), x[make_numpy_key(indices)])


def test_plain_entries():
    x = np.arange(24).reshape(2, 3, 4)
    assert_same(ragged.index(x, (1, slice(None), [0, -1])), x[1, :, [0, -1]])
    assert_same(ragged.index(x, [[True, False], []]), x[[True, False], []])
    assert_same(ragged.index(x, []), x)


def test_uint8_entries_are_ambiguous():
    with pytest.raises(TypeError, match="PyTorch reads as a mask and NumPy as integers"):
        ragged.index(np.zeros(2), [np.array([0, 1], np.uint8)])


@pytest.mark.parametrize("flag", [True, False, np.True_, np.array(False)])
def test_rank_0_masks(backend, flag):
    x, columns = np.arange(24).reshape(2, 3, 4), np.array([[2], [0]])
    for indices in (
        [flag],
        [None, flag],
        [flag, None, columns],
        [None, columns, flag, 1],
        [None] * 3 + [flag],
    ):
        key = make_numpy_key(indices)
        assert_same(backend.call(ragged.index, x, indices), x[key])
        expected = x.copy()
        expected[key] += 5
        backend.call(ragged.index_put, x, indices, 5, accumulate=True)
        assert_same(x, expected)


def test_float16_sums_are_rounded_once(backend):
    totals, indices = np.zeros(2, np.float16), np.zeros(6000, np.int64)
    backend.call(ragged.index_put, totals, [indices], 0.25, accumulate=True)
    backend.call(ragged.index_reduce, totals, indices + 1, 0.25)
    assert totals.tolist() == [1500, 1500]


@pytest.mark.parametrize("dtype", ["int64", "float32", "float16"])
def test_threads_update_disjoint_bins(dtype):
    context, bins = ragged.Context("host"), np.zeros(8192, dtype)

    def update_half(half):
        indices = np.arange(2**16) % 4096 * 2 + half
        for _ in range(100):
            ragged.index_reduce(bins, indices, 1, ctx=context)

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(update_half, range(2)))
    assert np.unique(bins).tolist() == [1600]


@given(rngs, nonempty_shapes, trailing_shapes, dtypes)
def test_gather_and_scatter_rows(backend, rng, shape, index_shape, dtype):
    table, leading_rank = make_random_bits(rng, shape, dtype), rng.integers(1, len(shape) + 1)
    flat_table = table.reshape(-1, *shape[leading_rank:]).copy()
    slots = np.asarray(rng.integers(-2, len(flat_table), index_shape))
    indices = make_integer_array(rng, slots)
    padded_table = np.concatenate([flat_table, np.ones_like(flat_table[:1])])
    expected = padded_table[np.maximum(slots, -1), ...]
    assert_same(backend.call(ragged.gather_rows, table, indices, 1, leading_rank), expected)

    rows = make_random_bits(rng, expected.shape, dtype)
    for position in np.ndindex(slots.shape):
        if slots[position] >= 0:
            flat_table[slots[position], ...] = rows[(*position, ...)]
    backend.call(ragged.scatter_rows, table, indices, rows, leading_rank)
    assert_same(table, flat_table.reshape(shape))


@pytest.mark.parametrize("dtype", ["float16", "float32"])
def test_combine_rows(backend, dtype):
    rng = np.random.default_rng(3)
    rows, indices = rng.normal(size=(9, 2, 8)).astype(dtype), rng.integers(-1, 9, (20, 3))
    weights = rng.random((20, 3), np.float32)
    expected = np.zeros((20, 2, 8), np.float32)
    for j in range(3):
        products = weights[:, j, None, None] * rows[indices[:, j]].astype(np.float32)
        expected += np.where(indices[:, j, None, None] >= 0, products, 0)
    assert_same(backend.call(ragged.combine_rows, rows, indices, weights), expected.astype(dtype))


def test_combine_rows_takes_lists():
    assert ragged.combine_rows(np.float16([2, 4]), [[1, 0]], [[0.5, 3]]).tolist() == [8]


def test_a_slot_past_the_table_changes_nothing(backend):
    cache = np.zeros((2, 3, 4), np.float32)
    with pytest.raises(IndexError, match="indices: index 6 at position 2"):
        backend.call(ragged.scatter_rows, cache, np.array([0, -1, 6]), 1, leading_rank=2)
    assert not cache.any()


@pytest.mark.parametrize("value", [0, -0.0, 7])
def test_rows_of_an_unaligned_table(value):
    expected = np.arange(12, dtype=np.float32).reshape(4, 3)
    table = np.frombuffer(b"x" + expected.tobytes(), np.float32, offset=1).reshape(4, 3)
    assert_same(ragged.take(table, [2, -3], axis=-1), expected[:, [2, -3]])
    assert_same(ragged.index(table, [[3, 0], [1, 2]]), expected[[3, 0], [1, 2]])
    rows = ragged.gather_rows(table, [3, -1], value)
    assert rows.tobytes() == np.float32([[9, 10, 11], [value] * 3]).tobytes()
