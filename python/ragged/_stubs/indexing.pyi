from collections.abc import Sequence
from typing import (
    Literal,
    TypeAlias,
    final,
)

from .common import _Ctx, _In, _Int, _Number, _Out

_Indices: TypeAlias = Sequence[_In | slice | None]

@final
class IndexPlan:
    @property
    def out_shape(self) -> tuple[int, ...]: ...
    @property
    def dim_map(self) -> list[int]: ...
    @property
    def ix_map(self) -> list[int]: ...
    @property
    def adjacent(self) -> bool: ...
    def in_coord(self, out_coord: Sequence[_Int]) -> tuple[int, ...]: ...

def index(x: _In, indices: _Indices, *, out: _In | None = None, ctx: _Ctx = None) -> _Out: ...
def index_put(
    x: _In, indices: _Indices, values: _In, accumulate: bool = False, *, ctx: _Ctx = None
) -> None: ...
def index_plan(shape: Sequence[_Int], indices: _Indices, *, ctx: _Ctx = None) -> IndexPlan: ...
def take(
    x: _In, indices: _In, axis: _Int = 0, *, out: _In | None = None, ctx: _Ctx = None
) -> _Out: ...
def take_along_axis(
    x: _In, indices: _In, axis: _Int, *, out: _In | None = None, ctx: _Ctx = None
) -> _Out: ...
def put_along_axis(x: _In, indices: _In, values: _In, axis: _Int, *, ctx: _Ctx = None) -> None: ...
def index_reduce(
    x: _In,
    indices: _In,
    values: _In,
    op: Literal["sum", "min", "max"] = "sum",
    axis: _Int = 0,
    *,
    ctx: _Ctx = None,
) -> None: ...
def gather_rows(
    table: _In,
    indices: _In,
    value: _Number = 0,
    leading_rank: _Int = 1,
    *,
    out: _In | None = None,
    ctx: _Ctx = None,
) -> _Out: ...
def scatter_rows(
    table: _In, indices: _In, rows: _In, leading_rank: _Int = 1, *, ctx: _Ctx = None
) -> None: ...
def combine_rows(
    rows: _In, indices: _In, weights: _In, *, out: _In | None = None, ctx: _Ctx = None
) -> _Out: ...
