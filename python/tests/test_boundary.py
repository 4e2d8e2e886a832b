"""Boundary masks against NumPy."""

import math
from fractions import Fraction

import numpy as np
import pytest
import ragged
from hypothesis import given
from hypothesis import strategies as st
from support import (
    assert_same,
    compute_offsets,
    float_dtypes,
    length_lists,
    make_integer_array,
    randomize_strides,
    rngs,
)

SPECIAL = [np.nan, -np.nan, np.inf, -np.inf, 0.0, -0.0, 1.0, -1.0]
ties = st.sampled_from(["first", "all"])
RESERVED_SEED = 0xF3A1C59D7E42B86B
seeds = st.integers(0, 2**64 - 1).filter(lambda seed: seed != RESERVED_SEED)


@st.composite
def batches(draw):
    """(scores, keywords that describe the rows, an index for each row's valid elements)."""
    rng, lengths = draw(rngs), draw(length_lists)
    form = draw(st.sampled_from(["whole", "vector", "right", "left", "packed"]))
    width = max(lengths, default=0) + draw(st.integers(0, 2))
    shape, keywords = (len(lengths), width), {}
    if form == "whole":
        rows = list(range(len(lengths)))
    elif form == "vector":
        shape, rows = (width,), [slice(None)]
    elif form == "packed":
        offsets = compute_offsets(lengths, 2)
        shape, keywords = (offsets[-1] + 1,), {"offsets": make_integer_array(rng, offsets)}
        rows = list(map(slice, offsets, offsets[1:]))
    else:
        keywords = {"lengths": make_integer_array(rng, lengths), "side": form}
        firsts = [width - n if form == "left" else 0 for n in lengths]
        rows = [(r, slice(first, first + lengths[r])) for r, first in enumerate(firsts)]
    scores = np.where(rng.random(shape) < 0.3, rng.choice(SPECIAL, shape), rng.normal(-1, 1, shape))
    return randomize_strides(rng, scores.astype(draw(float_dtypes))), keywords, rows


def apply_to_rows(scores, rows, choose):
    expected = np.zeros(scores.shape, bool)
    for row in rows:
        expected[row] = choose(scores[row].astype(np.float64))
    return expected


def select_largest(row, k, tie_rule="first"):
    order = np.argsort(-row, kind="stable")[: min(k, np.count_nonzero(~np.isnan(row)))]
    selected = np.isin(np.arange(len(row)), order)
    return row >= row[order[-1]] if tie_rule == "all" and len(order) else selected


def round_threshold(threshold, dtype):
    return float(np.array(threshold, dtype if dtype.itemsize > 2 else np.float32).astype(dtype))


@given(batches(), st.sampled_from(SPECIAL) | st.floats(-2, 2).map(lambda t: round(t, 3)))
def test_threshold_mask(backend, batch, threshold):
    scores, keywords, rows = batch
    expected = apply_to_rows(
        scores, rows, lambda row: row > round_threshold(threshold, scores.dtype)
    )
    assert_same(backend.call(ragged.threshold_mask, scores, threshold, **keywords), expected)


@given(batches(), st.integers(0, 6) | st.integers(0, 700), ties)
def test_topk_mask(backend, batch, k, tie_rule):
    scores, keywords, rows = batch
    expected = apply_to_rows(scores, rows, lambda row: select_largest(row, k, tie_rule))
    assert_same(backend.call(ragged.topk_mask, scores, k, ties=tie_rule, **keywords), expected)


@given(batches(), st.integers(0, 100), ties)
def test_rules(backend, batch, number, tie_rule):
    scores, keywords, rows = batch

    def select_percent(row):
        k = math.floor(Fraction(number, 100) * (len(row) - 1)) + 1 if number else 0
        return select_largest(row, max(k, 0), tie_rule)

    for rule, choose in {
        f"topk:{number}": lambda row: select_largest(row, number, tie_rule),
        f"topk_percent:{number / 100}": select_percent,
        "sample:0": lambda row: row > round_threshold(math.log(0.5), scores.dtype),
    }.items():
        actual = backend.call(ragged.boundary_mask, scores, rule, ties=tie_rule, **keywords)
        assert_same(actual, apply_to_rows(scores, rows, choose))


