"""Makes outside text fit to store and to show."""

import re
import unicodedata

_SURROGATE = re.compile("[\ud800-\udfff]")
_TERMINAL_COMMAND = re.compile(
    r"\x1b\[[0-?]*[ -/]*[@-~]"  # colours and cursor moves
    r"|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)"  # titles, links and the clipboard
    r"|[\x00-\x08\x0b-\x1f\x7f-\x9f]"
    r"|[\u202a-\u202e\u2066-\u2069]"  # changes of direction, which disguise what follows
    r"|[\ufffe\uffff]"  # no characters, which make an SVG unreadable
)


def decode(data: bytes, errors: str = "strict") -> str:
    """UTF-8, or UTF-16 where a byte order mark says so, as Windows tools write it."""
    return data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig", errors)


def with_plain_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def well_formed(text: str) -> str:
    """Replace lone surrogates, which no encoder accepts."""
    if not _SURROGATE.search(text):
        return text
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def without_accents(text: str) -> str:
    """Decomposed, and less the marks that Latin letters take."""
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))


def printable(text: str) -> str:
    """Drop all that a terminal would obey. Outside text passes here on its way to one."""
    return _TERMINAL_COMMAND.sub("", well_formed(text))


def both_ends(text: str, limit: int, lost: int = 0) -> str:
    """About `limit` characters of it. `lost` counts any that its middle has lost already."""
    if len(text) <= limit:
        return text
    half = max(limit // 2, 1)
    gap = f"({len(text) + lost - 2 * half:,} characters are left out here)"
    return f"{text[:half]}\n{gap}\n{text[-half:]}"


def one_line(text: str, limit: int = 200) -> str:
    """The start of `text` as one printable line of at most `limit` characters."""
    line = " ".join(printable(text.strip()[: limit * 4]).split())
    return line if len(line) <= limit else line[: limit - 1].rstrip() + "…"


def partial_match_at(text: str, sought: str) -> int:
    """The index from which a streamed text may yet become `sought`, or else its length."""
    at = text.find(sought[0], max(len(text) - len(sought), 0))
    while at >= 0 and not sought.startswith(text[at:]):
        at = text.find(sought[0], at + 1)
    return at if at >= 0 else len(text)
