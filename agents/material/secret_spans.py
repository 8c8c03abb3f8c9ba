"""Finds the secrets in a text. Each lies within one line, so that masking it moves no line."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cache
from itertools import accumulate, islice, pairwise

from ponder.agents.material.secret_files import PRIVATE_KEY, is_secret_file
from ponder.agents.material.secret_values import (
    Span,
    could_be_a_password,
    secret_values,
    stands_for_a_value,
)


def secret_spans(text: str, is_a_secret_file: bool) -> Iterator[Span]:
    """They may overlap."""
    yield from secret_values(text, is_a_secret_file)
    yield from _vendors_tokens(text)
    yield from _passwords_in_logins(text)
    yield from _private_keys(text)
    yield from _lines_of_secret_files(text)


# Tokens that are known by their form

_LONG_WORD = re.compile(r"[\w+/=.:-]{20,}+", re.ASCII)
_LONGEST_WORD = 2_000  # Beyond that it is data, such as an image.
_HAS_A_DIGIT = re.compile(r"\d|[A-Z]{20}")
_TOKEN_START = re.compile(r"(?<![^\W_])|(?<=\\[nrt])|(?<=\dm)")
_REST_OF_A_TOKEN = re.compile(r"(?:[\w+=-]|\.(?=[\w-]{20}))*", re.ASCII)
# The library's last release is older than most of these, which ponder's users are likely to hold.
_NEWER_TOKENS = re.compile(
    r"(?:sk-|gsk_|hf_|xai-|pplx-|AIza|github_pat_|npm_|whsec_|[rs]k_test_)"
    r"(?=[\w-]{0,80}?\d)[\w-]{0,30}?[^\W_]{14}"
)
# These find no token, or find what ponder's own rules do. The last two take quadratic time.
_DETECTORS_NOT_USED = (
    *("Basic", "Public", "Private", "IBM", "Cloudant", "SoftLayer", "Artifactory"),
    *("OpenAI", "NPM"),
)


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
        done = 0
        for match in pattern.finditer(joined):
            number = bisect_right(starts, match.start()) - 1
            shift = words[number].start() - starts[number]
            if match.start() + shift >= done and _TOKEN_START.match(joined, match.start()):
                rest = _REST_OF_A_TOKEN.match(text, match.end() + shift)
                assert rest is not None
                yield Span(match.start() + shift, done := rest.end(), kind)


# Passwords in logins, and private keys

# The library's pattern misses one with no user, or with a sign such as `!` in it. A number before
# a slash is a port.
_LOGIN = re.compile(
    r"://[^\s:/\"'<>]{0,100}+:(?!\d{2,5}/)([^\s\"'<>]{1,200}?)@(?![^\s/@\"']{0,99}@)[\w\[{$]"
)
_USER_FLAG = re.compile(r"""-(?:u|-user)[ =]["']?[\w.@-]{1,100}+:([^\s"']{6,200})""")
_STANDS_FOR_A_PASSWORD = re.compile(r"(?:my|your)?[_-]?(?:pass(?:word|wd)?|pwd?|secret)", re.I)
_KEY_LINE = re.compile(
    r"(?<!\\)[A-Za-z0-9+/=]{16,}|(?<=[\sn])[A-Za-z0-9+/=]++(?=(?:\s|\\n)(?:\W|\\n){0,60}-----END)"
)
_LONGEST_KEY = 20_000


def _passwords_in_logins(text: str) -> Iterator[Span]:
    for match in _LOGIN.finditer(text):
        if not (_STANDS_FOR_A_PASSWORD.fullmatch(match[1]) or stands_for_a_value(match[1])):
            yield Span(*match.span(1), "password")
    for match in _USER_FLAG.finditer(text):
        if could_be_a_password(match[1]):
            yield Span(*match.span(1), "password")


def _private_keys(text: str) -> Iterator[Span]:
    for header, following in pairwise([*PRIVATE_KEY.finditer(text), None]):
        assert header is not None
        reach = min(header.end() + _LONGEST_KEY, following.start() if following else len(text))
        end = text.find("-----END", header.end(), reach)
        for line in _KEY_LINE.finditer(text, header.end(), reach if end < 0 else end + 8):
            yield Span(*line.span(), "private key")


# What `git diff` and `grep -r` print of a file such as `.env`

_COLOUR = r"(?:\x1b\[[\d;]*[mK])*"
_FILE_IN_A_DIFF = re.compile(
    rf"--- ([^\t\n]{{1,500}}+).{{0,99}}\n"
    rf"(?P<graph>(?:{_COLOUR}[| ]){{0,40}}){_COLOUR}\+\+\+ ([^\t\n]+).*\n"
)
_DIFF_LINE = re.compile(
    rf"{_COLOUR}(?:@@+ [-+\d, ]+ @@+|[-+ \\]|(?=\r?\n)"
    r"|(?=#|export |[\w.-]+ ?[=:]|.*(?:\[-|\{\+)))"  # `--word-diff` puts no sign before a line.
    rf"{_COLOUR}(.*)\n?"
)
_GREP_LINE = re.compile(r"\n([\w~^:-]{0,200}+[./][\w~^./:-]{1,200}+).*")
_AFTER_A_PATH = re.compile(r"(?::(?:\d+:)?|-\d+-|-(?=[A-Z][A-Z\d_]*=))(?=\S)")
_CONTENT = re.compile(
    rf"\s*(?:(?:export )?(?P<name>[A-Z_][A-Z\d_]*)=(?=[^=]))?(?P<rest>(?:{_COLOUR}[^\x1b\r]++)*)"
)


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
        names = (re.sub(rf'{_COLOUR}|["\r]', "", name) for name in header.group(1, 3))
        at, end = header.end(), following.start() if following else len(text)
        is_secret_diff, graph = any(map(is_secret_file, names)), header["graph"]
        while is_secret_diff and at < end and text.startswith(graph, at):
            if not (line := _DIFF_LINE.match(text, at + len(graph), end)):
                break
            if not line[0].startswith("\\"):
                yield line.span(1)
            at = line.end()
    is_secret = cache(is_secret_file)
    for line in _GREP_LINE.finditer(f"\n{text}"):
        # Any of the first signs may end the path, as in `HEAD:my-2-app/.env-3-NAME=value`.
        for sign in islice(_AFTER_A_PATH.finditer(text, line.start(), line.end(1) + 1), 4):
            path = text[line.start() : sign.start()].rpartition(":")[2]
            if re.search("[./]", path) and is_secret(path):
                yield sign.end(), line.end() - 1
                break
