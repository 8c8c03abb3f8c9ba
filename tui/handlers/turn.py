"""Actions on the last turn."""

from ponder.tui.handlers.base import NOTHING_SAID, RUNNING, Handlers


class TurnHandlers(Handlers):
    def why_not(self, action: str) -> str | None:
        last = self.session.last
        if self.chat.is_busy:
            return RUNNING
        if last is None:
            return NOTHING_SAID
        if action != "version" and self.desk.shown_turn is not last:
            return "That works on the last turn, and an earlier one is selected."
        if action == "retry" and not (last.problems or last.status == "stopped"):
            return "Nothing has failed or been stopped."
        if action == "keep" and not last.is_unsure:
            return "There is no unsure answer to keep."
        if action == "correct" and last.reply is None:
            return "There is no answer to correct."
        return None

    def escalate(self) -> None:
        self.chat.start(self.session.escalate())

    def retry(self) -> None:
        self.chat.start(self.session.resume())

    def keep(self) -> None:
        self.session.settle()

    def correct(self, text: str = "") -> None:
        self.desk.correcting = not text
        if text:
            self.session.settle(text)
        self.desk.prompt.focus()
        self.desk.paint()

    def hand(self, name: str = "") -> None:
        def hand_to(agent: str) -> None:
            self.session.team.agent(agent)
            self.chat.start(self.session.ask_again(self.session.turns[-1], agent))

        assert self.session.last is not None
        self.ask(self.agent_picker("Hand the question to", self.session.last.agent), hand_to, name)

    def version(self) -> None:
        turn = self.desk.shown_turn
        assert turn is not None
        versions = self.session.versions(turn)
        if len(versions) == 1:
            self.chat.tell("This turn has only one version.")
            return
        self.session.switch_branch(versions[(versions.index(turn.id) + 1) % len(versions)])
        self.chat.open(self.session)
