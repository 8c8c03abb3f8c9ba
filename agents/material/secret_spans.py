"""Finds the secrets in a text. Each lies within one line, so that masking it moves no line."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cache
from itertools import accumulate, pairwise
from typing import NamedTuple

from ponder.agents.material.secret_files import PRIVATE_KEY, is_secret_file


class Span(NamedTuple):
    start: int
    end: int
    name: str
    """What it is, such as the variable that it is assigned to."""


def secret_spans(text: str) -> Iterator[Span]:
    """They may overlap."""
    yield from _assigned_values(text)
    yield from _vendors_tokens(text)
    yield from _passwords_in_addresses(text)
    yield from _private_keys(text)
    yield from _lines_of_secret_files(text)


# Values that are known by their name, as in `DB_PASSWORD=hunter22`

_ASSIGNMENT = re.compile(
    r"""(?=[abckpst])(?P<keyword>pass(?:word|wd|phrase)?|pwd|secret|token|key(?:_base)?|bearer|basic)
    (?: \\*["']?\]? (?::\ ?\w+(?=\ =))? [ \t]{0,30} (?::=|=>|[:=])  # in code, with any type
      | >  # in XML
      | (?<=bearer)\  | (?<=:\ basic)\  # in a header
    )
    [ \t]{0,30} (?:\\*(?P<quote>["'`]))?
    (?P<value>(?![\[{<($%/~*@&.=-])[^\s"'`\\<]{6,2000}+)(?(quote)\\*(?P=quote))""",
    re.IGNORECASE | re.VERBOSE,
)
_NAME = re.compile(r"(?!(?<=\\)[nrt])[\w-]*\Z")  # In JSON, a line may start after `\n`.
_NAMES_A_PASSWORD = re.compile(
    r"(?:pass(?:word|wd|phrase)|(?:\A|[_-])pass|pwd|secret|(?:api|secret)[_-]?key)\Z", re.IGNORECASE
)
_NAMES_A_TOKEN = re.compile(
    r"(?:token|bearer|basic|key_base|(?:access|auth|master|private|signing|encryption|account"
    r"|client|service|license|app)[_-]?key)\Z",
    re.IGNORECASE,
)
_CODE = re.compile(
    r""".*(?:[()\[\]{}]|://).* | 0x[\da-fA-F]{1,16}  # a call, an address or a number
    | (?:[A-Za-z_]\w{0,30}\.)+[A-Za-z_]\w{0,30}  # an attribute""",
    re.VERBOSE,
)
_VARIABLE = re.compile(r"\w+(?i:password|secret|token|key)(?:[A-Z][a-z]+|\d)?|[A-Z\d]*_[A-Z\d_]+")
_PASSWORD = re.compile(r"(?=.*[A-Za-z])(?=.*[\d!#$%^&*+@]).{6,}|[a-z]{16,}")
_TOKEN = re.compile(r"(?=.*[A-Za-z]\d)(?=.*[^\W_]{8}).{16,}")


def _assigned_values(text: str) -> Iterator[Span]:
    """The library's rule for these takes any string, and so flags much ordinary code."""
    for match in _ASSIGNMENT.finditer(text):
        before = text[max(match.start() - 60, 0) : match.end("keyword")]
        name, value = _NAME.findall(before)[0], match["value"]
        sign_before = before.removesuffix(name)[-1:]
        if not match["quote"]:
            value = re.split("[&#]" if sign_before in ("?", "&") else r";|[,.:)}\]]+\Z", value)[0]
        is_a_mask = sign_before == "[" and name == "secret"
        is_in_a_shell = name.isupper() and text[match.end("keyword")] == "="
        is_a_variable = _VARIABLE.fullmatch(value) and not (match["quote"] and value.islower())
        if is_a_mask or _CODE.fullmatch(value) or (is_a_variable and not is_in_a_shell):
            continue
        if _NAMES_A_PASSWORD.search(name):
            is_secret = _PASSWORD.fullmatch(value) or (is_in_a_shell and _is_a_word(value, name))
        else:
            is_secret = _NAMES_A_TOKEN.search(name) and _TOKEN.fullmatch(value)
        if is_secret:
            yield Span(match.start("value"), match.start("value") + len(value), name)


def _is_a_word(value: str, name: str) -> bool:
    """`DB_PASSWORD=swordfish` holds a password, and `DB_PASSWORD=password` shows where one goes."""
    return value.isalnum() and len(value) >= 6 and value.upper() not in name


# Tokens that are known by their form

_LONG_WORD = re.compile(r"[\w+/=.:-]{20,}+", re.ASCII)
_LONGEST_WORD = 2_000  # Beyond that it is data, such as an image.
_HAS_A_DIGIT = re.compile(r"\d|[A-Z]{20}")
_TOKEN_START = re.compile(r"(?<![^\W_])|(?<=\\[nrt])|(?<=\dm)")
_REST_OF_A_TOKEN = re.compile(r"(?:[\w+=-]|\.(?=[\w-]{20}))*", re.ASCII)
# The library's last release is older than most of these, which ponder's users are likely to hold.
_NEWER_TOKENS = re.compile(
    r"(?:sk-|gsk_|hf_|xai-|pplx-|AIza|github_pat_|npm_|whsec_|[rs]k_test_)"
    r"[\w-]{0,30}?(?=[\w-]*\d)[^\W_]{14}"
)
# These find no token, or find one by the words before it, as `_assigned_values` does.
_DETECTORS_NOT_USED = ("Basic", "Public", "Private", "IBM", "Cloudant", "SoftLayer", "Artifactory")


@cache
def _token_patterns() -> list[tuple[str, re.Pattern[str]]]:
    """Only the library's patterns are taken, so no vendor is asked whether a token is live."""
    from detect_secrets.core.plugins.util import get_mapping_from_secret_type_to_class

    return [
        (kind, pattern)
        for kind, detector in sorted(get_mapping_from_secret_type_to_class().items())
        for pattern in getattr(detector, "denylist", ())
        if not kind.startswith(_DETECTORS_NOT_USED)
    ] + [("API key", _NEWER_TOKENS)]


def _vendors_tokens(text: str) -> Iterator[Span]:
    """The patterns are slow, so they see only the words that are long enough to hold a token."""
    words = [word for word in _LONG_WORD.finditer(text) if _HAS_A_DIGIT.search(word[0])]
    joined = "\n".join(word[0][:_LONGEST_WORD] for word in words)
    starts = list(accumulate((len(word[0][:_LONGEST_WORD]) + 1 for word in words), initial=0))
    for kind, pattern in _token_patterns() if words else ():
        for match in pattern.finditer(joined):
            if _TOKEN_START.match(joined, match.start()):
                number = bisect_right(starts, match.start()) - 1
                shift = words[number].start() - starts[number]
                rest = _REST_OF_A_TOKEN.match(text, match.end() + shift)
                assert rest is not None
                yield Span(match.start() + shift, rest.end(), kind)


# Passwords in addresses, and private keys

# The library's pattern misses one with no user, or with a sign such as `!` in it.
_LOGIN = re.compile(r"://[^\s:/@\"'<>]{0,100}:(?![\[{<$%*])([^\s/\"'<>]{1,200})@[\w\[{$]")
_STANDS_FOR_A_PASSWORD = re.compile(r"(?:my|your)?[_-]?(?:pass(?:word|wd)?|pwd?|secret)", re.I)
_KEY_LINE = re.compile(
    r"(?<!\\)[A-Za-z0-9+/=]{16,}|(?<=[\sn])[A-Za-z0-9+/=]+(?=(?:\s|\\n)+\W*-----END)"
)
_LONGEST_KEY = 20_000


def _passwords_in_addresses(text: str) -> Iterator[Span]:
    for match in _LOGIN.finditer(text):
        if not _STANDS_FOR_A_PASSWORD.fullmatch(match[1]):
            yield Span(*match.span(1), "password")


def _private_keys(text: str) -> Iterator[Span]:
    for header in PRIVATE_KEY.finditer(text):
        reach = header.end() + _LONGEST_KEY
        end = text.find("-----END", header.end(), reach)
        for line in _KEY_LINE.finditer(text, header.end(), reach if end < 0 else end + 8):
            yield Span(*line.span(), "private key")


# What `git diff` and `grep -r` print of a file such as `.env`

_COLOUR = r"(?:\x1b\[[\d;]*[mK])*"
_FILE_IN_A_DIFF = re.compile(rf"--- ([^\t\n]{{1,500}}+).{{0,99}}\n{_COLOUR}\+\+\+ ([^\t\n]+).*\n")
_DIFF_LINE = re.compile(rf"{_COLOUR}(?:@@+ [-+\d, ]+ @@+|[-+ \\]|(?=\r?\n)){_COLOUR}(.*)\n?")
_GREP_LINE = re.compile(r"\n([\w~/-]{0,200}[./][\w./-]{1,200}):(?:\d+:)?(\S.*)")
_CONTENT = re.compile(r"\s*(?:(?:export )?(?P<name>[A-Z_][A-Z\d_]*)=(?=[^=]))?(?P<rest>[^\x1b\r]*)")


def _lines_of_secret_files(text: str) -> Iterator[Span]:
    """All of each line, but for the name of a variable."""
    for start, end in _secret_files_lines(text):
        content = _CONTENT.match(text, start, end)
        assert content is not None
        if content["rest"].strip() and not content["rest"].startswith(("[key:", "[secret:")):
            yield Span(*content.span("rest"), content["name"] or "line of a secret file")


def _secret_files_lines(text: str) -> Iterator[tuple[int, int]]:
    for header, following in pairwise([*_FILE_IN_A_DIFF.finditer(text), None]):
        assert header is not None
        names = (re.sub(rf'{_COLOUR}|["\r]', "", name) for name in header.groups())
        at, end = header.end(), following.start() if following else len(text)
        is_secret_diff = any(map(is_secret_file, names))
        while is_secret_diff and (line := _DIFF_LINE.match(text, at, end)) and line.end() > at:
            if not line[0].startswith("\\"):
                yield line.span(1)
            at = line.end()
    is_secret = cache(is_secret_file)
    for line in _GREP_LINE.finditer(f"\n{text}"):
        if is_secret(line[1]):
            yield line.start(2) - 1, line.end(2) - 1
