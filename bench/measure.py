"""Checks each implementation of a case, then times it. docs/performance.md gives the method."""

import argparse
import os
import sys
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Any

import numpy as np
import ragged as rg
import torch
from cases import Case, Implementation
from cases.base import Array, import_optional

MIN_SAMPLE_SECONDS = 1e-4  # shorter calls are timed in groups
SLOW_CALL_SECONDS = 1.5  # a peer whose first call takes longer is not called again
CUTOFF_RATIO = 8  # a peer this many times slower than another is timed once
RETIME_RATIO = 2.5  # later rounds time the peers within this factor of the fastest
BLAS_OVERRIDES = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")


class WrongResultError(Exception):
    def __str__(self) -> str:
        return "WRONG RESULT"


@dataclass
class Timings:
    """Seconds for each implementation whose result was correct, and a note for each other one."""

    ours: dict[str, float] = field(default_factory=dict)  # by device
    peers: dict[str, float] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    wrong: bool = False  # one of ours

    def merge_minimum(self, other: "Timings") -> "Timings":
        def merge(old: dict[str, float], new: dict[str, float]) -> dict[str, float]:
            return {name: min(seconds, new.get(name, seconds)) for name, seconds in old.items()}

        return Timings(
            merge(self.ours, other.ours),
            merge(self.peers, other.peers),
            list(dict.fromkeys(self.notes + other.notes)),
            self.wrong or other.wrong,
        )


@dataclass
class Benchmark:
    threads: int
    contexts: dict[str, Any]  # by selector
    duration: float  # seconds spent on one timing
    slow_peers: bool = False


def add_options(parser: argparse.ArgumentParser, devices: str) -> None:
    parser.add_argument("names", nargs="*", metavar="NAME", help="only names that contain a NAME")
    parser.add_argument(
        "--device",
        action="append",
        metavar="SELECTOR",
        help=f"may be repeated (default: {devices})",
    )
    parser.add_argument("--threads", type=int, help="for every library (default: all CPUs)")
    parser.add_argument("--json", metavar="FILE", help="also write every timing there")
    parser.add_argument("--list", action="store_true", help="print the names and exit")


def filter_names(
    parser: argparse.ArgumentParser, filters: list[str], names: list[str]
) -> list[str]:
    for text in filters:
        if not any(text.lower() in name.lower() for name in names):
            parser.error(f"no name contains {text!r}; try --list")
    return [n for n in names if not filters or any(text.lower() in n.lower() for text in filters)]


def create_benchmark(
    selectors: list[str] | None, threads: int | None, duration: float
) -> Benchmark:
    """Gives every library the same threads. No selectors means every working device."""
    cpus = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    threads = threads or cpus or 1
    environment = {k: v for k, v in os.environ.items() if k not in BLAS_OVERRIDES}
    if threads != cpus:
        environment |= dict.fromkeys(
            ("OPENBLAS_NUM_THREADS", "POCL_MAX_PTHREAD_COUNT"), str(threads)
        )
    if environment != dict(os.environ):
        # BLAS libraries read these as they load, which has already happened.
        os.execve(sys.executable, sys.orig_argv, environment)
    torch.set_num_threads(threads)
    if arrow := import_optional("pyarrow"):
        arrow.set_cpu_count(threads)
    warnings.simplefilter("ignore", RuntimeWarning)  # repeated float16 sums overflow

    contexts = {}
    for selector in selectors or [device.selector for device in rg.devices()]:
        try:
            context = rg.Context(selector, threads, strict=True)
        except (RuntimeError, ValueError) as error:
            if selectors:
                sys.exit(f"--device {selector}: {error}")
            print(f"Skipping {selector}: {error}", file=sys.stderr)
        else:
            contexts[context.device.selector] = context
    return Benchmark(threads, contexts, duration)


def wait_until_idle() -> None:
    """Waits until the previous library's threads have stopped spinning."""
    for _ in range(100):
        before = time.process_time()
        time.sleep(0.004)
        if time.process_time() - before < 0.001:
            return


def measure_minimum(
    call: Callable[[Any], Any], argument: Any, duration: float, cutoff: float = SLOW_CALL_SECONDS
) -> float:
    """The shortest time of call(argument). One sample over `cutoff` seconds ends the timing."""
    best, calls, samples = float("inf"), 1, 0
    deadline = time.perf_counter() + duration
    while samples < 3 or time.perf_counter() < deadline:
        repeats = range(calls)
        begin = time.perf_counter()
        for _ in repeats:
            call(argument)
        elapsed = time.perf_counter() - begin
        best = min(best, elapsed / calls)
        if best > max(cutoff, duration):
            break
        samples += 1
        calls *= 4 if elapsed < MIN_SAMPLE_SECONDS else 1
    return best


def measure_with_wait(
    call: Callable[[Any], Any], argument: Any, wait: Callable[[], Any], duration: float
) -> float:
    """The same for a call that queues work on a device, with its wait."""
    return measure_minimum(lambda x: (call(x), wait()), argument, duration)


def to_numpy(result: Any) -> list[Array]:
    if isinstance(result, tuple):
        return [array for part in result for array in to_numpy(part)]
    if isinstance(result, torch.Tensor):
        result = result.cpu()
    return [np.asarray(result.numpy() if hasattr(result, "numpy") else result)]


