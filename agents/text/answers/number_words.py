"""Turns English numbers such as "two hundred and five" into digits."""

import re

_BELOW_TWENTY = """zero one two three four five six seven eight nine ten eleven twelve thirteen
    fourteen fifteen sixteen seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_VALUES = {word: value for value, word in enumerate(_BELOW_TWENTY.split())}
_VALUES |= {word: 10 * value for value, word in enumerate(_TENS.split(), 2)}

_ONE_TO_NINE = "|".join(_BELOW_TWENTY.split()[1:10])
_BELOW_HUNDRED = (
    rf"(?:(?:{'|'.join(_TENS.split())})(?:[- ](?:{_ONE_TO_NINE})\b)?"
    rf"|{'|'.join(_BELOW_TWENTY.split())})\b"
)
_BELOW_THOUSAND = rf"{_BELOW_HUNDRED}(?: hundred(?:(?: and)? {_BELOW_HUNDRED})?)?"
_NUMBER = re.compile(
    rf"\b{_BELOW_THOUSAND}(?: thousand(?:(?: and|,)? {_BELOW_THOUSAND})?)?\b", re.IGNORECASE
)


def with_digits(text: str) -> str:
    return _NUMBER.sub(lambda words: str(_value_of(words[0])), text)


def _value_of(words: str) -> int:
    thousands = rest = 0
    for word in re.findall(r"\w+", words.lower()):
        if word == "thousand":
            thousands, rest = rest * 1000, 0
        elif word == "hundred":
            rest *= 100
        else:
            rest += _VALUES.get(word, 0)
    return thousands + rest
