from typing import (
    Literal,
    TypeAlias,
)

from ..layout import Layout
from .common import _Ctx, _DType, _In, _Number, _Out

_IntTuple: TypeAlias = int | tuple[_IntTuple, ...]

_Order: TypeAlias = Literal["lex", "colex"]

def copy(x: _In, *, out: _In | None = None, ctx: _Ctx = None) -> _Out: ...
def cast(x: _In, dtype: _DType, *, out: _In | None = None, ctx: _Ctx = None) -> _Out: ...
def masked_fill(x: _In, mask: _In, value: _Number, *, ctx: _Ctx = None) -> None: ...
def idx2crd(
    indices: _In,
    shape: _IntTuple,
    stride: _IntTuple | None = None,
    order: _Order = "lex",
    *,
    dtype: _DType | None = None,
    out: _In | None = None,
    ctx: _Ctx = None,
) -> _Out: ...
def crd2idx(
    coords: _In,
    shape: _IntTuple,
    stride: _IntTuple | None = None,
    order: _Order = "lex",
    *,
    dtype: _DType | None = None,
    out: _In | None = None,
    ctx: _Ctx = None,
) -> _Out: ...
def layout_copy(
    src: _In, src_layout: Layout, dst: _In, dst_layout: Layout, *, ctx: _Ctx = None
) -> None: ...
def compare(
    x: _In,
    op: Literal["<", "<=", "==", "!=", ">=", ">"],
    other: _In | _Number,
    *,
    out: _In | None = None,
    ctx: _Ctx = None,
) -> _Out: ...
def combine_masks(
    a: _In, op: Literal["and", "or", "xor"], b: _In, *, out: _In | None = None, ctx: _Ctx = None
) -> _Out: ...
def invert_mask(a: _In, *, out: _In | None = None, ctx: _Ctx = None) -> _Out: ...
def where(
    mask: _In,
    a: _In | _Number,
    b: _In | _Number,
    *,
    dtype: _DType | None = None,
    out: _In | None = None,
    ctx: _Ctx = None,
) -> _Out: ...
