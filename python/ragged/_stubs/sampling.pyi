from .common import _Ctx, _DType, _In, _Int, _Number, _Out

def topk(
    scores: _In,
    k: _Int,
    lengths: _In | None = None,
    largest: bool = True,
    *,
    dtype: _DType | None = None,
    ctx: _Ctx = None,
) -> tuple[_Out, _Out]: ...
def topp_mask(
    logits: _In,
    top_p: _Number | _In = 1.0,
    top_k: _Int | _In = 0,
    min_p: _Number | _In = 0.0,
    temperature: _Number | _In = 1.0,
    allowed: _In | None = None,
    *,
    out: _In | None = None,
    ctx: _Ctx = None,
) -> _Out: ...
def sample_tokens(
    logits: _In,
    seeds: _Int | _In,
    steps: _Int | _In,
    top_p: _Number | _In = 1.0,
    top_k: _Int | _In = 0,
    min_p: _Number | _In = 0.0,
    temperature: _Number | _In = 1.0,
    allowed: _In | None = None,
    *,
    out: _In | None = None,
    dtype: _DType | None = None,
    ctx: _Ctx = None,
) -> _Out: ...
