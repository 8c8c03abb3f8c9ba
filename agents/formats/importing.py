"""Files from elsewhere, as sessions."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ponder.agents.errors import BadInput
from ponder.agents.formats.imports.detection import sessions_in
from ponder.agents.formats.imports.export_files import export_files
from ponder.agents.formats.imports.turns import EmptyConversation
from ponder.agents.store.database import Store
from ponder.agents.store.imported import Outcome
from ponder.agents.store.rows import WholeSession
from ponder.agents.text.batches import batches
from ponder.agents.text.format import plural

_TURNS_A_WRITE = 200  # A running turn's saves wait behind each write.


@dataclass
class ImportReport:
    """What an import has done so far."""

    on_progress: Callable[[], object] = lambda: None
    """Is called after each write, in the thread of the import. It may raise to end the import."""
    outcomes: Counter[Outcome] = field(default_factory=Counter)
    skipped: list[str] = field(default_factory=list)
    """What is wrong with each conversation that was left out."""
    empty: int = 0

    def __str__(self) -> str:
        others = {
            "had new turns": self.outcomes["grown"],
            "already here": self.outcomes["known"],
            "empty": self.empty,
            "skipped": len(self.skipped),
        }
        rest = ", ".join(f"{count:,} {what}" for what, count in others.items() if count)
        return f"Imported {plural(self.outcomes['new'], 'session')}{rest and f' ({rest})'}."


def import_file(store: Store, path: Path, report: ImportReport | None = None) -> list[str]:
    """Return the id of each session in the file, whether it is new or was imported before.

    What is left out is noted in the `report`. This blocks: the app calls it in a thread.
    """
    report, ids, has_dates = report or ImportReport(), dict[str, None](), False
    try:
        sessions = _sessions(path, store, report)
        for batch in batches(sessions, _TURNS_A_WRITE, lambda each: len(each.turns)):
            has_dates |= any(session.updated for session in batch)
            report.outcomes.update(store.start_importing(batch).result())
            ids |= dict.fromkeys(session.id for session in batch)
            report.on_progress()
    except BadInput as error:
        raise BadInput(f"{error} Up to there: {report}" if ids else str(error)) from None
    finally:
        if has_dates:
            store.rank_by_date()
    if not ids:
        first, *others = report.skipped or [f"{path}: {EmptyConversation()}"]
        raise BadInput(f"{first} {len(others):,} more failed too." if others else first)
    return list(ids)


def _sessions(path: Path, store: Store, report: ImportReport) -> Iterator[WholeSession]:
    for name, content in export_files(path):
        for found in sessions_in(name, content, store.kinds):
            if isinstance(found, EmptyConversation):
                report.empty += 1
            elif isinstance(found, BadInput):
                report.skipped.append(str(found))
            else:
                yield found
