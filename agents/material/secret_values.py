"""Finds secrets by their look, and by the name that they are assigned to: `DB_PASSWORD=hunter22`.

The more a name says, the less its value has to: under `password` nearly anything is a secret, and
under `MAILGUN` only what looks random. In quotes or in a shell a value is data. Elsewhere it may be
code. detect-secrets' own rule takes any string, and so flags much ordinary code.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple


class Span(NamedTuple):
    start: int
    end: int
    name: str
    """What it is, such as the variable that it is assigned to."""


# Assignments

_JUDGED = 100  # So much of a value tells what it is, which keeps the time linear.
_BARE = r"""(?:(?!</)[^\s"'`\\])"""
_VALUE = rf"""[ \t]{{0,30}}+
    (?= [bru@]? (?P<quote>\\{{0,7}}["'`])
        (?P<quoted>(?:(?!(?P=quote))(?:\\.|[^\\\n])){{6,5000}}) (?P=quote)(?!\w)
      | (?P<bare>{_BARE}{{6,{_JUDGED}}}))"""
_ASSIGNMENT = re.compile(
    r"""(?=[bckpst])(?:pass|pwd|secret|token|key|salt|bearer|basic|credential|contrase)
    [\w-]{0,40}+ (?P<sign>
      \\*["']?(?:\[\d*)?\]?(?:\*\*)? (?::\ ?&?\w+(?=\ =))?  # with any type
        [ \t]{0,30}+ (?::[=-]|=>|[!=]==?|[:=]) (?:\*\*(?=\ ))?
      | >(?=[^<\n]{0,200}</)  # in XML
      | ["']?,?[\s+-]{1,60}+["']?value["']?[:=]  # in Kubernetes
      | (?P<loose>(?:["'],\ ?|\()(?=["'])|\ )  # in a call, a header or a flag
    )"""
    + _VALUE,
    re.IGNORECASE | re.VERBOSE,
)
_IN_A_SHELL = re.compile(r"""[A-Z](?<![^\s"':+-].)[A-Z\d_]++(?P<sign>=)(?![\s=])""" + _VALUE, re.X)
_REST_OF_A_VALUE = re.compile(f"{_BARE}*")
_NAME_BACKWARDS = re.compile(r"(?:(?![nrt]\\)[\w-])*")  # In JSON, a line may start after `\n`.

# What their names say

_PASSWORD = r"pass(?:word|wd|phrase)|pwd|secret|contrase[nñ]a|(?:api|secret)[_-]?key"
_NAMES_A_PASSWORD = re.compile(rf"(?:{_PASSWORD}|(?:\A|[_-]|db)pass)[_\d]*\Z", re.IGNORECASE)
_HINTS_AT_A_PASSWORD = re.compile(
    rf"(?:{_PASSWORD}|_pass_|(?:access|auth|master|priv|private|signing|encryption|account|client"
    r"|service|license|app|db|database)[_-]?key)(?!.*(?:name|id|file|path|type|hasher)\Z)",
    re.IGNORECASE,
)
_NAMES_A_TOKEN = re.compile(r"(?:token|bearer|basic)\Z", re.IGNORECASE)
_HINTS_AT_A_TOKEN = re.compile(r"token|salt|credential|.key", re.IGNORECASE)

# Values that are no secrets

_STANDS_FOR_A_VALUE = re.compile(
    r"""\$(?:[A-Z_][A-Z\d_]*|[A-Za-z_.:]+) | \$\([\w-]+(?:\ .*|\))? | \$\{.* | %+\w+%.*  # shell
    | %s | %\(\w+\)s | <.*> | \{[{%].* | .*\{[\w\ .:|!$\[\]-]*\}.*  # template
    | \+[\w.]+\+ | [),;]?\s.*  # code between two strings
    | \W+ | \[(?:secret|key):.*  # masked already
    """,
    re.VERBOSE,
)
_PLACE = re.compile(r"[\w+]+://.*|[~.]*/(?:[A-Za-z._-]+(?:/[\w.:$-]*)*|\w+\.\w+)|[A-Z]:\\.*")
_CALL = re.compile(
    r"[$@&*!]?(?:[A-Za-z_][\w.:>?$-]{2,}|[a-z_]+)[(\[<{][^!@#%^]*|[(\[{<].*|0x[\da-f]{,16}"
)
_NUMBER_OF_A_TYPE = re.compile(r"(int|bytes|base|float|sha|utf)\d+", re.IGNORECASE)
_NAME_IN_CODE = re.compile(
    r"""[$@&*!]*[A-Za-z_]+[!?]?  # a word
    | (?!.*\d\d\Z|[A-Z].*\d\d) [$@&*!]*(?:[A-Za-z_]\w{0,30}(?:\??\.|->|::))+[A-Za-z_]\w{0,30}!?
    | [a-z]+\d?(?:[_-][a-z]+\d?)+ | [A-Z\d]*_[A-Z\d_]+  # in parts
    | \w+(?i:password|secret|token|key)(?:[A-Z][a-z]+)? | (?![A-Z])\w*(?i:password|secret|key)\d""",
    re.VERBOSE,
)
_SENTENCE = re.compile(r"[A-Z]\w*,? (?:\d+\+? )?[a-z].*|(?=.* ).*(?i:pass|secret|key|[^ -~]).*")

# How secrets look

_UNLIKE_A_WORD = re.compile(
    r"(?=.*[A-Za-z]).*[\d!#$%^&*+@].*|[a-z]{16,}|(?!.*(?:pass|secret|key))[a-z]+(?:[ -][a-z]+){3,}"
)
_TOKEN = re.compile(r"(?=.*[A-Za-z]\d)(?=.*[^\W_]{8})\S{16,}")

_RUN = re.compile(r"[A-Za-z\d!@#$%^&*()+]{12,}")
_PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+|\d+|.")
_HEX = re.compile(r"(?=.*\d)(?=.*[a-f])[\da-f-]{16,}", re.IGNORECASE)
_LETTERS_AND_DIGITS = re.compile(r"[^\W_]{12,}")

_WORD_OF_A_FILE = re.compile(
    r"""(?<![^\s"'`=:,;<>])(?<!\[secret:)(?<!\[key:)[^\s"'`=:,;<>]{8,}+
    (?:=+(?![^\s"']) | (?!["']?\ ?[:=]))  # but no name""",
    re.VERBOSE,
)
_SETTING = re.compile(r"[a-z\d]*+[./_@ -][a-z\d./_@ -]*|[A-Z\d]*_[A-Z\d_]+")


def secret_values(text: str, is_a_secret_file: bool) -> Iterator[Span]:
    for pattern in (_ASSIGNMENT, _IN_A_SHELL):
        done = 0
        for match in pattern.finditer(text):
            for span in _secrets_after(match, is_a_secret_file) if match.start() >= done else ():
                done = span.end
                yield span
    for word in _WORD_OF_A_FILE.finditer(text) if is_a_secret_file else ():
        if _is_odd_for_a_setting(word[0][:_JUDGED]):
            yield Span(*word.span(), "value")


def could_be_a_password(value: str) -> bool:
    """Not a plain word, and nothing that stands for a password, such as `$PASSWORD`."""
    is_odd = _UNLIKE_A_WORD.fullmatch(value) or _is_choppy(value, is_suspect=True)
    return bool(is_odd) and not stands_for_a_value(value)


def stands_for_a_value(value: str) -> bool:
    return bool(_STANDS_FOR_A_VALUE.fullmatch(value))


def _secrets_after(match: re.Match[str], is_a_secret_file: bool) -> Iterator[Span]:
    text, name_end = match.string, match.start("sign")
    before = text[max(name_end - 80, 0) : name_end][::-1]
    name = _NAME_BACKWARDS.findall(before)[0][::-1]
    sign_before = before[len(name) : len(name) + 1]
    start, end = match.span("quoted" if match["quote"] else "bare")
    # With a comma after it, `NAME=value` is an argument of a call.
    is_in_a_shell = name.isupper() and text[name_end : match.end()] == "=" and text[end - 1] != ","
    value = text[start:end] if match["quote"] else _cut(text[start:end], sign_before, is_in_a_shell)
    head, is_a_setting = value[:_JUDGED], is_in_a_shell or is_a_secret_file
    if len(value) < 6 or f"{sign_before}{name}" in ("[secret", "[key") or stands_for_a_value(value):
        return
    if _PLACE.fullmatch(head) or (" " in head and match.re is _IN_A_SHELL):
        for word in _LETTERS_AND_DIGITS.finditer(value) if is_in_a_shell else ():
            if _looks_random(word[0]):
                yield Span(start + word.start(), start + word.end(), name)
    elif not _is_code_or_prose(match, name, head, is_a_setting) and (
        _is_secret(name, head, is_a_setting) or (is_a_secret_file and _is_odd_for_a_setting(head))
    ):
        if not match["quote"] and end - start == _JUDGED:
            value = _cut(_REST_OF_A_VALUE.findall(text, start, start + 5000)[0], sign_before, True)
        yield Span(start, start + len(value), name)


def _is_code_or_prose(match: re.Match[str], name: str, value: str, is_a_setting: bool) -> bool:
    is_loose = match.groupdict().get("loose")
    is_data = is_a_setting or (name.startswith("--") and _NAMES_A_PASSWORD.search(name))
    if not match["quote"] and _CALL.fullmatch(value):
        return not ((is_data or re.search("[!@#%^&]", value)) and _looks_random(value))
    if is_data:
        return False
    if is_loose and (name.lower() == "pass" or not (match["quote"] or _NAMES_A_TOKEN.search(name))):
        return True
    if match["quote"] and not is_loose:
        return bool(_SENTENCE.fullmatch(value))
    # Kubernetes has names such as `db-auth-v1` for its secrets, but not for passwords.
    is_a_name = _is_a_name(value) and not (
        "-" in value.replace("->", "") and "pass" in name.lower()
    )
    return is_a_name or bool(_SENTENCE.fullmatch(value))


def _cut(value: str, sign_before: str, is_in_a_shell: bool) -> str:
    """A value without quotes, up to the next of a list such as `?a=1&b=2`, or to a closing sign."""
    if sign_before in ("?", "&", ";", ","):
        value = re.split("[&#]" if sign_before in "?&" else sign_before, value)[0]
    return value.rstrip(";," if is_in_a_shell else ";,.:)}]")


def _is_secret(name: str, value: str, is_a_setting: bool) -> bool:
    if _NAMES_A_PASSWORD.search(name):
        # `DB_PASSWORD=swordfish` holds a password, and `DB_PASSWORD=password` shows where one goes.
        is_a_word = is_a_setting and value.isalnum() and value.upper() not in f"{name} PASSWORD"
        return is_a_word or value.isdigit() or could_be_a_password(value)
    if _HINTS_AT_A_PASSWORD.search(name) and _is_odd_for_a_setting(value):
        return not _is_a_name(value)
    if _NAMES_A_TOKEN.search(name) and _TOKEN.fullmatch(value):
        return True
    return bool(is_a_setting or _HINTS_AT_A_TOKEN.search(name)) and _looks_random(value)


def _is_a_name(value: str) -> bool:
    """Of a variable or a type, such as `stage2_out` or `Uint8Array`."""
    is_random = value.isalpha() and _is_choppy(value)
    return bool(_NAME_IN_CODE.fullmatch(_NUMBER_OF_A_TYPE.sub(r"\1", value))) and not is_random


def _is_odd_for_a_setting(value: str) -> bool:
    """`eu-west-1` and `db2.example.com` are settings."""
    return _looks_random(value) or (could_be_a_password(value) and not _SETTING.fullmatch(value))


def _looks_random(value: str) -> bool:
    return bool(_HEX.fullmatch(value)) or any(map(_is_choppy, _RUN.findall(value)))


def _is_choppy(run: str, is_suspect: bool = False) -> bool:
    """Whether it changes between small letters, capitals, digits and signs more than names do."""
    mean_piece = len(run) / len(_PIECE.findall(run))
    limit = 3.6 if is_suspect or re.search(r"\d[A-Za-z]", run) else 2.4
    return mean_piece < limit and bool(re.fullmatch(r"[^\s._/:-]{8,}", run))
