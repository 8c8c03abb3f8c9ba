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
from ponder.agents.material.secret_spans import Span, secret_spans
from ponder.agents.text.api_keys import could_be_secret, held_keys, key_mask, key_masks_in
from ponder.agents.text.format import listed

_MASK = re.compile(r"\[secret:[\w-]+-[0-9a-f]{6}\]")
_MOST_SOUGHT = 100
"""Of the secrets found in one text, so many are also masked wherever else they stand in it."""


class _Masked(NamedTuple):
    start: int
    end: int
    mask: str


def masked(text: str) -> str:
    """A known key becomes `[key:NAME]`, and any other secret such as `[secret:password-3fa2c1]`."""
    return _with_masks(text, _masks_for(text))


def masked_document(document: Document) -> Document:
    if not (masks := _masks_for(document.text)):
        return document
    places = [each.start for each in masks]
    shifts = list(accumulate((len(m.mask) - (m.end - m.start) for m in masks), initial=0))
    page_starts = tuple(at + shifts[bisect_left(places, at)] for at in document.page_starts)
    return replace(document, text=_with_masks(document.text, masks), page_starts=page_starts)


def masks_in(text: str) -> list[str]:
    return [*key_masks_in(text), *dict.fromkeys(_MASK.findall(text))]


def masking_notices(text: str, where: str) -> list[str]:
    """What the user is told of a text that has passed the filter."""
    names = (re.sub(r"^\[\w+:|(-[0-9a-f]{6})?\]$", "", mask) for mask in masks_in(text))
    shown = listed(list(dict.fromkeys(names)))
    return [f"Masked in {where}: {shown}."] if shown else []


def restored(text: str, original: str) -> str:
    """The new text of a file, with the secrets that its `original` text has behind these masks.

    Raises `BadInput` for any other mask, which would damage the file.
    """
    if not (masks := masks_in(text)):
        return text
    secrets = {each.mask: original[each.start : each.end] for each in _masks_for(original)}
    for mask in masks:
        if (mask in secrets) == (mask in original):
            raise BadInput(f"{mask} stands for a secret that did not come from that file.")
        text = text.replace(mask, secrets.get(mask, mask))
    return text


def _masks_for(text: str) -> list[_Masked]:
    """In order, and none overlapping."""
    keys, spans = held_keys(), list(secret_spans(text))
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
