"""Copies, casts, fills, masks and coordinate conversions against NumPy."""

import operator

import numpy as np
import pytest
import ragged
from hypothesis import given
from hypothesis import strategies as st
from ragged import layout
from ragged.layout import Layout
from support import (
    DTYPES,
    FLOATS,
    assert_same,
    dtypes,
    make_random_bits,
    make_random_mask,
    randomize_strides,
    rngs,
    shapes,
)


@given(rngs, shapes | st.just(()), dtypes)
def test_copy(backend, rng, shape, dtype):
    x, out = make_random_bits(rng, shape, dtype), make_random_bits(rng, (2, *shape), dtype)
    actual = backend.call(ragged.copy, x)
    assert_same(actual, x)
    assert actual.flags.c_contiguous
    backend.call(ragged.copy, x, out=out)
    assert_same(out, np.stack([x, x]))


def test_a_copy_leaves_the_gaps_of_its_target(ctx):
    for convert in np.array, lambda array: ragged.to_device(array, ctx):
        source, target = convert(np.arange(12, dtype="f4")), convert(np.full(12, -1, "f4"))
        ragged.copy(source[::3], out=target[::3], ctx=ctx)
        assert_same(np.asarray(target), [-1 if i % 3 else i for i in range(12)], "f4")


@given(rngs, shapes, dtypes, dtypes)
def test_cast(backend, rng, shape, source, target):
    signed = not (source.startswith("u") or target.startswith("u"))
    x = randomize_strides(rng, rng.uniform(-120 * signed, 120, shape).astype("f4").astype(source))
    assert_same(
        backend.call(ragged.cast, x, target),
        x.astype("f8" if source in FLOATS else source).astype(target),
    )


@given(rngs, shapes, dtypes, st.integers(0, 3))
def test_masked_fill(backend, rng, shape, dtype, leading_rank):
    x = make_random_bits(rng, shape, dtype)
    mask = make_random_mask(
        rng, tuple(n if rng.random() < 0.7 else 1 for n in shape[leading_rank:])
    )
    expected = x.copy()
    expected[np.broadcast_to(mask, shape)] = 1
    assert backend.call(ragged.masked_fill, x, mask, 1) is None
    assert_same(x, expected)


@pytest.mark.parametrize(("order", "numpy_order"), [("lex", "C"), ("colex", "F")])
def test_coordinates_of_many_indices(backend, order, numpy_order):
    shape = (5, (7, 3), 11)
    indices = np.random.default_rng(0).integers(0, 1155, (40, 25))
    coords = backend.call(ragged.idx2crd, indices, shape, order=order)
    expected = np.stack(np.unravel_index(indices, layout.flatten(shape), numpy_order), axis=-1)
    np.testing.assert_array_equal(coords, expected, strict=True)
    offsets = backend.call(ragged.crd2idx, coords, shape, order=order, dtype=np.int32)
    np.testing.assert_array_equal(offsets, indices.astype(np.int32), strict=True)


def test_layout_copy():
    src, dst = np.arange(6.0), np.full(8, -1.0)
    ragged.layout_copy(src, Layout((2, 3)), dst, Layout((2, 3), (1, 3)))
    assert dst.tolist() == [0, 3, -1, 1, 4, -1, 2, 5]
    with pytest.raises(ValueError, match="twice"):
        ragged.layout_copy(src, Layout(6), dst, Layout((2, 3), (1, 1)))
    with pytest.raises(IndexError, match="dst_layout"):
        ragged.layout_copy(src, Layout(6), dst, Layout(6, 2))


COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    "==": operator.eq,
    "!=": operator.ne,
    ">=": operator.ge,
    ">": operator.gt,
}


def make_broadcast_shape(rng, shape):
    return tuple(n if rng.random() < 0.7 else 1 for n in shape[rng.integers(0, 2) :])


