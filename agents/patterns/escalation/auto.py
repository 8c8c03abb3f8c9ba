"""`confidence = "auto"`: one call in plain Markdown, whose first line decides what follows."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from ponder.agents.models.calls import Completion, Request
from ponder.agents.patterns.escalation import checks, prompts
from ponder.agents.patterns.escalation.attempts import (
    MOST_QUESTIONS,
    Attempt,
    Instructions,
    Reading,
    by_probability,
    kept_asking,
    stated,
)
from ponder.agents.patterns.escalation.first_line import (
    FirstLine,
    IsKnown,
    WithoutFirstLine,
    with_first_lines,
    without_stray_tags,
)
from ponder.agents.patterns.escalation.logprobs import (
    Tokens,
    answer_tokens,
    level_of,
    token_evidence,
    tokens_after,
)
from ponder.agents.patterns.escalation.views import PROVISIONAL
from ponder.agents.runtime.replies import ANSWER_ANYWAY
from ponder.agents.runtime.tool_loop import generate
from ponder.agents.runtime.turn import Turn
from ponder.agents.text.citations import citations_in
from ponder.agents.text.clean import one_line
from ponder.agents.text.english_match import computes

_DECISIONS = ("sure", "open", "ask", "needs access")
_TAGS_TO_THINK_ON = ("math", "logic", "programming")
_WORDS_OF_A_GREETING = 3
_MOST_FOR_PROSE = 7


@dataclass(frozen=True)
class Place:
    """Where in its ladder a tier stands."""

    earlier: Sequence[Attempt] = ()
    passes_below: int | None = None
    """The confidence below which it need not write a long answer. None if no tier is above."""
    stands_from: int | None = None
    """The confidence from which its answer is final, if that can be known beforehand."""
    holds_the_thread: bool = False


async def by_first_line(step: Turn, model: str, told: Instructions, place: Place) -> Attempt:
    """A capable model says how sure it is before it writes, and may pass or ask instead."""
    questions_left = MOST_QUESTIONS
    while True:
        may_ask = questions_left > 0 and ANSWER_ANYWAY not in step.scope.answers
        rules = prompts.first_line_rules(place.passes_below, may_ask, place.holds_the_thread)
        said, line = await _call(step, model, [*told, rules], _is_a_decision, place.stands_from)
        text = said.text.removeprefix(line.written)
        question = line.word == "ask" and (text or line.note).strip()
        if not (question and may_ask):
            break
        await step.ask(question, [ANSWER_ANYWAY])
        questions_left -= 1
    if line.word == "ask":
        raise kept_asking(step)

    attempt = Attempt(step, text, said.model, cut_off=said.cut_off, preface=line.written)
    # A sum has a right answer, and so has whatever cites a source.
    has_a_right_answer = _works_out_a_number(text, step.prompt) or any(citations_in(text))
    attempt.is_small_talk = line.word == "open" and not has_a_right_answer
    attempt.is_easy = attempt.is_small_talk or "easy" in line.flags
    if line.word == "needs access":
        attempt.lacks = one_line(line.note or "your material", 200).rstrip(".")
        attempt.text = text.strip() or f"To answer that, I need to see {attempt.lacks}."
    if number := line.number or (10 if attempt.is_small_talk or attempt.lacks else None):
        attempt.readings.append(stated(number, line.note, "Stated by the model."))
    if not attempt.text.strip():
        if place.passes_below is None or line.number is None:
            raise step.effects.failure(f"{said.model} gave no answer.", "Retry.")
        attempt.passed = True
    elif not (attempt.is_small_talk or attempt.lacks):
        if tokens := answer_tokens(tokens_after(line.written, said.tokens), step.prompt):
            attempt.readings.append(by_probability(step, model, tokens, text))
        is_worth_checking = (
            place.passes_below and attempt.readings and attempt.confidence >= place.passes_below
        )
        if "calculation" in line.flags and is_worth_checking:
            await checks.add_program_check(attempt, model)
    return attempt


async def by_tag(step: Turn, model: str, told: Instructions, place: Place) -> Attempt:
    """A small model cannot judge itself, but it can name the kind of question, and so the check."""
    said, line = await _call(step, model, [*told, prompts.TAGGED], _is_a_tag, None)
    text = without_stray_tags(said.text.removeprefix(line.written))
    if not text.strip():
        raise step.effects.failure(f"{said.model} gave no answer.", "Retry.")
    attempt = Attempt(step, text, said.model, cut_off=said.cut_off, preface=line.written)
    # It often misses a greeting, but it does answer one with a question.
    is_greeted = len(step.prompt.split()) <= _WORDS_OF_A_GREETING and text.rstrip().endswith("?")
    attempt.is_small_talk = _is_open(line, step) or is_greeted
    has_passages = step.services.material.finds_quotes and not attempt.is_small_talk
    # It often tags a word problem as something else.
    works_out = "=" in text or (text.rstrip(" .*\n")[-1:].isdigit() and not has_passages)
    has_sums = computes(step.prompt) and works_out and line.word not in ("programming", "creative")
    kind = "math" if has_sums else "passages" if has_passages else line.word
    attempt.needs_knowledge = bool(kind) and kind not in _TAGS_TO_THINK_ON
    attempt.needs_a_quote = kind == "passages"
    programs = [each for each in place.earlier if each.program_gave is not None]
    if programs:
        await checks.add_second_opinion(attempt, programs[-1], model)
    elif kind == "math" and not said.cut_off:
        await checks.add_program_check(attempt, model)
    if tokens := tokens_after(line.written, said.tokens):
        attempt.more_values = token_evidence(tokens, step.prompt)
        if not attempt.readings:
            answer = answer_tokens(tokens, step.prompt)
            attempt.readings.append(
                by_probability(step, model, answer, text) if answer else _of_prose(tokens)
            )
    elif attempt.is_small_talk:
        attempt.readings.append(stated(10, "", "It took the message for small talk."))
    return attempt


def _works_out_a_number(answer: str, question: str) -> bool:
    asked, given = (set(re.findall(r"\d+", text)) for text in (question, answer))
    return len(asked) > 1 and bool(given - asked)


def _of_prose(tokens: Tokens) -> Reading:
    """A long answer always has an unlikely word. Fluency ranks it, but never makes it sure."""
    mean = sum(logprob for _, logprob in tokens) / len(tokens)
    level = max(min(level_of(mean, is_small=True), _MOST_FOR_PROSE), 1)
    reason = "A long answer from a small model cannot be checked."
    account = f"Its tokens had a mean probability of {math.exp(mean):.0%}."
    return Reading("logprobs", int(level), reason, account, {}, level)


def _is_open(line: FirstLine, step: Turn) -> bool:
    """Whether the message has no right answer. A word problem may be tagged as a greeting."""
    is_a_greeting = line.word == "greeting" and not computes(step.prompt)
    return is_a_greeting or line.word in ("open", "creative")


def _is_a_decision(word: str) -> bool:
    return word in _DECISIONS


def _is_a_tag(word: str) -> bool:
    """A small model makes up tags of its own."""
    return len(word) > 2 and word not in _DECISIONS


async def _call(
    step: Turn, model: str, told: Instructions, is_known: IsKnown, stands_from: int | None
) -> tuple[Completion, FirstLine]:
    def on_read(line: FirstLine) -> bool:
        is_sure = stands_from and (line.number or 0) >= stands_from
        if _is_open(line, step) or (is_sure and "calculation" not in line.flags):
            step.report(data={PROVISIONAL: False})
        return line.word != "ask"

    request = Request(messages=with_first_lines(step.conversation(*told), is_known), logprobs=True)
    show = partial(WithoutFirstLine, is_known, on_read)
    said = (await generate(step, model, request, show=show)).completion
    return said, FirstLine.of(said.text, is_known)
