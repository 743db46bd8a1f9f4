"""The package is laid out, and documented, as the contributors' page says."""

import ast
import re
from pathlib import Path

import jquat as jq
from tests.rules.table import CASES, MAKERS, WRAPPERS

ROOT = Path(__file__).parents[1]
LAYERS = re.findall(r"^\| `(\w+)(?:/|\.py)` \|", (ROOT / "docs/contributing.md").read_text(), re.MULTILINE)
TAKE_NO_ARRAY = {"mju.patch_mjx", "optim.least_squares", "optim.minimize", "optim.explain"}


def layers_imported(file):
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.Import | ast.ImportFrom):
            assert not getattr(node, "level", 0), f"{file} has a relative import"
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            paths = [(prefix + alias.name).split(".") for alias in node.names]
            yield from (path[1] if path[1:] else "__init__" for path in paths if path[0] == "jquat")


def test_layers_import_only_downward():
    package = ROOT / "jquat"
    for file in set(package.rglob("*.py")) - {package / "__init__.py"}:
        layer = file.relative_to(package).parts[0].removesuffix(".py")
        assert set(layers_imported(file)) <= set(LAYERS[: LAYERS.index(layer) + 1]), file


def test_nothing_imports_the_tests_and_the_experiments_import_no_benchmark():
    for folder, above in ("benchmarks", "tests"), ("experiments", "tests|benchmarks"):
        for file in (ROOT / folder).rglob("*.py"):
            assert not re.search(rf"^\s*(from|import) ({above})\b", file.read_text(), re.MULTILINE), file


def test_every_function_is_in_the_reference_with_shapes_and_an_example():
    pages = "".join(page.read_text() for page in ROOT.glob("docs/reference/*.md"))
    listed = set(re.findall(r"^::: jquat\.(\S+)$", pages, re.MULTILINE))
    for name in [*CASES, *MAKERS, *WRAPPERS]:
        module, _, function = name.rpartition(".")
        docstring = getattr(getattr(jq, module) if module else jq, function).__doc__
        assert (module or name) in listed, name
        assert ">>>" in docstring, name
        if name not in TAKE_NO_ARRAY:
            assert re.search(r"`\((\.\.\.|\*shape|[NGTmn],)", docstring), name


def test_each_experiments_page_shows_its_script():
    for script in set(ROOT.glob("experiments/*.py")) - {ROOT / "experiments/__init__.py"}:
        assert f'--8<-- "experiments/{script.name}"' in (ROOT / f"docs/experiments/{script.stem}.md").read_text()


def test_the_site_lists_every_page():
    listed = set(re.findall(r"(\S+\.md)$", (ROOT / "mkdocs.yml").read_text(), re.MULTILINE))
    assert listed == {page.relative_to(ROOT / "docs").as_posix() for page in ROOT.glob("docs/**/*.md")}


def test_what_is_outside_jaxs_promise_is_listed():
    unstable = r"jax\.(_src|core|extend|interpreters|experimental|custom_derivatives|ad_checkpoint)\b"
    listed = re.findall(r"^\| `(\w+/\w+\.py)` \| (.*?) \|", (ROOT / "docs/contributing.md").read_text(), re.MULTILINE)
    files = {file.relative_to(ROOT / "jquat").as_posix(): file.read_text() for file in ROOT.glob("jquat/**/*.py")}
    used = {name: modules for name, text in files.items() if (modules := set(re.findall(unstable, text)))}
    assert used == {name: set(re.findall(unstable, uses)) for name, uses in listed}
