"""Runs an answer's Python in the sandbox. That can fail it, but code that runs may be wrong."""

import builtins
import datetime
import math
import re
import textwrap
from functools import partial

from ponder.agents.checks.check import Answer
from ponder.agents.checks.node import open_node, shown
from ponder.agents.checks.shape import code_of, statements_in
from ponder.agents.runtime.check_result import CheckResult
from ponder.agents.runtime.turn import Turn
from ponder.agents.text.clean import one_line
from ponder.agents.tools.sandbox import FAILED, SandboxLimits, run_code, shown_output

_ERROR = re.compile(rf"^{FAILED}([\w.]+)(?::? ?(.*))", re.MULTILINE)
_CRASHES = {
    *("ZeroDivisionError", "IndexError", "KeyError"),
    *("ValueError", "AssertionError", "UnboundLocalError", "json.JSONDecodeError"),
}
"""Any other error may come from what the sandbox lacks, or from what the user is to supply."""
_TYPE_ERRORS = re.compile(
    r"unsupported operand|can only concatenate|not supported between|indices must be|has no len"
    r"|is not (?:callable|subscr|iterable)|item assignment"
    r"|missing \d+ required|takes \d+ positional"
)
_NO_ATTRIBUTE = re.compile(r"'([\w.]+)'(?: object)? has no attribute '(\w+)'")
_OWNERS = vars(builtins) | {"math": math, "datetime": datetime, "NoneType": None}
_TO_BE_SUPPLIED = re.compile(
    r"""\b(?:argv|environ|getenv)\b | (?<![\w"'])\.\.\.(?!["']) | <\w[\w\ -]*> | ^(?:>>>|[!%]\w)
      | =\ (?:\[\]|\{\}|None|""|'')\ +\# | :\n\ +\#.*(?!\n\ )$
      | \A(?:except|elif|else|finally|case)\b""",
    re.MULTILINE | re.VERBOSE,
)
"""Input, a gap or a placeholder, the prompt of a notebook or a shell, or part of a statement."""
_BEYOND_THE_SANDBOX = re.compile(r"def __(?!init__)\w+__|\bTypeVar\b|\bpow\(.*,.*,")
"""It runs these without complaint, but not as Python does."""


async def sandbox(step: Turn, answer: Answer) -> CheckResult | None:
    blocks = [textwrap.dedent(each) for each in code_of(answer.text, ("python", "python3", "py"))]
    # The user's own code is quoted to be talked about, and so is a broken block before a whole one.
    own = [each for each in blocks if each.strip() not in step.prompt]
    if not (code := "\n".join([*filter(statements_in, own[:-1]), *own[-1:]])):
        return None
    with open_node(step, "sandbox") as node:
        run = partial(run_code, code, SandboxLimits(timeout=2))
        output = await node.effects.run(("sandbox", code), run)
        result = partial(CheckResult, check="sandbox", evidence=shown_output(output))
        if (error := _ERROR.search(output)) is None:
            return shown(node, result("unknown", "Its code runs, but may still be wrong."))
        kind, message = error[1], error[2]
        # An answer may show an error on purpose, and then names it.
        is_meant = kind.rpartition(".")[2] in answer.text + step.prompt
        is_unfair = _TO_BE_SUPPLIED.search(code) or _BEYOND_THE_SANDBOX.search(code)
        if is_meant or is_unfair or not _python_fails_too(code, kind, message):
            return shown(node, result("unknown", "Its code cannot be tried in the sandbox."))
        return shown(
            node, result("failed", f"Its code fails: {one_line(f'{kind}: {message}', 100)}.")
        )


def _python_fails_too(code: str, kind: str, message: str) -> bool:
    if kind == "SyntaxError":
        return not statements_in(code)
    if kind == "AttributeError" and (lacking := _NO_ATTRIBUTE.search(message)):
        return lacking[1] in _OWNERS and not hasattr(_OWNERS[lacking[1]], lacking[2])
    if kind == "TypeError":
        return bool(_TYPE_ERRORS.search(message))
    return kind in _CRASHES and "support" not in message
