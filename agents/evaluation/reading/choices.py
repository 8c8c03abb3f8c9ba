"""The choices of a question in their many shapes, and which of them an answer refers to."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from string import ascii_uppercase
from typing import Any, NamedTuple, get_args

from ponder.agents.errors import BadInput
from ponder.agents.evaluation.reading.cells import as_text, is_blank, unpacked
from ponder.agents.evaluation.reading.layout import Reference
from ponder.agents.text.clean import one_line

_LABELLED = re.compile(r"\(?([A-Za-z])(?:[):]|\.(?![A-Z]\.))\s*(.*)", re.DOTALL)
_READINGS: Mapping[Reference, str] = {
    "letter": "a letter",
    "text": "the text of a choice",
    "from-0": "a number that counts from 0",
    "from-1": "a number that counts from 1",
}


@dataclass(frozen=True)
class Choices:
    by_letter: Mapping[str, str]
    labels: Sequence[str] = ()
    """The file's own names for them, if it has any. ARC has "1" to "4" in some rows."""
    marked_right: Sequence[str] = ()
    is_a_list: bool = False
    """Whether they came as a program's list, whose places are counted from 0."""

    def letters_for(self, answer: str, reference: Reference) -> list[str]:
        letters = list(self.by_letter)
        if reference == "text":
            return self._with_the_text(answer)
        if reference == "letter":
            labels = [label.upper() for label in self.labels or letters]
            label = re.sub(r"^(?:OPTION|CHOICE)[ _]?", "", answer.upper()).strip("(). ")
            return [letters[labels.index(label)]] if label in labels else []
        if not (number := re.fullmatch(r"(\d{1,2})(?:\.0)?", answer)):
            return []
        index = int(number[1]) - (reference == "from-1")
        return [letters[index]] if 0 <= index < len(letters) else []

    def _with_the_text(self, answer: str) -> list[str]:
        texts = self.by_letter
        if exact := [letter for letter, text in texts.items() if text == answer]:
            return exact
        labelled = _LABELLED.fullmatch(answer)  # As in "B. otter".
        if labelled and texts.get(labelled[1].upper()) == labelled[2]:
            return [labelled[1].upper()]
        return [letter for letter, text in texts.items() if text.casefold() == answer.casefold()]


class Answered(NamedTuple):
    place: str
    choices: Choices
    answers: Sequence[str]


def choices_of(cells: Sequence[Any]) -> Choices | None:
    """Read one cell with all of the choices, or a cell for each. None if they are no list."""
    if len(cells) > 1:
        return _choices(cells)
    match unpacked(cells[0]):
        case {"text": list(texts), "label": list(labels)}:  # ARC, on Hugging Face.
            return _choices(texts, labels)
        case [{"text": _, "label": _}, *_] as each if all(isinstance(it, dict) for it in each):
            return _choices([it.get("text") for it in each], [it.get("label") for it in each])
        case {"choices": list(texts), "labels": list(marks)}:  # TruthfulQA, on Hugging Face.
            return _choices(texts, marks=marks)
        case dict(named) if named and all(re.fullmatch(r"[A-Za-z]|\d", str(it)) for it in named):
            if not _are_marks(list(named.values())):
                return _choices(list(named.values()), list(named))
            return _choices(list(named), marks=list(named.values()))
        case dict(scores) if scores and _are_marks(list(scores.values())):
            return _choices(list(scores), marks=list(scores.values()))
        case list(texts) if texts:
            return _choices(texts, is_a_list=True)
    return None


def _are_marks(values: list[Any]) -> bool:
    return all(value in (0, 1) for value in values)


def _choices(
    values: Sequence[Any],
    labels: Sequence[Any] = (),
    marks: Sequence[Any] = (),
    is_a_list: bool = False,
) -> Choices | None:
    texts = list(map(as_text, values))
    if any(len(each) not in (0, len(texts)) for each in (labels, marks)):
        raise BadInput("has more or fewer labels than choices.")
    while texts and is_blank(texts[-1]):  # This row has fewer choices than the file has columns.
        texts.pop()
    if len(texts) > len(ascii_uppercase):
        raise BadInput(f"has more than {len(ascii_uppercase)} choices.")
    labelled = [_LABELLED.fullmatch(text) for text in texts]  # AQuA has "A)3", "B)4".
    if (
        "".join(each[1].upper() if each else "?" for each in labelled)
        == ascii_uppercase[: len(texts)]
    ):
        texts = [each[2] for each in labelled if each]
    by_letter = dict(zip(ascii_uppercase, texts, strict=False))
    right = [letter for letter, mark in zip(by_letter, marks, strict=False) if mark]
    own_labels = [str(label) for label in labels[: len(texts)]]
    return Choices(by_letter, own_labels, right, is_a_list) if texts else None


def right_letters(
    rows: Sequence[Answered], told: Reference | None, may_guess: bool
) -> tuple[list[list[str]], str]:
    """Return the right letters of each row, and a note on how they were found.

    One row seldom shows how a file refers to its choices, so all of them are tried together.
    """
    if told is None and all(row.choices.labels and _letters(row, "letter") for row in rows):
        told = "letter"
    tried = [told] if told else list(get_args(Reference))
    readings = {reference: [_letters(row, reference) for row in rows] for reference in tried}
    fitting = {reference: letters for reference, letters in readings.items() if all(letters)}
    if not fitting:
        return _row_by_row(rows, readings), ""
    are_lists = all(row.choices.is_a_list for row in rows)
    if may_guess and are_lists and fitting.keys() == {"from-0", "from-1"}:
        del fitting["from-1"]
    (reference, letters), *others = fitting.items()
    for other, other_letters in others:
        for row, one, another in zip(rows, letters, other_letters, strict=True):
            if not set(one) & set(another):
                raise _ambiguous(row, reference, other)
    is_a_guess = told is None and reference.startswith("from")
    note = f"Each answer is read as {_READINGS[reference]}. --answer-is changes that."
    return letters, note if is_a_guess else ""


def _row_by_row(
    rows: Sequence[Answered], readings: Mapping[Reference, list[list[str]]]
) -> list[list[str]]:
    """A file that was typed may have a letter in one row and a text in the next."""
    best = max(readings, key=lambda reference: sum(map(bool, readings[reference])))
    may_mix = len(readings) > 1 and best in ("letter", "text")
    found = []
    for number, row in enumerate(rows):
        letters = readings[best][number]
        if may_mix:
            by_letter, by_text = readings["letter"][number], readings["text"][number]
            if by_letter and by_text and not set(by_letter) & set(by_text):
                raise _ambiguous(row, "letter", "text")
            letters = by_letter or by_text
        if not letters:
            expected = "one of its choices, or its letter" if may_mix else _READINGS[best]
            raise BadInput(
                f'{row.place} has the answer "{one_line(row.answers[0], 40)}", which names none of '
                f"its choices. Write it as {expected}, or say what it is with --answer-is."
            )
        found.append(letters)
    return found


def _letters(row: Answered, reference: Reference) -> list[str]:
    """Return nothing unless each of the row's answers can be read in this way."""
    each = [row.choices.letters_for(answer, reference) for answer in row.answers]
    return list(dict.fromkeys(letter for found in each for letter in found)) if all(each) else []


def _ambiguous(row: Answered, one: Reference, other: Reference) -> BadInput:
    return BadInput(
        f'{row.place} has the answer "{one_line(row.answers[0], 40)}", which is ambiguous: it may '
        f"be {_READINGS[one]}, or {_READINGS[other]}. Add --answer-is {one} or --answer-is {other}."
    )