def make_arguments(case: Case, convert: Callable[[Array], Any], ctx: Any = None) -> SimpleNamespace:
    """The case's arrays after `convert`, with their strides, and with a private copy of `out`."""

    def convert_view(name: str, array: Array) -> Any:
        base: Any = array if array.flags.c_contiguous else array.base
        whole = convert(base.copy() if name == "out" else base)
        every_second = (*[slice(None)] * (array.ndim - 1), slice(None, None, 2))
        return whole if base is array else whole[every_second]

    return SimpleNamespace(ctx=ctx, **{k: convert_view(k, v) for k, v in case.arrays.items()})


class ResultChecker:
    """The first implementation that is checked gives the expected result of the case."""

    def __init__(self, case: Case) -> None:
        self.case = case
        self.expected: list[Array] | None = None

    def check_first_call(self, implementation: Implementation, arguments: SimpleNamespace) -> float:
        """Prepares and runs `implementation`. Returns the call's seconds, or raises."""
        if implementation.prepare:
            arguments.prepared = implementation.prepare(arguments)
        begin = time.perf_counter()
        result = implementation.run(arguments)
        seconds = time.perf_counter() - begin
        result = arguments.out if result is None else result
        actual = to_numpy(implementation.result(result) if implementation.result else result)
        self.expected = self.expected or [array.copy() for array in actual]
        is_equal = implementation.is_equal or self.case.is_equal
        if len(actual) != len(self.expected) or not all(map(is_equal, actual, self.expected)):
            raise WrongResultError
        return seconds


def summarize_error(error: BaseException) -> str:
    return next(iter(str(error).splitlines()), type(error).__name__)


def time_peer(
    checker: ResultChecker, peer: Implementation, duration: float, fastest: float
) -> float:
    arguments = make_arguments(
        checker.case, torch.from_numpy if peer.library == "torch" else np.asarray
    )
    wait_until_idle()
    first_seconds = checker.check_first_call(peer, arguments)
    # CLBlast's first call is slow because it compiles.
    if first_seconds > SLOW_CALL_SECONDS and "CLBlast" not in peer.name:
        return first_seconds
    cutoff = SLOW_CALL_SECONDS
    if peer.name != "original":
        cutoff = min(cutoff, CUTOFF_RATIO * fastest)
    return measure_minimum(peer.run, arguments, duration, cutoff)


def time_ragged(checker: ResultChecker, ctx: Any, duration: float) -> float:
    ragged, is_host = checker.case.implementations[0], ctx.device.kind == "host"
    convert = np.asarray if is_host else lambda array: rg.to_device(array, ctx)
    arguments = make_arguments(checker.case, convert, ctx)
    wait_until_idle()
    checker.check_first_call(ragged, arguments)
    if is_host:
        return measure_minimum(ragged.run, arguments, duration)
    return measure_with_wait(ragged.run, arguments, ctx.finish, duration)


def measure_case(benchmark: Benchmark, case: Case, earlier: Timings | None = None) -> Timings:
    """After an earlier round, times ours and the nearest peers again, and keeps each minimum."""
    checker, timings = ResultChecker(case), Timings()
    peers = [peer for peer in case.implementations[1:] if benchmark.slow_peers or not peer.slow]
    if earlier:
        limit = RETIME_RATIO * min(earlier.peers.values())
        peers = [peer for peer in peers if earlier.peers.get(peer.name, limit) < limit]
    for peer in peers:
        fastest = min(timings.peers.values(), default=SLOW_CALL_SECONDS)
        try:
            timings.peers[peer.name] = time_peer(checker, peer, benchmark.duration, fastest)
        except (WrongResultError, RuntimeError) as error:
            timings.notes.append(f"{peer.name}: {summarize_error(error)}")
    if checker.expected is None:
        raise RuntimeError(f"no peer gave a result to check against: {timings.notes}")
    for selector, ctx in benchmark.contexts.items():
        if selector != "host" and case.host_only:
            continue
        try:
            timings.ours[selector] = time_ragged(checker, ctx, benchmark.duration)
        except (WrongResultError, IndexError, RuntimeError, TypeError, ValueError) as error:
            # A strict device raises RuntimeError for an unsupported call.
            timings.wrong |= selector == "host" or not isinstance(error, RuntimeError)
            timings.notes.append(f"ragged on {selector}: {error}")
    return earlier.merge_minimum(timings) if earlier else timings


def measure_copy_limit(benchmark: Benchmark, traffic: float) -> float:
    """The fastest host copy that reads and writes `traffic` bytes in all."""
    source, target = np.ones((2, int(traffic / 8) + 1), np.float32)
    chunks = [np.array_split(array, benchmark.threads) for array in (target, source)]
    tensors = torch.from_numpy(target), torch.from_numpy(source)
    ctx = rg.Context("host", benchmark.threads)
    with ThreadPoolExecutor(benchmark.threads) as pool:
        copies: list[Callable[[Any], Any]] = [
            lambda _: np.copyto(target, source),
            lambda _: list(pool.map(np.copyto, *chunks)),
            lambda _: tensors[0].copy_(tensors[1]),
            lambda _: rg.copy(source, out=target, ctx=ctx),
        ]
        times = []
        for copy in copies:
            wait_until_idle()
            times.append(measure_minimum(copy, None, benchmark.duration / 3))
    return min(times)


def format_milliseconds(seconds: float | None) -> str:
    """To three significant figures."""
    if seconds is None:
        return "-"
    return np.format_float_positional(seconds * 1e3, 3, unique=False, fractional=False, trim="-")