def generate_draws(seed, row, count):
    """The first draws of a row, by Philox4x32-10."""
    low = 2**32 - 1
    blocks = np.arange(-(-count // 4), dtype=np.uint64)
    words = [blocks, blocks * 0, blocks * 0 + (row & low), blocks * 0 + (row >> 32)]
    key = seed & low, seed >> 32
    for _ in range(10):
        a, b = words[0] * 0xD2511F53, words[2] * 0xCD9E8D57
        words = [b >> 32 ^ words[1] ^ key[0], b & low, a >> 32 ^ words[3] ^ key[1], a & low]
        key = (key[0] + 0x9E3779B9) & low, (key[1] + 0xBB67AE85) & low
    return np.stack(words, axis=1).ravel()[:count]


def test_the_philox_oracle_matches_a_published_vector():
    assert generate_draws(0, 0, 4).tolist() == [0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8]


@given(batches(), seeds, st.sampled_from([1, 0.5, 2.5]), st.integers(0, 2**40))
def test_bernoulli_mask(backend, batch, seed, temperature, first_row):
    logprobs, keywords, rows = batch
    keywords = {**keywords, "first_row": first_row, "seed": seed}
    margin = np.full(logprobs.shape, -1.0)
    for row_index, row in enumerate(rows):
        p = np.exp(np.minimum(logprobs[row].astype(np.float64), 0))
        probability = p ** (1 / temperature) / (
            p ** (1 / temperature) + (1 - p) ** (1 / temperature)
        )
        margin[row] = np.nan_to_num(
            probability - generate_draws(seed, first_row + row_index, len(p)) / 2**32, nan=-1
        )
    actual = backend.call(ragged.bernoulli_mask, logprobs, temperature=temperature, **keywords)
    is_decisive = np.abs(margin) > 1e-5  # the library computes in float32
    assert_same(actual[is_decisive], margin[is_decisive] > 0)
    assert_same(
        backend.call(ragged.boundary_mask, logprobs, f"sample:{temperature}", **keywords), actual
    )


def test_topk_orders_infinities_and_skips_nan(backend):
    scores = np.array([np.nan, 2, np.inf, -np.inf, -np.nan, np.inf, 7], np.float32)
    selected = [
        np.flatnonzero(backend.call(ragged.topk_mask, scores, k)).tolist() for k in (1, 3, 6)
    ]
    assert selected == [[2], [2, 5, 6], [1, 2, 3, 5, 6]]


@pytest.mark.parametrize(("dtype", "rows"), [("float16", 1), ("float32", 64)])
def test_a_negligible_probability_is_never_selected(backend, dtype, rows):
    certain = np.tile(np.arange(2**18) == 5, (rows, 1))
    logprobs = np.where(certain, 0, -40).astype(dtype)
    assert np.array_equal(backend.call(ragged.bernoulli_mask, logprobs, seed=11), certain)


@pytest.mark.parametrize(
    ("n", "rule", "count"),
    [
        (8192, "topk:1", 1),
        (26, "topk_percent:0.4", 11),
        (9, "topk:0", 0),
        (9, "topk_percent:0", 0),
        (9, "topk:12", 9),
    ],
)
def test_counts_that_a_quantile_gets_wrong(backend, n, rule, count):
    scores = np.arange(-n, 0, dtype=np.float32)[None]
    assert_same(backend.call(ragged.boundary_mask, scores, rule), scores >= -count)


def test_rows_that_a_quantile_cannot_rank(backend):
    scores = np.array([[-1, -3, -2, fill, fill] for fill in (np.nan, -np.inf)], np.float32)
    assert_same(backend.call(ragged.boundary_mask, scores, "topk:2"), [[1, 0, 1, 0, 0]] * 2, bool)


def test_ties_are_kept_only_on_request(backend):
    scores = np.array([-0.0, -1, 0.0, 0.0], np.float32)
    assert_same(backend.call(ragged.boundary_mask, scores, "topk:2"), [1, 0, 1, 0], bool)
    assert_same(
        backend.call(ragged.boundary_mask, scores, "topk:2", ties="all"), [1, 0, 1, 1], bool
    )


@pytest.mark.parametrize(("temperature", "probability"), [(0.5, 1 / 17), (1, 1 / 5), (2, 1 / 3)])
def test_frequency_at_any_temperature(backend, temperature, probability):
    logprobs = np.full(200_000, np.log(0.2), np.float32)
    mask = backend.call(ragged.boundary_mask, logprobs, f"sample:{temperature}", seed=1)
    assert mask.mean() == pytest.approx(probability, abs=0.005)


def test_sampling_without_a_seed_draws_afresh(backend):
    logprobs = np.full(256, math.log(0.5), np.float32)
    masks = [backend.call(ragged.boundary_mask, logprobs, "sample:1") for _ in range(2)]
    masks += [backend.call(ragged.bernoulli_mask, logprobs, None) for _ in range(2)]
    assert len({mask.tobytes() for mask in masks}) == 4


def test_pytorch_input_takes_its_seed_from_the_pytorch_generator():
    torch = pytest.importorskip("torch")
    logprobs = torch.full((256,), math.log(0.5))
    torch.manual_seed(3)
    first, second = (ragged.boundary_mask(logprobs, "sample:1") for _ in range(2))
    assert not torch.equal(first, second)
    torch.manual_seed(3)
    for rule in ("topk:3", "sample:0"):  # these consume no random numbers
        ragged.boundary_mask(logprobs, rule)
    assert torch.equal(ragged.boundary_mask(logprobs, "sample:1"), first)
    with pytest.raises(ValueError, match="first_row needs a seed"):
        ragged.boundary_mask(logprobs, "sample:1", first_row=2)


def test_decoding_step_by_step_repeats_the_draws_of_the_whole_row(backend):
    logprobs = np.full((3, 70), math.log(0.5), np.float32)
    expected = backend.call(ragged.bernoulli_mask, logprobs, 5)
    for column in (0, 1, 63, 66):
        step = backend.call(ragged.bernoulli_mask, logprobs[:, :4], 5, first_column=column)
        assert_same(step, expected[:, column : column + 4])
    starts = np.array([7, 0, 38])
    steps = backend.call(
        ragged.boundary_mask, logprobs[:, :32], "sample:1", seed=5, first_column=starts
    )
    assert_same(steps, [expected[row, start : start + 32] for row, start in enumerate(starts)])


@pytest.mark.parametrize("position", [{"first_row": 1}, {"first_column": 1}, {"first_column": [0]}])
def test_a_position_without_a_seed_is_an_error(position):
    with pytest.raises(ValueError, match=f"{next(iter(position))} needs a seed"):
        ragged.boundary_mask(np.zeros((1, 4), np.float32), "sample:1", **position)


def test_the_reserved_seed_is_rejected():
    with pytest.raises(ValueError, match="reserved"):
        ragged.bernoulli_mask(np.zeros(4, np.float32), RESERVED_SEED)
