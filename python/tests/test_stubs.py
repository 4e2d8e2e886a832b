"""The type stubs against the extension."""

import os
from pathlib import Path

import pytest
import ragged
from support import run_script


def test_stubs_match_the_extension(tmp_path, monkeypatch):
    pytest.importorskip("mypy")
    env = {**os.environ, "PYTHONPATH": str(Path(ragged.__file__).parents[1].absolute())}
    config = Path(__file__).parents[2] / "pyproject.toml"
    monkeypatch.chdir(tmp_path)
    Path("allowlist").write_text(r"ragged\.(torch|_torch_ops)\b.*")  # They are Python source.
    # stubtest compares a stub with the module of the same name, so each file in _stubs gets a
    # module that forwards to the extension.
    source = f"""
        import pathlib, sys, types
        import mypy.stubtest, ragged
        for path in pathlib.Path(ragged.__file__).parent.glob("_stubs/*.pyi"):
            name = ("ragged._stubs." + path.stem).removesuffix(".__init__")
            sys.modules[name] = types.ModuleType(name)
            sys.modules[name].__getattr__ = lambda attribute: getattr(ragged._ragged, attribute)
        sys.modules["torch"] = None
        sys.stdout = sys.stderr
        arguments = ["--concise", "--allowlist=allowlist", "--mypy-config-file={config}", "ragged"]
        sys.exit(mypy.stubtest.test_stubs(mypy.stubtest.parse_options(arguments)))
    """
    run_script(source, env)
