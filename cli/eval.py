"""`ponder eval`: an agent on questions with known answers."""

import asyncio
import sys
from argparse import Namespace
from collections.abc import Mapping, Sequence
from contextlib import closing, redirect_stdout

from tqdm import tqdm

from ponder.agents.config.tuning import tuned
from ponder.agents.errors import BadInput, Failure, suggest
from ponder.agents.evaluation.budget import EvalLedger, with_budget
from ponder.agents.evaluation.ladder.calibrator import check_enough
from ponder.agents.evaluation.ladder.report import LadderReport
from ponder.agents.evaluation.questions import LabelledQuestion
from ponder.agents.evaluation.reading.layout import Layout
from ponder.agents.evaluation.reading.question_sets import QuestionSet, read_questions
from ponder.agents.evaluation.recording import Recording
from ponder.agents.evaluation.results import Result
from ponder.agents.evaluation.runner import EvalRunner
from ponder.agents.formats.byline import usage_text
from ponder.agents.models.calls import Usage
from ponder.agents.patterns.escalation.ladder import Escalation
from ponder.agents.sessions.workspace import Workspace
from ponder.agents.text.format import plural
from ponder.cli.evaluating.preview import preview_text
from ponder.cli.evaluating.summary import Summary
from ponder.cli.main import FAILED, NEEDS_HUMAN, STOPPED
from ponder.cli.open_session import spend_options
from ponder.cli.output import say, write
from ponder.cli.termination import on_termination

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
    sets = {str(file): read_questions(file, layout) for file in options.files}
    rows = slice(options.skip, options.limit and options.skip + options.limit)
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
        team = workspace.config.team
        name = options.agent or team.default_agent
        if options.spend is not None:
            team = tuned(team, {name: spend_options(team, name, options.spend)})
        agent = team.agent(name)
        ladder = LadderReport(name, agent) if isinstance(agent, Escalation) else None
        questions = [question for each in sets.values() for question in each.questions]
        if options.calibrate:
            if ladder is None:
                raise BadInput(f"--calibrate needs a ladder, and {name} is none.")
            check_enough(len(questions))
        if options.judge and options.judge not in team.models:
            raise BadInput(f"--judge: {suggest(options.judge, team.models)}")
        for file, read in sets.items():
            if read.questions:
                say(preview_text(file, read))
        with closing(Recording(workspace.gateway)) as recording:
            runner = EvalRunner(
                with_budget(team, options.max_calls, options.max_usd),
                name,
                recording,
                options.judge,
                options.yes,
                options.approve_tiers,
                options.folder,
                EvalLedger(workspace.store, name),
            )
            if (results := await _with_progress(runner, questions, options.at_once)) is None:
                say(f"Stopped. {_GO_ON}")
                return STOPPED, ""
        summary = Summary(
            workspace, name, ladder, _by_file(sets, results), Usage.total(recording.paid)
        )
        code = 0
        if left := results.count(None):
            code = NEEDS_HUMAN
            to_go = f"The budget ran out with {plural(left, 'question')} to go."
            say(f"{to_go} {runner.shortfall} {_GO_ON}")
        elif options.calibrate:
            try:
                summary.calibrate(options.target or "top")
            except BadInput as error:  # The report is still worth having.
                say(f"ponder: {error}")
                code = FAILED
        skipped = sum(read.skipped for read in sets.values())
        text = summary.as_json(left, skipped) if options.json else summary.as_text()
        return code, text


def _by_file(
    sets: Mapping[str, QuestionSet], results: Sequence[Result | None]
) -> dict[str, list[Result]]:
    finished = {result.question.text: result for result in results if result}
    return {
        file: [finished[each.text] for each in read.questions if each.text in finished]
        for file, read in sets.items()
    }


async def _with_progress(
    runner: EvalRunner, questions: Sequence[LabelledQuestion], at_once: int
) -> list[Result | None] | None:
    """Return None if the user stopped the run."""
    with tqdm(total=len(questions), unit="question", leave=False, disable=None) as bar:

        def advance() -> None:
            bar.set_postfix_str(usage_text(Usage.total(runner.recording.paid)), refresh=False)
            bar.update()

        work = asyncio.create_task(runner.run(questions, at_once, advance))
        on_termination(work.cancel)
        await asyncio.wait([work])
    return None if work.cancelled() else work.result()
