"""A reply, rewritten so that an ordinary Markdown viewer finds the same blocks, cells and links."""

import re

from ponder.agents.text.markdown.delimiters import BEGIN
from ponder.agents.text.markdown.dialect import ADDRESS, block_parser, prepared
from ponder.agents.text.markdown.literals import literals
from ponder.agents.text.markdown.tables import LINE_BREAK

_NO_ADDRESS = rf"(?!\s*<?(?i:{ADDRESS.pattern}))"
# The character that makes a tag, an image, or a link of another scheme out of what follows it.
_OPENER = rf"<(?=[A-Za-z/!?])(?!https?://[^\s<>]*>)|!(?=\[)|\](?=\({_NO_ADDRESS})"
_INDEX = r"\[(?:[^\[\]`\n]|\[[^\[\]`\n]*+\])*+\]"
_ARGUMENTS = rf"\({_NO_ADDRESS}(?:[^()`\n]|\([^()`\n]*+\))*+\)"
_CALL = rf"(?a:(?<![\w.])[A-Za-z][\w.]*+)(?:{_INDEX})++{_ARGUMENTS}"  # d[i](y)
_MISREAD = re.compile(rf"\\.|(?P<call>{_CALL})|(?P<br>(?i:{LINE_BREAK.pattern}))|{_OPENER}")
_MARGIN = r"(?:[ \t>]|[-+*] |\d{1,9}[.)] )*+"
_DEFINITION = re.compile(
    rf"""(?m)^({_MARGIN}\[[^\[\]]+\])(?=:{_NO_ADDRESS}\s*+\S++(?:[ \t]*$|\s+["'(]))"""
)


def as_portable(reply: str) -> str:
    """Outside code, what a viewer would take for a tag, an image or a strange link is escaped."""
    text = prepared(reply)
    lines = text.split("\n")
    for token in reversed(block_parser().parse(text)):  # From the end, as an edit may add lines.
        start, end = token.map or (0, 0)
        if token.type in ("paragraph_open", "heading_open"):
            lines[start:end] = [_escaped("\n".join(lines[start:end]))]
        elif token.type == "tr_open":
            cells = token.meta["cells"]
            escaped = (re.sub(r"(?<!\\)\|", r"\\|", _escaped(cell, True)) for cell in cells)
            lines[start] = lines[start].replace("|".join(cells), "|".join(escaped), 1)
    return "\n".join(lines)


def fenced(code: str, language: str = "", margin: str = "") -> str:
    """A block of code. `margin` starts each line that this adds after the first."""
    fence = _backticks(code, at_least=3)
    return f"{fence}{language}\n{margin}{code}\n{margin}{fence}"


def code_span(code: str) -> str:
    ticks, padding = _backticks(code, at_least=1), " " if "`" in code else ""
    return f"{ticks}{padding}{code}{padding}{ticks}"


def _backticks(code: str, at_least: int) -> str:
    return "`" * max([at_least, *(len(run) + 1 for run in re.findall("`+", code))])


def _escaped(text: str, is_cell: bool = False) -> str:
    parts, at = [], 0
    for start, end, is_code, _ in literals(text):
        source = text[start:end]
        if not is_code and BEGIN.match(source):
            source = code_span(source) if is_cell else _environment(text, start, end)
        elif not is_code:  # In a formula a space changes nothing, where an escape would break it.
            source = re.sub(_OPENER, r"\g<0> ", source)
        parts += [_escaped_prose(text[at:start], is_cell), source]
        at = end
    return "".join([*parts, _escaped_prose(text[at:], is_cell)])


def _escaped_prose(text: str, is_cell: bool) -> str:
    """A viewer shows the very characters that were written."""

    def escape(found: re.Match[str]) -> str:
        if found["call"]:
            return code_span(found[0])
        if found[0].startswith("\\") or (found["br"] and is_cell):
            return found[0]
        return found[0].replace("<", "&lt;") if "<" in found[0] else "\\" + found[0]

    return _DEFINITION.sub(r"\1\\", _MISREAD.sub(escape, text))


def _environment(text: str, start: int, end: int) -> str:
    """As code, since without delimiters even a viewer that knows maths eats its backslashes."""
    source, before = text[start:end], text[text.rfind("\n", 0, start) + 1 : start]
    after = text[end:].partition("\n")[0].strip()
    words = re.sub(f"^{_MARGIN}", "", before)
    if "\n" not in source and (words or after):
        return code_span(source)
    margin = re.sub(r"[^\s>]", " ", before.removesuffix(words))
    new_line = f"\n{margin}"
    return new_line * bool(words) + fenced(source, "latex", margin) + new_line * bool(after)
