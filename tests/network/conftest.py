import pytest

from benchmarks.network_schools import MODERATE_DEG_S, steering
from rig.virtual.school import planted_leader


@pytest.fixture(scope="session")
def _led_school():
    return steering(5, 1, MODERATE_DEG_S, influence=planted_leader(5, leader=2))


@pytest.fixture
def school(_led_school):
    """Positions and stimulus of five fish under the dots for 35 s at 60 fps. Fish 2 leads."""
    return tuple(values.copy() for values in _led_school)
