"""`ponder import`: a file, as sessions."""

import sys
from argparse import Namespace
from contextlib import closing
from pathlib import Path

from tqdm import tqdm

from ponder.agents.config.key_sources import note_keys_of
from ponder.agents.config.kinds import BUILT_IN_KINDS
from ponder.agents.formats.importing import ImportReport, import_file
from ponder.agents.store.database import Store
from ponder.cli.output import say

_QUIET_SECONDS = 0.5


def run(options: Namespace) -> int:
    note_keys_of(options.config)
    path = Path("/dev/stdin") if str(options.file) == "-" else options.file
    counter = tqdm(
        bar_format="{n:,} conversations stored",
        delay=_QUIET_SECONDS,
        leave=False,
        disable=not sys.stderr.isatty(),
    )
    report = ImportReport(lambda: counter.update(report.outcomes.total() - counter.n))
    try:
        with counter, closing(Store(kinds=BUILT_IN_KINDS)) as store:
            ids = import_file(store, path, report)
    except KeyboardInterrupt:
        say(f"Stopped. {report} The same command goes on from there.")
        raise
    print(*ids, sep="\n", flush=True)
    for fault in report.skipped:
        say(f"Skipped {fault}")
    say(str(report))
    return 0
