"""What a turn comes to for a script: an exit code, the answer in the form asked for, and JSON."""

from argparse import Namespace

from ponder.agents.formats.byline import signature_of
from ponder.agents.runtime.turn_record import TurnRecord
from ponder.agents.text.clean import one_line
from ponder.agents.text.format import plural
from ponder.cli.main import ANSWERED, FAILED, NEEDS_HUMAN, STOPPED

_STATUSES = {ANSWERED: "answered", NEEDS_HUMAN: "needs_human", FAILED: "failed"}


def exit_code(turn: TurnRecord) -> int:
    if turn.status == "finished":
        return NEEDS_HUMAN if turn.is_unsure else ANSWERED
    return {"waiting": NEEDS_HUMAN, "failed": FAILED}.get(turn.status, STOPPED)


class Result:
    def __init__(self, turn: TurnRecord, options: Namespace) -> None:
        self.turn, self.code, self.answer = turn, exit_code(turn), turn.answer
        self.error = turn.problem and str(turn.problem)
        self.left_out: list[str] = []
        format = options.format or turn.response_format
        if not (format or options.code):
            return
        if turn.reply is None:
            self.answer = ""
        elif turn.reply.cut_off:
            self._fail("The model ran out of tokens before it finished.")
        elif options.code:
            self._keep_the_code()
        elif format and (fault := format.fault_in(turn.answer)):
            self._fail(f"The answer does not fit the schema ({fault}).")

    def as_json(self, session: str | None) -> dict[str, object]:
        turn, reply, question = self.turn, self.turn.reply, self.turn.question
        return {
            "session": session,
            "turn": turn.number or None,
            "status": _STATUSES[self.code],
            "outcome": reply.outcome if reply else None,
            "agent": turn.agent,
            "answered_by": signature_of(turn) if turn.written else None,
            "answer": self.answer or None,
            "standing": reply.standing if reply else None,
            "checks": [
                {"check": each.check, "verdict": each.verdict, "detail": each.detail}
                for each in (reply.checks if reply else ())
            ],
            "confidence": reply.confidence if reply else None,
            "confidence_method": reply.confidence_method if reply else None,
            "calibrated": bool(reply and reply.calibrated),
            "question": question and question.model_dump(include={"kind", "text", "options"}),
            "error": self.error,
            "context": turn.context.variables,
            "beliefs": turn.context.beliefs,
            "sources": [each.model_dump(exclude={"passage"}) for each in turn.sources],
            "notices": [*turn.notices, *self.left_out],
            "usage": turn.usage.model_dump(),
        }

    def _keep_the_code(self) -> None:
        from ponder.agents.text.markdown.dialect import code_blocks  # Few scripts need the parser.

        if not (blocks := [code for code, _ in code_blocks(self.answer) if code.strip()]):
            self._fail(f"The answer has no code block: {one_line(self.answer)}")
            return
        self.answer, *others = blocks
        if others:
            self.left_out.append(f"Left out: {plural(len(others), 'later code block')}.")

    def _fail(self, error: str) -> None:
        self.code, self.answer, self.error = FAILED, "", error
