"""Reading an argument never loses information silently."""

import collections
import tracemalloc
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
import ragged
from hypothesis import given
from support import assert_same, dtypes, make_random_bits, make_unaligned, rngs, shapes

LARGE, ODD = 2**63 + 11, 2**60 + 1  # float64 represents neither


class Index:
    """Implements only __index__."""

    def __init__(self, value):
        self.value = value

    def __index__(self):
        return self.value


@pytest.mark.parametrize(
    ("source", "expected", "dtype"),
    [
        ((LARGE, ODD), [LARGE, ODD], "uint64"),
        ([[ODD], (LARGE,)], [[ODD], [LARGE]], "uint64"),
        (collections.deque([LARGE, ODD]), [LARGE, ODD], "uint64"),
        (range(2**63 - 1, 2**63 + 1), [2**63 - 1, 2**63], "uint64"),
        ([np.uint64(LARGE), ODD, np.True_], [LARGE, ODD, 1], "uint64"),
        ([np.uint64(ODD), -1], [ODD, -1], "int64"),
        ([np.uint64([LARGE]), np.int64([ODD])], [[LARGE], [ODD]], "uint64"),
        ([np.array(LARGE, "uint64"), np.array(ODD)], [LARGE, ODD], "uint64"),
        ([Index(LARGE), Index(ODD)], [LARGE, ODD], "uint64"),
        (Index(ODD), ODD, "int64"),
        (LARGE, LARGE, "uint64"),
        ([2**60, 2**70, 0.5], [2.0**60, 2.0**70, 0.5], "float64"),
        ([np.float32([1]), np.float32([2])], [[1], [2]], "float32"),
    ],
)
def test_integers_in_containers_are_exact(source, expected, dtype):
    assert_same(ragged.copy(source), expected, dtype)


def test_sequences_of_large_and_small_integers_share_a_type():
    assert_same(ragged.pad_right([[ODD], (), [LARGE]], 1), [[ODD], [0], [LARGE]], "uint64")
    with pytest.raises(ValueError, match="neither int64 nor uint64"):
        ragged.pad_right([[-1], [LARGE]])


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ((LARGE, -1), "neither int64 nor uint64"),
        ([[2**64]], "neither int64 nor uint64"),
        ([-(2**63) - 1], "neither int64 nor uint64"),
        ([ODD, 0.5], f"mixes floats with the integer {ODD}"),
        ([np.int64([ODD]), np.float32([1])], f"mixes floats with the integer {ODD}"),
    ],
)
def test_integers_with_no_exact_type_are_rejected(source, message):
    with pytest.raises(ValueError, match=message):
        ragged.copy(source)


def test_a_list_that_contains_itself_is_rejected():
    cycle = []
    cycle.append(cycle)
    with pytest.raises(ValueError, match="rank 17, but the limit is 16"):
        ragged.copy(cycle)


@pytest.mark.parametrize("convert", [int, np.uint64, np.array, Index, Fraction, Decimal])
def test_fill_values_are_exact(convert):
    assert ragged.pad(np.uint64([]), [0, 0], width=1, value=convert(LARGE)).item() == LARGE


@pytest.mark.parametrize(
    ("value", "error"),
    [
        (Fraction(2 * ODD + 1, 2), ValueError),
        (Decimal("1.00000000000000000001"), ValueError),
        (Index(-(2**63) - 1), ValueError),
        (np.complex64(1 + 2j), TypeError),
        (np.arange(2), TypeError),
    ],
)
def test_inexact_fill_values_are_rejected(value, error):
    with pytest.raises(error, match="value"):
        ragged.masked_fill(np.zeros(1, np.int64), True, value)


def test_an_object_with_only_index_is_an_integer(host):
    x = np.arange(6).reshape(2, 3)
    assert_same(ragged.take(x, Index(2), Index(1)), [2, 5])
    assert_same(ragged.index(x, [Index(1), [Index(0)]]), [3])
    assert ragged.to_device(x, host)[Index(1), Index(1) :].reshape(Index(2)).tolist() == [4, 5]
    ragged.index_put(x, [0], Index(ODD))
    assert x[0].tolist() == [ODD] * 3


@pytest.mark.parametrize(
    "use",
    [
        lambda masked: ragged.segment_reduce(masked, [0, 3], "sum"),
        lambda masked: ragged.take(np.arange(9), masked),
        lambda masked: ragged.masked_fill(masked, True, 0),
        lambda masked: ragged.pad_right([[1], masked]),
        lambda masked: ragged.copy([masked, masked]),
        lambda masked: ragged.copy(list(masked)),
        lambda masked: ragged.pad([1], [0, 1], value=masked[1]),
        lambda masked: ragged.topk_mask([1.0], masked[1:2].reshape(())),
    ],
)
def test_masked_elements_are_rejected(use):
    use(np.ma.masked_equal([2, 1, 4], 9))
    with pytest.raises(ValueError, match="masked array with masked elements"):
        use(np.ma.masked_equal([2, 1, 4], 1))


def test_an_error_names_the_sequence():
    with pytest.raises(TypeError, match=r"sequences\[2\] must be an array"):
        ragged.pad_right([[1], [2], None])


@given(rngs, shapes, dtypes)
def test_unaligned_inputs(rng, shape, dtype):
    x = make_unaligned(make_random_bits(rng, shape, dtype))
    for view in x, x[::-2].T, np.broadcast_to(x[:, None], (len(x), 2, *shape[1:])):
        assert_same(ragged.copy(view), view)


def measure_peak_bytes(action):
    tracemalloc.start()
    try:
        action()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_an_unaligned_broadcast_is_not_expanded():
    x = np.broadcast_to(make_unaligned(np.arange(4)), (10**6, 4))
    assert measure_peak_bytes(lambda: ragged.segment_reduce(x, [0, 2], "sum")) < 10**5