@given(rngs, shapes, dtypes, st.sampled_from(list(COMPARISONS)))
def test_compare_tensors(backend, rng, shape, dtype, op):
    values = make_random_bits(rng, (4,), dtype)
    x, other = (np.asarray(rng.choice(values, make_broadcast_shape(rng, shape))) for _ in "xy")
    with np.errstate(invalid="ignore"):
        expected = COMPARISONS[op](x, other)
    assert_same(backend.call(ragged.compare, x, op, other), expected)


@pytest.mark.parametrize("dtype", [dtype for dtype in DTYPES if dtype != "bfloat16"])
def test_compare_with_numbers(host, dtype):
    integers = [
        sign * 2**k + step for k in (0, 7, 8, 31, 53) for sign in (1, -1) for step in (-1, 0, 1)
    ]
    numbers = [*integers, 0.1, -0.0, 2.5, -0.5, 2.0**53, 2.0**63, 2.0**64, np.inf, -np.inf, np.nan]
    if dtype != "bool":
        numbers += [2**63 - 1, 2**63, -(2**63), -(2**63) - 1, 2**64 - 1, 2**64, -(2**70)]
    with np.errstate(over="ignore"):
        if dtype in FLOATS:
            x = np.array(numbers, float).astype(dtype)
        else:
            x = np.array([*integers, 2**63 - 1, 2**63 - 513, -(2**63)]).astype(dtype)
        for number in numbers:
            for op, function in COMPARISONS.items():
                assert_same(ragged.compare(x, op, number, ctx=host), function(x, number))


@given(rngs, shapes, st.sampled_from(["and", "or", "xor"]), st.sampled_from(["bool", "int64"]))
def test_combine_and_invert_masks(backend, rng, shape, op, dtype):
    a, b = (make_random_mask(rng, make_broadcast_shape(rng, shape)) for _ in "ab")
    wide = np.asarray(a * 256).astype(dtype)
    expected = getattr(np, f"logical_{op}")(a, b)
    assert_same(backend.call(ragged.combine_masks, wide, op, b), expected)
    assert_same(backend.call(ragged.invert_mask, wide), ~a)


@given(rngs, shapes, dtypes)
def test_where(backend, rng, shape, dtype):
    mask = make_random_mask(rng, make_broadcast_shape(rng, shape))
    a, b = (make_random_bits(rng, make_broadcast_shape(rng, shape), dtype) for _ in "ab")
    one = np.ones((), dtype)
    assert_same(backend.call(ragged.where, mask, a, b), np.where(mask, a, b))
    assert_same(backend.call(ragged.where, mask, 1, b), np.where(mask, one, b))
    assert_same(backend.call(ragged.where, mask, a, 1), np.where(mask, a, one))


def test_where_chooses_the_type_of_numbers_and_lists(host):
    mask = np.array([True, False])
    for a, b in (True, False), (True, 2), (2**53 + 1, -100), (1, 0.5), ([1, 2], 3), (0, [0.5, 1]):
        assert_same(ragged.where(mask, a, b, ctx=host), np.where(mask, a, b))
    assert_same(ragged.where(mask, [1, 2], np.int8([3, 4]), ctx=host), [1, 4], "int8")
    assert_same(ragged.where(mask, 0, -np.inf, dtype="float16", ctx=host), [0, -np.inf], "float16")
    assert_same(ragged.where(mask, 1, 2, out=np.empty(2, "u1"), ctx=host), [1, 2], "u1")


def test_mask_calls_reject_bad_arguments(host):
    x = np.zeros(3, np.uint8)
    with pytest.raises(ValueError, match="op"):
        ragged.compare(x, "=", 0, ctx=host)
    with pytest.raises(TypeError, match="other"):
        ragged.compare(x, "<", np.zeros(3), ctx=host)
    with pytest.raises(ValueError, match="broadcast"):
        ragged.combine_masks(x, "or", x[:2], ctx=host)
    with pytest.raises(ValueError, match="b is -100, which uint8 cannot hold"):
        ragged.where(x, x, -100, ctx=host)
