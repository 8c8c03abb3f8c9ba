"""A conversation as it is read: who said what and when, and that as Markdown."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta

from ponder.agents.formats.byline import facts_of, shown_answer, signature_of, source_line
from ponder.agents.formats.sanitize import as_inert_markdown, as_literal_line, as_literal_text
from ponder.agents.runtime.attachments import Attachment
from ponder.agents.runtime.turn_record import TurnRecord
from ponder.agents.store.rows import SessionInfo
from ponder.agents.text.clean import one_line
from ponder.agents.text.format import time_text


@dataclass(frozen=True)
class SpokenLine:
    speaker: str
    facts: Sequence[str]
    text: str
    by_human: bool = False
    attachments: Sequence[Attachment] = ()


def lines_of(turn: TurnRecord) -> Iterator[SpokenLine | str]:
    """Its messages, and between them remarks on what else happened."""
    began = time_text(turn.created)
    yield SpokenLine("you", [began], turn.prompt, True, turn.attachments)
    for exchange in turn.exchanges:
        question, when = exchange.question, time_text(exchange.at or turn.created)
        if question.is_approval:
            yield f"{one_line(question.text, 500)} You said: {exchange.answer}."
        else:
            asker = turn.steps.get(question.step)
            model = [asker.model] if asker and asker.model else []
            yield SpokenLine(question.by, [*model, when], question.text)
            yield SpokenLine("you", [when], exchange.answer, True)
    for step in turn.asides:
        score = f" {step.score}/10" if step.score else ""
        yield one_line(f"{step.label}{score}: {step.note}", 500)
    if turn.written:
        last_heard = max([turn.created, *(each.at for each in turn.exchanges if each.at)])
        ended = time_text(last_heard + timedelta(seconds=0 if turn.exchanges else turn.seconds))
        yield SpokenLine(signature_of(turn), [*facts_of(turn), ended], shown_answer(turn))
        yield from map(source_line, turn.sources)
    if turn.is_unsure and turn.reply:
        yield " ".join([f"{turn.unsure_title}.", *map(one_line, turn.reply.reasons)])
    if turn.correction is not None:
        yield SpokenLine("you", ["the right answer"], turn.correction, True)
    if turn.question is not None:
        yield SpokenLine(turn.question.by, ["waiting for an answer"], turn.question.text)
    if turn.problem is not None:
        yield one_line(f"Failed: {turn.problem}", 1000)
    if turn.status == "stopped":
        yield "Stopped before the end."


def as_markdown(session: SessionInfo, turns: Sequence[TurnRecord]) -> str:
    blocks = [f"# {as_literal_line(one_line(session.title))}"]
    for line in (line for turn in turns for line in lines_of(turn)):
        if isinstance(line, SpokenLine):
            heading = one_line(" · ".join([line.speaker, *line.facts]), 500)
            write = as_literal_text if line.by_human else as_inert_markdown
            blocks += [as_inert_markdown(f"## {heading}"), write(line.text)]
            names = (as_literal_line(one_line(each.name)) for each in line.attachments)
            blocks += [f"> Attached: {name}" for name in names]
        else:
            blocks.append(as_inert_markdown(f"> {line}"))
    return "\n\n".join(blocks) + "\n"
