"""Uses the app at random, mostly while turns run, and checks after each step that all is well."""

import random
import time
from collections import deque
from pathlib import Path

from textual import events

from ponder.agents.store.drafts import Draft
from ponder.tui.state import Editing
from tests.support.every_agent import AGENTS, CONFIG, reply_to
from tests.support.provider import Refuse

STEPS_A_LAUNCH = 400
EDITING_KEYS = ["backspace", "ctrl+z", "ctrl+w", "ctrl+u", "ctrl+v", "shift+left", "shift+up"]
# These can do nothing to the text in the prompt, whatever has the focus.
HARMLESS_KEYS = ["f1", "f2", "f3", "f4", "f5", "f6", "f7", "f8", "f9", "pageup", "pagedown"]
HARMLESS_KEYS += ["ctrl+" + key for key in ("g", "t", "r", "o", "n", "p", "s", "l", "up", "down")]
ARGUMENTS = ["", "", "", "3", "a = b", "notes.txt", "reason", "dark", "[/x]", "语"]
PASTES = ["a\nb\nc\nd\ne\nf\ng", "x" * 30_000, "line\n" * 3000, "\x1b[2J[b]\t语🙂", "```\n$x", "\n"]
OFFERS = "\n\n/remember Fact {0}\n\n```diff\n--- /dev/null\n+++ b/new/{0}\n@@ -0,0 +1 @@\n+a\n```"
# Single keys and commands would seldom get to the end of these.
ERRANDS = [
    ["/apply", "y"],
    ["/write notes.txt", "y"],
    ["/undo"],
    ["/keep"],
    ["/persona pirate", "x", "ctrl+s"],
    ["/persona pirate", "ctrl+k", "ctrl+s"],
    ["/escalate", "enter"],
    ["/add a part"],
    ["/omit", "enter"],
]
SIZES = [(80, 24), (120, 40), (60, 20), (200, 60), (30, 8), (3, 2), (71, 24)]


