"""The empty chat: who is on the team, and what to expect of them."""

from rich.segment import Segment
from rich.text import Text

from ponder.agents.config.lineup import Lineup
from ponder.tui.rendering.look import Line, Look, indent, paragraphs, plain, wrap

SMALL_MODELS = (
    "These built-in models are small and often wrong. For better ones, set a key such as "
    "OPENAI_API_KEY, run Ollama, or see /models."
)


def render_welcome(lineup: Lineup, width: int, look: Look) -> list[Line]:
    roles = lineup.models if lineup.origin == "built-in" else lineup.all_roles()
    team = [
        line
        for role, model in roles.items()
        for line in indent(
            wrap(plain(model.label if model.is_local else model.model, look.text), width - 14),
            Segment(role.ljust(14), look.accent),
        )
    ]
    notes = wrap(plain(lineup.note, look.muted), width) if lineup.note else []
    if lineup.origin == "built-in":
        notes += wrap(Text(SMALL_MODELS, look.warning), width)
    return paragraphs(
        [wrap(Text("Ask, and watch a team work it out.", look.strong), width), team, notes]
    )
