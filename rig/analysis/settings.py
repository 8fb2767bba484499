"""What a reanalysis may change. One set of settings serves every session of a study."""

import dataclasses
import difflib
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, get_type_hints

import msgspec

from estimator import hmm
from estimator.network import NetworkSettings
from rig.errors import UserError

DEFAULT, PUBLISHED = "default", "kawashima2023"
PAPER_TRIM_S, PAPER_CONDITION_S = 2.5, 40.0
MOST_SURROGATES = 100_000


@dataclass(frozen=True)
class Settings:
    preset: str = DEFAULT
    control: str | None = None  # by default, the condition that shows nothing
    trim_s: float | None = None  # off each end of a condition; by default, as in the paper
    surrogates: int = 99
    seed: int = 0
    network: NetworkSettings = dataclasses.field(default_factory=NetworkSettings)
    speeds: hmm.Settings = dataclasses.field(default_factory=hmm.Settings)

    def __post_init__(self) -> None:
        if not 0 <= (self.trim_s or 0) < math.inf or self.seed < 0:
            raise ValueError("trim_s and seed must be zero or more")
        if self.surrogates != 0 and self.surrogates < 19:
            raise ValueError(f"surrogates must be 0, or at least 19 to reach p = 0.05, not {self.surrogates}")
        if max(self.surrogates, self.speeds.surrogates, self.speeds.robustness_refits) > MOST_SURROGATES:
            raise ValueError(f"there can be at most {MOST_SURROGATES:,} surrogates or refits")

    @classmethod
    def of(cls, changes: Mapping[str, Any]) -> "Settings":
        """The defaults with these changes, whose values may be text. The speed models' are `speeds.NAME`."""
        parts: dict[type, dict[str, Any]] = {cls: {}, NetworkSettings: {}, hmm.Settings: {}}
        for key, value in changes.items():
            owner, name = _owner(key)
            parts[owner][name] = _converted(key, value, get_type_hints(owner)[name])
        own = parts[cls]
        try:
            network = NetworkSettings.preset(own.get("preset", DEFAULT))
            speeds = hmm.Settings(**{"seed": own.get("seed", 0)} | parts[hmm.Settings])
            return cls(**own, network=dataclasses.replace(network, **parts[NetworkSettings]), speeds=speeds)
        except ValueError as error:
            raise UserError(f"In the settings, {error}.") from None

    @property
    def presets(self) -> dict[str, NetworkSettings]:
        """The chosen estimator, which gives the figures, and then the other preset as a second opinion."""
        changed = self.network != NetworkSettings.preset(self.preset)
        other = PUBLISHED if self.preset == DEFAULT else DEFAULT
        return {self.preset + " (changed)" * changed: self.network, other: NetworkSettings.preset(other)}

    def trim_of(self, seconds: float) -> float:
        """A condition shorter than the paper's loses the same share, not the same time."""
        return PAPER_TRIM_S * min(seconds / PAPER_CONDITION_S, 1) if self.trim_s is None else self.trim_s

    def values(self) -> dict[str, Any]:
        """Every setting, by the name that changes it."""
        holders = {Settings: self, NetworkSettings: self.network, hmm.Settings: self.speeds}
        return {key: getattr(holders[owner], name) for key, (owner, name) in _KEYS.items()}


_KEYS = {
    prefix + field.name: (owner, field.name)
    for prefix, owner in (("", Settings), ("", NetworkSettings), ("speeds.", hmm.Settings))
    for field in dataclasses.fields(owner)
    if field.name not in ("network", "speeds")
}


def _owner(key: str) -> tuple[type, str]:
    if key in _KEYS:
        return _KEYS[key]
    near = difflib.get_close_matches(key.lower(), _KEYS, 1)
    advice = f"Did you mean {near[0]}?" if near else f"The settings are {', '.join(_KEYS)}."
    raise UserError(f"There is no setting called {key!r}. {advice}")


def _converted(key: str, value: Any, kind: Any) -> Any:
    if isinstance(value, str) and kind == tuple[float, ...]:
        value = value.replace(",", " ").split()
    try:
        return msgspec.convert(_plain(value), kind, strict=False)
    except msgspec.ValidationError as error:
        raise UserError(f"The setting {key} can't be {value!r}: {error}.") from None


def _plain(value: Any) -> Any:
    """A notebook's numbers are often NumPy's."""
    return value.tolist() if hasattr(value, "tolist") else value
