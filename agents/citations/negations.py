"""What the negations around a quote mean for it.

Code cannot parse every language. So a quote is denied only where a negation plainly governs it,
and one that is merely nearby brings the whole sentence, for a reader to judge.
"""

import regex

_REACH = 600  # Of a sentence, on each side of the quote.
_LIST_REACH = 3_000

_NOT = r"\b(?:not|never|nicht|nie|niemals|niet|pas|jamais)\b(?!-)|ない|ません|않|못"
_PLAIN = (
    rf"(?<!\b(?:or|if) )(?:{_NOT})|n't|[不没][是有能会得要可]?|未(?!来)|[并绝]非"
    r"|\b(?:cannot|neither|nor|nobody|nothing|none of|without|kein(?:e[mnrs]?)?|ohne|ne|aucune?"
    r"|sans|nunca|ningún|non|senza|não|geen|не|нет|никогда)\b(?!-)"
    r"|\bno(?=\s+(?-i:\p{Ll}))"  # Not that of "No 4471".
    r"|(?<![\w!#.?)'])!\(?(?=\w)"  # That of code.
)
_PLAIN_NEGATION = regex.compile(_PLAIN, regex.I)
_POSSIBLE_NEGATION = regex.compile(
    rf"{_PLAIN}|\b(?:not|no|sin|mai|untrue|false that)\b|非", regex.I
)
_PORTUGUESE = regex.compile(r"[ãõ]|\b(?:é|em|uma?|da|na|ao|os|foi)\b")  # Its "no" is "in the".

_ASIDE = r"(?:,[^,]{1,100},|\([^()]{1,100}\)|-\s[^,]{1,100}?\s-)"
_SAME_CLAUSE = r"(?:(?!\b(?:and|but|because|so|while|although)\b)[^,;:])*"
_BEFORE = regex.compile(
    rf"(?<=(?:{_PLAIN})[*_\s]*(?:(?:{_ASIDE}|:)[*_'\s]*)?"
    rf"|(?:(?:not|n't) (?:true|the case)|untrue|false)\s+that\b{_SAME_CLAUSE})",
    regex.I,
)
_AFTER = regex.compile(
    rf"(?:(?<=\b(?:is|are|was|were|do|does|did|may|must|shall|will|can|\w+ould))\s*{_ASIDE})?"
    rf"[*_\s]*+(?:{_NOT})(?! only| \w+ than)",
    regex.I,
)
_DENYING_LEAD_IN = regex.compile(
    rf"(?!.*\b(?:if|when|unless)\b).*(?:{_PLAIN})(?: \w+ed(?: to)?| \w+ the following)?:", regex.I
)

_ABBREVIATION = r"\b(?:\p{Lu}|\p{L}\.\p{L}|Mrs?|Ms|Dr|Prof|St|Inc|Ltd|vs)"
# The end of a line is that of a sentence too, except in wrapped prose.
_SENTENCE_END = regex.compile(
    rf"""(?:(?<!{_ABBREVIATION})\.|(?<=\S)[!?])(?=\W{{0,5}}(?:\s|\Z)|\p{{Lo}})
    | (?<=[:;{{}}])\n | \n(?![ \t]*+\p{{Ll}}) | \n(?=[ \t]*+[\w.-]++[ ]?[=(])
    """,
    regex.VERBOSE,
)
_BULLET = regex.compile(r"\s*(?:[-*+•]|\w{1,2}[.)]|\(\w{1,3}\))\s")


def is_denied(text: str, start: int, end: int) -> bool:
    """Whether `text[start:end]` says the opposite of the text. A whole line never does."""
    head, tail = text[max(start - _REACH, 0) : start], text[end : end + _REACH]
    line_start, line_end = head.rpartition("\n")[2], tail.partition("\n")[0]
    if not (line_start + line_end).strip(" \t'.,;"):
        return False
    before, after = _rest_of_sentence(text, start, end)
    if _PORTUGUESE.search(head + text[start:end] + tail):
        before = regex.sub(r"(?i)\bno\b", "", before)
    lead_in = _lead_in(text, start) if _BULLET.match(line_start) else ""
    return bool(
        _BEFORE.match(before + text[start], len(before))
        or _AFTER.match(text, end, end + len(after))
        or _DENYING_LEAD_IN.fullmatch(lead_in)
    )


def hides_a_negation(text: str, start: int, end: int) -> bool:
    """An ellipsis may skip a stretch, but no negation of a sentence that it cuts into."""
    rest, *later = _SENTENCE_END.split(text[start:end])
    is_next_denied = later and _BEFORE.match(later[-1] + text[end], len(later[-1]))
    return bool(_PLAIN_NEGATION.search(rest if later else rest + text[end]) or is_next_denied)


def negated_sentence(text: str, start: int, end: int, quote: str) -> str:
    """The whole sentence with any lead-in, if that has more negations than the quote."""
    before, after = _rest_of_sentence(text, start, end)
    lead_in = _lead_in(text, start - len(before))
    sentence = " ".join(f"{lead_in} {before}{text[start:end]}{after}".split())
    more = len(_POSSIBLE_NEGATION.findall(sentence)) > len(_POSSIBLE_NEGATION.findall(quote))
    return sentence if more else ""


def _rest_of_sentence(text: str, start: int, end: int) -> tuple[str, str]:
    first = max(start - _REACH, 0)
    ends = list(_SENTENCE_END.finditer(text, first, end + _REACH))
    first = max((each.end() for each in ends if each.end() <= start), default=first)
    last = next((each.start() for each in ends if each.start() >= end - 1), end + _REACH)
    return text[first:start], text[end:last]


def _lead_in(text: str, at: int) -> str:
    """The line that introduces the list in which this place is, such as "Do not:"."""
    *above, own = text[max(at - _LIST_REACH, 0) : at].split("\n")
    own += text[at : at + _REACH].partition("\n")[0]
    for line in reversed([each for each in above if each.strip()]):
        words = regex.sub(r"[*_]", "", line).strip("# \t")
        has_a_colon, is_outer = words.endswith(":"), _depth(line) < _depth(own)
        if _BULLET.match(own):
            if is_outer and (has_a_colon or not _BULLET.match(line)):
                return words
        elif has_a_colon:
            return words if words[0].isupper() else ""  # `if not x:` is code.
        elif words.endswith(".") or (_BULLET.match(line) and not is_outer):
            break
    return ""


def _depth(line: str) -> int:
    return len(line) - len(line.lstrip()) + bool(_BULLET.match(line))
