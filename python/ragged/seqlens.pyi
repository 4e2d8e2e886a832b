from typing import Literal, SupportsIndex, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

_Int: TypeAlias = SupportsIndex
_Mode: TypeAlias = Literal["batch", "group"]
_Lengths: TypeAlias = NDArray[np.int32]

def to_seqstarts(seqlens: ArrayLike) -> NDArray[np.int64]: ...
def generate_seqlens(
    mode: _Mode, count: _Int, avg: _Int, min: _Int = -1, max: _Int = -1, seed: _Int | None = None
) -> _Lengths: ...
def generate_seqstarts(
    mode: _Mode, count: _Int, avg: _Int, min: _Int = -1, max: _Int = -1, seed: _Int | None = None
) -> NDArray[np.int64]: ...
def randint(low: _Int, high: _Int, seed: _Int | None = None) -> int: ...
def randints(count: _Int, low: _Int, high: _Int, seed: _Int | None = None) -> _Lengths: ...
def iota_shuffle(count: _Int, first: _Int = 0, seed: _Int | None = None) -> _Lengths: ...
def decode_seqlen(
    mode: _Mode,
    batch: _Int,
    q: str,
    k: str = "-1",
    k_pad: str = "-1",
    k_min: _Int = 0,
    append_kvcache: bool = False,
    seed: _Int | None = None,
) -> tuple[_Lengths, _Lengths, _Lengths]: ...
def env_get_int(name: str, default: _Int) -> int: ...
