from .arena import Arena as Arena
from .calibration import Calibration as Calibration
from .lens import Lens as Lens
