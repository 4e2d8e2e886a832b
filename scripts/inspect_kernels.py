#!/usr/bin/env python3
"""Compiles OpenCL programs for AMD, NVIDIA and SPIR with no GPU, and checks the generated code.

    inspect_kernels.py [--streaming] FILE [BUILD_OPTION...]

prints each kernel's registers, AMD scratch memory and global access widths. With - as FILE, it
checks every program in the output of list_kernels.c on standard input. The compilers are LLVM
and ptxas, not the vendors' OpenCL compilers, and the access counts are static.
"""

import argparse
import collections
import itertools
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
MAX_STREAMING_REGISTERS = 64
STREAMING_ACCESS_BYTES = 16

# The macros that the OpenCL back end defines for a typical GPU.
DEVICE_OPTIONS = ["-DGROUP_SIZE=256", "-DRG_FP64=1", "-DRG_EXACT_DIVIDE=1", "-DRG_LOOPS_LIMITED=0"]
# A build option makes conditions constant on purpose. libclc's target triple has another vendor.
# Clang reports a __local variable that one work-item writes as sometimes uninitialised.
COMMON_FLAGS = [
    *("-x", "cl", "-cl-std=CL1.2", "-S", "-o", "-", f"-I{ROOT}", "-Wall", "-Werror"),
    *("-Wno-constant-logical-operand", "-Wno-linker-warnings", "-Wno-unused-function"),
    "-Wno-sometimes-uninitialized",
]
TARGET_FLAGS = {
    "amd": ["-target", "amdgcn-amd-amdhsa", "-mcpu=gfx906", "-nogpulib"],
    "nvidia": [
        *("-target", "nvptx64-nvidia-nvcl", "-march=sm_70"),
        *("-Xclang", "-target-feature", "-Xclang", "+ptx63"),
    ],
    "spir64": ["-target", "spir64"],
    "spir": ["-target", "spir"],
}
LIBCLC_NAMES = {"amd": "amdgcn--amdhsa", "nvidia": "nvptx64--nvidiacl"}


@dataclass(frozen=True)
class Program:
    path: str
    options: tuple[str, ...]
    is_gpu: bool


class CompileError(Exception):
    """A compiler exited with a non-zero status."""


@dataclass
class KernelReport:
    name: str
    register_count: int
    scratch_bytes: int
    load_counts: collections.Counter[int]  # by access width in bytes
    store_counts: collections.Counter[int]

    def __str__(self) -> str:
        loads, stores = (
            " ".join(f"{counts[width]}x{width}B" for width in sorted(counts, reverse=True))
            for counts in (self.load_counts, self.store_counts)
        )
        return (
            f"{self.name}: {self.register_count} registers, AMD scratch {self.scratch_bytes} B;"
            f" loads {loads or 'none'}; stores {stores or 'none'}"
        )


def run_compiler(command: list[str]) -> str:
    process = subprocess.run(command, capture_output=True, text=True, check=False)
    if process.returncode != 0:
        raise CompileError(f"{' '.join(command)}\n{process.stderr}")
    return process.stdout + process.stderr


def compile_program(program: Program, target: str) -> str:
    """Assembly for a GPU program on a GPU target; otherwise unoptimised LLVM IR."""
    defined = {option.split("=")[0] for option in program.options}
    defaults = [f"-DRG_GPU_PROGRAM={program.is_gpu:d}", *DEVICE_OPTIONS]
    options = [option for option in defaults if option.split("=")[0] not in defined]
    if program.is_gpu and target in LIBCLC_NAMES:
        library = f"/usr/lib/clc/{LIBCLC_NAMES[target]}.bc"
        options += ["-O3", "-Xclang", "-mlink-builtin-bitcode", "-Xclang", library]
    else:
        options += ["-O0", "-emit-llvm"]
    path = str(ROOT / program.path)
    return run_compiler(
        ["clang-15", *COMMON_FLAGS, *TARGET_FLAGS[target], *options, *program.options, path]
    )


