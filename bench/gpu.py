"""The --gpu mode of compare.py: one OpenCL device beside PyTorch on the same hardware.

Workloads run in a child process, which is replaced after a failure, so that a driver crash, a hang
or a lost device costs one row of the table.
"""

import dataclasses
import faulthandler
import functools
import json
import multiprocessing
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import measure
import numpy as np
import ragged as rg
import torch
from cases import WORKLOADS, Case, Data, Shape
from report import format_mean, format_ratio

TIMEOUT_SECONDS = 60  # for one workload, kernel builds included
GOAL_SPEEDUP, GOAL_COPY_RATE, GOAL_FLOOR_RATIO = 2, 0.85, 1.25
# PyTorch launches a kernel for each sequence of a list, which would dominate the mean.
LIST_PADDING = ("pad_left/large", "pad_left/small")
COLUMNS = {
    "workload": -23,
    "out=": 9,
    "allocated": 9,
    "PyTorch": 9,
    "atomic": 8,
    "copy": 8,
    "launches": 8,
    "waits": 5,
    "ratio": 7,
    "ratio alloc": 11,
    "goal": -13,
    "fastest in PyTorch": -18,
}


@dataclasses.dataclass(frozen=True)
class Settings:
    selector: str
    torch_device: str
    duration: float  # seconds spent on one timing
    seed: int


@dataclasses.dataclass
class CallCost:
    seconds: float
    launches: int
    waits: int  # inside the call; the final wait is not counted


@dataclasses.dataclass
class Row:
    name: str
    traffic: float = 0
    with_out: CallCost | None = None  # or in place
    allocating: CallCost | None = None
    torch_seconds: float | None = None  # deterministic
    torch_name: str = ""
    atomic_seconds: float | None = None
    copy_seconds: float | None = None
    notes: list[str] = dataclasses.field(default_factory=list)
    failed: bool = False

    def get_speedup(self, cost: CallCost | None) -> float | None:
        return self.torch_seconds / cost.seconds if cost and self.torch_seconds else None

    def find_criterion(self, cost: CallCost | None, floor_seconds: float) -> str | None:
        """The first of the three goals that `cost` meets."""
        if not cost:
            return None
        if (self.get_speedup(cost) or 0) >= GOAL_SPEEDUP:
            return "2x"
        if (self.copy_seconds or 0) >= GOAL_COPY_RATE * cost.seconds:
            return "copy"
        return "floor" if cost.seconds <= GOAL_FLOOR_RATIO * floor_seconds else None

    def evaluate_goal(self, floor_seconds: float) -> str:
        if self.failed:
            return "FAILED"
        criterion = self.find_criterion(self.with_out, floor_seconds)
        if not criterion:
            return "MISSED"
        if self.allocating and not self.find_criterion(self.allocating, floor_seconds):
            return "MISSED alloc"
        return f"met: {criterion}"


