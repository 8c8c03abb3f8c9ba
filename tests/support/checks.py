"""A ladder whose prices rise, so that it buys checks, and the replies of those who check."""

import json

import pytest


@pytest.fixture
def ladder(configure, start):
    def ladder(more="", **role_lines):
        configure(more, rising_prices=True, **role_lines)
        return start().session()

    return ladder


def sure(answer, confidence=9, kind=""):
    return f"[sure {confidence}{kind and ', '}{kind}]\nAnswer: {answer}"


def program(code):
    return f"```python\n{code}\n```"


def disputes(**corrections):
    found = [{"claim": claim, "correction": text} for claim, text in corrections.items()]
    return json.dumps({"disputes": found})


def claims(*texts, **sums):
    found = [{"claim": text} for text in texts]
    found += [{"claim": claim, "sum": ask, "result": it} for claim, (ask, it) in sums.items()]
    return json.dumps({"claims": found})


def verdicts(*said, **more):
    found = [
        {"claim": f"claim {n}", "reason": f"reason {n}", "verdict": v}
        for n, v in enumerate(said, 1)
    ]
    return json.dumps({"claims": [each | more for each in found]})


def found_by(turn):
    return [(each.check, each.verdict) for each in turn.reply.checks]