def count_accesses(ptx: str, instruction: str) -> collections.Counter[int]:
    accesses = re.findall(rf"\b{instruction}\.global(?:\.nc)?(?:\.v(\d))?\.[a-z](\d+)", ptx)
    return collections.Counter(int(length or 1) * int(bits) // 8 for length, bits in accesses)


def find_integer(pattern: str, text: str) -> int:
    match = re.search(pattern, text, re.DOTALL | re.MULTILINE)
    if not match:
        raise CompileError(f"the compiler's output does not match {pattern!r}")
    return int(match[1])


def inspect_program(program: Program) -> list[KernelReport]:
    """Compiles for every target, and reports on the kernels of a GPU program."""
    assembly = {target: compile_program(program, target) for target in TARGET_FLAGS}
    if not program.is_gpu:
        return []
    with tempfile.TemporaryDirectory() as directory:
        ptx_path = Path(directory, "program.ptx")
        ptx_path.write_text(assembly["nvidia"])
        usage = run_compiler(["ptxas", "-v", "-arch=sm_90", str(ptx_path), "-o", f"{ptx_path}.o"])
    kernels = re.findall(r"\.entry (\w+)\((.*?)^\}", assembly["nvidia"], re.DOTALL | re.MULTILINE)
    if not kernels:
        raise CompileError(f"{program.path} defines no kernel")
    return [
        KernelReport(
            name,
            find_integer(rf"entry function '{name}'.*?Used (\d+) registers", usage),
            find_integer(rf"^{name}:.*?ScratchSize: (\d+)", assembly["amd"]),
            count_accesses(body, "ld"),
            count_accesses(body, "st"),
        )
        for name, body in kernels
    ]


def find_violations(report: KernelReport, is_streaming: bool) -> list[str]:
    violations = []
    if report.scratch_bytes > 0:
        violations.append(f"uses {report.scratch_bytes} bytes of AMD scratch; the limit is 0")
    if is_streaming and report.register_count > MAX_STREAMING_REGISTERS:
        violations.append(
            f"uses {report.register_count} registers; the limit is {MAX_STREAMING_REGISTERS}"
        )
    if is_streaming and STREAMING_ACCESS_BYTES not in report.load_counts + report.store_counts:
        violations.append(f"has no {STREAMING_ACCESS_BYTES}-byte global access")
    return [f"{report.name} {violation}" for violation in violations]


def read_programs(lines: Iterable[str]) -> dict[Program, dict[str, bool]]:
    """Each program that list_kernels.c describes, with its kernels and their streaming flags."""
    programs: dict[Program, dict[str, bool]] = collections.defaultdict(dict)
    for name, kind, source, category, *options in map(str.split, lines):
        choices = [
            [f"-D{option}={value}" for value in values.split(",")]
            for option, values in (text.split("=") for text in options)
        ]
        for definitions in itertools.product(*choices):
            for is_gpu in {"cpu": [False], "gpu": [True], "element": [False, True]}[kind]:
                programs[Program(source, definitions, is_gpu)][name] = category == "streaming"
    return programs


def check_program(program: Program, kernels: dict[str, bool]) -> list[str]:
    """The errors of one program. `kernels` maps each entry point to its streaming flag."""
    try:
        reports = {report.name: report for report in inspect_program(program)}
    except CompileError as error:
        return [str(error)]
    errors = []
    for name, is_streaming in kernels.items() if program.is_gpu else ():
        if name in reports:
            errors += find_violations(reports[name], is_streaming)
        else:
            errors.append(f"{name} is not defined")
    return [f"{program.path} {' '.join(program.options)}: {error}" for error in errors]


def check_listed_programs(lines: Iterable[str], job_count: int) -> list[str]:
    programs = read_programs(lines)
    gpu_count = sum(program.is_gpu for program in programs)
    print(f"Compiling {gpu_count} GPU and {len(programs) - gpu_count} CPU programs", flush=True)
    with ThreadPoolExecutor(job_count) as pool:
        results = pool.map(check_program, programs, programs.values())
    return list(itertools.chain(*results)) if programs else ["no kernel is listed"]


def inspect_file(path: str, options: list[str], is_streaming: bool) -> list[str]:
    try:
        reports = inspect_program(Program(str(Path(path).resolve()), tuple(options), True))
    except CompileError as error:
        return [str(error)]
    print(*reports, sep="\n", flush=True)
    return [error for report in reports for error in find_violations(report, is_streaming)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--streaming", action="store_true", help="apply the streaming limits")
    parser.add_argument("--jobs", type=int, default=1, help="programs to compile at once")
    parser.add_argument("file")
    parser.add_argument("options", nargs=argparse.REMAINDER)
    arguments = parser.parse_args()
    if arguments.file == "-":
        errors = check_listed_programs(sys.stdin, arguments.jobs)
    else:
        errors = inspect_file(arguments.file, arguments.options, arguments.streaming)
    sys.exit("\n".join(f"error: {error}" for error in errors) or None)


if __name__ == "__main__":
    main()
