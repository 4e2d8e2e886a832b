from collections.abc import Iterable
from typing import (
    Literal,
)

from .common import _Arrow, _Ctx, _DType, _In, _Int, _Number, _Out, _Overflow, _Side

def pad_right(
    sequences: Iterable[_In] | _Arrow,
    multiple_of: _Int = 128,
    value: _Number = 0,
    *,
    value_dtype: _DType | None = None,
    out: _In | None = None,
    ctx: _Ctx = None,
) -> _Out: ...
def pad_left(
    sequences: Iterable[_In] | _Arrow,
    multiple_of: _Int = 128,
    value: _Number = 0,
    *,
    value_dtype: _DType | None = None,
    out: _In | None = None,
    ctx: _Ctx = None,
) -> _Out: ...
def pad(
    values: _In,
    offsets: _In,
    side: _Side = "right",
    multiple_of: _Int = 1,
    value: _Number = 0,
    width: _Int | None = None,
    overflow: _Overflow = "error",
    *,
    value_dtype: _DType | None = None,
    out: _In | None = None,
    ctx: _Ctx = None,
) -> _Out: ...
def unpad(
    padded: _In,
    mask: _In,
    dtype: _DType | None = None,
    *,
    capacity: _Int | None = None,
    out: _In | None = None,
    ctx: _Ctx = None,
) -> tuple[_Out, _Out]: ...
def unpad_lengths(
    padded: _In,
    lengths: _In,
    side: _Side = "right",
    dtype: _DType | None = None,
    *,
    capacity: _Int | None = None,
    out: _In | None = None,
    ctx: _Ctx = None,
) -> tuple[_Out, _Out]: ...
def repad(
    values: _In,
    mask: _In,
    value: _Number = 0,
    *,
    spare_rows: bool = False,
    out: _In | None = None,
    ctx: _Ctx = None,
) -> _Out: ...
def length_mask(
    lengths: _In, width: _Int, side: _Side = "right", *, out: _In | None = None, ctx: _Ctx = None
) -> _Out: ...
def attention_mask(
    q_offsets: _In,
    k_offsets: _In | None = None,
    causal: Literal["top_left", "bottom_right"] | None = None,
    window: tuple[_Int, _Int] | None = None,
    dtype: _DType | None = None,
    *,
    out: _In | None = None,
    ctx: _Ctx = None,
) -> _Out: ...
