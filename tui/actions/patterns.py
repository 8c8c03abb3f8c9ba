"""What the kinds of agent add: their tunable settings, and their own commands."""

from functools import partial

from pydantic import JsonValue

from ponder.agents.errors import BadInput
from ponder.agents.runtime.commands import Command, CommandCall, Rerun
from ponder.agents.runtime.replies import Steer
from ponder.agents.runtime.step_paths import ROOT
from ponder.tui.actions.declare import ActionGroup, has_a_turn, idle
from ponder.tui.chat import Chat
from ponder.tui.keymap import ANY, Action
from ponder.tui.screens.text_dialog import TextDialog
from ponder.tui.state import ChatState

group = ActionGroup("Searches")


@group.action("Change how the next search runs", "f5", "/tune")
def tune(chat: Chat) -> None:
    """Tunes the current agent, or else the first that can be."""
    from ponder.agents.patterns.pattern import pattern_of  # See `preload`.
    from ponder.agents.sessions.preview import forecast_cost
    from ponder.tui.screens.tuner import Tuner

    session, team = chat.session, chat.session.team
    names = (session.agent, *team.agents)
    name = next((each for each in names if pattern_of(team, each).tunable_options()), None)
    if name is None:
        raise BadInput("No agent has settings that can be changed here.")

    def use(changes: dict[str, JsonValue] | None) -> None:
        if changes is not None:
            session.options[name] = changes
            session.switch_agent(name)

    tokens = chat.state.preview.tokens if chat.state.preview else 0
    price = partial(forecast_cost, chat.workspace.gateway, team, tokens)
    chat.show(Tuner(name, team, session.options.get(name, {}), price), use)


def action_for(command: Command) -> Action:
    def applies(state: ChatState) -> str | None:
        turn = state.shown_turn
        assert turn is not None and command.why_not is not None
        return command.why_not(turn) or (idle(state) if turn is not state.session.last else None)

    is_a_letter = len(command.key) == 1
    return Action(
        id=command.id,
        group=command.group,
        help=command.help,
        default_keys=command.key,
        usage=f"/{command.name}" + (f" [{command.argument}]" if command.argument else ""),
        where="tree" if is_a_letter else ANY,
        run=partial(_ask_and_run, command),
        checks=(has_a_turn, applies),
        takes_its_key=lambda chat: (
            not is_a_letter or any(c.id == command.id for c in chat.state.commands)
        ),
    )


def _ask_and_run(command: Command, chat: Chat, text: str = "") -> None:
    session, turn = chat.session, chat.turn
    chat.layout.paint()  # The tree must show this turn, for its cursor to be read.
    if (step := chat.layout.tree_view.step) is None:
        raise BadInput("This turn has no steps yet.")

    def run(text: str) -> None:
        match command.run(CommandCall(turn, step, text, session.team.agents)):
            case Steer() as steer if turn.status == "running":
                session.steer(steer)
                chat.app.tell("Noted. Calls that are under way may finish first.")
            case Steer() as steer:
                chat.turns.start(session.rerun(turn, Rerun(turn.agent, [*turn.steers, steer])))
            case Rerun() as rerun:
                chat.turns.start(session.rerun(turn, rerun))
            case said:
                chat.app.tell(str(said))

    if command.question:
        about = "the question" if step.path == ROOT else step.label
        chat.ask(TextDialog(command.question, f"At: {about}"), run, text)
    else:
        run(text)
