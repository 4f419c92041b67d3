"""Citations and cross-references, which notebooks write in a form that also reads well in Jupyter."""

import re
from collections.abc import Sequence
from urllib.parse import quote

from rpslab.report.binding.chapters import BoundChapter, Medium
from rpslab.report.binding.outputs import EXHIBITS

# A user's text can pass for none of these, since its punctuation is escaped.
CITATION = re.compile(r'<cite data-cite="([\w ]+)">(.*?)</cite>', re.DOTALL)
TO_EXHIBIT = re.compile(r"(?<![\\!])\[([^\[\]]*)\]\(#([\w-]+)\)")
TO_NOTEBOOK = re.compile(r"(?<![\\!])\[([^\[\]]*)\]\(([\w-]+)\.ipynb\)")
HEADING = re.compile(r"(?m)^#+ (.*)$")
#: Anchors that the binding makes itself.
OURS = re.compile(r"rows-\d+|scorecard|every-entry|provenance")


def resolve(
    markdown: str, chapters: Sequence[BoundChapter], document: str, medium: Medium, up: str = ""
) -> str:
    """Give each link to an exhibit its label, and each link to a notebook its chapter, wherever they are.

    The text stands in `document`, or on a page from which the documents are at `up`.
    """
    placed = {chapter.name: chapter for chapter in chapters if chapter.number}
    exhibits: dict[str, tuple[str, str, BoundChapter]] = {}
    for chapter in placed.values():
        for item in chapter.of_kind(*EXHIBITS):
            exhibits[item["name"]] = entry = item["label"], item["name"], chapter
            exhibits.setdefault(item["name"].removesuffix(f"_{item['step'].data_set}"), entry)

    headings = {re.sub(r"[^\w-]", "", "-".join(each.lower().split())) for each in HEADING.findall(markdown)}

    def link(text: str, anchor: str, chapter: BoundChapter) -> str:
        if chapter.document == document and not up:
            return f"[{text}](#{anchor})"
        return f"[{text}]({up}{quote(chapter.document)}.html#{anchor})" if medium == "html" else text

    def whose(chapter: BoundChapter) -> str:
        other = "companion" if chapter.steps[0].notebook.companion else "paper"
        return "" if chapter.document == document else f" of the {other}"

    def to_notebook(text: str, name: str) -> str:
        if not (chapter := placed.get(name)):
            return text or "a part that this report leaves out"
        label = link(f"{'c' if text else 'C'}hapter\u00a0{chapter.number}", f"chapter-{name}", chapter)
        return f"{text} ({label}{whose(chapter)})" if text else label + whose(chapter)

    def to_exhibit(match: re.Match[str]) -> str:
        text, name = match.groups()
        if name.startswith("chapter-"):
            chapter = placed.get(name.removeprefix("chapter-"))
            return (
                link(text, name, chapter)
                if text and chapter
                else to_notebook(text, name.removeprefix("chapter-"))
            )
        if name in exhibits:
            return link(*exhibits[name]) + whose(exhibits[name][2])
        if OURS.fullmatch(name) or name in headings or re.search(rf"{{#{name}[ }}]", markdown):
            return f"[{text}]({up}{quote(document)}.html#{name})" if up else match[0]
        numbered = re.fullmatch(r"(figure|table)_(s?\d\w?)", name)
        label = f"{numbered[1].capitalize()} {numbered[2].upper()}" if numbered else ""
        return text or label or "a part that this report leaves out"

    markdown = TO_EXHIBIT.sub(to_exhibit, CITATION.sub(_citation, markdown))
    return TO_NOTEBOOK.sub(lambda match: to_notebook(match[1], match[2]), markdown)


def _citation(match: re.Match[str]) -> str:
    keys = "; ".join(f"@{key}" for key in match[1].split())
    return f"[{keys}]" if match[2].startswith("(") else keys
