"""Mask state and selection."""

from typing import Any

import numpy as np
import ragged as rg
import torch

from .base import (
    CACHE_LINE_BYTES,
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
    import_optional,
    register_operation,
)


def draw_selection(d: Data) -> tuple[dict[str, Array], float]:
    """`x`, `mask`, its true `indices`, `out` for x[mask], and the bytes of x's cache
    lines that hold a selected row."""
    x, mask = d.draw_values(d.rows, *d.row_shape), d.draw_mask(d.rows)
    indices = np.flatnonzero(mask)
    out = np.zeros((len(indices), *d.row_shape), x.dtype)
    touched = x.nbytes * (1 - (1 - d.density) ** max(1, CACHE_LINE_BYTES / x[0].nbytes))
    return {"x": x, "mask": mask, "indices": indices, "out": out}, touched


def create_mask_state(a: Any) -> Any:
    return rg.MaskState(a.mask, ctx=a.ctx)


def make_arrow_peers(d: Data) -> list[Implementation]:
    pa, pc = import_optional("pyarrow"), import_optional("pyarrow.compute")
    if not pa or d.row_shape or d.strided:
        return []
    return [
        NumPy(
            "Arrow filter",
            lambda a: pc.array_filter(*a.prepared),
            prepare=lambda a: (pa.array(a.x), pa.array(a.mask)),
        )
    ]


@register_operation
def masked_select(d: Data) -> Case:
    arrays, touched = draw_selection(d)
    implementations = [
        Ragged(lambda a: rg.masked_select(a.x, a.mask, out=a.out, ctx=a.ctx)),
        NumPy("NumPy x[mask]", lambda a: a.x[a.mask]),
        NumPy("np.compress", lambda a: a.x.compress(a.mask, 0, a.out)),
        NumPy("np.take", lambda a: a.x.take(a.mask.nonzero()[0], 0, a.out, "clip")),
        Torch(
            "index_select", lambda a: torch.index_select(a.x, 0, a.mask.nonzero()[:, 0], out=a.out)
        ),
        *make_arrow_peers(d),
        Original(lambda a: a.x[a.mask]),
    ]
    return Case(arrays, d.rows + touched + arrays["out"].nbytes, implementations)


@register_operation
def nonzero(d: Data) -> Case:
    mask = d.apply_strides(d.draw_mask(d.elements))
    out = np.zeros(np.count_nonzero(mask), np.int64)
    implementations = [
        Ragged(lambda a: rg.nonzero(a.mask, out=a.out, ctx=a.ctx)),
        NumPy("np.flatnonzero", lambda a: a.mask.nonzero()[0]),
        Torch("torch.nonzero", lambda a: torch.nonzero(a.mask, out=a.out[:, None])[:, 0]),
        Original(lambda a: a.mask.nonzero()[:, 0]),
    ]
    return Case({"mask": mask, "out": out}, mask.nbytes + out.nbytes, implementations)


@register_operation
def mask_state(d: Data) -> Case:
    mask = d.apply_strides(d.draw_mask(d.elements))
    implementations = [
        Ragged(lambda a: create_mask_state(a).count()),
        NumPy("np.flatnonzero", lambda a: len(a.mask.nonzero()[0])),
        Torch("torch.nonzero", lambda a: len(a.mask.nonzero())),
    ]
    return Case({"mask": mask}, mask.nbytes * 9 / 8, implementations)


@register_operation
def selective_get(d: Data) -> Case:
    arrays, touched = draw_selection(d)
    implementations = [
        Ragged(
            lambda a: a.prepared.selective_get(a.x, out=a.out, ctx=a.ctx), prepare=create_mask_state
        ),
        NumPy("np.take", lambda a: a.x.take(a.indices, 0, a.out, "clip")),
        Torch("index_select", lambda a: torch.index_select(a.x, 0, a.indices, out=a.out)),
        Original(lambda a: a.x[a.mask]),
    ]
    return Case(arrays, d.rows / 8 + touched + arrays["out"].nbytes, implementations)


