"""A folder's search index holds its text, so it is kept only while a stored session uses it."""

from contextlib import suppress
from pathlib import Path

from ponder.agents.errors import BadInput, StoreError
from ponder.agents.files.paths import delete_index, index_file, index_prefix, indexes_folder
from ponder.agents.store.reader import Reader

_HEADS_THAT_MAY_HAVE_A_FOLDER = """SELECT head FROM sessions JOIN turns ON turns.id = head
    WHERE instr(state, '"folder"') OR state = '{}' ORDER BY recency DESC"""


def remove_unused_indexes(store: Reader) -> None:
    """Also those whose folder has gone, and those from before secrets were masked in them."""
    files = indexes_folder().glob("*.db")
    unused = {
        file for file in files if file.name.startswith(index_prefix()) or "-" not in file.name
    }
    with suppress(BadInput, StoreError):  # An index can be built again.
        for (head,) in store.read(_HEADS_THAT_MAY_HAVE_A_FOLDER) if unused else ():
            if (folder := store.turn(head, images=False).context.folder) and Path(folder).is_dir():
                unused.discard(index_file(folder))
            if not unused:
                return
    for file in unused:
        delete_index(file)
