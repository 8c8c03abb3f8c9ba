"""The ways in which things go wrong: bad input, a broken store, a turn that cannot go on."""

import operator
import traceback
import unicodedata
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from typing import Literal

from pydantic import BaseModel, Field, field_validator

from ponder.agents.text.api_keys import without_keys
from ponder.agents.text.clean import printable


class BadInput(Exception):
    """A flag, file or message that the user has to correct. The text says how."""

    def __str__(self) -> str:
        return _harmless(super().__str__())


class StoreError(Exception):
    """The database cannot be used. Nothing in it has been changed."""


class StoreBusy(StoreError):
    def __init__(self, path: object) -> None:
        super().__init__(f"Another program keeps {path} locked. Try again once it has finished.")


class Overtaken(StoreError):
    """Another ponder has stored a newer version, so trying again cannot help."""


class SessionDeleted(Overtaken):
    def __init__(self) -> None:
        super().__init__("This session has been deleted.")


ProblemKind = Literal["declined", "refused", "too_long", "no_quota"]
"""The model declined the message; its server refused the request; that does not fit its window;
the account cannot use it."""


class Problem(BaseModel, frozen=True, defer_build=True):
    """What went wrong and what to do about it, in the user's words."""

    cause: str
    cure: str = ""
    effects: tuple[str, ...] = ()
    """The places in the journal that a retry must forget."""
    kind: ProblemKind | None = Field(default=None, exclude_if=operator.not_)

    @field_validator("cause", "cure")
    @classmethod
    def _make_harmless(cls, text: str) -> str:
        return _harmless(text)

    def __str__(self) -> str:
        return f"{self.cause} {self.cure}".strip()


class Failure(Exception):
    """Ends the turn, unless a pattern handles it."""

    def __init__(
        self,
        cause: str,
        cure: str = "",
        effects: Iterable[str] = (),
        kind: ProblemKind | None = None,
    ) -> None:
        self.problem = Problem(cause=cause, cure=cure, effects=tuple(effects), kind=kind)
        super().__init__(str(self.problem))

    @staticmethod
    def of(failures: Sequence["Failure"]) -> "Failure":
        """The last of several failures, such that a retry forgets them all."""
        last = failures[-1].problem
        effects = [effect for failure in failures for effect in failure.problem.effects]
        is_declined = isinstance(failures[-1], Declined)
        kind = next(
            (each.problem.kind for each in failures if each.problem.kind == "declined"), last.kind
        )
        return (Declined if is_declined else Failure)(last.cause, last.cure, effects, kind)


class Declined(Failure):
    """The human refused an approval."""


def suggest(wrong: str, choices: Iterable[str]) -> str:
    """A sentence that names the nearest valid choice, or all of them when none is near."""
    choices = list(choices)
    if near := nearest(wrong, choices):
        return f'Did you mean "{near}"?'
    return f"The choices are: {', '.join(choices)}."


def nearest(wrong: str, choices: Iterable[str]) -> str | None:
    """The choice that `wrong` is likely a slip for, or the start of."""
    wrong, folded = wrong.casefold(), {choice.casefold(): choice for choice in choices}
    matches = get_close_matches(wrong, folded, n=1, cutoff=0.66)
    matches += [choice for choice in folded if len(wrong) > 2 and choice.startswith(wrong)]
    return folded[matches[0]] if matches else None


def syntax_hint(rest: str) -> str:
    """What is wrong at the start of `rest`, where a parser's own words would not tell."""
    if rest.startswith("```"):
        return " Remove the lines of ``` around it."
    if rest.startswith(("#", "//", "/*")):
        return " A comment cannot be written like this here."
    if rest.startswith(("}", "]")):
        return " Look for a comma after the last item."
    if not rest[:1].isascii():
        return f" There is a {unicodedata.name(rest[0], 'strange character').lower()} there."
    return ""


def crash_report(error: BaseException) -> str:
    """A traceback that is safe to show and to pass on: it has no local variables and no keys."""
    return _harmless("".join(traceback.format_exception(error))).rstrip()


def place_of(error: BaseException) -> str:
    """The file and line at which it was raised."""
    frames = traceback.extract_tb(error.__traceback__)
    return f"{frames[-1].filename}:{frames[-1].lineno}" if frames else "an unknown place"


def _harmless(text: str) -> str:
    """An error often quotes what caused it, which may be anything."""
    return without_keys(printable(text))
