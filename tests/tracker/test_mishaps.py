"""A lab's bad day in front of the camera: tracking and estimation against the virtual tank's truth."""

from itertools import combinations, islice
from types import SimpleNamespace

import cv2
import numpy as np
import pygame
import pytest

from calibration import Calibration
from rig.bus.messages import FLAGGED_DOUBT
from rig.errors import UserError
from rig.experiment.model import Experiment, Tracking, VirtualCamera
from rig.stages.estimation import EstimationStage
from rig.stages.tracking import TrackingStage
from rig.virtual.tank import FISH_PX, VirtualTank
from stimulus.dots import Dots
from stimulus.fields import Rotation
from stimulus.painter import Painter
from stimulus.protocol import Protocol
from stimulus.screen import grey_pixels
from tracker.absences import MOST_WARNINGS, Absences
from tracker.sources import Frame
from tracker.sources.footage import open_footage
from tracker.tile_detector import TileDetector
from tracker.tracker import SEARCH_TILES

FISH, FPS = 4, 20


def clock(*spans):
    """Frame times. Between two spans the camera gives no frames, so a minute passes quickly."""
    return np.concatenate([np.arange(start * FPS, end * FPS) / FPS for start, end in spans])


def film(times, in_view=lambda time_s: True, seed=1):
    """The tank's optics, and its pictures under turning dots, each with the true positions."""
    tank = VirtualTank(FISH, VirtualCamera(seed=seed))
    painter, surface = Painter(Dots(), tank.optics), pygame.Surface(tank.optics.projector_size, depth=32)

    def pictures():
        for number, time_s in enumerate(times):
            painter.paint(surface, field := Rotation((20, 20), True, 34.0, 34.0 * time_s, True))
            truth = tank.swim(number, time_s, field).positions_px
            yield time_s, tank.camera.photograph(grey_pixels(surface), in_view(time_s)), truth

    return tank.optics, pictures()


def follow(calibration, pictures, fish=FISH, length=FISH_PX):
    """`who` is the real fish that each number is on: -1 if it is unseen, and -2 if it is on no fish."""
    experiment = Experiment(fish=fish, protocol=Protocol(), tracking=Tracking(body_length_px=length))
    estimation = EstimationStage(fish, FPS, experiment.estimator, calibration)
    rows, warnings = [], {}
    for number, (time_s, image, truth) in enumerate(pictures):
        if not number:
            stage = TrackingStage(experiment, calibration, [image])
        tracks = stage.step(Frame(number, time_s, image), 0)
        distance = np.linalg.norm(tracks.positions_px[:, None] - truth, axis=2)
        who = np.where(distance.min(axis=1) < 0.6 * length, distance.argmin(axis=1), -2)
        rows.append((time_s, np.where(tracks.confidence > 0, who, -1), estimation.step(tracks, None).s_att))
        warnings |= dict.fromkeys(stage.warnings(), time_s)
    times, who, s_att = map(np.array, zip(*rows, strict=True))
    flagged = {(e.fish, e.other) for e in stage.encounters(last=True) if e.doubt >= FLAGGED_DOUBT}
    return SimpleNamespace(
        times=times, who=who, s_att=s_att, flagged=flagged, warnings=warnings, last=stage.warnings(last=True)
    )


def assert_changes_are_flagged(run):
    assert sorted(run.who[-1]) == sorted(run.who[0])
    assert set(np.flatnonzero(run.who[0] != run.who[-1])) <= {fish for pair in run.flagged for fish in pair}


def reach_in(image, time_s, shade, centre, length):
    """A forearm and a hand that waves about `centre`. Its fingers are half a fish's length wide."""
    palm, mask = np.add(centre, (length * np.sin(3 * time_s), 0)), np.zeros_like(image)
    fingers = [(4 * np.sin(angle), -4 * np.cos(angle), 0.56) for angle in (-1.2, -0.45, -0.12, 0.2, 0.55)]
    for x, y, width in [(0, 20, 2.6), *fingers]:
        tip = palm + np.multiply((x, y), length)
        cv2.line(mask, palm.astype(int).tolist(), tip.astype(int).tolist(), 255, int(width * length))
    return cv2.GaussianBlur(np.where(mask, np.uint8(shade), image), (5, 5), 0)


@pytest.fixture(scope="module")
def real_clip(shared_data):
    folder = shared_data / "zebrafish-8"
    truth = np.genfromtxt(folder / "test_B_reference.csv", delimiter=",", skip_header=1)[:, 1:]
    for column in truth.T:  # the reference has gaps where fish touch
        known = np.flatnonzero(np.isfinite(column))
        column[:] = np.interp(np.arange(len(column)), known, column[known])
    frames = islice(open_footage(folder / "test_B.avi").frames(), 110)
    return Calibration.overhead((1160, 938)), [
        (f.time_s, f.image, truth[f.number].reshape(8, 2)) for f in frames
    ]


