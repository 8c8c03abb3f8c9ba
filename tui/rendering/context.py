"""The rows of the context panel: what the next message carries, and the session's variables."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple

from pydantic import JsonValue
from rich.segment import Segment
from rich.text import Text

from ponder.agents.config.kept_facts import KeptFact
from ponder.agents.runtime.turn_record import TurnRecord
from ponder.agents.runtime.variables import (
    COMPACTED,
    SUMMARISED,
    SUMMARY,
    SYSTEM_MESSAGE,
    Context,
    Edit,
    as_text,
)
from ponder.agents.text.clean import one_line
from ponder.agents.text.format import cost_text, count_text
from ponder.tui.rendering.styles import (
    BOLD,
    Line,
    Styles,
    at_both_ends,
    indent,
    line_of,
    meter,
    plain,
    wrap,
)
from ponder.tui.rendering.variables import render_variables

if TYPE_CHECKING:
    from ponder.agents.sessions.preview import Preview
    from ponder.agents.sessions.request_items import Item

TOTAL, FOLD = "total", "fold"
"""The keys of two rows."""
_MOST_OF_A_KIND = 4
_NEARLY_FULL = 0.7
_VARIABLE_OF = {"system": SYSTEM_MESSAGE, "summary": SUMMARY}


class Row(NamedTuple):
    key: object
    """What the cursor stays on while rows come and go. It skips a row that has none."""
    lines: list[Line]
    item: "Item | None" = None
    entry: Edit | KeptFact | None = None
    """What can be edited there. A belief or variable is an edit that would change nothing."""

    @property
    def file(self) -> "Item | None":
        return self.item if self.item and self.item.kind == "file" else None


class ContextView(NamedTuple):
    context: Context
    kept: Sequence[KeptFact]
    turn: TurnRecord | None
    """The one whose changes are marked."""
    state_variables: Sequence[str]
    preview: "Preview | None"
    room: int
    """The rows that the reasoning panel can spare. The variables fold if they would take more."""
    styles: Styles


class ContextRows:
    def __init__(self, view: ContextView, width: int, in_full: bool, lists_all: bool) -> None:
        """Values are cut unless `in_full`, and long lists unless it `lists_all`."""
        self._view, self._styles, self._width = view, view.styles, width
        self._in_full, self._lists_all = in_full, lists_all

    def rows(self, unfolded: bool) -> list[Row]:
        view, variables = self._view, self._view.context.variables
        states = [as_text(variables[name]) for name in view.state_variables if name in variables]
        is_new = view.turn and not set(view.state_variables).isdisjoint(view.turn.changed)
        state = Text.assemble(
            ("• " if is_new else "  ", self._styles.warning),
            ("state ", self._styles.muted),
            plain(", ".join(states), self._styles.accent + BOLD),
        )
        rows = [Row(None, [at_both_ends(state, Text(), self._width)])] * bool(states)
        rows += self._carried()
        rows += self._totals(view.preview) if view.preview else []
        own = {name: value for name, value in variables.items() if name not in view.state_variables}
        listed = self._edits(
            "variables", {k: v for k, v in own.items() if not self._is_quiet(k, v)}
        )
        has_news = any(
            self._has_changed(row.entry) for row in listed if isinstance(row.entry, Edit)
        )
        if not self._lists_all and sum(len(row.lines) for row in [*rows, *listed]) >= view.room:
            listed = []
        if unfolded:
            listed = self._edits("variables", own)
        folded = len(own) - len(listed)
        heading = Text(f"{'▸' if folded else '▾'} variables", self._styles.muted)
        heading.append(f" +{folded}" * bool(folded))
        heading.append(" •" * (has_news and not listed), self._styles.warning)
        return [*rows, Row(FOLD, [line_of(heading, self._width)]), *listed] if own else rows

    def _carried(self) -> Iterator[Row]:
        view = self._view
        items = view.preview.items if view.preview else []
        yield from (self._item(each) for each in items if each.kind == "system")
        kept = [self._entry(each) for each in sorted(view.kept, key=lambda each: bool(each.folder))]
        beliefs = self._edits("beliefs", view.context.beliefs)
        for name, facts in (("kept facts", kept), ("beliefs", beliefs)):
            tokens = "".join(count_text(each.tokens) for each in items if each.name == name)
            yield from [Row(None, [self._line(name, tokens)]), *self._few(facts)] if facts else ()
        for kind in ("summary", "history", "file", "folder", "tools", "message"):
            yield from self._few([self._item(each) for each in items if each.kind == kind])

    def _item(self, item: "Item") -> Row:
        tokens = count_text(item.tokens) if item.tokens else ""
        entry = None
        if name := _VARIABLE_OF.get(item.kind):
            entry = Edit(
                target="variables", key=name, value=self._view.context.variables.get(name, "")
            )
        line = self._line(
            item.name, tokens, item.note, is_the_users=item.kind in ("file", "folder")
        )
        return Row((item.kind, item.name), [line], item, entry)

    def _line(self, name: str, figure: str, note: str = "", is_the_users: bool = False) -> Line:
        styles = self._styles
        left = plain(
            f"  {one_line(name)}", styles.accent if is_the_users and figure else styles.text
        )
        if not is_the_users:
            left.append(note and f" · {note}", styles.muted)
        words = filter(None, [Text(note * is_the_users, styles.warning), Text(figure, styles.text)])
        return at_both_ends(left, Text(" ").join(words), self._width)

    def _totals(self, preview: "Preview") -> Iterator[Row]:
        styles, width, window = self._styles, self._width, preview.window
        count = count_text(preview.tokens) + (f" of {count_text(window)}" if window else "")
        total = Text(f"{count} tokens", styles.strong)
        fill, cells = min(preview.tokens / (window or 1), 1), max(width - total.cell_len - 3, 0)
        bar = meter(
            fill if window else 0,
            cells,
            styles.warning if fill > _NEARLY_FULL else styles.primary,
            styles,
        )
        lines = [at_both_ends(Text.assemble("  ", bar if cells > 3 else ""), total, width)]
        for number, (model, usd) in enumerate(preview.receivers):
            style = styles.muted if number else styles.text
            who = plain(f"  {'maybe' if number else 'to'} {one_line(model.label)}", style)
            lines.append(at_both_ends(who, Text(about(usd), style), width))
        if preview.most_usd:
            lines.append(self._line("in all, up to", about(preview.most_usd)))
        for warning in preview.warnings:
            lines += indent(
                wrap(plain(warning, styles.muted), width - 2), Segment("! ", styles.warning)
            )
        yield Row(TOTAL, lines)

    def _edits(
        self, target: Literal["variables", "beliefs"], values: Mapping[str, JsonValue]
    ) -> list[Row]:
        edits = (Edit.model_construct(target=target, key=k, value=v) for k, v in values.items())
        return list(map(self._entry, edits))

    def _entry(self, entry: Edit | KeptFact) -> Row:
        group = entry.target if isinstance(entry, Edit) else entry.folder
        name = " " * (group != "variables") + entry.key
        name += " (here)" if isinstance(entry, KeptFact) and entry.folder else ""
        changed = [name] if isinstance(entry, Edit) and self._has_changed(entry) else []
        lines = render_variables(
            {name: entry.value}, changed, self._width, self._styles, full=self._in_full
        )
        return Row((group, entry.key), lines, entry=entry)

    def _has_changed(self, entry: Edit) -> bool:
        if (turn := self._view.turn) is None:
            return False
        if any((each.target, each.key) == (entry.target, entry.key) for each in turn.edits):
            return True
        is_a_belief = entry.target == "beliefs"
        return (
            turn.initial.beliefs.get(entry.key) != entry.value
            if is_a_belief
            else entry.key in turn.changed
        )

    def _is_quiet(self, name: str, value: JsonValue) -> bool:
        """Whether it is unset, or repeats the chat or a row above."""
        turn = self._view.turn
        if name in (SYSTEM_MESSAGE, SUMMARY, SUMMARISED, COMPACTED) and self._view.preview:
            return True
        if turn is None or any(edit.key == name for edit in turn.edits):
            return False
        said = [
            turn.prompt,
            *(text for step in turn.steps.values() for text in (step.text, step.note)),
        ]
        return (
            not value
            or name.endswith("_chat_history")
            or (not isinstance(value, int) and as_text(value) in said)
        )

    def _few(self, rows: list[Row]) -> list[Row]:
        """So that the totals stay in view. The heaviest come first."""
        if self._lists_all or len(rows) <= _MOST_OF_A_KIND:
            return rows
        rows = sorted(rows, key=lambda row: -row.item.tokens if row.item else 0)
        shown, rest = rows[: _MOST_OF_A_KIND - 1], rows[_MOST_OF_A_KIND - 1 :]
        tokens = sum(row.item.tokens for row in rest if row.item)
        return [
            *shown,
            Row(None, [self._line(f"and {len(rest)} more", count_text(tokens) * bool(tokens))]),
        ]


def about(usd: float | None) -> str:
    return "no price" if usd is None else cost_text(usd).replace("$", "~$").replace("<~", "<")
