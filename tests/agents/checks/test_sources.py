"""An answer from material: its quotes must be there, and their passages must support it."""

import pytest

from ponder.agents.formats.byline import chief_facts_of
from ponder.agents.runtime.attachments import Attachment
from ponder.agents.text.answers.final_answer import sentences_of
from tests.support.checks import found_by, verdicts
from tests.support.provider import Say

NOTES = [
    Attachment(name="notes.txt", text="The lease ends on 30 June 2027.\nPets are not allowed.")
]
ENDS = "The lease ends on 30 June 2027."


def citing(quote, claim="It ends in June 2027."):
    return f'[sure 9]\n{claim} [1]\n\n[1] notes.txt: "{quote}"'


async def test_supported_claims_pass_and_no_second_opinion_is_bought(provider, ladder):
    provider.script(small=[citing(ENDS), verdicts("supported", "supported", is_cited=True)])
    turn = await ladder().send("When does it end?", attach=NOTES)
    assert (turn.reply.standing, provider.models_called) == ("checked", ["small"] * 2)
    assert turn.reply.checks[-1].detail == "2 of 2 claims are in the sources."


@pytest.mark.parametrize("verdict", ["contradicted", "unknown"])
async def test_a_true_quote_does_not_carry_a_false_claim(provider, ladder, verdict):
    provider.script(small=[citing(ENDS, "It ends in May."), verdicts(verdict, is_cited=True)])
    turn = await ladder('[agents.escalate]\ntiers = ["basic"]').send("When?", attach=NOTES)
    assert found_by(turn) == [("quotes", "unknown"), ("sources", "failed")]
    assert (turn.reply.standing, turn.is_unsure) == ("disputed", True)


async def test_a_misquote_is_mended_by_its_writer(provider, ladder):
    judged = verdicts("supported", is_cited=True)
    provider.script(small=[citing("The rental runs out in summer."), citing(ENDS), judged])
    turn = await ladder().send("When does it end?", attach=NOTES)
    assert (turn.reply.by, turn.reply.standing, turn.sources[0].verified) == (
        "basic",
        "checked",
        True,
    )
    assert "Its quote is not in notes.txt." in provider.told(1)


async def test_but_only_once(provider, ladder):
    judged = verdicts("supported", is_cited=True)
    provider.script(
        small=[*[citing("The rental runs out in summer.")] * 2, judged], middle=citing(ENDS)
    )
    turn = await ladder().send("When does it end?", attach=NOTES)
    assert provider.models_called[:4] == ["small", "small", "middle", "small"]
    assert (turn.reply.by, turn.reply.standing) == ("intermediate", "checked")


@pytest.mark.parametrize(
    ("answer", "yes", "standing"),
    [
        ("It ends in June.", 0.99, "checked"),
        ("It ends in June.", 0.8, "unchecked"),
        ("It ends in June 2028.", 0.99, "unchecked"),
        ("Cats and dogs are welcome.", 0.99, "unchecked"),
    ],
)
async def test_a_small_model_judges_by_its_probability_of_yes(
    provider, ladder, answer, yes, standing
):
    provider.script(small=[f"{answer}", Say("Yes", {"Yes": yes})])
    session = ladder('[agents.escalate]\ntiers = ["basic"]', basic='profile = "small"')
    turn = await session.send("When does the lease end?", attach=NOTES)
    assert (turn.reply.standing, turn.is_unsure) == (standing, standing != "checked")
    assert chief_facts_of(turn)[0].endswith(f"found in {turn.attachments[0].name}")
    assert "/10" not in str(chief_facts_of(turn))


def test_a_title_does_not_end_a_claim():
    text = "Prof. Adams and Dr. Lee wrote it. It is short."
    assert sentences_of(text) == ["Prof. Adams and Dr. Lee wrote it.", "It is short."]
