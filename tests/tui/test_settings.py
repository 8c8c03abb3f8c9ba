import pytest

from ponder.agents import BadInput
from ponder.themes import load_themes
from tests.support.provider import considered


def colours(user):
    """Each style on the screen, with the first text that has it."""
    found = {}
    for strip in user.app.screen._compositor.render_strips():
        for text, style, _ in strip:
            if text.strip():
                found.setdefault(str(style), text.strip()[:24])
    return found


@pytest.mark.parametrize("theme", load_themes())
async def test_each_theme(app, provider, theme, snapshot):
    provider.script(small=considered("a", 2), middle=considered("```py\nif 1: 'a'\n```", 9))
    async with app((80, 24)) as user:
        await user.ask(f"/theme {theme}")
        await user.ask("Code")
        assert colours(user) == snapshot


@pytest.mark.parametrize(
    "theme",
    [t for t in load_themes().values() if not t.uses_terminal_colours],
    ids=lambda t: t.name,
)
def test_all_text_is_legible(theme):
    def luminance(colour):
        parts = (byte / 255 for byte in bytes.fromhex(colour[1:]))
        linear = (p / 12.92 if p <= 0.04045 else ((p + 0.055) / 1.055) ** 2.4 for p in parts)
        return 0.05 + sum(p * w for p, w in zip(linear, (0.2126, 0.7152, 0.0722), strict=True))

    inks = dict(theme.colours) | dict(theme.syntax)
    grounds = [inks.pop(name) for name in ("background", "surface")]
    del inks["border"]
    for name, ink in inks.items():
        for ground in grounds:
            dark, light = sorted(map(luminance, (ink, ground)))
            assert light / dark >= (7 if theme.name == "high-contrast" else 4.5), name


async def test_themes_are_previewed_and_escape_puts_the_old_one_back(app, home):
    (home / "themes").mkdir()
    (home / "themes/my own.toml").write_text('extends = "light"\ncolours.background = "#ffeedd"')
    (home / "themes/z.toml").write_text('colours.text = "pink"')
    async with app() as user:
        chat = user.app.screen
        await user.say("/theme")
        await user.press("end")
        await user.see("colours.text")
        await user.press("up")
        assert chat.background_colors[1].hex == "#FFEEDD"
        await user.press("escape")
        assert chat.background_colors[1].brightness < 0.5


async def test_no_color_sends_no_colour_and_still_marks_the_choice(app, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    async with app() as user:
        await user.press("down")
        words = {word for style in colours(user) for word in style.split()}
        assert "reverse" in words and words <= {"default", "on", "bold", "dim", "reverse", "not"}


async def test_keys_are_remapped_and_the_hints_follow(app, provider, configure):
    configure('[keys]\nsend = "Ctrl+W"\nnew_line = "enter"\nhelp = []\nusage = ["f1"]\nup = "k"')
    provider.script(small=considered("a", 2), middle=considered("Paris", 9))
    async with app() as user:
        await user.press("a", "enter", "k", "ctrl+w")
        await user.see("Paris", "ctrl+w send", "/help help")
        assert provider.requests[0]["messages"][-1]["content"] == "a\nk"
        await user.press("tab", "tab", "k")
        await user.see("basic ↑ escalated")
        await user.press("f1")
        await user.see("Budget of a turn")


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ('sav = "f12"', 'keys.sav: .*Did you mean "save"'),
        ('save = "f11"\nnew = "f11"', "f11 is also the key of"),
        ('prune = "up"', "also the key of up"),
        ('save = "s"', "needed for typing"),
        ('save = "crtl+s"', 'Did you mean "ctrl"'),
        ('save = "ctrl-s"', "is no key"),
    ],
)
async def test_a_wrong_key_is_reported(app, configure, line, complaint):
    configure(f"[keys]\n{line}")
    with pytest.raises(BadInput, match=complaint):
        async with app():
            pass


async def test_a_roles_model_is_picked_from_what_its_endpoint_offers(app, provider, echo, snapshot):
    provider.pages["/v1/models"] = {"data": [{"id": "middle"}, {"id": "brand-new"}]}
    async with app((80, 24)) as user:
        await user.say("/models")
        await user.press("down", "down", "enter")
        await user.see("openai/brand-new")
        await user.press(*"brand", "enter")
    async with app((80, 24)) as user:
        assert user.screen == snapshot
        await user.ask("Hi")
        await user.say("/models")
        await user.press("down", "down", "enter")
        await user.see("The model for intermediate")
        await user.press(*"undo", "enter", "enter")
        await user.ask("Hi")
    assert provider.models_called == ["brand-new", "middle"]


async def test_help_and_the_palette_hold_every_action(app, snapshot):
    async with app((100, 150)) as user:
        await user.press("f1")
        assert all(action.help in user.screen for action in user.app.chat.actions.values())
        await user.press("escape", "ctrl+p")
        assert all(f"/{command}" in user.screen for command in user.app.chat.keymap.commands)
        await user.press(*"budgets", "enter")
        await user.see("Budget of a turn")
    async with app((80, 24)) as user:
        await user.press("f1")
        assert user.screen == snapshot
