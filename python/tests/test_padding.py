"""Padding, unpadding and their masks against NumPy."""

import itertools

import numpy as np
import pytest
import ragged
from hypothesis import given
from hypothesis import strategies as st
from support import (
    assert_integers,
    assert_same,
    compute_offsets,
    dtypes,
    extents,
    length_lists,
    make_integer_array,
    make_packed_batch,
    make_random_bits,
    make_random_mask,
    result_dtypes,
    rngs,
    sides,
    trailing_shapes,
)

multiples = st.sampled_from([1, 2, 7, 128])


def pad_with_ones(sequences, width, side, rest, dtype):
    out = np.ones((len(sequences), width, *rest), dtype)
    for row, sequence in zip(out, sequences, strict=True):
        first = width - len(sequence) if side == "left" else 0
        row[first : first + len(sequence)] = sequence
    return out


@given(rngs, length_lists.filter(len), trailing_shapes, dtypes, sides, multiples)
def test_pad_and_pad_lists(backend, rng, lengths, rest, dtype, side, multiple):
    values, offsets, sequences = make_packed_batch(rng, lengths, rest, dtype)
    expected = pad_with_ones(sequences, -(-max(lengths) // multiple) * multiple, side, rest, dtype)
    assert_same(backend.call(ragged.pad, values, offsets, side, multiple, 1), expected)
    assert_same(backend.call(getattr(ragged, f"pad_{side}"), sequences, multiple, 1), expected)


@given(
    rngs,
    length_lists,
    trailing_shapes,
    dtypes,
    sides,
    extents,
    st.sampled_from(["keep_start", "keep_end"]),
)
def test_pad_to_a_width(backend, rng, lengths, rest, dtype, side, width, overflow):
    values, offsets, sequences = make_packed_batch(rng, lengths, rest, dtype)
    kept = [
        s[:width] if overflow == "keep_start" else s[max(len(s) - width, 0) :] for s in sequences
    ]
    actual = backend.call(ragged.pad, values, offsets, side, 8, 1, width, overflow)
    assert_same(actual, pad_with_ones(kept, width, side, rest, dtype))


@given(rngs, st.integers(0, 5), extents, trailing_shapes, dtypes, result_dtypes, st.booleans())
def test_unpad_and_repad(backend, rng, batch, width, rest, dtype, offset_dtype, as_integers):
    x, selected = (
        make_random_bits(rng, (batch, width, *rest), dtype),
        make_random_mask(rng, (batch, width)),
    )
    given_mask = (
        make_integer_array(rng, selected * rng.choice([1, 256])) if as_integers else selected
    )
    values, offsets = backend.call(ragged.unpad, x, given_mask, offset_dtype)
    assert_same(values, x[selected])
    assert_integers(offsets, compute_offsets(selected.sum(1)), offset_dtype)
    spare_rows = np.zeros((batch * width, *rest), x.dtype)
    assert_same(ragged.unpad(x, given_mask, out=spare_rows)[0], x[selected])
    assert_same(spare_rows[: selected.sum()], x[selected])
    x[~selected] = 1
    assert_same(backend.call(ragged.repad, values, given_mask, 1), x)


@given(rngs, length_lists, st.integers(0, 3), trailing_shapes, dtypes, sides, result_dtypes)
def test_lengths(backend, rng, lengths, spare, rest, dtype, side, offset_dtype):
    width, given_lengths = max(lengths, default=0) + spare, make_integer_array(rng, lengths)
    selected = np.arange(width)[:: -1 if side == "left" else 1] < np.array(lengths)[:, None]
    assert_same(backend.call(ragged.length_mask, given_lengths, width, side), selected)
    x = make_random_bits(rng, (len(lengths), width, *rest), dtype)
    values, offsets = backend.call(ragged.unpad_lengths, x, given_lengths, side, offset_dtype)
    assert_same(values, x[selected])
    assert_integers(offsets, compute_offsets(lengths), offset_dtype)


@given(
    rngs,
    st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9)), max_size=5),
    st.booleans(),
    st.sampled_from([None, "top_left", "bottom_right"]),
    st.none() | st.tuples(st.integers(-1, 4), st.integers(-1, 4)),
)
def test_attention_mask(backend, rng, pairs, cross, causal, window):
    queries, keys = [q for q, _ in pairs], [k if cross else q for q, k in pairs]
    left, right = (np.inf if n < 0 else n for n in window or (-1, -1))
    expected = np.zeros((sum(queries), sum(keys)), bool)
    for nq, nk, q0, k0 in zip(
        queries, keys, compute_offsets(queries), compute_offsets(keys), strict=False
    ):
        for q, k in itertools.product(range(nq), range(nk)):
            distance = k - q - (nk - nq if causal == "bottom_right" else 0)
            expected[q0 + q, k0 + k] = -left <= distance <= (0 if causal else right)
    k_offsets = make_integer_array(rng, compute_offsets(keys, 1)) if cross else None
    actual = backend.call(
        ragged.attention_mask,
        make_integer_array(rng, compute_offsets(queries, 3)),
        k_offsets,
        causal,
        window,
    )
    assert_same(actual, expected)


