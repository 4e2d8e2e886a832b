"""Token blocks, sorting and packing."""

import bisect
import importlib.util
from functools import partial
from typing import Any, Literal

import numpy as np
import ragged as rg
import torch

from .base import (
    Array,
    Case,
    Data,
    Implementation,
    NumPy,
    Original,
    Ragged,
    Shape,
    add_workload,
    compute_offsets,
    expand_ranges,
    import_optional,
    register_operation,
)

BLOCK = 512


def compute_slices(sizes: Array, offsets: Array, mode: str) -> Array:
    if mode == "none":
        starts = np.arange(0, offsets[-1], BLOCK)
        return np.stack([starts, np.minimum(starts + BLOCK, offsets[-1])], 1)
    if mode == "eos":
        return np.stack([offsets[:-1], offsets[1:]], 1)
    # For a block that starts at each sentence, the sentence that starts the next one.
    following = np.searchsorted(offsets, offsets[:-1] + BLOCK, "right") - 1
    if mode == "complete_doc":
        separators = np.where(sizes == 1, np.arange(len(sizes)), len(sizes))
        following = np.minimum(following, np.minimum.accumulate(separators[::-1])[::-1])
    following = np.maximum(following, np.arange(1, len(offsets)))
    firsts = [0]
    while firsts[-1] < len(sizes):
        firsts.append(following.item(firsts[-1]))
    edges = offsets[firsts]
    slices = np.stack([edges[:-1], edges[1:]], 1)
    return slices[np.diff(edges) > 1] if mode == "complete_doc" else slices


def make_blocks_case(d: Data, mode: Literal["none", "complete", "complete_doc", "eos"]) -> Case:
    """Sentences of 2 to 61 tokens, one in twenty being a document separator."""
    sizes = d.rng.integers(2, 62, d.elements)
    sizes[d.rng.random(d.elements, np.float32) < 0.05] = 1

    def with_ragged(a: Any) -> Any:
        slices = rg.slice_indices(a.sizes, mode, BLOCK, ctx=a.ctx)
        return slices, rg.block_to_dataset_index(a.sizes, slices, ctx=a.ctx)

    def with_numpy(a: Any) -> Any:
        offsets = compute_offsets(a.sizes)
        slices = compute_slices(a.sizes, offsets, mode)
        first = np.searchsorted(offsets, slices[:, 0], "right") - 1
        last = np.searchsorted(offsets, slices[:, 1], "left") - 1
        return slices, np.stack([first, slices[:, 0] - offsets[first], last], 1)

    def with_fairseq(a: Any) -> Any:
        slices = fairseq._get_slice_indices_fast(a.sizes, mode, BLOCK, 1)
        return slices, fairseq._get_block_to_dataset_index_fast(a.sizes, slices)

    fairseq = import_optional("token_block_utils_fast", "fairseq.data.token_block_utils_fast")
    implementations = [Ragged(with_ragged), NumPy("np.searchsorted", with_numpy)]
    if fairseq:
        implementations.append(NumPy("original", with_fairseq))
    count = len(sizes) if mode == "eos" else sizes.sum() / BLOCK
    return Case({"sizes": sizes}, 2 * sizes.nbytes + 56 * count, implementations, host_only=True)


@register_operation
def blocks_none(d: Data) -> Case:
    return make_blocks_case(d, "none")


@register_operation
def blocks_complete(d: Data) -> Case:
    return make_blocks_case(d, "complete")


@register_operation
def blocks_doc(d: Data) -> Case:
    return make_blocks_case(d, "complete_doc")


@register_operation
def blocks_eos(d: Data) -> Case:
    return make_blocks_case(d, "eos")


@register_operation
def locate(d: Data) -> Case:
    offsets, positions = d.draw_offsets(d.elements), d.draw_indices(d.elements, d.elements)

    def search(a: Any, searchsorted: Any) -> Any:
        sequence = searchsorted(a.offsets, a.positions, side="right") - 1
        return sequence, a.positions - a.offsets[sequence]

    implementations = [
        Ragged(lambda a: rg.locate(a.offsets, a.positions, ctx=a.ctx)),
        NumPy("np.searchsorted", lambda a: search(a, np.searchsorted)),
        Original(lambda a: search(a, torch.searchsorted)),
    ]
    return Case(
        {"offsets": offsets, "positions": positions},
        offsets.nbytes + 3 * positions.nbytes,
        implementations,
    )


@register_operation
def gather_blocks(d: Data) -> Case:
    lengths, width = d.draw_padded_lengths(d.elements)
    offsets = compute_offsets(lengths)
    tokens = d.draw_values(int(offsets[-1]))
    slices = d.rng.permutation(np.stack([offsets[:-1], offsets[1:]], 1))
    out = np.zeros((len(slices), width), tokens.dtype)

    def loop(a: Any) -> None:
        a.out.fill(0)
        for i, (start, end) in enumerate(a.slices.tolist()):
            a.out[i, : end - start] = a.tokens[start:end]

    def gather(a: Any) -> None:
        sizes = a.slices[:, 1] - a.slices[:, 0]
        a.out.fill(0)
        a.out[np.arange(width) < sizes[:, None]] = a.tokens[expand_ranges(a.slices[:, 0], sizes)]

    implementations = [
        Ragged(lambda a: rg.gather_blocks(a.tokens, a.slices, width, out=a.out, ctx=a.ctx)),
        NumPy("NumPy x[mask] =", gather),
        NumPy("NumPy loop", loop),
    ]
    arrays = {"tokens": tokens, "slices": slices, "out": out}
    return Case(arrays, sum(x.nbytes for x in arrays.values()), implementations)


