"""Bode and Seitz's hidden Markov models of swimming speed (doi:10.1007/s00114-017-1534-9).

`analyse_speeds` goes from tracks to every result. `fit_speed_hmm` fits one model to speeds that you supply.
"""

from .analysis import SpeedAnalysis, analyse_speeds
from .fitting import NotEnoughData, fit_speed_hmm
from .observations import Trial, observe
from .result import STATES, SpeedHMM
from .settings import Settings

__all__ = [
    "STATES",
    "NotEnoughData",
    "Settings",
    "SpeedAnalysis",
    "SpeedHMM",
    "Trial",
    "analyse_speeds",
    "fit_speed_hmm",
    "observe",
]
