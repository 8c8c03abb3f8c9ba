"""Where a formula starts and ends, and which dollar signs are only money."""

import re

MAX_LENGTH = 4000
CLOSERS = {r"\(": r"\)", r"\[": r"\]", "$$": "$$"}

# Escapes are matched whole, so that \\] and \$ close nothing.
_DELIMITER = re.compile(r"\\.|\$\$")
_DISPLAY_OPENER = re.compile(r"`+[^`]*`*|(\\\[|(?<![^\s:])\$\$(?!\$))|\\.|\$+")
_DOLLARS = re.compile(
    r"(?<![A-Za-z0-9])\$((?:\\.|[^$\\`\n])++)\$"
    r"(?=(?:th|st|nd|rd|s)\b|(?![A-Za-z0-9{]))"  # $n$th is maths, and $HOME/$USER is not.
)
_OPEN_DOLLAR = re.compile(r"\$(?![\s\d])[^$`\n\\]*+\\[A-Za-z][^$`\n]*+\Z")
_LATEX = re.compile(r"\\[A-Za-z]|[\^_]")
_AMOUNT = re.compile(r"[-<.]*\d")
_WORD_OR_LOOSE_END = re.compile(r"\s[A-Za-z]{2,}\b|[-+*/=<>(\[,:;~–—_\"]\Z")


def closer_end(text: str, start: int, end: int, opener: str) -> int | None:
    """Where the delimiter that closes `opener` ends."""
    for found in _DELIMITER.finditer(text, start, end):
        if found[0] == CLOSERS[opener]:
            return found.end()
    return None


def open_display(line: str, start: int) -> str | None:
    """The delimiter of a display formula that `line` opens, outside code, and does not close."""
    while found := _DISPLAY_OPENER.search(line, start):
        end = closer_end(line, found.end(), len(line), found[1]) if found[1] else found.end()
        if end is None:
            return found[1]
        start = end
    return None


def formula_at(text: str, start: int, end: int) -> tuple[str, bool] | None:
    """The formula that starts at `start`, with its delimiters, and whether to convert it."""
    opener, limit = text[start : start + 2], min(end, start + MAX_LENGTH)
    if opener in CLOSERS:
        if close := closer_end(text, start + 2, limit, opener):
            return text[start:close], not _is_prose(text[start:close])
        starts_line = start == 0 or text[start - 1] == "\n"
        is_maths = opener != "$$" or starts_line or _LATEX.search(text, start, limit)
        return text[start:limit] if is_maths else opener, False
    if (found := _DOLLARS.match(text, start, limit)) and _is_maths(found[1]):
        return found[0], True
    if found := _OPEN_DOLLAR.match(text, start, limit):
        return found[0], False
    return None


def _is_prose(source: str) -> bool:
    r"""Whether this is rather Markdown's way to write [1] or [sic], or a price guide's $$."""
    body = source[2:-2]
    if source.startswith("$$"):
        return not _LATEX.search(body) and bool(re.match(r"[,.;)$]|\s+(and|or|to)\s", body))
    return source.startswith(r"\[") and bool(re.fullmatch(r"[A-Za-z]{3}[A-Za-z ]*|\d+", body))


def _is_maths(body: str) -> bool:
    """Whether the text between two dollar signs is a formula, rather than a price and more."""
    padded = body[0].isspace()
    if padded != body[-1].isspace():
        return False
    if _LATEX.search(body.rstrip("_")):
        return True
    if padded:
        return bool(re.search("[A-Za-z]", body)) and not _WORD_OR_LOOSE_END.search(body.rstrip())
    if _AMOUNT.match(body):
        return not _WORD_OR_LOOSE_END.search(body)
    return not re.search(r"\A[,.;)/]|[/:,]\Z|[A-Za-z]{3} [A-Za-z]{3}", body)
