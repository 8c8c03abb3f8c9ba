"""Signals that take further calls: answering again another way, and asking another model."""

import asyncio
import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from ponder.agents.errors import Declined, Failure
from ponder.agents.models.messages import Message, assistant, system, user
from ponder.agents.patterns.escalation import prompts
from ponder.agents.patterns.escalation.attempts import NO_REASON, Attempt, Reading
from ponder.agents.runtime.parallel import at_once
from ponder.agents.runtime.short_call import limited
from ponder.agents.runtime.turn import Turn
from ponder.agents.text.clean import one_line
from ponder.agents.text.english_match import computes
from ponder.agents.tools.sandbox import ABILITIES, SandboxLimits, code_in, run_program

_SAMPLES = 2
# In tokens, for a terse model. Any other may need any number to think in.
_SHORT_SAMPLE, _SHORT_PROGRAM, _SHORT_VERDICT = 32, 320, 2

_COMPARE = (
    "You are shown a question and two replies. Do they give the same answer, whatever their "
    "wording and detail? Reply with one word: same or different."
)
_COMPARED = [
    ("Why is ice slippery?", "A film of water covers it.", "Its surface is wet.", "same"),
    ("Can I eat this?", "It is safe once cooked.", "It is unsafe, even cooked.", "different"),
    ("Who wrote it?", "It is by Keats, in 1819.", "Shelley wrote it in 1819.", "different"),
    ("Where is Graz?", "Graz is a city. It lies in Austria.", "In southern Austria", "same"),
]


async def agreement(attempt: Attempt, model: str, messages: list[Message]) -> Reading:
    """`messages` are those that the first answer was given to."""
    step = attempt.step
    if computes(step.prompt):
        return await _by_program(attempt, model)
    samples = [step.step("answer afresh", "call") for _ in range(_SAMPLES)]
    others = await at_once(_sample(each, model, messages, n) for n, each in enumerate(samples, 1))
    verdicts = {other: await agrees(attempt, other, model) for other in dict.fromkeys(others)}
    differing = [other for other in others if not verdicts[other]]
    account = f"Asked afresh, it {_gave(differing[0]) if differing else 'agreed'}."
    confidence = 9 - round(7 * len(differing) / len(others))
    values = {"samples": 1 - len(differing) / len(others)}
    return Reading("agreement", confidence, account, account, values)


async def add_program_check(attempt: Attempt, model: str) -> None:
    with _if_possible(attempt, "checked by a program"):
        reading = await _by_program(attempt, model)
        if not attempt.program_gave:  # That says less against the answer than another result would.
            account = "The program that it wrote to check did not run."
            reading = replace(reading, confidence=6, reason=account, account=account)
        attempt.readings.append(reading)


async def add_second_opinion(attempt: Attempt, earlier: Attempt, model: str) -> None:
    with _if_possible(attempt, f"compared with that of {earlier.step.label}"):
        attempt.readings.append(await _second_opinion(attempt, earlier, model))


@contextmanager
def _if_possible(attempt: Attempt, done: str) -> Iterator[None]:
    """A check that cannot be made leaves the answer to its other signals."""
    attempt.step.report(text=attempt.text)
    try:
        yield
    except Declined:
        raise
    except Failure as failure:
        attempt.step.notice(f"The answer could not be {done}. {failure.problem.cause}")


async def _second_opinion(attempt: Attempt, earlier: Attempt, model: str) -> Reading:
    """A lower tier's prose and its program differed. Whichever this repeats is likely right."""
    for way, other in (("program", earlier.program_gave), ("working", earlier.text)):
        if other and await agrees(attempt, other, model):
            account = f"It agrees with the {way} of {earlier.step.label}."
            return Reading("agreement", 9, account, account, {"seconded": 1})
    account = f"Neither the working nor the program of {earlier.step.label} gave this answer."
    return Reading("agreement", 5, account, account, {"seconded": 0})


async def _by_program(attempt: Attempt, model: str) -> Reading:
    gave = await _program_answer(attempt.step.step("answer by program", "call"), model)
    attempt.program_gave, is_the_same = gave, await agrees(attempt, gave, model)
    account = f"A program that it wrote to check {'agreed' if is_the_same else _gave(gave)}."
    values = {"program": float(is_the_same), "program_differs": float(not is_the_same)}
    return Reading("agreement", 9 if is_the_same else 2, account, account, values)


