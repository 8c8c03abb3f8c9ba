import json
import shutil
import sqlite3
from contextlib import closing
from datetime import date

import pytest

from tests.support.paths import ROOT
from tests.support.provider import considered


@pytest.fixture
def spent(provider, configure, ponder):
    """Three questions, of which the first tier settles one."""
    provider.script(
        small=[considered("A", 9), considered("B", 2)], middle=[considered("C", 9), "D"]
    )
    asked = [
        ponder("ask", "--json", *words).json
        for words in (["A?"], ["B?"], ["--agent", "chat", "D?"])
    ]
    return asked, sum(each["usage"]["cost_usd"] for each in asked)


def backdate(home, day, agent="escalate"):
    with closing(sqlite3.connect(home / "sessions.db")) as db, db:
        for table in ("spending", "tallies"):
            db.execute(f"UPDATE {table} SET at = ? WHERE agent = ?", [f"{day}T12:00:00Z", agent])


def test_the_receipt_adds_up_by_day_model_and_agent(spent, ponder):
    receipt = ponder("usage", "--json").json
    assert (receipt["calls"], receipt["cost_usd"]) == (4, pytest.approx(spent[1]))
    calls = {
        by: {name: each["calls"] for name, each in receipt[by].items()}
        for by in ("days", "models", "agents")
    }
    assert calls == {
        "days": {str(date.today()): 4},
        "models": {"small": 2, "middle": 2},
        "agents": {"escalate": 3, "chat": 1},
    }
    assert receipt["ladders"]["escalate"]["settled"] == {"basic": 1, "intermediate": 1}


def test_a_ladder_of_equal_prices_shows_a_loss(spent, ponder):
    assert ponder("usage", "--json").json["ladders"]["escalate"]["saving_usd"] < 0
    assert "a loss of" in " ".join(ponder("usage").out.split())


@pytest.mark.parametrize(("since", "calls"), [("7d", 1), ("2020-01-01", 4), ("2020-01-09", 1)])
def test_since_leaves_out_what_is_older(spent, ponder, home, since, calls):
    backdate(home, "2020-01-05")
    receipt = ponder("usage", "--since", since, "--json").json
    assert (receipt["calls"], bool(receipt["ladders"])) == (calls, calls == 4)


@pytest.mark.parametrize("since", ["0d", "d", "last week", "2020-13-01", "99999999999d"])
def test_a_bad_since_is_refused(ponder, capsys, since):
    with pytest.raises(SystemExit):
        ponder("usage", "--since", since)
    assert "such as 7d" in capsys.readouterr().err


def test_deleting_and_importing_sessions_changes_no_bill(spent, ponder):
    before, id = ponder("usage", "--json").json, spent[0][1]["session"]
    ponder("export", id, "--format", "json", "-o", "copy.json")
    assert ponder("sessions", "--delete", id).code == ponder("import", "copy.json").code == 0
    assert ponder("usage", "--json").json == before


def test_an_evaluation_is_billed_once(provider, quiz, ponder):
    for _ in range(2):
        ponder("eval", quiz(3))
    receipt = ponder("usage", "--json").json
    assert (
        receipt["agents"]["eval of escalate"]["calls"] == receipt["calls"] == len(provider.requests)
    )
    assert not receipt["ladders"]


def test_calls_with_no_price_are_named(provider, home, ponder):
    (home / "config.toml").write_text(
        f'[models.basic]\nmodel = "openai/m"\napi_base = "{provider.url}/v1"'
    )
    provider.script(m="Hi")
    ponder("ask", "--agent", "chat", "Hi")
    assert "1 call to models with no price" in ponder("usage").out


def test_the_audit_is_shown_with_its_interval(provider, configure, ponder):
    configure("[agents.escalate]\naudit = 0.5")
    provider.rule = lambda request: considered("Lima", 9) if request["model"] == "small" else "Lima"
    for number in range(8):
        ponder("ask", f"Capital {number}?")
    audit = ponder("usage", "--json").json["ladders"]["escalate"]["audit"]
    assert audit["agreed"] == audit["of"] == provider.models_called.count("large") > 0
    assert audit["interval"][0] < 0.7 and "95% interval" in " ".join(ponder("usage").out.split())


