"""Padding and packed sequences."""

import math
from typing import Any, Literal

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
    compute_offsets,
    expand_ranges,
    is_close,
    register_operation,
)


def draw_batch(d: Data) -> dict[str, Array]:
    """A batch in all its forms, with `out` for the padded one."""
    lengths, width = d.draw_padded_lengths(d.rows)
    values = d.draw_values(int(lengths.sum()), *d.row_shape)
    return {
        "values": values,
        "lengths": lengths,
        "offsets": compute_offsets(lengths),
        "mask": np.arange(width) < lengths[:, None],
        "out": np.zeros((len(lengths), width, *d.row_shape), values.dtype),
    }


def make_padding_case(arrays: dict[str, Array], implementations: list[Implementation]) -> Case:
    return Case(arrays, arrays["values"].nbytes + arrays["out"].nbytes, implementations)


def make_list_padding_case(d: Data, left: bool) -> Case:
    arrays = draw_batch(d)
    ends = arrays["offsets"].tolist()
    width = arrays["out"].shape[1]
    pad_sequences = rg.pad_left if left else rg.pad_right
    side = "left" if left else "right"

    def split(a: Any) -> list[Any]:
        return [a.values[ends[i] : ends[i + 1]] for i in range(len(ends) - 1)]

    def loop(a: Any) -> None:
        for row, sequence in zip(a.out, a.prepared, strict=True):
            if left:
                row[: width - len(sequence)] = 0
                row[width - len(sequence) :] = sequence
            else:
                row[: len(sequence)] = sequence
                row[len(sequence) :] = 0

    def clear_and_loop(a: Any) -> None:
        out = a.out
        out.fill(0)
        for i, sequence in enumerate(a.prepared):
            start = width - len(sequence) if left else 0
            out[i, start : start + len(sequence)] = sequence

    def pad_and_stack(a: Any) -> Any:
        inner = [0, 0] * (a.values.ndim - 1)
        gaps = ([width - len(s), 0] if left else [0, width - len(s)] for s in a.prepared)
        return torch.stack(
            [functional.pad(s, inner + gap) for s, gap in zip(a.prepared, gaps, strict=True)]
        )

    implementations = [
        Ragged(lambda a: pad_sequences(a.prepared, 1, out=a.out, ctx=a.ctx), prepare=split),
        NumPy("NumPy loop", loop, prepare=split),
        NumPy("NumPy fill and loop", clear_and_loop, prepare=split),
        Torch(
            "pad_sequence",
            lambda a: torch.nn.utils.rnn.pad_sequence(a.prepared, True, 0, side),
            prepare=split,
        ),
        Original(pad_and_stack, prepare=split),
    ]
    return make_padding_case(arrays, implementations)


@register_operation
def pad_left(d: Data) -> Case:
    return make_list_padding_case(d, left=True)


@register_operation
def pad_right(d: Data) -> Case:
    return make_list_padding_case(d, left=False)


def assign(a: Any, mask: Any) -> None:
    a.out[...] = 0
    a.out[mask] = a.values


@register_operation
def pad(d: Data) -> Case:
    arrays = draw_batch(d)
    width = arrays["out"].shape[1]

    def loop(a: Any) -> None:
        ends = a.offsets.tolist()
        for row, start, end in zip(a.out, ends, ends[1:], strict=False):
            row[: end - start] = a.values[start:end]
            row[end - start :] = 0

    implementations = [
        Ragged(lambda a: rg.pad(a.values, a.offsets, width=width, out=a.out, ctx=a.ctx)),
        NumPy(
            "NumPy x[mask] =", lambda a: assign(a, np.arange(width) < np.diff(a.offsets)[:, None])
        ),
        NumPy("NumPy loop", loop),
        Original(
            lambda a: assign(
                a, torch.arange(width, device=a.out.device) < a.offsets.diff()[:, None]
            )
        ),
    ]
    return make_padding_case(arrays, implementations)


@register_operation
def repad(d: Data) -> Case:
    def index_copy(a: Any) -> None:
        a.out.zero_().flatten(0, 1).index_copy_(0, a.mask.flatten().nonzero()[:, 0], a.values)

    implementations = [
        Ragged(lambda a: rg.repad(a.values, a.mask, out=a.out, ctx=a.ctx)),
        NumPy("NumPy x[mask] =", lambda a: assign(a, a.mask)),
        Torch("index_copy_", index_copy),
        Original(lambda a: assign(a, a.mask)),
    ]
    return make_padding_case(draw_batch(d), implementations)


