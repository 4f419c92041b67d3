"""What an exhibit tells its readers."""

from rpslab.exhibits import cycles, exploitability, patterns, responses
from rpslab.report.exhibit import Definition, Picture, Table, Text
from rpslab.report.text import unescape

#: The definitions of individual play that the library gives, by name.
INDIVIDUAL_TABLES, INDIVIDUAL_FIGURES = (
    {
        each.name: each
        for topic in (responses, patterns, cycles, exploitability)
        for each in vars(topic).values()
        if isinstance(each, Definition) and each.listed is kind
    }
    for kind in (Table, Picture)
)


def paragraphs(definition, *arguments):
    """Raises `Unsupported` if the exhibit is left out."""
    parts = definition.parts(*arguments)
    return [unescape(part.markdown) for part in parts if isinstance(part, Text) and part.markdown]


def said(definition, *arguments):
    return "\n".join(paragraphs(definition, *arguments))


def words(exhibit):
    """The prose of an exhibit that is already made."""
    return " ".join(unescape(part.markdown) for part in exhibit.parts if isinstance(part, Text))
