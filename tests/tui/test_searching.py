import json

import pytest

from ponder.agents.formats.importing import import_file
from tests.support.decision import CONSTRAINT, Decision
from tests.support.landscape import Landscape, line_of, role_of
from tests.support.provider import Say
from tests.support.waiting import until

BEAM = 'default_agent = "reason"\n[agents.reason]\nmethod = "beam_search"\nbeam_size = 1\n'


@pytest.fixture(autouse=True)
def reasoner(provider, configure):
    configure(f"{BEAM}branching = 2")
    provider.rule = Landscape()


@pytest.mark.parametrize("size", [(120, 40), (80, 24)], ids=["120x40", "80x24"])
async def test_a_finished_search_beside_the_chat_and_zoomed(app, size, snapshot):
    async with app(size) as user:
        await user.ask("Solve")
        assert user.screen == snapshot(name="beside")
        await user.press("f4", "down")
        await user.see("Remark on a")
        assert user.screen == snapshot(name="zoomed")


async def test_the_tree_grows_live_and_can_be_told_to_answer_now(app, provider):
    held, landscape = Say('{"steps": ["aa"]}', hold_at="{"), Landscape()
    provider.rule = lambda request: (
        held if (role_of(request), line_of(request)) == ("thinker", "a") else landscape(request)
    )
    async with app() as user:
        await user.say("Solve")
        await user.see("● a", "⊘ b", "Best so far: a")
        await user.press("ctrl+l")
        held.release.set()
        await user.see("Answer by aa", "You asked for the answer now")
        assert "aaa" not in user.screen


@pytest.mark.parametrize(
    ("keys", "said", "answer"),
    [
        (["down", "p"], "You pruned “a”", "bbb"),
        (["end", "c"], "You continued from “b”", "bbb"),
        (["end", "r", "1", "0", "enter"], "You rated “b” 10/10", "bbb"),
        (["down", "a", *"mine", "enter"], "You added “mine”", "minea"),
    ],
)
async def test_a_finished_search_is_steered_by_keys_on_a_new_branch(app, keys, said, answer):
    async with app() as user:
        await user.ask("Solve")
        await user.press("tab", "tab", *keys)
        await user.see(said, f"Answer by {answer}", "version 2 of 2")
        await until(lambda: not user.app.chat.state.is_busy)
        await user.press("f3")
        await user.see("Answer by aaa")


async def test_a_decision_shows_what_objections_cost_and_a_constraint_moves_the_star(
    app, provider, configure
):
    configure('default_agent = "reason"')
    provider.rule = decision = Decision()
    async with app() as user:
        await user.ask("Which queue?")
        await user.see("4 options weighed")
        await user.press("f4")
        await user.see("★ Postgres", "↓ Celery does not survive", "−9")
        decision.ratings["Postgres"] = 1
        await user.press("down", "a", *CONSTRAINT[:7], "enter")
        await user.see("★ SQS", "you: Our DBA")


async def test_the_steering_letters_are_letters_in_the_prompt(app):
    async with app() as user:
        await user.ask("Solve")
        await user.press(*"carp")
        assert user.typed == "carp"


async def test_settings_change_the_next_question_with_an_estimate(app, provider):
    async with app() as user:
        await user.press("f5")
        await user.see("Up to 7 calls a question, about $0.0210")  # It counts what Context lists.
        await user.press("right", "right", "down", "0")
        await user.see("‹ mcts ›", "nsim", "max_depth: should be greater")
        await user.press("enter", "backspace", "1")
        await user.see("Up to 5 calls")
        await user.press("enter")
        await user.ask("Solve")
        await user.see("tuned", "search_method", "mcts", "×2")
        assert len(provider.requests) == 5


async def test_a_tree_of_two_thousand_thoughts_is_walked_to_its_end(app, start, tmp_path):
    def node(name, depth):
        children = [node(f"{name}.{n}", depth + 1) for n in range(45 if depth < 2 else 0)]
        return {"content": name, "value": 0.5, "depth": depth, "visits": 0, "children": children}

    (tmp_path / "tree.json").write_text(json.dumps(node("t", 0)))
    import_file(start().store, tmp_path / "tree.json")
    async with app(reopen=True) as user:
        await user.press("f4", "end")
        await user.see("t.44.44")
        await user.press("left", "left")
        await user.see("+45")


@pytest.mark.parametrize("size", [(80, 24), (140, 42)], ids=["80x24", "140x42"])
async def test_the_tree_has_the_room_until_the_answer_comes(
    app, provider, configure, size, snapshot
):
    configure(f"{BEAM}max_depth = 2")
    options = [
        "SQLite: 200 orders a day is one write every few minutes, which one file takes with ease, "
        "and there is no server to run or to back up.",
        "Postgres: it grows with the shop, and several machines can write to it at once.",
        "A spreadsheet is enough.",
    ]
    ratings = [{"comment": "Fits the load.", "rating": rating} for rating in (9, 6, 2)]
    thoughts = Say(json.dumps({"steps": options}), hold_at="Postgres")
    provider.rule = lambda request: {
        "thinker": thoughts,
        "grader": json.dumps({"ratings": ratings}),
        "writer": "Use SQLite.",
    }[role_of(request)]
    async with app(size) as user:
        await user.say("SQLite or Postgres?")
        await until(lambda: provider.requests)
        await user.press("ctrl+b")
        thoughts.release.set()
        await user.see("paused at", "+1")
        assert user.where("╭─ Context")[0] < size[0] / 2 and "spreadsheet" not in user.screen
        assert user.screen == snapshot(name="searching")
        await user.press("ctrl+l")
        await user.see("Use SQLite.", "enter send")
        await user.press("ctrl+o")
        assert user.where("╭─ Context")[0] > size[0] * 0.6
        assert user.screen == snapshot(name="answered")
        await user.press("tab", "tab", "end", "right")
        await user.see("A spreadsheet is enough.")


async def test_the_width_for_a_search_is_remembered_apart(app):
    async with app() as user:
        await user.ask("Solve")
        usual = user.where("╭─ Context")[0]
        await user.press("tab", "tab", "ctrl+right")
        narrowed = user.where("╭─ Context")[0]
    async with app(reopen=True) as user:
        assert user.where("╭─ Context")[0] == usual
        await user.press("tab", "tab")
        assert user.where("╭─ Context")[0] == narrowed < usual
