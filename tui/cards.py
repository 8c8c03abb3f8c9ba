"""What the chat offers the human just now: a question, a choice, or a way past an error."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from ponder.agents.material.mentions import addresses_in
from ponder.agents.runtime.replies import HUMAN
from ponder.agents.runtime.step import OUT_OF_ROUNDS
from ponder.agents.runtime.team import Team
from ponder.agents.runtime.turn_record import TurnRecord
from ponder.agents.store.drafts import CommandOutput
from ponder.agents.text.clean import one_line
from ponder.agents.text.format import listed, plural


class Choice(NamedTuple):
    """Taking it runs `action`, or sends `example` to `agent`, or else sends its label."""

    label: str
    action: str | None = None
    tag: str = ""
    agent: str | None = None
    example: str | None = None


class Card(NamedTuple):
    tone: Literal["primary", "warning", "error", "muted"]
    title: str
    text: tuple[str, ...] = ()
    choices: tuple[Choice, ...] = ()
    hint: str = ""
    brief: tuple[str, ...] = ()
    """Lines above the text that are cut to fit, so that the card leaves the answer in view."""


_OUTPUT_LINES = 20


def agents_card(team: Team, current: str) -> Card:
    choices = (
        Choice(
            one_line(said.description or ""), tag=one_line(name), agent=name, example=said.example
        )
        for name, said in team.introductions.items()
    )
    in_order = tuple(sorted(choices, key=lambda choice: choice.agent != current))
    return Card("primary", "The agents", choices=in_order, hint="↑↓ then enter tries one")


def output_card(output: CommandOutput) -> Card:
    lines = output.text.expandtabs(4).split("\n") if output.text else ["(no output)"]
    hidden = len(lines) - _OUTPUT_LINES
    shown = [f"… {plural(hidden, 'earlier line')}"] * (hidden > 0) + lines[-_OUTPUT_LINES:]
    hint = "goes with your next message · /detach drops it"
    return Card(
        "muted", f"$ {one_line(output.command)}", tuple(x[:500] or " " for x in shown), hint=hint
    )


def pages_card(turn: TurnRecord, keys: Mapping[str, str]) -> Card | None:
    """Offers the pages whose addresses the message holds, unless it came with one."""
    addresses = addresses_in(turn.prompt)
    if not addresses or any("://" in each.name for each in turn.attachments):
        return None
    hint = f"{keys['read_page']} reads {'it' if len(addresses) == 1 else 'one'}, and asks again"
    return Card("muted", "Not opened", hint=hint, brief=(listed(addresses, most=2),))


def card_for(turn: TurnRecord, keys: Mapping[str, str]) -> Card | None:
    """The card under the last turn. `keys` has the key of each action."""

    def choice(action: str, label: str) -> Choice:
        return Choice(label, action, keys[action])

    if (question := turn.question) is not None:
        choices = tuple(Choice(option) for option in question.options)
        if question.is_approval:
            letters = "y, s or n" if len(question.options) > 2 else "y or n"
            hint = f"type {letters}, or ↑↓ then enter"
            return Card("primary", "Your call", (question.text,), choices, hint)
        hint = "type your answer, or ↑↓ then enter"
        return Card("primary", f"{question.by} asks", (question.text,), choices, hint)
    hand = choice("hand", "Hand it to another agent")
    if turn.problem is not None:
        said = (turn.problem.cause, turn.problem.cure)
        return Card("error", "That failed", said, (choice("retry", "Retry"), hand))
    if turn.status == "stopped":
        return Card("muted", "Stopped", choices=(choice("retry", "Resume"),))
    # A tier that ran out does not count if a later one went on to settle the question.
    steps = turn.steps.values() if turn.is_unsure else filter(None, [turn.writer])
    is_out_of_rounds = any(step.speaks and step.data.get(OUT_OF_ROUNDS) for step in steps)
    research = (choice("research", "Research it, part by part"),) * is_out_of_rounds
    if not turn.is_unsure or turn.reply is None:
        is_offered = research and turn.status == "finished"
        return Card("muted", "It ran out of tool rounds", choices=research) if is_offered else None
    title, reasons, hint = turn.unsure_title, tuple(turn.reply.reasons), "or just type on"
    if turn.reply.needs_access:
        folder = choice("folder", "Let it read a folder")
        return Card(
            "warning", title, reasons, (folder, choice("attach", "Attach a file or page")), hint
        )
    ways = [*research]
    if turn.reply.standing == "disputed":
        ways.append(choice("why", "See the evidence"))
        if turn.next_tier not in (None, HUMAN):
            ways.append(choice("escalate", f"Ask {turn.next_tier}"))
    ways += [choice("keep", "Keep it"), hand, choice("correct", "Give the right answer")]
    if turn.problems:
        ways.append(choice("retry", "Retry what failed"))
    cures = tuple(dict.fromkeys(problem.cure for problem in turn.problems))
    return Card("warning", title, cures, tuple(ways), hint, reasons)
