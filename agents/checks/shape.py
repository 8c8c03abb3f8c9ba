"""What an answer consists of, which says what can check it."""

import ast
import re
from collections.abc import Collection

from ponder.agents.checks.check import Answer
from ponder.agents.text.answers.final_answer import answer_line, sentences_of

_DIGITS = re.compile(r"\d+")
_MOST_CHARACTERS, _MOST_SENTENCES = 600, 3  # Of a short answer that is not marked as one.


def is_short(answer: Answer) -> bool:
    """Whether another model's answer could be compared with it."""
    if answer.kind == "json":  # Field by field, however long it is.
        return True
    text = answer.text
    is_brief = len(text) <= _MOST_CHARACTERS and len(sentences_of(text)) <= _MOST_SENTENCES
    return may_be_short(answer) and (bool(answer_line(text)) or (is_brief and "```" not in text))


def may_be_short(answer: Answer) -> bool:
    """Enough for a reply to a question that is known to have a short answer."""
    return answer.kind not in ("open", "long", "code") and bool(answer.text.strip())


def is_long(answer: Answer) -> bool:
    """Whether it gives facts at length."""
    is_prose = answer.kind in ("unknown", "fact") and "```" not in answer.text
    return answer.kind == "long" or (is_prose and not is_short(answer))


def works_out_a_number(answer: str, question: str) -> bool:
    """Whether it ends on a figure, and makes new ones from the question's or by an equation."""
    asked = _DIGITS.findall(question)
    ends_on_one = _DIGITS.search(answer.strip().rpartition("\n")[2])
    is_new = set(_DIGITS.findall(answer)) - set(asked)
    return bool(ends_on_one and is_new and (len(asked) > 1 or "=" in answer))


def code_of(text: str, languages: Collection[str]) -> list[str]:
    """Its fenced blocks in these languages."""
    if "```" not in text and "~~~" not in text:
        return []
    from ponder.agents.text.markdown.dialect import code_blocks  # Few answers need the parser.

    return [code for code, language in code_blocks(text) if language in languages]


def statements_in(code: str) -> list[ast.stmt]:
    """Empty if it is not Python."""
    try:
        return ast.parse(code).body
    except (SyntaxError, ValueError, RecursionError):
        return []


def nodes_in(code: str) -> list[ast.AST]:
    return [node for statement in statements_in(code) for node in ast.walk(statement)]