def test_sessions_of_the_first_format_are_on_the_receipt(home, ponder):
    shutil.copytree(ROOT / "tests/data/released/format-1", home, dirs_exist_ok=True)
    turns = [
        turn for path in home.glob("exports/*") for turn in json.loads(path.read_text())["turns"]
    ]
    receipt = ponder("usage", "--json").json
    assert receipt["calls"] == sum(len(turn["charges"]) for turn in turns) > 0
    assert sum(receipt["ladders"]["escalate"]["settled"].values()) == 1


@pytest.mark.parametrize(("key", "span"), [("daily_usd", "day"), ("monthly_usd", "month")])
def test_a_budget_holds_across_sessions_until_its_period_is_over(
    provider, configure, ponder, home, key, span
):
    configure(f'default_agent = "chat"\n[budget]\n{key} = 0.0003')
    provider.rule = lambda request: "A"
    assert ponder("ask", "One?").code == 0
    held = ponder("ask", "Two?")
    assert held.code == 3 and f"This {span} has reached its budget of $0.0003" in held.err
    assert len(provider.requests) == 1
    assert ponder("ask", "--continue", "yes").code == 0
    assert f"This {span}:" in ponder("usage").out
    backdate(home, "2020-01-05", "chat")
    assert ponder("ask", "Three?").code == 0


def test_an_unsaved_question_and_doctor_are_billed(provider, configure, ponder):
    provider.rule = lambda request: '{"answer": "42"}'
    ponder("ask", "--no-save", "--agent", "chat", "Hi")
    ponder("doctor")
    receipt = ponder("usage", "--json").json
    assert receipt["calls"] == len(provider.requests) and ponder("sessions", "--json").json == []
    assert receipt["agents"].keys() == {"chat", "doctor"}


def test_an_unsaved_question_is_answered_where_no_ledger_can_be_kept(
    provider, configure, ponder, home
):
    (home / "sessions.db").mkdir()
    provider.script(middle="Hello")
    result = ponder("ask", "--no-save", "--agent", "chat", "Hi")
    assert result.out == "Hello\n" and "missing from `ponder usage`" in result.err
    configure("[budget]\ndaily_usd = 1.0")
    assert ponder("ask", "--no-save", "Hi").code == 1 and len(provider.requests) == 1


def test_an_evaluation_and_doctor_keep_to_the_days_budget(provider, quiz, ponder, home):
    questions, config = quiz(20), home / "config.toml"
    config.write_text(config.read_text() + "\n[budget]\ndaily_usd = 0.018")
    provider.rule = lambda request: "word"
    stopped = ponder("eval", questions, "--agent", "chat")
    assert stopped.code == 3 and "This day has reached its budget" in stopped.err
    assert "not tried. This day has reached" in ponder("doctor").out
    assert len(provider.requests) == 5


def test_a_budget_says_that_it_cannot_count_a_model_with_no_price(provider, home, ponder):
    model = f'[models.basic]\nmodel = "openai/m"\napi_base = "{provider.url}/v1"'
    (home / "config.toml").write_text(f"[budget]\ndaily_usd = 1.0\n{model}")
    provider.script(m="Hi")
    assert "m has no price, so the budget cannot" in ponder("ask", "--agent", "chat", "Hi").err
    assert "It cannot count 1 call with no price" in " ".join(ponder("usage").out.split())


def test_a_question_that_lacked_access_is_no_saving(provider, configure, ponder):
    provider.script(small=considered("", 1, needs_access="your notes"))
    ponder("ask", "Where?")
    receipt = ponder("usage", "--json").json
    assert (receipt["calls"], receipt["ladders"]) == (1, {})
