"""The interaction network: who pulls on whom, how much the stimulus does, and what chance would give."""

from .fit import Network, fit_network
from .settings import NetworkSettings
from .stream import NetworkFrame, NetworkStream

__all__ = ["Network", "NetworkFrame", "NetworkSettings", "NetworkStream", "fit_network"]
