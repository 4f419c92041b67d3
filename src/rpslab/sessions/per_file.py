"""What a study file says of some of its files, which it names in full or with wildcards."""

from collections.abc import Callable, Iterable
from fnmatch import fnmatchcase
from pathlib import PurePosixPath

from rpslab.errors import InputError
from rpslab.sessions.reading import Reading
from rpslab.sessions.study_file import FileSettings, StudyFile
from rpslab.words import did_you_mean


def file_finder(names: Iterable[str]) -> Callable[[str], list[str]]:
    """A function that gives those of `names` which a pattern matches, with or without their folders."""
    called: dict[str, list[str]] = {}
    for name in names:
        for each in {name, PurePosixPath(name).name}:
            called.setdefault(each, []).append(name)

    def find(pattern: str) -> list[str]:
        matches = [each for each in called if fnmatchcase(each, pattern)] if set(pattern) & set("*?[") else []
        return list(dict.fromkeys(name for each in (pattern, *matches) for name in called.get(each, ())))

    return find


def settings_by_file(names: list[str], plan: StudyFile, reading: Reading) -> dict[str, FileSettings]:
    settings, find = dict.fromkeys(names, FileSettings()), file_finder(names)
    for pattern, stated in plan.per_file.items():
        if not (named := find(pattern)):
            raise InputError(
                f"{reading.study}: `per_file` names {pattern!r}, which is not one of the study's files."
                f"{did_you_mean(pattern, names)} Correct or remove it."
            )
        given = {key: value for key, value in stated if value is not None}
        for name in named:
            levels = (settings[name].levels or {}) | (stated.levels or {})
            settings[name] = settings[name].model_copy(update=given | {"levels": levels})
    return settings
