"""The interaction network: who pulls on whom, how much the stimulus does, and what chance would give."""

from .evidence import Leader
from .fit import Network, fit_network
from .settings import NetworkSettings
from .stream import NetworkFrame, NetworkStream
from .summary import AgainstChance, ConditionSummary, StimulusEffect, compare_to_control, summarise_condition
from .turning import Turning, fit_turning

__all__ = [
    "AgainstChance",
    "ConditionSummary",
    "Leader",
    "Network",
    "NetworkFrame",
    "NetworkSettings",
    "NetworkStream",
    "StimulusEffect",
    "Turning",
    "compare_to_control",
    "fit_network",
    "fit_turning",
    "summarise_condition",
]
