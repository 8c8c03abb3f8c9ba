"""Esc and Ctrl+C, which each undo the nearest thing that is going on."""

from ponder.tui.handlers.base import Handlers


class StopHandlers(Handlers):
    def stop(self) -> None:
        last, desk = self.session.last, self.desk
        if self.chat.is_busy:
            self.chat.stop_turn()
        elif desk.correcting or not desk.prompt.has_focus or desk.transcript.is_scrolled_back:
            desk.correcting = False
            desk.zoom(False)
        elif last is not None and last.question is not None and desk.selected is None:
            self.session.dismiss_question()
        desk.select(None)

    def interrupt(self) -> None:
        prompt = self.desk.prompt
        if prompt.selected_text:
            prompt.action_copy()
        elif self.chat.is_busy:
            self.stop()
        elif prompt.text:
            prompt.clear()  # Undo brings it back.
        else:
            self.chat.app.exit()
