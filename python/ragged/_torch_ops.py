"""The torch.library operators behind ragged.torch, with their fake kernels and gradients.

Each backward pass calls these operators, so it can be compiled and differentiated again.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.library import custom_op
from torch.types import Number

import ragged


def make_fake_selection(x: Tensor, mask: Tensor) -> Tensor:
    return x.new_empty(torch.library.get_ctx().new_dynamic_size(), *x.shape[mask.dim() :])


@custom_op("ragged::boundary_mask", mutates_args=(), device_types="cpu")
def boundary_mask(logprobs: Tensor, rule: str, seed: Tensor | None) -> Tensor:
    """The seed is an argument so that the operator is a pure function."""
    return ragged.boundary_mask(logprobs, rule, seed=0 if seed is None else seed, ties="all")


@boundary_mask.register_fake
def make_fake_boundary_mask(logprobs: Tensor, rule: str, seed: Tensor | None) -> Tensor:
    return logprobs.new_empty(logprobs.shape, dtype=torch.bool)


@custom_op("ragged::pad", mutates_args=(), device_types="cpu")
def pad(tensors: Sequence[Tensor], width: int, value: Number, left: bool) -> Tensor:
    out = make_padded_batch(tensors, width, value, left)
    return (ragged.pad_left if left else ragged.pad_right)(tensors, 1, value, out=out)


def make_padded_batch(tensors: Sequence[Tensor], width: int, value: Number, left: bool) -> Tensor:
    return tensors[0].new_empty(len(tensors), width, *tensors[0].shape[1:])


def save_pad_inputs(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
    tensors, _, _, ctx.left = inputs
    ctx.lengths = [tensor.shape[0] for tensor in tensors]


def backpropagate_pad(ctx: Any, grad: Tensor) -> tuple[Any, ...]:
    return list(unpad_lengths(grad, ctx.lengths, ctx.left).split(ctx.lengths)), None, None, None


pad.register_fake(make_padded_batch)
pad.register_autograd(backpropagate_pad, setup_context=save_pad_inputs)


@custom_op("ragged::unpad_lengths", mutates_args=(), device_types="cpu")
def unpad_lengths(padded: Tensor, lengths: Sequence[int], left: bool) -> Tensor:
    return ragged.unpad_lengths(padded, lengths, "left" if left else "right")[0]


@unpad_lengths.register_fake
def make_fake_unpadded(padded: Tensor, lengths: Sequence[int], left: bool) -> Tensor:
    return padded.new_empty(sum(lengths), *padded.shape[2:])


def save_unpad_lengths_inputs(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
    padded, ctx.lengths, ctx.left = inputs
    ctx.width = padded.shape[1]


def backpropagate_unpad_lengths(ctx: Any, grad: Tensor) -> tuple[Any, ...]:
    return pad(grad.split(ctx.lengths), ctx.width, 0, ctx.left), None, None


unpad_lengths.register_autograd(
    backpropagate_unpad_lengths, setup_context=save_unpad_lengths_inputs
)


@custom_op("ragged::masked_select", mutates_args=(), device_types="cpu")
def masked_select(x: Tensor, mask: Tensor, shape: Sequence[int] | None) -> Tensor:
    """x[mask], summed to `shape` if that is given. With a shape, no size depends on the data."""
    selected = ragged.masked_select(x, mask)
    if shape is None or list(shape) == list(selected.shape):
        return selected
    return selected[(None,) * (len(shape) - selected.dim())].sum_to_size(shape).clone()


@masked_select.register_fake
def make_fake_masked_select(x: Tensor, mask: Tensor, shape: Sequence[int] | None) -> Tensor:
    return make_fake_selection(x, mask) if shape is None else x.new_empty(shape)


def save_source_and_mask(ctx: Any, inputs: tuple[Any, ...], output: Any) -> None:
    ctx.shape = inputs[0].shape
    ctx.save_for_backward(inputs[1])


def backpropagate_masked_select(ctx: Any, grad: Tensor) -> tuple[Any, ...]:
    return (
        masked_update(grad.new_zeros(()).expand(ctx.shape), *ctx.saved_tensors, grad, False),
        None,
        None,
    )


masked_select.register_autograd(backpropagate_masked_select, setup_context=save_source_and_mask)


def apply_update(out: Tensor, mask: Tensor, x: Tensor, accumulate: bool) -> None:
    state = ragged.MaskState(mask)
    (state.selective_add if accumulate else state.selective_put)(x, out)


masked_update_ = custom_op(
    "ragged::masked_update_", apply_update, mutates_args=["out"], device_types="cpu"
)


@custom_op("ragged::masked_update", mutates_args=(), device_types="cpu")
def masked_update(base: Tensor, mask: Tensor, x: Tensor, accumulate: bool) -> Tensor:
    """masked_update_ on a copy. An operator that mutates its argument cannot have a gradient."""
    out = ragged.copy(base, out=base.new_empty(base.shape))
    apply_update(out, mask, x, accumulate)
    return out


@masked_update.register_fake
def make_fake_update(base: Tensor, mask: Tensor, x: Tensor, accumulate: bool) -> Tensor:
    return base.new_empty(base.shape)


def save_update_inputs(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
    _, mask, x, ctx.accumulate = inputs
    ctx.shape = x.shape
    ctx.save_for_backward(mask)


def backpropagate_update(ctx: Any, grad: Tensor) -> tuple[Any, ...]:
    (mask,) = ctx.saved_tensors
    base_grad = x_grad = None
    if ctx.needs_input_grad[0]:
        base_grad = grad if ctx.accumulate else masked_update(grad, mask, grad.new_zeros(()), False)
    if ctx.needs_input_grad[2]:
        x_grad = masked_select(grad, mask, ctx.shape)
    return base_grad, None, x_grad, None


masked_update.register_autograd(backpropagate_update, setup_context=save_update_inputs)


@custom_op("ragged::unpad", mutates_args=(), device_types="cpu")
def unpad(padded: Tensor, mask: Tensor, dtype: torch.dtype) -> tuple[Tensor, Tensor]:
    return ragged.unpad(padded, mask, dtype)


@unpad.register_fake
def make_fake_unpad(padded: Tensor, mask: Tensor, dtype: torch.dtype) -> tuple[Tensor, Tensor]:
    return make_fake_selection(padded, mask), padded.new_empty(mask.shape[0] + 1, dtype=dtype)


def backpropagate_unpad(ctx: Any, grad: Tensor, offsets_grad: Any) -> tuple[Any, ...]:
    return repad(grad, *ctx.saved_tensors, 0), None, None


unpad.register_autograd(backpropagate_unpad, setup_context=save_source_and_mask)


@custom_op("ragged::repad", mutates_args=(), device_types="cpu")
def repad(values: Tensor, mask: Tensor, value: Number) -> Tensor:
    return ragged.repad(values, mask, value, out=make_repadded(values, mask, value))


def make_repadded(values: Tensor, mask: Tensor, value: Number) -> Tensor:
    return values.new_empty(*mask.shape, *values.shape[1:])


def backpropagate_repad(ctx: Any, grad: Tensor) -> tuple[Any, ...]:
    return masked_select(grad, *ctx.saved_tensors, ctx.shape), None, None


repad.register_fake(make_repadded)
repad.register_autograd(backpropagate_repad, setup_context=save_source_and_mask)
