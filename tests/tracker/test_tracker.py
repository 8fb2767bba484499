"""The tracker on drawn scenes whose truth is known."""

from itertools import islice

import cv2
import numpy as np
import pytest

import estimator
from calibration import Calibration
from rig.bus.messages import Tracks, Truth
from tracker.drawn_fish import paint_fish, random_look, spine
from tracker.models import load_detector
from tracker.repair import bridge_gaps, true_order
from tracker.search import Region, measure_body_length
from tracker.sources import Frame
from tracker.sources.footage import open_footage
from tracker.tracker import SEARCH_TILES, Tracker

SIZE, LENGTH, FPS = (480, 360), 50.0, 30
VIEW = Calibration.overhead(SIZE)
LOOK = random_look(np.random.default_rng(3))


@pytest.fixture(scope="module")
def detector():
    return load_detector()


def picture(poses, seed=0, length=LENGTH, floor=170.0, contrasts=None, size=SIZE):
    """`poses` are (x, y, heading), or None for a hidden fish."""
    image = np.random.default_rng(seed).normal(floor, 2, size[::-1]).astype(np.uint8)
    for pose, contrast in zip(poses, contrasts or [-80.0] * len(poses), strict=True):
        if pose is not None:
            paint_fish(image, spine(*map(float, pose), length, 0.2, 0.0), LOOK, floor, contrast, 1.5)
    return image


def follow(detector, images, fish, view=VIEW):
    tracker = Tracker(detector, view, fish, LENGTH)
    tracker.find_fish(images[0])
    sightings = [tracker.step(Frame(k, k / FPS, image)) for k, image in enumerate(images)]
    meetings = [meeting for sighting in sightings for meeting in sighting.meetings]
    return np.array([sighting.positions for sighting in sightings]), meetings + tracker.unfinished_meetings()


@pytest.mark.parametrize(
    ("length", "floor", "contrast"), [(20, 200, -90), (45, 30, 70), (70, 50, -20), (120, 180, -60)]
)
def test_the_body_length_is_found_on_light_dark_and_dim_floors(detector, length, floor, contrast):
    poses = [(110, 100, 0.5), (340, 120, 2.5), (240, 270, 4.0)]
    image = picture(poses, 0, float(length), float(floor), [float(contrast)] * 3)
    assert measure_body_length(detector, image, Region(VIEW), 3) == pytest.approx(length, rel=0.15)


@pytest.mark.parametrize("seed", range(4))
def test_a_still_fish_stays_tracked_with_its_heading_and_little_jitter(detector, seed):
    x, y, heading = np.random.default_rng(seed).uniform((100, 100, -3), (380, 260, 3))
    tracker = Tracker(detector, VIEW, 1, LENGTH)
    tracker.find_fish(picture([(x, y, heading)]))
    seen = [tracker.step(Frame(k, k / FPS, picture([(x, y, heading)], k))) for k in range(45)]
    positions = np.array([sighting.positions[0] for sighting in seen])
    assert np.hypot(*positions.std(axis=0)) < 0.01 * LENGTH
    assert np.hypot(*(positions.mean(axis=0) - (x, y))) < 0.06 * LENGTH
    assert seen[-1].headings[0] == pytest.approx(heading, abs=0.15)


@pytest.mark.parametrize("angle", [0.5, 1.2, 2.2])
def test_identities_survive_a_crossing_which_is_recorded(detector, angle):
    steps = (np.arange(50) - 25) * 5.0
    paths = [[(240 + s * np.cos(a), 180 + s * np.sin(a), a) for a in (0, angle)] for s in steps]
    positions, meetings = follow(detector, [picture(poses, k) for k, poses in enumerate(paths)], 2)
    assert positions[-1] == pytest.approx(np.array(paths[-1])[:, :2], abs=4)
    assert any(meeting.first_frame < 25 < meeting.last_frame for meeting in meetings)


