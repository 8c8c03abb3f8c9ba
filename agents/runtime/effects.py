"""A step's effects: what is journaled or asked of the human, so that a turn can be replayed."""

from collections.abc import Awaitable, Callable, Sequence
from typing import TypeVar, cast

from pydantic import JsonValue

from ponder.agents.errors import Declined, Failure
from ponder.agents.files.json_text import well_formed_value
from ponder.agents.models.calls import Completion, Request
from ponder.agents.models.local.catalog import download_of
from ponder.agents.models.settings import Effort, Model
from ponder.agents.runtime.events import Notice
from ponder.agents.runtime.journal import FORMAT, JournalEntry, fingerprint
from ponder.agents.runtime.model_call import ModelCall, Show
from ponder.agents.runtime.replies import FOR_THIS_SESSION, NO, YES, Question, QuestionKind, Steer
from ponder.agents.runtime.services import TurnServices

ResultT = TypeVar("ResultT", bound=JsonValue)

_CHECKPOINT = "checkpoint"
_MAY_REPEAT = (
    "This turn has had to start again, after a tool or an action had already changed things. "
    "{name} may do the same a second time. Run it?"
)


class Effects:
    """Each effect takes the step's next place, such as `1.2#3`, where a replay finds it again."""

    def __init__(self, services: TurnServices, step: str, author: str) -> None:
        self._services = services
        self._journal = services.journal
        self._step = step
        self._author = author
        self.count = 0
        """The places taken so far."""
        self._steers_seen = 0

    @property
    def last_place(self) -> str:
        return f"{self._step}#{self.count}"

    def failure(self, cause: str, cure: str) -> Failure:
        """A failure of the last effect, which a retry will therefore run again."""
        return Failure(cause, cure, [self.last_place])

    async def complete(
        self, model: str, request: Request, show: Show = True, effort: Effort | None = None
    ) -> Completion:
        """Make one call to a model."""
        place = self._next_place()

        def consent(model: Model) -> None:
            # Asked at the call's own place: once the file is there, a replay does not come here.
            if self._answer("download", _download_question(model), (YES, NO), place) == NO:
                cause = f"You chose not to download {model.label}."
                raise Declined(cause, "Retry to be asked again.")

        call = ModelCall(self._services, self._step, place, show)
        completion = await call.perform(model, effort, request, consent)
        if dry_run := self._services.dry_run:
            dry_run.on_replay(self._step, self._services.team.models[model], request, completion)
        return completion

    async def run(
        self,
        request: object,
        run: Callable[[], Awaitable[ResultT]],
        once: str | None = None,
        notices: Sequence[str] = (),
        keeps_its_place: bool = False,
    ) -> ResultT:
        """Run something, and journal its JSON result or its `Failure`.

        If it is not safe to repeat, give its name as `once`: the human is then asked wherever it
        might be a repeat. Should they say no to one that `keeps_its_place` in every run, the
        earlier result stands. What it adds to `notices` is journaled too.
        """
        place, digest = self._next_place(), fingerprint(request)
        if once is not None:
            place = self._journal.place_of(digest, place)
            entry = await self._find_or_begin(once, place, digest, keeps_its_place)
        elif (entry := self._journal.find(place, digest)) and entry.format != FORMAT:
            entry = None  # Its result may have another shape now.
        if entry is None:
            if dry_run := self._services.dry_run:
                dry_run.before_effect(changes_things=once is not None)
            entry = JournalEntry(place=place, fingerprint=digest)
            try:
                entry.result = well_formed_value(await run())
            except Failure as failure:
                entry.problem = failure.problem
            entry.notices = list(notices)
            self._journal.record(entry)
        for text in entry.notices:
            self._services.emit(self._step, Notice(text=text))
        return cast(ResultT, entry.outcome())

    def checkpoint(self) -> Sequence[Steer]:
        """How the human has steered since this step last looked. A replay sees the same."""
        place, steers = self._next_place(), self._services.steers
        if (entry := self._journal.find(place, _CHECKPOINT)) is None:
            entry = JournalEntry(place=place, fingerprint=_CHECKPOINT, result=len(steers))
            self._journal.record(entry)
        before = self._steers_seen
        self._steers_seen = max(cast(int, entry.result), before)
        return steers[before : self._steers_seen]

    def clarification(self, text: str, options: Sequence[str], subject: object) -> Question:
        """If the turn has diverged, an answer to the same words counts, wherever it was given."""
        place = self._next_place()
        question = self._question("clarification", text, options, place, subject)
        if subject or not self._journal.has_diverged(place):
            return question
        asked = (each.question for each in self._services.unreplayed)
        return next((each for each in asked if each.text == text), question)

    def approve(self, kind: QuestionKind, text: str, subject: object) -> bool:
        """Ask the human for a yes or a no, which holds for this `subject` alone."""
        return self._answer(kind, text, (YES, NO), self._next_place(), subject) == YES

    def permit(self, text: str, subject: object, grant: str) -> bool:
        """Like `approve`, but the human may give this `grant` for the rest of the session."""
        options = (YES, FOR_THIS_SESSION, NO)
        question = self._question("tool", text, options, self._next_place(), subject)
        question.grant = grant
        return self._services.answer_to(question) != NO

    async def _find_or_begin(
        self, name: str, place: str, digest: str, keeps_its_place: bool
    ) -> JournalEntry | None:
        journal = self._journal
        runs = journal.times_begun(place, digest)
        if entry := journal.find(place, digest):
            return entry
        for run in range(runs):
            text = f"{name} was interrupted, and may have taken effect. Run it again?"
            if self._answer("tool", text, (YES, NO), place, fingerprint(digest, run)) == NO:
                raise Declined(f"{name} was interrupted, and you chose not to run it again.")
        is_in_doubt = not runs and journal.left_behind(place)
        text = _MAY_REPEAT.format(name=name)
        if is_in_doubt and self._answer("tool", text, (YES, NO), place, digest) == NO:
            if keeps_its_place and (entry := journal.take_result_at(place)):
                return entry
            raise Declined(f"{name} was not run, since this turn has done such work already.")
        await journal.note_beginning(place, digest)
        return None

    def _answer(
        self,
        kind: QuestionKind,
        text: str,
        options: Sequence[str],
        place: str,
        subject: object = "",
    ) -> str:
        return self._services.answer_to(self._question(kind, text, options, place, subject))

    def _question(
        self, kind: QuestionKind, text: str, options: Sequence[str], place: str, subject: object
    ) -> Question:
        return Question(
            kind=kind,
            text=text,
            options=list(options),
            by=self._author,
            step=self._step,
            fingerprint=fingerprint(place, kind, text, subject),
        )

    def _next_place(self) -> str:
        self.count += 1
        return self.last_place


def _download_question(model: Model) -> str:
    return f"Download {model.label}{download_of(model)} from huggingface.co?"
