"""The `rpslab` command in this process, which saves the second that a new one takes to start."""

from click.testing import CliRunner

from rpslab.cli.main import main
from rpslab.paths import CHECKOUT

#: The manual's example of a user's model.
MY_MODEL_FILE = CHECKOUT / "docs" / "examples" / "my_model.py"
MY_MODEL = f"{MY_MODEL_FILE}:model"


def invoke(*words):
    """A traceback is never the right answer, so an exception fails the test."""
    return CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)


def succeed(*words):
    result = invoke(*words)
    assert result.exit_code == 0, result.output
    return result
