"""The pieces of a formula, and the spaces and brackets that keep their meaning in a row."""

from dataclasses import dataclass, replace
from enum import Enum, auto

from rich.cells import cell_len

from ponder.tui.rendering.maths.symbols import SMALL_FRACTIONS, SUBSCRIPTS, SUPERSCRIPTS


class Unconvertible(Exception):
    """The formula is malformed, or says something that would be lost."""


class Kind(Enum):
    ORDINARY = auto()
    WORDS = auto()
    FRACTION = auto()
    ROOT = auto()
    FUNCTION = auto()
    OPERATOR = auto()
    SIGN = auto()
    RELATION = auto()
    OPENING = auto()
    CLOSING = auto()
    PUNCTUATION = auto()
    SPACE = auto()


@dataclass(frozen=True)
class Piece:
    text: str
    kind: Kind = Kind.ORDINARY
    rows: tuple[str, ...] = ()  # What to draw in place of `text` where there is room for height.
    spaced: bool = False  # The source has a space before it.
    raised: bool = False  # It ends in a superscript.


_VALUES = {Kind.ORDINARY, Kind.WORDS, Kind.FRACTION, Kind.ROOT}
_ENDS_VALUE = _VALUES | {Kind.CLOSING}
_STARTS_VALUE = _VALUES | {Kind.OPENING, Kind.FUNCTION}
_NOTHING = Piece("", Kind.SPACE)


def join(pieces: list[Piece], tight: bool = False) -> Piece:
    """The pieces side by side. Scripts are `tight`: they have no spaces around operators."""
    parts: list[Piece] = []
    for piece in _disambiguated(pieces):
        if parts and _needs_space(parts[-1], piece, tight):
            parts.append(Piece(" "))
        parts.append(piece)
    text = "".join(part.text for part in parts)
    return Piece(text, rows=_beside(parts) if any(part.rows for part in parts) else ())


def bracketed(piece: Piece) -> Piece:
    return Piece(f"({piece.text.strip()})", spaced=piece.spaced)


def as_factor(pieces: list[Piece]) -> Piece:
    """The pieces as one, in brackets unless nothing beside them could split them."""
    whole = join(pieces)
    single = len(pieces) == 1 and not set(whole.text) & set(" /+-")
    return whole if single or _is_enclosed(pieces) else bracketed(whole)


def is_product(pieces: list[Piece]) -> bool:
    """Whether the pieces are only factors, as in 2x or n(n + 1)."""
    depth = 0
    for piece in pieces:
        if depth <= 0 and piece.spaced and piece is not pieces[0]:
            return False
        depth += (piece.kind == Kind.OPENING) - (piece.kind == Kind.CLOSING)
        if depth <= 0 and piece.kind not in (Kind.ORDINARY, Kind.CLOSING, Kind.ROOT):
            return False
    return bool(pieces)


def script(text: str, mark: str) -> str:
    """`text` raised if `mark` is ^, and lowered if it is _."""
    small = SUPERSCRIPTS if mark == "^" else SUBSCRIPTS
    if all(char in small for char in text):
        return "".join(small[char] for char in text)
    return f"{mark}({text})"


def _is_enclosed(pieces: list[Piece]) -> bool:
    depth = 0
    for number, piece in enumerate(pieces, 1):
        depth += (piece.kind == Kind.OPENING) - (piece.kind == Kind.CLOSING)
        if depth <= 0:
            return number == len(pieces) > 1 and len(piece.text) == 1
    return False


def _disambiguated(pieces: list[Piece]) -> list[Piece]:
    """Tell signs from operators, and bracket what would take in its neighbours."""
    # A thin space does not part two factors, but a \quad does.
    visible = [n for n, piece in enumerate(pieces) if piece != Piece(" ", Kind.SPACE)]
    result, before = list(pieces), _NOTHING
    for number, following in zip(visible, [*visible[1:], None], strict=False):
        piece = pieces[number]
        after = _NOTHING if following is None else pieces[following]
        if piece.kind == Kind.OPERATOR and before.kind not in _ENDS_VALUE:
            result[number] = replace(piece, kind=Kind.SIGN)
        elif piece.kind == Kind.FRACTION and (part := _mixed_number_part(before, piece)):
            result[number] = Piece(part)
        elif _is_ambiguous(before, piece, after):
            result[number] = bracketed(piece)
        before = piece
    return result


def _is_ambiguous(before: Piece, piece: Piece, after: Piece) -> bool:
    multiplied = after.kind in _STARTS_VALUE and not after.text.startswith(" ")
    if piece.kind == Kind.ROOT:
        return multiplied and not piece.text.endswith(")")
    return piece.kind == Kind.FRACTION and (multiplied or _binds_tightly(before))


def _binds_tightly(before: Piece) -> bool:
    if before.kind in _ENDS_VALUE:
        return not before.text.endswith(" ")
    return before.kind == Kind.FUNCTION or before.text.strip() in ("÷", "mod")


def _mixed_number_part(whole: Piece, fraction: Piece) -> str | None:
    top, _, bottom = fraction.text.partition("/")
    if all(text.isdecimal() for text in (whole.text, top, bottom)) and int(top) < int(bottom):
        return SMALL_FRACTIONS.get(fraction.text, f"{script(top, '^')}⁄{script(bottom, '_')}")
    return None


def _needs_space(left: Piece, right: Piece, tight: bool) -> bool:
    kinds = {left.kind, right.kind}
    if left.text.endswith(" ") or right.text.startswith(" "):
        return False
    if left.kind in (Kind.OPENING, Kind.SIGN) or right.kind in (Kind.CLOSING, Kind.PUNCTUATION):
        return False
    if kinds & {Kind.OPERATOR, Kind.RELATION}:
        return not tight and kinds != {Kind.RELATION}
    if left.kind == Kind.FUNCTION:
        return not (left.text.isascii() and left.text.isalpha() and right.text.startswith("("))
    if left.kind == Kind.PUNCTUATION:
        return right.spaced and not tight
    return right.spaced or right.kind == Kind.FUNCTION


def _beside(parts: list[Piece]) -> tuple[str, ...]:
    """The parts' rows side by side, each centred on the tallest."""
    height = max(len(part.rows) for part in parts)
    columns = []
    for part in parts:
        rows = part.rows or (part.text,)
        above = (height - 1) // 2 - (len(rows) - 1) // 2
        column = [""] * above + list(rows) + [""] * (height - above - len(rows))
        width = max(map(cell_len, rows))
        columns.append([row + " " * (width - cell_len(row)) for row in column])
    return tuple("".join(row) for row in zip(*columns, strict=True))
