"""Concatenating, slicing and joining sequences, and model masks, against NumPy and PyTorch."""

import numpy as np
import pytest
import ragged
from hypothesis import given
from hypothesis import strategies as st
from support import (
    assert_integers,
    assert_same,
    compute_offsets,
    concatenate_rows,
    dtypes,
    length_lists,
    make_integer_array,
    make_packed_batch,
    make_random_bits,
    result_dtypes,
    rngs,
    trailing_shapes,
)

windows = st.none() | st.tuples(st.integers(-1, 9), st.integers(-1, 9))
bounds = st.none() | st.integers(-7, 7) | st.just("each")


def assert_packed(actual, sequences, rest, dtype, offset_dtype=None):
    assert_same(actual[0], concatenate_rows(sequences, rest, dtype))
    assert_integers(actual[1], compute_offsets(map(len, sequences)), offset_dtype)


@given(rngs, length_lists.filter(len), trailing_shapes, dtypes, result_dtypes)
def test_concat_sequences(backend, rng, lengths, rest, dtype, offset_dtype):
    sequences = [make_random_bits(rng, (length, *rest), dtype) for length in lengths]
    actual = backend.call(ragged.concat_sequences, sequences, offset_dtype)
    assert_packed(actual, sequences, rest, dtype, offset_dtype)


def test_concat_an_arrow_list_array():
    pyarrow = pytest.importorskip("pyarrow")
    chunk = pyarrow.array([[9], [1, 2], [], [3]], pyarrow.list_(pyarrow.uint16()))
    column = pyarrow.chunked_array([chunk[1:], chunk[:1]])
    actual = ragged.concat_sequences(column, value_dtype="int64")
    assert (actual[0].dtype, actual[0].tolist()) == (np.int64, [1, 2, 3, 9])
    assert_integers(actual[1], [0, 2, 2, 3, 4])
    assert [part.tolist() for part in ragged.concat_sequences([])] == [[], [0]]


@given(rngs, length_lists, trailing_shapes, dtypes, bounds, bounds)
def test_slice_sequences(backend, rng, lengths, rest, dtype, start, stop):
    values, offsets, sequences = make_packed_batch(rng, lengths, rest, dtype)
    start, stop = (rng.integers(-40, 40, len(lengths)) if b == "each" else b for b in (start, stop))
    starts, stops = (np.broadcast_to(bound, len(lengths)) for bound in (start, stop))
    expected = [s[a:b] for s, a, b in zip(sequences, starts, stops, strict=True)]
    assert_packed(
        backend.call(ragged.slice_sequences, values, offsets, start, stop), expected, rest, dtype
    )


@given(rngs, length_lists, trailing_shapes, dtypes, result_dtypes)
def test_join_sequences(backend, rng, lengths, rest, dtype, offset_dtype):
    *prompt, prompts = make_packed_batch(rng, lengths, rest, dtype)
    *answer, answers = make_packed_batch(rng, lengths[::-1], rest, dtype)
    separator = make_random_bits(rng, (rng.integers(0, 3), *rest), dtype)
    expected = [np.concatenate([p, separator, a]) for p, a in zip(prompts, answers, strict=True)]

    def join(prompt, separator, answer, ctx):
        return ragged.join_sequences(
            [tuple(prompt), separator, tuple(answer)], offset_dtype, ctx=ctx
        )

    assert_packed(
        backend.call(join, prompt, separator, answer), expected, rest, dtype, offset_dtype
    )


def test_special_tokens_take_the_type_of_the_batch():
    batch = np.array([5, 6, 7], np.uint16), [0, 2, 3]
    values, offsets = ragged.join_sequences([1, batch, [2], np.array([3])])
    assert_same(values, [1, 5, 6, 2, 3, 1, 7, 2, 3], "uint16")
    assert_integers(offsets, [0, 5, 9])
    assert_same(
        ragged.join_sequences([batch, [-100]], value_dtype="int64")[0], [5, 6, -100, 7, -100]
    )
    for part in [-100], [0.5]:
        with pytest.raises(TypeError, match="uint16"):
            ragged.join_sequences([batch, part])
    with pytest.raises(ValueError, match="values, offsets"):
        ragged.join_sequences([[1], [2]])


@given(
    rngs,
    st.integers(0, 3),
    st.integers(0, 20),
    st.booleans(),
    windows,
    st.sampled_from([None, "float32"]),
)
def test_segment_mask(backend, rng, row_count, width, causal, window, dtype):
    ids = rng.integers(-1, 3, (row_count, width))
    left, right = (np.inf if size < 0 else size for size in window or (-1, -1))
    distance = np.arange(width) - np.arange(width)[:, None]
    queries, keys = ids[:, None, :, None], ids[:, None, None, :]
    visible = (queries == keys) & (-left <= distance) & (distance <= (0 if causal else right))
    expected = np.where(queries < 0, distance == 0, visible)
    if dtype:
        expected = np.where(expected, 0, np.finfo(dtype).min).astype(dtype)
    assert_same(
        backend.call(ragged.segment_mask, make_integer_array(rng, ids), causal, window, dtype),
        expected,
    )


@given(
    st.lists(st.tuples(st.integers(1, 40), st.integers(1, 40)), min_size=1, max_size=4),
    st.sampled_from([None, "top_left", "bottom_right"]),
    windows,
    st.sampled_from([4, 16]),
)
def test_block_mask_equals_pytorch(backend, lengths, causal, window, block_size):
    torch = pytest.importorskip("torch")
    flex_attention = pytest.importorskip("torch.nn.attention.flex_attention")
    q_offsets, k_offsets = map(compute_offsets, zip(*lengths, strict=True))
    dense = torch.from_numpy(ragged.attention_mask(q_offsets, k_offsets, causal, window))
    expected = flex_attention.create_block_mask(
        lambda _batch, _head, q, k: dense[q, k], 1, 1, *dense.shape, "cpu", block_size
    )
    actual = backend.call(ragged.block_mask, q_offsets, k_offsets, causal, window, block_size)
    for prefix, counts, columns in ("", *actual[:2]), ("full_", *actual[2:]):
        assert_same(counts, getattr(expected, prefix + "kv_num_blocks").numpy())
        is_listed = np.arange(columns.shape[-1]) < counts[..., None]
        assert_same(columns, getattr(expected, prefix + "kv_indices").numpy() * is_listed)
