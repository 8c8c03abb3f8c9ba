"""What a search takes if no line ends early and no call is repeated."""

from typing import TYPE_CHECKING, NamedTuple

from ponder.agents.models.calls import Usage

if TYPE_CHECKING:
    from ponder.agents.patterns.reasoning.options import Options

# The usual lengths, in tokens.
_INSTRUCTIONS, _THOUGHT, _GRADE, _ANSWER = 300, 100, 50, 600


class _Calls(NamedTuple):
    """Those of one tree."""

    expansions: int
    gradings: int
    graded: int
    """How many thoughts and answers the gradings cover."""
    executions: int
    answers: int


def most_usage(options: "Options", talk_tokens: int) -> dict[str, Usage]:
    """By model. The calls are exact, and the tokens leave out thinking and caching."""
    calls = _of_simulations(options) if options.simulates else _of_beam(options)
    trees, line = options.forest_size, options.max_depth * (_THOUGHT + _GRADE)

    def usage(count: int, reads: float, writes: float) -> Usage:
        read = count * (_INSTRUCTIONS + talk_tokens + reads)
        return Usage(calls=count, input_tokens=round(read), output_tokens=round(count * writes))

    pooled = options.width if options.answer_approach == "pool" and not options.simulates else 1
    each = calls.graded / max(calls.gradings, 1)
    gradings = 0 if options.grader else trees * calls.gradings
    parts = [
        (options.model, usage(trees * calls.expansions, line / 2, options.branching * _THOUGHT)),
        (options.model, usage(trees * calls.executions, line / 2, _THOUGHT)),
        (options.rater, usage(gradings, line / 2 + each * _THOUGHT, each * _GRADE)),
        (options.writer, usage(trees * calls.answers, pooled * line, _ANSWER)),
        (options.writer, usage(int(trees > 1), trees * _ANSWER, _ANSWER)),
    ]
    return {name: Usage.total(part for by, part in parts if by == name) for name, _ in parts}


def _of_beam(options: "Options") -> _Calls:
    expansions = int(options.method == "weigh")  # Its first call tells a decision from a problem.
    graded, executions, kept = 0, 0, 1
    for _ in range(options.max_depth):
        thoughts = kept * options.branching
        expansions, graded = expansions + kept, graded + thoughts
        kept = min(thoughts, options.width)
        executions += kept * options.interim_execution
    gradings = options.max_depth if options.batch_grading else graded
    return _Calls(expansions, gradings, graded, executions, answers=1)


def _of_simulations(options: "Options") -> _Calls:
    *inner, ends = (min(options.branching**d, options.nsim) for d in range(options.max_depth + 1))
    expansions = sum(inner)
    graded_levels = expansions if options.method == "lats" else 0
    graded = graded_levels * options.branching
    gradings = graded_levels if options.batch_grading else graded
    executions = (expansions - 1 + ends) * options.interim_execution
    return _Calls(expansions, gradings + ends, graded + ends, executions, answers=ends)
