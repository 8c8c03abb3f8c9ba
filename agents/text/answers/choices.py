"""Which choice of a multiple-choice question an answer picks."""

import re
from collections.abc import Mapping
from string import ascii_uppercase

from ponder.agents.text.answers.latex import as_plain_text
from ponder.agents.text.answers.words import is_same_text

_LABEL = re.compile(r"(?<!\S)(?:\(([A-Za-z])\)|([A-Z])[.):]|([a-z])\))\s*")
_LETTER_AND_TEXT = re.compile(
    r"""(?:option |choice )?["(\[]?([a-z])(?:[".):\]]+|\Z| (?=[-–—(]))(.*)""", re.I | re.DOTALL
)


def choices_in(question: str) -> dict[str, str]:
    """Return the last list such as "(A) trout (B) otter" in a question, by capital letter."""
    lists: list[list[re.Match[str]]] = []
    for label in _LABEL.finditer(question):
        letter = (label[1] or label[2] or label[3]).upper()
        # The "B." of "(A) John B. Watson" is in another style, and is no label of that list.
        alike = [each for each in lists if each[0].lastindex == label.lastindex][-1:]
        if alike and ascii_uppercase[len(alike[0]) :].startswith(letter):
            alike[0].append(label)
        elif letter == "A":
            lists.append([label])
    labels = next((each for each in reversed(lists) if len(each) > 1), [])
    ends = [*(label.start() for label in labels[1:]), len(question)]
    return {
        letter: question[label.end() : end].partition("\n")[0].strip(" ,;")
        for letter, label, end in zip(ascii_uppercase, labels, ends, strict=False)
    }


def letters_picked(answer: str, choices: Mapping[str, str]) -> set[str]:
    """Read "B", "(B) otter" or "otter". Two choices may have the same text.

    The set is empty if the answer says anything more, or could mean either of two choices.
    """
    answer = as_plain_text(answer).rstrip(".")
    texts = {letter: as_plain_text(text).rstrip(".") for letter, text in choices.items()}
    if labelled := _LETTER_AND_TEXT.fullmatch(answer):
        letter, rest = labelled[1].upper(), labelled[2].strip(" }")
        is_offered = letter in (texts or ascii_uppercase[:10])
        if is_offered and (not rest or is_same_text(rest, texts.get(letter, ""))):
            is_anothers_text = any(texts[each] == answer for each in texts if each != letter)
            return set() if is_anothers_text else {letter}
    exact = {letter for letter, text in texts.items() if text == answer}
    alike = {letter for letter, text in texts.items() if is_same_text(answer, text)}
    return exact or (alike if len(alike) == 1 else set())
