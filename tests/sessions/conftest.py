import pandas as pd
import pytest

from rpslab.errors import InputError
from rpslab.sessions.load import load_study


@pytest.fixture
def load(tmp_path):
    """Write files, as tables, text or bytes, and load them: with a study file if `keys` are given."""

    def write_and_load(files, keys=None):
        files = files if isinstance(files, dict) else {"data.csv": files}
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            text = content.to_csv(index=False) if isinstance(content, pd.DataFrame) else content
            (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        if keys is None:
            return load_study(tmp_path / next(iter(files)))
        listed = "" if "files =" in keys else f"files = {[name for name in files if name != 'times.csv']}\n"
        (tmp_path / "study.toml").write_text(listed + keys, encoding="utf-8")
        return load_study(tmp_path / "study.toml")

    return write_and_load


@pytest.fixture(scope="module")
def plain_study(request, tmp_path_factory):
    """The test module's `TABLE` from a plain CSV file, which every other way to store it must equal."""
    file = tmp_path_factory.mktemp("plain") / "data.csv"
    file.write_bytes(request.module.TABLE.to_csv(index=False).encode())
    return load_study(file)


@pytest.fixture
def refusal(load):
    """The message with which `load` refuses."""

    def message(*args):
        with pytest.raises(InputError) as refused:
            load(*args)
        return str(refused.value)

    return message
