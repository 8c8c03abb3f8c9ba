"""The tool that reads files to their end, and the rule for when ponder calls it unasked."""

import asyncio
import re
from collections.abc import Sequence
from threading import Event

from pydantic import Field

from ponder.agents import limits
from ponder.agents.errors import BadInput, Declined, Failure
from ponder.agents.material.converter import in_a_thread
from ponder.agents.material.document import Document
from ponder.agents.material.masking import masking_notices
from ponder.agents.material.ranking import finds_little
from ponder.agents.material.readers.marks import not_read_notices
from ponder.agents.material.terms import query_terms
from ponder.agents.material.wrapper import safe_name, unwrap
from ponder.agents.models.calls import Request
from ponder.agents.models.messages import ToolOutput, user
from ponder.agents.models.passages import UNKNOWN_WINDOW, too_long_for
from ponder.agents.models.tokens import size_of
from ponder.agents.runtime.open_step import OpenStep
from ponder.agents.runtime.reading_in_parts import read_in_parts
from ponder.agents.runtime.room import learnt_room, room_for
from ponder.agents.runtime.step import CALL
from ponder.agents.runtime.tool_calls import StepTool, ToolUse, call_unasked
from ponder.agents.text.clean import both_ends
from ponder.agents.text.format import listed
from ponder.agents.tools.excerpts import next_first
from ponder.agents.tools.files import READ, remark_on_unread
from ponder.agents.tools.material_tool import Arguments, material_tool
from ponder.agents.tools.tool import ToolResult, Values

_ALL_WAS_READ = "All of it was read."
_HOW_TO_USE = (
    "Those are another model's notes. To cite, name the file itself, and quote only words that "
    "the notes have in quotation marks."
)
_SAY_WHICH = "Say in your answer which part it rests on."
_WHAT_IS_NEEDED = """\
These files of the user's are too long to be shown whole: {names}
{earlier}<request>
{request}
</request>
Do not carry the request out. Reply with the one word that says what it needs:
OVERVIEW: a general picture of the whole text, as a summary does.
THROUGHOUT: going through the whole text for something, such as every case of it, or its flaws.
LOOKUP: only passages that a keyword search can find, or nothing of the text."""
_NEED = re.compile(r"\b(?:overview|throughout|lookup)\b", re.IGNORECASE)
_LONGEST_REQUEST = 2000  # In characters.


class _ReadWhole(Arguments):
    """Has long files or a folder read to the end by a cheaper model, and gives its notes.

    It costs many calls. Use it for a request about the whole, which search cannot answer.
    """

    paths: list[str] = Field([], description="files or folders; by default all")
    focus: str = Field("", description="what to look for throughout; leave out for an overview")

    def label(self) -> str:
        return f"read all of {listed(self.paths) or 'the material'}"


async def _read_whole(given: _ReadWhole, step: OpenStep) -> ToolResult:
    material, problems = step.services.material, list[str]()

    def load(cancel: Event) -> list[Document]:
        documents, size = {}, 0
        for path in given.paths or [""]:
            for each in material.files.documents(path, problems, cancel):
                documents[each.source] = each
                if (size := size + len(each.text)) > limits.ATTACHED_CHARACTERS:
                    limit = f"{limits.ATTACHED_CHARACTERS:,} characters"
                    raise BadInput(f"That is more than {limit}. Name fewer files.")
        return list(documents.values())

    documents = await in_a_thread(load)
    for each in documents:
        text, name = each.text, each.source
        for notice in (*masking_notices(text, name), *not_read_notices(text, name)):
            step.notice(notice)
    reading = await read_in_parts(step, documents, given.focus)
    lead, shortfall = _ALL_WAS_READ, ""
    if reading.why_not_all:
        shortfall = f"Only this was read: {listed(reading.read, separator='; ') or 'nothing'}."
        step.notice(f"{shortfall} {reading.why_not_all}")
        lead = f"{safe_name(shortfall)} {_SAY_WHICH}"
    elif problems:
        lead = "All of it was read, but for the files named at the end."
    if shortfall or problems:
        material.shortfalls[tuple(given.paths)] = shortfall or f"Not read: {listed(problems)}"
    else:
        material.shortfalls.pop(tuple(given.paths), None)
    unread = remark_on_unread("Not read", problems, step.notice)
    return ToolResult(f"{lead}\n{reading.notes}{unread}\n\n{_HOW_TO_USE}")


