from typing import (
    Self,
    final,
)

from .common import _Ctx, _DType, _In, _Out
from .grouping import *
from .training import *

@final
class MaskState:
    def __new__(cls, mask: _In, *, ctx: _Ctx = None) -> Self: ...
    @property
    def mask(self) -> _Out: ...
    @property
    def inv_mask(self) -> _Out: ...
    @property
    def cpu_mask(self) -> _Out: ...
    def any(self) -> bool: ...
    def all(self) -> bool: ...
    def count(self) -> int: ...
    def selective_get(
        self,
        x: _In,
        inv: bool = False,
        *,
        out: _In | None = None,
        count: _In | None = None,
        ctx: _Ctx = None,
    ) -> _Out: ...
    def selective_put(
        self, x: _In, out: _In, inv: bool = False, *, spare_rows: bool = False, ctx: _Ctx = None
    ) -> None: ...
    def selective_add(
        self, x: _In, out: _In, inv: bool = False, *, spare_rows: bool = False, ctx: _Ctx = None
    ) -> None: ...

def masked_select(
    x: _In, mask: _In, *, out: _In | None = None, count: _In | None = None, ctx: _Ctx = None
) -> _Out: ...
def nonzero(
    mask: _In,
    *,
    dtype: _DType | None = None,
    out: _In | None = None,
    count: _In | None = None,
    ctx: _Ctx = None,
) -> _Out: ...
