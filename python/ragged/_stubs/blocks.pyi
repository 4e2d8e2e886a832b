from typing import (
    Literal,
)

from .common import _Ctx, _DType, _In, _Int, _Number, _Out, _Overflow

def slice_indices(
    sizes: _In,
    break_mode: Literal["none", "complete", "complete_doc", "eos"] | None,
    block_size: _Int | None,
    document_sep_len: _Int = 1,
    *,
    dtype: _DType | None = None,
    out: _In | None = None,
    ctx: _Ctx = None,
) -> _Out: ...
def locate(
    offsets: _In, positions: _In, *, dtype: _DType | None = None, ctx: _Ctx = None
) -> tuple[_Out, _Out]: ...
def block_to_dataset_index(
    sizes: _In,
    slices: _In,
    *,
    dtype: _DType | None = None,
    out: _In | None = None,
    ctx: _Ctx = None,
) -> _Out: ...
def gather_blocks(
    tokens: _In,
    slices: _In,
    width: _Int | None = None,
    value: _Number = 0,
    overflow: _Overflow = "error",
    shift: _Int = 0,
    before: _Number = 0,
    *,
    value_dtype: _DType | None = None,
    out: _In | None = None,
    ctx: _Ctx = None,
) -> _Out: ...
def argsort(
    keys: _In,
    descending: bool = False,
    *,
    dtype: _DType | None = None,
    out: _In | None = None,
    ctx: _Ctx = None,
) -> _Out: ...
def pack(
    lengths: _In, capacity: _Int, dtype: _DType | None = None, *, ctx: _Ctx = None
) -> tuple[_Out, _Out]: ...
def split_sequences(
    offsets: _In,
    max_length: _Int,
    dtype: _DType | None = None,
    *,
    out: _In | None = None,
    ctx: _Ctx = None,
) -> _Out: ...
def batch_by_size(
    lengths: _In,
    max_tokens: _Int,
    max_sequences: _Int = 0,
    multiple_of: _Int = 1,
    dtype: _DType | None = None,
    *,
    out: _In | None = None,
    ctx: _Ctx = None,
) -> _Out: ...