def make_unpadding_case(d: Data, ragged: Implementation) -> Case:
    arrays = draw_batch(d)
    arrays["padded"] = d.draw_values(*arrays["out"].shape)
    arrays["out"] = np.ascontiguousarray(arrays.pop("values"))

    def select(a: Any, out: Any) -> Any:
        at = a.mask.flatten().nonzero()[:, 0]
        values = torch.index_select(a.padded.flatten(0, 1), 0, at, out=out)
        return values, functional.pad(a.mask.sum(1).cumsum(0), (1, 0))

    implementations = [
        ragged,
        NumPy("NumPy x[mask]", lambda a: (a.padded[a.mask], compute_offsets(a.mask.sum(1)))),
        Torch("nonzero, index_select", lambda a: select(a, a.out)),
        Original(lambda a: select(a, None)),
    ]
    return Case(arrays, arrays["mask"].nbytes + 2 * arrays["out"].nbytes, implementations)


@register_operation
def unpad(d: Data) -> Case:
    return make_unpadding_case(
        d, Ragged(lambda a: rg.unpad(a.padded, a.mask, out=a.out, ctx=a.ctx))
    )


@register_operation
def unpad_lengths(d: Data) -> Case:
    return make_unpadding_case(
        d, Ragged(lambda a: rg.unpad_lengths(a.padded, a.lengths, out=a.out, ctx=a.ctx))
    )


@register_operation
def length_mask(d: Data) -> Case:
    lengths, width = d.draw_padded_lengths(d.elements)
    out = np.zeros((len(lengths), width), bool)
    implementations = [
        Ragged(lambda a: rg.length_mask(a.lengths, width, out=a.out, ctx=a.ctx)),
        NumPy("np.less", lambda a: np.less(np.arange(width), a.lengths[:, None], a.out)),
        Original(lambda a: torch.arange(width, device=a.out.device) < a.lengths[:, None]),
    ]
    return Case({"lengths": lengths, "out": out}, lengths.nbytes + out.nbytes, implementations)


def compute_segment_ids(offsets: Array) -> Array:
    return np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))


def compute_position_ids(offsets: Array, out: Array | None = None) -> Array:
    starts = np.repeat(offsets[:-1], np.diff(offsets))
    return np.asarray(np.subtract(np.arange(offsets[-1]), starts, out))


@register_operation
def attention_mask(d: Data) -> Case:
    total = math.isqrt(d.elements)

    def same_and_earlier(a: Any) -> Any:
        ids = compute_segment_ids(a.offsets)
        return np.logical_and(ids[:, None] == ids, np.tri(total, dtype=bool), a.out)

    def lower_triangle(a: Any) -> Any:
        ids = torch.repeat_interleave(a.offsets.diff(), output_size=total)
        return torch.eq(ids[:, None], ids, out=a.out).tril_()

    implementations = [
        Ragged(lambda a: rg.attention_mask(a.offsets, causal="top_left", out=a.out, ctx=a.ctx)),
        NumPy("NumPy == and tri", same_and_earlier),
        Original(lower_triangle),
    ]
    arrays = {"offsets": d.draw_offsets(total), "out": np.zeros((total, total), bool)}
    return Case(arrays, total * total, implementations)


def make_integer_case(x: Array, size: int, implementations: list[Implementation]) -> Case:
    """From `x` to `size` integers."""
    out = np.zeros(size, np.int64)
    return Case({"x": x, "out": out}, x.nbytes + out.nbytes, implementations)


@register_operation
def offsets_from_lengths(d: Data) -> Case:
    implementations = [
        Ragged(lambda a: rg.offsets_from_lengths(a.x, out=a.out, ctx=a.ctx)),
        NumPy("np.cumsum", lambda a: (a.x.cumsum(out=a.out[1:]), a.out)[1]),
        Original(lambda a: (torch.cumsum(a.x, 0, out=a.out[1:]), a.out)[1]),
    ]
    return make_integer_case(
        d.apply_strides(d.draw_lengths(d.elements, d.length)), d.elements + 1, implementations
    )


@register_operation
def lengths_from_offsets(d: Data) -> Case:
    implementations = [
        Ragged(lambda a: rg.lengths_from_offsets(a.x, out=a.out, ctx=a.ctx)),
        NumPy("np.subtract", lambda a: np.subtract(a.x[1:], a.x[:-1], a.out)),
        Original(lambda a: torch.diff(a.x, out=a.out)),
    ]
    return make_integer_case(
        d.apply_strides(compute_offsets(d.draw_lengths(d.elements, d.length))),
        d.elements,
        implementations,
    )


