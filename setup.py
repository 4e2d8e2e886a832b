"""Builds the extension. Autotools builds the library and the tool, and lists the source files.

With RAGGED_BUILD_DIR set to a configured build tree, the library there is linked in instead.
"""

import os
import re
import shlex
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.command.sdist import sdist
from setuptools.errors import ExecError

ROOT = Path(__file__).resolve().parent
TOOL_NAME = "ragged-tool"  # ragged/__main__.py runs it


def run_command(directory: Path, *command: str) -> None:
    try:
        subprocess.run(command, cwd=directory, check=True)
    except FileNotFoundError:
        raise ExecError(
            f"{command[0]} was not found. Building needs a C compiler and make, and from a "
            "git checkout also autoconf, automake, libtool and pkg-config."
        ) from None
    except subprocess.CalledProcessError as error:
        raise ExecError(f"{shlex.join(command)} failed; its messages are above") from error


def run_make(tree: Path, *arguments: str) -> None:
    options = [] if "-j" in os.environ.get("MAKEFLAGS", "") else [f"-j{os.cpu_count() or 1}"]
    if (ROOT / "PKG-INFO").exists():
        # Unpacking may change the timestamps of generated files; an archive needs no Autotools.
        options += [f"{tool}=:" for tool in ("ACLOCAL", "AUTOCONF", "AUTOHEADER", "AUTOMAKE")]
    run_command(tree, "make", *options, *arguments)


@contextmanager
def prepare_build_tree() -> Iterator[Path]:
    if build_directory := os.environ.get("RAGGED_BUILD_DIR"):
        if not (ROOT / build_directory / "config.status").exists():
            raise ExecError(
                f"RAGGED_BUILD_DIR is {build_directory!r}, where configure has not been run"
            )
        yield ROOT / build_directory
    elif (ROOT / "config.status").exists():  # Autoconf then rejects any other tree.
        yield ROOT
    else:
        with TemporaryDirectory() as scratch:
            # Through a link, since Autotools reject a source path with spaces.
            source, tree = Path(scratch, "source"), Path(scratch, "build")
            source.symlink_to(ROOT)
            tree.mkdir()
            if not (ROOT / "configure").exists():
                run_command(source, "autoreconf", "-i")
            run_command(tree, "sh", "../source/configure", "--disable-shared", "--quiet")
            yield tree


def read_link_flags(tree: Path) -> list[str]:
    """The libraries and flags that libtool recorded for the static library."""
    record = (tree / "libragged.la").read_text()
    lines = re.findall(r"^(?:inherited_linker_flags|dependency_libs)='(.*)'", record, re.MULTILINE)
    hidden = ["-Wl,--exclude-libs,ALL"] if sys.platform == "linux" else []
    return [*shlex.split(" ".join(lines)), *hidden]


def read_preprocessor_flags(tree: Path) -> list[str]:
    """The CPPFLAGS with which configure found the OpenCL headers."""
    lines = re.findall(r"^CPPFLAGS = (.*)", (tree / "Makefile").read_text(), re.MULTILINE)
    return shlex.split(" ".join(lines))


class BuildExtension(build_ext):  # type: ignore[misc]
    def build_extension(self, ext: Any) -> None:
        with prepare_build_tree() as tree:
            run_make(tree, "python-tool")
            archive = tree / ".libs" / "libragged.a"
            if not archive.exists():
                raise ExecError(f"{archive} is missing; configure without --disable-static")
            ext.extra_objects = [str(archive)]
            ext.extra_link_args = read_link_flags(tree)
            if "#define RG_HAVE_OPENCL" not in (tree / "config.h").read_text():
                ext.define_macros.append(("RAGGED_WITHOUT_OPENCL", "1"))
            ext.extra_compile_args += read_preprocessor_flags(tree)
            self.force = True
            super().build_extension(ext)
            tool = Path(self.get_ext_fullpath(ext.name)).with_name(TOOL_NAME)
            self.copy_file(str(tree / "python-ragged-tool"), str(tool))

    def copy_extensions_to_source(self) -> None:
        """Serves an editable install."""
        super().copy_extensions_to_source()
        self.copy_file(str(Path(self.build_lib, "ragged", TOOL_NAME)), str(ROOT / "python/ragged"))


class SourceArchive(sdist):  # type: ignore[misc]
    def make_release_tree(self, base_dir: str, files: list[str]) -> None:
        with prepare_build_tree() as tree:
            run_make(tree, "distdir", "distdir=python-sdist")
            self.copy_tree(str(tree / "python-sdist"), base_dir)
            run_command(tree, "rm", "-rf", "python-sdist")
        super().make_release_tree(base_dir, files)


setup(
    version=re.findall(r'RG_VERSION "(.*)"', (ROOT / "include/ragged/status.h").read_text())[0],
    ext_modules=[
        Extension(
            "ragged._ragged",
            sorted(path.relative_to(ROOT).as_posix() for path in ROOT.glob("python/ext/*.c")),
            include_dirs=["include"],
            extra_compile_args=[
                "-std=c11",
                "-g0",
                "-fvisibility=hidden",
                "-isystem",
                np.get_include(),
            ],
            py_limited_api=True,
        )
    ],
    cmdclass={"build_ext": BuildExtension, "sdist": SourceArchive},
    options={"build": {"build_base": "build-python"}, "bdist_wheel": {"py_limited_api": "cp311"}},
)
