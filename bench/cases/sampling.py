"""Top-k and token sampling."""

from typing import Any

import numpy as np
import ragged as rg
import torch

from .base import (
    FLOAT_TYPE,
    Array,
    Case,
    Data,
    NumPy,
    Ragged,
    Shape,
    Torch,
    add_workload,
    register_operation,
)

TOP_P = 0.9


def draw_logits(d: Data) -> Array:
    logits = 3 * d.rng.standard_normal((d.rows, d.width), np.float32)
    return d.apply_strides(logits.astype(FLOAT_TYPE[d.itemsize]))


@register_operation
def topk(d: Data) -> Case:
    """Compares the values, since the peers order ties differently."""
    x = draw_logits(d)
    k = min(d.width, 8 if d.width <= 256 else 50)

    def partition(a: Any) -> Any:
        columns = np.argpartition(a.x, -k)[:, -k:]
        values = np.take_along_axis(a.x, columns, 1)
        order = np.argsort(-values)
        return np.take_along_axis(values, order, 1), np.take_along_axis(columns, order, 1)

    implementations = [
        Ragged(lambda a: rg.topk(a.x, k, ctx=a.ctx)[0]),
        NumPy("np.argpartition", lambda a: partition(a)[0]),
        Torch("torch.topk", lambda a: a.x.topk(k).values),
    ]
    return Case({"x": x}, x.nbytes + d.rows * k * (x.itemsize + 8), implementations)


def sort_probabilities(logits: Any) -> tuple[Any, Any, Any]:
    """Each row's probabilities in descending order, their tokens, and which of them top-p keeps."""
    probabilities, tokens = logits.float().softmax(-1).sort(descending=True)
    return probabilities, tokens, probabilities.cumsum(-1) - probabilities < TOP_P


@register_operation
def topp_mask(d: Data) -> Case:
    x = draw_logits(d)

    def mask_by_sorting(a: Any) -> Any:
        _, tokens, is_kept = sort_probabilities(a.x)
        return a.out.scatter_(1, tokens, is_kept)

    def has_equal_threshold(actual: Array, expected: Array) -> bool:
        """The peer splits ties, and its float32 sum can move the threshold by a few tokens."""
        thresholds = [
            np.where(mask, x, np.inf).min(1, keepdims=True) for mask in (actual, expected)
        ]
        between = (x > np.minimum(*thresholds)) & (x < np.maximum(*thresholds))
        return np.array_equal(actual, x >= thresholds[0]) and between.sum() <= x.size / 1000

    implementations = [
        Ragged(lambda a: rg.topp_mask(a.x, TOP_P, out=a.out, ctx=a.ctx)),
        Torch("torch.sort", mask_by_sorting),
    ]
    arrays = {"x": x, "out": np.zeros(x.shape, bool)}
    return Case(arrays, x.nbytes + x.size, implementations, is_equal=has_equal_threshold)


@register_operation
def sample_tokens(d: Data) -> Case:
    x = draw_logits(d)
    weights = np.exp(x.astype(np.float64))

    def sample_by_sorting(a: Any) -> Any:
        probabilities, tokens, is_kept = sort_probabilities(a.x)
        return tokens.gather(1, torch.multinomial(probabilities * is_kept, 1))[:, 0]

    def is_within_top_p(actual: Array, _: Array) -> bool:
        """The draws differ, so this checks that every token is one that top-p keeps."""
        is_larger = x > np.take_along_axis(x, actual[:, None], 1)
        return bool((weights.sum(1, where=is_larger) <= (TOP_P + 1e-3) * weights.sum(1)).all())

    implementations = [
        Ragged(lambda a: rg.sample_tokens(a.x, a.seeds, a.steps, TOP_P, out=a.out, ctx=a.ctx)),
        Torch("torch.sort, multinomial", sample_by_sorting),
    ]
    seeds = np.arange(d.rows)
    arrays = {"x": x, "seeds": seeds, "steps": seeds.copy(), "out": np.zeros_like(seeds)}
    return Case(arrays, x.nbytes, implementations, is_equal=is_within_top_p)


add_workload("topk/decode", topk, Shape(16 * 128256, 128256))
add_workload("topk/experts", topk, Shape(16384 * 64, 64))
add_workload("topp_mask/decode", topp_mask, Shape(8 * 50257, 50257))
add_workload("sample_tokens/one_row", sample_tokens, Shape(32000, 32000))
add_workload("sample_tokens/decode", sample_tokens, Shape(16 * 128256, 128256))
add_workload("sample_tokens/float16", sample_tokens, Shape(8 * 256000, 256000, itemsize=2))
