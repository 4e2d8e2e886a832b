"""Gathers and scatters."""

import math
from typing import Any

import numpy as np
import ragged as rg
import torch

from .base import (
    MEBI,
    Array,
    Case,
    Data,
    Implementation,
    NumPy,
    Original,
    Ragged,
    Shape,
    Torch,
    add_workload,
    estimate_gathered_bytes,
    is_close,
    register_operation,
)


@register_operation
def take(d: Data) -> Case:
    x, indices = (
        d.draw_values(d.rows, *d.row_shape),
        d.draw_indices(d.rows, d.index_count or d.rows),
    )
    out = np.zeros((len(indices), *d.row_shape), x.dtype)
    implementations = [
        Ragged(lambda a: rg.take(a.x, a.indices, out=a.out, ctx=a.ctx)),
        NumPy("np.take", lambda a: a.x.take(a.indices, 0, a.out, "clip")),
        Torch("index_select", lambda a: torch.index_select(a.x, 0, a.indices, out=a.out)),
        Original(lambda a: a.x[a.indices]),
    ]
    return Case(
        {"x": x, "indices": indices, "out": out},
        indices.nbytes + out.nbytes + estimate_gathered_bytes(len(indices), x, x[0].nbytes),
        implementations,
    )


def make_scatter_case(
    out: Array, indices: Array, x: Array, passes: int, implementations: list[Implementation]
) -> Case:
    traffic = (
        indices.nbytes
        + x.nbytes
        + passes * estimate_gathered_bytes(len(indices), out, out[0].nbytes)
    )
    return Case(
        {"out": out, "indices": indices, "x": x},
        traffic,
        implementations,
        is_equal=is_close,
        in_place=True,
        scatter=True,
    )


@register_operation
def index_reduce(d: Data) -> Case:
    indices = d.draw_indices(d.rows, d.index_count or d.rows)
    draw = d.draw_floats if d.itemsize in (2, 4) else d.draw_values
    implementations = [
        Ragged(lambda a: rg.index_reduce(a.out, a.indices, a.x, ctx=a.ctx)),
        NumPy("np.add.at", lambda a: np.add.at(a.out, a.indices, a.x)),
        Torch("index_add_", lambda a: a.out.index_add_(0, a.indices, a.x)),
        Original(lambda a: a.out.index_put_((a.indices,), a.x, accumulate=True)),
    ]
    if not d.row_shape:
        implementations.append(
            Torch("scatter_add_", lambda a: a.out.scatter_add_(0, a.indices, a.x))
        )
    return make_scatter_case(
        draw(d.rows, *d.row_shape), indices, draw(len(indices), *d.row_shape), 2, implementations
    )


@register_operation
def index_put(d: Data) -> Case:
    """Duplicates carry equal values, since PyTorch lets any of them win."""
    indices = d.draw_indices(d.rows, d.index_count or d.rows)
    implementations = [
        Ragged(lambda a: rg.index_put(a.out, [a.indices], a.x, ctx=a.ctx)),
        NumPy("NumPy x[i] =", lambda a: a.out.__setitem__(a.indices, a.x)),
        Torch("index_copy_", lambda a: a.out.index_copy_(0, a.indices, a.x)),
        Original(lambda a: a.out.index_put_((a.indices,), a.x)),
    ]
    return make_scatter_case(
        d.draw_values(d.rows, *d.row_shape),
        indices,
        d.draw_values(d.rows, *d.row_shape)[indices],
        1,
        implementations,
    )


def make_two_index_case(
    d: Data, x: Array, index_count: int, implementations: list[Implementation]
) -> Case:
    i, j = d.draw_indices(x.shape[0], index_count), d.draw_indices(x.shape[-1], index_count)
    out = np.zeros((index_count, *x.shape[1:-1]), x.dtype)
    traffic = 2 * i.nbytes + out.nbytes + estimate_gathered_bytes(out.size, x, x.itemsize)
    return Case({"x": x, "i": i, "j": j, "out": out}, traffic, implementations)


