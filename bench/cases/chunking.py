"""Matrix products and chunking."""

from typing import Any

import numpy as np
import ragged as rg
import torch
from torch.nn import functional

from .base import (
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
    is_close,
    register_operation,
)

MAX_WIDTH = 512  # keeps the cubic cost of a product near that of the other cases


def draw_activations(d: Data) -> tuple[Array, Array, Array]:
    """Rows about zero, and two square weights."""
    width = min(d.width, MAX_WIDTH)
    x, first, second = (
        d.draw_floats(rows, width, min_itemsize=4) for rows in (d.rows, width, width)
    )
    for array in (x, first, second):
        array += 0.5
    return x, first, second


def make_product_case(d: Data, implementations: list[Implementation], **more: Array) -> Case:
    x, weight, _ = draw_activations(d)
    arrays = {"x": x, "weight": weight, "out": np.zeros(x.shape, x.dtype), **more}
    read = more["mask"].mean() if more else 1
    return Case(arrays, (1 + read) * x.nbytes + weight.nbytes, implementations, is_equal=is_close)


@register_operation
def linear(d: Data) -> Case:
    implementations = [
        Ragged(lambda a: rg.linear(a.x, a.weight, out=a.out, ctx=a.ctx)),
        NumPy("np.matmul", lambda a: np.matmul(a.x, a.weight.T, a.out)),
        Original(lambda a: torch.mm(a.x, a.weight.T, out=a.out)),
    ]
    return make_product_case(d, implementations)


@register_operation
def masked_linear(d: Data) -> Case:
    def with_numpy(a: Any) -> None:
        a.out.fill(0)
        a.out[a.mask] = a.x.compress(a.mask, 0) @ a.weight.T

    def with_indices(a: Any) -> Any:
        at = a.mask.nonzero()[:, 0]
        rows = torch.mm(
            torch.index_select(a.x, 0, at, out=a.prepared[0]), a.weight.T, out=a.prepared[1]
        )
        return a.out.zero_().index_copy_(0, at, rows)

    def with_mask(a: Any) -> Any:
        out = torch.zeros_like(a.out)
        out[a.mask] = functional.linear(a.x[a.mask], a.weight)
        return out

    implementations = [
        Ragged(lambda a: rg.masked_linear(a.x, a.mask, a.weight, out=a.out, ctx=a.ctx)),
        NumPy("NumPy select, matmul, put", with_numpy),
        Torch("select, linear, put", with_indices, prepare=lambda a: (a.x[a.mask], a.x[a.mask])),
        Original(with_mask),
    ]
    return make_product_case(d, implementations, mask=d.draw_mask(d.rows))


@register_operation
def boundary_logprobs(d: Data) -> Case:
    x, wq, wk = draw_activations(d)

    def cosines(a: Any) -> None:
        q, k = functional.linear(a.x[:-1], a.wq), functional.linear(a.x[1:], a.wk)
        cosine = (
            functional.normalize(q, dim=1, eps=1e-30) * functional.normalize(k, dim=1, eps=1e-30)
        ).sum(1)
        a.out[1:] = ((1 - cosine) / 2).clamp(1e-7, 1).log()
        a.out[a.offsets[:-1]] = 0

    implementations = [
        Ragged(lambda a: rg.boundary_logprobs(a.x, a.offsets, a.wq, a.wk, out=a.out, ctx=a.ctx)),
        Original(cosines),
    ]
    arrays = {
        "x": x,
        "wq": wq,
        "wk": wk,
        "offsets": d.draw_offsets(len(x)),
        "out": np.zeros(len(x), x.dtype),
    }
    traffic = sum(array.nbytes for array in arrays.values())
    return Case(
        arrays,
        traffic,
        implementations,
        is_equal=lambda actual, expected: is_close(np.exp(actual), np.exp(expected)),
    )


@register_operation
def chunk_offsets(d: Data) -> Case:
    mask, offsets = d.draw_mask(d.elements), d.draw_offsets(d.elements)

    def with_numpy(a: Any) -> Any:
        starts = np.append(a.mask, True)
        starts[a.offsets] = True
        chunks = starts.nonzero()[0]
        return chunks, chunks.searchsorted(a.offsets)

    implementations = [
        Ragged(lambda a: rg.chunk_offsets(a.mask, a.offsets, ctx=a.ctx)),
        NumPy("np.flatnonzero", with_numpy),
    ]
    traffic = mask.nbytes + 2 * offsets.nbytes + 8 * int(mask.sum())
    return Case({"mask": mask, "offsets": offsets}, traffic, implementations)


@register_operation
def segment_ema(d: Data) -> Case:
    x = d.draw_floats(d.rows, d.width, min_itemsize=4)
    p = -d.draw_floats(d.rows, 1, min_itemsize=4)[:, 0]

    def doubling_scan(a: Any) -> Any:
        y, keep = a.x * a.p[:, None], (1 - a.p)[:, None]
        keep[a.offsets[:-1]] = 0
        step = 1
        while step < len(y) and keep.any():
            y[step:] += keep[step:] * y[:-step]
            keep[step:] = keep[step:] * keep[:-step]
            step *= 2
        return y

    implementations = [
        Ragged(lambda a: rg.segment_ema(a.x, a.p, a.offsets, out=a.out, ctx=a.ctx)),
        NumPy("NumPy doubling scan", doubling_scan),
        Torch("PyTorch doubling scan", doubling_scan),
    ]
    arrays = {"x": x, "p": p, "offsets": d.draw_offsets(d.rows), "out": np.zeros(x.shape, x.dtype)}
    return Case(arrays, 2 * x.nbytes + p.nbytes, implementations, is_equal=is_close)


add_workload("masked_linear", masked_linear, Shape(65536 * 256, 256, length=8, density=0.25))
