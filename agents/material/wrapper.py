"""Presents a document to a model, in a tag that neither its name nor its text can close."""

import html
import re
from collections.abc import Iterator
from dataclasses import replace

import regex

from ponder.agents.material.document import Document
from ponder.agents.text.clean import printable

_BRACKET = "[<＜﹤]"
# The `<` of the wrapper's own tag, or of a token that ends a message in a model's chat template.
_TAG_START = regex.compile(
    rf"{_BRACKET}(?="
    r"[\s\p{Cf}]{0,20}+[/／]?[\s\p{Cf}]{0,20}+f\p{Cf}*i\p{Cf}*l\p{Cf}*e(?![\w-])"
    r"|[|｜][\w▁]{1,40}[|｜]>"
    r"|(?:start|end)_of_turn>"
    r"|/?tool_(?:call|response|result)>)",
    regex.IGNORECASE,
)
# Java's List<File> is common, and closes nothing.
_TYPE_ARGUMENT = regex.compile(r"(?<=\w)<File[>,\[]")


_WRAPPED = regex.compile(
    r'^<file name="([^"]*)" location="(line|page|slide|sheet)s? (\d+)[-\d]*"( numbered)?>'
    r"\n(.*?)\n</file>",
    regex.MULTILINE | regex.DOTALL,
)
_ANY_FILE = re.compile(r'(^<file name="([^"]*)"[^>\n]*>\n.*?\n</file>)', re.MULTILINE | re.DOTALL)
_PAGE_HEADING = regex.compile(r"^\[(?:page|slide|sheet) \d+\]\n", regex.MULTILINE)
_LINE_NUMBER = regex.compile(r"^\d+│", regex.MULTILINE)


def wrap(document: Document, first_line: int | None = None) -> str:
    """A passage with its place. It stands as it is, but for a `<` that could end the wrapper.

    Given the number of its `first_line`, each line gets its number.
    """
    body = _body(document, first_line).removesuffix("\n")
    place = f'location="{document.extent}"' + " numbered" * bool(first_line)
    return f'<file name="{safe_name(document.source)}" {place}>\n{body}\n</file>'


def wrap_whole(document: Document) -> str:
    return f'<file name="{safe_name(document.source)}">\n{_body(document)}\n</file>'


def unwrap(text: str) -> Iterator[Document]:
    """The passages that `wrap` has put into a text."""
    for name, unit, first, is_numbered, body in _WRAPPED.findall(text):
        body = without_line_numbers(body) if is_numbered else body
        if unit == "line":
            yield Document(html.unescape(name), body, first=int(first))
        else:
            pages = Document.from_pages(html.unescape(name), _PAGE_HEADING.split(body)[1:], unit)
            yield replace(pages, first=int(first))


def split_files(text: str) -> Iterator[tuple[str, str]]:
    """Each wrapped file or passage after its name, and the text around them after none."""
    first, *rest = _ANY_FILE.split(text)
    yield "", first
    for wrapped, name, after in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
        yield from ((html.unescape(name), wrapped), ("", after))


def without_line_numbers(text: str) -> str:
    return _LINE_NUMBER.sub("", text)


def safe_name(name: str) -> str:
    """On one line, and with nothing that could end an attribute or start a tag."""
    return html.escape(" ".join(printable(name).split()), quote=False).replace('"', "&quot;")


def _body(document: Document, first_line: int | None = None) -> str:
    if document.unit == "line":
        return _escape_tags(_numbered(document.text, first_line) if first_line else document.text)
    pages = []
    for number in range(document.first, document.last + 1):
        text = document.excerpt(number, number).text
        if first_line:
            text = _numbered(text.rstrip(), first_line if number == document.first else 1)
        pages.append(f"[{document.unit} {number}]\n{text.strip()}")
    return _escape_tags("\n\n".join(pages))


def _numbered(text: str, first: int) -> str:
    lines = enumerate(text.removesuffix("\n").split("\n"), first)
    return "\n".join(f"{number}│{line}" for number, line in lines)


def _escape_tags(text: str) -> str:
    def escaped(bracket: re.Match[str]) -> str:
        at = bracket.start()
        is_a_tag = _TAG_START.match(text, at) and not _TYPE_ARGUMENT.match(text, at)
        return "&lt;" if is_a_tag else bracket[0]

    return re.sub(_BRACKET, escaped, text)  # It scans a long text far faster than `regex` does.
