"""Accepted and rejected arguments, and the error messages."""

import array
import inspect
import pickle

import numpy as np
import pytest
import ragged
from support import assert_same, make_unaligned

X = np.arange(6, dtype=np.float32)
MASK = X % 2 == 0


class DLPackProducer:
    """Implements only DLPack."""

    def __init__(self, source):
        self.source = source

    def __dlpack__(self, **options):
        return self.source.__dlpack__(**options)


class UnversionedDLPackProducer(DLPackProducer):
    def __dlpack__(self):
        return self.source.__dlpack__()


def make_read_only(source):
    view = source.view()
    view.flags.writeable = False
    return view


@pytest.mark.parametrize(
    ("source", "dtype"),
    [
        ([3, 2, 1], "int64"),
        ((3, np.int8(2), True), "int64"),
        (range(3, 0, -1), "int64"),
        ([3.0, 2, 1], "float64"),
        (b"\3\2\1", "uint8"),
        (bytearray([3, 2, 1]), "uint8"),
        (array.array("h", [3, 2, 1]), "int16"),
        (memoryview(array.array("d", [1, 0, 2, 0, 3]))[::-2], "float64"),
        (np.array([3, 2, 1], np.longlong), "int64"),
        (make_read_only(X[3:0:-1]), "float32"),
        (make_unaligned(X[3:0:-1]), "float32"),
        (np.array([(0, 3), (0, 2), (0, 1)], "i2,i4")["f1"], "int32"),
        (DLPackProducer(X[3:0:-1]), "float32"),
        (UnversionedDLPackProducer(X[3:0:-1]), "float32"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_inputs(source, dtype):
    assert_same(ragged.take(source, [0, 1, 2]), [3, 2, 1], dtype)


def test_a_list_of_large_integers_is_not_rounded():
    assert_same(ragged.copy([2**64 - 1, 1]), [2**64 - 1, 1], "uint64")


def test_memory_mapped_and_broadcast_inputs(backend, tmp_path):
    X.tofile(tmp_path / "x")
    mapped = np.memmap(tmp_path / "x", X.dtype, "r")
    assert_same(backend.call(ragged.masked_select, mapped, np.broadcast_to(True, 6)), X)


@pytest.mark.parametrize("wrap", [memoryview, DLPackProducer])
def test_other_objects_are_written_in_place(wrap):
    target = X.copy()
    ragged.masked_fill(wrap(target[::2]), [True, False, True], -1)
    assert_same(target, [-1, 1, 2, 3, -1, 5], "f4")


def test_out_is_returned_or_its_filled_part():
    out = np.full(5, -1, np.int32)
    assert ragged.nonzero(X > 0, out=out) is out
    part = ragged.nonzero(MASK, out=out)
    assert part.base is out
    assert (part.tolist(), out.tolist()) == ([0, 2, 4], [0, 2, 4, 4, 5])
    assert ragged.offsets_from_position_ids([0, 1, 0], out=out).tolist() == [0, 2, 3]
    assert out.tolist() == [0, 2, 3, 3, 3]
    assert ragged.pad(X, [0, 2], out=np.empty((1, 3), "f4")).tolist() == [[0, 1, 0]]


@pytest.mark.parametrize("dtype", ["int32", "i4", np.int32, np.dtype("int32")])
def test_dtype_forms(dtype):
    assert_same(ragged.offsets_from_lengths([2], dtype), [0, 2], "int32")


@pytest.mark.parametrize(
    ("value", "dtype"),
    [
        (True, "bool"),
        (np.True_, "int8"),
        (np.int16(-7), "int8"),
        (3.0, "uint8"),
        (np.float32(0.5), "float16"),
        (0.1, "float32"),
        (-np.inf, "float16"),
        (10**30, "float64"),
        (np.uint64(2**64 - 1), "uint64"),
    ],
)
def test_numbers_take_the_type_of_their_target(value, dtype):
    target = np.zeros(3, dtype)
    ragged.masked_fill(target, [True, False, False], value)
    ragged.index_put(target, [[1]], value)
    ragged.MaskState([False, False, True]).selective_put(value, target)
    assert_same(target, np.full(3, value, dtype))


def test_lists_take_the_type_of_their_target():
    target = np.zeros(2, np.float16)
    ragged.index_reduce(target, [1, 1], [2, 3])
    assert_same(target, [0, 5], "f2")


def test_keywords_that_are_not_interned():
    keywords = {"".join(["ind", "ices"]): [1], "x": X}
    assert_same(ragged.take(**keywords), [1], "f4")


REJECTIONS = {
    TypeError: [
        (lambda: ragged.take(X), "missing the argument 'indices'"),
        (lambda: ragged.take(X, [0], 0, X), "at most 3 positional"),
        (lambda: ragged.take(X, [0], dim=0), "unexpected keyword argument 'dim'"),
        (lambda: ragged.take(X, [0], x=X), "multiple values"),
        (lambda: ragged.Context(*range(20)), "at most 3 positional"),
        (lambda: ragged.take(X, [0], ctx="host"), "ctx must be a ragged.Context"),
        (lambda: ragged.take(X, [0], 0.0), "axis must be an integer, not float"),
        (lambda: ragged.take(X, [0.0]), "indices"),
        (lambda: ragged.take(None, [0]), "x must be an array"),
        (lambda: ragged.take("abc", [0]), "x must be an array"),
        (lambda: ragged.take(X.astype(">f4"), [0]), r"byte order.*astype\('float32'\)"),
        (lambda: ragged.take(X.astype(object), [0]), "x has elements of type object; convert"),
        (lambda: ragged.take(X.astype(complex), [0]), "complex128; convert"),
        (lambda: ragged.take(DLPackProducer(X.astype(complex)), [0]), "convert"),
        (lambda: ragged.index(X, [..., [0]]), "pass None for each"),
        (lambda: ragged.take(X, [0], out=[0.0]), "out must be .* written, not list"),
        (lambda: ragged.take(X, [0], out=np.empty(1)), "float64"),
        (lambda: ragged.nonzero(X), "mask"),
        (lambda: ragged.nonzero(MASK, dtype="complex64"), "dtype is 'complex64'"),
        (lambda: ragged.nonzero(MASK, dtype="float32"), "float32"),
        (lambda: ragged.nonzero(MASK, dtype="int32", out=np.empty(3, int)), "out is int64"),
        (lambda: ragged.cast(X, None), "dtype"),
        (lambda: ragged.pad(X, [0, 6], value="0"), "value must be a number"),
        (lambda: ragged.pad_right(5), "sequences must be a list"),
        (lambda: ragged.pad_right([X, [1]]), "int64"),
        (lambda: ragged.boundary_mask(X, 3), "rule must be a str"),
        (lambda: ragged.argsort([1], "False"), "descending must be a bool"),
        (lambda: ragged.attention_mask([0, 2], causal=True), "'top_left' or 'bottom_right'"),
        (lambda: ragged.index(X, np.array([1])), "indices must be a list"),
        (lambda: ragged.index(X, [slice(1, 2)]), "slice x first"),
        (lambda: ragged.index_put(np.zeros(2, int), [[0]], [0.5]), "list of floats"),
        (lambda: ragged.segment_reduce([1, 2], [0, 2], "mean"), "int64"),
    ],
    ValueError: [
        (lambda: ragged.masked_fill(make_read_only(X), MASK, 0), "x is read-only; pass"),
        (lambda: ragged.copy(b"a", out=b"b"), "out is read-only"),
        (lambda: ragged.copy(X, out=UnversionedDLPackProducer(X + 1)), "out is read-only"),
        (lambda: ragged.copy(X, out=make_unaligned(X)), "out is not aligned"),
        (lambda: ragged.copy(X[1:], out=X[:-1]), "overlap"),
        (lambda: ragged.copy(np.zeros((1,) * 17)), "rank 17, but the limit is 16"),
        (lambda: ragged.pad(np.zeros((1,) * 16), [0, 1]), "rank 17, but the limit is 16"),
        (lambda: ragged.copy([1, 2**70]), "fit neither int64 nor uint64"),
        (lambda: ragged.copy([[1], [2, 3]]), "x is a list whose items differ"),
        (lambda: ragged.pad(X, [0, 6], "top"), "side is 'top', but must be 'right' or 'left'"),
        (lambda: ragged.pad(X, [0, 6], width=-1), "width is -1, but must be at least 0"),
        (lambda: ragged.pad(X, [0, 6], multiple_of=0), "multiple_of"),
        (lambda: ragged.pad(X, []), "offsets"),
        (lambda: ragged.pad(b"ab", [0, 2], value=-100), "-100"),
        (lambda: ragged.pad([1], [0, 1], value=0.5), "0.5"),
        (lambda: ragged.pad([1], [0, 1], value=-(2**63) - 1), "int64 cannot hold"),
        (lambda: ragged.length_mask([1], 2, out=np.empty((1, 3), bool)), "must be 2, not 3"),
        (lambda: ragged.index_put(np.zeros(1, "i1"), [[0]], [300]), "300"),
        (lambda: ragged.topk_mask(X, -1), "-1"),
        (lambda: ragged.topk_mask(X, 2**64), "k is .* does not fit"),
        (lambda: ragged.bernoulli_mask(X, -1), "seed is -1"),
        (lambda: ragged.boundary_mask(X, "top:3"), "top:3"),
        (lambda: ragged.boundary_mask(X, "topk:3\0"), "null character"),
        (lambda: ragged.attention_mask([0, 2], window=(1,)), r"\(left, right\)"),
        (lambda: ragged.nonzero(MASK, count=np.array(0)), "count= needs out="),
        (lambda: ragged.index_plan((6,), [[0]]).in_coord((0, 0)), "rank 1"),
        (lambda: ragged.Context(threads=-1), "threads is -1"),
    ],
    IndexError: [
        (lambda: ragged.take(X, [0], 1), "axis"),
        (lambda: ragged.take(X, [0], 2**32), "axis"),
        (lambda: ragged.index(X, [None] * 40), "40 entries"),
        (lambda: ragged.index_plan((6,), [[0]]).in_coord((1,)), "1"),
    ],
    MemoryError: [(lambda: ragged.length_mask([1], 2**60), "allocate")],
}


@pytest.mark.parametrize(
    ("error", "action", "message"),
    [
        pytest.param(error, *case, id=case[1])
        for error, cases in REJECTIONS.items()
        for case in cases
    ],
)
def test_bad_arguments_are_rejected(error, action, message):
    with pytest.raises(error, match=message):
        action()


@pytest.mark.parametrize(
    ("function", "arguments", "keywords", "error"),
    [
        (ragged.take, (X, np.array([6])), {}, IndexError),
        (ragged.take_sequences, (X, np.array([0, 6]), np.array([1])), {}, IndexError),
        (ragged.pad, (X, np.array([0, 4, 3])), {}, ValueError),
        (ragged.pad, (X, np.array([0, 7])), {}, ValueError),
        (ragged.pad, (X, np.array([0, 6])), {"width": 5}, ValueError),
        (ragged.masked_select, (X, MASK), {"out": np.empty(2, "f4")}, ValueError),
        (ragged.masked_select, (X, MASK[:5]), {}, ValueError),
        (ragged.unpad, (X[None], MASK[None]), {"capacity": 2}, ValueError),
        (ragged.repad, (X, MASK[None]), {}, ValueError),
        (ragged.repeat, (X[:2], np.array([3, -1])), {}, ValueError),
        (ragged.length_mask, (np.array([3]), 2), {}, ValueError),
        (ragged.offsets_from_lengths, (np.array([2**30] * 2), "int32"), {}, ValueError),
        (ragged.offsets_from_segment_ids, (np.array([1, 0]), 2), {}, ValueError),
        (ragged.cast, (np.array([256]), "uint8"), {}, ValueError),
        (ragged.pack, (np.array([5]), 4), {}, ValueError),
    ],
)
def test_bad_data_is_rejected_on_every_backend(backend, function, arguments, keywords, error):
    with pytest.raises(error):
        backend.call(
            function, *(a.copy() if isinstance(a, np.ndarray) else a for a in arguments), **keywords
        )


def test_every_function_has_help_and_pickles():
    functions = [value for value in vars(ragged).values() if inspect.isbuiltin(value)]
    assert ragged.take in functions
    for function in functions:
        assert function.__doc__
        assert inspect.signature(function) is not None
        assert pickle.loads(pickle.dumps(function)) is function
