"""`ponder export`: a session, to standard output or a file."""

from argparse import Namespace
from contextlib import closing

from ponder.agents.errors import BadInput
from ponder.agents.store.database import Store
from ponder.agents.store.export import FORMATS, save
from ponder.agents.text import plural
from ponder.cli.output import write


def run(options: Namespace) -> int:
    with closing(Store()) as store:
        session, only = store.session(options.id), None
        if options.turn is not None:
            if not 1 <= options.turn <= session.turns:
                has = plural(session.turns, "turn")
                raise BadInput(f"--turn {options.turn}: this session has {has}, counted from 1.")
            only = store.turn(store.branch(session.head)[options.turn - 1])
        text = FORMATS[options.format](store, session, only)
    if options.output is None:
        write(text)
    elif options.output.is_file() and not options.force:
        raise BadInput(f"{options.output} exists. Choose another name, or add --force.")
    else:
        save(options.output, text)
    return 0
