import numpy as np
import pytest

from stimulus.dots import Dots, place_dots
from stimulus.fields import Rotation
from stimulus.protocol import Protocol


def test_the_papers_protocol():
    schedule = Protocol().schedule((20, 20))
    assert [(s.label, s.start_s, s.visible) for s in schedule.steps] == [
        ("C", 0, False),
        ("S1", 40, True),
        ("S2", 80, True),
        ("S3", 120, True),
    ]
    per_frame = [schedule.at(t + 1 / 60)[1].angle_deg - schedule.at(t)[1].angle_deg for t in (1, 41, 81, 121)]
    assert per_frame == pytest.approx([0, 0.286, 0.572, 1.144])


def test_the_pattern_never_jumps():
    schedule = Protocol().schedule((20, 20))
    angles = np.unwrap([schedule.at(t)[1].angle_deg for t in np.arange(0, 160, 0.01)], period=360)
    assert np.abs(np.diff(angles)).max() <= 0.6865


@pytest.mark.parametrize("direction", ["clockwise", "anticlockwise"])
def test_the_dots_move_as_the_field_says(direction):
    schedule, layout = Protocol(direction=direction).schedule((15, 22)), Dots().arrange()
    field = schedule.at(90)[1]
    dots = place_dots(layout, field)
    velocity = (place_dots(layout, schedule.at(90 + 1e-6)[1]) - dots) / 1e-6
    assert field.flow(dots) == pytest.approx(velocity, abs=1e-3)
    assert field.direction(dots) == pytest.approx(velocity / np.hypot(*velocity.T)[:, None], abs=1e-4)


def test_the_control_keeps_the_clockwise_tangent_but_moves_nothing():
    blank = Rotation((0, 0), True, 0, 0, visible=False)
    right_of_centre, centre = [3.0, 0.0], [0.0, 0.0]
    assert blank.direction(np.array([right_of_centre, centre])).tolist() == [[0, 1], [0, 0]]  # y points down
    assert not blank.flow(np.array([right_of_centre])).any()