class Worker:
    """The contexts of the child process, and what it measures with them."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.ctx = rg.Context(settings.selector, strict=True)
        self.host = rg.Context("host")
        self.is_cuda = torch.device(settings.torch_device).type == "cuda"
        self.synchronize = torch.cuda.synchronize if self.is_cuda else torch.cpu.synchronize
        if self.is_cuda:
            torch.cuda.set_device(torch.device(settings.torch_device).index or 0)
        # Otherwise deterministic mode also fills every new tensor with NaN.
        torch.utils.deterministic.fill_uninitialized_memory = False
        warnings.simplefilter("ignore")

    def describe_devices(self) -> str:
        device = self.ctx.device
        torch_name = torch.cuda.get_device_name() if self.is_cuda else "the CPU"
        return (
            f"ragged on {device.selector}, {device.name} (driver {device.driver}); "
            f"PyTorch {torch.__version__} on {torch_name}"
        )

    def time_copies(self, traffic: float) -> tuple[float, float]:
        """Ours and PyTorch's, for `traffic` bytes read and written in all."""
        duration, length = self.settings.duration / 2, (int(traffic / 32) + 1) * 4
        ours = [rg.to_device(np.ones(length, np.float32), self.ctx)]
        ours.append(rg.copy(ours[0], ctx=self.ctx))
        theirs = [torch.ones(length, device=self.settings.torch_device) for _ in range(2)]
        return (
            measure.measure_with_wait(
                lambda x: rg.copy(x[0], out=x[1], ctx=self.ctx), ours, self.ctx.finish, duration
            ),
            measure.measure_with_wait(
                lambda x: x[1].copy_(x[0]), theirs, self.synchronize, duration
            ),
        )

    def time_floors(self) -> tuple[float, float]:
        """Ours and PyTorch's smallest kernel, with its wait."""
        x = torch.zeros(1, device=self.settings.torch_device)
        theirs = measure.measure_with_wait(
            torch.Tensor.neg_, x, self.synchronize, self.settings.duration
        )
        return self.time_copies(0)[0], theirs

    def time_ragged(self, checker: measure.ResultChecker, arguments: Any) -> CallCost:
        ragged = checker.case.implementations[0]
        checker.check_first_call(ragged, arguments)
        seconds = measure.measure_with_wait(
            ragged.run, arguments, self.ctx.finish, self.settings.duration
        )
        before = self.ctx.stats()
        ragged.run(arguments)
        after = self.ctx.stats()
        self.ctx.finish()
        return CallCost(
            seconds, after["launches"] - before["launches"], after["waits"] - before["waits"]
        )

    def time_torch(
        self, checker: measure.ResultChecker, row: Row, deterministic: bool
    ) -> tuple[float | None, str]:
        """The fastest PyTorch implementation whose result is correct, and its name."""
        torch.use_deterministic_algorithms(deterministic)
        times = {}
        for peer in checker.case.implementations:
            if peer.library != "torch" or peer.slow:
                continue
            try:
                arguments = measure.make_arguments(
                    checker.case,
                    lambda array: torch.from_numpy(array).to(self.settings.torch_device),
                )
                checker.check_first_call(peer, arguments)
                times[peer.name] = measure.measure_with_wait(
                    peer.run, arguments, self.synchronize, self.settings.duration
                )
            except Exception as error:
                row.notes.append(f"PyTorch's {peer.name}: {measure.summarize_error(error)}")
        return min(((seconds, name) for name, seconds in times.items()), default=(None, ""))

    def fill_row(self, row: Row, case: Case) -> None:
        # The host back end gives the expected result, and PyTorch is checked against it too.
        checker = measure.ResultChecker(case)
        checker.check_first_call(
            case.implementations[0], measure.make_arguments(case, np.asarray, self.host)
        )
        row.traffic = case.traffic
        row.torch_seconds, row.torch_name = self.time_torch(checker, row, case.scatter)
        if case.scatter:
            row.atomic_seconds = self.time_torch(checker, row, False)[0]
        row.copy_seconds = min(self.time_copies(case.traffic))
        arguments = measure.make_arguments(case, lambda x: rg.to_device(x, self.ctx), self.ctx)
        row.with_out = self.time_ragged(checker, arguments)
        if "out" not in case.arrays:
            row.allocating = row.with_out
        elif not case.in_place:
            arguments.out = None
            row.allocating = self.time_ragged(checker, arguments)

    def measure_workload(self, name: str, shape: Shape) -> Row:
        row = Row(name)
        try:
            self.fill_row(row, WORKLOADS[name].build(Data(shape, self.settings.seed)))
        except Exception as error:
            row.failed = True
            row.notes.append(f"{type(error).__name__}: {error}")
        return row


@functools.cache
def get_worker(settings: Settings) -> Worker:
    return Worker(settings)


def call_worker(settings: Settings, method: Any, *arguments: Any) -> Any:
    """Runs in the child process, and ends it with a traceback on a crash or a timeout."""
    faulthandler.enable()
    faulthandler.dump_traceback_later(TIMEOUT_SECONDS, exit=True)
    try:
        return method(get_worker(settings), *arguments)
    finally:
        faulthandler.cancel_dump_traceback_later()


