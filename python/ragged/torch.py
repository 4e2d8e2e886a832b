"""Differentiable operations on CPU PyTorch tensors, for use inside models.

compute_boundary_mask, pad_left, pad_right and MaskState have the signatures of Bolmo's
bolmo_utils.py. They, unpad and repad run as torch.library operators, so they work with autograd,
torch.compile and make_fx.
"""

from collections.abc import Sequence
from functools import reduce
from typing import Literal

import torch
from torch import Tensor
from torch.fx.experimental.proxy_tensor import get_proxy_mode
from torch.nn.attention.flex_attention import BlockMask
from torch.types import Number

import ragged

from . import _torch_ops as ops

__all__ = [
    "MaskState",
    "compute_boundary_mask",
    "create_block_mask",
    "pad_left",
    "pad_right",
    "repad",
    "unpad",
]


def _reject_tangents(*tensors: Tensor) -> None:
    """torch.library has no forward-mode rule, and would drop a tangent with no error."""
    if any(torch.autograd.forward_ad.unpack_dual(t).tangent is not None for t in tensors):
        raise ValueError("an input has a forward-mode tangent, but ragged.torch has only gradients")


def compute_boundary_mask(boundary_logprobs: Tensor, boundary_threshold: str) -> Tensor:
    """The mask that a rule selects along the last dimension of `boundary_logprobs`.

    `boundary_threshold` is "sample:T", "topk:K" or "topk_percent:P". Top-k keeps every element
    equal to the k-th. Sampling draws its seed from PyTorch's generator.
    """
    name, _, parameter = boundary_threshold.partition(":")
    is_random = name == "sample" and float(parameter) != 0
    seed = torch.randint(2**63 - 1, (), device="cpu") if is_random else None
    rows = torch.atleast_2d(boundary_logprobs.detach()).flatten(0, -2)
    return ops.boundary_mask(rows, boundary_threshold, seed).view(boundary_logprobs.shape)


def _pad_tensors(tensors: Sequence[Tensor], multiple_of: int, value: Number, left: bool) -> Tensor:
    if not tensors:
        raise ValueError("tensors is empty, but must hold at least one tensor")
    _reject_tangents(*tensors)
    width = reduce(torch.sym_max, [tensor.size(0) for tensor in tensors])
    if multiple_of > 1:
        width = (width + multiple_of - 1) // multiple_of * multiple_of
    return ops.pad(list(tensors), width, value, left)


def pad_right(tensors: Sequence[Tensor], multiple_of: int = 128, value: Number = 0) -> Tensor:
    """`tensors`, each (length, *rest), as one (batch, width, *rest) with `value` after each.

    The width is the longest length rounded up to `multiple_of`.
    """
    return _pad_tensors(tensors, multiple_of, value, left=False)


def pad_left(tensors: Sequence[Tensor], multiple_of: int = 128, value: Number = 0) -> Tensor:
    """As pad_right for `tensors` and `multiple_of`, with `value` before each sequence."""
    return _pad_tensors(tensors, multiple_of, value, left=True)


def unpad(padded: Tensor, mask: Tensor, dtype: torch.dtype | None = None) -> tuple[Tensor, Tensor]:
    """(values, offsets) of the elements of `padded` where the [batch, width] `mask` is non-zero.

    `dtype` is the type of the offsets: int64 by default, or int32.
    """
    _reject_tangents(padded)
    return ops.unpad(padded, mask, dtype or torch.int64)


def repad(values: Tensor, mask: Tensor, value: Number = 0) -> Tensor:
    """The inverse of unpad: rows of `values` where `mask` is non-zero, and `value` elsewhere."""
    _reject_tangents(values)
    return ops.repad(values, mask, value)


