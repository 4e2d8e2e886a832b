"""Offsets, ids and operations on packed sequences against NumPy."""

import numpy as np
import pytest
import ragged
from hypothesis import assume, given
from hypothesis import strategies as st
from support import (
    FLOATS,
    assert_integers,
    assert_same,
    compute_offsets,
    concatenate_rows,
    dtypes,
    length_lists,
    make_integer_array,
    make_packed_batch,
    make_random_bits,
    make_random_numbers,
    make_unaligned,
    result_dtypes,
    rngs,
    trailing_shapes,
)


@given(rngs, length_lists, st.integers(0, 3), result_dtypes)
def test_conversions(backend, rng, lengths, first, dtype):
    offsets = make_integer_array(rng, compute_offsets(lengths, first))
    positions = concatenate_rows(map(np.arange, lengths), (), "int64")
    segments = np.repeat(np.arange(len(lengths)), lengths)
    for function, arguments, expected in [
        (ragged.offsets_from_lengths, [make_integer_array(rng, lengths)], compute_offsets(lengths)),
        (ragged.lengths_from_offsets, [offsets], lengths),
        (ragged.position_ids, [offsets], positions),
        (ragged.segment_ids, [offsets], segments),
        (
            ragged.offsets_from_position_ids,
            [make_integer_array(rng, positions)],
            compute_offsets(filter(None, lengths)),
        ),
        (
            ragged.offsets_from_segment_ids,
            [make_integer_array(rng, segments), len(lengths)],
            compute_offsets(lengths),
        ),
    ]:
        assert_integers(backend.call(function, *arguments, dtype), expected, dtype)
    assert backend.call(ragged.max_length, offsets) == max(lengths, default=0)


def test_position_ids_may_start_anywhere(backend):
    for ids, offsets in ([40, 41, 42], [0, 3]), ([5, 6, 7, 2, 3, 9], [0, 3, 5, 6]):
        assert_integers(backend.call(ragged.offsets_from_position_ids, np.array(ids)), offsets)


@given(rngs, length_lists, trailing_shapes, dtypes, st.integers(0, 9), result_dtypes)
def test_take_sequences(backend, rng, lengths, rest, dtype, count, offset_dtype):
    values, offsets, sequences = make_packed_batch(rng, lengths, rest, dtype)
    which = rng.integers(-len(lengths), len(lengths), count if lengths else 0)
    taken = backend.call(
        ragged.take_sequences, values, offsets, make_integer_array(rng, which), offset_dtype
    )
    assert_same(taken[0], concatenate_rows([sequences[i] for i in which], rest, dtype))
    assert_integers(taken[1], compute_offsets(lengths[i] for i in which), offset_dtype)


@given(rngs, length_lists, trailing_shapes, dtypes)
def test_repeat(backend, rng, counts, rest, dtype):
    values = make_random_bits(rng, (len(counts), *rest), dtype)
    assert_same(
        backend.call(ragged.repeat, values, make_integer_array(rng, counts)),
        values.repeat(counts, 0),
    )


def sum_in_order(rows):
    """Blocks of 256 rows one by one, then their sums in pairs."""
    if rows.dtype.name in FLOATS and rows.itemsize == 2:
        rows = rows.astype(np.float32)
    sums = [
        np.add.accumulate(rows[i : i + 256], dtype=rows.dtype)[-1:]
        for i in range(0, len(rows), 256)
    ]
    while len(sums) > 1:
        sums = [a + b for a, b in zip(sums[::2], sums[1::2], strict=False)] + sums[len(sums) & ~1 :]
    return sums[0][0]


REDUCTIONS = {
    "sum": sum_in_order,
    "mean": lambda rows: sum_in_order(rows) / len(rows),
    "min": lambda rows: rows.min(0),
    "max": lambda rows: rows.max(0),
    "first": lambda rows: rows[0],
    "last": lambda rows: rows[-1],
}


