import doctest
import inspect
import re
import subprocess
import sys
from pathlib import Path

import pytest

import rpslab

ROOT = Path(__file__).parents[1]
WITH_EXAMPLES = [name for name in rpslab.__all__ if ">>>" in (getattr(rpslab, name).__doc__ or "")]


def test_every_public_name_is_defined_at_its_home():
    assert {name: getattr(rpslab, name).__module__ for name in rpslab.__all__} == rpslab._HOMES


@pytest.mark.parametrize("name", WITH_EXAMPLES)
def test_the_example_in_a_docstring_gives_what_it_shows(name):
    if name == "Explorer":
        pytest.importorskip("ipywidgets", reason="the explorer needs the lab extra")
    public = getattr(rpslab, name)
    names = dict(vars(inspect.getmodule(public)))
    example = doctest.DocTestParser().get_doctest(public.__doc__, names, name, None, None)
    assert doctest.DocTestRunner().run(example).failed == 0


@pytest.mark.parametrize("name", rpslab.__all__)
def test_a_docstring_names_every_argument_and_has_an_example(name):
    public = getattr(rpslab, name)
    assert name in WITH_EXAMPLES
    if name != "Seen" and not (
        isinstance(public, type) and issubclass(public, Exception)
    ):  # nobody makes these
        arguments = inspect.signature(public).parameters.values()
        named = [p.name for p in arguments if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)]
        assert [argument for argument in named if not re.search(rf"\b{argument}\b", public.__doc__)] == []


def test_the_manual_needs_one_import():
    pages = [ROOT / "README.md", *(ROOT / "docs").rglob("*.md"), *(ROOT / "docs").rglob("*.py")]
    text = "\n".join(page.read_text(encoding="utf-8") for page in pages)
    text = re.sub(r"(?ms)^## Defining an exhibit$.*?^## ", "", text)  # that is about the library's own source
    assert not re.findall(r"(?m)^(?:from rpslab|import rpslab\.).*", text)
    assert set(re.findall(r"(?<![\w./])rpslab\.(\w+)", text)) <= set(rpslab.__all__) | {"NAME"}


@pytest.mark.slow
def test_tables_need_no_extra_and_no_plotting():
    program = (
        "import sys, rpslab; rpslab.table(rpslab.simulate('nash'), 'table_s1'); "
        "print({'ipywidgets', 'distributed', 'matplotlib'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "set()"
