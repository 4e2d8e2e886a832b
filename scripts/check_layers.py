#!/usr/bin/env python3
"""Checks that every #include points down the layers of docs/architecture.md, with no cycle."""

import graphlib
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

# From the top. Components of one layer may include each other in one direction only.
LAYERS = [
    ["src/cli", "python", "examples", "bench"],
    ["src/selftest"],
    ["src/ops"],
    ["src/primitives"],
    ["src/runtime"],
    ["src/backend"],
    ["cl/cpu", "cl/gpu", "cl/element"],
    ["src/layout", "src/seqlens"],
    ["src/base"],
    ["cl/common"],
    ["include/ragged"],
]
DEPTHS = {component: depth for depth, layer in enumerate(LAYERS) for component in layer}
BACKEND_DIRECTORIES = ("src/backend/host/", "src/backend/opencl/")
SOURCE_DIRECTORIES = ["bench", "cl", "examples", "include", "python", "src"]
SEARCH_PATH = ["include", "src", "."]


def find_component(path: str) -> str | None:
    return next((component for component in DEPTHS if path.startswith(component + "/")), None)


def read_includes(root: Path, path: Path) -> Iterator[str]:
    """The project's files that `path` includes, relative to `root`."""
    for name in re.findall(r'^\s*#\s*include\s*["<](.+?)[">]', path.read_text("utf-8"), re.M):
        candidates = [path.parent / name, *(root / directory / name for directory in SEARCH_PATH)]
        if included := next((file for file in candidates if file.is_file()), None):
            yield Path(os.path.relpath(included, root)).as_posix()


def check_include(source: str, included: str) -> str | None:
    """The rule that the include breaks, if any."""
    upper, lower = find_component(source), find_component(included)
    if upper is None or lower is None:
        return "one of them is in no layer"
    if DEPTHS[lower] < DEPTHS[upper]:
        return f"{lower} is above {upper}"
    if DEPTHS[upper] == 0 and 0 < DEPTHS[lower] < len(LAYERS) - 1:
        return f"{upper} may use only the public API"
    for directory in BACKEND_DIRECTORIES:
        if included.startswith(directory) and upper != "src/backend":
            return f"{directory} is private to src/backend"
    return None


def check_cycles(graph: dict[str, set[str]]) -> Iterator[str]:
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        yield "include cycle: " + " -> ".join(reversed(error.args[1]))


def check_tree(root: Path) -> Iterator[str]:
    file_graph = {
        path.relative_to(root).as_posix(): set(read_includes(root, path))
        for directory in SOURCE_DIRECTORIES
        for path in sorted((root / directory).rglob("*"))
        if path.suffix in (".c", ".h", ".cl")
    }
    component_graph: dict[str, set[str]] = {component: set() for component in DEPTHS}
    for source, includes in file_graph.items():
        upper = find_component(source)
        if upper is None:
            yield f"{source} is in no layer"
            continue
        for included in sorted(includes):
            if violation := check_include(source, included):
                yield f"{source} includes {included}: {violation}"
            elif (lower := find_component(included)) and lower != upper:
                component_graph[upper].add(lower)
    yield from check_cycles(file_graph)
    yield from check_cycles(component_graph)


if __name__ == "__main__":
    sys.exit("\n".join(check_tree(Path(sys.argv[1]) if sys.argv[1:] else ROOT)) or None)