def test_new_queries_see_the_cached_keys(backend):
    offsets = np.array([0, 2, 3], np.int32), np.array([0, 4, 7], np.int32)
    mask = backend.call(ragged.attention_mask, *offsets, causal="bottom_right")
    assert mask.shape == (3, 7)
    assert [np.flatnonzero(row).tolist() for row in mask] == [[0, 1, 2], [0, 1, 2, 3], [4, 5, 6]]


@pytest.mark.parametrize(("dtype", "fill"), [("int64", 2**63 - 3), ("uint64", 2**64 - 3)])
def test_a_fill_value_beyond_a_double_is_exact(backend, dtype, fill):
    rows = [np.array(row, dtype) for row in ([8], [4, 5, 6])]
    actual = backend.call(ragged.pad_right, rows, multiple_of=4, value=fill)
    assert_same(actual, [[8, fill, fill, fill], [4, 5, 6, fill]], dtype)


def test_items_of_rank_two_are_padded_along_their_length(backend):
    items = [np.full((1, 2), 7), np.full((2, 2), 8)]
    assert_same(backend.call(ragged.pad_left, items, 1), [[[0, 0], [7, 7]], [[8, 8], [8, 8]]])


def test_lists_of_tokens():
    assert_same(ragged.pad_left([[1, 2], [], range(3)], 1, -1), [[-1, 1, 2], [-1] * 3, [0, 1, 2]])
    assert_same(ragged.pad_right([[], np.ones((1, 2), "f4")], 1), [[[0, 0]], [[1, 1]]], "f4")
    assert ragged.pad_right(iter([[5]])).shape == (1, 128)
    assert ragged.pad_right([]).shape == (0, 0)


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_additive_attention_mask(backend, dtype):
    offsets = np.array([0, 2, 5])
    allowed = ragged.attention_mask(offsets, causal="top_left")
    expected = np.where(allowed, 0, np.finfo(dtype).min).astype(dtype)
    for keywords in {"dtype": dtype}, {"out": np.ones((5, 5), dtype)}:
        actual = backend.call(ragged.attention_mask, offsets, causal="top_left", **keywords)
        assert_same(actual, expected)


def test_value_dtype_widens_tokens_and_holds_the_fill(backend):
    values, offsets = np.array([65535, 2, 3], np.uint16), np.array([0, 1, 3])
    keywords = {"value": -100, "value_dtype": "int64"}
    assert_same(backend.call(ragged.pad, values, offsets, **keywords), [[65535, -100], [2, 3]])
    actual = backend.call(ragged.pad_left, [values[:1], values[1:]], 1, **keywords)
    assert_same(actual, [[-100, 65535], [2, 3]])
    with pytest.raises(ValueError, match="65535 in sequence 0 does not fit int16"):
        backend.call(ragged.pad, values, offsets, value_dtype="int16")


def test_out_of_another_type_needs_value_dtype():
    out = np.zeros((1, 1), np.int64)
    with pytest.raises(TypeError, match="value_dtype"):
        ragged.pad([0.5], [0, 1], out=out)
    assert_same(ragged.pad(np.array([7], "u1"), [0, 1], value_dtype="int64", out=out), [[7]])
