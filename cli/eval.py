"""`ponder eval`: agents on questions with known answers."""

import asyncio
import sys
from argparse import Namespace
from collections.abc import Mapping, Sequence
from contextlib import closing, redirect_stdout

from tqdm import tqdm

from ponder.agents.config.tuning import tuned
from ponder.agents.errors import BadInput, Failure, suggest
from ponder.agents.evaluation.budget import EvalLedger, with_budget
from ponder.agents.evaluation.judge import Judge
from ponder.agents.evaluation.ladder.calibrating import check_enough
from ponder.agents.evaluation.ladder.results import ladder_named
from ponder.agents.evaluation.questions import LabelledQuestion
from ponder.agents.evaluation.reading.layout import Layout
from ponder.agents.evaluation.reading.question_sets import QuestionSet, read_questions
from ponder.agents.evaluation.recording import Recording
from ponder.agents.evaluation.results import Result
from ponder.agents.evaluation.runner import EvalRunner
from ponder.agents.evaluation.unattended import UnattendedTurns, scratch_store
from ponder.agents.formats.byline import usage_text
from ponder.agents.models.calls import Usage
from ponder.agents.runtime.team import Team
from ponder.agents.sessions.workspace import Workspace
from ponder.agents.text.format import plural
from ponder.cli.evaluating.preview import preview_text
from ponder.cli.evaluating.summary import AgentSummary, Summary
from ponder.cli.main import FAILED, NEEDS_HUMAN, STOPPED
from ponder.cli.open_session import spend_options
from ponder.cli.output import say, write
from ponder.cli.termination import unless_terminated

_GO_ON = "The replies so far are recorded, so the same command goes on from here."


def run(options: Namespace) -> int:
    if options.target is not None and not options.calibrate:
        raise BadInput("--target goes with --calibrate.")
    sets = _read_sets(options)
    _drop_repeats(sets)
    out = sys.stdout
    try:
        with redirect_stdout(sys.stderr):  # Plugins and tools may print.
            code, text = asyncio.run(_evaluate(options, sets))
    except Failure as failure:
        say(f"ponder: {failure}")
        return FAILED
    write(text, out)
    return code


def _read_sets(options: Namespace) -> dict[str, QuestionSet]:
    layout = Layout(
        question=options.question_column,
        answer=options.answer_column,
        choices=options.choices_column,
        answer_is=options.answer_is,
        list_is=options.list_is,
        decimal=options.decimal,
        sheet=options.sheet,
    )
    rows = slice(options.skip, options.limit and options.skip + options.limit)
    sets = {str(file): read_questions(file, layout, rows.stop) for file in options.files}
    for read in sets.values():
        read.questions = read.questions[rows]
        if not read.questions:
            raise BadInput(f"--skip {options.skip} leaves no questions.")
    return sets


def _drop_repeats(sets: Mapping[str, QuestionSet]) -> None:
    """A repeat would get the recorded reply, and would narrow the intervals for nothing."""
    total = sum(len(read.questions) for read in sets.values())
    seen = set[str]()
    for read in sets.values():
        kept = []
        for question in read.questions:
            if question.text not in seen:
                seen.add(question.text)
                kept.append(question)
        read.questions = kept
    if repeats := total - len(seen):
        say(f"Left out: {plural(repeats, 'repeated question')}.")


async def _evaluate(options: Namespace, sets: Mapping[str, QuestionSet]) -> tuple[int, str]:
    async with Workspace(options.config, options.model) as workspace:
        team, store = workspace.config.team, workspace.store
        agents = list(dict.fromkeys(options.agents or [options.agent or team.default_agent]))
        questions = [question for each in sets.values() for question in each.questions]
        team = _team_for(options, team, agents, len(questions))
        judge_model = _judge_model(options.judge, team)
        for file, read in sets.items():
            if read.questions:
                say(preview_text(file, read))
        if judge_model and any(question.expects_an_answer for question in questions):
            say(f"Answers that the rules cannot score go to {judge_model}. --judge changes that.\n")
        with (
            closing(Recording(workspace.gateway)) as recording,
            scratch_store(EvalLedger(store, ", ".join(agents))) as scratch,
        ):
            turns = UnattendedTurns(scratch, recording, options.yes, options.approve_tiers)
            judge = Judge(judge_model, team, turns)
            runner = EvalRunner(team, agents, turns, judge, options.folder)
            if (results := await _with_progress(runner, questions, options.at_once)) is None:
                say(f"Stopped. {_GO_ON}")
                return STOPPED, ""
        summary = Summary(
            [AgentSummary(store, team, name, _by_file(sets, results[name])) for name in agents],
            judge.figures(),
            Usage.total(recording.paid),
            unfinished=len(questions) - len(results[agents[0]]),
            skipped=sum(read.skipped for read in sets.values()),
        )
        code = _conclude(options, summary, turns.shortfall)
        return code, summary.as_json() if options.json else summary.as_text()


def _team_for(options: Namespace, team: Team, agents: Sequence[str], questions: int) -> Team:
    """`--calibrate` and `--spend` apply to the ladders among the agents."""
    ladders = [name for name in agents if ladder_named(name, team)]
    if options.calibrate:
        if not ladders:
            raise BadInput(f"--calibrate needs a ladder, and {agents[0]} is none.")
        check_enough(questions)
    if options.spend is not None:
        changes = {name: spend_options(team, name, options.spend) for name in ladders or agents}
        team = tuned(team, changes)
    return with_budget(team, options.max_calls, options.max_usd)


def _judge_model(named: str | None, team: Team) -> str | None:
    model = named or "intermediate"
    if model in team.models:
        return model
    if model != "off":
        raise BadInput(f"--judge: {suggest(model, [*team.models, 'off'])}")
    return None


def _conclude(options: Namespace, summary: Summary, shortfall: str) -> int:
    """Say what went wrong, calibrate if the run was whole, and return the exit code."""
    if summary.judge and summary.judge.problem:
        say(f"The judge failed, so some answers are undecided: {summary.judge.problem}")
    if shortfall:
        left = plural(summary.unfinished, "question") if summary.unfinished else "only judging"
        say(f"The budget ran out with {left} to go. {shortfall} {_GO_ON}")
        return NEEDS_HUMAN
    code = 0
    for each in summary.agents if options.calibrate else ():
        try:
            each.calibrate(options.target or "top")
        except BadInput as error:  # The report is still worth having.
            say(f"ponder: {error}")
            code = FAILED
    return code


def _by_file(
    sets: Mapping[str, QuestionSet], results: Mapping[str, Result]
) -> dict[str, list[Result]]:
    return {
        file: [results[each.text] for each in read.questions if each.text in results]
        for file, read in sets.items()
    }


async def _with_progress(
    runner: EvalRunner, questions: Sequence[LabelledQuestion], at_once: int
) -> dict[str, dict[str, Result]] | None:
    """Return None if the user stopped the run."""
    with tqdm(total=len(questions), unit="question", leave=False, disable=None) as bar:

        def advance() -> None:
            paid = Usage.total(runner.turns.recording.paid)
            bar.set_postfix_str(usage_text(paid), refresh=False)
            bar.update()

        return await unless_terminated(runner.run(questions, at_once, advance))
