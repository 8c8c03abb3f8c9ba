"""The words of a text in any script."""

import unicodedata

import regex

from ponder.agents.text.answers.number_words import with_digits

# These put no space between words, or join endings to them, so each character counts as a word.
_SPACELESS = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー"
_WORD = regex.compile(
    rf"(?V1)(?:(?<![\w)])-)?\d+(?:\.\d+)?|[{_SPACELESS}]\p{{M}}*"
    rf"|[[\p{{L}}\p{{M}}\p{{N}}]--[{_SPACELESS}\d]]+"
    r"|[<>=≤≥≠+#♯♭]|(?<=\b\p{Lu}{1,2})[-*](?!\w)"  # The signs of "C#" and "B-" tell them apart.
)
# The marks of other scripts stay, because they are letters there: दाल is not दिल.
_ACCENTS = regex.compile(
    r"(?V1)(?<=[\p{Latin}\p{Greek}\p{Arabic}\p{Hebrew}])\p{Mn}+|(?<=[еЕ])\u0308|\p{Cf}"
)
_DOTTED = regex.compile(r"\b\p{L}(?:\.\p{L})+\b")
_SMALL_WORDS = """a an the of in on at to for from by with as and or is are was were be been it its
    this that s has have had he she they his her their which who there so thus therefore"""
SMALL_WORDS = frozenset(_SMALL_WORDS.split())


def words_of(text: str) -> list[str]:
    """Without case, accents or punctuation, and with numbers as digits."""
    text = _ACCENTS.sub("", unicodedata.normalize("NFKD", text))
    text = unicodedata.normalize("NFC", text).replace("−", "-").replace("&", " and ")
    text = _DOTTED.sub(lambda letters: letters[0].replace(".", ""), text)
    text = regex.sub(r"(?<=\d),(?=\d{3}(?!\d))|(?<=\d)(?:st|nd|rd|th)\b", "", text)
    return [word.casefold() for word in _WORD.findall(with_digits(text))]


def new_words(text: str, question: str) -> set[str]:
    """What a text says that its question did not."""
    return set(words_of(text)) - set(words_of(question)) - SMALL_WORDS


def is_same_text(one: str, other: str) -> bool:
    """Whether they have the same words, but for a leading article."""
    if not words_of(other) or regex.match(r"\[\s*\[", other):  # Then it is the brackets that count.
        one, other = (regex.sub(r"""[\s,"']|(?<=.)\.\Z""", "", each) for each in (one, other))
        return one == other
    first, second = (words_of(regex.sub(r"(?i)\A(?:the|an?) ", "", each)) for each in (one, other))
    return first == second
