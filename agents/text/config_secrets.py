"""Tells which values of a config may be secrets. In doubt, it says that one is."""

import re
from collections.abc import Iterable

from ponder.agents.text.api_keys import held_keys
from ponder.agents.text.env_references import expanded

_SECRET_NAME = re.compile(
    r"(keys?|token|secrets?|pass(word|wd|phrase)?|pwd|auth(orization)?|bearer|credentials?|cookie"
    r"|signature|(?<![a-z])(pat|sig|pw|dsn|jwt))(?![a-z])",
    re.IGNORECASE,
)
_NAME_OF_A_PLACE = re.compile(r"(file|path|dir|folder)$", re.IGNORECASE)
_PATH = re.compile(r"(~|\.\.?)?/[\w. -]+/|(~|\.\.?)/")
_SWITCH = re.compile(r"true|false|yes|no|on|off|none|\d{1,3}", re.IGNORECASE)
# As in `TOKEN=abc`, `?api_key=abc`, `"apiKey": "abc"`, `Cookie: abc` and `--token abc`.
_PAIR = re.compile(r"""(?<![\w-])(?=([\w-]+)\\?["']?\s*[=:]\s*\\?["']?([^"'&;,]*))""")
_FLAG_AND_VALUE = re.compile(r"(?<!\S)(?=(--?[\w-]+) +([^\s-]\S*))")
_SECRET_SHAPE = re.compile(
    r"://[^/@\s]*[^/@\s:]:[^/@\s]+@|://:[^/@\s]+@"  # A password in an address.
    r"|\b(sk|pk|rk|gh[pousr]|github_pat|glpat|xox[a-z])[-_][\w-]{8}"
    r"|\bBearer +\S"
)
_RANDOM = re.compile(
    r"(?<![A-Za-z\d])(?<!sha256:)(?=[A-Za-z]*\d)(?=\d*[A-Za-z])[A-Za-z\d]{16}"
    r"|[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}"
)


def is_named_secret(name: str, value: str) -> bool:
    """Whether the name of a variable, header or flag marks its value as a secret."""
    # What is left of `Bearer ${TOKEN}` or `${USER}:${PASSWORD}` without its references.
    is_only_a_frame = re.fullmatch(r"([A-Za-z-]+ )?\W*", value)
    if is_only_a_frame or _SWITCH.fullmatch(value) or _NAME_OF_A_PLACE.search(name):
        return False
    is_a_file = bool(_PATH.match(value) and re.search(r"\.\w+$", value))
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name)
    return bool(_SECRET_NAME.search(words)) and not is_a_file


def holds_secret(name: str, value: str, known: Iterable[str]) -> bool:
    """Whether the value is a secret or has one in it. `known` are the file's other secrets."""
    pairs = [(name, value), *_PAIR.findall(value), *_FLAG_AND_VALUE.findall(value)]
    return (
        any(is_named_secret(*pair) for pair in pairs)
        or any(len(secret) >= 8 and secret in value for secret in (*known, *held_keys()))
        or bool(_SECRET_SHAPE.search(value))
        or any(_RANDOM.search(word) for word in re.split(r"[\s=]", value) if not _PATH.match(word))
    )


def header_secrets(name: str, value: str) -> list[str]:
    """The words of a config's header, if it holds a secret. An echo may lack `Bearer` or `id=`."""
    try:
        sent = expanded(value).strip()
    except LookupError:
        return []
    return re.split(r"[\s;,]+|=(?=[^=])", sent) if holds_secret(name, sent, ()) else []