@register_operation
def max_length(d: Data) -> Case:
    implementations = [
        Ragged(lambda a: rg.max_length(a.x, ctx=a.ctx)),
        NumPy("NumPy diff, max", lambda a: (a.x[1:] - a.x[:-1]).max()),
        Original(lambda a: a.x.diff().max().item()),
    ]
    return make_integer_case(
        d.apply_strides(compute_offsets(d.draw_lengths(d.elements, d.length))), 0, implementations
    )


@register_operation
def position_ids(d: Data) -> Case:
    total = d.elements

    def arange_less_starts(a: Any) -> Any:
        starts = a.x[:-1].repeat_interleave(a.x.diff(), output_size=total)
        return torch.arange(total, device=a.x.device) - starts

    implementations = [
        Ragged(lambda a: rg.position_ids(a.x, out=a.out, ctx=a.ctx)),
        NumPy("NumPy arange - repeat", lambda a: compute_position_ids(a.x, a.out)),
        Original(arange_less_starts),
    ]
    return make_integer_case(d.draw_offsets(total), total, implementations)


@register_operation
def segment_ids(d: Data) -> Case:
    total = d.elements
    implementations = [
        Ragged(lambda a: rg.segment_ids(a.x, out=a.out, ctx=a.ctx)),
        NumPy("np.repeat", lambda a: compute_segment_ids(a.x)),
        Original(lambda a: torch.repeat_interleave(a.x.diff(), output_size=total)),
    ]
    return make_integer_case(d.draw_offsets(total), total, implementations)


@register_operation
def offsets_from_position_ids(d: Data) -> Case:
    offsets = d.draw_offsets(d.elements)
    implementations = [
        Ragged(lambda a: rg.offsets_from_position_ids(a.x, out=a.out, ctx=a.ctx)),
        NumPy("np.flatnonzero", lambda a: np.append(np.flatnonzero(a.x == 0), len(a.x))),
        Original(lambda a: functional.pad((a.x == 0).nonzero()[:, 0], (0, 1), value=len(a.x))),
    ]
    return make_integer_case(
        d.apply_strides(compute_position_ids(offsets)), len(offsets), implementations
    )


@register_operation
def offsets_from_segment_ids(d: Data) -> Case:
    offsets = d.draw_offsets(d.elements)
    count = len(offsets) - 1
    implementations = [
        Ragged(lambda a: rg.offsets_from_segment_ids(a.x, count, out=a.out, ctx=a.ctx)),
        # A binary search is faster on long sequences, but does not check that the ids are sorted.
        NumPy("np.bincount", lambda a: compute_offsets(np.bincount(a.x, minlength=count))),
        Original(lambda a: functional.pad(a.x.bincount(minlength=count).cumsum(0), (1, 0))),
    ]
    return make_integer_case(
        d.apply_strides(compute_segment_ids(offsets)), count + 1, implementations
    )


@register_operation
def take_sequences(d: Data) -> Case:
    values, offsets = d.draw_values(d.rows, *d.row_shape), d.draw_offsets(d.rows)
    which = d.rng.permutation(len(offsets) - 1)

    def gather(a: Any) -> Any:
        lengths = np.diff(a.offsets)[a.which]
        return a.values.take(expand_ranges(a.offsets[a.which], lengths), 0), compute_offsets(
            lengths
        )

    def concatenate(a: Any) -> Any:
        ends = a.offsets.tolist()
        pieces = [a.values[ends[i] : ends[i + 1]] for i in a.which.tolist()]
        return np.concatenate(pieces), compute_offsets(np.diff(a.offsets)[a.which])

    implementations = [
        Ragged(lambda a: rg.take_sequences(a.values, a.offsets, a.which, ctx=a.ctx)),
        NumPy("np.take", gather),
        NumPy("np.concatenate", concatenate),
    ]
    arrays = {"values": values, "offsets": offsets, "which": which}
    return Case(arrays, 2 * values.nbytes + 3 * offsets.nbytes, implementations)


@register_operation
def repeat(d: Data) -> Case:
    total = d.rows
    counts = np.diff(d.draw_offsets(total))
    values = d.draw_values(len(counts), *d.row_shape)
    out = np.zeros((total, *d.row_shape), values.dtype)
    implementations = [
        Ragged(lambda a: rg.repeat(a.values, a.counts, out=a.out, ctx=a.ctx)),
        NumPy("np.repeat", lambda a: a.values.repeat(a.counts, 0)),
        Original(lambda a: a.values.repeat_interleave(a.counts, 0, output_size=total)),
    ]
    arrays = {"values": values, "counts": counts, "out": out}
    return Case(arrays, sum(x.nbytes for x in arrays.values()), implementations)


