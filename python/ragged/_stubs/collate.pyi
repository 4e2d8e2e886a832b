from collections.abc import Iterable, Sequence
from typing import Literal

from .common import _Arrow, _Ctx, _DType, _In, _Int, _Out

def concat_sequences(
    sequences: Iterable[_In] | _Arrow,
    dtype: _DType | None = None,
    *,
    value_dtype: _DType | None = None,
    out: _In | None = None,
    ctx: _Ctx = None,
) -> tuple[_Out, _Out]: ...
def slice_sequences(
    values: _In,
    offsets: _In,
    start: _Int | _In | None = None,
    stop: _Int | _In | None = None,
    dtype: _DType | None = None,
    *,
    value_dtype: _DType | None = None,
    capacity: _Int | None = None,
    ctx: _Ctx = None,
) -> tuple[_Out, _Out]: ...
def join_sequences(
    parts: Sequence[tuple[_In, _In] | _In],
    dtype: _DType | None = None,
    *,
    value_dtype: _DType | None = None,
    capacity: _Int | None = None,
    ctx: _Ctx = None,
) -> tuple[_Out, _Out]: ...
def segment_mask(
    segment_ids: _In,
    causal: bool = True,
    window: tuple[_Int, _Int] | None = None,
    dtype: _DType | None = None,
    *,
    out: _In | None = None,
    ctx: _Ctx = None,
) -> _Out: ...
def block_mask(
    q_offsets: _In,
    k_offsets: _In | None = None,
    causal: Literal["top_left", "bottom_right"] | None = None,
    window: tuple[_Int, _Int] | None = None,
    block_size: _Int = 128,
    *,
    ctx: _Ctx = None,
) -> tuple[_Out, _Out, _Out, _Out]: ...
