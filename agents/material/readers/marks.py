"""How every reader writes what plain text has no form for."""

import re
from collections import Counter
from collections.abc import Iterable

from ponder.agents.text.clean import one_line
from ponder.agents.text.format import listed

# Unicode keeps these for a program's own use, so they pass through a library and are in no text.
RAISED, LOWERED, LEVEL, NEW_PAGE = "\ufdd0", "\ufdd1", "\ufdd2", "\ufdd3"

_SHIFTED = re.compile(f"([{RAISED}{LOWERED}])([^{RAISED}{LOWERED}{LEVEL}]*){LEVEL}")
_NOT_READ = re.compile(r"\[not read: ([^\]\n,]{1,60})[^\]\n]{0,999}\]")


def aside(kind: str, text: str) -> str:
    """Text that stands beside the main text, such as a comment or a footer."""
    text = " ".join(text.split()).replace("[", "(").replace("]", ")")
    return f"[{kind}: {text}]" if text else ""


def not_read(what: str, name: str | None = None) -> str:
    return aside("not read", f"{what}, {name}" if name and name.strip() else what)


def not_read_notices(text: str, source: str) -> list[str]:
    counts = Counter(_NOT_READ.findall(text))
    kinds = [f"{what} ({count:,})" if count > 1 else what for what, count in counts.items()]
    return [f"Not read in {one_line(source)}: {listed(kinds)}."] if kinds else []


def has_text(text: str) -> bool:
    """Whether there is more to it than marks for what was not read."""
    return bool(_NOT_READ.sub("", text).strip())


def tick_box(is_ticked: bool) -> str:
    return "☒" if is_ticked else "☐"


def list_marker(style: str, number: int) -> str:
    """`style` is one of anydoc's, such as "decimal" or "upper_roman"."""
    label = str(number)
    if style.endswith("alpha") and 0 < number < 100:
        label = chr(ord("a") + (number - 1) % 26) * ((number + 25) // 26)
    elif style.endswith("roman") and 0 < number < 100:
        tens = ["", "x", "xx", "xxx", "xl", "l", "lx", "lxx", "lxxx", "xc"][number // 10]
        label = tens + ["", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"][number % 10]
    return "-" if style == "bullet" else f"{label.upper() if 'upper' in style else label}."


def table_row(cells: Iterable[str]) -> str:
    """Nothing if all the cells are blank."""
    texts = [" ".join(cell.split()).replace("|", r"\|") for cell in cells]
    while texts and not texts[-1]:
        texts.pop()
    return f"| {' | '.join(texts)} |" if texts else ""


def table(rows: Iterable[Iterable[str]]) -> str:
    return "\n".join(filter(None, map(table_row, rows)))


def with_shifts_written(text: str) -> str:
    """Write what is between `RAISED` or `LOWERED` and `LEVEL` as in 10^6, 101_2, H2O and 3rd."""
    for shift in (RAISED, LOWERED):  # An editor may split one exponent into several runs.
        text = re.sub(
            f"{shift}[^{LEVEL}{shift}]*(?:{LEVEL}{shift}[^{LEVEL}{shift}]*)+", _joined, text
        )
    return re.sub(f"[{RAISED}{LOWERED}{LEVEL}]", "", _SHIFTED.sub(_written, text))


def _joined(runs: re.Match[str]) -> str:
    return runs[0].replace(LEVEL + runs[0][0], "")


def _written(shifted: re.Match[str]) -> str:
    is_raised, text = shifted[1] == RAISED, shifted[2].strip()
    follows_a_digit = shifted.string[shifted.start() - 1 : shifted.start()].isdigit()
    is_an_ending = follows_a_digit and text.isalpha() and len(text) > 1
    if is_an_ending or not (is_raised or follows_a_digit) or not any(map(str.isalnum, text)):
        return shifted[2]
    if is_raised and (note := re.fullmatch(r"\[\^?(.+)\]", text)):
        return shifted[2].replace(text, f"[^{note[1]}]")
    bracketed = text if re.fullmatch(r"[-−+]?[\w.,]+", text) else f"({text})"
    return shifted[2].replace(text, ("^" if is_raised else "_") + bracketed)
