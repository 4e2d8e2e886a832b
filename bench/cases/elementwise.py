"""Copies, casts, fills and layouts."""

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
    register_operation,
)
from .clblast import make_transpose_peers


def make_permute_case(x: Array, axes: tuple[int, ...], more: list[Implementation]) -> Case:
    implementations = [
        Ragged(
            lambda a: rg.copy(a.prepared, out=a.out, ctx=a.ctx),
            prepare=lambda a: a.x.transpose(*axes),
        ),
        NumPy(
            "np.copyto",
            lambda a: np.copyto(a.out, a.prepared),
            prepare=lambda a: a.x.transpose(axes),
        ),
        Torch("copy_", lambda a: a.out.copy_(a.prepared), prepare=lambda a: a.x.permute(axes)),
        Original(lambda a: a.x.permute(axes).clone(memory_format=torch.contiguous_format)),
    ]
    out = np.zeros(x.transpose(axes).shape, x.dtype)
    return Case({"x": x, "out": out}, 2 * x.nbytes, implementations + more)


@register_operation
def copy(d: Data) -> Case:
    return make_permute_case(d.draw_values(d.rows, d.width), (0, 1), [])


@register_operation
def copy_transpose(d: Data) -> Case:
    x = d.draw_values(d.rows, d.width)
    return make_permute_case(x, (1, 0), make_transpose_peers(x))


@register_operation
def copy_permute(d: Data) -> Case:
    """Channels first to channels last, with `width` channels."""
    columns = min(64, d.rows)
    height = min(128, d.rows // columns)
    return make_permute_case(
        d.draw_values(d.rows // (height * columns), d.width, height, columns), (0, 2, 3, 1), []
    )


@register_operation
def layout_copy(d: Data) -> Case:
    """A row-major matrix to square tiles."""
    tile = min(32, d.rows, d.width)
    shape = (d.rows // tile, tile, d.width // tile, tile)
    tiled = rg.layout.Layout(shape, (shape[2] * tile * tile, tile, tile * tile, 1))
    row_major = rg.layout.Layout(shape)
    tiles = (shape[0], shape[2], tile, tile)
    x = d.draw_values(math.prod(shape))

    def assign(a: Any) -> None:
        a.out.reshape(tiles)[...] = a.x.reshape(shape).swapaxes(1, 2)

    implementations = [
        Ragged(lambda a: rg.layout_copy(a.x, row_major, a.out, tiled, ctx=a.ctx)),
        NumPy("NumPy swapaxes", assign),
        Original(assign),
    ]
    return Case(
        {"x": x, "out": np.zeros(x.shape, x.dtype)}, 2 * x.nbytes, implementations, in_place=True
    )


@register_operation
def cast(d: Data) -> Case:
    x = d.draw_values(d.elements)
    out = np.zeros(x.shape, {1: np.int64, 2: np.float32, 4: np.float16, 8: np.int32}[d.itemsize])
    implementations = [
        Ragged(lambda a: rg.cast(a.x, out.dtype, out=a.out, ctx=a.ctx)),
        NumPy("np.copyto", lambda a: np.copyto(a.out, a.x, "unsafe")),
        Original(lambda a: a.out.copy_(a.x)),
    ]
    return Case({"x": x, "out": out}, x.nbytes + out.nbytes, implementations)


def draw_grid(d: Data) -> tuple[tuple[int, ...], Array]:
    """A shape of rank 4, and flat indices into it."""
    shape = tuple(d.rng.integers(20, 100, 4).tolist())
    return shape, d.rng.integers(0, math.prod(shape), d.elements)


@register_operation
def idx2crd(d: Data) -> Case:
    shape, x = draw_grid(d)
    implementations = [
        Ragged(lambda a: rg.idx2crd(a.x, shape, out=a.out, ctx=a.ctx)),
        NumPy("np.unravel_index", lambda a: np.unravel_index(a.x, shape), result=np.column_stack),
        Original(lambda a: torch.unravel_index(a.x, shape), result=torch.column_stack),
    ]
    return Case(
        {"x": d.apply_strides(x), "out": np.zeros((len(x), 4), np.int64)},
        5 * x.nbytes,
        implementations,
    )


@register_operation
def crd2idx(d: Data) -> Case:
    shape, flat = draw_grid(d)
    strides = np.array([math.prod(shape[i + 1 :]) for i in range(4)])
    implementations = [
        Ragged(lambda a: rg.crd2idx(a.x, shape, out=a.out, ctx=a.ctx)),
        NumPy("np.ravel_multi_index", lambda a: np.ravel_multi_index(tuple(a.x.T), shape)),
        NumPy("np.matmul", lambda a: np.matmul(a.x, a.strides, a.out)),
        Original(lambda a: (a.x * a.strides).sum(1)),
    ]
    x = d.apply_strides(np.column_stack(np.unravel_index(flat, shape)))
    return Case(
        {"x": x, "strides": strides, "out": np.zeros_like(flat)}, 5 * flat.nbytes, implementations
    )


@register_operation
def masked_fill(d: Data) -> Case:
    out, mask = d.draw_values(d.rows, d.width), d.draw_mask(d.rows, d.width)
    seven = out.dtype.type(7)
    implementations = [
        Ragged(lambda a: rg.masked_fill(a.out, a.mask, 7, ctx=a.ctx)),
        NumPy("np.copyto", lambda a: np.copyto(a.out, seven, where=a.mask)),
        NumPy("np.putmask", lambda a: np.putmask(a.out, a.mask, seven)),
        Original(lambda a: a.out.masked_fill_(a.mask, 7)),
    ]
    return Case(
        {"out": out, "mask": mask}, mask.nbytes + out.nbytes, implementations, in_place=True
    )


@register_operation
def compare(d: Data) -> Case:
    x = d.draw_values(d.rows, d.width)
    implementations = [
        Ragged(lambda a: rg.compare(a.x, "<", 50, out=a.out, ctx=a.ctx)),
        NumPy("np.less", lambda a: np.less(a.x, 50, out=a.out)),
        Original(lambda a: torch.lt(a.x, 50, out=a.out)),
    ]
    return Case({"x": x, "out": np.zeros(x.shape, bool)}, x.nbytes + x.size, implementations)


@register_operation
def where(d: Data) -> Case:
    x, y = d.draw_values(d.rows, d.width), d.draw_values(d.rows, d.width)
    implementations = [
        Ragged(lambda a: rg.where(a.mask, a.x, a.y, out=a.out, ctx=a.ctx)),
        NumPy("np.where", lambda a: np.where(a.mask, a.x, a.y)),
        Original(lambda a: torch.where(a.mask, a.x, a.y, out=a.out)),
    ]
    arrays = {"mask": d.draw_mask(*x.shape), "x": x, "y": y, "out": np.zeros(x.shape, x.dtype)}
    return Case(arrays, 3 * x.nbytes + x.size, implementations)


add_workload("copy/transpose", copy_transpose, Shape(4096 * 4096, 4096))
add_workload("copy/float16", copy_transpose, Shape(4096 * 4096, 4096, itemsize=2))
add_workload("copy/permute", copy_permute, Shape(32 * 64 * 128 * 64, 64))
add_workload("idx2crd", idx2crd, Shape(4 * MEBI))
