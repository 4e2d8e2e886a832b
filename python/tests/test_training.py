"""filter_sequences and pack_sequences against plain Python."""

import itertools
import pickle

import numpy as np
import pytest
import ragged
from hypothesis import given
from hypothesis import strategies as st
from support import assert_integers, assert_same, result_dtypes, rngs

length_lists = st.lists(st.integers(0, 40), max_size=20)


def make_corpus(rng, lengths):
    """uint16 tokens, and offsets that leave out two tokens at each end."""
    offsets = np.cumsum([2, *lengths])
    return rng.integers(0, 65536, offsets[-1] + 2, np.uint16), offsets


@given(rngs, length_lists, result_dtypes, st.sampled_from([None, np.int64]))
def test_filter_sequences(backend, rng, lengths, dtype, value_dtype):
    values, offsets = make_corpus(rng, lengths)
    mask = rng.random(len(values)) < 0.6
    actual, actual_offsets = backend.call(
        ragged.filter_sequences, values, offsets, mask, dtype, value_dtype=value_dtype
    )
    assert_same(actual, values[2:-2][mask[2:-2]].astype(value_dtype or np.uint16))
    assert_integers(actual_offsets, [mask[2:end].sum() for end in offsets], dtype)


@given(rngs, length_lists, st.integers(1, 50))
def test_pack_sequences_keeps_every_token(backend, rng, lengths, width):
    values, offsets = make_corpus(rng, lengths)
    input_ids, position_ids, labels, segment_ids, cu_seqlens = backend.call(
        ragged.pack_sequences, values, offsets, width, -7, value_dtype=np.int64
    )
    expected = [
        values[start : min(start + width, end)].tolist()
        for begin, end in itertools.pairwise(offsets)
        for start in range(begin, end, width)
    ]
    sequences = []
    for begin, end in itertools.pairwise(cu_seqlens):
        tokens = input_ids.ravel()[begin:end].tolist()
        assert position_ids.ravel()[begin:end].tolist() == list(range(end - begin))
        if segment_ids.ravel()[begin] < 0:
            assert set(tokens) == {-7}
            assert set(labels.ravel()[begin:end]) == {-100}
        else:
            assert labels.ravel()[begin:end].tolist() == [-100, *tokens[1:]]
            sequences.append(tokens)
    assert sorted(sequences) == sorted(expected)
    assert cu_seqlens.dtype == np.int32
    assert cu_seqlens[-1] == input_ids.size


def test_packed_batch_has_named_fields_and_pickles():
    batch = pickle.loads(pickle.dumps(ragged.pack_sequences([1, 2, 3], [0, 1, 3], 4, 9, -1)))
    assert isinstance(batch, ragged.PackedBatch)
    assert batch.input_ids.tolist() == [[2, 3, 1, 9]]
    assert batch.position_ids.tolist() == [[0, 1, 0, 0]]
    assert batch.labels.tolist() == [[-1, 3, -1, -1]]
    assert batch.segment_ids.tolist() == [[0, 0, 1, -1]]
    assert batch.cu_seqlens.tolist() == [0, 2, 3, 4]


def test_bad_arguments():
    with pytest.raises(ValueError, match="values has rank 2"):
        ragged.pack_sequences([[1]], [0, 1], 4)
    with pytest.raises(ValueError, match="width is 0"):
        ragged.pack_sequences([1], [0, 1], 0)
    with pytest.raises(TypeError, match="values"):
        ragged.pack_sequences([0.5], [0, 1], 4)
