"""Token blocks, packing and batching against plain Python and NumPy."""

import itertools

import numpy as np
import ragged
from hypothesis import given
from hypothesis import strategies as st
from support import (
    INTEGERS,
    assert_integers,
    assert_same,
    compute_offsets,
    dtypes,
    extents,
    length_lists,
    make_integer_array,
    make_random_bits,
    result_dtypes,
    rngs,
)

sizes_lists = st.lists(st.integers(0, 9), max_size=30)


def expected_slices(sizes, mode, block, separator):
    ends = compute_offsets(sizes).tolist()
    if mode in (None, "none"):
        return [(a, min(a + block, ends[-1])) for a in range(0, ends[-1], block)]
    if mode == "eos":
        return list(itertools.pairwise(ends))
    documents, slices, first = mode == "complete_doc", [], 0
    for start, end in itertools.pairwise(ends):
        if documents and end - start == separator:
            slices, first = [*slices, (first, start)], end
        elif end - first > block and start > first:
            slices, first = [*slices, (first, start)], start
    return [(a, b) for a, b in [*slices, (first, ends[-1])] if b - a > documents]


@given(
    rngs,
    sizes_lists,
    st.sampled_from([None, "none", "complete", "complete_doc", "eos"]),
    st.integers(1, 20),
    st.integers(1, 2),
    result_dtypes,
)
def test_slice_indices(backend, rng, sizes, mode, block, separator, dtype):
    actual = backend.call(
        ragged.slice_indices, make_integer_array(rng, sizes), mode, block, separator, dtype=dtype
    )
    assert_integers(
        actual, np.reshape(expected_slices(sizes, mode, block, separator), (-1, 2)), dtype
    )


@given(rngs, length_lists, st.integers(0, 3), extents)
def test_locate(backend, rng, lengths, first, count):
    offsets = compute_offsets(lengths, first)
    positions = rng.integers(first, offsets[-1] + 1, (count, 2))
    sequence, within = backend.call(
        ragged.locate, make_integer_array(rng, offsets), make_integer_array(rng, positions)
    )
    assert_integers(sequence, np.searchsorted(offsets, positions, "right") - 1)
    assert_integers(within, positions - offsets[sequence])


@given(rngs, sizes_lists, extents)
def test_block_to_dataset_index(backend, rng, sizes, count):
    offsets = compute_offsets(sizes)
    slices = np.sort(rng.integers(0, offsets[-1] + 1, (count, 2)))
    first = np.searchsorted(offsets, slices[:, 0], "right") - 1
    last = np.maximum(np.searchsorted(offsets, slices[:, 1] - 1, "right") - 1, first)
    actual = backend.call(
        ragged.block_to_dataset_index,
        make_integer_array(rng, sizes),
        make_integer_array(rng, slices),
    )
    assert_integers(actual, np.stack([first, slices[:, 0] - offsets[first], last], axis=1))


@given(
    rngs, extents, dtypes, st.integers(0, 5), st.none() | extents, st.integers(0, 3), st.booleans()
)
def test_gather_blocks(backend, rng, total, dtype, count, width, shift, keep_end):
    tokens, slices = (
        make_random_bits(rng, (total,), dtype),
        np.sort(rng.integers(0, total + 1, (count, 2))),
    )
    shifted = np.concatenate([np.zeros(shift, dtype), tokens])
    expected = np.ones((count, np.diff(slices).max(initial=0) if width is None else width), dtype)
    for row, (start, end) in zip(expected, slices, strict=True):
        kept = min(end - start, len(row))
        row[:kept] = shifted[end - kept : end] if keep_end else shifted[start : start + kept]
    overflow = "keep_end" if keep_end else "keep_start"
    actual = backend.call(
        ragged.gather_blocks, tokens, make_integer_array(rng, slices), width, 1, overflow, shift, 0
    )
    assert_same(actual, expected)


@given(rngs, extents, st.sampled_from(INTEGERS), st.booleans())
def test_argsort(backend, rng, count, dtype, descending):
    keys = rng.choice(make_random_bits(rng, (count // 3 + 1,), dtype), count)
    expected = sorted(range(count), key=keys.tolist().__getitem__, reverse=descending)
    assert_integers(backend.call(ragged.argsort, keys, descending), expected)


@given(rngs, sizes_lists, st.integers(9, 20), result_dtypes)
def test_pack(backend, rng, lengths, capacity, dtype):
    loads = []  # Bins that tie have equal loads, so these do not depend on how ties break.
    for length in sorted(lengths, reverse=True):
        fullest = max((load for load in loads if load + length <= capacity), default=None)
        if fullest is None:
            loads.append(length)
        else:
            loads[loads.index(fullest)] += length
    order, offsets = backend.call(ragged.pack, make_integer_array(rng, lengths), capacity, dtype)
    assert_integers(np.sort(order), range(len(lengths)), dtype)
    assert sorted(
        sum(lengths[i] for i in items) for items in np.split(order, offsets)[1:-1]
    ) == sorted(loads)


def test_pack_fills_bins_just_over_a_power_of_two():
    order, offsets = ragged.pack([1500, 2900, 1197, 2597, 4097], 4097)
    assert [items.tolist() for items in np.split(order, offsets[1:-1])] == [[4], [1, 2], [3, 0]]


@given(rngs, length_lists, st.integers(0, 3), st.integers(1, 80))
def test_split_sequences(backend, rng, lengths, first, limit):
    offsets = compute_offsets(lengths, first)
    cuts = [cut for a, b in itertools.pairwise(offsets) for cut in range(a, b, limit) or [a]]
    assert_integers(
        backend.call(ragged.split_sequences, make_integer_array(rng, offsets), limit),
        [*cuts, offsets[-1]],
    )


@given(rngs, sizes_lists, st.just(0) | st.integers(9, 60), st.integers(0, 7), st.integers(1, 4))
def test_batch_by_size(backend, rng, lengths, max_tokens, max_sequences, multiple):
    expected = [0]
    while left := lengths[expected[-1] :]:
        counts = range(1, min(len(left), max_sequences or len(left)) + 1)
        count = max(n for n in counts if not max_tokens or n * max(left[:n]) <= max_tokens)
        expected.append(expected[-1] + (count - count % multiple or count))
    actual = backend.call(
        ragged.batch_by_size, make_integer_array(rng, lengths), max_tokens, max_sequences, multiple
    )
    assert_integers(actual, expected)


def test_a_last_batch_below_the_multiple_is_not_lost():
    assert_integers(ragged.batch_by_size([5] * 11, 30, multiple_of=4), [0, 4, 8, 11])
    assert_integers(ragged.batch_by_size([5] * 3, 30, multiple_of=4), [0, 3])


def test_gather_blocks_widens_tokens(backend):
    tokens, slices = np.array([65535, 2, 3], np.uint16), np.array([[0, 2], [2, 3]])
    blocks = backend.call(ragged.gather_blocks, tokens, slices, value=-100, value_dtype=np.int64)
    assert_same(blocks, np.array([[65535, 2], [3, -100]], np.int64))