def make_update_case(d: Data, passes: int, implementations: list[Implementation]) -> Case:
    arrays, touched = draw_selection(d)
    arrays["out"], arrays["x"] = arrays["x"], d.draw_values(*arrays["out"].shape)
    return Case(
        arrays, d.rows / 8 + passes * touched + arrays["x"].nbytes, implementations, in_place=True
    )


def add_at(out: Any, where: Any, x: Any) -> None:
    out[where] += x


@register_operation
def selective_put(d: Data) -> Case:
    implementations = [
        Ragged(
            lambda a: a.prepared.selective_put(a.x, a.out, ctx=a.ctx), prepare=create_mask_state
        ),
        NumPy("NumPy x[i] =", lambda a: a.out.__setitem__(a.indices, a.x)),
        NumPy("NumPy x[mask] =", lambda a: a.out.__setitem__(a.mask, a.x)),
        Torch("index_copy_", lambda a: a.out.index_copy_(0, a.indices, a.x)),
        Original(lambda a: a.out.__setitem__(a.mask, a.x)),
    ]
    return make_update_case(d, 1, implementations)


@register_operation
def selective_add(d: Data) -> Case:
    implementations = [
        Ragged(
            lambda a: a.prepared.selective_add(a.x, a.out, ctx=a.ctx), prepare=create_mask_state
        ),
        NumPy("NumPy x[i] +=", lambda a: add_at(a.out, a.indices, a.x)),
        *([] if d.row_shape else [NumPy("np.add.at", lambda a: np.add.at(a.out, a.indices, a.x))]),
        Torch("index_add_", lambda a: a.out.index_add_(0, a.indices, a.x)),
        Original(lambda a: add_at(a.out, a.mask, a.x)),
    ]
    return make_update_case(d, 2, implementations)


@register_operation
def group_by_key(d: Data) -> Case:
    """Eight of 64 experts for each row."""
    group_count, keys_per_row = 64, 8
    keys = d.rng.integers(0, group_count, (d.rows, keys_per_row))

    def group_with_numpy(a: Any) -> Any:
        flat_order = np.argsort(a.keys.ravel(), kind="stable")
        inverse = np.empty_like(flat_order)
        inverse[flat_order] = np.arange(a.keys.size)
        counts = np.bincount(a.keys.ravel() + 1, minlength=group_count + 1)
        return flat_order // keys_per_row, inverse.reshape(a.keys.shape), counts.cumsum()

    def group_with_torch(a: Any) -> Any:
        sorted_keys, flat_order = a.keys.flatten().sort(stable=True)
        inverse = torch.empty_like(flat_order)
        inverse[flat_order] = torch.arange(len(flat_order), device=a.keys.device)
        groups = torch.arange(group_count + 1, device=a.keys.device)
        offsets = torch.searchsorted(sorted_keys, groups)
        return flat_order // keys_per_row, inverse.view_as(a.keys), offsets

    implementations = [
        Ragged(lambda a: rg.group_by_key(a.keys, group_count, ctx=a.ctx)),
        NumPy("np.argsort", group_with_numpy),
        Torch("torch.sort", group_with_torch),
    ]
    return Case({"keys": keys}, 3 * keys.nbytes, implementations)


add_workload("masked_select/half", masked_select, Shape(16 * MEBI))
add_workload("masked_select/sparse", masked_select, Shape(16 * MEBI, density=0.01))
add_workload("masked_select/dense", masked_select, Shape(16 * MEBI, density=0.99))
add_workload("masked_select/small", masked_select, Shape(4096))
add_workload("masked_select/float16", masked_select, Shape(16 * MEBI, itemsize=2))
add_workload("masked_select/decode", masked_select, Shape(64, itemsize=8, density=0.9))
add_workload("nonzero", nonzero, Shape(16 * MEBI))
add_workload("selective_put/scalars", selective_put, Shape(16 * MEBI))
add_workload("selective_add/scalars", selective_add, Shape(16 * MEBI))
add_workload("selective_get/rows", selective_get, Shape(65536 * 256, 256, length=8, density=0.25))
add_workload("selective_add/rows", selective_add, Shape(65536 * 256, 256, length=8, density=0.25))
add_workload("group_by_key", group_by_key, Shape(8192))
add_workload("group_by_key/decode", group_by_key, Shape(64))