@register_operation
def index_pairs(d: Data) -> Case:
    width = d.width
    implementations = [
        Ragged(lambda a: rg.index(a.x, [a.i, a.j], out=a.out, ctx=a.ctx)),
        NumPy("NumPy x[i, j]", lambda a: a.x[a.i, a.j]),
        NumPy("np.take", lambda a: a.x.take(a.i * width + a.j, None, a.out, "clip")),
        Torch("torch.take", lambda a: torch.take(a.x, a.j.add(a.i, alpha=width), out=a.out)),
        Original(lambda a: a.x[a.i, a.j]),
    ]
    return make_two_index_case(
        d, d.draw_values(d.rows, width), d.index_count or d.elements, implementations
    )


@register_operation
def index_split(d: Data) -> Case:
    side = math.isqrt(d.rows)
    implementations = [
        Ragged(lambda a: rg.index(a.x, [a.i, None, a.j], out=a.out, ctx=a.ctx)),
        NumPy("NumPy x[i, :, j]", lambda a: a.x[a.i, :, a.j]),
        Original(lambda a: a.x[a.i, :, a.j]),
    ]
    return make_two_index_case(
        d, d.draw_values(side, d.width, side), d.index_count or d.rows, implementations
    )


@register_operation
def index_mask(d: Data) -> Case:
    x, mask = d.draw_values(d.rows, d.width), d.draw_mask(d.width)
    out = np.zeros((d.rows, np.count_nonzero(mask)), x.dtype)
    implementations = [
        Ragged(lambda a: rg.index(a.x, [None, a.mask], out=a.out, ctx=a.ctx)),
        NumPy("np.compress", lambda a: a.x.compress(a.mask, 1, a.out)),
        Torch(
            "index_select", lambda a: torch.index_select(a.x, 1, a.mask.nonzero()[:, 0], out=a.out)
        ),
        Original(lambda a: a.x[:, a.mask]),
    ]
    return Case(
        {"x": x, "mask": mask, "out": out},
        out.nbytes + estimate_gathered_bytes(out.size, x, x.itemsize),
        implementations,
    )


def make_along_axis_case(
    d: Data, implementations: list[Implementation], in_place: bool = False
) -> Case:
    """Each row of the indices is a permutation."""
    x = d.draw_values(d.rows, d.width)
    indices = d.rng.permuted(np.tile(np.arange(d.width), (d.rows, 1)), axis=1)
    return Case(
        {"x": x, "indices": indices, "out": np.zeros(x.shape, x.dtype)},
        2 * x.nbytes + indices.nbytes,
        implementations,
        in_place=in_place,
    )


@register_operation
def take_along_axis(d: Data) -> Case:
    implementations = [
        Ragged(lambda a: rg.take_along_axis(a.x, a.indices, 1, out=a.out, ctx=a.ctx)),
        NumPy("np.take_along_axis", lambda a: np.take_along_axis(a.x, a.indices, 1)),
        Original(lambda a: torch.gather(a.x, 1, a.indices, out=a.out)),
    ]
    return make_along_axis_case(d, implementations)


@register_operation
def put_along_axis(d: Data) -> Case:
    implementations = [
        Ragged(lambda a: rg.put_along_axis(a.out, a.indices, a.x, 1, ctx=a.ctx)),
        NumPy("np.put_along_axis", lambda a: np.put_along_axis(a.out, a.indices, a.x, 1)),
        Original(lambda a: a.out.scatter_(1, a.indices, a.x)),
    ]
    return make_along_axis_case(d, implementations, in_place=True)


