from typing import Any, final

from _typeshed import structseq

from .common import _Ctx, _DType, _In, _Int, _Number, _Out

@final
class PackedBatch(structseq[Any], tuple[_Out, _Out, _Out, _Out, _Out]):
    __match_args__ = ("input_ids", "position_ids", "labels", "segment_ids", "cu_seqlens")
    @property
    def input_ids(self) -> _Out: ...
    @property
    def position_ids(self) -> _Out: ...
    @property
    def labels(self) -> _Out: ...
    @property
    def segment_ids(self) -> _Out: ...
    @property
    def cu_seqlens(self) -> _Out: ...

def filter_sequences(
    values: _In,
    offsets: _In,
    mask: _In,
    dtype: _DType | None = None,
    *,
    value_dtype: _DType | None = None,
    capacity: _Int | None = None,
    ctx: _Ctx = None,
) -> tuple[_Out, _Out]: ...
def pack_sequences(
    values: _In,
    offsets: _In,
    width: _Int,
    value: _Number = 0,
    ignore_index: _Int = -100,
    *,
    dtype: _DType | None = None,
    value_dtype: _DType | None = None,
    ctx: _Ctx = None,
) -> PackedBatch: ...
