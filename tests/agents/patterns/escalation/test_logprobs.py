import math
import random
import re

import pytest

from ponder.agents.checks.probability import answer_tokens
from tests.support.provider import Refuse, Say, told

LOGPROBS = 'tiers = ["basic", "advanced"]\nconfidence = "logprobs"'


@pytest.mark.parametrize(
    ("question", "reply", "answer"),
    [
        ("Capital of Peru?", "The capital of Peru is Lima.", "Lima"),
        ("Which? A) tin B) lead", "B", "B"),
        ("Which? A) tin B) lead", "A", "A"),
        ("How many?", "Take 3 from 45, to get 42.\n" * 9 + "Answer: **42**", "42"),
        ("Which? A) tin B) lead", "Tin is lighter. " * 20 + "So the answer is (B).", "B"),
        ("Solve it", "Some working. " * 20 + r"Thus \boxed{17}", "17"),
        ("首都は?", "東京です。", "東京です"),
        ("Who?", 'Ada [1]\n\n[1] a.txt: "Ada wrote the first program"', "Ada"),
        ("Explain tides.", "The moon pulls at the sea. " * 20, ""),
    ],
)
def test_only_the_answer_itself_is_rated(question, reply, answer):
    tokens = [(text, 0.0) for text in re.findall(r" ?\w+|.", reply, re.DOTALL)]
    assert "".join(text for text, _ in answer_tokens(tokens, question)).strip() == answer


@pytest.mark.parametrize(
    ("probability", "confidence"), [(0.5, 3), (0.9, 4), (0.99, 6), (0.999, 8), (1, 10)]
)
async def test_a_capable_model_is_sure_only_near_certainty(provider, team, probability, confidence):
    provider.script(small=Say("It is Lima", {"Lima": probability, "is": 0.3}), large=Refuse(404))
    turn = await team("escalation", LOGPROBS).send("Capital of Peru?")
    assert turn.reply.confidence == confidence


def test_a_calibration_tells_apart_probabilities_that_round_to_one(
    provider, quiz, ponder, configure
):
    def answer(request):
        number = int(re.findall(r"Riddle (\d+)", told(request))[-1])
        rng = random.Random(number)
        is_right = request["model"] == "large" or rng.random() < 0.7
        word = str(number) if is_right else "-1"
        return Say(word, {word: 1 - math.exp(-rng.gauss(16 if is_right else 12, 1))})

    provider.otherwise = answer
    configure(f"[agents.escalate]\n{LOGPROBS}")
    figures = ponder("eval", quiz(60), "--calibrate", "--json").json
    assert figures["held_out"]["tiers"][0]["auroc"]["value"] > 0.95
