"""Files from elsewhere, as new sessions."""

import json
from pathlib import Path

from ponder.agents.errors import BadInput
from ponder.agents.folders import read_text
from ponder.agents.store.ag2_trees import from_ag2
from ponder.agents.store.database import Store, new_session_id, title_for
from ponder.agents.text import well_formed


def import_file(store: Store, path: Path) -> list[str]:
    """The ids of the sessions that the file became."""
    text = read_text(path)
    try:
        # Once more through the encoder, since an escape in the file can spell a lone surrogate.
        turn = from_ag2(json.loads(well_formed(json.dumps(json.loads(text), ensure_ascii=False))))
    except json.JSONDecodeError as error:
        raise BadInput(f"{path}: is not valid JSON: {error}.") from None
    except (RecursionError, ValueError):
        raise BadInput(
            f"{path}: is nested too deeply, or holds a number too long to read."
        ) from None
    except BadInput as error:
        raise BadInput(f"{path}: {error}") from None
    session = new_session_id()
    store.add_turn(session, title_for(turn.prompt), turn.agent, turn)
    return [session]
