"""A ladder's tiers as they stand in one turn, each with all the settings that apply to it."""

from dataclasses import dataclass
from typing import Literal

from ponder.agents.models.settings import Model
from ponder.agents.models.weights import identity_of, same_weights
from ponder.agents.patterns.escalation.calibration import Calibration, TierFit
from ponder.agents.patterns.escalation.tiers import LadderTable, Tier
from ponder.agents.runtime.journal import fingerprint, settings_fingerprint
from ponder.agents.runtime.scope import Scope
from ponder.agents.runtime.turn import Turn

Way = Literal["first line", "small", "json", "plain", "agent"]
"""How a tier writes its answer."""

_ORDER_OF_SIGNALS = ("logprobs", "agreement", "verifier", "second_opinion")


@dataclass(frozen=True)
class Rung:
    tier: Tier
    model: Model | None
    """With the effort at which the tier calls it. None for a tier that is an agent."""
    way: Way
    signals: tuple[str, ...]
    """Those that are asked for, beyond what `auto` brings."""
    threshold: int
    verifier: str | None
    settings_hash: str
    """Of what else a calibration depends on. Empty for a model that is asked plainly."""
    calibration: Calibration | None
    is_ranked: bool
    """Whether its answers are to be ranked by confidence, as for `spend` or a new calibration."""

    @property
    def label(self) -> str:
        return self.tier.label

    @property
    def is_auto(self) -> bool:
        return self.way in ("first line", "small")

    @property
    def goes_by_checks(self) -> bool:
        """False where named signals, a calibration or `spend` decide instead."""
        is_weighed = self.signals or self.is_ranked or self.calibrated_stop is not None
        return self.is_auto and not is_weighed

    def scope_in(self, scope: Scope, table: LadderTable) -> Scope:
        scope = scope.with_tools(self.tier.tools, table.max_tool_rounds)
        return scope.with_effort(self.tier.reasoning_effort, fixed=True)

    def told_in(self, scope: Scope, table: LadderTable) -> list[str | None]:
        return [scope.fill(table.system_message), scope.fill(self.tier.system_message)]

    def source(self, method: str | None = None) -> str:
        """Names its evidence for a calibration: by these signals, or else by all that it has."""
        if self.is_auto:  # Its signals differ from answer to answer, and one fit weighs them all.
            method = "sorted" if self.way == "small" else "stated"
        elif method is None:
            order = list(_ORDER_OF_SIGNALS)
            order.insert(len(order) if "logprobs" in self.signals else 0, "stated")
            method = "+".join(each for each in order if each in self.signals)
        who = self.model.model if self.model else self.tier.name
        return f"{who} {method} {self.settings_hash}".strip()

    def fit(self, method: str | None = None) -> TierFit | None:
        return self.calibration.fit_for(self.source(method)) if self.calibration else None

    @property
    def calibrated_stop(self) -> float | None:
        return fit.stop if (fit := self.fit()) else None


def rungs_of(table: LadderTable, turn: Turn) -> list[Rung]:
    tiers = _distinct_tiers(table, turn)
    saved: Calibration | None = turn.team.saved.get(turn.author)
    calibration = saved and saved.for_a_ladder_of(len(tiers))
    return [_rung(tier, tiers[:n], table, turn, calibration) for n, tier in enumerate(tiers)]


def checker_of(table: LadderTable, turn: Turn) -> Rung | None:
    """The model outside the ladder that may give second opinions, as a rung."""
    if not (name := turn.team.checker):
        return None
    tier = Tier(name=name, confidence=["auto"], ask_first=name in table.asks_first())
    return _rung(tier, [], table, turn, None)


def is_same_model(one: Model | None, other: Model | None) -> bool:
    """Whatever their settings."""
    return one is not None and other is not None and same_weights(one, other)


def _rung(
    tier: Tier, below: list[Tier], table: LadderTable, turn: Turn, calibration: Calibration | None
) -> Rung:
    model, chosen = _model_of(tier, turn), tier.confidence or table.confidence
    judges_well = model is None or turn.team.profiles[tier.name].judges_well
    signals = [each for each in chosen if each != "auto"]
    way: Way
    if "auto" in chosen and model and not {"stated", "logprobs"} & set(signals):
        way = "first line" if judges_well else "small"
    else:
        signals += ["stated" if judges_well else "logprobs"] * ("auto" in chosen)
        is_stated = "stated" in signals and "logprobs" not in signals
        way = "agent" if model is None else "json" if is_stated else "plain"

    told = [table.system_message, tier.system_message]
    has_a_twin = any(is_same_model(model, _model_of(each, turn)) for each in below)
    if model is None:
        settings = [settings_fingerprint(turn.team.agent(tier.name)), *told]
    else:
        is_varied = model.reasoning_effort or has_a_twin
        settings = [fingerprint(model.identity) if is_varied else None, *told]
    return Rung(
        tier,
        model,
        way,
        tuple(signals),
        tier.threshold or table.threshold,
        tier.verifier or table.verifier or _nearest_other_model(tier, table, turn),
        fingerprint(settings)[:8] if any(settings) else "",
        calibration,
        table.spend is not None,
    )


def _model_of(tier: Tier, turn: Turn) -> Model | None:
    model = turn.team.models.get(tier.name)
    return model and model.at_effort(tier.reasoning_effort or turn.scope.effort)


def _nearest_other_model(tier: Tier, table: LadderTable, turn: Turn) -> str | None:
    """Above, or else below, that need not be asked for."""
    models, at = turn.team.models, table.tiers.index(tier) if tier in table.tiers else 0
    own = identity_of(models[tier.name]) if tier.name in models else None
    others = [*table.tiers[at + 1 :], *reversed(table.tiers[:at])]
    names = (each.name for each in others if not each.ask_first)
    return next(
        (name for name in names if name in models and identity_of(models[name]) != own), None
    )


def _distinct_tiers(table: LadderTable, turn: Turn) -> list[Tier]:
    """Asking one model the same thing twice buys nothing, so such tiers collapse."""
    groups: dict[object, list[Tier]] = {}
    for tier in table.tiers:
        model = _model_of(tier, turn)
        who = identity_of(model) if model else tier.label
        shown = model and (model.context_window, model.vision, turn.team.profiles[tier.name])
        groups.setdefault((who, shown, tier.system_message, *tier.tools), []).append(tier)
    for *others, last in groups.values():
        if others:
            names = f"{', '.join(tier.label for tier in others)} and {last.label}"
            turn.notice(f"{names} are the same model, so they count as one tier.")
    return [group[0] for group in groups.values()]