def test_a_hidden_fish_is_unseen_and_is_found_again_far_away_within_the_tile_budget(detector):
    class Counting:
        provider, most = "", 0

        def detect(self, image, centres, body_length):
            self.most = max(self.most, len(centres)) if image is not images[0] else 0
            return detector.detect(image, centres, body_length)

    def second(k):
        return (60 + 2 * k, 300, 0) if k < 10 else None if k < 50 else (420 - 2 * (k - 50), 60, np.pi)

    images = [picture([(50 + k, 150, 0), second(k)], k) for k in range(80)]
    for image in images:
        paint_fish(image, spine(120.0, 265.0, 0.0, LENGTH, 0.0, 0.0), LOOK, 170.0, -14.0, 2.0)  # a smudge
        cv2.ellipse(image, (110, 310), (5, 3), 20, 0, 360, 70, cv2.FILLED)  # a speck, right where it vanishes
    positions, _ = follow(counting := Counting(), images, 2)
    assert np.isnan(positions[10:50, 1]).all() and not np.isnan(positions[:, 0]).any()
    assert positions[-1, 1] == pytest.approx(second(79)[:2], abs=4)
    assert counting.most <= 3 + SEARCH_TILES


def test_clutter_is_not_taken_for_a_fish_that_is_not_there(detector, shared_data):
    """This clip has 98 fish, and two joints in the tank's wall that look a little like one."""
    frames = list(islice(open_footage(shared_data / "school-100" / "school.mp4").frames(), 15))
    tracker = Tracker(detector, Calibration.overhead((1024, 1024)), 100, 34.0)
    tracker.find_fish(frames[0].image)
    positions = np.array([tracker.step(frame).positions for frame in frames])
    assert np.isfinite(positions[-1, :, 0]).sum() >= 94
    assert np.nanmax(np.linalg.norm(positions - 512, axis=2)) < 440


def test_two_tracks_never_sit_on_one_fish(detector):
    images = [
        picture([(100 + 4 * k, 180, 0), (100 + 4 * k, 200, 0) if k < 15 else None], k) for k in range(60)
    ]
    positions, _ = follow(detector, images, 2)
    assert (np.isfinite(positions[15:, :, 0]).sum(axis=1) == 1).all()


def test_what_lies_outside_the_arena_is_ignored(detector):
    images = [picture([(100 + k, 100, 0), (380, 100 + k, 1.57)], k) for k in range(20)]
    positions, _ = follow(detector, images, 2, Calibration.overhead(SIZE, arena_px=(0, 0, 300, 360)))
    assert np.isnan(positions[:, 1]).all() and positions[-1, 0] == pytest.approx((119, 100), abs=3)


def test_looks_undo_a_swap_that_motion_cannot_see_and_the_estimator_gets_no_jump(detector):
    """A dark and a pale fish meet, hide under a cover, and come out on each other's courses."""

    def poses(k):
        side = 0.9 * abs(k - 60) + 4
        turn = np.arctan2(0.9, 3) * np.sign(k - 60)
        return [None] * 2 if 54 < k < 66 else [(50 + 3 * k, 180 + s * side, s * turn) for s in (-1, 1)]

    images = [picture(poses(k), k, contrasts=[-110.0, -50.0]) for k in range(120)]
    positions, meetings = follow(detector, images, 2)
    upper = int(positions[0, 1, 1] < 180)
    assert any(meeting.corrected for meeting in meetings) and positions[-1, upper, 1] < 180
    order = true_order(np.arange(120), 2, [meeting for meeting in meetings if meeting.corrected])
    assert np.nanmax(np.take_along_axis(positions, order[..., None], axis=1)[:, upper, 1]) < 180
    assert np.nanmax(estimator.fit_network(positions, FPS).weights.sum(axis=2)) < 2 * 3.2 * FPS


def test_only_short_and_plausible_gaps_are_bridged():
    times = np.arange(40) / FPS
    truth = np.stack([100 * times, 0 * times], axis=1)[:, None] + [(0, 0), (0, 50)]
    gappy = truth.copy()
    gappy[[0, 5, 6, *range(15, 31)], 0] = gappy[10, 1] = np.nan
    gappy[11:, 1] += 300
    expected = gappy.copy()
    expected[5:7, 0] = truth[5:7, 0]
    np.testing.assert_allclose(bridge_gaps(times, gappy, LENGTH), expected)


def test_the_virtual_tank_is_tracked_from_its_pixels(filmed_trial):
    found, truth = (filmed_trial.best().columns(kind, "positions")["positions"] for kind in (Tracks, Truth))
    identity = np.linalg.norm(found[0][:, None] - truth[0], axis=2).argmin(axis=1)
    error_cm = np.linalg.norm(found - truth[:, identity], axis=2)
    assert sorted(identity) == list(range(5)) and np.mean(error_cm < 0.5) > 0.97
