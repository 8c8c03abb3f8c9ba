"""The text that the app is opened with: `ponder "a question"`, or `command | ponder`."""

from typing import NamedTuple

from ponder.agents.store.drafts import CommandOutput
from ponder.agents.text.clean import printable, with_plain_newlines
from ponder.tui.chat import Chat


class Opening(NamedTuple):
    question: str = ""
    piped: str = ""

    def begin(self, chat: Chat) -> None:
        """A question is sent, with the piped text attached. That alone waits in the prompt."""
        if not (self.question or self.piped):
            return
        from ponder.agents.material.masking import masked, masking_notices  # Few launches need it.

        piped = masked(printable(with_plain_newlines(self.piped))).rstrip()
        if not self.question.strip():
            for notice in masking_notices(piped, "the piped input"):
                chat.app.tell(notice)
            chat.prompt.note_paste(text := piped and f"{piped}\n\n")
            chat.prompt.give_back(text)
            return
        if piped:
            chat.composer.add(CommandOutput("piped input", piped))
        chat.turns.say(chat.composer.with_files(self.question))
