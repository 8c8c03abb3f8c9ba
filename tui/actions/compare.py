"""`/compare`: reading whom it names, and showing their answers."""

import os
import re
from collections.abc import Collection

from ponder.agents.config.tuning import with_model
from ponder.agents.errors import BadInput, suggest
from ponder.tui.actions.declare import ActionGroup, idle
from ponder.tui.chat import Chat
from ponder.tui.state import Unsent
from ponder.tui.turn_driver import attachable

group = ActionGroup("Answers")

_MOST = 6
_EXAMPLE = "/compare basic advanced"


@group.action("Ask several agents or models at once", "", "/compare [NAMES]", idle, also="arena")
def compare(chat: Chat, typed: str = "") -> None:
    """The names may be followed by a new message. Without one, the shown turn's is asked."""
    from ponder.agents.sessions.comparison import Comparison  # Few launches need these.
    from ponder.tui.screens.comparison import ComparisonScreen

    session, state, turn = chat.session, chat.state, chat.state.shown_turn
    names, message = _read(typed, session.team.agents)
    for name in names:
        session.team = with_model(session.team, name)
    comparison = Comparison(session, names, chat.turns.note)
    if message:
        files, state.files = state.files, ()
        named = chat.composer.mentions_in(message)
        work = comparison.of_message(message, [*map(attachable, files), *named])
        chat.turns.start(work, Unsent(f"/compare {typed}", files))
    elif turn is not None:
        chat.turns.start(comparison.of_turn(turn))
    else:
        raise BadInput(
            f"Nothing has been said yet, so add a question: {_EXAMPLE} Why is ice slippery?"
        )

    def show_the_chosen(_: None) -> None:
        state.forget_versions()
        chat.layout.select(None)

    screen = ComparisonScreen(comparison, message or chat.turn.prompt, state.styles)
    chat.show(screen, show_the_chosen)


def _read(typed: str, agents: Collection[str]) -> tuple[list[str], str]:
    """The names end at `--`, or at the first word that is no agent and no `provider/model`."""
    names: list[str] = []
    word = ""
    while found := re.match(r"\s*@?([^\s,]+),?", typed):
        word = found[1]
        is_a_model = re.fullmatch(r"\w+/[\w./:@-]+", word) and not os.path.lexists(word)
        if not (word in agents or is_a_model) or word in names:
            break
        names.append(word)
        typed = typed[found.end() :]
    if len(names) < 2 and word and word not in names:
        raise BadInput(f'There is no agent or model named "{word}". {suggest(word, agents)}')
    if not 2 <= len(names) <= _MOST:
        raise BadInput(f"Name from 2 to {_MOST} different agents or models: {_EXAMPLE}")
    return names, re.sub(r"^--(\s|$)", "", typed.strip()).strip()
