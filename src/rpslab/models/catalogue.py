"""From a name to a model: a built-in one, or a user's as `file.py:name`."""

import runpy
import sys
from functools import cache
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules
from typing import Any

from rpslab.errors import InputError
from rpslab.models import rules
from rpslab.models.mistakes import naming_the_line
from rpslab.models.model import Model
from rpslab.words import did_you_mean, series

ModelName = str | Model | type[Model]


def model_names() -> list[str]:
    """The built-in models.

    >>> "ewa" in model_names()
    True
    """
    return list(_built_in())


def find_model(model: ModelName, **values: Any) -> Model:
    """The `model` of a built-in name or of `file.py:name`, with other `values` for some of its parameters.

    >>> find_model("ewa", phi=0.5)
    <model ewa, phi=0.5>
    """
    found: Any = model
    if isinstance(model, str):
        found = _built_in().get(model) or _from_file(model)
    elif isinstance(model, type) and issubclass(model, Model):
        found = model()
    elif isinstance(model, Model) and model is not _built_in().get(model.name):
        found = model.afresh()
    if not isinstance(found, Model):
        raise InputError(f"A model is a name or an rpslab.Model, not {model!r}.")
    return found.with_values(**values) if values else found


@cache
def _built_in() -> dict[str, Model]:
    models = [import_module(f"{rules.__name__}.{file.name}").model for file in iter_modules(rules.__path__)]
    return {model.name: model for model in sorted(models, key=lambda model: model.name)}


def _from_file(text: str) -> Model:
    where, _, name = (f"{text}:model" if text.endswith(".py") else text).rpartition(":")
    if not where.endswith(".py"):
        raise InputError(
            f"There is no model {text!r}.{did_you_mean(text, _built_in())} Choose from {', '.join(_built_in())}, "
            "or give your own as file.py:name."
        )
    file = Path(where).expanduser()
    if not file.is_file():
        raise InputError(f"{file}: there is no such file.")
    folder = str(file.absolute().parent)
    sys.path.insert(0, folder)  # as for a script, so that it can import its neighbours
    try:
        with naming_the_line(str(file), 1):
            defined = runpy.run_path(str(file))
    finally:
        sys.path.remove(folder)
    models = {
        key: value
        for key, value in defined.items()
        if isinstance(value, Model)
        or (isinstance(value, type) and issubclass(value, Model) and value is not Model)
    }
    if name not in models:
        has = f"It has {series(models)}." if models else "Define one as a subclass of rpslab.Model."
        raise InputError(f"{file} has no model called `{name}`. {has}")
    with naming_the_line(*models[name]._place):
        return find_model(models[name])
