"""Runs the `ragged` tool, a C program that the package carries."""

import os
import sys
from pathlib import Path


def main() -> None:
    os.execv(Path(__file__).with_name("ragged-tool"), ["ragged", *sys.argv[1:]])


if __name__ == "__main__":
    main()