@register_operation
def argsort(d: Data) -> Case:
    dtype = np.dtype(f"i{d.itemsize}")
    keys = d.apply_strides(
        d.draw_indices(min(d.length**2, np.iinfo(dtype).max), d.elements).astype(dtype)
    )
    out = np.zeros(d.elements, np.int64)
    implementations = [
        Ragged(lambda a: rg.argsort(a.keys, out=a.out, ctx=a.ctx)),
        NumPy("np.argsort", lambda a: a.keys.argsort(kind="stable")),
        Original(lambda a: a.keys.argsort(stable=True)),
    ]
    return Case({"keys": keys, "out": out}, keys.nbytes + out.nbytes, implementations)


@register_operation
def iota_shuffle(d: Data) -> Case:
    count = d.elements
    implementations = [
        Ragged(lambda a: rg.seqlens.iota_shuffle(count, 0, 1), result=np.sort),
        NumPy("NumPy permutation", lambda a: d.rng.permutation(count), result=np.sort),
        Original(lambda a: torch.randperm(count), result=lambda order: order.sort().values),
    ]
    return Case({}, 4 * count, implementations, host_only=True)


def make_trl_peers(capacity: int) -> list[Implementation]:
    """TRL gathers the tokens as it packs, so it gets the cheapest kind: nulls."""

    def load(a: Any) -> Any:
        pa, datasets = import_optional("pyarrow"), import_optional("datasets")
        datasets.disable_progress_bars()
        offsets = compute_offsets(a.lengths)
        rows = pa.LargeListArray.from_arrays(offsets, pa.nulls(offsets[-1]))
        dataset = datasets.Dataset(pa.table({"input_ids": rows}), fingerprint="lengths")
        whole = {"batch_size": None, "keep_in_memory": True, "new_fingerprint": "packed"}
        return partial(
            import_optional("trl.data_utils").pack_dataset, dataset, capacity, "bfd", whole
        )

    def fills(packed: Any) -> Array:
        return np.sort([sum(row) for row in packed.data["seq_lengths"].to_pylist()])

    side = NumPy("TRL pack_dataset", lambda a: a.prepared(), prepare=load, result=fills, slow=True)
    return [side] if importlib.util.find_spec("trl") else []


@register_operation
def pack(d: Data) -> Case:
    """Ties between bins may break in any way, so results are compared by the bins' fills."""
    capacity = d.length
    lengths = d.draw_lengths(d.elements, max(1, capacity // 4))

    def best_fit(a: Any) -> Any:
        bins: list[list[int]] = []
        bins_by_space: dict[int, list[list[int]]] = {}
        spaces: list[int] = []
        chosen: list[int]
        order = np.argsort(-a.lengths, kind="stable")
        for item, length in zip(order.tolist(), a.lengths[order].tolist(), strict=True):
            at = bisect.bisect_left(spaces, length)
            if at == len(spaces):
                space, chosen = capacity, []
                bins.append(chosen)
            else:
                space, chosen = spaces[at], bins_by_space[spaces[at]].pop()
                if not bins_by_space[space]:
                    del bins_by_space[spaces.pop(at)]
            chosen.append(item)
            if space - length not in bins_by_space:
                bisect.insort(spaces, space - length)
            bins_by_space.setdefault(space - length, []).append(chosen)
        return [item for items in bins for item in items], compute_offsets(
            np.array([len(b) for b in bins])
        )

    def fills(packed: Any) -> Array:
        order, bin_offsets = packed
        return np.sort(np.add.reduceat(lengths[order], bin_offsets[:-1]))

    implementations = [
        Ragged(lambda a: rg.pack(a.lengths, capacity, ctx=a.ctx), result=fills),
        NumPy("Python bisect", best_fit, result=fills),
        *make_trl_peers(capacity),
    ]
    return Case({"lengths": lengths}, 2 * lengths.nbytes, implementations, host_only=True)


@register_operation
def split_sequences(d: Data) -> Case:
    offsets = compute_offsets(d.draw_lengths(d.elements, d.length))
    limit = d.length // 3 + 1

    def split(a: Any) -> Any:
        chunk_counts = -(-np.diff(a.offsets) // limit)
        within = expand_ranges(np.zeros_like(chunk_counts), chunk_counts)
        return np.append(np.repeat(a.offsets[:-1], chunk_counts) + within * limit, a.offsets[-1])

    implementations = [
        Ragged(lambda a: rg.split_sequences(a.offsets, limit, ctx=a.ctx)),
        NumPy("np.repeat", split),
    ]
    return Case({"offsets": offsets}, 3 * offsets.nbytes, implementations, host_only=True)


@register_operation
def batch_by_size(d: Data) -> Case:
    lengths, limit = d.draw_lengths(d.elements, d.length), 16 * d.length

    def loop(a: Any) -> Any:
        cuts, longest = [0], 0
        for i, length in enumerate(a.lengths.tolist()):
            longest = max(longest, length)
            if (i + 1 - cuts[-1]) * longest > limit:
                cuts.append(i)
                longest = length
        return np.array([*cuts, len(lengths)])

    implementations = [
        Ragged(lambda a: rg.batch_by_size(a.lengths, limit, ctx=a.ctx)),
        NumPy("Python loop", loop),
    ]
    return Case({"lengths": lengths}, lengths.nbytes, implementations, host_only=True)


add_workload("blocks/none", blocks_none, Shape(10_000_000), host_only=True)
add_workload("blocks/complete", blocks_complete, Shape(10_000_000), host_only=True)
add_workload("blocks/doc", blocks_doc, Shape(10_000_000), host_only=True)
add_workload("blocks/eos", blocks_eos, Shape(10_000_000), host_only=True)
add_workload("pack", pack, Shape(1_000_000, length=4096, skew=True), host_only=True)
