"""The ways in which a tier answers, each with what it shows of how sure it is."""

import math
import zlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

from ponder.agents.errors import Failure
from ponder.agents.models.calls import Source
from ponder.agents.models.messages import Message, assistant, user
from ponder.agents.patterns.escalation import prompts
from ponder.agents.patterns.escalation.calibration import out_of_ten
from ponder.agents.patterns.escalation.logprobs import (
    Tokens,
    answer_tokens,
    level_of,
    log_odds,
    token_evidence,
)
from ponder.agents.runtime.replies import ANSWER_ANYWAY, NO_RIGHT_ANSWER, Reply
from ponder.agents.runtime.turn import Turn
from ponder.agents.text.clean import one_line

MOST_QUESTIONS = 3
_WITH_A_FALSE_QUOTE = 4
"""The highest confidence that such an answer gets."""
_QUOTABLE = 60  # In characters.
NO_REASON = "It gave no reason."

Instructions = list[str | None]


@dataclass(frozen=True)
class Reading:
    """What one signal says of an answer."""

    signal: str
    confidence: int
    reason: str
    """Why it would be passed on."""
    account: str
    values: dict[str, float]
    level: float | None = None
    """The confidence before it was rounded, if the signal is finer than that."""


@dataclass
class Attempt:
    step: Turn
    text: str
    model: str | None
    readings: list[Reading] = field(default_factory=list)
    no_right_answer: bool = False
    reasoning: str = ""
    cut_off: bool = False
    chance: float | None = None
    """Of being right, where the tier is calibrated."""
    doubted: bool = False
    unrated: str = ""
    """Why it has no reading, if the call that was to rate it failed."""
    lacks: str = ""
    """The material to which it has no access."""
    sources: Sequence[Source] = ()
    more_values: dict[str, float] = field(default_factory=dict)
    """For a calibration to weigh, beside those of its readings."""
    overruled: str = ""
    """Why it is passed on, if that is not for its own doubt."""

    # What only `auto` finds out:
    is_auto: bool = False
    preface: str = ""
    """Its first line, as it was written."""
    passed: bool = False
    """Whether it left the answer to a higher tier, and wrote none."""
    is_small_talk: bool = False
    is_easy: bool = False
    """Whether it thinks that a lower tier would have done."""
    needs_knowledge: bool = False
    """Whether the answer is a matter of knowing, to which thinking adds nothing."""
    needs_a_quote: bool = False
    """Whether it answers from passages, and so is as sure as the sentence that it rests on."""
    program_gave: str | None = None

    @property
    def false_quotes(self) -> list[Source]:
        return [source for source in self.sources if source.has_failed]

    @property
    def weakest(self) -> Reading:
        return min(self.readings, key=lambda reading: reading.confidence)

    @property
    def confidence(self) -> int:
        # A model that loops is very sure of each token, as one without access may be of that.
        if self.cut_off or self.unrated or self.lacks:
            return 1
        confidence = self.weakest.confidence if self.chance is None else out_of_ten(self.chance)
        return min(confidence, _WITH_A_FALSE_QUOTE) if self.false_quotes else confidence

    @property
    def is_sound(self) -> bool:
        return not (self.cut_off or self.false_quotes or self.passed or self.unrated)

    @property
    def sureness(self) -> float:
        """Ranks it among the same tier's other answers, more finely than its confidence does."""
        if not self.is_sound:
            return 0
        levels = [each.confidence if each.level is None else each.level for each in self.readings]
        own = min(levels) + sum(levels) / 100 if self.chance is None else self.chance * 10
        # Many answers are rated alike, and a share of them can only be taken if they have an order.
        return max(own, 0.01) + zlib.crc32(self.step.prompt.encode()) / 2**32 * 1e-6

    @property
    def method(self) -> str:
        return "+".join(reading.signal for reading in self.readings)

    @property
    def reason(self) -> str:
        if self.doubted:
            return "You asked for the next tier."
        if self.unrated:
            return f"Its answer could not be rated. {self.unrated}"
        if self.cut_off:
            return "It ran out of tokens before it finished."
        if self.false_quotes:
            return self.false_quotes[0].fault
        if self.lacks:
            return f"It has no access to {self.lacks}."
        if self.overruled:
            return self.overruled
        if self.chance is not None and self.weakest.confidence >= 8:
            return f"Answers like this are right {self.chance:.0%} of the time."
        return self.weakest.reason

    def as_reply(self, next_tier: str | None = None) -> Reply:
        return Reply(
            text=self.text,
            confidence=None if self.unrated else self.confidence,
            confidence_method=self.method or None,
            calibrated=self.chance is not None,
            by=self.step.label,
            model=self.model,
            step=self.step.path,
            next_tier=next_tier,
            cut_off=self.cut_off,
            preface=self.preface,
        )

    def as_unrated_reply(self, why: str = NO_RIGHT_ANSWER) -> Reply:
        unrated = {"confidence": None, "confidence_method": None, "calibrated": False}
        return self.as_reply().model_copy(update=unrated | {"reasons": [why]})


