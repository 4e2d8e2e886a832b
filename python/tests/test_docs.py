"""The manual and the docstrings: their examples run, and they cover every public call."""

import inspect
import re
from pathlib import Path

import pytest
import ragged

ROOT = Path(__file__).parents[2]
EXAMPLES = [
    pytest.param(source, id=page.name)
    for page in sorted([*ROOT.glob("README.md"), *ROOT.glob("docs/*.md")])
    for source in re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)
]


@pytest.mark.parametrize("source", EXAMPLES)
def test_example_runs(source):
    for module in re.findall(
        r"^(?:import|from) (datasets|pyarrow|pyopencl|torch|transformers)\b", source, re.M
    ):
        pytest.importorskip(module)
    exec(source, {})


MANUAL = "\n".join(page.read_text("utf-8") for page in ROOT.glob("docs/*.md"))
# Their meaning is the same in every call, and the package's docstring gives it.
COMMON_PARAMETERS = {"self", "ctx", "out"}


def list_public_callables(owner, prefix):
    """(qualified name, object) of the functions, classes and methods in a module or a class."""
    for name in vars(owner):
        value = getattr(owner, name)
        if name.startswith("_") or not callable(value):
            continue
        if not isinstance(value, type) or not issubclass(value, tuple):
            yield f"{prefix}.{name}", value
        if isinstance(value, type):
            yield from list_public_callables(value, f"{prefix}.{name}")


CALLABLES = {
    name: value
    for module in (ragged, ragged.layout, ragged.seqlens)
    for name, value in list_public_callables(module, module.__name__)
}


def list_parameters(value):
    """Classes that cannot be instantiated have no signature."""
    if isinstance(value, type) and not value.__text_signature__:
        return []
    return [name for name in inspect.signature(value).parameters if name not in COMMON_PARAMETERS]


def contains_word(text, word):
    return re.search(rf"\b{word}\b", text) is not None


def assert_none_missing(names):
    assert not names, "missing: " + " ".join(names)


def test_the_manual_has_every_c_function():
    headers = "".join(path.read_text("utf-8") for path in ROOT.glob("include/ragged/*.h"))
    names = re.findall(r"^RG_(?:VIEW_)?API [^(;]*\b(rg_\w+)\(", headers, re.M)
    assert {"rg_take", "rg_vector", "rg_opencl_wrap"} <= set(names)
    assert_none_missing([name for name in names if not contains_word(MANUAL, name)])


def test_the_manual_has_every_python_signature():
    assert {"ragged.take", "ragged.Context.wrap", "ragged.layout.coalesce"} <= set(CALLABLES)

    def is_documented(name, value):
        short_name = name.rpartition(".")[2]
        if isinstance(value, type) and not value.__text_signature__:
            return contains_word(MANUAL, short_name)
        signatures = re.findall(rf"\b{short_name}\(((?:[^()]|\([^()]*\))*)\)", MANUAL)
        return any(
            all(contains_word(signature, parameter) for parameter in list_parameters(value))
            for signature in signatures
        )

    assert_none_missing(
        [name for name, value in CALLABLES.items() if not is_documented(name, value)]
    )


def test_docstrings_cover_every_parameter():
    assert_none_missing([name for name, value in CALLABLES.items() if not value.__doc__])
    missing = [
        f"{name}({parameter})"
        for name, value in CALLABLES.items()
        for parameter in list_parameters(value)
        if not contains_word(value.__doc__, parameter)
    ]
    assert_none_missing(missing)
