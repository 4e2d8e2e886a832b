from collections.abc import Iterable
from typing import (
    Any,
    Literal,
    Self,
    TypedDict,
    final,
)

from _typeshed import StrPath, structseq

from .common import _Ctx, _DType, _Int
from .tensor import Tensor

@final
class Device(structseq[Any], tuple[str, str, str, str, str, str, int, int, bool]):
    __match_args__ = (
        "selector",
        "name",
        "vendor",
        "kind",
        "platform",
        "driver",
        "compute_units",
        "max_buffer_bytes",
        "fp64",
    )
    @property
    def selector(self) -> str: ...
    @property
    def name(self) -> str: ...
    @property
    def vendor(self) -> str: ...
    @property
    def kind(self) -> Literal["host", "cpu", "gpu", "accelerator"]: ...
    @property
    def platform(self) -> str: ...
    @property
    def driver(self) -> str: ...
    @property
    def compute_units(self) -> int: ...
    @property
    def max_buffer_bytes(self) -> int: ...
    @property
    def fp64(self) -> bool: ...

class _Stats(TypedDict):
    device_calls: int
    host_calls: int
    fallbacks: int
    launches: int
    waits: int
    programs_built: int
    build_seconds: float

class _MemoryStats(TypedDict):
    used_bytes: int
    cached_bytes: int
    queued_bytes: int
    limit_bytes: int
    buffers_created: int

@final
class Context:
    def __new__(
        cls,
        selector: str | None = None,
        threads: int = 0,
        strict: bool = False,
        *,
        cache_directory: StrPath | None = None,
        kernels: Literal["cpu", "gpu"] | None = None,
        isa: Literal["baseline", "avx2", "avx512"] | None = None,
        group_size: int = 0,
        task_bytes: int = 0,
    ) -> Self: ...
    @property
    def device(self) -> Device: ...
    @property
    def int_ptr(self) -> int: ...
    @classmethod
    def from_queue(
        cls,
        queue: Any,
        threads: int = 0,
        strict: bool = False,
        *,
        cache_directory: StrPath | None = None,
        kernels: Literal["cpu", "gpu"] | None = None,
        isa: Literal["baseline", "avx2", "avx512"] | None = None,
        group_size: int = 0,
        task_bytes: int = 0,
    ) -> Self: ...
    def wrap(self, array: Any) -> Tensor: ...
    def finish(self) -> None: ...
    def stats(self) -> _Stats: ...
    def get_memory_stats(self) -> _MemoryStats: ...
    def set_memory_limit(self, limit_bytes: _Int) -> None: ...
    def release_memory(self) -> None: ...

def devices() -> list[Device]: ...
def finish(ctx: _Ctx = None) -> None: ...
def warm_up(
    operations: str | Iterable[str] | None = None, dtype: _DType = "float32", *, ctx: _Ctx = None
) -> None: ...
