"""Whether to stop, mend, climb or ask, as a table."""

import pytest

from ponder.agents.checks.second_opinion import Compared
from ponder.agents.checks.stated import stated
from ponder.agents.patterns.escalation.answering import TierAnswer
from ponder.agents.patterns.escalation.attempt import Attempt
from ponder.agents.patterns.escalation.policy import Terms, decide
from ponder.agents.runtime.check_result import CheckResult

FAILED = CheckResult("failed", "It is wrong.")
MISQUOTE = CheckResult("failed", "Its quote is not there.", "quotes")
TOP = {"can_climb": False}


def attempt(confidence, *results, chance=None, is_doubted=False, **answer):
    answer = TierAnswer(**{"text": "Lima", "model": "basic"} | answer)
    signals = [stated(confidence, "A guess.")] if confidence else []
    return Attempt("basic", "1.1", "Peru?", answer, 8, (*signals, *results), chance, is_doubted)


@pytest.mark.parametrize(
    ("tried", "terms", "action"),
    [
        (attempt(8), {}, "stop"),
        (attempt(7), {}, "climb"),
        (attempt(8), TOP, "stop"),
        (attempt(7), TOP, "ask"),
        (attempt(None), {}, "climb"),
        (attempt(10, FAILED), {}, "climb"),
        (attempt(10, FAILED), TOP, "ask"),
        (attempt(10, CheckResult("unknown", "It cannot tell.")), {}, "stop"),
        (attempt(10, cut_off=True), {}, "climb"),
        (attempt(10, is_doubted=True), {}, "climb"),
        (attempt(4, text="", preface="[sure 4]"), {}, "climb"),
        (attempt(1, kind="open"), {}, "stop"),
        (attempt(10, kind="open", cut_off=True), {}, "climb"),
        # Two lower answers are kept only if they agree, and neither is in doubt.
        (attempt(9, Compared("passed", "2 models agree.")), {}, "stop"),
        (attempt(7, Compared("passed", "2 models agree.")), {}, "climb"),
        (attempt(9, Compared("unknown", "The other is not sure.")), {}, "climb"),
        (attempt(9, Compared("unknown", "The other is not sure.")), TOP, "stop"),
        (attempt(9, CheckResult("failed", "It disputes 1 claim.", "reader")), {}, "ask"),
        (attempt(9, MISQUOTE), {"may_mend": True}, "mend"),
        (attempt(9, MISQUOTE), {}, "climb"),
        (attempt(5, MISQUOTE), {"may_mend": True}, "climb"),
        # No larger model would see more, unless it has tools.
        (attempt(10, lacks="your notes"), {}, "ask"),
        (attempt(10, lacks="your notes"), {"above_has_access": True}, "climb"),
        # Thinking harder helps a model to reason, and not to know.
        (attempt(3, kind="fact"), {"above_knows_more": False}, "ask"),
        (attempt(3, kind="reasoning"), {"above_knows_more": False}, "climb"),
        # A calibration's stop takes the threshold's place.
        (attempt(10, chance=0.85), {"calibrated_stop": 0.9}, "climb"),
        (attempt(2, chance=0.95), {"calibrated_stop": 0.9}, "stop"),
        (attempt(9, chance=0.6), {"calibrated_stop": 0.5}, "ask"),
        # So does `spend`, within its two guards.
        (attempt(9), {"spend": 0.5, "spend_floor": 9.5}, "climb"),
        (attempt(5), {"spend": 0.2, "spend_floor": 2}, "ask"),
        (attempt(9), {"spend": 0.2, "spend_floor": 2, "audit_floor": 9.5}, "climb"),
        (attempt(9, chance=0.8), {"spend": 0.2, "spend_floor": 2, "calibrated_stop": 0.9}, "climb"),
        (attempt(9, FAILED), {"spend": 0.2, "spend_floor": 0}, "climb"),
    ],
)
def test_what_follows_an_answer(tried, terms, action):
    decision = decide(tried, Terms(threshold=8, **terms))
    assert decision.action == action and (decision.reason or tried.answer.kind == "open")
