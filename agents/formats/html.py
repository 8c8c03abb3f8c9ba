"""A session as one HTML page, with its trees and variables. It has no script and loads nothing."""

import html
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from pydantic import JsonValue

from ponder.agents.formats.byline import usage_text
from ponder.agents.formats.sanitize import as_html
from ponder.agents.formats.transcript import SpokenLine, lines_of
from ponder.agents.models.calls import Usage
from ponder.agents.runtime.attachments import Attachment
from ponder.agents.runtime.step import Step
from ponder.agents.runtime.step_paths import ROOT, parent_of
from ponder.agents.runtime.turn_record import TurnRecord
from ponder.agents.runtime.variables import as_text
from ponder.agents.store.rows import SessionInfo
from ponder.agents.text.clean import one_line, printable
from ponder.agents.text.format import plural

_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"
_IMAGE = re.compile(r"data:image/(?:png|jpeg|gif|webp);base64,[\w+/=]*")


def as_page(session: SessionInfo, turns: Sequence[TurnRecord]) -> str:
    style, title = Path(__file__).with_name("html.css").read_text(), _text(session.title)
    usage = usage_text(Usage.total(turn.usage for turn in turns))
    articles = "\n".join(f"<article>{''.join(_turn(turn))}</article>" for turn in turns)
    return f"""<!doctype html>
<html><head><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="{_POLICY}">
<title>{title}</title><style>{style}</style></head>
<body><h1>{title}</h1><div class="muted">{plural(len(turns), "turn")} · {_text(usage)}</div>
{articles}
</body></html>
"""


def _turn(turn: TurnRecord) -> Iterator[str]:
    for line in lines_of(turn):
        if isinstance(line, SpokenLine):
            body = _plain(line.text) if line.by_human else as_html(line.text)
            facts = _text(" · ".join(line.facts))
            yield f'<section class="{"you" if line.by_human else "agent"}">'
            yield f"<header><b>{_text(line.speaker)}</b> · {facts}</header>{body}"
            yield from map(_attachment, line.attachments)
            yield "</section>"
        else:
            yield f'<div class="muted">{_text(line)}</div>'
    if turn.writer and turn.writer.thinking:
        yield _fold("Thinking", _plain(turn.writer.thinking))
    if len(turn.steps) > 1:
        children: defaultdict[str | None, list[Step]] = defaultdict(list)
        for step in turn.steps.values():
            children[parent_of(step.path)].append(step)
        tree = "".join(_step(step, turn, children) for step in children[ROOT])
        yield _fold(f"Reasoning · {plural(len(turn.steps) - 1, 'step')}", tree)
    for name, values in (("Beliefs", turn.context.beliefs), ("Variables", turn.context.variables)):
        if values:
            yield _fold(name, _table(values))


def _step(step: Step, turn: TurnRecord, children: Mapping[str | None, list[Step]]) -> str:
    view = turn.view_of(step)
    state, own = view.state or step.status, view.body * (view.body != step.label)
    texts = {view.title.capitalize(): own, "Code": view.code, **view.sections, **step.details}
    for number, round in enumerate(step.rounds, 1):
        texts[f"Before tool round {number}"] = round.message.content
    texts = {"Note": step.remark, **texts, "Thinking": step.thinking, "Text": step.text}
    facts = filter(None, [state, step.score and f"{step.score}/10", step.model])
    summary = f"<b>{_text(one_line(step.label))}</b> {_text(' · '.join(map(str, facts)))}"
    shown = {name: text for name, text in texts.items() if text} | step.variables
    body = _fold("Details", _table(shown)) if shown and children[step.path] else _table(shown)
    below = "".join(_step(child, turn, children) for child in children[step.path])
    marks = " open" * bool(below) + ' class="pruned"' * view.dimmed
    return f"<details{marks}><summary>{summary}</summary><div>{body}{below}</div></details>"


def _attachment(attachment: Attachment) -> str:
    if attachment.image and _IMAGE.fullmatch(attachment.image):
        return f'<img alt="{_text(attachment.name)}" src="{attachment.image}">'
    return _fold(_text(attachment.name), f"<pre>{_text(attachment.text)}</pre>")


def _table(values: Mapping[str, JsonValue]) -> str:
    cells = ((_text(name), _plain(as_text(value))) for name, value in values.items())
    rows = "".join(f'<tr><td class="muted">{name}</td><td>{cell}</td></tr>' for name, cell in cells)
    return rows and f"<table>{rows}</table>"


def _fold(summary: str, body: str) -> str:
    return f"<details><summary>{summary}</summary><div>{body}</div></details>"


def _plain(text: str) -> str:
    return f'<div class="plain">{_text(text)}</div>'


def _text(text: str) -> str:
    return html.escape(printable(text))
