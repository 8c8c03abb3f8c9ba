"""`ponder sessions`: the saved sessions, newest first."""

import json
from argparse import Namespace
from contextlib import closing
from datetime import datetime

from ponder.agents.errors import BadInput
from ponder.agents.store.database import Store
from ponder.agents.text.clean import well_formed
from ponder.agents.text.format import plural, time_text
from ponder.cli.output import say, write

_KEYS = ("id", "title", "agent", "turns", "created", "updated")


def run(options: Namespace) -> int:
    if options.delete is not None:
        return _delete(options)
    with closing(Store()) as store:
        sessions = store.sessions(options.search)
    if options.json:
        print(json.dumps([{key: getattr(session, key) for key in _KEYS} for session in sessions]))
        return 0
    if not sessions:
        say("No session matches." if options.search else "There are no sessions yet.")
    width = max((len(session.id) for session in sessions), default=0)
    for session in sessions:
        updated = time_text(datetime.fromisoformat(session.updated))
        turns = plural(session.turns, "turn")
        write(f"{session.id:<{width}}  {updated}  {turns:>9}  {session.title}\n")
    return 0


def _delete(options: Namespace) -> int:
    if options.search or options.json:
        raise BadInput("--delete takes one session's id, and goes with no other flag.")
    with closing(Store()) as store:
        session = store.session(well_formed(options.delete))
        store.delete(session.id)
    say(f"Deleted {session.id}.")
    return 0
