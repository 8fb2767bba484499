from collections import Counter
from itertools import pairwise

import numpy as np
import pytest

from stimulus.director import Director
from stimulus.fields import Patch
from stimulus.latin_square import balanced_order
from stimulus.policy import Follow, Rotate
from stimulus.protocol import Condition, Protocol
from stimulus.steering import Limits

DT = 1 / 60
FISH = np.array([(10.0, 10.0), (30.0, 25.0), (5.0, 35.0)])
PATCH = Condition(label="p", seconds=60, pattern="patch", policy="leader", goal_cm=(30, 10))
STEERED = Condition(label="s", seconds=60, policy="set_point", share=0.2)


def direct(*conditions, **protocol):
    return Director(Protocol(conditions=conditions, **protocol), (20, 20), Limits(), {})


def play(director, seconds, action=lambda t: None, positions=lambda t: FISH):
    return [director.step(t, action(t), positions(t)) for t in np.arange(0, seconds, DT)]


def signed_speeds(scenes):
    return np.array([scene.field.speed_deg_s * (1 if scene.field.clockwise else -1) for scene in scenes])


@pytest.mark.parametrize("count", range(1, 9))
def test_the_latin_square_balances_places_and_predecessors(count):
    rows = [balanced_order(count, row) for row in range(count * (1 + count % 2))]
    places = Counter((place, condition) for row in rows for place, condition in enumerate(row))
    follows = Counter(pair for row in rows for pair in pairwise(row))
    assert len(places) == count**2 and len(set(places.values())) == 1
    assert len(follows) == count * (count - 1) and len(set(follows.values())) <= 1


def test_acclimation_rests_and_repeats():
    conditions = tuple(Condition(label=label, seconds=10) for label in "ab")
    protocol = Protocol(conditions=conditions, acclimation_s=30, rest_s=5, repeats=2, order="latin_square")
    schedule = protocol.schedule((0, 0))
    assert [step.label for step in schedule.steps] == [
        "acclimation",
        "a",
        "rest",
        "b",
        "rest",
        "b",
        "rest",
        "a",
    ]
    assert [step.visible for step in schedule.steps] == [False, True] * 4 and schedule.end_s == 85


def test_a_ramp_runs_evenly_from_the_last_speed_through_zero():
    back = Condition(label="b", seconds=4, speed_deg_s=20, direction="anticlockwise", ramp_s=2)
    scenes = play(direct(Condition(label="a", seconds=1, speed_deg_s=40), back), 5)
    speeds, angles = signed_speeds(scenes), np.unwrap([scene.field.angle_deg for scene in scenes], period=360)
    assert speeds == pytest.approx(np.interp(np.arange(300) * DT, [1, 3], [40, -20]))
    assert np.diff(angles) / DT == pytest.approx((speeds[1:] + speeds[:-1]) / 2)


def test_a_pause_stops_the_clock_and_the_dots_return_where_they_were():
    director, scenes = direct(Condition(label="a", seconds=3, speed_deg_s=30)), []
    for frame in range(240):
        director.paused = 60 <= frame < 180
        scenes.append(director.step(frame * DT, None, FISH))
    assert [(s.step, s.label, s.field.visible) for s in scenes[59::61]] == [
        (0, "a", True),
        (1, "pause", False),
        (2, "a", True),
    ]
    assert scenes[180].field.angle_deg == pytest.approx(30) and director.end_s == pytest.approx(5)


@pytest.mark.parametrize("seed", range(3))
def test_no_wish_breaks_the_limits_of_the_rotation_or_makes_it_jump(seed):
    wishes = np.random.default_rng(seed).normal(0, 1000, 22)
    director = direct(STEERED, Condition(label="after", seconds=1, speed_deg_s=10))
    scenes = play(director, 61, lambda t: Rotate(wishes[int(t / 3)]))
    speeds = signed_speeds(scenes[:3600])
    assert np.abs(speeds).max() == 120 and np.abs(np.diff(speeds)).max() <= 60 * DT + 1e-9
    turns = np.diff(np.unwrap([scene.field.angle_deg for scene in scenes], period=360))
    assert np.abs(turns).max() <= 120 * DT + 1e-9


@pytest.mark.parametrize("seed", range(3))
def test_the_patch_dwells_and_never_sweeps_across_the_tank(seed):
    rng = np.random.default_rng(seed)
    fields = [
        s.field
        for s in play(direct(PATCH), 30, lambda t: Follow(int(rng.integers(3)) if t < 10 else int(t) % 3))
    ]
    shown = [(frame * DT, field.target) for frame, field in enumerate(fields) if field.visible]
    changes = [time_s for (_, before), (time_s, after) in pairwise(shown) if before != after]
    assert len(changes) >= 3 and np.diff(changes).min() >= 3 - 1e-9
    for before, after in pairwise(fields):
        assert abs(after.contrast - before.contrast) <= DT / 0.25 + 1e-9
        assert np.hypot(*np.subtract(after.drift, before.drift)) <= 60 * DT + 1e-9
        assert not before.visible or np.hypot(*np.subtract(after.centre, before.centre)) <= 60 * DT + 1e-9


def test_the_patch_follows_its_fish_and_points_at_the_goal_only_inside():
    field = play(direct(PATCH), 2, lambda t: Follow(0), lambda t: FISH + np.array([t, 0]))[-1].field
    assert isinstance(field, Patch) and field.centre == pytest.approx((12, 10), abs=0.02)
    assert field.direction(FISH) == pytest.approx(np.array([(1, 0), (0, 0), (0, 0)]))
    assert field.flow(FISH)[0] == pytest.approx([15, 0])


@pytest.mark.parametrize(
    ("condition", "action", "stays"),
    [(PATCH, Follow(1), False), (STEERED, Rotate(30), False), (Condition(label="o", seconds=9), None, True)],
)
def test_lost_tracking_brings_the_neutral_picture_but_an_open_loop_carries_on(condition, action, stays):
    scenes = play(direct(condition), 3, lambda t: action, lambda t: FISH if t < 2 else FISH * np.nan)
    assert scenes[100].field.visible and scenes[140].field.visible == stays