def make_reduction_case(
    d: Data, values: Array, op: Literal["mean", "max"], peers: list[Implementation]
) -> Case:
    offsets = d.draw_offsets(len(values))
    out = np.zeros((len(offsets) - 1, values.shape[1]), values.dtype)
    implementations = [
        Ragged(lambda a: rg.segment_reduce(a.values, a.offsets, op, out=a.out, ctx=a.ctx)),
        *peers,
    ]
    if values.dtype.kind == "f":
        implementations.append(
            Torch(
                "embedding_bag",
                lambda a: functional.embedding_bag(a.prepared, a.values, a.offsets[:-1], mode=op),
                prepare=lambda a: torch.arange(len(values), device=a.values.device),
            )
        )
        implementations.append(
            Original(lambda a: torch.segment_reduce(a.values, op, offsets=a.offsets))
        )
    arrays = {"values": values, "offsets": offsets, "out": out}
    return Case(arrays, sum(x.nbytes for x in arrays.values()), implementations, is_equal=is_close)


@register_operation
def segment_reduce_mean(d: Data) -> Case:
    def mean(a: Any) -> Any:
        sums = np.add.reduceat(a.values, a.offsets[:-1], dtype=np.result_type(a.values, np.float32))
        return np.divide(sums, np.diff(a.offsets)[:, None], a.out, casting="same_kind")

    return make_reduction_case(
        d, d.draw_floats(d.rows, d.width), "mean", [NumPy("np.add.reduceat", mean)]
    )


@register_operation
def segment_reduce_max(d: Data) -> Case:
    peer = NumPy(
        "np.maximum.reduceat", lambda a: np.maximum.reduceat(a.values, a.offsets[:-1], out=a.out)
    )
    return make_reduction_case(d, d.draw_values(d.rows, d.width), "max", [peer])


@register_operation
def map_slots(d: Data) -> Case:
    total, page_size = d.elements, 16
    offsets = d.draw_offsets(total)
    batch = len(offsets) - 1
    start = d.draw_indices(256, batch)
    page_count = (int(np.diff(offsets).max()) + 256) // page_size + 1
    table = d.rng.integers(0, 2**20, (batch, page_count))

    def index_table(a: Any, rows: Any, indices: Any) -> Any:
        positions = indices + (a.start - a.offsets[:-1])[rows]
        return a.table[rows, positions // page_size] * page_size + positions % page_size

    implementations = [
        Ragged(
            lambda a: rg.map_slots(a.offsets, a.start, a.table, page_size, out=a.out, ctx=a.ctx)
        ),
        NumPy(
            "NumPy repeat, index",
            lambda a: index_table(a, compute_segment_ids(a.offsets), np.arange(total)),
        ),
        Original(
            lambda a: index_table(
                a,
                torch.repeat_interleave(a.offsets.diff(), output_size=total),
                torch.arange(total, device=a.offsets.device),
            )
        ),
    ]
    arrays = {"offsets": offsets, "start": start, "table": table, "out": np.zeros(total, np.int64)}
    return Case(arrays, offsets.nbytes + start.nbytes + arrays["out"].nbytes, implementations)


@register_operation
def segment_mask(d: Data) -> Case:
    width = math.isqrt(d.elements)
    ids = compute_segment_ids(d.draw_offsets(width))[None]

    def compare_ids(a: Any) -> Any:
        return a.ids[:, None, :, None] == a.ids[:, None, None, :]

    implementations = [
        Ragged(lambda a: rg.segment_mask(a.ids, out=a.out, ctx=a.ctx)),
        NumPy("NumPy == and tri", lambda a: compare_ids(a) & np.tri(width, dtype=bool)),
        Original(lambda a: compare_ids(a).tril_()),
    ]
    arrays = {"ids": ids, "out": np.zeros((1, 1, width, width), bool)}
    return Case(arrays, width * width, implementations)


add_workload("map_slots/decode", map_slots, Shape(256, length=2))
add_workload("pad_left/large", pad_left, Shape(4096 * 2048, itemsize=8))
add_workload("pad_left/small", pad_left, Shape(32 * 2048, itemsize=8))
add_workload("pad/float16", pad, Shape(32 * 2048 * 512, 512, itemsize=2, skew=True))
add_workload("unpad", unpad, Shape(32 * 2048 * 512, 512, skew=True))
add_workload("position_ids", position_ids, Shape(1_500_000))
add_workload("position_ids/decode", position_ids, Shape(256, length=16))
add_workload("segment_reduce", segment_reduce_mean, Shape(65536 * 256, 256, length=8, density=0.25))
add_workload(
    "segment_reduce/float16",
    segment_reduce_mean,
    Shape(65536 * 256, 256, length=8, density=0.25, itemsize=2),
)
