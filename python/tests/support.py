"""Random inputs for the differential tests.

Hypothesis chooses and shrinks types, shapes and layouts. The elements come from NumPy, seeded by
Hypothesis, which is far faster than drawing them one by one.
"""

import contextlib
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from hypothesis import strategies as st

INTEGERS = ["int64", "int32", "int16", "int8", "uint64", "uint32", "uint16", "uint8"]
FLOATS = ["float32", "float64", "float16"]
with contextlib.suppress(ImportError):
    import ml_dtypes  # noqa: F401 (importing it gives NumPy the type)

    FLOATS.append("bfloat16")
DTYPES = [*FLOATS, *INTEGERS, "bool"]

rngs = st.integers(0, 2**32).map(np.random.default_rng)
dtypes = st.sampled_from(DTYPES)
float_dtypes = st.sampled_from(FLOATS)
sides = st.sampled_from(["right", "left"])
result_dtypes = st.sampled_from([None, "int32"])
extents = st.integers(0, 6) | st.sampled_from([17, 64, 65, 300])
trailing_shapes = st.lists(st.sampled_from([1, 2, 3, 9, 0]), max_size=2).map(tuple)
shapes = st.builds(lambda first, rest: (first, *rest), extents, trailing_shapes)
length_lists = st.lists(st.integers(0, 5) | st.sampled_from([0, 33, 70, 600]), max_size=7)


def randomize_strides(rng, array):
    """The same array, half the time as a permuted, reversed or strided view."""
    array = np.asarray(array)
    if array.ndim == 0 or rng.random() < 0.5:
        return array.copy()
    order, steps = rng.permutation(array.ndim), rng.choice([1, 1, -1, 2], array.ndim)
    storage = np.zeros(np.abs(steps) * np.take(array.shape, order), array.dtype)
    view = storage[tuple(slice(None, None, step) for step in steps)].transpose(np.argsort(order))
    view[...] = array
    return view


def make_random_bits(rng, shape, dtype):
    """Any bit patterns, NaN payloads included: for operations that only move data."""
    if dtype == "bool":
        return make_random_mask(rng, shape)
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    return randomize_strides(rng, rng.integers(0, 256, size, np.uint8).view(dtype).reshape(shape))


def make_random_numbers(rng, shape, dtype):
    """Finite values for arithmetic. Integers use their whole range, so sums wrap."""
    if dtype not in FLOATS:
        return make_random_bits(rng, shape, dtype)
    return randomize_strides(rng, np.asarray(rng.normal(0, 4, shape)).astype(dtype))


def make_random_mask(rng, shape):
    return randomize_strides(rng, rng.random(shape) < rng.choice([0, 0.1, 0.5, 0.5, 0.9, 1]))


def make_integer_array(rng, values, unsigned=INTEGERS[4:]):
    """The values in some integer type that holds them."""
    values = np.asarray(values, np.int64)
    low, high = values.min(initial=0), values.max(initial=0)
    types = ["int64", "int32"] * 3 + INTEGERS[:4] + list(unsigned)
    fitting = [t for t in types if np.iinfo(t).min <= low and high <= np.iinfo(t).max]
    return randomize_strides(rng, values.astype(rng.choice(fitting)))


def compute_offsets(lengths, first=0):
    return np.cumsum([first, *lengths], dtype=np.int64)


def make_packed_batch(rng, lengths, rest, dtype, fill=make_random_bits):
    """(values, offsets, sequences), with unused rows before and after the sequences."""
    offsets = compute_offsets(lengths, rng.integers(0, 3))
    values = fill(rng, (offsets[-1] + rng.integers(0, 3), *rest), dtype)
    return values, make_integer_array(rng, offsets), np.split(values, offsets)[1:-1]


def concatenate_rows(arrays, rest, dtype):
    return np.concatenate([np.empty((0, *rest), dtype), *arrays])


def make_unaligned(source):
    """A copy at an odd address."""
    view = np.frombuffer(bytearray(source.nbytes + 1), source.dtype, offset=1).reshape(source.shape)
    view[...] = source
    return view


def assert_same(actual, expected, dtype=None):
    """Equal in type, shape and every bit."""
    expected = np.asarray(expected, dtype)
    assert isinstance(actual, np.ndarray)
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    raw = f"u{actual.itemsize}"
    np.testing.assert_array_equal(actual.view(raw), expected.view(raw))


def assert_integers(actual, expected, dtype=None):
    assert_same(actual, expected, dtype or "int64")


def run_script(source, env=None, launcher=()):
    """Runs Python in a new process, which must succeed without hanging, and returns its output."""
    command = [*launcher, sys.executable, "-c", textwrap.dedent(source)]
    process = subprocess.run(command, capture_output=True, text=True, timeout=120, env=env)
    assert process.returncode == 0, process.stderr
    return process.stdout


def run_in_two_threads(function):
    with ThreadPoolExecutor(2) as pool:
        return list(pool.map(function, (0, 1)))
