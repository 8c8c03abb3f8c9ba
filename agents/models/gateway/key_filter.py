"""Removes an API key that a provider echoes in its reply, even if it is split between chunks."""

from ponder.agents.text.api_keys import BLANK, could_be_secret, held_keys, without_keys
from ponder.agents.text.clean import partial_match_at

# This many characters at the start of a key are only its provider's prefix, such as "sk-proj-".
_HARMLESS_PREFIX = 8


def keys_sent(key: str | None) -> tuple[str, ...]:
    """Return the keys that a call may carry. Without `key`, litellm may use any that is set."""
    return tuple(filter(could_be_secret, held_keys() if key is None else [key]))


class KeyFilter:
    def __init__(self, keys: tuple[str, ...]) -> None:
        self._keys = keys
        self._held = ""
        self.has_blanked = False

    def blank(self, text: str) -> str:
        for key in self._keys:
            if key in text:
                text = text.replace(key, without_keys(key, [key]))
                self.has_blanked = True
        return text

    def feed(self, piece: str) -> str:
        """Return the text that is safe to show. An ending that may begin a key is held back."""
        if not (piece and self._keys):
            return piece
        text = self.blank(self._held + piece)
        cut = min(partial_match_at(text, key) for key in self._keys)
        self._held = text[cut:]
        return text[:cut]

    def finish(self) -> str:
        """Return what was held back, blanked if it is long enough to reveal part of a key."""
        held, self._held = self._held, ""
        if len(held) <= _HARMLESS_PREFIX:
            return held
        self.has_blanked = True
        return BLANK
