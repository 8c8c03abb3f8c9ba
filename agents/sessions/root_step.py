"""Opens a turn's root step: what it can see of the session, and what it shares with its steps."""

from collections import ChainMap
from collections.abc import Callable

from ponder.agents.config.tuning import tuned
from ponder.agents.models.discovery import ollama
from ponder.agents.models.gateway import GatewayLike
from ponder.agents.patterns.ground_truth import GROUND_TRUTH
from ponder.agents.patterns.pattern import model_behind, models_of
from ponder.agents.runtime import events
from ponder.agents.runtime.budget import Budget, Spending
from ponder.agents.runtime.events import Event
from ponder.agents.runtime.journal import Journal
from ponder.agents.runtime.ledger_notes import LedgerNotes
from ponder.agents.runtime.material import Material
from ponder.agents.runtime.replies import Reply
from ponder.agents.runtime.reservation import Tab
from ponder.agents.runtime.retrieval import open_attachments, open_folder
from ponder.agents.runtime.scope import Scope
from ponder.agents.runtime.services import TurnServices
from ponder.agents.runtime.step import AGENT
from ponder.agents.runtime.step_paths import ROOT
from ponder.agents.runtime.team import Team
from ponder.agents.runtime.turn import Turn
from ponder.agents.runtime.turn_record import TurnRecord
from ponder.agents.runtime.variables import SYSTEM_MESSAGE, as_text
from ponder.agents.sessions.checking_on_request import report_on
from ponder.agents.sessions.conclusion import concluded
from ponder.agents.sessions.summarising import Summariser, coverage_in, with_summary
from ponder.agents.store.database import Store
from ponder.agents.store.ledger import Ledger
from ponder.agents.store.overflows import Overflows
from ponder.agents.store.reader import Reader
from ponder.agents.store.summaries import Summaries
from ponder.agents.text.clean import one_line
from ponder.agents.text.format import plural

_USUAL_WINDOW = 128_000
"""In tokens. No more history is read than this, or the largest `context_window` that is set."""


def services_for(
    turn: TurnRecord,
    *,
    session: str,
    team: Team,
    gateway: GatewayLike,
    journal: Journal,
    publish: Callable[[Event], None],
    earlier: Spending,
    allow_downloads: bool,
    ledger: Ledger,
    ledger_notes: LedgerNotes,
) -> TurnServices:
    calls, usd = turn.spending
    return TurnServices(
        session=session,
        team=tuned(team, turn.options),
        gateway=gateway,
        journal=journal,
        budget=Budget(
            team.limits,
            ledger,
            turn.agent,
            Tab(calls, usd),
            ledger.tab(session, earlier[0] + calls, earlier[1] + usd),
            turn.exchanges,
            turn.initial.grants,
        ),
        publish=publish,
        unreplayed=list(turn.exchanges),
        doubted=frozenset(turn.doubted),
        grants=frozenset(turn.context.grants),
        steers=turn.steers,
        inherited=turn.inherited,
        ground_truth=turn.ground_truth,
        allow_downloads=allow_downloads,
        material=Material([]),
        ledger_notes=ledger_notes,
        charges_within=turn.charges_within,
        overflows=Overflows(ledger.store),
        notes=Summaries(ledger.store, session),
    )


def open_root(turn: TurnRecord, services: TurnServices, store: Reader) -> Turn:
    variables = dict(turn.initial.variables)
    summarised, compacted = coverage_in(variables, turn.number)
    before = None if turn.stands_alone else turn.parent
    attached_before = store.attachments_until(before, turn.initial.left_out)
    if client := services.team.client:
        history = client.history(store.history(before, after=client.imported_turns))
        attached_before = [*client.files, *attached_before]
    else:
        history = store.history(
            before, _most_history(services.team), compacted, turn.initial.left_out
        )
        history = with_summary(history, variables, summarised)
    agent = services.team.agent(turn.agent)
    told = [as_text(variables.get(SYSTEM_MESSAGE) or "")]
    if not history.messages and (greeting := agent.greeting):
        # Told, and not put in the history, because strict servers want the user to speak first.
        told.append(f'The user was greeted with: "{greeting}"')
    beliefs = ChainMap(dict(turn.initial.beliefs), dict(turn.kept_facts))
    files = store.attachments(turn.id) if turn.lacks_its_images else turn.attachments
    scope = Scope(ROOT, history, turn.prompt, ChainMap(variables), beliefs, told, files)
    models = models_of(services.team, turn.agent) or [model_behind(services.team, turn.agent)]
    services.material = Material.in_scope(scope, attached_before, models, turn.unmasked)
    scope = scope.with_effort(turn.initial.effort, fixed=True)
    if turn.response_format:
        scope = scope.asking_for(turn.response_format)
    started = events.StepStarted(kind=AGENT, label=turn.agent, author=turn.agent, speaks=True)
    root = Turn(services, agent.equipped(scope), ROOT, started)
    for note in turn.attachment_notes:
        root.notice(note)
    if names := history.images_left_out:
        shown = ", ".join(one_line(name, 40) for name in names[-5:])
        root.notice(
            f"{plural(len(names), 'earlier image')} no longer sent, to keep requests small: "
            f"{shown}. Attach one again to ask about it."
        )
    if turn.number - 1 in history.refused_turns:
        root.notice("Your last message was refused, so it is left out of what is sent from now on.")
    if turn.ground_truth:
        root.notice(f"What follows {GROUND_TRUTH} goes only to the grader of a search.")
    return root


def _most_history(team: Team) -> int:
    return max(_USUAL_WINDOW, *(model.context_window or 0 for model in team.models.values()))


async def answer(turn: TurnRecord, root: Turn, store: Store) -> Reply:
    await ollama.look_up(root.team.models.values())  # Profiles rest on its listing.
    summariser = Summariser(root, turn, store, _most_history(root.team))
    if turn.compacts:
        return await summariser.compact()
    if root.team.summarises:
        await summariser.make_room()
        root.services.summary_for = summariser.summary_for
    left_out = root.scope.history.turns_left_out
    if left_out > coverage_in(root.variables, turn.number).summarised:
        root.notice(
            f"This session is sent without its {plural(left_out, 'oldest turn')}. "
            "A model with a larger context_window gets more."
        )
    if folder := turn.initial.folder:
        await open_folder(root, folder, store.keeps_indexes)
    if turn.check and turn.check.text:
        return await report_on(turn.check, root)
    await open_attachments(root)
    reply = await (root.team.client or root.team.agent(turn.agent)).reply(root)
    if not isinstance(reply, Reply):
        raise TypeError(f"it returned {type(reply).__name__} and not a Reply")
    summariser.keep()
    return reply if reply.calling else await concluded(reply, turn, root)
