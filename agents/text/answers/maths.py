"""Compares two formulas, each in LaTeX or in plain text."""

import re
from collections.abc import Callable

from ponder.agents.text.answers.latex import TEXT_COMMAND, without_typesetting
from ponder.agents.text.answers.verdict import Verdict

SameMaths = Callable[[str, str], bool | None]
"""Says whether a key and an answer, both in LaTeX, are equal. None if it cannot tell."""

_FUNCTIONS = "sqrt|pi|(?:arc)?(?:sin|cos|tan)h?|cot|sec|csc|log|ln|exp"
_UNIT = re.compile(rf"(?<=[\d}})])\s*{TEXT_COMMAND.pattern}(?<!\{{[eij]\}})(?:\^\{{?-?\d\}}?)?\Z")
_COMMAND = re.compile(r"\\(?:begin|end)\{\w+\}|\\[A-Za-z]+")
_OPERATION = re.compile(r"\\[A-Za-z{]|[\^<>=+*/]|\d[a-z]\b|[\d)]!|\d ?, ?-?\d|\b[a-z] ?- ?\w\b|\A-")
# A range, a decade, a telephone number, a date, a list and "C++" would all be misread.
_NO_FORMULA = re.compile(r"[\d\s-]+|\d+0s|\d+/\d+/\d+|\[.*,.*,.*\]|.*[-+*/]")
_LONGEST = 2_000  # In characters.


def is_maths(answer: str) -> bool:
    """Whether it is a formula and nothing else. Three letters in a row may be a word."""
    formula = _UNIT.sub("", _as_latex(answer[:_LONGEST]))
    letters = _COMMAND.sub(" ", formula)
    has_words = re.search(r"[^\W\d_]{3}|(?<!\S)(?:i[fnst]|to|of|or|no|by|at|so)\b", letters)
    return (
        len(answer) <= _LONGEST
        and not (has_words or _NO_FORMULA.fullmatch(formula))
        and bool(_OPERATION.search(formula) or re.fullmatch(r"[\d.]+|[a-z]|\d\(.*\)", formula))
    )


def compare_maths(answer: str, key: str, same_maths: SameMaths) -> Verdict:
    said, wanted = _as_latex(answer), _as_latex(key)
    if not (_UNIT.search(said) and _UNIT.search(wanted)):
        said, wanted = _UNIT.sub("", said), _UNIT.sub("", wanted)
    said, wanted = (TEXT_COMMAND.sub(r"\1", each) for each in (said, wanted))
    if "=" not in wanted and "," not in said:
        said = re.split(r"(?<![<>!])=", said)[-1]
    if said.replace(" ", "") == wanted.replace(" ", ""):
        return Verdict.RIGHT
    letters = set(_COMMAND.sub("", f"{said} {wanted}"))
    mixes_cases = any(each.isupper() and each.lower() in letters for each in letters)
    if mixes_cases or not (is_maths(answer) and is_maths(key)):  # math-verify takes R for r.
        return Verdict.UNDECIDED
    same = same_maths(wanted.replace("°", ""), said.replace("°", ""))
    # 60° is π/3, log may be ln, and "5!" may be an exclamation.
    is_in_other_terms = any((sign in said) != (sign in wanted) for sign in ("°", "%", "!", r"\log"))
    # math-verify takes "1, 2" for a set, but its order may be what was asked for.
    is_a_list = "," in wanted and wanted[0] not in "([\\" and "=" not in said
    if same is None or (is_a_list if same else is_in_other_terms):
        return Verdict.UNDECIDED
    return Verdict.of(same)


def _as_latex(formula: str) -> str:
    """Rewrite plain and Unicode mathematics as LaTeX."""
    text = re.sub(r"\\text\s*\{\s*(and|or)\s*\}", r" \1 ", without_typesetting(formula))
    text = re.sub(r",?\s+(?:and|or)\s+", ", ", text.rstrip(". "))
    text = re.sub(r"\b(?:np|math)\.", "", text).replace("**", "^").replace("√", " sqrt")
    text = re.sub(r"(?<!\\)sqrt ?(?:\(([^()]*)\)|(\d+|[a-z]))", r"\\sqrt{\1\2}", text)
    text = re.sub(rf"(?<![\\A-Za-z])({_FUNCTIONS})(?![a-z])", r"\\\1 ", text)
    text = re.sub(r"(?<=\d)e([-+]?\d+)\b", r"\\times 10^{\1}", text)
    text = re.sub(r"\^(?:\(([^()]*)\)|(-?\d+))", r"^{\1\2}", text)
    for sign, command in {"≤": "le", "≥": "ge", "∞": "infty", "±": "pm", "π": "pi"}.items():
        text = text.replace(sign, f"\\{command} ")
    return text.strip()
