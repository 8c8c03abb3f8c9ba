"""Finds where a reply states its final answer."""

import re
from dataclasses import dataclass

from ponder.agents.text.answers.latex import Box, boxes_in
from ponder.agents.text.answers.words import new_words
from ponder.agents.text.clean import one_line

_MARK = re.compile(
    r"""(?P<in_a_sentence>
          \b(?:the|my)\ (?:(?:final|correct|right|best)\ )?(?:answer|option|choice)\ is\b
        | \bI\ (?:would\ )?choose(?=\ option|\ \() | 答案[是为為] )
      | (?:\b(?:final|correct)\ )?\banswer["']?\ ?[:：] | ^[\#\ ]*(?:final\ )?answer\ *$ | <answer>
      | ^result\ ?:
      | \#{4}(?=\ *[-$]?[\d.,/]+\ *$|[^\n]*\Z)""",
    re.IGNORECASE | re.VERBOSE | re.MULTILINE,
)
_ANSWER_LINE = re.compile(
    r"^[ *_#>]*(?:(?:Final )?Answer|Result)[ *_]*:[ *_]*([^\n]+?)[ *_]*$(?=[\s\S]{0,200}\Z)",
    re.IGNORECASE | re.MULTILINE,
)
_CLAUSE_START = re.compile(r"(?:\A|[,;:.!?，。]|\b(?:so|thus|therefore|hence))\W*\Z", re.IGNORECASE)
# The next two only ever leave an answer undecided, so a word too many costs just a model's call.
QUALIFIER = re.compile(
    r"""n't\b | [不没或非] | ない | ません | 아니 | नहीं
      | \b(?:not?|never|cannot|n?or|if|unless|whether|maybe|perhaps|possibly|might|could|wrong
            |incorrect|a\ half|dozens?|squared|cubed|nicht|keine?|oder|pas|ou|non|não|не|или)\b
      | \b(?:between|least|most|than|over|under|above|below|up\ to)\b(?=\ \W?\d|\W*\Z)""",
    re.IGNORECASE | re.VERBOSE,
)
SECOND_THOUGHT = re.compile(
    r"""\b(?:wait|actually|correction|sorry|oops|mistake|instead|second\ thought)\b
      | (?:^|[.!?]\ )\W{0,9}(?:but|however|or|alternatively|no)\b""",
    re.IGNORECASE | re.VERBOSE | re.MULTILINE,
)
_SENTENCE_END = re.compile(
    r"(?<!\b[A-Z]\.)(?<!\b(?:Mr|Ms|Dr|St|Mt|Jr|vs|al)\.)(?<!\bProf\.)(?<! v\.)"
    r"(?<!\b(?:Mrs|Jan|Feb|Mar|Apr|Jun|Jul|Aug|Sep|Oct|Nov|Dec)\.)"
    r"(?<=[.!?।]) +(?![a-z ])|(?<=[。！？])|\n"
)
_LIST_MARKER = re.compile(r"^ *(?:\d{1,3}[.)]|[-*•]|#+) +(?=[^\s\d=*])", re.MULTILINE)
_BOLD = re.compile(r"(?<![A-Za-z\d)])(\*{1,3}|__)(?=[^\s*_])([^\n]{1,500}?)(?<=\S)\1(?![A-Za-z\d])")
_DISPLAYED_MATHS = re.compile(r"\\\[.{1,2000}?\\\]|\$\$.{1,2000}?\$\$", re.DOTALL)
_CODE_MARKS_AND_NOTES = re.compile(r"```\w*|`|<<[\d(.-][^<>\n]{0,200}>>")
_BETWEEN_BOXES = re.compile(r"(?:[^\w.]|\b(?:and|or|text|q?quad|[a-z](?:_\d)?)\b){0,60}")
_IS = re.compile(r"(?: (?:is|are|was|were)|(?<=\b[Ii]t)'s):? ")
_READ_AT_EACH_END, _LONGEST_GIST = 10_000, 80  # In characters.


