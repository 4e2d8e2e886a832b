"""Times libragged beside PyTorch, NumPy, Arrow and the copy limit.

Every result is checked before it is timed, and a wrong one of ours makes the exit status 1.
"""

import argparse
import dataclasses
import json
import sys
from pathlib import Path

import gpu
import measure
import numpy as np
import report
from cases import WORKLOADS, Data, Shape

ROUNDS = 3  # implementations alternate, so that a burst of system load does not affect one alone
QUICK_DIVISOR = 256


def perturb_shape(shape: Shape, rng: np.random.Generator) -> Shape:
    """Each size, and the odds of a true element, changed by a factor of up to 1.5."""

    def perturb_size(size: int) -> int:
        return round(size * 1.5 ** rng.uniform(-1, 1)) if size > 1 else size

    width = perturb_size(shape.width)
    odds = shape.density / (1 - shape.density) * 1.5 ** rng.uniform(-1, 1)
    return dataclasses.replace(
        shape,
        elements=max(width, perturb_size(shape.elements) // width * width),
        width=width,
        length=perturb_size(shape.length),
        index_count=perturb_size(shape.index_count),
        density=round(odds / (1 + odds), 3),
    )


def choose_shape(name: str, args: argparse.Namespace) -> Shape:
    shape = WORKLOADS[name].shape
    if args.fresh is not None:
        shape = perturb_shape(shape, np.random.default_rng([args.fresh, *name.encode()]))
    if not args.quick:
        return shape
    return dataclasses.replace(
        shape,
        elements=max(shape.width, shape.elements // QUICK_DIVISOR),
        index_count=-(-shape.index_count // QUICK_DIVISOR),
    )


def measure_workload(
    benchmark: measure.Benchmark, name: str, args: argparse.Namespace
) -> report.Row:
    data = Data(choose_shape(name, args), args.fresh or 0)
    case = WORKLOADS[name].build(data)
    timings = measure.measure_case(benchmark, case)
    limit = measure.measure_copy_limit(benchmark, case.traffic)
    for _ in range(1, 1 if args.quick else ROUNDS):
        timings = measure.measure_case(benchmark, case, timings)
        limit = min(limit, measure.measure_copy_limit(benchmark, case.traffic))
    return report.Row(name, data.used, case.traffic, limit, timings)


def create_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__)
    measure.add_options(parser, "the host and every working OpenCL device; with --gpu, opencl:gpu")
    parser.add_argument(
        "--gpu", action="store_true", help="one device beside PyTorch CUDA, with no CPU peers"
    )
    parser.add_argument(
        "--torch-device", default="cuda", help="for --gpu (default: cuda; cpu for a dry run)"
    )
    parser.add_argument("--fresh", type=int, metavar="SEED", help="draw other shapes from a seed")
    parser.add_argument("--quick", action="store_true", help="small inputs, for a dry run")
    parser.add_argument("--peers", action="store_true", help="print every peer, slow TRL included")
    parser.add_argument("--chart", metavar="FILE", help="draw the ratios (needs matplotlib)")
    parser.add_argument(
        "--docs",
        metavar="PAGE",
        type=Path,
        help="write the table into that page, such as docs/performance.md, and the chart beside it",
    )
    return parser


def main() -> int:
    parser = create_parser()
    args = parser.parse_args()
    names = measure.filter_names(parser, args.names, list(WORKLOADS))
    if args.list:
        print("\n".join(names))
        return 0
    if args.gpu and (
        args.docs or args.chart or args.peers or args.threads or len(args.device or []) > 1
    ):
        parser.error("--gpu takes one --device, and no --docs, --chart, --peers or --threads")
    if problem := report.find_output_problem(args.docs, args.chart, args.json):
        parser.error(problem)

    duration = 0.002 if args.quick else 0.1
    title = "The listed shapes" if args.fresh is None else f"Fresh shapes from seed {args.fresh}"
    title += ", reduced for a dry run" if args.quick else ""
    if args.gpu:
        selector = args.device[0] if args.device else "opencl:gpu"
        settings = gpu.Settings(selector, args.torch_device, duration, args.fresh or 0)
        shapes = {name: choose_shape(name, args) for name in names if not WORKLOADS[name].host_only}
        return gpu.run_table(settings, shapes, title, args.json)

    benchmark = measure.create_benchmark(args.device, args.threads, duration)
    benchmark.slow_peers = args.peers
    table = report.Table(benchmark, title)
    print(table.format_heading(), flush=True)
    for name in names:
        print(table.add_row(measure_workload(benchmark, name, args), args.peers), flush=True)
    print(f"\n{table.format_summary()}")

    if args.json:
        Path(args.json).write_text(json.dumps(table.to_json(), indent=1) + "\n", encoding="utf-8")
    if args.chart:
        report.draw_chart(table, Path(args.chart))
    if args.docs:
        report.write_page(table, args.docs)
    return int(any(row.timings.wrong for row in table.rows))


if __name__ == "__main__":
    sys.exit(main())
