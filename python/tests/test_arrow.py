"""Arrow arrays as tensors, and Arrow list arrays as lists of sequences."""

import itertools

import numpy as np
import pytest
import ragged
from hypothesis import given
from hypothesis import strategies as st
from support import DTYPES, assert_same, length_lists, make_random_bits, rngs
from test_conversions import measure_peak_bytes

pa = pytest.importorskip("pyarrow")
arrow_dtypes = st.sampled_from([dtype for dtype in DTYPES if dtype != "bfloat16"])
row_shapes = st.sampled_from([(), (), (3,), (2, 2)])


def convert_to_arrow(array):
    """Nested fixed-size lists, with a non-zero offset at the innermost level."""
    result = pa.array(np.concatenate([np.zeros(3, array.dtype), array.ravel()]))[3:]
    for size in array.shape[:0:-1]:
        result = pa.FixedSizeListArray.from_arrays(result, size)
    return result


def split_into_chunks(rng, array):
    """A random range of rows, as a sliced or a chunked array, and that range."""
    cuts = np.sort(rng.integers(0, len(array) + 1, rng.integers(1, 7)))
    if len(cuts) == 2:
        return array[cuts[0] : cuts[1]], slice(*cuts)
    chunks = [array[begin:end] for begin, end in itertools.pairwise(cuts)]
    return pa.chunked_array(chunks, array.type), slice(cuts[0], cuts[-1])


@given(rngs, st.integers(0, 70), row_shapes, arrow_dtypes)
def test_arrays_are_tensors(rng, count, row_shape, dtype):
    x = make_random_bits(rng, (count, *row_shape), dtype)
    array, rows = split_into_chunks(rng, convert_to_arrow(x))
    assert_same(ragged.copy(array), x[rows])


@given(rngs, length_lists, row_shapes, arrow_dtypes, st.sampled_from(["list", "large", "fixed"]))
def test_list_arrays_are_sequences(backend, rng, lengths, row_shape, dtype, kind):
    offsets = np.cumsum([0, *([5] * len(lengths) if kind == "fixed" else lengths)])
    values = make_random_bits(rng, (offsets[-1], *row_shape), dtype)
    if kind == "fixed":
        lists = pa.FixedSizeListArray.from_arrays(convert_to_arrow(values), 5)
    else:
        list_type = pa.LargeListArray if kind == "large" else pa.ListArray
        lists = list_type.from_arrays(offsets.tolist(), convert_to_arrow(values))
    array, rows = split_into_chunks(rng, lists)
    sequences = np.split(values, offsets)[1:-1][rows]
    expected = np.ones((len(sequences), max(map(len, sequences), default=0), *row_shape), dtype)
    for row, sequence in zip(expected, sequences, strict=True):
        row[: len(sequence)] = sequence
    assert_same(backend.call(ragged.pad_right, array, 1, 1), expected)


def test_a_boolean_array_is_a_mask():
    assert_same(ragged.masked_select(pa.array([5, 6, 7]), pa.array([True, False, True])), [5, 7])


def test_unaligned_buffers():
    def make_buffer(array):
        return pa.py_buffer(b"\0" + array.tobytes())[1:]

    values = pa.Array.from_buffers(pa.int64(), 3, [None, make_buffer(np.int64([5, 6, 7]))])
    buffers = [None, make_buffer(np.int32([0, 1, 3]))]
    lists = pa.Array.from_buffers(pa.list_(pa.int64()), 2, buffers, children=[values])
    assert_same(ragged.take(values, [2]), [7])
    assert_same(ragged.pad_left(lists, 1), [[0, 5], [6, 7]])


def test_values_are_not_copied_and_are_released():
    initial_bytes = pa.total_allocated_bytes()
    lists = pa.chunked_array([pa.array([np.arange(50_000)] * 2)] * 2)
    out, flat = np.empty((4, 50_000), np.int64), lists.chunk(0).values
    assert measure_peak_bytes(lambda: ragged.pad_right(lists, 1, out=out)) < 10**5  # noqa: F821
    assert measure_peak_bytes(lambda: ragged.take(flat, [7])) < 10**5  # noqa: F821
    assert out[3, -1] == 49_999
    del lists, flat
    assert pa.total_allocated_bytes() == initial_bytes


@pytest.mark.parametrize(
    ("function", "array", "message"),
    [
        (ragged.copy, pa.array([1.0, None]), "x has an Arrow null in row 1"),
        (ragged.copy, pa.array([None, True, None])[1:], "null in row 1"),
        (ragged.copy, pa.array([None]), "null in row 0"),
        (ragged.copy, pa.chunked_array([[1, 2], [3, None]]), "null in row 3"),
        (ragged.copy, pa.array([[1, 2], [3, None]], pa.list_(pa.int8(), 2)), "null in row 1"),
        (ragged.copy, pa.array([1, None]).dictionary_encode(), "null in row 1"),
        (ragged.copy, pa.array([1, None]).dictionary_encode("encode"), "null among"),
        (ragged.copy, pa.table({"a": [1, 2], "b": [3, None]}), "null in row 1"),
        (ragged.copy, [pa.array([1, None])], "an item of x has an Arrow null"),
        (ragged.pad_right, pa.array([[1], None]), "sequences has an Arrow null in row 1"),
        (ragged.pad_right, pa.chunked_array([[[1]], [[2], [], [None, 3]]]), "null in row 3"),
        (ragged.pad_right, [[1], pa.array([None, 1])], r"sequences\[1\] has an Arrow null"),
    ],
)
def test_nulls_are_rejected(function, array, message):
    with pytest.raises(ValueError, match=message):
        function(array)


def test_nulls_outside_a_slice_are_ignored():
    assert_same(ragged.copy(pa.array([None, 4, None])[1:2]), [4])
    assert_same(ragged.pad_right(pa.array([None, [None], [4], [None]])[2:3], 1), [[4]])


def test_other_types():
    assert_same(ragged.copy(pa.array([9, 8, 9]).dictionary_encode()), [9, 8, 9])
    assert_same(ragged.pad_right(pa.array([[], []]), 1), np.zeros((2, 0), np.int64))
    for array in pa.array([1]), pa.array([["a"]]), pa.array([[[1]]]):
        with pytest.raises(TypeError, match="sequences is an Arrow array, but not a list"):
            ragged.pad_right(array)
    with pytest.raises(TypeError, match="x is an Arrow list array"):
        ragged.copy(pa.array([[1], [2]]))
    with pytest.raises(ValueError, match="out is read-only"):
        ragged.copy([1], out=pa.array([2]))


def test_decreasing_offsets_are_rejected():
    offsets = np.int32([0, 1, 2])
    buffers, values = [None, pa.py_buffer(offsets)], pa.array([5, 6])
    lists = pa.Array.from_buffers(pa.list_(pa.int64()), 2, buffers, children=[values])
    offsets[1] = 9
    with pytest.raises(ValueError, match="row 0 of sequences has the Arrow offsets 0 and 9"):
        ragged.pad_right(lists)
