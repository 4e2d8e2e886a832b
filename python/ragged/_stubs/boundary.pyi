from typing import (
    Literal,
    TypeAlias,
)

from .common import _Ctx, _In, _Int, _Number, _Out, _Side

_Ties: TypeAlias = Literal["first", "all"]

def threshold_mask(
    scores: _In,
    threshold: _Number,
    lengths: _In | None = None,
    *,
    side: _Side = "right",
    offsets: _In | None = None,
    out: _In | None = None,
    ctx: _Ctx = None,
) -> _Out: ...
def topk_mask(
    scores: _In,
    k: _Int,
    lengths: _In | None = None,
    ties: _Ties = "first",
    *,
    side: _Side = "right",
    offsets: _In | None = None,
    out: _In | None = None,
    ctx: _Ctx = None,
) -> _Out: ...
def bernoulli_mask(
    logprobs: _In,
    seed: _Int | None,
    temperature: _Number = 1.0,
    lengths: _In | None = None,
    first_row: _Int = 0,
    first_column: _Int | _In = 0,
    *,
    side: _Side = "right",
    offsets: _In | None = None,
    out: _In | None = None,
    ctx: _Ctx = None,
) -> _Out: ...
def boundary_mask(
    logprobs: _In,
    rule: str,
    lengths: _In | None = None,
    seed: _Int | None = None,
    ties: _Ties = "first",
    *,
    first_row: _Int = 0,
    first_column: _Int | _In = 0,
    side: _Side = "right",
    offsets: _In | None = None,
    out: _In | None = None,
    ctx: _Ctx = None,
) -> _Out: ...
