"""An answer that a program computed from the user's files, against its output and a second one."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from functools import partial
from itertools import product
from typing import NamedTuple

from ponder.agents.checks.check import Answer
from ponder.agents.checks.node import open_node, shown
from ponder.agents.checks.program import Program, compare_with_program, evidence_of, write_program
from ponder.agents.checks.shape import is_short
from ponder.agents.citations.lines import without_citations
from ponder.agents.errors import Failure
from ponder.agents.files.json_text import parse_json
from ponder.agents.material.tables.columns import number_in
from ponder.agents.material.tables.table import UNSURE
from ponder.agents.runtime.check_result import CheckResult
from ponder.agents.runtime.scope import Finding
from ponder.agents.runtime.turn import Turn
from ponder.agents.text.clean import one_line
from ponder.agents.text.format import listed
from ponder.agents.tools.sandbox import RUN_PYTHON, code_in, printed_and_notes

COMPUTED = "computed"

_FIGURE = re.compile(
    r"""(?<![\w.])(?P<minus>[-−][$€£]?)?
    (?P<digits>\d{1,3}(?:[ \u00a0\u202f'’]\d{3})+(?:[.,]\d+)?(?!\d)|\d+(?:[.,]\d+)*(?:e[-+]\d+)?)
    (?=(?P<unit>\ ?(?:%|per\ ?cent|(?:k|m|bn?|thousand|[mb]illion)\b))?)""",
    re.VERBOSE | re.IGNORECASE,
)
_NO_FIGURES = re.compile(r"```py.*?```|\[\d+\]|^[\s#]*\d+[.)] ", re.DOTALL | re.MULTILINE)
_FACTORS = {"%": 100, "p": 100, "k": 1e-3, "t": 1e-3, "m": 1e-6, "b": 1e-9}
_LONGEST_SHOWN = 25_000  # In characters. A longer text holds almost any figure somewhere.
_WORD = re.compile(r"[^\W\d]\w+")


class _Figure(NamedTuple):
    written: str
    readings: Sequence[str]
    factor: float
    """By which its unit may have scaled a printed value."""
    label: set[str]
    """The words between it and the figure before it."""
    line: set[str]

    def rounds(self, other: "_Figure") -> bool:
        """A fall may be given without its sign."""
        for reading, value in product(self.readings, map(float, other.readings)):
            slack = float(f"0.5e{Decimal(reading).as_tuple().exponent}") + abs(value) * 1e-12
            value = value if reading[0] == "-" else abs(value)
            if min(abs(float(reading) - value * by) for by in (1, self.factor)) <= slack:
                return True
        return False

    def shortens(self, other: "_Figure") -> bool:
        """To fewer decimals, but some."""
        is_same_sign = (self.readings[0][0] == "-") == (other.readings[0][0] == "-")
        return "." in self.readings[0] and is_same_sign and self.rounds(other)


def _programs_run(step: Turn) -> list[Finding]:
    """Those of this turn that had the user's files, and ran to their end."""
    runs = (each for each in step.scope.findings if each.output.call.name == RUN_PYTHON)
    ended = [run for run in runs if not run.has_failed and printed_and_notes(run.output.text)[0]]
    return ended if step.services.material.is_at_hand else []


def is_computed(step: Turn) -> bool:
    return any(each.output.call.name == RUN_PYTHON for each in step.scope.findings)


async def compute_first(step: Turn, model: str) -> Program | None:
    """For a model that will not call `run_python` itself. Its result is then its one finding."""
    profile = step.team.profiles[model]
    if not step.services.material.has_tables or (profile.calls_tools and not profile.terse):
        return None
    node = open_node(step, "program")
    if not (ran := await write_program(node, model, may_think=step.thinks(model))).result:
        return None
    step.scope = replace(step.scope, own_findings=[], outer_findings=[node.scope.findings])
    step.think_less(model, "off")
    return ran


async def computed(is_seconded: bool, step: Turn, answer: Answer) -> CheckResult | None:
    """Only if it `is_seconded` is the second program paid for, without which it cannot pass."""
    runs = _programs_run(step)
    output, notes = printed_and_notes("\n".join(each.output.text for each in runs))
    printed = _figures_in(output, is_output=True)
    said = _figures_of(answer)
    if not (runs and (said or is_short(answer))):
        return None
    node, scope = open_node(step, COMPUTED), step.scope
    evidence = "\n\n".join(evidence_of(_code_of(each), each.output.text) for each in runs)
    result = partial(CheckResult, check=COMPUTED, evidence=evidence)

    given = _figures_in("\n".join([step.prompt, *scope.answers]))
    results = _among(said, printed)
    if results:  # Beside its results, an answer may repeat what it was shown.
        material = step.services.material
        texts = [*notes, *(each.text for each in (*material.shown, *material.read))]
        given += _figures_in("\n".join(each for each in texts if len(each) < _LONGEST_SHOWN), True)
    if fault := _unprinted(said, printed, given) or _mislabelled(results, printed):
        return shown(node, result("failed", f"It was computed, but {fault}."))
    if doubt := _doubt_in(notes):
        return shown(node, result("unknown", f"It was computed, but {doubt}"))
    if not is_seconded:
        return shown(node, result("unknown", "It was computed by one program."))

    async def against(which: str, sample: int | None) -> CheckResult:
        other = await write_program(node, answer.model, list(dict.fromkeys(notes)), sample)
        both = partial(result, evidence=f"{evidence}\n\n{evidence_of(other.code, other.output)}")
        if not other.result:
            return both("unknown", f"It was computed, but a {which} program did not work.")
        again = printed_and_notes(other.output)[0]
        if results:
            is_same = _bears_out(again, results, printed)
        else:
            is_same = (await compare_with_program(node, other, answer)).verdict == "passed"
        if is_same:
            return both("passed", f"It was computed, and a {which} program agrees.")
        gave = f"a {which} program gave “{one_line(again, 80)}”"
        return both("failed", f"It was computed, but {gave}.")

    if not step.team.profiles[answer.model].terse:
        return shown(node, await against("second", None))
    # A small model would repeat its first program unless it is sampled, and a sample often slips.
    second = await against("second", 1)
    with suppress(Failure):
        if second.verdict != "passed" and (third := await against("third", 2)).verdict == "passed":
            return shown(node, third)
    return shown(node, second)


async def recomputed(step: Turn, answer: Answer) -> CheckResult | None:
    """For an answer about tables whose own program, if it had one, is not at hand."""
    if not (said := _figures_of(answer)):
        return None
    ran = await write_program(node := open_node(step, COMPUTED), answer.model)
    output, notes = printed_and_notes(ran.output)
    result = partial(CheckResult, check=COMPUTED, evidence=evidence_of(ran.code, ran.output))
    if doubt := _doubt_in(notes) or ("" if ran.result else "A program computed nothing."):
        return shown(node, result("unknown", doubt))
    if _bears_out(output, said, said):
        return shown(node, result("passed", "A program computed the same."))
    return shown(node, result("failed", f"A program computed “{one_line(output, 80)}”."))


def _bears_out(output: str, said: list[_Figure], first: list[_Figure]) -> bool:
    """A second program may print more than the answer gives, or less than the `first` printed."""
    again = _figures_in(output, is_output=True)
    is_less = all(any(a.rounds(b) or b.rounds(a) for b in first) for a in again)
    found = [a for a in said if any(a.rounds(b) or b.shortens(a) for b in again)]
    return bool(found) and (found == said or is_less) and not _mislabelled(said, again)


def _doubt_in(notes: Sequence[str]) -> str:
    return next((note.partition(UNSURE)[2].strip() for note in notes if UNSURE in note), "")


def _figures_of(answer: Answer) -> list[_Figure]:
    return _figures_in(_NO_FIGURES.sub(" ", without_citations(answer.text)))


def _code_of(run: Finding) -> str:
    code = parse_json(run.output.call.arguments)["code"]
    return code_in(code) or code


def _figures_in(text: str, is_output: bool = False) -> list[_Figure]:
    """In what a program prints, `3,400` and `3 400` may also be two values."""
    figures = []
    for line in text.lower().split("\n"):
        words, end = set(_WORD.findall(line)), 0
        for found in _FIGURE.finditer(line):
            label, end = set(_WORD.findall(line, end, found.start())), found.end()
            sign, unit = "-" * bool(found["minus"]), (found["unit"] or "").strip()[:1]
            whole, parts = number_in(found["digits"]), re.split("[, ]", found["digits"])
            numbers = [whole, *(map(number_in, parts) if is_output or not whole else ())]
            if readings := [sign + r for each in numbers if each for r in each.readings.values()]:
                figures.append(_Figure(found[0], readings, _FACTORS.get(unit, 1), label, words))
    return figures


def _among(figures: Sequence[_Figure], others: Sequence[_Figure]) -> list[_Figure]:
    return [each for each in figures if any(map(each.rounds, others))]


def _unprinted(said: list[_Figure], printed: list[_Figure], given: list[_Figure]) -> str | None:
    """An answer may count or rank the results."""
    ranks = [str(rank) for rank in range(1, len(printed) + 1)] if _among(said, printed) else []
    known = _among(said, printed + given)
    others = [each.written for each in said if each not in known and each.written not in ranks]
    return f"the program did not print {listed(others, 3)}" if others else None


def _mislabelled(said: list[_Figure], printed: list[_Figure]) -> str | None:
    """Figures that have changed places: each stands with another's name, and not its own."""
    counts = Counter(word for each in printed for word in each.label)
    names = {word for word, count in counts.items() if count == 1}
    moved = []
    for figure in said:
        own = [each.label & names for each in printed if figure.rounds(each)]
        if own and all(own) and figure.line & names and not figure.line & set().union(*own):
            moved.append(figure.written)
    return f"the program gave {listed(moved, 3)} for other names" if len(moved) > 1 else None
