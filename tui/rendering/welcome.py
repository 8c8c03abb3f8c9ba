"""The empty chat: what ponder is, and which models and folder it uses."""

from pathlib import Path

from rich.segment import Segment
from rich.text import Text

from ponder.agents.config.roles import Roles
from ponder.agents.material.projects import INSTRUCTIONS_FILE
from ponder.agents.models.settings import Model
from ponder.tui.rendering.styles import Line, Styles, indent, plain, wrap
from ponder.tui.state import FolderOffer

_WHAT_IT_IS = "The chat that checks its answers."
SMALL_MODELS = (
    "The built-in model is weak on facts and commands. A sum takes it about 20 s on two cores, a "
    "hard one 3 min. /models takes a key for a better model."
)


def render_welcome(
    lineup: Roles, folder: str | None, offer: FolderOffer | None, width: int, styles: Styles
) -> list[Line]:
    roles = lineup.models if lineup.origin == "built-in" else lineup.all_roles()
    rows = {role: plain(_name_of(model), styles.text) for role, model in roles.items()}
    rows["folder"] = _folder_text(folder, offer, styles)
    in_use = [
        line
        for name, text in rows.items()
        for line in indent(wrap(text, width - 14), Segment(name.ljust(14), styles.accent))
    ]
    notes = wrap(plain(lineup.note, styles.muted), width) if lineup.note else []
    if lineup.origin == "built-in":
        notes += wrap(Text(SMALL_MODELS, styles.warning), width)
    return [*wrap(Text(_WHAT_IT_IS, styles.strong), width), *in_use, *notes]


def _name_of(model: Model) -> str:
    name = model.label if model.is_local else model.model
    return name if model.reasoning_effort in (None, "off") else f"{name}, thinking"


def _folder_text(folder: str | None, offer: FolderOffer | None, styles: Styles) -> Text:
    key = (styles.keys["folder"], styles.primary)
    if folder is not None:
        return plain(f"{Path(folder).name}/", styles.text)
    if offer is None:
        return Text.assemble(("none · ", styles.muted), key, (" gives one", styles.muted))
    return Text.assemble(
        key,
        plain(f" lets the agents read {offer.path.name}/.", styles.text),
        plain(f" They then follow its {INSTRUCTIONS_FILE}." * offer.has_instructions, styles.text),
        plain(f" What they read goes to: {', '.join(offer.receivers)}.", styles.muted),
        (" /folder off stops this offer.", styles.muted),
    )
