from typing import (
    Literal,
)

from .collate import *
from .common import _Ctx, _DType, _In, _Int, _Number, _Out

def offsets_from_lengths(
    lengths: _In, dtype: _DType | None = None, *, out: _In | None = None, ctx: _Ctx = None
) -> _Out: ...
def lengths_from_offsets(
    offsets: _In, dtype: _DType | None = None, *, out: _In | None = None, ctx: _Ctx = None
) -> _Out: ...
def max_length(offsets: _In, *, ctx: _Ctx = None) -> int: ...
def position_ids(
    offsets: _In,
    dtype: _DType | None = None,
    *,
    start: _Int | _In = 0,
    out: _In | None = None,
    count: _In | None = None,
    ctx: _Ctx = None,
) -> _Out: ...
def map_slots(
    offsets: _In,
    start: _Int | _In,
    block_table: _In,
    page_size: _Int,
    dtype: _DType | None = None,
    *,
    out: _In | None = None,
    ctx: _Ctx = None,
) -> _Out: ...
def segment_ids(
    offsets: _In,
    dtype: _DType | None = None,
    *,
    out: _In | None = None,
    count: _In | None = None,
    ctx: _Ctx = None,
) -> _Out: ...
def offsets_from_position_ids(
    ids: _In,
    dtype: _DType | None = None,
    *,
    out: _In | None = None,
    count: _In | None = None,
    ctx: _Ctx = None,
) -> _Out: ...
def offsets_from_segment_ids(
    ids: _In, count: _Int, dtype: _DType | None = None, *, out: _In | None = None, ctx: _Ctx = None
) -> _Out: ...
def take_sequences(
    values: _In,
    offsets: _In,
    which: _In,
    dtype: _DType | None = None,
    *,
    value_dtype: _DType | None = None,
    capacity: _Int | None = None,
    ctx: _Ctx = None,
) -> tuple[_Out, _Out]: ...
def repeat(
    values: _In, counts: _In, *, out: _In | None = None, count: _In | None = None, ctx: _Ctx = None
) -> _Out: ...
def segment_reduce(
    values: _In,
    offsets: _In,
    op: Literal["sum", "mean", "min", "max", "first", "last"],
    empty: _Number = 0,
    *,
    out: _In | None = None,
    ctx: _Ctx = None,
) -> _Out: ...
