"""Runs model-written Python in pydantic-monty: another process, with no network or disk."""

import atexit
import re
import textwrap
import time
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial

from pydantic import Field

from ponder.agents.errors import Failure
from ponder.agents.models.calls import ToolSpec
from ponder.agents.models.settings import Positive, Settings
from ponder.agents.text.clean import both_ends, well_formed
from ponder.agents.tools.sandbox_files import SandboxFiles
from ponder.agents.tools.sandbox_methods import with_methods_wrapped
from ponder.agents.tools.tool import Tool, ToolContext, ToolResult, Values

ABILITIES = (
    "The sandbox has random, math, datetime, itertools, statistics and decimal. It has no files, "
    "network, numpy, calendar, fractions, heapq or yield. Only what you print is seen."
)
ABILITIES_WITH_FILES = (
    "It has csv, json, re, datetime, collections, math, statistics and decimal, but no pandas, "
    "numpy, io, glob or yield. open() reads the user's files by their paths. It gives a CSV file "
    'or a sheet ("book.xlsx/Sheet name") tidied, for csv.DictReader: with commas (tabs in .tsv), '
    "the header first, plain numbers such as -1200.5, and no rows of totals."
)
RUN_PYTHON = "run_python"
FAILED = "The code failed with "
"""Unlike "Error: ", no program would print this."""
_NOTE, _NOTHING = "Note on ", "The code printed nothing."

# The sandbox's own refuses most encodings, which mean nothing here: it is given decoded text.
_OPEN_WITH_ANY_OPTIONS = """
def open(file, mode="r", *others, _open=open, **options):
    return _open(file, mode)
"""
_MOST_FILE_CALLS = 20_000
_FENCE = re.compile(r"```(?:python3?|py)[ \t]*\n(.*?)```", re.DOTALL | re.IGNORECASE)


class SandboxLimits(Settings):
    timeout: float = Field(default=10, gt=0)
    memory_mb: Positive = 128
    output_chars: Positive = 2000


_WITH_FILES = SandboxLimits(timeout=30, memory_mb=1000, output_chars=8000)


def code_in(text: str) -> str | None:
    """The Python in a text's fenced blocks."""
    return "\n".join(map(textwrap.dedent, _FENCE.findall(text))).strip() or None


async def run_code(code: str, limits: SandboxLimits) -> str:
    """What the code printed, then the value of its last line or its error."""
    return (await _run(code, limits))[0]


async def _run(
    code: str, limits: SandboxLimits, files: SandboxFiles | None = None
) -> tuple[str, bool]:
    """Its output, and whether that was cut."""
    import pydantic_monty as monty

    _linger_at_exit()
    printed, lost, limit = "", 0, limits.output_chars

    def collect(stream: str, text: str) -> None:
        nonlocal printed, lost
        printed += text
        if (excess := len(printed) - 2 * limit) > 0:
            printed, lost = printed[:limit] + printed[-limit:], lost + excess

    resources = monty.ResourceLimits(
        max_feed_duration_secs=limits.timeout,
        max_total_sleep_secs=limits.timeout,
        max_memory=limits.memory_mb * 2**20,
        max_suspensions=_MOST_FILE_CALLS,
    )
    try:
        async with (
            monty.AsyncMonty(max_processes=1) as pool,
            pool.checkout(limits=resources) as box,
        ):
            await box.feed_run(_OPEN_WITH_ANY_OPTIONS)
            value = await box.feed_run(with_methods_wrapped(code), print_callback=collect, os=files)
        ending = "" if value is None else repr(value)
    except (monty.MontyError, ValueError, RecursionError) as error:  # The last two are repr's.
        kind = "SyntaxError: " if isinstance(error, monty.MontySyntaxError) else ""
        ending = f"{FAILED}{kind}{error}"
    parts = both_ends(printed, limit, lost).rstrip(), both_ends(ending, limit).rstrip()
    output = well_formed("\n".join(filter(None, parts)))
    return output or _NOTHING, max(len(printed), len(ending)) > limit


def shown_output(result: str) -> str:
    """The tool's result, in Markdown."""
    return result if result == _NOTHING else f"It printed:\n\n```\n{result}\n```"


def printed_and_notes(result: str) -> tuple[str, list[str]]:
    """The two parts of the tool's result. The first is empty if the program failed."""
    lines = result.split("\n")
    notes = [line for line in lines if line.startswith(_NOTE)]
    has_failed = any(line.startswith((FAILED, _NOTHING)) for line in lines)
    return "" if has_failed else "\n".join(line for line in lines if line not in notes), notes


@cache
def _linger_at_exit() -> None:
    """Monty's threads abort the process if Python ends just as they deliver a result."""
    atexit.register(time.sleep, 0.1)


async def _run_as_tool(
    open_files: Callable[[], SandboxFiles] | None, arguments: Values, context: ToolContext
) -> ToolResult:
    if not isinstance(code := arguments.get("code"), str):
        raise Failure('The argument "code" is missing.')
    files = open_files() if open_files else None
    limits = _WITH_FILES if files else SandboxLimits()
    output, is_cut = await _run(code_in(code) or code, limits, files)
    if is_cut:
        context.notice("The middle of what a program printed is left out, as it is too long.")
    lines = [output]
    for path, table in files.tables_read.items() if files else ():
        for note in table.notes:
            context.notice(f"{path}: {note}")
        lines += [f"{_NOTE}{path}: {each}" for each in (table.layout, *table.notes)]
    return ToolResult("\n".join(lines))


SANDBOX = Tool(
    ToolSpec(
        name=RUN_PYTHON,
        description=f"Runs Python. Nothing is kept between runs. {ABILITIES}",
        parameters={
            "type": "object",
            "properties": {"code": {"type": "string"}},
            "required": ["code"],
        },
    ),
    partial(_run_as_tool, None),
    reads_only=True,
)


def sandbox_with(open_files: Callable[[], SandboxFiles]) -> Tool:
    description = (
        "Runs Python. Use it for any sum or count over a table, and print every figure that you "
        "will give, which then needs no citation. Nothing is kept between runs. "
        + ABILITIES_WITH_FILES
    )
    spec = SANDBOX.spec.model_copy(update={"description": description})
    return replace(SANDBOX, spec=spec, run=partial(_run_as_tool, open_files))
