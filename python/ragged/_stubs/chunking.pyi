from .common import _Ctx, _DType, _In, _Int, _Number, _Out

def linear(
    x: _In, weight: _In, bias: _In | None = None, *, out: _In | None = None, ctx: _Ctx = None
) -> _Out: ...
def masked_linear(
    x: _In,
    mask: _In,
    weight: _In,
    bias: _In | None = None,
    *,
    out: _In | None = None,
    ctx: _Ctx = None,
) -> _Out: ...
def boundary_logprobs(
    hidden: _In,
    offsets: _In,
    wq: _In,
    wk: _In,
    lookahead: _Int = 0,
    min_prob: _Number = 1e-07,
    previous: _In | None = None,
    *,
    out: _In | None = None,
    ctx: _Ctx = None,
) -> _Out: ...
def chunk_offsets(
    mask: _In,
    offsets: _In,
    dtype: _DType | None = None,
    *,
    capacity: _Int | None = None,
    ctx: _Ctx = None,
) -> tuple[_Out, _Out]: ...
def segment_ema(
    values: _In,
    p: _In,
    offsets: _In,
    initial: _In | None = None,
    *,
    out: _In | None = None,
    ctx: _Ctx = None,
) -> _Out: ...
