"""Following a page of the manual as its reader does, with the commands and the answers taken from the page."""

import re
import subprocess
import tomllib
from pathlib import Path

from bs4 import BeautifulSoup

ROOT = Path(__file__).parents[2]
STEP = re.compile(r"(?ms)^```(\w+)\n(.*?)^```|^> (.*?)\n\n")


def text_of(page):
    return (ROOT / "docs" / f"{page}.md").read_text(encoding="utf-8")


def steps(text):
    """The page's blocks as (language, content). A quotation from a report has the language `quote`."""
    return [
        (language or "quote", block or quote.replace("\n>", ""))
        for language, block, quote in STEP.findall(text)
    ]


def plain(text):
    return " ".join(text.split())


def words_of(page):
    return plain(BeautifulSoup(page.read_text(encoding="utf-8"), "html.parser").text)


def shell(commands, folder, environment):
    done = subprocess.run(
        ["bash", "-ec", commands], cwd=folder, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, f"{commands}\n{done.stderr}"
    return done.stdout


def assert_completes(draft, edited):
    """The page may fill in and add keys, but must keep what `rpslab init` found."""
    for key, value in draft.items():
        if isinstance(value, dict):
            assert_completes(value, edited[key])
        elif key != "title":
            assert value in ("?", edited[key])


INSTALL = steps(text_of("referee"))[0][1]


def follow(text, folder, environment, report_options=""):
    """Do each step in `folder`, where `environment` has had `INSTALL` run already. Returns all that was printed.

    A `text` block is part of what the commands before it print, a quotation is in the last report, and a `toml`
    block is the study file that the page named last.
    """
    printed, report = [], None
    for found, (language, block) in zip(STEP.finditer(text), steps(text), strict=True):
        if language == "sh" and block != INSTALL:
            for out in re.findall(r"rpslab report .*--out (\S+)", block):
                report = folder / out / "report.html"
            commands = re.sub(r"(?m)^rpslab report .*", rf"\g<0> {report_options}", block)
            printed.append(plain(shell(commands, folder, environment)))
        elif language == "text":
            for passage in block.split("\n...\n"):
                assert plain(passage) in printed[-1], (
                    f"the page has\n{passage}\nbut this was printed:\n{printed[-1]}"
                )
        elif language == "quote":
            assert plain(block) in words_of(report), f"{report} does not say: {block}"
        elif language == "toml":
            file = folder / re.findall(r"`(\w+\.toml)`", text[: found.start()])[-1]
            if file.exists():
                assert_completes(tomllib.loads(file.read_text(encoding="utf-8")), tomllib.loads(block))
            file.write_text(block, encoding="utf-8")
    return " ".join(printed)


def named_files(text, out):
    return re.findall(rf"`({out}/[\w/]+\.\w+)`", text)
