"""Writing and sending a message, and stopping."""

from ponder.agents.errors import BadInput
from ponder.agents.runtime.variables import SYSTEM_MESSAGE, as_text
from ponder.tui.actions.declare import ActionGroup
from ponder.tui.actions.material import run_in_the_shell
from ponder.tui.actions.reading import put_on_clipboard
from ponder.tui.chat import Chat
from ponder.tui.input_parser import read_command, read_prompt_call, read_shell_command
from ponder.tui.screens.picker import Picker
from ponder.tui.screens.text_dialog import TextDialog
from ponder.tui.state import Correcting, Editing, Unsent, Writing

group = ActionGroup("Writing")


@group.action("Send the message, or take the marked choice", "enter", where="prompt")
def send(chat: Chat) -> None:
    if chat.layout.focus_is_on == "find":
        chat.finder.step(-1)
    elif (text := chat.prompt.take()) is not None and text.strip():
        chat.composer.remember(text)
        with chat.app.guarded(lambda: chat.composer.give_back(Unsent(text))):
            if call := read_prompt_call(text, chat.keymap):
                chat.turns.say(chat.composer.with_files(call.filled(chat.session.known)))
            elif command := read_command(text, chat.keymap):
                chat.perform(command.action, command.argument)
            elif isinstance(chat.state.mode, Writing) and (
                in_the_shell := read_shell_command(text)
            ):
                run_in_the_shell(chat, in_the_shell)
            else:
                chat.turns.say(chat.composer.with_files(text))
    elif text is not None and (choice := chat.state.marked_choice) is not None:
        if choice.action is not None:
            chat.perform(choice.action)
        elif choice.agent is not None:
            chat.session.switch_agent(choice.agent)
            if choice.example:
                chat.turns.say(Unsent(choice.example), as_is=True)
        else:
            chat.turns.say(Unsent(choice.label), as_is=True)


def _is_in_the_prompt(chat: Chat) -> bool:
    return chat.layout.focus_is_on == "prompt"


@group.action("Add a line", "ctrl+j shift+enter", where="prompt", takes_its_key=_is_in_the_prompt)
def new_line(chat: Chat) -> None:
    chat.prompt.paste("\n")


def _arrows_are_free(chat: Chat) -> bool:
    """Within a message that is being written, they move the cursor."""
    prompt = chat.prompt
    is_recalling = prompt.shows_a_recalled_message and prompt.cursor_at_end_of_text
    return bool(
        not _is_in_the_prompt(chat) or prompt.suggestions.all or not prompt.text or is_recalling
    )


@group.action(
    "Mark a choice, or recall an earlier message",
    "up",
    where="prompt",
    takes_its_key=_arrows_are_free,
)
def older(chat: Chat) -> None:
    _arrow(chat, -1)


@group.action(
    "Mark a choice, or recall a later message",
    "down",
    where="prompt",
    takes_its_key=_arrows_are_free,
)
def newer(chat: Chat) -> None:
    _arrow(chat, 1)


def _arrow(chat: Chat, step: int) -> None:
    state = chat.state
    if chat.layout.focus_is_on == "find":
        chat.finder.step(step)
    elif chat.prompt.suggestions.all:
        chat.prompt.suggestions.move(step)
    elif not chat.composer.arrow(step) and (card := state.card) and card.choices:
        start = min(-step, 0) if state.marked_index is None else state.marked_index
        state.marked = (card, (start + step) % len(card.choices))
        chat.layout.select(None)


@group.action("Complete a /command, @agent or path; else the next panel", "tab")
def tab(chat: Chat) -> None:
    if not (_is_in_the_prompt(chat) and chat.prompt.complete()):
        chat.layout.screen.focus_next()


@group.action("Search the messages that you have sent", "", "/history")
def history(chat: Chat) -> None:
    if not (messages := chat.composer.earlier_messages()):
        raise BadInput("You have sent no messages yet.")
    picker = Picker("Your messages", dict.fromkeys(messages, ""), typing="filters")
    chat.ask(picker, lambda text: chat.prompt.give_back(chat.composer.as_it_was_sent(text)))


@group.action("Write in $EDITOR", "f9", "/editor")
def editor(chat: Chat) -> None:
    async def edit_outside() -> None:
        with chat.app.guarded():
            edited = await chat.editor.edit(before := chat.prompt.whole_text)
            # Keys that arrived together with the editor's have reached the prompt since.
            chat.prompt.put(edited + chat.prompt.whole_text.removeprefix(before))

    if not any(worker.group == "editor" for worker in chat.app.workers):
        chat.app.run_worker(edit_outside(), group="editor")


@group.action("Set this session's system message", "", "/system [TEXT]")
def system(chat: Chat, text: str = "") -> None:
    def use(text: str | None) -> None:
        if text is not None:
            chat.session.set_text(SYSTEM_MESSAGE, text)

    if text:
        use(text)
    else:
        now = as_text(chat.session.context.variables.get(SYSTEM_MESSAGE, ""))
        intro = "Every agent is told this, from the next turn on. Leave it empty for none."
        chat.show(TextDialog("System message", intro, now), use)


@group.action("Stop the reply, or leave what is open", "escape")
def stop(chat: Chat) -> None:
    """Undoes the nearest thing that is going on."""
    state, layout, last = chat.state, chat.layout, chat.session.last
    if state.is_finding:
        chat.finder.close()
        return
    if chat.prompt.suggestions.all:
        chat.prompt.suggestions.offer([])
        return
    is_away = not _is_in_the_prompt(chat) or layout.transcript.is_scrolled_back
    if (state.is_busy or state.preparing) and _is_in_the_prompt(chat):
        chat.turns.stop()
    elif isinstance(state.mode, Editing):
        state.mode = Writing()
        chat.prompt.clear()  # Undo brings it back.
    elif isinstance(state.mode, Correcting) or is_away:
        state.mode = Writing()
        layout.zoom(False)
    elif last is not None and last.question is not None and state.selected is None:
        chat.session.dismiss_question()
    layout.transcript.clear_highlights()
    layout.select(None)


@group.action("Copy the selection; else stop, clear the prompt, or quit", "ctrl+c")
def interrupt(chat: Chat) -> None:
    state, prompt, transcript = chat.state, chat.prompt, chat.layout.transcript
    if text := prompt.unfolded(prompt.selected_text) or transcript.selected_text:
        put_on_clipboard(chat, text, "the selection")
        transcript.clear_highlights()
    elif (state.is_busy or state.preparing) and not state.is_finding:
        chat.turns.stop()
    elif state.is_finding or isinstance(state.mode, Editing):
        stop(chat)
    elif prompt.text:
        prompt.clear()
    else:
        chat.app.exit()
