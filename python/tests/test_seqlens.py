"""ragged.seqlens. Listed values were computed by fmha_utils.hpp built with libstdc++ 12."""

import numpy as np
import pytest
from ragged import seqlens


def test_seeded_draws():
    assert seqlens.randint(-3, 100, seed=7) == 4
    assert seqlens.randints(5, -3, 100, seed=7).tolist() == [4, 20, 78, 30, 42]
    assert seqlens.randints(0, 1, 2).tolist() == []
    assert seqlens.iota_shuffle(8, 10, seed=1).tolist() == [11, 10, 12, 15, 17, 14, 16, 13]
    assert seqlens.generate_seqlens("group", 6, 20, 18, 22, 3).tolist() == [22, 20, 18, 21, 21, 18]
    assert seqlens.generate_seqstarts("group", 6, 20, seed=3).tolist()[:4] == [0, 25, 42, 56]


def test_decode():
    q, k, k_pad = seqlens.decode_seqlen("group", 5, "10, 20", "30,40", "64", seed=4)
    assert q.dtype == np.int32
    assert q.tolist() == [10, 20, 18, 24, 18]
    assert k.tolist() == [30, 40, 37, 41, 42]
    assert k_pad.tolist() == [64] * 5
    _, k, _ = seqlens.decode_seqlen("batch", 4, "3", "50", k_min=10, append_kvcache=True, seed=4)
    assert k.tolist() == [50, 49, 46, 32]


def test_random_integers_beyond_float32_precision():
    draws = seqlens.randints(500, 100_000_001, 100_000_005, seed=3)
    assert np.unique(draws).tolist() == list(range(100_000_001, 100_000_006))


def test_starts_do_not_overflow():
    assert seqlens.to_seqstarts([2**31 - 1, 5]).tolist() == [0, 2**31 - 1, 2**31 + 4]
    assert seqlens.to_seqstarts(np.arange(6, dtype=np.uint8)[::2]).tolist() == [0, 0, 2, 6]
    assert seqlens.to_seqstarts([]).tolist() == [0]


def test_env_get_int(monkeypatch):
    monkeypatch.delenv("SEQLENS_TEST", raising=False)
    assert seqlens.env_get_int("SEQLENS_TEST", 7) == 7
    monkeypatch.setenv("SEQLENS_TEST", " -12\r")
    assert seqlens.env_get_int("SEQLENS_TEST", 7) == -12
    monkeypatch.setenv("SEQLENS_TEST", "4k")
    with pytest.raises(ValueError, match='SEQLENS_TEST holds "4k"'):
        seqlens.env_get_int("SEQLENS_TEST", 7)


@pytest.mark.parametrize(
    ("function", "arguments", "error", "words"),
    [
        (seqlens.randint, (0, 2**31), ValueError, "high is 2147483648"),
        (seqlens.randint, (0, 1, -1), ValueError, "seed is -1"),
        (seqlens.randints, (-1, 0, 1), ValueError, "count is -1"),
        (seqlens.generate_seqlens, ("ragged", 1, 1), ValueError, "mode"),
        (seqlens.decode_seqlen, ("group", 0, "3"), ValueError, "batch is 0"),
        (seqlens.decode_seqlen, ("group", 2, "4k"), ValueError, "4k"),
        (seqlens.decode_seqlen, ("group", 2, [3, 4]), TypeError, "q must be a str"),
        (seqlens.to_seqstarts, ([1.5],), TypeError, "integers"),
        (seqlens.to_seqstarts, ([[1]],), ValueError, "rank 2"),
        (seqlens.to_seqstarts, ([2**31],), ValueError, "2147483648"),
    ],
)
def test_refusals(function, arguments, error, words):
    with pytest.raises(error, match=words):
        function(*arguments)
