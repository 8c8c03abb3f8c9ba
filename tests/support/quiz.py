import json
import random
import re

import pytest

from tests.support.provider import considered, told, wants_a_first_line


def knows(number, model):
    """Return whether the model gets this riddle right, and the confidence that it states.

    `small` is overconfident: it says 8 when it is wrong, and 10 when it is right.
    """
    if model == "large":
        return number % 20 > 0, 9
    is_right = random.Random(number).random() < 0.6
    if model == "middle":
        return not is_right and number % 4 == 0, 9
    return is_right, 10 if is_right else 8


@pytest.fixture
def quiz(provider, configure, tmp_path):
    """Writes a file of questions, which the three models answer as `knows` says."""

    def answer(request):
        number = int(re.findall(r"Riddle (\d+)", told(request))[-1])
        is_right, confidence = knows(number, request["model"])
        text = f"It is {number if is_right else -1}."
        is_a_tier = "response_format" in request or wants_a_first_line(request)
        return considered(text, confidence) if is_a_tier else text

    def quiz(count, start=0, name="quiz.jsonl"):
        numbers = range(start, start + count)
        rows = ({"question": f"Riddle {n}?", "answer": n} for n in numbers)
        (tmp_path / name).write_text("\n".join(map(json.dumps, rows)))
        return name

    provider.otherwise = answer
    configure('[agents.escalate]\nchecks = ["program"]\nshare_attempts = false')
    for role, price in (("middle", 30), ("large", 100)):
        path = tmp_path / "home/config.toml"
        pattern = rf'({role}"\n.*\n)price = .*'
        new = rf"\1price = {{ input = {price}, output = {price} }}"
        path.write_text(re.sub(pattern, new, path.read_text()))
    return quiz
