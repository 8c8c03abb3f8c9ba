"""The user's own material: attachments, commands' output, the folder, and cited sources."""

import re
from functools import partial
from pathlib import Path

from ponder.agents.errors import BadInput
from ponder.agents.material.mentions import addresses_in, in_the_folder
from ponder.agents.models.calls import Source
from ponder.agents.runtime.attachments import Unmasked
from ponder.agents.text.clean import one_line
from ponder.tui.actions.declare import ActionGroup, has_a_turn
from ponder.tui.actions.typed_paths import ask_for_names, typed_path
from ponder.tui.chat import Chat
from ponder.tui.folder_access import receivers_of
from ponder.tui.screens.picker import Picker
from ponder.tui.state import ChatState, Unsent

_TURNS_SEARCHED = 50  # For the attachment that an answer cites.

group = ActionGroup("Your material")


@group.action("Attach files, folders, globs or web pages", "", "/attach [PATH]", also="file image")
def attach(chat: Chat, names: str = "") -> None:
    from ponder.agents.material.converter import in_a_thread  # A launch has no need of these.
    from ponder.agents.material.selection import split_names
    from ponder.agents.sessions.attaching import checked

    def add(line: str) -> None:
        async def run() -> None:
            with chat.app.guarded(lambda: chat.composer.give_back(Unsent(f"/attach {line}"))):
                folder = chat.session.context.folder
                rest, is_unmasked = re.subn(r"(?<!\S)--unmasked(?!\S)", "", line)
                if not (named := [in_the_folder(n, folder) for n in split_names(rest, Path())]):
                    raise BadInput("Name what to attach: /attach --unmasked FILE")
                found, notes = await in_a_thread(partial(checked, named))
                chat.composer.add(*(map(Unmasked, found) if is_unmasked else found))
                for note in notes:
                    chat.app.tell(note)

        chat.turns.prepare(run(), f"attaching {line}")

    ask_for_names(chat, "attach", add, names)


@group.action("Read the page whose address a message holds", "shift+f12", "/page")
def read_page(chat: Chat) -> None:
    """For the message that is being written, or else for the last one, which is asked again."""
    session, last = chat.session, chat.session.last
    in_the_prompt = addresses_in(chat.prompt.whole_text)
    if not (addresses := in_the_prompt or addresses_in(last.prompt if last else "")):
        raise BadInput("The message holds no address.")

    async def ask_again(address: str) -> None:
        await chat.turns.stopped()
        with chat.app.guarded():
            assert last is not None
            chat.turns.start(session.rewrite(last, session.as_typed(last), attach=[address]))

    def read(address: str) -> None:
        if in_the_prompt:
            chat.composer.add(address)
        else:
            chat.app.run_worker(ask_again(address), group="page")

    only = addresses[0] if len(addresses) == 1 else ""
    chat.ask(Picker("Read the page", dict.fromkeys(addresses, "")), read, only)


@group.action("Remove what waits for the next message", "", "/detach")
def detach(chat: Chat) -> None:
    chat.state.files = ()


def run_in_the_shell(chat: Chat, command: str) -> None:
    from ponder.tui.shell import run_command

    async def run() -> None:
        chat.composer.add(await run_command(command))
        chat.layout.select(None)

    chat.turns.prepare(run(), f"running {command}")


@group.action("Let the agents read this folder, or another; off ends it", "f10", "/folder [DIR]")
def folder(chat: Chat, name: str = "") -> None:
    session, state = chat.session, chat.state

    def allow(path: Path | None) -> None:
        chat.folder.allow(path)
        if (root := session.context.folder) is None:
            chat.app.tell("The agents can read no folder.")
            return
        receivers = ", ".join(receivers_of(session.team))
        chat.app.tell(f"The agents can read {root}. What they read goes to: {receivers}.")
        last = session.last
        if last and last.is_unsure and last.reply and last.reply.needs_access and not state.is_busy:
            chat.turns.start(session.ask_again(last))

    if name:
        allow(None if name == "off" else typed_path(name))
    elif state.folder_offer and not session.turns:  # The first screen has named the receivers.
        allow(state.folder_offer.path)
    else:
        now, here = session.context.folder, typed_path(".")
        choices = {str(here): "this folder", "off": "no folder"}
        intro = f"What they read goes to: {', '.join(receivers_of(session.team))}."
        picker = Picker("The agents may read", choices, now or str(here), intro, typing="adds")
        chat.ask(picker, lambda name: allow(None if name == "off" else typed_path(name)))


def _cites(state: ChatState) -> str | None:
    turn = state.shown_turn
    return None if turn and turn.sources else "This answer cites no sources."


@group.action("Open a cited source at its quote", "f12", "/source [N]", has_a_turn, _cites)
def source(chat: Chat, number: str = "") -> None:
    from ponder.tui.screens.source import present_text, source_page

    turn, sources = chat.turn, {str(each.number): each for each in reversed(chat.turn.sources)}

    def show(number: str) -> None:
        if (cited := sources.get(number.strip("[]"))) is None:
            raise BadInput(f"This answer has no source {number}.")
        if not cited.location:
            raise BadInput(_why_not_shown(cited))
        turns = reversed(chat.session.turns[max(turn.number - _TURNS_SEARCHED, 0) : turn.number])
        attached = [file for each in turns for file in each.attachments]
        chat.in_a_thread(
            lambda: present_text(cited, attached, turn.initial.folder),
            lambda document: chat.show(source_page(cited, document, chat.state.styles)),
        )

    choices = {
        n: one_line(f"{s.source} {s.location} {s.quote and f'“{s.quote}”'}", 70)
        for n, s in reversed(sources.items())
    }
    only = next(iter(sources)) if len(sources) == 1 else ""
    chat.ask(Picker("Open the source", choices), show, number or only)


def _why_not_shown(cited: Source) -> str:
    if cited.has_failed:
        return cited.fault
    return f"The provider gave only the address: {cited.source}"
