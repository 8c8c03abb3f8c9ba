"""Rich Text Format."""

import re

import regex

from ponder.agents.material.readers import check_characters
from ponder.agents.material.readers.blocks import document_text, parse
from ponder.agents.material.readers.marks import LEVEL, LOWERED, RAISED, not_read

# A shift, or the hiding of text, lasts until its group ends, or a control word undoes it.
_SHIFTED = regex.compile(
    rb"(?<!\\)\\(super|sub|v|up[1-9]\d*+|dn[1-9]\d*+)(?![a-z0]) ?"
    rb"((?:[^{}\\]|\\(?!nosupersub|plain|par\b|v0|up0|dn0|super|sub).)*+)",
    regex.DOTALL,
)
_ASIDE = regex.compile(
    rb"(?<!\\)\{(?:\\\*)?\\(header|footer|annotation)[lrf]?\b((?:[^{}\\]++|\\.|\{(?2)\})*+)\}",
    regex.DOTALL,
)


def read(data: bytes) -> list[str]:
    plain = re.sub(rb"\\[\\{}]", b"", data)
    if plain.count(b"{") > plain.count(b"}") and rb"\bin" not in plain:
        raise ValueError("It is cut short, which anydoc would not say.")
    check_characters(plain.count(b" ") * 2)  # A quick lower bound: its size is mostly pictures.
    return [document_text(parse(_ASIDE.sub(_as_text, _SHIFTED.sub(_marked, data)), "rtf"))]


def _marked(shifted: regex.Match[bytes]) -> bytes:
    if shifted[1] == b"v":
        return not_read("hidden text").encode() if shifted[2].strip() else b""
    start = RAISED if shifted[1].startswith((b"super", b"up")) else LOWERED
    return rb"{\uc0\u%d }%s{\uc0\u%d }" % (ord(start), shifted[2], ord(LEVEL))


def _as_text(aside: regex.Match[bytes]) -> bytes:
    text = regex.sub(rb"\\pard?\b", b" ", aside[2])
    if aside[1] == b"annotation":
        return b"{ [comment:%s]}" % text
    return rb"{[%s:%s]\par}" % (aside[1], text)
