from .common import _Ctx, _DType, _In, _Int, _Out

def group_by_key(
    keys: _In,
    group_count: _Int,
    multiple_of: _Int = 1,
    *,
    dtype: _DType | None = None,
    ctx: _Ctx = None,
) -> tuple[_Out, _Out, _Out]: ...
