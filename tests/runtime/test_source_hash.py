import ast
import os
import subprocess
import sys

import pytest

from rpslab.paths import PACKAGE
from rpslab.runtime.source_hash import _modules, _read, source_hash

MODULE = "rpslab.runtime.parallel"


def test_a_checkout_with_windows_line_ends_has_the_same_hash_until_it_is_edited(tmp_path):
    for file in PACKAGE.rglob("*.py"):
        copy = tmp_path / "rpslab" / file.relative_to(PACKAGE)
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_text(file.read_text(encoding="utf-8"), encoding="utf-8", newline="\r\n")

    def hash_of_copy():
        code = f"from rpslab.runtime.source_hash import source_hash; print(source_hash({MODULE!r}))"
        environment = os.environ | {"PYTHONPATH": str(tmp_path)}
        return subprocess.check_output([sys.executable, "-c", code], env=environment, text=True).strip()

    assert hash_of_copy() == source_hash(MODULE)
    with (tmp_path / "rpslab/runtime/files.py").open("ab") as imported:
        imported.write(b"EDITED = True\r\n")
    assert hash_of_copy() != source_hash(MODULE)


@pytest.mark.slow
def test_every_import_that_pythons_parser_sees_is_followed():
    followed = 0
    for module, file in _modules().items():
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.ImportFrom):
                assert not node.level, f"{module} has a relative import"
                names = {node.module, *(f"{node.module}.{alias.name}" for alias in node.names)}
            else:
                names = {alias.name for alias in node.names} if isinstance(node, ast.Import) else set()
            own = (names & _modules().keys()) - {"rpslab"}
            assert own <= _read(module)[1], module
            followed += len(own)
    assert followed > len(_modules())
    assert "rpslab.models.rules.ewa" in _read("rpslab.models.catalogue")[1]
