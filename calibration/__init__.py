"""Geometry: the arena, the lens, and camera pixels ↔ tank centimetres ↔ projector pixels."""

from .arena import Arena
from .calibration import Calibration
from .lens import Lens

__all__ = ["Arena", "Calibration", "Lens"]