def by_quote(attempt: Attempt) -> Reading:
    """A sentence with the answer's words may say its opposite, so it never makes that sure."""
    if attempt.sources:
        confidence, account = 5, "Compare it with the closest passage, which may say otherwise."
    else:
        confidence, account = 3, "No sentence of your material says this."
    return Reading("quote", confidence, account, account, {})


def _gave(other: str) -> str:
    return f"gave “{one_line(other, 60)}”" if other else "gave no answer"


async def verification(attempt: Attempt, verifier: str) -> Reading:
    with attempt.step.step(f"check by {verifier}", "call") as step:
        talk = step.conversation()
        if not step.team.profiles[verifier].judges_well:  # Its stated confidence would be noise.
            asked = [*talk, user(prompts.yes_or_no(attempt.text))]
            limit = limited(step, verifier, 1)
            verdict = await step.call(
                verifier, asked, logprobs=True, max_tokens=limit, use_tools=False
            )
            sureness = math.exp(verdict.tokens[0][1]) if verdict.tokens else 1
            chance = sureness if verdict.text.strip().lower().startswith("y") else 1 - sureness
            confidence, reason = max(round(chance * 10), 1), "It may be wrong."
        else:
            said = await step.call_for(
                prompts.Rating, verifier, [*talk, user(prompts.verify(attempt.text))]
            )
            confidence, reason = said.confidence, said.escalation_reason or NO_REASON
            chance = confidence / 10
        step.report(score=confidence)
    account = f"{step.model} checked it, and gave it {confidence}/10."
    return Reading("verifier", confidence, f"{step.model}: {reason}", account, {"verified": chance})


async def agrees(attempt: Attempt, other: str, model: str) -> bool:
    """Short answers are compared by rule, and prose by the model."""
    # Imported here, so that launching does not pay for it.
    from ponder.agents.text.answers.agreement import agree
    from ponder.agents.text.answers.verdict import Verdict

    question = attempt.step.prompt

    async def by_rule() -> str:
        return str((await asyncio.to_thread(agree, attempt.text, other, question)).value)

    # Journaled, because algebra that runs out of time on one run may finish on the next.
    verdict = Verdict(await attempt.step.effects.run(("agree", attempt.text, other), by_rule))
    if verdict is not Verdict.UNDECIDED:
        return verdict is Verdict.RIGHT
    with attempt.step.step("compare the answers", "call") as step:
        profile = step.team.profiles[model]
        asked = _comparison_request(question, attempt.text, other, profile.needs_examples)
        limit = limited(step, model, _SHORT_VERDICT) if profile.terse else None
        said = await step.call(model, asked, max_tokens=limit, use_tools=False)
    return said.text.strip(' \n*"').lower().startswith("same")


def _comparison_request(question: str, one: str, other: str, with_examples: bool) -> list[Message]:
    def case(question: str, one: str, other: str) -> Message:
        return user(
            f"<question>{question}</question>\n<reply>{one}</reply>\n<reply>{other}</reply>"
        )

    messages = system(_COMPARE)
    for *example, verdict in _COMPARED if with_examples else ():
        messages += [case(*example), assistant(verdict)]
    return [*messages, case(question, one, other)]


async def _sample(step: Turn, model: str, messages: list[Message], number: int) -> str:
    with step:
        # A terse model is cut short instead, and its server has already read the same prompt.
        is_terse = step.team.profiles[model].terse
        asked = messages if is_terse else [*messages, user(prompts.BARE_ANSWER)]
        limit = limited(step, model, _SHORT_SAMPLE) if is_terse else None
        said = await step.call(model, asked, sample=number, max_tokens=limit, use_tools=False)
        return said.text


async def _program_answer(step: Turn, model: str) -> str:
    """The last line that its program printed, or nothing if that failed."""
    with step:
        profile = step.team.profiles[model]
        reminder = prompts.IN_CODE_THIS_TIME if step.scope.history.messages else None
        if profile.needs_examples:  # Shown its earlier answers, it would write prose again.
            messages = [*system(prompts.PROGRAM), *prompts.PROGRAM_EXAMPLES, *step.scope.this_turn]
        elif profile.terse:
            messages = step.conversation(prompts.SHORT_PROGRAM, reminder)
        else:
            messages = step.conversation(prompts.PROGRAM, ABILITIES, reminder)
        limit = limited(step, model, _SHORT_PROGRAM) if profile.terse else None
        said = await step.call(model, messages, max_tokens=limit, use_tools=False)
        code = code_in(said.text) or said.text
        run = partial(run_program, code, SandboxLimits(timeout=3))
        ran = await step.effects.run(("program", code), run)
        step.report(details={"Output": str(ran["output"])})
    return str(ran["result"])
