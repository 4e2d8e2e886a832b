"""What a case is, and the seeded inputs that cases share."""

import importlib
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Call = Callable[[Any], Any]
Comparison = Callable[[Array, Array], bool]

CACHE_LINE_BYTES = 64
MEBI = 1 << 20
ANY_TYPE = {1: np.uint8, 2: np.float16, 4: np.float32, 8: np.int64}
FLOAT_TYPE = {1: np.float16, 2: np.float16, 4: np.float32, 8: np.float64}


@dataclass(frozen=True)
class Shape:
    """The size and kind of a case's inputs. An operation reads the fields that apply to it."""

    elements: int
    width: int = 1  # elements in a row
    length: int = 2048  # rows in the longest sequence
    itemsize: int = 4
    density: float = 0.5
    skew: bool = False  # of lengths and of indices
    strided: bool = False
    index_count: int = 0  # 0 is one for each row


@dataclass(frozen=True)
class Implementation:
    """One way to compute a case.

    `run` receives the case's arrays as attributes, in the type that `library` takes, and
    `prepared`, the result of the untimed `prepare`. If it returns None, its result is `out`.
    """

    library: str  # "ragged", "numpy" or "torch"
    name: str
    run: Call
    prepare: Call | None = None
    result: Call | None = None  # untimed: converts what `run` returns to the common form
    is_equal: Comparison | None = None  # overrides the case's
    slow: bool = False  # much slower than another peer, so run only on request


Ragged = partial(Implementation, "ragged", "ragged")
NumPy = partial(Implementation, "numpy")
Torch = partial(Implementation, "torch")
Original = partial(Implementation, "torch", "original")  # the expression that model code uses


@dataclass(frozen=True)
class Case:
    """Inputs, and implementations of one result: Ragged, then the oracle, then other peers."""

    arrays: dict[str, Array]
    traffic: float  # bytes that must be read, plus bytes written
    implementations: list[Implementation]
    is_equal: Comparison = np.array_equal
    host_only: bool = False
    in_place: bool = False  # `out` is updated; otherwise Ragged must also accept `out=None`
    scatter: bool = False  # CUDA has a deterministic and an atomic form


def import_optional(*names: str) -> Any:
    """The first of the modules that is installed, or None."""
    for name in names:
        try:
            return importlib.import_module(name)
        except ImportError:
            continue
    return None


def is_close(actual: Array, expected: Array) -> bool:
    """Equal but for the order of a float sum, relative to the largest value."""
    if actual.shape != expected.shape or expected.dtype.kind != "f":
        return np.array_equal(actual, expected)
    tolerance = 0.02 if expected.itemsize == 2 else 1e-4
    scale = float(np.abs(expected).max(initial=1))
    return bool(np.abs(actual - expected).max(initial=0) <= tolerance * scale)


def estimate_gathered_bytes(index_count: int, table: Array, item_bytes: int) -> float:
    """The bytes in the cache lines that `index_count` random items of a table touch."""
    return -table.nbytes * math.expm1(
        -index_count * max(item_bytes, CACHE_LINE_BYTES) / table.nbytes
    )


def compute_offsets(lengths: Array) -> Array:
    return np.concatenate([[0], np.cumsum(lengths)])


def expand_ranges(starts: Array, lengths: Array) -> Array:
    """The positions of [start, start + length) for each pair, one after another."""
    ends = np.cumsum(lengths)
    positions: Array = np.arange(ends[-1]) + np.repeat(starts - ends + lengths, lengths)
    return positions


class Data:
    """Draws inputs. It has the fields of its Shape, and `used` records those that were read."""

    def __init__(self, shape: Shape, seed: int) -> None:
        self.shape = shape
        self.rng = np.random.default_rng(seed)
        self.used: dict[str, Any] = {}

    def __getattr__(self, name: str) -> Any:
        self.used[name] = getattr(self.shape, name)
        return self.used[name]

    @property
    def rows(self) -> int:
        return max(1, int(self.elements // self.width))

    @property
    def row_shape(self) -> tuple[int, ...]:
        return (self.width,) if self.width > 1 else ()

    def apply_strides(self, x: Array) -> Array:
        """`x`, or in a strided case its values as every second element of a wider array."""
        return np.repeat(x, 2, axis=-1)[..., ::2] if self.strided else x

    def draw_values(self, *shape: int) -> Array:
        """Small integers, of the type that has the case's item size."""
        draws = self.rng.integers(0, 100, shape, np.uint8)
        return self.apply_strides(draws.astype(ANY_TYPE[self.itemsize]))

    def draw_floats(self, *shape: int, min_itemsize: int = 2) -> Array:
        """Uniform in (-1, 0]."""
        dtype = FLOAT_TYPE[max(self.itemsize, min_itemsize)]
        return self.apply_strides((-self.rng.random(shape, np.float32)).astype(dtype, copy=False))

    def draw_mask(self, *shape: int) -> Array:
        return self.rng.random(shape, np.float32) < float(self.density)

    def draw_indices(self, bound: int, count: int) -> Array:
        """Uniform, or with skew by Zipf's law."""
        if self.skew:
            zipf = float(bound + 1) ** self.rng.random(count)
            return np.minimum(zipf.astype(np.int64) - 1, bound - 1)
        return self.rng.integers(0, bound, count)

    def draw_lengths(self, count: int, limit: int) -> Array:
        """Uniform in [1, limit], or with skew log-normal about a third of it."""
        if self.skew:
            draws = self.rng.lognormal(math.log(limit / 3), 0.8, count)
            return np.clip(draws.astype(np.int64), 1, limit)
        return self.rng.integers(1, limit + 1, count)

    def draw_padded_lengths(self, rows: int) -> tuple[Array, int]:
        """The lengths of a padded batch with about `rows` positions, and its width."""
        limit = min(int(self.length), rows)
        lengths = self.draw_lengths(rows // limit, limit)
        lengths[len(lengths) // 2] = limit
        return lengths, limit

    def draw_offsets(self, rows: int) -> Array:
        """Sequences that share `rows`. With skew, one of them holds half."""
        lengths = self.rng.integers(1, self.length + 1, 3 * rows // (self.length + 1) + 8)
        if self.skew:
            lengths[len(lengths) // 8] += rows // 2
        ends = compute_offsets(lengths)
        return np.append(ends[ends < rows], rows)


@dataclass(frozen=True)
class Workload:
    build: Callable[[Data], Case]
    shape: Shape
    host_only: bool  # omitted by --gpu, which then need not generate its inputs


OPERATIONS: dict[str, Callable[[Data], Case]] = {}
WORKLOADS: dict[str, Workload] = {}


def register_operation(build: Callable[[Data], Case]) -> Callable[[Data], Case]:
    """Adds a case to sweep.py, under its function's name."""
    OPERATIONS[build.__name__] = build
    return build


def add_workload(
    name: str, build: Callable[[Data], Case], shape: Shape, host_only: bool = False
) -> None:
    """Adds a row to the tables of compare.py."""
    WORKLOADS[name] = Workload(build, shape, host_only)