def stated(confidence: int, reason: str | None, account: str) -> Reading:
    # The top of the scale is where models crowd, so it gets a weight of its own.
    values = {"stated": confidence / 10, "stated_ten": float(confidence == 10)}
    return Reading("stated", confidence, reason or NO_REASON, account, values)


def by_probability(step: Turn, model: str, tokens: Tokens, reply: str) -> Reading:
    """`tokens` are those of the answer itself, where that can be told from the rest."""
    least = min(logprob for _, logprob in tokens)
    level = level_of(least, is_small=not step.team.profiles[model].judges_well)
    words = "".join(text for text, _ in tokens)
    is_quotable = len(words) <= _QUOTABLE and words.strip() in reply  # They may be scattered.
    what = f"“{one_line(words).rstrip('.')}”" if is_quotable else "all of its answer"
    account = f"The least likely token of its answer had a probability of {math.exp(least):.4%}."
    values = {"log_odds": log_odds(least), "has_odds": 1.0}
    confidence = max(min(int(level + 1e-9), 10), 1)
    return Reading("logprobs", confidence, f"It is not sure of {what}.", account, values, level)


def kept_asking(step: Turn) -> Failure:
    cause = f"{step.model} kept asking, and gave no answer."
    return step.effects.failure(cause, "Say more, and ask again.")


async def by_statement(step: Turn, model: str, instructions: Instructions) -> Attempt:
    """The model says how sure it is, or asks the user for a fact that only they have."""
    questions_left = MOST_QUESTIONS
    while True:
        may_ask = questions_left > 0 and ANSWER_ANYWAY not in step.scope.answers
        messages = step.conversation(
            *instructions, prompts.STATED, None if may_ask else prompts.NO_MORE_QUESTIONS
        )
        said = await step.call_for(
            prompts.ConsideredResponse, model, messages, show="answer", use_tools=True
        )
        if said.lacks or not (said.question and may_ask):
            break
        step.report(text=said.answer)
        await step.ask(said.question, [ANSWER_ANYWAY])
        questions_left -= 1
    lacks = one_line(said.lacks, 200).rstrip(".")
    if lacks and not said.answer.strip():
        said.answer = f"To answer that, I need to see {lacks}."
    if not said.answer.strip():
        raise kept_asking(step)
    reading = stated(said.confidence, said.escalation_reason, "Stated by the model.")
    return Attempt(
        step,
        said.answer,
        step.model,
        [reading],
        bool(said.no_right_answer),
        said.basis or "",
        lacks=lacks,
    )


async def in_plain_text(
    step: Turn, model: str, instructions: Instructions, signals: Collection[str]
) -> Attempt:
    """With `logprobs`, the probabilities of its tokens say how sure it is."""
    said = await step.call(
        model, plain_messages(step, model, instructions), logprobs="logprobs" in signals
    )
    attempt = Attempt(step, said.text, said.model, cut_off=said.cut_off)
    if said.tokens:
        answer = answer_tokens(said.tokens, step.prompt) or said.tokens
        attempt.readings.append(by_probability(step, model, answer, said.text))
        attempt.more_values = token_evidence(said.tokens, step.prompt)
    return attempt


async def by_agent(step: Turn, agent: str, instructions: Instructions) -> Attempt:
    reply = await step.delegate(agent, speaks=True, instructions=instructions)
    attempt = Attempt(step, reply.text, reply.model)
    if reply.confidence is not None:
        reading = stated(reply.confidence, " ".join(reply.reasons[-1:]), f"Given by {agent}.")
        attempt.readings.append(replace(reading, signal=reply.confidence_method or "stated"))
    return attempt


async def self_rating(attempt: Attempt, model: str) -> Reading:
    with attempt.step.step("rate the answer", "call") as step:
        messages = [*step.conversation(), assistant(attempt.text), user(prompts.RATE)]
        said = await step.call_for(prompts.Rating, model, messages)
        step.report(score=said.confidence)
    attempt.no_right_answer = bool(said.no_right_answer)
    return stated(
        said.confidence, said.escalation_reason, "Stated by the model, in a call of its own."
    )


def plain_messages(step: Turn, model: str, instructions: Instructions) -> list[Message]:
    usual = prompts.TERSE if step.team.profiles[model].terse else prompts.MARK_THE_ANSWER
    return step.conversation(*(instructions if any(instructions) else [usual]))