@register_operation
def scatter_rows(d: Data) -> Case:
    """Every eighth index is padding. Duplicates carry equal values."""
    indices = d.draw_indices(d.rows, d.index_count or d.rows)
    rows = d.draw_values(d.rows, *d.row_shape)[indices]
    indices[7::8] = -1

    def assign_unpadded(a: Any) -> None:
        is_valid = a.indices >= 0
        a.out[a.indices[is_valid]] = a.x[is_valid]

    implementations = [
        Ragged(lambda a: rg.scatter_rows(a.out, a.indices, a.x, ctx=a.ctx)),
        NumPy("NumPy x[i[m]] =", assign_unpadded),
        Original(assign_unpadded),
    ]
    return make_scatter_case(d.draw_values(d.rows, *d.row_shape), indices, rows, 1, implementations)


@register_operation
def gather_rows(d: Data) -> Case:
    """Every eighth index is padding."""
    x = d.draw_values(d.rows, d.width)
    indices = d.draw_indices(d.rows, d.index_count or d.rows)
    indices[7::8] = -1
    out = np.zeros((len(indices), d.width), x.dtype)
    implementations = [
        Ragged(lambda a: rg.gather_rows(a.x, a.indices, out=a.out, ctx=a.ctx)),
        Torch(
            "index_select, masked_fill_",
            lambda a: torch.index_select(a.x, 0, a.indices.clamp(min=0), out=a.out).masked_fill_(
                a.indices[:, None] < 0, 0
            ),
        ),
    ]
    traffic = indices.nbytes + out.nbytes + estimate_gathered_bytes(len(indices), x, x[0].nbytes)
    return Case({"x": x, "indices": indices, "out": out}, traffic, implementations)


@register_operation
def combine_rows(d: Data) -> Case:
    """Two experts for each token."""
    rows = d.draw_floats(d.rows, d.width)
    indices = d.draw_indices(d.rows, 2 * (d.index_count or d.rows)).reshape(-1, 2)
    weights = d.draw_floats(*indices.shape)
    out = np.zeros((len(indices), d.width), rows.dtype)
    implementations = [
        Ragged(lambda a: rg.combine_rows(a.rows, a.indices, a.weights, out=a.out, ctx=a.ctx)),
        Torch(
            "embedding_bag",
            lambda a: torch.nn.functional.embedding_bag(
                a.indices, a.rows, mode="sum", per_sample_weights=a.weights
            ),
        ),
    ]
    return Case(
        {"rows": rows, "indices": indices, "weights": weights, "out": out},
        out.nbytes + estimate_gathered_bytes(indices.size, rows, rows[0].nbytes),
        implementations,
        is_equal=is_close,
    )


add_workload("take/rows", take, Shape(50257 * 768, 768, index_count=32768))
add_workload("take/float16", take, Shape(50257 * 768, 768, index_count=32768, itemsize=2))
add_workload("take/decode", take, Shape(50257 * 768, 768, index_count=32, itemsize=2))
add_workload("index_put/decode", index_put, Shape(16384 * 1024, 1024, itemsize=2, index_count=32))
add_workload("index_reduce/rows", index_reduce, Shape(50257 * 768, 768, index_count=32768))
add_workload("index_reduce/uniform", index_reduce, Shape(65536, index_count=4 * MEBI))
add_workload("index_reduce/zipf", index_reduce, Shape(65536, index_count=4 * MEBI, skew=True))
add_workload("index/pairs", index_pairs, Shape(4096 * 4096, 4096, index_count=4 * MEBI))
add_workload("index/split", index_split, Shape(256**3, 256, index_count=16384))
add_workload("index/small", index_split, Shape(256**3, 256, index_count=100))
add_workload(
    "scatter_rows/decode", scatter_rows, Shape(16384 * 1024, 1024, itemsize=2, index_count=32)
)
add_workload(
    "gather_rows/float16", gather_rows, Shape(32768 * 1024, 1024, itemsize=2, index_count=16384)
)
add_workload(
    "combine_rows/float16", combine_rows, Shape(8192 * 4096, 4096, itemsize=2, index_count=4096)
)
