"""The table, the JSON and the chart of compare.py."""

import dataclasses
import importlib.metadata
import importlib.util
import platform
import re
import statistics
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from measure import Benchmark, Timings, format_milliseconds

BEGIN, END = "<!-- begin compare.py -->", "<!-- end compare.py -->"
LARGE_TRAFFIC = 1 << 23  # bytes of traffic from which a device is compared with the host
COLUMNS = {
    "workload": 22,
    "original": 9,
    "fastest peer": 36,
    "copy": 8,
    "host": 8,
    "vs peer": 8,
    "limit": 6,
    "goal": 7,
}


@dataclasses.dataclass
class Row:
    name: str
    shape: dict[str, Any]
    traffic: float
    copy_limit: float
    timings: Timings

    @property
    def peer(self) -> tuple[str, float]:
        return min(self.timings.peers.items(), key=lambda item: item[1])

    def get_speedup(self, selector: str, other: float | None = None) -> float | None:
        """Over the fastest peer, or over `other` seconds."""
        ours = self.timings.ours.get(selector)
        return (other or self.peer[1]) / ours if ours else None

    @property
    def goal(self) -> str:
        """Twice the fastest peer; or 90% of the copy limit, and no slower than that peer."""
        ratio, limit = self.get_speedup("host"), self.get_speedup("host", self.copy_limit)
        if ratio is None or limit is None:
            return "-"
        if ratio < 1:
            return "SLOWER"
        return "met" if ratio >= 2 or limit >= 0.9 else "missed"


def format_ratio(ratio: float | None) -> str:
    return "-" if ratio is None else f"{ratio:.2f}x" if ratio < 10 else f"{ratio:.0f}x"


def format_mean(ratios: Iterable[float | None]) -> str:
    known = [ratio for ratio in ratios if ratio]
    return (
        f"{format_ratio(statistics.geometric_mean(known))} over {len(known)}" if known else "none"
    )


def describe_shape(shape: dict[str, Any]) -> str:
    plain = {"width": 1, "index_count": 0, "skew": False, "strided": False}
    shown = sorted((k, v) for k, v in shape.items() if v != plain.get(k))
    return ", ".join(k if v is True else f"{k} {v:,}" for k, v in shown)


def get_processor_name() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else None
    return model[1] if model else platform.processor() or platform.machine()


class Table:
    def __init__(self, benchmark: Benchmark, shapes: str) -> None:
        self.benchmark, self.shapes = benchmark, shapes
        self.rows: list[Row] = []
        self.devices = [selector for selector in benchmark.contexts if selector != "host"]
        self.titles = [*COLUMNS, *self.devices]

    def describe_machine(self) -> str:
        devices = [f"{name} is {ctx.device.name}" for name, ctx in self.benchmark.contexts.items()]
        found = [
            name
            for name in ("ragged", "torch", "numpy", "pyarrow", "trl")
            if any(importlib.metadata.distributions(name=name))
        ]
        versions = ", ".join(f"{name} {importlib.metadata.version(name)}" for name in found)
        hardware = (
            f"{self.benchmark.threads} threads of {get_processor_name()}: {'; '.join(devices)}"
        )
        return f"{self.shapes}, in milliseconds, on {hardware}. {versions}."

    def format_cells(self, row: Row) -> list[str]:
        ours, limit = row.timings.ours, row.get_speedup("host", row.copy_limit)
        return [
            row.name,
            format_milliseconds(row.timings.peers.get("original")),
            f"{row.peer[0]} {format_milliseconds(row.peer[1])}",
            format_milliseconds(row.copy_limit),
            format_milliseconds(ours.get("host")),
            format_ratio(row.get_speedup("host")),
            f"{limit:.0%}" if limit else "-",
            row.goal,
            *(format_milliseconds(ours.get(selector)) for selector in self.devices),
        ]

    def format_line(self, cells: list[str]) -> str:
        widths = [COLUMNS.get(title, max(len(title), 11)) for title in self.titles]
        rest = (cell.rjust(width) for cell, width in zip(cells[1:], widths[1:], strict=True))
        return " ".join([cells[0].ljust(widths[0]), *rest])

    def format_heading(self) -> str:
        return f"{self.describe_machine()}\n\n{self.format_line(self.titles)}"

    def add_row(self, row: Row, every_peer: bool) -> str:
        self.rows.append(row)
        details = list(row.timings.notes)
        if every_peer:
            details += [
                describe_shape(row.shape),
                *(f"{k} {format_milliseconds(v)}" for k, v in row.timings.peers.items()),
            ]
        return "\n    ".join([self.format_line(self.format_cells(row)), *details])

    def format_summary(self) -> str:
        rows, lines = self.rows, []
        if "host" in self.benchmark.contexts:
            originals = (
                r.get_speedup("host", r.timings.peers["original"])
                for r in rows
                if "original" in r.timings.peers
            )
            misses = [
                f"{r.name} ({format_ratio(r.get_speedup('host'))})" for r in rows if r.goal != "met"
            ]
            lines += [
                "- Host against the fastest peers, in geometric mean: "
                f"{format_mean(r.get_speedup('host') for r in rows)} workloads.",
                f"- Host against the originals: {format_mean(originals)}.",
                f"- Short of the goal on the host: {', '.join(misses) or 'none'}.",
            ]
        for device in self.devices:
            large = [r for r in rows if r.traffic >= LARGE_TRAFFIC and device in r.timings.ours]
            slowdowns = (r.get_speedup("host", r.timings.ours[device]) for r in large)
            lines.append(
                f"- {device} against the fastest peers: "
                f"{format_mean(r.get_speedup(device) for r in rows)}. "
                f"Its time over the host's, on 8 MB of traffic or more: {format_mean(slowdowns)}."
            )
        return "\n".join(lines)

    def format_markdown(self) -> str:
        titles = [self.titles[0], "shape", *self.titles[1:]]
        lines = [titles, ["---", "---", *["---:"] * (len(titles) - 2)]]
        lines += [
            [f"`{r.name}`", describe_shape(r.shape), *self.format_cells(r)[1:]] for r in self.rows
        ]
        return "\n".join(f"| {' | '.join(line)} |" for line in lines)

    def to_json(self) -> dict[str, Any]:
        workloads = [dataclasses.asdict(row) | {"goal": row.goal} for row in self.rows]
        return {"machine": self.describe_machine(), "unit": "seconds", "workloads": workloads}


