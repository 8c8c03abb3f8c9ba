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
        rows = [*self._state(), *self._carried(), *self._totals()]
        spare = self._view.room - sum(len(row.lines) for row in rows)
        return [*rows, *self._variables(unfolded, spare)]

    def _state(self) -> Iterator[Row]:
        view, styles, variables = self._view, self._styles, self._view.context.variables
        if states := [as_text(variables[n]) for n in view.state_variables if n in variables]:
            is_new = view.turn and not set(view.state_variables).isdisjoint(view.turn.changed)
            text = Text.assemble(
                ("• " if is_new else "  ", styles.warning),
                ("state ", styles.muted),
                plain(", ".join(states), styles.accent + BOLD),
            )
            yield Row(None, [at_both_ends(text, Text(), self._width)])

    def _variables(self, unfolded: bool, spare_rows: int) -> list[Row]:
        view = self._view
        own = {k: v for k, v in view.context.variables.items() if k not in view.state_variables}
        if not own:
            return []
        shown = {k: v for k, v in own.items() if unfolded or not self._is_quiet(k, v)}
        rows, mark = self._edits("variables", shown), ""
        if not (unfolded or self._lists_all) and sum(len(row.lines) for row in rows) >= spare_rows:
            mark = " •" if any(self._has_changed(row.entry) for row in rows) else ""
            rows = []
        folded = len(own) - len(rows)
        name = f"▸ variables +{folded}" if folded else "▾ variables"
        heading = Text.assemble((name, self._styles.muted), (mark, self._styles.warning))
        # The rule ends the list of what is sent.
        heading.append(" " + "─" * (self._width - heading.cell_len - 1), self._styles.muted)
        return [Row(FOLD, [line_of(heading, self._width)]), *rows]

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
        style = styles.accent if is_the_users and figure else styles.text
        left, right = plain(f"  {one_line(name)}", style), Text(figure, styles.text)
        if note and is_the_users:  # At the right end, where a long name cannot push it out.
            right = Text.assemble((note, styles.warning), figure and " ", right)
        elif note:
            left.append(f" · {note}", styles.muted)
        return at_both_ends(left, right, self._width)

    def _totals(self) -> Iterator[Row]:
        if (preview := self._view.preview) is None:
            return
        styles, width, window = self._styles, self._width, preview.window
        count = count_text(preview.tokens) + (f" of {count_text(window)}" if window else "")
        total = Text(f"{count} tokens", styles.strong)
        fill, cells = min(preview.tokens / window, 1) if window else 0, width - total.cell_len - 3
        tone = styles.warning if fill > _NEARLY_FULL else styles.primary
        bar = meter(fill, cells, tone, styles) if cells > 3 else ""
        lines = [at_both_ends(Text.assemble("  ", bar), total, width), *self._receivers(preview)]
        if preview.most_usd:
            lines.append(self._line("in all, up to", about(preview.most_usd)))
        for warning in preview.warnings:
            lines += indent(
                wrap(plain(warning, styles.muted), width - 2), Segment("! ", styles.warning)
            )
        yield Row(TOTAL, lines)

    def _receivers(self, preview: "Preview") -> Iterator[Line]:
        (first, usd), *others = preview.receivers
        muted = self._styles.muted
        name, price = f"to {first.label}", about(usd)
        if len(f"  {name} {price}") > self._width:
            yield self._line(name, "")
            name = ""
        yield self._line(name, price)
        for model, usd in others:
            name, price = one_line(model.label), about(usd)
            who = f"  maybe {name}"
            if len(f"{who} {price}") > self._width:  # The name says more than the price.
                who, price = f"  or {name}", ""
            yield at_both_ends(plain(who, muted), Text(price, muted), self._width)

    def _edits(
        self, target: Literal["variables", "beliefs"], values: Mapping[str, JsonValue]
    ) -> list[Row]:
        edits = (Edit.model_construct(target=target, key=k, value=v) for k, v in values.items())
        return list(map(self._entry, edits))

    def _entry(self, entry: Edit | KeptFact) -> Row:
        group = entry.target if isinstance(entry, Edit) else entry.folder
        name = " " * (group != "variables") + entry.key
        name += " (here)" if isinstance(entry, KeptFact) and entry.folder else ""
        changed = [name] if self._has_changed(entry) else []
        lines = render_variables(
            {name: entry.value}, changed, self._width, self._styles, full=self._in_full
        )
        return Row((group, entry.key), lines, entry=entry)

    def _has_changed(self, entry: Edit | KeptFact | None) -> bool:
        if (turn := self._view.turn) is None or not isinstance(entry, Edit):
            return False
        if any((each.target, each.key) == (entry.target, entry.key) for each in turn.edits):
            return True
        if entry.target == "beliefs":
            return turn.initial.beliefs.get(entry.key) != entry.value
        return entry.key in turn.changed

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
        more = self._line(f"and {len(rest)} more", count_text(tokens) if tokens else "")
        return [*shown, Row(None, [more])]


def about(usd: float | None) -> str:
    return "no price" if usd is None else cost_text(usd).replace("$", "~$").replace("<~", "<")