def create_executor() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))


def format_microseconds(seconds: float | None) -> str:
    return "-" if seconds is None else f"{seconds * 1e6:.1f}"


def format_line(cells: list[str]) -> str:
    aligned = (
        cell.rjust(width) if width > 0 else cell.ljust(-width)
        for cell, width in zip(cells, COLUMNS.values(), strict=True)
    )
    return " ".join(aligned).rstrip()


def format_row(row: Row, floor_seconds: float) -> str:
    costs = [row.with_out, row.allocating]
    cells = [
        row.name,
        *(format_microseconds(cost.seconds if cost else None) for cost in costs),
        *map(format_microseconds, (row.torch_seconds, row.atomic_seconds, row.copy_seconds)),
        "/".join(str(cost.launches) for cost in costs if cost),
        "/".join(str(cost.waits) for cost in costs if cost),
        *(format_ratio(row.get_speedup(cost)) for cost in costs),
        row.evaluate_goal(floor_seconds),
        row.torch_name,
    ]
    return "\n    ".join([format_line(cells), *dict.fromkeys(row.notes)])


def format_summary(rows: list[Row], floor_seconds: float) -> str:
    counted = [row for row in rows if row.name not in LIST_PADDING]
    with_out = format_mean(row.get_speedup(row.with_out) for row in counted)
    allocating = format_mean(row.get_speedup(row.allocating or row.with_out) for row in counted)
    missed = [row.name for row in rows if row.evaluate_goal(floor_seconds).startswith("MISSED")]
    failed = [row.name for row in rows if row.failed]
    return (
        f"Geometric mean against PyTorch, without list padding: {with_out} workloads with out=, "
        f"{allocating} with allocated results.\n"
        f"Missed the goal: {', '.join(missed) or 'none'}.\nFailed: {', '.join(failed) or 'none'}."
    )


def run_table(
    settings: Settings, shapes: dict[str, Shape], title: str, json_path: str | None
) -> int:
    """Prints a row for each of `shapes` as it is measured. Returns the exit status."""
    begin, executor = time.monotonic(), create_executor()
    try:
        devices = executor.submit(call_worker, settings, Worker.describe_devices).result()
        floors = executor.submit(call_worker, settings, Worker.time_floors).result()
    except Exception as error:
        raise SystemExit(f"--gpu cannot start: {type(error).__name__}: {error}") from error
    floor_seconds = min(floors)
    print(
        f"{title}, in microseconds, waits included: {devices}.\n"
        f"A minimal kernel and its wait take {format_microseconds(floors[0])} in ragged and "
        f"{format_microseconds(floors[1])} in PyTorch; the smaller is the floor.\n"
        "Launches and waits are with out=, then with an allocated result.\n\n"
        f"{format_line(list(COLUMNS))}",
        flush=True,
    )
    rows: list[Row] = []
    for name, shape in shapes.items():
        try:
            row = executor.submit(
                call_worker, settings, Worker.measure_workload, name, shape
            ).result()
        except Exception as error:
            row = Row(name, notes=[f"{type(error).__name__}: {error}"], failed=True)
        rows.append(row)
        print(format_row(row, floor_seconds), flush=True)
        if json_path:
            workloads = [
                dataclasses.asdict(r) | {"goal": r.evaluate_goal(floor_seconds)} for r in rows
            ]
            document = {
                "machine": devices,
                "unit": "seconds",
                "floors": floors,
                "workloads": workloads,
            }
            Path(json_path).write_text(json.dumps(document, indent=1) + "\n", encoding="utf-8")
        if row.failed:
            executor.shutdown(wait=False)
            executor = create_executor()
    print(
        f"\n{format_summary(rows, floor_seconds)}\nMeasured in {time.monotonic() - begin:.0f} s.",
        flush=True,
    )
    executor.shutdown()
    return int(any(row.failed for row in rows))