def test_a_hidden_fish_comes_back_under_its_number(monkeypatch):
    """Four seconds stand for a minute: by then the tracker no longer expects the fish in any one place."""
    monkeypatch.setattr("tracker.absences.ONE_GONE_S", 3.0)
    times = clock((0, 7.5))
    run = follow(*film(times, lambda time_s: (np.arange(FISH) != 2) | (not 1.5 <= time_s < 5.5)))
    number, hidden = list(run.who[0]).index(2), (times >= 1.5) & (times < 5.5)
    assert (run.who[hidden, number] == -1).all() and (run.who != -2).all()
    assert (run.who[-1] == run.who[0]).all()
    assert np.isnan(run.s_att[hidden & (times > 2.2)]).all() and np.isfinite(run.s_att[[28, -1]]).all()
    gone, back = run.warnings
    assert gone == f"Fish {number + 1} has not been seen for 3 s."
    assert back in [f"Fish {number + 1} is in sight again after {seconds} s." for seconds in (4, 5)]


def test_lights_off_for_a_minute_invents_nothing_and_flags_every_pair(monkeypatch):
    tiles, detect = [], TileDetector.detect
    monkeypatch.setattr(TileDetector, "detect", lambda *args: tiles.append(len(args[2])) or detect(*args))
    times = clock((0, 4), (61.25, 64))
    optics, pictures = film(times)
    noise = np.random.default_rng(0).normal(12, 5, (1100, 1100)).clip(0).astype(np.uint8)
    run = follow(
        optics,
        (
            (t, image if not 1.5 <= t < 61.5 else noise[k % 90 :, k % 70 :][:992, :1008].copy(), truth)
            for k, (t, image, truth) in enumerate(pictures)
        ),
    )
    dark = (times >= 1.5) & (times < 61.5)
    assert (run.who[dark] == -1).all() and np.isnan(run.s_att[dark & (times > 2.2)]).all()
    assert (run.who[(times >= 61.5) & (times < 63)] >= 0).any(axis=0).all() and np.isfinite(run.s_att[-1])
    assert run.flagged >= set(combinations(range(FISH), 2))
    assert max(tiles[-len(times) :]) <= 2 * FISH + SEARCH_TILES
    gone, back = run.warnings
    assert gone.startswith("No fish has been seen for 2 s") and run.warnings[gone] < 3.6
    assert back.startswith("Fish are in sight again after 6")


@pytest.mark.parametrize("shade", [40, 190])
def test_a_hand_is_not_taken_for_fish(shade):
    optics, pictures = film(clock((0, 4.5)))
    run = follow(
        optics,
        (
            (t, reach_in(image, t, shade, truth.mean(axis=0), FISH_PX) if 1 <= t < 3 else image, truth)
            for t, image, truth in pictures
        ),
    )
    assert (run.who != -2).all() and (run.who == -1).sum() > FPS
    assert_changes_are_flagged(run)


def test_the_bright_gaps_between_dark_fingers_are_not_taken_for_real_fish(real_clip):
    view, pictures = real_clip
    pictures = (
        (t, reach_in(image, t, 40, (880, 380), 58.0) if 0.5 <= t < 2 else image, truth)
        for t, image, truth in pictures[:90]
    )
    run = follow(view, pictures, 8, 58.0)
    assert (run.who != -2).all() and (run.who == -1).sum() > 50
    assert_changes_are_flagged(run)


def test_marks_and_fittings_in_a_real_tank_are_not_fish_before_or_after_the_fish(real_clip):
    view, pictures = real_clip
    floor = np.max([image for _, image, _ in pictures[::18]], axis=0)
    with pytest.raises(UserError, match="No fish were found"):
        TrackingStage(Experiment(fish=8), view, [floor])
    run = follow(view, ((t, image if 0.5 <= t < 2.5 else floor, xy) for t, image, xy in pictures), 8, 58.0)
    assert (run.who[(run.times < 0.5) | (run.times >= 2.5)] == -1).all()
    assert (run.who != -2).all() and (run.who >= 0).any(axis=0).all()


def test_an_empty_tank_is_refused_without_a_body_length_and_tracked_as_empty_with_one():
    optics, pictures = film(clock((0, 2.5)), lambda time_s: False)
    with pytest.raises(UserError, match="No fish were found"):
        TrackingStage(Experiment(fish=FISH), optics, [next(pictures)[1]])
    run = follow(optics, pictures)
    assert (run.who == -1).all() and np.isnan(run.s_att).all() and not run.flagged
    assert next(iter(run.warnings)).startswith("No fish has been seen for 2 s")
    assert run.last[0].startswith("No fish was seen in any frame")


def test_flicker_cannot_flood_the_session_or_use_up_the_warning_of_an_empty_view():
    absences, said = Absences(2), []
    for time_s in np.arange(0, 1003, 0.25):
        said += absences.step(time_s, np.array([True, time_s % 12 < 1]) & (time_s < 1000))
    assert len(said) == 2 * MOST_WARNINGS + 2 and sum("no more warnings" in text for text in said) == 1
    assert said[-1].startswith("No fish has been seen")


def test_a_simulation_records_its_detector_and_body_length(filmed_trial):
    manifest = filmed_trial.manifest
    assert manifest.weights.path.endswith(".onnx")
    assert manifest.found["body_length_px"] == pytest.approx(FISH_PX, rel=0.1)
