"""`ponder check`, and what `ask` says of an answer's checks."""

import pytest

from tests.support.checks import claims, program, sure, verdicts

TEXT = b"Lima is in Peru. Quito is in Chile."


@pytest.fixture(autouse=True)
def prices(configure):
    configure(rising_prices=True)


def test_ask_gives_the_standing_and_the_checks(provider, ponder):
    provider.script(small=sure(1648), middle=sure(1648))
    result = ponder("ask", "--json", "When?")
    check = {"check": "second_opinion", "verdict": "passed", "detail": "2 models agree."}
    assert (result.code, result.json["standing"], result.json["checks"]) == (0, "checked", [check])


def test_a_disputed_answer_is_printed_and_exits_with_3(provider, ponder):
    provider.script(small=sure(1600), middle=sure(1700), large=sure(1648))
    result = ponder("ask", "When?")
    assert (result.code, result.out) == (3, "Answer: 1648\n")
    assert "disputed: middle says “1700”" in result.err


@pytest.mark.parametrize(
    ("other", "code", "standing"), [(1648, 0, "checked"), (1600, 3, "disputed")]
)
def test_ask_checks_any_agents_answer_on_request(provider, ponder, other, code, standing):
    provider.script(middle="In 1648.", large=f"Answer: {other}")
    result = ponder("ask", "--agent", "chat", "--check", "--json", "When?")
    assert (result.code, result.json["standing"]) == (code, standing)
    assert result.json["answer"] == "In 1648." and "1648" not in provider.told()


def test_the_top_tier_is_checked_by_another_model(provider, ponder):
    provider.script(large="In 1648.", middle="Answer: 1648")
    assert (
        ponder("ask", "--agent", "advanced", "--check", "--json", "When?").json["standing"]
        == "checked"
    )


def test_no_model_checks_itself(provider, ponder):
    provider.script(small=sure(1648))
    result = ponder("ask", "--model", "basic", "--check", "--json", "When?")
    assert (result.code, result.json["standing"], len(provider.requests)) == (0, "unchecked", 1)


@pytest.mark.parametrize(
    ("second", "code"), [("supported", 0), ("contradicted", 3), ("unknown", 3)]
)
def test_each_claim_gets_a_verdict(provider, ponder, second, code):
    provider.script(
        large=[claims("Lima is in Peru.", "Quito is in Chile."), verdicts("supported", second)]
    )
    result = ponder("check", "--json", stdin=TEXT)
    last = {"claim": "Quito is in Chile.", "verdict": second, "by": "large", "evidence": "reason 2"}
    assert (result.code, result.json["claims"][1], result.json["usage"]["calls"]) == (code, last, 2)


def test_claims_are_held_against_the_material(provider, ponder, tmp_path):
    (tmp_path / "atlas").mkdir()
    (tmp_path / "atlas/andes.txt").write_text("Quito is the capital of Ecuador.")
    (tmp_path / "draft.md").write_bytes(TEXT)
    for flags in (["--folder", "atlas"], ["--attach", "atlas/andes.txt"]):
        provider.script(large=[claims("Quito is in Chile."), verdicts("contradicted")])
        result = ponder("check", *flags, "draft.md")
        assert (result.code, result.out) == (3, "✗ Quito is in Chile.\n    sources: reason 1\n")
        assert "capital of Ecuador" in provider.told()


def test_a_sum_is_worked_out_without_sight_of_its_result(provider, ponder):
    provider.script(large=[claims(total=("What is 17 * 23?", "381")), program("print(17 * 23)")])
    [claim] = ponder("check", "--json", "-", stdin=b"17 times 23 is 381.").json["claims"]
    assert (claim["verdict"], claim["by"]) == ("contradicted", "program")
    assert "381" not in provider.told()


def test_a_text_with_no_claims_is_not_called_supported(provider, ponder):
    provider.script(large=claims())
    assert ponder("check", stdin=b"Good morning!").code == 3


def test_a_tier_that_asks_first_is_not_used(provider, configure, ponder):
    configure('[agents.escalate]\ntiers = ["basic", { name = "advanced", ask_first = true }]')
    provider.script(small=claims())
    ponder("check", stdin=TEXT)
    assert provider.models_called == ["small"]


@pytest.mark.parametrize(
    ("arguments", "said"), [([], "no text to check"), (["lost.md"], "lost.md: cannot be read")]
)
def test_bad_input(ponder, arguments, said):
    result = ponder("check", *arguments)
    assert result.code == 2 and said in result.err
