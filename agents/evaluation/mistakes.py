"""Saves the wrong answers of an evaluation as a session, to be read in the app."""

from collections.abc import Sequence

from ponder.agents.evaluation.results import Result
from ponder.agents.runtime.journal import fingerprint
from ponder.agents.runtime.turn_messages import messages_of
from ponder.agents.runtime.turn_record import TurnRecord
from ponder.agents.store.database import Store
from ponder.agents.store.rows import EVALUATION, WholeSession, title_for
from ponder.agents.text.answers.verdict import Verdict


def save_wrong_answers(
    store: Store, agent: str, name: str, results: Sequence[Result]
) -> str | None:
    """Return the session's id, or None if all were right. An identical session is reused."""
    turns: list[TurnRecord] = []
    wrong = [result for result in results if result.verdict is not Verdict.RIGHT]
    for number, result in enumerate(wrong, 1):
        notice = f"{result.verdict.value.capitalize()} answer {number}. {_expected(result)}"
        place = {"id": number, "number": number, "parent": number - 1 or None}
        turns.append(result.turn.model_copy(update=place | {"notices": [notice]}))
    if not turns:
        return None
    title = title_for(f"Wrong answers of {agent} on {name}")
    contents = [(messages_of(turn), turn.notices, turn.reply) for turn in turns]
    id = EVALUATION + fingerprint(title, contents)[:8]
    if not any(earlier.id == id for earlier in store.sessions(title)):
        store.add_sessions([WholeSession(title, agent, turns, id=id)])
    return id


def _expected(result: Result) -> str:
    vague = result.question.needs_clarification
    if vague is not None and vague != result.asked:
        return "It should have asked." if vague else "It had no need to ask."
    return f"Accepted: {' | '.join(result.question.accepted_in_full)}"
