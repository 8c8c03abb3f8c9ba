"""Finds the words and lines of a PDF's page, from where PDFium says that each character is."""

import cmath
import ctypes
import math
import statistics
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from pypdfium2 import raw

from ponder.agents.material.readers.marks import LEVEL, LOWERED, RAISED

_LINE_END_HYPHENS = "\x02\ufffe"  # PDFium writes these for one, and drops the line break.


@dataclass(slots=True)
class Span:
    """A character, a word or a cell. Its place is on the page as turned to make it upright."""

    text: str
    left: float
    right: float
    baseline: float
    height: float


Line = list[Span]


def upright_lines(page: Any) -> tuple[list[Line], complex]:
    """The words of each line, and the factor that turns a point of the page as they were turned."""
    text = page.get_textpage()
    count = text.count_chars()
    samples = [_quarter_turns(text, at) for at in range(0, count, count // 30 + 1)]
    turns = statistics.mode(samples or [0])
    if page.get_rotation() != turns * 90:  # PDFium orders text for the page as it is displayed.
        page.set_rotation(turns * 90)
        text = page.get_textpage()
    lines = [list(_words(line)) for line in _character_lines(text, page.get_bbox())]
    return list(filter(None, lines)), (-1j) ** turns


def _quarter_turns(text: Any, index: int) -> int:
    matrix = raw.FS_MATRIX()
    raw.FPDFText_GetMatrix(text, index, matrix)
    return round(cmath.phase(complex(matrix.a, matrix.b)) / (math.pi / 2)) % 4


def _character_lines(text: Any, shown: Sequence[float]) -> Iterator[Line]:
    """PDFium's own line breaks are not kept, as it also puts them around an exponent."""
    handle, box, x, y = text.raw, raw.FS_RECTF(), ctypes.c_double(), ctypes.c_double()
    x0, y0, x1, y1 = shown
    line: Line = []
    last, gap, turns = None, "\n", 0
    for index in range(text.count_chars()):
        character = chr(min(raw.FPDFText_GetUnicode(handle, index), 0x10FFFF))
        if character.isspace():
            gap = character if gap != "\n" else gap
            continue
        if gap == "\n":
            turns = _quarter_turns(handle, index)
        raw.FPDFText_GetLooseCharBox(handle, index, box)
        if box.right < x0 or box.top < y0 or box.left > x1 or box.bottom > y1:
            continue  # It is off the page, or cropped away.
        raw.FPDFText_GetCharOrigin(handle, index, x, y)
        if turns:
            turn = (-1j) ** turns
            a, b = complex(box.left, box.bottom) * turn, complex(box.right, box.top) * turn
            baseline = (complex(x.value, y.value) * turn).imag
            left, right = sorted((a.real, b.real))
            new = Span(character, left, right, baseline, abs(a.imag - b.imag))
        else:
            new = Span(character, box.left, box.right, y.value, box.top - box.bottom)
        if last is not None:
            height = max(new.height, last.height)
            if abs(new.baseline - last.baseline) > height * 0.65:
                yield line
                line = []
            elif gap and (gap != "\n" or abs(new.left - last.right) > height * 0.15):
                line.append(Span(" ", 0, 0, 0, 0))
        if character in _LINE_END_HYPHENS:
            new.text = "-"
        line.append(last := new)
        gap = ""
    yield line


def _words(line: Line) -> Iterator[Span]:
    _mend_ligatures(line)
    main = None  # The last character that was neither raised nor lowered.
    for is_space, group in groupby(line, lambda each: each.text == " "):
        if is_space:
            continue
        characters = list(group)
        if main is None:  # A footnote starts with its mark.
            main = max(line[:6], key=lambda each: each.height)
        for each in characters:
            rise = (each.baseline - main.baseline) / (main.height or 1)
            is_near = each.left - main.right < main.height * 3
            if is_near and each.height < main.height * 1.05 and not -0.1 < rise < 0.17:
                each.text = (RAISED if rise > 0 else LOWERED) + each.text + LEVEL
            else:
                main = each
        left, right = min(each.left for each in characters), max(each.right for each in characters)
        word = "".join(each.text for each in characters)
        yield Span(word, left, right, main.baseline, main.height)


def _mend_ligatures(line: Line) -> None:
    """PDFium reverses right-to-left text by the letter, even the letters of a single glyph."""
    for _, group in groupby(line, lambda each: (each.left, each.right)):
        glyph = list(group)
        if len(glyph) > 1 and unicodedata.bidirectional(glyph[0].text) == "AL":
            letters = [each.text for each in glyph]
            # Those that it has spelt out from a presentation form, such as ﻻ, are in order.
            if "".join(letters) not in ("لا", "لأ", "لإ", "لآ", "الله"):
                for each, letter in zip(glyph, reversed(letters), strict=True):
                    each.text = letter
