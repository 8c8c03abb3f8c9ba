"""Makes the rows of a file into questions, and notes all that it leaves out or interprets."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

from ponder.agents import limits
from ponder.agents.errors import BadInput
from ponder.agents.evaluation.questions import LabelledQuestion
from ponder.agents.evaluation.reading.cells import as_text, is_blank, unpacked
from ponder.agents.evaluation.reading.choices import Answered, Choices, choices_of, right_letters
from ponder.agents.evaluation.reading.columns import Columns, check_named_columns, columns_of
from ponder.agents.evaluation.reading.decimals import decimal_mark, with_decimal_point
from ponder.agents.evaluation.reading.keys import KeyReader, asserted_answers
from ponder.agents.evaluation.reading.layout import Layout
from ponder.agents.evaluation.reading.rows import SUFFIXES, Row, Table, read_table
from ponder.agents.text.format import plural

_BOOLEANS = dict.fromkeys(["true", "yes", "y", "1"], True)
_BOOLEANS |= dict.fromkeys(["false", "no", "n", "0"], False)
_NO_ANSWER = "with no answer"
_OTHER_TEST = "whose __expected is no single answer"
_PLACES_SHOWN = 3
_ENOUGH_TO_SEE_A_PATTERN = 10
_ENOUGH_TO_SEE_ITS_FORM = 2000


@dataclass
class QuestionSet:
    questions: list[LabelledQuestion]
    left_out: list[str]
    """The columns that are neither sent nor part of the key."""
    skipped: int
    notes: list[str]


def read_questions(path: Path, layout: Layout, needed: int | None = None) -> QuestionSet:
    """Read a file, or all the files of questions within a folder as one set.

    If only so many are `needed`, its start will do, unless that leaves its form in doubt.
    """
    if needed is not None and (most := needed + _ENOUGH_TO_SEE_ITS_FORM) < limits.QUESTIONS:
        table = _table(path, layout, most)
        with suppress(BadInput):
            read = _Reader(table, layout, is_whole=len(table.rows) <= most).read()
            if len(read.questions) >= needed:
                return read
    table = _table(path, layout, limits.QUESTIONS)
    try:
        if len(table.rows) > limits.QUESTIONS:
            raise BadInput(f"holds more than {limits.QUESTIONS:,} questions.")
        return _Reader(table, layout).read()
    except BadInput as error:
        raise BadInput(f"{path}: {error}") from None


def _table(path: Path, layout: Layout, most: int) -> Table:
    if not path.is_dir():
        return read_table(path, layout, most)
    whole = Table([])
    for file in sorted(path.rglob("*")):
        name = file.relative_to(path)
        is_hidden = any(part.startswith(".") for part in name.parts)
        if file.suffix.lower() in SUFFIXES and not is_hidden and len(whole.rows) <= most:
            table = read_table(file, layout, most)
            whole.rows += [Row(f"{name}, {row.place}", row.cells) for row in table.rows]
            whole.notes += table.notes
            whole.delimiter = ";" if whole.delimiter == ";" else table.delimiter
    return whole


@dataclass
class _Draft:
    """A question whose answers may still be the numbers or texts of its choices."""

    place: str
    question: LabelledQuestion
    choices: Choices | None


@dataclass
class _Reader:
    table: Table
    layout: Layout
    is_whole: bool = True
    """False if the table is only the start of its file."""
    _left_out: dict[str, None] = field(default_factory=dict)
    _skipped: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    def __post_init__(self) -> None:
        self._keys = KeyReader(self.layout)
        self._notes = list(self.table.notes)
        self._columns_of = cache(lambda names: columns_of(names, self.layout))

    def read(self) -> QuestionSet:
        if not self.table.rows:
            raise BadInput("holds no questions.")
        if not self.is_whole:
            self._notes.append(f"Only its first {len(self.table.rows):,} rows are read.")
        rows = [Row(row.place, _flattened(row.cells)) for row in self.table.rows]
        names = list(dict.fromkeys(name for row in rows for name in row.cells))
        check_named_columns(names, self.layout)
        drafts: list[_Draft] = []
        for row in rows:
            try:
                drafts += filter(None, [self._draft(row)])
            except BadInput as error:
                raise BadInput(f"{row.place} {error}") from None
        if not drafts:
            raise BadInput(
                f"has only rows {' or '.join(self._skipped)}. If the answers are in one of its "
                f"columns ({', '.join(names[:30])}), name that with --answer-column."
            )
        self._settle_choices(drafts)
        self._settle_decimals([draft for draft in drafts if draft.choices is None])
        skips = [_skip_note(why, places) for why, places in self._skipped.items()]
        return QuestionSet(
            questions=[draft.question for draft in drafts],
            left_out=list(self._left_out),
            skipped=len(rows) - len(drafts),
            notes=list(dict.fromkeys([*self._notes, *self._keys.notes, *skips])),
        )

    def _draft(self, row: Row) -> _Draft | None:
        cells, columns = row.cells, self._columns_of(tuple(row.cells))
        unused = (name for name in cells if name not in columns.used and not is_blank(cells[name]))
        self._left_out |= dict.fromkeys(unused)
        text, choices = _question_in(cells, columns)
        accepted = self._accepted(cells, columns, choices)
        vague = (
            _boolean(cells[columns.needs_clarification]) if columns.needs_clarification else None
        )
        if not accepted and vague is None:
            self._skipped[_OTHER_TEST if accepted is None else _NO_ANSWER].append(row.place)
            return None
        if not text:
            raise BadInput("has no question. Name its column with --question-column.")
        limits.check_length(text, "has a question that")
        rejected = self._keys.parted(cells[columns.also_wrong]) if columns.also_wrong else []
        by_letter = choices.by_letter if choices else {}
        question = LabelledQuestion(text, accepted or [], vague, by_letter, rejected)
        return _Draft(row.place, question, choices)

    def _accepted(
        self, cells: Mapping[str, Any], columns: Columns, choices: Choices | None
    ) -> list[str] | None:
        if columns.assertions:
            self._notes.append("Each __expected is scored as an answer, not as part of the reply.")
            return asserted_answers([cells[name] for name in columns.assertions])
        if columns.answer is None:
            return list(choices.marked_right) if choices else []
        answer = cells[columns.answer]
        if choices:
            answers = unpacked(answer)
            if as_text(answer) in choices.by_letter.values() or not isinstance(answers, list):
                answers = [answer]
            texts = [text for text in map(as_text, answers) if text]
            # Sets that keep their test answers secret have -1 in their place.
            return [] if texts == ["-1"] and "-1" not in choices.by_letter.values() else texts
        accepted = self._keys.accepted(answer, columns.answer)
        more = self._keys.parted(cells[columns.also_right]) if columns.also_right else []
        return list(dict.fromkeys([*accepted, *more]))

    def _settle_choices(self, drafts: Sequence[_Draft]) -> None:
        unsettled, rows = [], []
        for draft in drafts:
            is_marked = draft.choices and draft.question.accepted == draft.choices.marked_right
            if draft.choices and draft.question.accepted and not is_marked:
                unsettled.append(draft)
                rows.append(Answered(draft.place, draft.choices, draft.question.accepted))
        if rows:
            letters, note = right_letters(rows, self.layout.answer_is, may_guess=self.is_whole)
            self._notes += filter(None, [note])
            for draft, right in zip(unsettled, letters, strict=True):
                draft.question = replace(draft.question, accepted=right)
        keys = [" ".join(draft.question.accepted) for draft in drafts if draft.choices]
        if len(keys) >= _ENOUGH_TO_SEE_A_PATTERN and len(set(keys)) == 1:
            self._notes.append(f"The right choice is always {keys[0]}, so that guess scores 100%.")

    def _settle_decimals(self, drafts: Sequence[_Draft]) -> None:
        mark: str | None = self.layout.decimal
        if mark is None and self.table.delimiter == ";":
            mark = decimal_mark((d.place, each) for d in drafts for each in d.question.accepted)
            if mark == "comma":
                self._notes.append("An answer's comma is a decimal point. --decimal changes that.")
        for draft in drafts if mark == "comma" else ():
            accepted = list(map(with_decimal_point, draft.question.accepted))
            draft.question = replace(draft.question, accepted=accepted)


def _flattened(cells: Mapping[str, Any]) -> Mapping[str, Any]:
    """ARC's own files keep the stem and the choices together, under "question"."""
    question = cells.get("question")
    if not (isinstance(question, dict) and "stem" in question):
        return cells
    inner = {"question" if name == "stem" else name: value for name, value in question.items()}
    return {**cells, **inner}