def create_block_mask(
    q_offsets: Tensor | Sequence[int],
    k_offsets: Tensor | Sequence[int] | None = None,
    causal: Literal["top_left", "bottom_right"] | None = None,
    window: tuple[int, int] | None = None,
    block_size: int = 128,
) -> BlockMask:
    """ragged.attention_mask as a FlexAttention BlockMask, in tiles of `block_size`.

    `q_offsets` and `k_offsets` (by default the same) delimit the packed sequences. `causal` aligns
    the diagonal, and `window` is the number of keys (left, right) of it; -1 is unbounded.
    """
    queries = torch.as_tensor(q_offsets)
    keys = queries if k_offsets is None else torch.as_tensor(k_offsets)
    block_lists = ragged.block_mask(queries, keys, causal, window, block_size)

    # Each query attends to one range of keys, [first_key, end_key).
    queries, keys = ((offsets - offsets[0]).long() for offsets in (queries, keys))
    sequence = ragged.segment_ids(queries)
    first_key, end_key = keys[sequence], keys[sequence + 1]
    origin = (keys - queries)[sequence + (causal == "bottom_right")]
    diagonal = torch.arange(len(sequence)) + origin
    left, right = window or (-1, -1)
    extent = len(sequence) + int(keys[-1])  # A larger window is unbounded too.
    if left >= 0:
        first_key = first_key.maximum(diagonal - min(left, extent))
    if causal or right >= 0:
        end_key = end_key.minimum(diagonal + (0 if causal else min(right, extent)) + 1)
    # A kernel may evaluate mask_mod on the queries by which the last tile overhangs.
    first_key, end_key = (
        ragged.pad_right([bounds], block_size).squeeze_(0) for bounds in (first_key, end_key)
    )

    def is_allowed(batch: Tensor, head: Tensor, query: Tensor, key: Tensor) -> Tensor:
        return (first_key[query] <= key) & (key < end_key[query])

    return BlockMask.from_kv_blocks(
        *block_lists,
        BLOCK_SIZE=block_size,
        mask_mod=is_allowed,
        seq_lengths=(len(sequence), int(keys[-1])),
    )


class MaskState:
    """A copy of `mask`, which covers the leading dimensions of the tensors that it is used on."""

    def __init__(self, mask: Tensor) -> None:
        if mask.is_floating_point():
            raise TypeError(f"mask is {mask.dtype}, but must be bool or an integer type")
        self.mask = mask != 0
        self.inv_mask = ~self.mask
        self.cpu_mask = self.mask
        # A traced function can branch on the any() and all() of a state created outside it.
        is_traced = torch.compiler.is_compiling() or get_proxy_mode() is not None
        self._true_count = None if is_traced else self._count_true()

    def _count_true(self) -> int:
        return self.mask.count_nonzero().item()

    def count(self) -> int:
        """The number of true elements."""
        return self._count_true() if self._true_count is None else self._true_count

    def any(self) -> bool:
        """Whether any element is true."""
        return self.count() > 0

    def all(self) -> bool:
        """Whether every element is true."""
        return self.count() == self.mask.numel()

    def selective_get(self, x: Tensor, inv: bool = False) -> Tensor:
        """x[mask], or with `inv` x[~mask]."""
        _reject_tangents(x)
        return ops.masked_select(x, self.inv_mask if inv else self.mask, None)

    def selective_put(self, x: Tensor | Number, out: Tensor, inv: bool = False) -> None:
        """out[mask] = x, or with `inv` out[~mask] = x. `x` broadcasts."""
        self._update(x, out, inv, accumulate=False)

    def selective_add(self, x: Tensor | Number, out: Tensor, inv: bool = False) -> None:
        """out[mask] += x, or with `inv` out[~mask] += x. `x` broadcasts."""
        self._update(x, out, inv, accumulate=True)

    def _update(self, x: Tensor | Number, out: Tensor, inv: bool, accumulate: bool) -> None:
        if accumulate and not (isinstance(x, Tensor) and x.dtype == out.dtype):
            # PyTorch's type promotion rounds the sum once, and rejects floats added to integers.
            x, accumulate = self.selective_get(out, inv).clone().add_(x), False
        elif not isinstance(x, Tensor):
            x = out.new_full((), x)
        elif out.is_floating_point():
            x = x.to(out.dtype)
        _reject_tangents(x, out)
        mask = self.inv_mask if inv else self.mask
        if torch.is_grad_enabled() and (x.requires_grad or out.requires_grad):
            out.copy_(ops.masked_update(out, mask, x, accumulate))
        else:
            ops.masked_update_(out, mask, x, accumulate)
