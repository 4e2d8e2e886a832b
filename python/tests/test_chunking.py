"""Matrix products and chunking against NumPy."""

import itertools
import sys

import numpy as np
import pytest
import ragged
from hypothesis import given
from hypothesis import strategies as st
from support import (
    assert_integers,
    assert_same,
    compute_offsets,
    length_lists,
    make_packed_batch,
    make_random_mask,
    make_random_numbers,
    randomize_strides,
    result_dtypes,
    rngs,
    run_script,
    trailing_shapes,
)

widths = st.sampled_from([1, 2, 5, 33])
reals = st.sampled_from(["float32", "float64"])


def assert_close(actual, expected, dtype, scale=1):
    assert (actual.dtype, actual.shape) == (dtype, expected.shape)
    np.testing.assert_allclose(actual, expected, rtol=0, atol=100 * scale * np.finfo(dtype).eps)


@given(rngs, trailing_shapes, widths | st.just(0), widths | st.just(0), reals, st.booleans())
def test_linear_and_masked_linear(backend, rng, leading, k, n, dtype, has_bias):
    x, weight = (
        make_random_numbers(rng, (*leading, k), dtype),
        make_random_numbers(rng, (n, k), dtype),
    )
    bias, mask = (
        make_random_numbers(rng, (n,), dtype) if has_bias else None,
        make_random_mask(rng, leading),
    )
    expected = x.astype(float) @ weight.T + (bias if has_bias else 0)
    assert_close(backend.call(ragged.linear, x, weight, bias), expected, dtype, 100)
    actual = backend.call(ragged.masked_linear, x, mask, weight, bias)
    assert_close(actual, expected * mask[..., None], dtype, 100)
    assert not actual[~mask].any()


@given(rngs, length_lists, widths, reals, st.sampled_from([0, 0, 1, 3]), st.booleans())
def test_boundary_logprobs(backend, rng, lengths, d, dtype, lookahead, decoding):
    hidden, offsets, _ = make_packed_batch(rng, lengths, (d,), dtype, make_random_numbers)
    hidden[rng.random(len(hidden)) < 0.1] = 0
    wq, wk = (
        randomize_strides(rng, (np.eye(d) + rng.normal(0, 0.1 / d, (d, d))).astype(dtype))
        for _ in "qk"
    )
    previous = (
        make_random_numbers(rng, (len(lengths), d), dtype) if decoding and not lookahead else None
    )

    def compute_probability(before, after):
        q, k = wq @ before.astype(float), wk @ after.astype(float)
        return np.clip((1 - q @ k / (np.linalg.norm(q) * np.linalg.norm(k) or 1)) / 2, 5e-4, 1)

    expected = np.zeros(len(hidden))
    for row, (start, end) in enumerate(itertools.pairwise(offsets.tolist())):
        for t in range(start, end):
            if t == start and previous is None:
                expected[t] = 1
            elif not lookahead:
                expected[t] = compute_probability(
                    hidden[t - 1] if t > start else previous[row], hidden[t]
                )
            elif t + lookahead < end:
                expected[t] = compute_probability(hidden[t], hidden[t + lookahead])
    actual = backend.call(
        ragged.boundary_logprobs, hidden, offsets, wq, wk, lookahead, 5e-4, previous
    )
    assert_close(np.exp(actual), expected, dtype)
    assert (actual[expected == 0] == -100000).all()


def test_parallel_vectors_give_no_nan(backend):
    rows = np.random.default_rng(5).uniform(1, 50, (200, 1, 96)).astype(np.float32)
    hidden, identity = (rows * np.float32([[1], [1], [-1]])).reshape(-1, 96), np.eye(96, dtype="f4")
    logprobs = backend.call(
        ragged.boundary_logprobs, hidden, compute_offsets([3] * 200), identity, identity
    )
    assert not logprobs[0::3].any()
    assert np.log(0.99e-7) < logprobs[1::3].min() <= logprobs[1::3].max() < np.log(1e-5)
    assert -1e-5 < logprobs[2::3].min() <= logprobs[2::3].max() <= 0


@given(rngs, length_lists, result_dtypes)
def test_chunk_offsets(backend, rng, lengths, dtype):
    mask, offsets, _ = make_packed_batch(rng, lengths, (), "bool")
    ends = offsets.tolist()
    chunks = [[t for t in range(a, b) if t == a or mask[t]] for a, b in itertools.pairwise(ends)]
    actual = backend.call(ragged.chunk_offsets, mask, offsets, dtype)
    assert_integers(actual[0], [*itertools.chain(*chunks), ends[-1]], dtype)
    assert_integers(actual[1], compute_offsets(map(len, chunks)), dtype)


@given(rngs, length_lists, trailing_shapes, reals, st.booleans())
def test_segment_ema(backend, rng, lengths, rest, dtype, has_initial):
    values, offsets, _ = make_packed_batch(rng, lengths, rest, dtype, make_random_numbers)
    p = randomize_strides(rng, rng.random(len(values)).astype(dtype))
    initial = make_random_numbers(rng, (len(lengths), *rest), dtype) if has_initial else None
    expected = np.zeros(values.shape, dtype)
    for row, (start, end) in enumerate(itertools.pairwise(offsets.tolist())):
        state = initial[row] if has_initial else 0
        for t in range(start, end):
            expected[t] = state = p[t] * values[t] + (1 - p[t]) * state
    assert_same(backend.call(ragged.segment_ema, values, p, offsets, initial), expected)


@pytest.mark.parametrize("scale", [1, 1e307, 1e250, 1e-100, 1e-130, 1e-250, 2.0**-1074])
def test_cosine_is_scale_invariant(host, scale):
    hidden, identity = np.array([[5.0, 12.0], [13.0, 0.0]]) * scale, np.eye(2)
    logprobs = ragged.boundary_logprobs(hidden, [0, 2], identity, identity, ctx=host)
    np.testing.assert_allclose(logprobs, [0, np.log(4 / 13)], rtol=1e-12)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc/self/task")
def test_linear_with_one_thread_starts_none_and_survives_fork():
    source = """
        import os, numpy, ragged
        ctx = ragged.Context("host", threads=1)
        x, weight = numpy.ones((2, 1024), "f4"), numpy.ones((1024, 1024), "f4")
        thread_count = len(os.listdir("/proc/self/task"))
        ragged.linear(x, weight, ctx=ctx)
        assert len(os.listdir("/proc/self/task")) == thread_count
        if os.fork() == 0:
            os._exit(int((ragged.linear(x, weight, ctx=ctx) != 1024).any()))
        assert os.wait()[1] == 0
    """
    run_script(source)


def test_masked_linear_reads_only_the_selected_rows(host):
    """A dense copy of this view would take 256 GB."""
    row_count, depth = 2**18, 2**18
    x = np.broadcast_to(np.ones(depth, "f4"), (row_count, depth))
    mask = np.arange(row_count) == 5
    actual = ragged.masked_linear(x, mask, np.ones((1, depth), "f4"), ctx=host)
    assert_same(actual[:, 0], mask * depth, "f4")
