"""The package is laid out, and documented, as the contributors' page says."""

import re
from pathlib import Path

import jquat as jq
from tests.rules.table import CASES, MAKERS, WRAPPERS

ROOT = Path(__file__).parents[1]
LAYERS = ["_base", "_arguments", "_rotation", "_tangent", "_motion", "_estimate"]


def test_layers_import_only_downward():
    for level, layer in enumerate(LAYERS):
        for file in (ROOT / "jquat" / layer).glob("*.py"):
            imported = set(re.findall(r"^\s*(?:from|import) jquat\.?(\w*)", file.read_text(), re.MULTILINE))
            assert imported <= set(LAYERS[: level + 1]), file


def test_every_function_is_in_the_reference_with_shapes_and_an_example():
    pages = "".join(page.read_text() for page in ROOT.glob("docs/reference/*.md"))
    listed = set(re.findall(r"^::: jquat\.(\S+)$", pages, re.MULTILINE))
    for name in [*CASES, *MAKERS, *WRAPPERS]:
        module, _, function = name.rpartition(".")
        docstring = getattr(getattr(jq, module) if module else jq, function).__doc__
        assert (module or name) in listed, name
        assert ">>>" in docstring, name
        assert re.search(r"`\((\.\.\.|\*shape|N,)", docstring), name
