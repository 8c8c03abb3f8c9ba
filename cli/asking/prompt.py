"""From the words on the command line, and the input beside them, to a message."""

import re

from ponder.agents.config.saved_prompts import prompt_call
from ponder.agents.material.masking import masked, masking_notices
from ponder.agents.patterns import ground_truth
from ponder.agents.sessions.session import Session

_INPUT = "\0"  # Holds the place of the input. No argument or text file can have it.


class Prompt:
    def __init__(self, session: Session, words: str, has_input: bool) -> None:
        if call := prompt_call(words):
            words = call.filled(session.known, _INPUT if has_input else "")
            if (mention := re.match(r"@([\w-]+)\s+", words)) and mention[1] in session.team.agents:
                session.switch_agent(mention[1])
                words = words[mention.end() :]
        self.words = words
        self.mentions = session.mentions_in(words)
        """The files and pages that it names. The input is material, and names none."""
        self._masks = not session.unmasked
        self._can_grade = ground_truth.has_a_grader(session.team, session.agent)

    def with_input(self, text: str, name: str) -> tuple[str, list[str]]:
        """The message, and notes on what was masked in the input."""
        if not (text and self._masks):
            return self._joined(text), []
        return self._joined(text := masked(text)), masking_notices(text, name)

    def _joined(self, text: str) -> str:
        """Beside a prompt, the input is neither a ground truth nor part of one."""
        words = self.words
        if _INPUT in words:
            return words.replace(
                _INPUT, ground_truth.joined(text, None) if self._can_grade else text
            )
        if self._can_grade and words.strip() and text.strip():
            prompt, truth = ground_truth.split(words)
            return ground_truth.joined(f"{prompt.rstrip()}\n\n{text}", truth)
        return "\n\n".join(part for part in (words, text) if part.strip())
