"""The one filter that material passes on its way to a model, and the way back into its file."""

import hashlib
import platform
import re
import sys
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from ponder.agents.errors import BadInput
from ponder.agents.material.document import Document
from ponder.agents.material.secret_files import is_secret_file
from ponder.agents.material.secret_spans import secret_spans
from ponder.agents.material.secret_values import Span
from ponder.agents.text.api_keys import could_be_secret, held_keys, key_mask, key_masks_in
from ponder.agents.text.format import listed, plural

_MASK = re.compile(r"\[secret:[\w-]+-[0-9a-f]{6}\]")
_LIKE_A_MASK = re.compile(  # A model may garble one.
    r"\[ ?(?i:secret) ?:[^\[\]\n]{1,120}\]?|(?<![\w:])secret:[\w-]{1,120}-[0-9a-f]{6}\b"
    r"|\[ ?(?i:key) ?: ?[A-Z]+_[A-Z\d_]+ ?\\?\]"
)
_MOST_SOUGHT = 100
"""Of the secrets found in one text, so many are also masked wherever else they stand in it."""


class _Masked(NamedTuple):
    start: int
    end: int
    mask: str


def masked(text: str, is_a_secret_file: bool = False) -> str:
    """A known key becomes `[key:NAME]`, and any other secret such as `[secret:password-3fa2c1]`."""
    return _with_masks(text, _masks_for(text, is_a_secret_file))


def masked_document(document: Document) -> Document:
    is_a_secret_file = "://" not in document.source and is_secret_file(document.source)
    if not (masks := _masks_for(document.text, is_a_secret_file)):
        return document
    places = [each.start for each in masks]
    shifts = list(accumulate((len(m.mask) - (m.end - m.start) for m in masks), initial=0))
    page_starts = tuple(at + shifts[bisect_left(places, at)] for at in document.page_starts)
    return replace(document, text=_with_masks(document.text, masks), page_starts=page_starts)


def masks_in(text: str) -> list[str]:
    """With whatever only looks like one."""
    return list(dict.fromkeys([*key_masks_in(text), *_LIKE_A_MASK.findall(text)]))


def masking_notices(text: str, where: str) -> list[str]:
    """What the user is told of a text that has passed the filter."""
    masks = [*key_masks_in(text), *dict.fromkeys(_MASK.findall(text))]
    names = (re.sub(r"^\[\w+:|(-[0-9a-f]{6})?\]$", "", mask) for mask in masks)
    shown = listed(list(dict.fromkeys(names)))
    return [f"Masked {plural(len(masks), 'secret')} in {where}: {shown}."] if masks else []


def restored(text: str, original: str) -> str:
    """The new text of a file, with the secrets that its `original` text has behind these masks.

    Raises `BadInput` for any other mask, which would damage the file.
    """
    if not (masks := masks_in(text)):
        return text
    # The file may have been sent under its own name, or through a pipe.
    found = [*_masks_for(original, True), *_masks_for(original, False)]
    secrets = {each.mask: original[each.start : each.end] for each in found}
    for mask in masks:
        if (mask in secrets) == (mask in original):
            raise BadInput(f"{mask} is garbled, or its secret did not come from that file.")
        text = text.replace(mask, secrets.get(mask, mask))
    return text


def _masks_for(text: str, is_a_secret_file: bool) -> list[_Masked]:
    """In order, and none overlapping."""
    keys, spans = held_keys(), list(secret_spans(text, is_a_secret_file))
    names: dict[str, str] = {}
    for span in spans:
        names.setdefault(text[span.start : span.end], span.name)
    sought = [*keys, *[secret for secret in names if could_be_secret(secret)][:_MOST_SOUGHT]]
    spans += (span for secret in sought for span in _places_of(secret, text))
    joined: list[Span] = []
    for span in sorted(spans):
        if joined and span.start < joined[-1].end:
            joined[-1] = joined[-1]._replace(end=max(span.end, joined[-1].end))
        else:
            joined.append(span)

    def mask(secret: str, name: str) -> str:
        if secret in keys:
            return key_mask(keys[secret])
        label = re.sub(r"\W+", "-", names.get(secret) or name).strip("-") or "value"
        return f"[secret:{label}-{_tag_of(secret)}]"

    return [_Masked(start, end, mask(text[start:end], name)) for start, end, name in joined]


def _places_of(secret: str, text: str) -> Iterator[Span]:
    at = 0
    while (at := text.find(secret, at)) >= 0:
        yield Span(at, at := at + len(secret), "")


def _with_masks(text: str, masks: list[_Masked]) -> str:
    pieces, at = [], 0
    for start, end, mask in masks:
        pieces += [text[at:start], mask]
        at = end
    return "".join([*pieces, text[at:]])


def _tag_of(secret: str) -> str:
    """Tells secrets of one name apart, so that none is put back in another's place."""
    return hashlib.sha256(f"{_salt()} {secret}".encode(errors="replace")).hexdigest()[:6]


@cache
def _salt() -> str:
    """The same at each launch, and unknown to a provider, which could otherwise test guesses."""
    return f"{platform.node()} {Path(sys.base_prefix).stat().st_ino}"
