"""Confidence from token probabilities: an answer is as sure as its least likely token."""

import math
import re
from bisect import bisect_left, bisect_right
from itertools import accumulate

from ponder.agents.checks.check import Answer, Signal, Tokens
from ponder.agents.citations.lines import without_citations
from ponder.agents.runtime.turn import Turn
from ponder.agents.text.answers.final_answer import final_statement, sentences_of
from ponder.agents.text.answers.words import SMALL_WORDS, words_of
from ponder.agents.text.clean import one_line

_CITATION_MARK = re.compile(r" \[\d+\]")
_SHORTEST_PROSE, _QUOTABLE = 200, 60  # In characters.
_MOST_FOR_PROSE = 7
_LEAST_DOUBT = 1e-9  # Providers round a probability closer to 1 than this.
_EVEN_ODDS, _SURE = 3, 8
_SURE_FROM = {"capable": 0.999, "small": 0.9}
"""Large models are all but certain of most tokens, even wrong ones."""


def of_the_answer(step: Turn, answer: Answer, or_of_all: bool = False) -> Signal | None:
    """Prose has no short answer. With `or_of_all`, all its tokens then count."""
    tokens = answer_tokens(answer.tokens, step.prompt) or (answer.tokens if or_of_all else ())
    if not tokens:
        return None
    least = min(logprob for _, logprob in tokens)
    level = _level_of(least, is_small=not step.team.profiles[answer.model].judges_well)
    words = "".join(text for text, _ in tokens)
    is_quotable = len(words) <= _QUOTABLE and words.strip() in answer.text  # They may be scattered.
    what = f"“{one_line(words).rstrip('.')}”" if is_quotable else "all of its answer"
    return Signal(
        "unknown",
        f"The least likely token of its answer had a probability of {math.exp(least):.4%}.",
        name="logprobs",
        confidence=max(min(int(level + 1e-9), 10), 1),
        level=level,
        doubt=f"It is not sure of {what}.",
        values={"log_odds": _log_odds(least), "has_odds": 1.0},
    )


def of_prose(answer: Answer) -> Signal | None:
    """A long answer always has an unlikely word. Fluency ranks it, but never makes it sure."""
    if not answer.tokens:
        return None
    mean = sum(logprob for _, logprob in answer.tokens) / len(answer.tokens)
    level = max(min(_level_of(mean, is_small=True), _MOST_FOR_PROSE), 1)
    return Signal(
        "unknown",
        f"Its tokens had a mean probability of {math.exp(mean):.0%}.",
        name="logprobs",
        confidence=int(level),
        level=level,
        doubt="Nothing could confirm it, and a small model is often wrong.",
    )


def _log_odds(logprob: float) -> float:
    doubt = max(-math.expm1(min(logprob, 0)), _LEAST_DOUBT)
    return max(logprob, math.log(_LEAST_DOUBT)) - math.log(doubt)


def _level_of(logprob: float, is_small: bool) -> float:
    """On the scale of a confidence, but unrounded and without its ends."""
    sure = _log_odds(math.log(_SURE_FROM["small" if is_small else "capable"]))
    return _EVEN_ODDS + (_SURE - _EVEN_ODDS) * _log_odds(logprob) / sure


def tokens_after(start: str, tokens: Tokens | None) -> Tokens:
    ends = list(accumulate(len(text) for text, _ in tokens or ()))
    return (tokens or ())[bisect_right(ends, len(start)) :]


def answer_tokens(tokens: Tokens, question: str) -> Tokens:
    """Those of the answer itself, without its working or wording. Prose has none."""
    texts = [text for text, _ in tokens]
    reply = "".join(texts)
    said = without_citations(reply)
    statement = final_statement(said)
    sentences = sentences_of(statement.text)
    if not sentences or len(statement.text) > _SHORTEST_PROSE:
        return ()
    span = _last_place_of(statement.text, reply[: len(said) + 20]) or (0, len(said))
    ends = list(accumulate(map(len, texts)))
    within = range(bisect_right(ends, span[0]), min(bisect_left(ends, span[1]) + 1, len(ends)))
    new = set(words_of(_CITATION_MARK.sub("", statement.text))) - {
        *words_of(question),
        *SMALL_WORDS,
    }
    telling = [n for n in within if _is_in_a_word_of(new, texts, n)]
    return [
        tokens[n] for n in telling or [n for n in within if re.search(r"\w", texts[n])] or within
    ]


def _last_place_of(words: str, reply: str) -> tuple[int, int] | None:
    """The reply may have markup between them."""
    pattern = r"\W*".join(map(re.escape, re.findall(r"\w+", words)))
    places = [
        each.span() for each in re.finditer(rf"(?<![A-Za-z\d]){pattern}(?![A-Za-z\d])", reply)
    ]
    return places[-1] if pattern and places else None


def _is_in_a_word_of(words: set[str], tokens: list[str], index: int) -> bool:
    is_a_mark = not any(map(str.isalnum, tokens[index]))
    return not is_a_mark and bool(words & set(words_of(_word_at(tokens, index))))


def _word_at(tokens: list[str], index: int) -> str:
    """The whole word that holds a token, or the word before a token that is blank."""
    start, end = index, index + 1
    while start > 0 and not (tokens[start][:1].isspace() and "".join(tokens[start:end]).strip()):
        start -= 1
    while end < len(tokens) and tokens[end][:1].isalnum():
        end += 1
    return " ".join("".join(tokens[start:end]).split())[-40:]


def token_evidence(tokens: Tokens) -> dict[str, float]:
    """Of a whole reply, for a calibration to weigh."""
    logs = [max(min(log, 0), -10) for _, log in tokens]
    mean = sum(logs) / len(logs)
    return {"least": math.exp(min(logs)), "mean": math.exp(mean), "length": math.log(len(logs))}
