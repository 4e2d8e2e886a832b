"""Boundary masks."""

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


def make_mask_case(x: Array, implementations: list[Implementation], **more: Any) -> Case:
    return Case(
        {"x": x, "out": np.zeros(x.shape, bool)}, x.nbytes + x.size, implementations, **more
    )


@register_operation
def threshold_mask(d: Data) -> Case:
    threshold = float(np.float16(-d.density))
    implementations = [
        Ragged(lambda a: rg.threshold_mask(a.x, threshold, out=a.out, ctx=a.ctx)),
        NumPy("np.greater", lambda a: np.greater(a.x, threshold, a.out)),
        Torch("torch.gt", lambda a: torch.gt(a.x, threshold, out=a.out)),
        Original(lambda a: a.x > threshold),
    ]
    return make_mask_case(d.draw_floats(d.rows, d.width), implementations)


def make_topk_case(d: Data, k: int, ragged: Implementation) -> Case:
    x = d.draw_floats(d.rows, d.width)
    kth_index = d.width - k
    # The peers break ties in different ways, so leave none at the k-th value.
    kth = np.partition(x, kth_index)[:, kth_index, None]
    tied = x == kth
    needed = k - np.count_nonzero(x > kth, axis=1)
    x[tied & (np.cumsum(tied, axis=1, dtype=np.int32) > needed[:, None])] = -1.5

    def partition(a: Any) -> Any:
        return np.greater_equal(a.x, np.partition(a.x, kth_index)[:, kth_index, None], a.out)

    def scatter_top(a: Any) -> Any:
        return a.out.zero_().scatter_(1, a.x.topk(k, sorted=False).indices, True)

    def quantile(a: Any) -> Any:
        return a.x >= a.x.quantile(1 - k / x.shape[1], dim=1, keepdim=True)

    def is_nearly_equal(actual: Array, expected: Array) -> bool:
        """A float32 quantile can land on a neighbour of the k-th value."""
        return bool(np.count_nonzero(actual != expected) <= 4 * len(expected))

    implementations = [ragged, NumPy("np.partition", partition), Torch("torch.topk", scatter_top)]
    if x.itemsize >= 4 and d.width <= 1 << 22:
        implementations.append(Original(quantile, is_equal=is_nearly_equal))
    return make_mask_case(x, implementations)


@register_operation
def topk_mask(d: Data) -> Case:
    k = max(1, round(d.width * d.density))
    return make_topk_case(d, k, Ragged(lambda a: rg.topk_mask(a.x, k, out=a.out, ctx=a.ctx)))


@register_operation
def boundary_mask(d: Data) -> Case:
    percent = round(100 * d.density)
    rule = f"topk_percent:{percent / 100}"
    k = percent * (d.width - 1) // 100 + 1
    return make_topk_case(d, k, Ragged(lambda a: rg.boundary_mask(a.x, rule, out=a.out, ctx=a.ctx)))


@register_operation
def bernoulli_mask(d: Data) -> Case:
    x = d.draw_floats(d.rows, d.width)
    p = np.exp(x.astype(np.float32))
    likely = p > 0.6

    def is_plausible(actual: Array, _: Array) -> bool:
        """Among the likely elements and among the others, within six standard deviations."""
        return all(
            abs(np.count_nonzero(actual & part) - p.sum(where=part, dtype=float)) <= 3 * x.size**0.5
            for part in (likely, ~likely)
        )

    def draw(a: Any) -> Any:
        draws, probabilities = a.prepared
        return np.less(d.rng.random(dtype=np.float32, out=draws), np.exp(a.x, probabilities), a.out)

    implementations = [
        Ragged(lambda a: rg.bernoulli_mask(a.x, 1, out=a.out, ctx=a.ctx)),
        NumPy("NumPy random < exp", draw, prepare=lambda a: (p.copy(), a.x.copy())),
        Torch("torch rand < exp", lambda a: torch.rand(x.shape, device=a.x.device) < a.x.exp()),
        Original(lambda a: a.x.exp().bernoulli().bool()),
    ]
    return make_mask_case(x, implementations, is_equal=is_plausible)


add_workload("topk_mask/large", topk_mask, Shape(64 * 65536, 65536, density=0.25))
add_workload("topk_mask/small", topk_mask, Shape(8 * 4096, 4096, density=0.25))
add_workload("topk_mask/float16", topk_mask, Shape(64 * 65536, 65536, itemsize=2, density=0.25))
add_workload("topk_mask/decode", topk_mask, Shape(8 * 50257, 50257, density=0.001))
add_workload("threshold_mask", threshold_mask, Shape(16 * MEBI, 65536))
add_workload("threshold_mask/float16", threshold_mask, Shape(16 * MEBI, 65536, itemsize=2))
add_workload("bernoulli_mask", bernoulli_mask, Shape(16 * MEBI, 65536))