READ_WHOLE = material_tool("read_whole", _ReadWhole, _read_whole, kind=StepTool)


async def measure_room(step: OpenStep) -> None:
    material = step.services.material
    material.room = await room_for(step, material.models, size_of(step.scope.talk), UNKNOWN_WINDOW)


async def read_unasked(step: OpenStep) -> bool:
    """Read the attachments that the models cannot be shown whole, if the request needs that."""
    material = step.services.material
    # The rest is for instructions and tools.
    too_long, _ = too_long_for(step.scope.talk, material.room - min(material.room // 8, 2000))
    material.unshown = list(dict.fromkeys([*material.unshown, *too_long]))
    new = {each.name for each in step.scope.attachments}
    unread = [e for e in material.unshown if e.source in new or not _has_notes(step, e.source)]
    if not unread or step.services.is_a_preview:
        return False
    names = list(dict.fromkeys(each.source for each in unread))
    need = await _need(step, names)
    # A long text may hold any one word, "summarise" too, and a small model cannot ask for more.
    is_vague = step.team.profiles[material.models[0]].terse and not query_terms(material.prompt)[1:]
    if not need and (is_vague or await asyncio.to_thread(finds_little, unread, material.prompt)):
        if new.isdisjoint(names):  # It may as well be "Thanks", which is not worth a reading.
            shortfall = f"Only a few passages of {listed(names)} were read."
            material.shortfalls[tuple(names)] = shortfall
            step.notice(f"{shortfall} To have all of it read, attach it to your request again.")
        else:
            need = "throughout"
    return await _read_for(need, step, names)


async def read_what_was_missed(step: OpenStep, uses: Sequence[ToolUse]) -> bool:
    """After an answer, which may rest on too little. If so, there are now notes among the findings.

    A server may have refused what was thought to fit, or the model may have left a file half read.
    """
    material = step.services.material
    models = [step.team.models[name] for name in material.models]
    if not material.unshown and learnt_room(step.services, models, material.room) < material.room:
        await measure_room(step)
        return await read_unasked(step)
    has_read = any(each.output.call.name == READ_WHOLE.spec.name for each in step.scope.findings)
    if has_read or not (names := _half_read(uses)):
        return False
    return await _read_for(await _need(step, names), step, names)


async def _read_for(need: str | None, step: OpenStep, names: list[str]) -> bool:
    if need not in ("overview", "throughout"):
        return False
    focus = step.services.material.prompt if need == "throughout" else ""
    arguments: Values = {"paths": [*names], "focus": both_ends(focus, _LONGEST_REQUEST)}
    await call_unasked(step, READ_WHOLE, arguments)
    return True


def _half_read(uses: Sequence[ToolUse]) -> list[str]:
    ways_on = set[tuple[str, int]]()
    for text in (use.finding.output.text for use in uses if use.name == READ):
        for passage in unwrap(text):
            ways_on.discard((passage.source, passage.first))
            if first := next_first(text):
                ways_on.add((passage.source, first))
    return sorted({name for name, _ in ways_on})


def _has_notes(step: OpenStep, name: str) -> bool:
    """Whether a turn that every model is still sent has read all of it."""
    history = step.scope.history
    in_a_heading = re.compile(rf'<file name="notes on (?:[^"]* to )?{re.escape(safe_name(name))}, ')
    return any(
        output.call.name == READ_WHOLE.spec.name
        and output.text.startswith(_ALL_WAS_READ)
        and in_a_heading.search(output.text)
        for message in history.after(history.summarised).messages
        for output in message.all(ToolOutput)
    )


async def _need(step: OpenStep, names: list[str]) -> str | None:
    """What the cheapest model says that the request needs, if it can judge that."""
    material = step.services.material
    judge = material.models[0]
    if not step.team.profiles[judge].judges_well:
        return None
    asked = _WHAT_IS_NEEDED.format(
        names=safe_name(listed(names)),
        earlier=material.earlier and f"<said_before>\n{material.earlier}\n</said_before>\n",
        request=both_ends(material.prompt, _LONGEST_REQUEST),
    )
    try:
        with step.step("how much to read", CALL) as child:
            said = await child.effects.complete(judge, Request(messages=[user(asked)]))
    except Declined:
        raise
    except Failure:
        return None
    needs = {word.lower() for word in _NEED.findall(said.text)}
    return needs.pop() if len(needs) == 1 else None
