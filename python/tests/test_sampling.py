"""Top-k and token sampling against NumPy, transformers and XGrammar."""

import numpy as np
import pytest
import ragged
from hypothesis import given
from hypothesis import strategies as st
from support import assert_integers, assert_same, extents, make_random_numbers, result_dtypes, rngs


@given(rngs, extents, extents, st.sampled_from(["float32", "uint8"]), st.booleans(), result_dtypes)
def test_topk(backend, rng, width, k, dtype, largest, index_dtype):
    scores = make_random_numbers(rng, (3, width), dtype)
    lengths = rng.integers(0, width + 1, 3)
    limits = (-np.inf, np.inf) if dtype == "float32" else (0, 255)
    expected_values = np.full((3, k), limits[not largest], dtype)
    expected_indices = np.full((3, k), -1)
    for row, length in enumerate(lengths):
        keys = scores[row, :length].astype(np.float64)
        order = np.argsort(-keys if largest else keys, kind="stable")[:k]
        expected_indices[row, : len(order)] = order
        expected_values[row, : len(order)] = scores[row, order]
    values, indices = backend.call(ragged.topk, scores, k, lengths, largest, dtype=index_dtype)
    assert_same(values, expected_values)
    assert_integers(indices, expected_indices, index_dtype)


def test_a_single_row_has_no_row_dimension(backend):
    logits = np.array([1, np.nan, 3, 3], np.float32)
    values, indices = backend.call(ragged.topk, logits, 4)
    assert_same(values, [3, 3, 1, -np.inf], np.float32)
    assert_integers(indices, [2, 3, 0, -1])
    assert_same(backend.call(ragged.topp_mask, logits, top_k=1), [0, 0, 1, 1], bool)
    assert_integers(backend.call(ragged.sample_tokens, logits, 2**64 - 1, 0, temperature=0), 2)


@pytest.mark.parametrize(
    ("top_p", "top_k", "min_p", "temperature"),
    [(0.9, 0, 0, 1), (0.5, 0, 0, 0.7), (1, 50, 0, 1), (1, 0, 0.05, 1.5), (0.95, 400, 0.002, 0.8)],
)
def test_topp_mask_equals_the_warpers_of_transformers(backend, top_p, top_k, min_p, temperature):
    torch = pytest.importorskip("torch")
    warpers = pytest.importorskip("transformers.generation.logits_process")
    rng = np.random.default_rng(0)
    values = np.unique(rng.normal(0, 3, 32000).astype(np.float32))
    logits = np.stack([rng.permutation(values) * np.float32(scale) for scale in (0.5, 1, 2)])
    scores = torch.from_numpy(logits).double()
    scores = warpers.TemperatureLogitsWarper(float(temperature))(None, scores)
    if top_k:
        scores = warpers.TopKLogitsWarper(top_k)(None, scores)
    if top_p < 1:
        scores = warpers.TopPLogitsWarper(top_p)(None, scores)
    if min_p:
        scores = warpers.MinPLogitsWarper(min_p)(None, scores)
    actual = backend.call(ragged.topp_mask, logits, top_p, top_k, min_p, temperature)
    assert_same(actual, scores.isfinite().numpy())


def test_allowed_reads_the_bit_masks_of_xgrammar(backend):
    torch = pytest.importorskip("torch")
    xgrammar = pytest.importorskip("xgrammar")
    vocabulary = [chr(code) for code in range(32, 127)] + ["12", "1a", "ab", "</s>"]
    tokenizer = xgrammar.TokenizerInfo(vocabulary, stop_token_ids=[len(vocabulary) - 1])
    compiler = xgrammar.GrammarCompiler(tokenizer, max_threads=1)
    bitmask = xgrammar.allocate_token_bitmask(2, len(vocabulary))
    for row, pattern in enumerate(["[0-9?]+", "[a-c_]+"]):
        xgrammar.GrammarMatcher(compiler.compile_regex(pattern)).fill_next_token_bitmask(
            bitmask, row
        )
    logits = np.random.default_rng(0).normal(size=(2, len(vocabulary))).astype(np.float32)
    masked = torch.tensor(logits)
    xgrammar.apply_token_bitmask_inplace(masked, bitmask)
    expected = masked.isfinite().numpy()
    assert expected.sum(axis=1).tolist() == [12, 5]
    assert_same(backend.call(ragged.topp_mask, logits, allowed=bitmask.numpy()), expected)
    for step in range(5):
        tokens = backend.call(ragged.sample_tokens, logits, [1, 2], step, allowed=bitmask.numpy())
        assert_same(tokens, backend.call(ragged.sample_tokens, masked.numpy(), [1, 2], step))


@pytest.mark.parametrize(
    ("parameters", "weights"),
    [
        ({}, [1, 8, 0, 4, 2, 1]),
        ({"temperature": 0.5}, [1, 64, 0, 16, 4, 1]),
        ({"top_p": 0.8}, [0, 8, 0, 4, 2, 0]),
        ({"top_k": 2, "allowed": np.array([1, 0, 1, 1, 1, 1], bool)}, [0, 0, 0, 4, 2, 0]),
    ],
)
@pytest.mark.parametrize("varying", ["seeds", "steps"])
def test_frequencies(backend, parameters, weights, varying):
    count = 4000
    row = np.array([0, 3, -np.inf, 2, 1, 0], np.float32) * np.float32(np.log(2))
    draws = {"seeds": 5, "steps": 5, varying: np.arange(count)}
    tokens = backend.call(ragged.sample_tokens, np.tile(row, (count, 1)), **draws, **parameters)
    expected = count * np.array(weights) / sum(weights)
    assert (abs(np.bincount(tokens, minlength=6) - expected) <= 4 * np.sqrt(expected)).all()


def test_a_request_gets_the_same_token_alone_on_the_host_and_in_any_batch(backend):
    rng = np.random.default_rng(1)
    logits = rng.normal(0, 2, (6, 50257)).astype(np.float32)
    logits[4] = np.nan
    parameters = {
        "seeds": rng.integers(0, 2**64, 6, np.uint64),
        "steps": rng.integers(0, 1000, 6),
        "top_p": np.array([0.9, 1, 0.3, 0.95, 0.9, 1], np.float32),
        "top_k": np.array([0, 50, 0, 1000, 5, 0]),
        "temperature": np.array([1, 0.7, 1.3, 1, 1, 0], np.float32),
    }
    host = ragged.Context("host")
    alone = [
        ragged.sample_tokens(
            logits[row],
            **{name: values[row].item() for name, values in parameters.items()},
            ctx=host,
        )
        for row in range(6)
    ]
    assert alone[4:] == [-1, logits[5].argmax()]
    for order in (np.arange(6), np.array([5, 3, 3, 0])):
        batch = {name: values[order] for name, values in parameters.items()}
        assert_integers(
            backend.call(ragged.sample_tokens, logits[order], **batch), np.array(alone)[order]
        )


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"top_p": 1.5}, r"top_p is 1\.5"),
        ({"top_k": np.array([1, -4])}, r"top_k\[1\] is -4"),
        ({"temperature": np.array([np.nan, 1], np.float32)}, r"temperature\[0\] is nan"),
    ],
)
def test_bad_parameters(backend, parameters, message):
    with pytest.raises(ValueError, match=message):
        backend.call(ragged.sample_tokens, np.zeros((2, 9), np.float32), 0, 0, **parameters)
