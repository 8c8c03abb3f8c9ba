"""Makes the record of a turn that is about to start, with its message and attachments."""

from collections.abc import Sequence
from copy import deepcopy
from pathlib import Path

from pydantic import JsonValue

from ponder.agents import limits
from ponder.agents.errors import BadInput
from ponder.agents.material.mentions import Note
from ponder.agents.patterns import ground_truth
from ponder.agents.runtime.attachments import Attachment, Unmasked
from ponder.agents.runtime.replies import NO_RIGHT_ANSWER, CheckRequest
from ponder.agents.runtime.team import Team
from ponder.agents.runtime.turn_record import TurnRecord
from ponder.agents.runtime.variables import MODEL, Edit
from ponder.agents.text.clean import well_formed

Attachable = Path | str | Attachment | Unmasked | Note
"""A text may be a path, a glob or an address."""
Options = dict[str, dict[str, JsonValue]]


def turn_after(before: TurnRecord | None, team: Team, agent: str, options: Options) -> TurnRecord:
    team.check_agent(agent)
    turn = TurnRecord(number=1, agent=agent, prompt="", options=deepcopy(options))
    turn.viewer = team.kinds.viewer()
    if before is not None:
        turn.number, turn.parent, turn.initial = before.number + 1, before.id, before.context
    return turn


def copy_message(turn: TurnRecord, old: TurnRecord, attachments: list[Attachment]) -> None:
    """With what the user said and set in the old turn, but none of their approvals."""
    turn.prompt, turn.attachments = old.prompt, attachments
    turn.response_format, turn.stands_alone = old.response_format, old.stands_alone
    turn.ground_truth, turn.initial = old.ground_truth, old.initial.edited(old.edits)
    turn.exchanges = [each for each in old.exchanges if not each.question.is_approval]


def write_message(turn: TurnRecord, team: Team, prompt: str) -> None:
    limits.check_length(prompt)
    if ground_truth.has_a_grader(team, turn.agent):
        prompt, turn.ground_truth = ground_truth.split(well_formed(prompt))
    turn.prompt = checked_words(prompt)


def write_check(turn: TurnRecord, last: TurnRecord | None, text: str, question: str) -> None:
    if text:
        turn.check = CheckRequest(text=checked_words(text), question=well_formed(question))
        turn.prompt = "\n\n".join(filter(None, ["/check", turn.check.question, turn.check.text]))
        return
    if last is None or last.reply is None or last.compacts:
        raise BadInput("There is no answer to check. To check another text, put it after /check.")
    turn.prompt = "/check"
    model = None if last.correction else last.reply.model
    # Another model would give another poem, so only its claims are checked.
    question = "" if NO_RIGHT_ANSWER in last.reply.reasons else last.prompt
    own = CheckRequest(text=last.answer, question=question, model=model, turn=last.number)
    turn.check = last.check if last.check and last.check.text else own


async def add_attachments(turn: TurnRecord, named: Sequence[Attachable], unmasked: bool) -> None:
    """A file that an edited message had already is replaced by its present text."""
    from ponder.agents.sessions.attaching import read_attachments  # Few messages need it.

    plain = [each for each in named if not isinstance(each, Unmasked | Note)]
    new, notes = await read_attachments(plain, unmasked)
    if as_they_are := [each.name for each in named if isinstance(each, Unmasked)]:
        new += (await read_attachments(as_they_are, unmasked=True)).attachments
    turn.attachment_notes = [*notes_in(named), *notes]
    kept = [old for old in turn.attachments if all(old.name != each.name for each in new)]
    turn.attachments = [*kept, *new]
    if len(turn.attachments) > limits.ATTACHMENTS:
        raise BadInput(f"A message can have at most {limits.ATTACHMENTS} attachments.")


def notes_in(named: Sequence[Attachable]) -> list[str]:
    return [each.text for each in named if isinstance(each, Note)]


def set_starting_context(turn: TurnRecord, team: Team) -> None:
    model = team.chosen_model
    chosen = Edit(target="settings", key=MODEL, value=model, delete=model is None)
    turn.initial = turn.initial.edited([chosen])
    turn.variables, turn.beliefs = dict(turn.initial.variables), dict(turn.initial.beliefs)


def checked_answer(team: Team, agent: str, text: str) -> str:
    if ground_truth.has_a_grader(team, agent):
        text, truth = ground_truth.split(text)
        if truth is not None:
            raise BadInput(
                f"{ground_truth.GROUND_TRUTH} goes in the message that starts a turn, not in an "
                "answer. To send it as text, put a backslash before it."
            )
    return checked_words(text)


def checked_words(text: str) -> str:
    limits.check_length(text)
    if not text.strip():
        raise BadInput("The message is empty.")
    return well_formed(text).strip("\n").rstrip()