@dataclass(frozen=True)
class Statement:
    text: str
    is_announced: bool
    """Whether the reply marks `text` as its answer. If not, `text` is the reply as a whole."""


def final_statement(reply: str) -> Statement:
    r"""Return the last of `\boxed{…}`, "Answer: …" and the like, unless the reply then wavers."""
    reply = without_markup(reply)
    boxes, marks = boxes_in(reply), list(_MARK.finditer(reply))
    answer = rest = ""
    if boxes and not (marks and marks[-1].start() >= boxes[-1].end):
        answer, rest = boxed_answer(reply, boxes), reply[boxes[-1].end :]
    elif marks and _announces(marks[-1]):
        after = reply[marks[-1].end() :].replace("</answer>", "\n\n").lstrip(" :：")
        # Under a heading, the answer may be a list, so all of its paragraph is taken.
        end = re.compile(r"\n\s*\n") if after.startswith("\n") else _SENTENCE_END
        answer, rest, *_ = [*end.split(after.strip(), maxsplit=1), ""]
    if not answer or SECOND_THOUGHT.search(rest):
        return Statement(reply, is_announced=False)
    return Statement(answer.strip(), is_announced=True)


def answer_line(reply: str) -> str | None:
    """What a line `Answer: …` near its end says, which is how ponder asks for an answer."""
    return marked[1] if (marked := _ANSWER_LINE.search(reply)) else None


def gist(reply: str) -> str:
    """Its answer line, or else a last sentence with a figure, or its start."""
    last = "".join(sentences_of(reply[-500:])[-1:])
    ends_on_a_figure = len(reply) > _LONGEST_GIST and re.search(r"\d", last)
    text = answer_line(reply) or (last if ends_on_a_figure else reply)
    return one_line(text, _LONGEST_GIST).rstrip(".")


def short_answer(statement: str, question: str) -> str:
    """Return "Lima" for "It is Lima.", and for a sentence whose other half repeats the question."""
    statement = statement.strip().rstrip(".。")
    if verb := _IS.search(statement):
        halves = statement[: verb.start()], statement[verb.end() :]
        for echo, answer in (halves, halves[::-1]):
            if not (new_words(echo, question) or QUALIFIER.search(echo)):
                return answer
    return statement


def boxed_answer(text: str, boxes: list[Box]) -> str:
    """Return the last box, along with any that stand in a list with it."""
    listed = [boxes[-1]]
    for box in reversed(boxes[:-1]):
        if not _BETWEEN_BOXES.fullmatch(text[box.end : listed[0].start]):
            break
        listed.insert(0, box)
    return ", ".join(dict.fromkeys(box.content for box in listed))


def sentences_of(text: str) -> list[str]:
    """Split a text into sentences and lines, without the numbers and bullets of lists."""
    parts = _SENTENCE_END.split(_LIST_MARKER.sub("", text))
    return [part.strip() for part in parts if part.strip()]


def without_markup(reply: str) -> str:
    """Drop Markdown's emphasis and code marks, and the middle of a very long reply."""
    if len(reply) > 2 * _READ_AT_EACH_END:
        reply = f"{reply[:_READ_AT_EACH_END]}\n{reply[-_READ_AT_EACH_END:]}"
    reply = _CODE_MARKS_AND_NOTES.sub("", reply.replace("’", "'"))
    reply = _DISPLAYED_MATHS.sub(lambda maths: " ".join(maths[0].split()), reply)
    return _BOLD.sub(r"\2", reply).strip()


def _announces(mark: re.Match[str]) -> bool:
    """The marks of "Some say the answer is 5" and "A tempting answer: 5" announce nothing."""
    before = _SENTENCE_END.split(mark.string[: mark.start()])[-1]
    is_supposed = mark["in_a_sentence"] and QUALIFIER.search(before)
    return mark[0].startswith(("#", "<")) or bool(_CLAUSE_START.search(before) and not is_supposed)
