from typing import (
    Any,
    Literal,
    Protocol,
    SupportsFloat,
    SupportsIndex,
    TypeAlias,
)

from numpy.typing import ArrayLike, DTypeLike

from .context import Context
from .tensor import Tensor

class _DLPack(Protocol):
    def __dlpack__(self) -> object: ...

class _TorchDType(Protocol):
    @property
    def is_floating_point(self) -> bool: ...

class _ArrowArray(Protocol):
    def __arrow_c_array__(self) -> object: ...

class _ArrowStream(Protocol):
    def __arrow_c_stream__(self) -> object: ...

_Arrow: TypeAlias = _ArrowArray | _ArrowStream
_In: TypeAlias = ArrayLike | _DLPack | _Arrow | Tensor
# An ndarray, a torch.Tensor or a Tensor: which one depends on all of a call's inputs together.
_Out: TypeAlias = Any
_Int: TypeAlias = SupportsIndex
_Number: TypeAlias = SupportsFloat | SupportsIndex
_DType: TypeAlias = DTypeLike | _TorchDType
_Ctx: TypeAlias = Context | None
_Side: TypeAlias = Literal["right", "left"]
_Overflow: TypeAlias = Literal["error", "keep_start", "keep_end"]