class Monkey:
    def __init__(self, seed, provider, configure, store):
        self.dice = random.Random(seed)
        self.store = store  # It stands for a second ponder.
        self.steps = self.steps_during_turns = 0
        self.trail = deque(maxlen=25)
        configure(CONFIG)
        provider.otherwise = self.reply
        Path("notes.txt").write_text("Notes")

    def reply(self, request):
        time.sleep(0.15)  # A model takes its time, so that steps fall within turns.
        if (size := len(str(request))) % 29 == 0:
            return Refuse(401)
        reply = reply_to(request)
        may_offer = isinstance(reply, str) and "response_format" not in request and size % 2
        return reply + OFFERS.format(size) if may_offer else reply

    async def run(self, app, steps):
        while self.steps < steps:
            async with app(reopen=bool(self.store.latest_chat())) as user:
                self.user, self.chat = user, user.app.chat
                bound = {key for keys in self.chat.keymap.keys.values() for key in keys}
                self.keys = [*sorted(bound - {"ctrl+q", "ctrl+c"}), *EDITING_KEYS]
                for _ in range(min(STEPS_A_LAUNCH, steps - self.steps)):
                    await self.step()
                await user.settle()
                typed = self.chat.layout.prompt.whole_text
            assert not typed or self.is_stored(typed), list(self.trail)

    async def step(self):
        harmless = [self.harmless_key] * 4 + [self.resize, self.wheel, self.drag] * 2
        others = [self.key] * 8 + [self.burst, self.command, self.leave_dialog] * 3
        others += [self.paste, self.click, self.click, self.interrupt, self.write]
        others += [self.in_a_panel] * 4
        others += [self.errand] * 3
        act = self.dice.choice(harmless + others)
        if not self.chat.state.is_busy and self.dice.random() < 0.4:
            act = self.ask
        elif self.dice.random() < 0.003:
            act = self.delete_elsewhere
        self.steps += 1
        self.steps_during_turns += self.chat.state.is_busy
        before, was_an_edit = (
            self.chat.layout.prompt.whole_text,
            isinstance(self.chat.state.mode, Editing),
        )
        self.trail.append((act.__name__, await act()))
        await self.user.input_handled()

        app, trail = self.user.app, list(self.trail)
        assert app.is_running and not app.bugs, "\n".join([str(trail), *app.bugs.values()])
        if act in harmless and not was_an_edit:
            assert before in self.chat.layout.prompt.whole_text or self.is_stored(before), trail

    def is_stored(self, text):
        rows = self.store.read("SELECT draft FROM drafts")
        return any(text in Draft.model_validate_json(row).text for (row,) in rows)

    async def send(self, *keys):
        for key in keys:
            self.user.app.post_message(events.Key(key, key if len(key) == 1 else None))
        await self.user.input_handled()
        return keys

    async def harmless_key(self):
        return await self.send(self.dice.choice(HARMLESS_KEYS))

    async def key(self):
        return await self.send(self.dice.choice(self.keys))

    async def burst(self):
        keys = [*self.keys, *"abc /@y5", *["enter"] * 12, *["escape", "down"] * 4]
        return await self.send(*self.dice.choices(keys, k=self.dice.randint(2, 10)))

    async def in_a_panel(self):
        """Opens, unfolds, leaves out, edits, prunes and deletes what the side panels list."""
        await self.to_the_prompt()
        layout = self.chat.layout
        layout.screen.set_focus(self.dice.choice([layout.context_panel, layout.tree_view]))
        moves = self.dice.choices(["down", "down", "up", "right"], k=self.dice.randrange(5))
        return await self.send(
            *moves, self.dice.choice(["enter", "enter", "x", "x", "e", "delete", "right", "p"])
        )

    async def write(self):
        return await self.send(*f"draft{self.steps}")

    async def leave_dialog(self):
        for _ in range(2):  # Esc may lead back to a menu.
            await self.send(*["escape"] * (len(self.user.app.screen_stack) - 1))

    async def interrupt(self):
        """With nothing to stop or clear it would quit, so there is always something typed."""
        await self.to_the_prompt()
        return await self.send("x", "ctrl+c")

    async def to_the_prompt(self):
        await self.leave_dialog()
        if self.chat.state.is_finding:
            await self.send("escape")
        self.chat.layout.zoom(False)

    async def say(self, text):
        await self.to_the_prompt()
        self.chat.layout.prompt.put(text)
        await self.send("enter")
        return text

    async def ask(self):
        last = self.chat.session.last
        if last and last.question and self.dice.random() < 0.7:
            return await self.say("yes")
        file = self.dice.choice(["", "", " on @notes.txt"])
        return await self.say(f"@{self.dice.choice(AGENTS)} Question {self.steps}{file}")

    async def command(self):
        keymap = self.chat.keymap
        names = [
            name
            for name, each in (keymap.commands | keymap.other_names).items()
            if each.id != "leave"
        ]
        return await self.say(f"/{self.dice.choice(names)} {self.dice.choice(ARGUMENTS)}")

    async def errand(self):
        command, *keys = self.dice.choice(ERRANDS)
        return await self.say(command), await self.send(*keys)

    async def paste(self):
        self.user.app.post_message(events.Paste(text := self.dice.choice(PASTES)))
        return text[:20]

    async def resize(self):
        await self.user.pilot.resize_terminal(*(size := self.dice.choice(SIZES)))
        return size

    def mouse(self, *kinds, at=None):
        x, y = at or map(self.dice.randrange, self.user.app.size)
        for kind in kinds:
            self.user.app.post_message(kind(None, x, y, 0, 0, 1, False, False, False))
        return x, y

    async def click(self):
        return self.mouse(*[events.MouseDown, events.MouseUp] * self.dice.randint(1, 3))

    async def drag(self):
        await self.leave_dialog()  # A click there could choose something.
        return self.mouse(events.MouseDown), self.mouse(events.MouseMove, events.MouseUp)

    async def wheel(self):
        return self.mouse(*[self.dice.choice([events.MouseScrollUp, events.MouseScrollDown])] * 6)

    async def delete_elsewhere(self):
        self.store.delete(self.chat.session.id)
