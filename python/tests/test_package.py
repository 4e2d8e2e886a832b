"""The installed distribution."""

import importlib.metadata
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
import ragged


@pytest.fixture
def distribution():
    if not Path(ragged.__file__).is_relative_to(sysconfig.get_path("platlib")):
        pytest.skip("ragged was not installed by pip")
    return importlib.metadata.distribution("libragged")


def test_the_distribution_has_the_library_version(distribution):
    assert distribution.version == ragged.__version__


@pytest.mark.usefixtures("distribution")
@pytest.mark.parametrize(
    "command", [[Path(sysconfig.get_path("scripts"), "ragged")], [sys.executable, "-m", "ragged"]]
)
def test_pip_installs_the_tool(command):
    output = subprocess.check_output([*command, "--version"], text=True, timeout=60)
    assert output == f"ragged {ragged.__version__}\n"
    assert subprocess.run([*command, "no-such-command"], timeout=60).returncode == 2
