"""Times every operation beside NumPy and PyTorch on seeded random shapes, and ranks the samples.

The operations run round-robin until the time limit. Each printed sample is a command line that
runs it again. RAGGED_ISA=avx2 sweeps another instruction set. A wrong result makes the exit
status 1.
"""

import argparse
import dataclasses
import itertools
import json
import math
import statistics
import sys
import time
from collections import defaultdict
from pathlib import Path
from typing import Any

import measure
import numpy as np
from cases import OPERATIONS, Data, Shape
from measure import format_milliseconds

RANGES = {
    "elements": (100, 10_000_000, "in the largest array"),
    "width": (1, 4096, "of a row"),
    "length": (1, 4096, "of the longest sequence"),
}
CHOICES: dict[str, list[float]] = {
    "itemsize": [1, 2, 4, 8],
    "density": [0.01, 0.1, 0.25, 0.5, 0.9, 0.99],
    "skew": [0, 1],
    "strided": [0, 0, 0, 1],
}


@dataclasses.dataclass
class Sample:
    operation: str
    shape: dict[str, Any]
    device: str
    seconds: float
    peer: str
    peer_seconds: float

    @property
    def ratio(self) -> float:
        return self.peer_seconds / self.seconds

    def __str__(self) -> str:
        return (
            f"{self.ratio:7.2f}x {format_milliseconds(self.seconds):>9} "
            f"{format_milliseconds(self.peer_seconds):>9} "
            f"{self.peer:<22} {format_command(self.operation, self.shape)} --device {self.device}"
        )


def format_command(operation: str, shape: dict[str, Any]) -> str:
    options = (
        f"--{k} {v if isinstance(v, float) else int(v)}"
        for k, v in sorted(shape.items())
        if k != "index_count"
    )
    return " ".join([operation, *options])


def parse_range(text: str) -> tuple[int, int]:
    low, _, high = text.partition(":")
    bounds = int(float(low)), int(float(high or low))
    if not 1 <= bounds[0] <= bounds[1]:
        raise argparse.ArgumentTypeError(f"{text!r} must be N or LOW:HIGH, with 1 <= LOW <= HIGH")
    return bounds


def parse_fraction(text: str) -> float:
    if not 0.01 <= float(text) <= 1:
        raise argparse.ArgumentTypeError(f"{text!r} must be from 0.01 to 1")
    return float(text)


def draw_shape(args: argparse.Namespace, rng: np.random.Generator) -> Shape:
    """Sizes are log-uniform. Scalars are common, so a quarter get the narrowest rows."""
    fields: dict[str, Any] = {}
    for name in RANGES:
        low, high = getattr(args, name)
        fields[name] = round(math.exp(rng.uniform(math.log(low), math.log(high))))
    narrowest = rng.random() < 0.25
    fields["width"] = min(args.width[0] if narrowest else fields["width"], fields["elements"])
    for name, choices in CHOICES.items():
        choice = choices[rng.integers(len(choices))]
        fields[name] = choice if getattr(args, name) is None else getattr(args, name)
    return Shape(**fields)


def print_summary(samples: list[Sample], worst: int) -> None:
    print(
        f"\nThe worst samples\n{'ratio':>8} "
        f"{'ours ms':>9} {'peer ms':>9} {'fastest peer':<22} sample"
    )
    for sample in samples[:worst]:
        print(sample)
    ratios = defaultdict(list)
    for sample in samples:
        ratios[f"{sample.operation} on {sample.device}"].append(sample.ratio)
    print(f"\n{'operation':<38} {'count':>5} {'slower':>6} {'worst':>8} {'mean':>8}")
    for name, own in ratios.items():
        slower, mean = sum(ratio < 1 for ratio in own), statistics.geometric_mean(own)
        print(f"{name:<38} {len(own):>5} {slower:>6} {own[0]:>7.2f}x {mean:>7.2f}x")
    print(
        f"\n{len(samples)} samples, "
        f"{sum(sample.ratio < 1 for sample in samples)} slower than a peer; "
        f"geometric mean {statistics.geometric_mean(sample.ratio for sample in samples):.2f}x."
    )


def parse_arguments() -> tuple[argparse.Namespace, list[str]]:
    parser = argparse.ArgumentParser(description=__doc__)
    measure.add_options(parser, "host")
    parser.add_argument("--seconds", type=float, default=60, help="time limit (default: 60)")
    parser.add_argument(
        "--rounds", type=int, help="or stop after so many samples of each operation"
    )
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--worst", type=int, default=40, help="samples to print (default: 40)")
    for name, (low, high, about) in RANGES.items():
        parser.add_argument(
            f"--{name}",
            type=parse_range,
            default=(low, high),
            metavar="LOW[:HIGH]",
            help=f"{about} (default: {low}:{high})",
        )
    parser.add_argument("--itemsize", type=int, choices=CHOICES["itemsize"])
    parser.add_argument("--density", type=parse_fraction, help="the fraction of true mask elements")
    parser.add_argument("--skew", type=int, choices=(0, 1), help="of lengths and indices")
    parser.add_argument("--strided", type=int, choices=(0, 1))
    args = parser.parse_args()
    # A whole name means that operation alone, so that a printed sample runs nothing else.
    parts = [name for name in args.names if name not in OPERATIONS]
    matched = (
        measure.filter_names(parser, parts, list(OPERATIONS)) if parts or not args.names else []
    )
    return args, [name for name in OPERATIONS if name in matched or name in args.names]


def main() -> int:
    args, names = parse_arguments()
    if args.list:
        print("\n".join(names))
        return 0
    benchmark = measure.create_benchmark(args.device or ["host"], args.threads, 0.01)
    rng = np.random.default_rng(args.seed)
    deadline = time.monotonic() + args.seconds
    samples: list[Sample] = []
    seen: set[str] = set()
    wrong = False
    for _ in range(args.rounds) if args.rounds else itertools.count():
        before = len(seen)
        for name in (names[i] for i in rng.permutation(len(names))):
            if not args.rounds and time.monotonic() > deadline:
                break
            data = Data(draw_shape(args, rng), args.seed)
            case = OPERATIONS[name](data)
            if format_command(name, data.used) in seen:
                continue
            seen.add(format_command(name, data.used))
            timings = measure.measure_case(benchmark, case)
            wrong |= timings.wrong
            for note in timings.notes:
                if note.startswith("ragged"):
                    print(f"{format_command(name, data.used)}: {note}", flush=True)
            peer = min(timings.peers.items(), key=lambda item: item[1])
            samples += [Sample(name, data.used, *ours, *peer) for ours in timings.ours.items()]
        if len(seen) == before:
            break

    samples.sort(key=lambda sample: sample.ratio)
    if samples:
        print_summary(samples, args.worst)
    if args.json:
        rows = [dataclasses.asdict(sample) | {"ratio": sample.ratio} for sample in samples]
        Path(args.json).write_text(json.dumps(rows, indent=1) + "\n", encoding="utf-8")
    return int(wrong)


if __name__ == "__main__":
    sys.exit(main())