def _question_in(cells: Mapping[str, Any], columns: Columns) -> tuple[str, Choices | None]:
    """Return the text to send, which is empty if the row has no question."""
    parts = {name: as_text(cells[name]) for name in columns.question}
    if not (parts[columns.main] if columns.main else any(parts.values())):
        return "", None
    texts = list(parts.values())
    if columns.assertions and columns.main is None and len(parts) > 1:
        texts = [f"{name}: {text}" for name, text in parts.items()]
    listed = [cells[name] for name in columns.choices]
    choices = choices_of(listed) if listed else None
    if choices:
        texts.append("\n".join(f"{letter}. {text}" for letter, text in choices.by_letter.items()))
    else:
        texts += map(as_text, listed)  # Choices that are written out as one text.
    return "\n\n".join(filter(None, texts)), choices


def _boolean(value: Any) -> bool | None:
    flag = as_text(value).lower()
    if flag and flag not in _BOOLEANS:
        raise BadInput(f'has "{flag}" for needs_clarification. Write true or false.')
    return _BOOLEANS.get(flag)


def _skip_note(why: str, places: Sequence[str]) -> str:
    shown = "; ".join(places[:_PLACES_SHOWN]) + ("; …" if len(places) > _PLACES_SHOWN else "")
    return f"Skipped {plural(len(places), 'row')} {why}: {shown}"
