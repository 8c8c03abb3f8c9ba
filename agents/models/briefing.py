"""What a capable model is told first, whenever it writes for the user."""

from datetime import datetime

_KEEPS_NOTHING = "Never say that you will remember: only a tool can keep anything past this chat."
_OFFER_TO_KEEP = (
    'If asked to remember something, offer to, on a line of its own: "/remember " and the fact '
    "in the user's words. It is kept only if they confirm it. If it is kept already, say so."
)


def briefing(with_setting: bool, may_offer_facts: bool) -> str:
    """A plain chat goes without the setting, and outside the app is told nothing."""
    today = datetime.now().astimezone()
    setting = (
        f"Today is {today:%Y-%m-%d}. The user reads you in a terminal that shows Markdown. "
        "Do your best work: correct, complete, and without padding."
    )
    told = [setting] if with_setting else []
    told += [_KEEPS_NOTHING] if with_setting or may_offer_facts else []
    return " ".join([*told, _OFFER_TO_KEEP] if may_offer_facts else told)
