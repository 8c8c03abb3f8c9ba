"""The ways in which a tier answers and finds out how sure it is."""

from dataclasses import dataclass, field

from ponder.agents.models.calls import assistant, user
from ponder.agents.models.confidence import weakest_link
from ponder.agents.patterns.escalation import prompts
from ponder.agents.patterns.pattern import model_behind
from ponder.agents.runtime.replies import ANSWER_ANYWAY, Reply
from ponder.agents.runtime.turn import Turn

_MOST_QUESTIONS = 3
_NO_REASON = "It gave no reason."

Instructions = list[str | None]


@dataclass
class Attempt:
    step: Turn
    text: str
    confidence: int
    method: str
    reason: str
    """Why it would be passed on."""
    model: str | None
    no_right_answer: bool | None = False
    """None when the tier has not said."""
    doubted: bool = False
    details: dict[str, str] = field(default_factory=dict)

    def as_reply(self, next_tier: str | None = None) -> Reply:
        return Reply(
            text=self.text,
            confidence=self.confidence,
            confidence_method=self.method,
            by=self.step.label,
            model=self.model,
            step=self.step.path,
            next_tier=next_tier,
        )

    def as_unrated_reply(self) -> Reply:
        unrated = {"confidence": None, "confidence_method": None, "reasons": ["no right answer"]}
        return self.as_reply().model_copy(update=unrated)


async def by_statement(step: Turn, model: str, instructions: Instructions) -> Attempt:
    """The model says how sure it is, or asks the user for a fact that only they have."""
    questions_left = _MOST_QUESTIONS
    while True:
        may_ask = questions_left > 0 and ANSWER_ANYWAY not in step.answers
        messages = step.conversation(
            *instructions, prompts.STATED, None if may_ask else prompts.NO_MORE_QUESTIONS
        )
        said = await step.call_for(prompts.ConsideredResponse, model, messages, show="answer")
        if not (said.question and may_ask):
            break
        step.report(text=said.answer)
        await step.ask(said.question, [ANSWER_ANYWAY])
        questions_left -= 1
    if not said.answer.strip():
        raise step.failure(
            f"{step.model} kept asking, and gave no answer.", "Say more, and ask again."
        )
    reason = said.escalation_reason or _NO_REASON
    attempt = Attempt(step, said.answer, said.confidence, "stated", reason, step.model)
    attempt.no_right_answer = bool(said.no_right_answer)
    attempt.details = {"Confidence": "Stated by the model.", "Reasoning": said.reasoning or ""}
    return attempt


async def by_logprobs(step: Turn, model: str, instructions: Instructions) -> Attempt:
    """The model answers in plain text, and the probabilities of its tokens say how sure it is."""
    messages = step.conversation(*(instructions if any(instructions) else [prompts.PLAIN]))
    completion = await step.call(model, messages, logprobs=True)
    if completion.tokens is None:
        step.notice(f"{completion.model} gives no token probabilities, so it rates its own answer.")
        return await _rated(step, model, completion.text, completion.model)
    link = weakest_link(completion.tokens)
    confidence, reason = link.confidence, f"It hesitated at “{link.word}” ({link.probability:.0%})."
    if completion.cut_off:
        # A model that loops is very sure of each token.
        confidence, reason = 1, "It ran out of tokens before it finished."
    attempt = Attempt(step, completion.text, confidence, "logprobs", reason, completion.model)
    attempt.no_right_answer = None
    attempt.details = {
        "Confidence": f"From token probabilities. The least likely was in “{link.word}”, "
        f"at {link.probability:.0%}."
    }
    return attempt


async def by_agent(step: Turn, agent: str, instructions: Instructions) -> Attempt:
    """Another agent answers. If it gives no confidence, its model is asked for one."""
    reply = await step.delegate(agent, speaks=True, instructions=instructions)
    if reply.confidence is None:
        return await _rated(step, model_behind(step.team, agent), reply.text, reply.model)
    reason = reply.reasons[-1] if reply.reasons else _NO_REASON
    method = reply.confidence_method or "stated"
    return Attempt(step, reply.text, reply.confidence, method, reason, reply.model)


async def _rated(step: Turn, model: str, text: str, writer: str | None) -> Attempt:
    with step.step("rate the answer", "call") as rating:
        messages = [*rating.conversation(), assistant(text), user(prompts.RATE)]
        said = await rating.call_for(prompts.Rating, model, messages)
        rating.report(score=said.confidence)
    reason = said.escalation_reason or _NO_REASON
    attempt = Attempt(step, text, said.confidence, "stated", reason, writer)
    attempt.no_right_answer = bool(said.no_right_answer)
    attempt.details = {"Confidence": "Stated by the model, in a call of its own."}
    return attempt