@given(rngs, length_lists, trailing_shapes, dtypes, st.sampled_from(list(REDUCTIONS)))
def test_segment_reduce(backend, rng, lengths, rest, dtype, op):
    assume(op != "mean" or dtype in FLOATS)
    values, offsets, sequences = make_packed_batch(rng, lengths, rest, dtype, make_random_numbers)
    is_integer_sum = op == "sum" and dtype not in FLOATS
    if is_integer_sum and values.itemsize == 8:
        values //= 1024  # in place, so the sums of the sequences fit too
    expected = np.ones((len(lengths), *rest), values.sum().dtype if is_integer_sum else dtype)
    for i in np.flatnonzero(lengths):
        expected[i] = sequences[i].sum(0) if is_integer_sum else REDUCTIONS[op](sequences[i])
    assert_same(backend.call(ragged.segment_reduce, values, offsets, op, empty=1), expected)


def test_nan_propagates(backend):
    values = np.array([1, np.nan, 2, 3, 4], np.float32)
    for op in "sum", "mean", "min", "max":
        assert np.isnan(backend.call(ragged.segment_reduce, values, [0, 3, 5], op)).tolist() == [
            True,
            False,
        ]


def test_sums_of_segments_that_span_many_groups(backend):
    lengths = np.array([128, 129, 1, 257, 1025, 70001], np.uint32)
    ones = np.ones(lengths.sum(), np.uint32)
    assert_same(
        backend.call(ragged.segment_reduce, ones, compute_offsets(lengths), "sum"),
        lengths,
        "uint64",
    )


def test_sums_that_do_not_fit_are_errors(backend):
    with pytest.raises(ValueError, match=r"sum of sequence 0 is 9223372036854775808, .* int64"):
        backend.call(ragged.segment_reduce, np.array([2**62, 2**62]), [0, 2], "sum")
    with pytest.raises(ValueError, match=r"sum of sequence 1 is 300, .* uint8"):
        ragged.segment_reduce(np.ones(301, "u1"), [0, 1, 301], "sum", out=np.zeros(2, "u1"))


def test_take_sequences_reads_only_what_it_needs():
    values = make_unaligned(np.arange(10, 14, dtype=np.uint16))
    offsets = [99, 1, 3, 4, -5]
    assert_same(ragged.take_sequences(values, offsets, [2, 1])[0], [13, 11, 12], "uint16")
    assert_same(ragged.take_sequences(values, offsets, [2], value_dtype="int64")[0], [13])
    with pytest.raises(ValueError, match=r"offsets\[4\] is -5"):
        ragged.take_sequences(values, offsets, [-1])


def test_repeat_of_empty_rows():
    assert ragged.repeat(np.zeros((1, 0)), [2**50]).shape == (2**50, 0)


@given(rngs, length_lists, st.booleans(), st.sampled_from([1, 3, 16]), result_dtypes)
def test_start_and_slots(backend, rng, lengths, has_one_start, page_size, dtype):
    offsets = make_integer_array(rng, compute_offsets(lengths, 2))
    start = int(rng.integers(0, 3)) if has_one_start else rng.integers(0, 40, len(lengths))
    segments = np.repeat(np.arange(len(lengths)), lengths)
    positions = concatenate_rows(map(np.arange, lengths), (), "int64")
    positions += np.broadcast_to(start, len(lengths))[segments]
    assert_integers(
        backend.call(ragged.position_ids, offsets, dtype, start=start), positions, dtype
    )

    table = rng.integers(-1, 9, (len(lengths), 640 // page_size + 1))
    pages = table[segments, positions // page_size]
    slots = np.where(pages < 0, -1, pages * page_size + positions % page_size)
    arguments = offsets, start, make_integer_array(rng, table), page_size
    assert_integers(backend.call(ragged.map_slots, *arguments, dtype), slots, dtype)
    out = np.zeros(len(slots) + 2, np.int32)
    assert_same(backend.call(ragged.map_slots, *arguments, out=out), [*slots, -1, -1], "int32")


def test_position_past_the_block_table(backend):
    with pytest.raises(IndexError, match="position 8, outside the 8 positions"):
        backend.call(ragged.map_slots, np.array([0, 2]), 7, np.array([[3, 1]]), 4)
