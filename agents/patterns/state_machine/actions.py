"""The actions that a machine's file can name. It can name nothing else."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from ponder.agents.errors import Failure
from ponder.agents.models.messages import assistant, system, user
from ponder.agents.patterns.actions import ActionFunction, run_action
from ponder.agents.patterns.state_machine import prompts
from ponder.agents.patterns.state_machine.walk import Leave, Refused, UserReply, Walk
from ponder.agents.runtime.registry import Registry
from ponder.agents.runtime.replies import ANSWER_ANYWAY, Reply
from ponder.agents.runtime.turn import Turn
from ponder.agents.runtime.variables import belief_key, changes, keys_under
from ponder.agents.text.clean import one_line

ANSWER = "answer_question"
_MOST_SUGGESTIONS, _MOST_IN_A_CARD = 4, 3


@dataclass(frozen=True)
class MachineAction:
    run: Callable[[Walk, Turn], Awaitable[str | None]]
    """Returns a note for the tree."""
    description: str


async def clarify_question(walk: Walk, step: Turn) -> None:
    walk.keep_unstored()
    shape = prompts.clarification_shape(walk.profile.terse)
    role = prompts.ASK if walk.profile.terse else prompts.ASK_SEVERAL
    messages = [*system(role), *walk.examples(prompts.ASK_EXAMPLES), walk.situation()]
    for _ in range(2):
        said = await step.call_for(shape, walk.agent.model, messages)
        if said.question.casefold() == step.prompt.casefold():
            walk.count("questions_refused")
            raise Refused("It would only have repeated the request.")
        key = belief_key(said.key, step.beliefs) or "answer"
        key = walk.asked.get(said.question.casefold(), key)  # The same words under a new key.
        if key not in step.beliefs:
            break
        walk.retrieved.add(key)
        messages = [
            *messages,
            assistant(said.question),
            user(prompts.already_held(key, step.beliefs[key])),
        ]
    else:
        walk.count("questions_refused")
        raise Refused(f"It would have asked again for {key}.")

    gaps: dict[str, prompts.Gap] = {key: said}
    for gap in said.further:
        if (its_key := belief_key(gap.key, step.beliefs)) and its_key not in step.beliefs:
            gaps.setdefault(its_key, gap)
    named = [gap.model_copy(update={"key": key}) for key, gap in gaps.items()]
    await _ask(walk, step, named[:_MOST_IN_A_CARD])


async def _ask(walk: Walk, step: Turn, gaps: list[prompts.Gap]) -> None:
    """A suggestion settles its own question, and the rest are asked again. Other words end it."""
    step.report(details={"Belief keys": ", ".join(gap.key for gap in gaps)})
    walk.asked |= {gap.question.casefold(): gap.key for gap in gaps}
    while gaps:
        first = next(filter(_suggestions_of, gaps), gaps[0])
        suggestions, others = _suggestions_of(first), [gap for gap in gaps if gap is not first]
        reply = await step.ask(_card_of(gaps), list(dict.fromkeys([*suggestions, ANSWER_ANYWAY])))
        walk.unstored = UserReply(first.key, first.question, reply, gaps if others else ())
        if reply == ANSWER_ANYWAY or reply not in suggestions:
            break
        walk.believe(first.key, reply)  # It is a bare value already, so no call need pick it out.
        gaps = others
    walk.count("questions_asked")
    if reply == ANSWER_ANYWAY:
        walk.unstored = None
        raise Leave


def _card_of(gaps: list[prompts.Gap]) -> str:
    if len(gaps) == 1:
        return gaps[0].question
    lines = []
    for number, gap in enumerate(gaps, 1):
        likely = " / ".join(_suggestions_of(gap))
        lines.append(f"{number}. {one_line(gap.question, 500)}" + (likely and f" ({likely})"))
    return "\n".join(lines)


def _suggestions_of(gap: prompts.Gap) -> list[str]:
    texts = (one_line(text, 80) for text in gap.suggestions or () if text.strip())
    return list(dict.fromkeys(texts))[:_MOST_SUGGESTIONS]


async def _store_several(walk: Walk, step: Turn, said: UserReply) -> str:
    """A question that the reply passes over stays open."""
    asked = [*system(prompts.STORE), user(prompts.replies_to_store(said.gaps, said.reply))]
    found = []
    with suppress(Failure):
        found = (await step.call_for(prompts.Answers, walk.agent.model, asked)).answers
    keys = [gap.key for gap in said.gaps]
    facts = {
        belief_key(fact.key, keys): fact.value
        for fact in found
        if belief_key(fact.key, keys) in keys and fact.value.casefold() in said.reply.casefold()
    }
    return _stored(walk, facts or {said.key: said.reply})


def _stored(walk: Walk, facts: dict[str, str]) -> str:
    for key, value in facts.items():
        walk.believe(key or "fact", value)
    return ", ".join(f"{key} = {value}" for key, value in facts.items()) or "Nothing to store."


async def update_belief(walk: Walk, step: Turn) -> str:
    """Store the reply to the last question. With none pending, store what the request says."""
    said, walk.unstored = walk.unstored, None
    if said is not None and said.key in step.beliefs:
        return f"{said.key} = {said.reply}"
    if said is not None and said.gaps:
        return await _store_several(walk, step, said)
    found = prompts.Facts(value=None)
    text = prompts.reply_to_store(said.question, said.reply) if said else step.prompt
    with suppress(Failure):  # The user's own words are then stored as they are.
        found = await step.call_for(
            prompts.Facts,
            walk.agent.model,
            [*system(prompts.STORE), *walk.examples(prompts.STORE_EXAMPLES), user(text)],
        )

    words = (said.reply if said else step.prompt).casefold()
    # A value that the user did not say is the model's invention.
    facts = {
        belief_key(fact.key, step.beliefs): fact.value
        for fact in found.other_facts or ()
        if fact.value.casefold() in words and fact.value != found.value
    }
    if said is not None:
        value = (found.value or "").strip()
        facts[said.key] = value if value and value.casefold() in words else said.reply
    return _stored(walk, facts)


async def retrieve_belief(walk: Walk, step: Turn) -> str:
    keys = walk.unread
    if len(keys) > 1:
        said = await step.call_for(
            prompts.Keys, walk.agent.model, [*system(prompts.RETRIEVE), walk.situation()]
        )
        keys = [key for wanted in said.keys for key in keys_under(wanted, step.beliefs)]
    walk.retrieved.update(keys)
    return ", ".join(f"{key} = {step.beliefs[key]}" for key in keys) or "Nothing new was found."


async def answer_question(walk: Walk, step: Turn) -> None:
    agent = walk.agent
    walk.keep_unstored()
    if agent.answer_agent is not None:
        instructions = [step.scope.fill(agent.system_message), *walk.findings]
        walk.reply = await step.delegate(agent.answer_agent, speaks=True, instructions=instructions)
    else:
        said = await step.call(
            agent.model,
            walk.conversation(*step.scope.instructions, step.scope.fill(agent.system_message)),
        )
        walk.reply = Reply(text=said.text, by=step.author, model=said.model, step=step.path)


_BUILT_IN = {
    "clarify_question": MachineAction(clarify_question, "ask the user for a missing fact"),
    "update_belief": MachineAction(update_belief, "store what the user just said"),
    "retrieve_belief": MachineAction(retrieve_belief, "look up a stored fact"),
    ANSWER: MachineAction(answer_question, "answer now"),
}


def actions(registry: Registry) -> dict[str, MachineAction]:
    registered = {
        name: MachineAction(partial(_run_registered, function), one_line(function.__doc__ or name))
        for name, function in registry.actions.items()
    }
    return _BUILT_IN | registered


async def _run_registered(function: ActionFunction, walk: Walk, step: Turn) -> str | None:
    before = dict(step.beliefs)
    found = await run_action(function, step)
    walk.retrieved.update(changes(before, step.beliefs))
    if found is not None:
        walk.findings.append(f"{function.__name__} found: {found}")
    return found