def find_output_problem(page: Path | None, chart: str | None, json: str | None) -> str | None:
    """Why the results could not be saved, checked before the run starts."""
    if (page or chart) and not importlib.util.find_spec("matplotlib"):
        return "the chart needs matplotlib: pip install matplotlib"
    for path in (Path(name) for name in (chart, json) if name):
        if not path.parent.is_dir():
            return f"there is no directory {path.parent} for {path.name}"
    if page and not (
        page.is_file() and END in page.read_text(encoding="utf-8").partition(BEGIN)[2]
    ):
        return f"{page} must be a page that contains {BEGIN} and then {END}"
    return None


def draw_chart(table: Table, path: Path) -> None:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    contexts = table.benchmark.contexts
    first = next(iter(contexts))
    rows = sorted(table.rows, key=lambda row: row.get_speedup(first) or 0)
    figure = Figure(figsize=(8, 1.6 + 0.23 * len(rows)), layout="constrained")
    axes = figure.subplots()
    for i, selector in enumerate(contexts):
        points = [(ratio, y) for y, row in enumerate(rows) if (ratio := row.get_speedup(selector))]
        ratios, positions = [p[0] for p in points], [p[1] for p in points]
        if selector == first:
            axes.barh(positions, [r - 1 for r in ratios], left=1, label=selector)
        else:
            axes.plot(ratios, positions, "o", color=f"C{i}", markersize=4, label=selector)
    limits = [row.peer[1] / row.copy_limit for row in rows]
    axes.set_xscale("log", base=2)
    left, right = axes.get_xlim()
    axes.plot(limits, range(len(rows)), "|", color="black", markersize=9, label="copy limit")
    axes.set_xlim(min(left, 0.8), right * 1.2)
    axes.set_ylim(-0.7, len(rows) - 0.3)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.xaxis.set_major_formatter("{x:.4g}x")
    axes.set_yticks(range(len(rows)), [row.name for row in rows], fontsize=9)
    axes.set_xlabel(f"Speed against the fastest peer, on {table.benchmark.threads} threads")
    axes.grid(axis="x", alpha=0.3)
    axes.set_axisbelow(True)
    figure.legend(loc="outside upper center", ncols=len(contexts) + 1, frameon=False)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "ragged"}):
        figure.savefig(path, metadata={"Date": None} if path.suffix == ".svg" else None)


def write_page(table: Table, page: Path) -> None:
    chart = page.with_suffix(".svg")
    draw_chart(table, chart)
    before, _, rest = page.read_text(encoding="utf-8").partition(BEGIN)
    parts = [
        table.describe_machine(),
        table.format_summary(),
        f"![Speed against the fastest peer]({chart.name})",
        table.format_markdown(),
    ]
    body = "\n\n".join([BEGIN, *parts, END])
    page.write_text(before + body + rest.partition(END)[2], encoding="utf-8")
