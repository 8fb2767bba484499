from itertools import islice

import av
import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose

from calibration import Calibration
from calibration.homography import transform
from rig.bus.messages import Network, Stimulus
from rig.conditions.footage import measure_conditions, shows_dots
from rig.conditions.stretches import find_stretches
from rig.conditions.timeline import Timeline
from rig.session.reader import open_session
from tracker.sources import Frame
from tracker.sources.footage import open_footage

SIZE, FPS = (480, 400), 30
SLANT = np.array([[1.0, 0.12, 250], [0.02, 0.85, 190], [0, 0.0007, 1]])
PICTURE = Calibration.overhead(SIZE)


def pictures(speeds, contrast=-60):
    """Scattered dots at a slant, on a mottled floor. `speeds` has one for each frame; NaN is a blank."""
    rng = np.random.default_rng(0)
    floor = 130 + cv2.resize(rng.normal(0, 12, (60, 70)), SIZE)
    dots = rng.uniform(50, 165, 40) * np.exp(2j * np.pi * rng.random(40))
    for angle, speed in zip(np.nancumsum(np.r_[0, speeds[:-1]]) / FPS, speeds, strict=True):
        turned, cover = dots * np.exp(1j * np.radians(angle)), np.zeros(SIZE[::-1], np.uint8)
        for centre in (
            transform(SLANT, np.column_stack([turned.real, turned.imag])) if np.isfinite(speed) else ()
        ):
            cv2.circle(cover, np.round(centre * 16).astype(int).tolist(), 80, 255, cv2.FILLED, cv2.LINE_AA, 4)
        yield (floor + cover / 255 * contrast + rng.integers(0, 4, cover.shape)).astype(np.uint8)


@pytest.mark.parametrize(("contrast", "sign"), [(-60, 1), (14, -1)])
def test_onset_changes_end_and_centre(contrast, sign):
    speeds = sign * np.repeat([np.nan, 20, 60, -35, 0], [32, 44, 41, 45, 30])
    frames = (Frame(k, k / FPS, image) for k, image in enumerate(pictures(speeds, contrast)))
    steps = measure_conditions(frames, FPS, PICTURE)
    assert_allclose([step.signed_speed for step in steps], sign * np.array([0, 20, 60, -35, 0]), rtol=0.02)
    assert_allclose([step.end_s for step in steps], np.array([32, 76, 117, 162, 192]) / FPS, atol=0.2)
    assert_allclose([step.centre for step in steps], [(250, 190)] * 5, atol=2)
    assert [step.label for step in steps[:2]] == ["no rotation", f"20 deg/s {'cw' if sign > 0 else 'ccw'}"]


@pytest.mark.parametrize("seed", range(5))
def test_noise_and_lapses_split_nothing_and_a_ramp_is_one_stretch(seed):
    rng, times = np.random.default_rng(seed), np.arange(1600) / 10
    speeds = np.interp(times, [0, 80, 100, 130, 130.1, 160], [17, 17, 68, 68, 60, 60]) * rng.normal(
        1, 0.02, 1600
    )
    speeds[rng.integers(0, 1600, 10)] *= 3
    kept = rng.random(1600) > 0.1
    stretches = find_stretches(times[kept], speeds[kept], 0.15)
    assert [stretch.ramp is not None for stretch in stretches] == [False, True, False, False]
    assert_allclose([stretches[k].speed for k in (0, 2, 3)], [17, 68, 60], rtol=0.01)
    assert stretches[3].start_s == pytest.approx(130.05, abs=0.2)


def test_late_dots_are_glimpsed_in_a_video_with_one_keyframe_and_in_a_folder(tmp_path):
    with av.open(str(tmp_path / "old.mp4"), "w") as container:
        stream = container.add_stream("libx264", FPS, {"preset": "veryfast", "g": "999", "sc_threshold": "0"})
        stream.width, stream.height = SIZE
        for k, image in enumerate(pictures(np.repeat([np.nan, 30], [70, 50]))):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(image, format="gray")))
            cv2.imwrite(str(tmp_path / f"{k}.bmp"), image)
        container.mux(stream.encode(None))
    for path, fps in ((tmp_path / "old.mp4", None), (tmp_path / "old.mp4", 60), (tmp_path, FPS)):
        assert shows_dots(open_footage(path, fps), PICTURE)


@pytest.mark.parametrize("video", ["zebrafish-8/test_B.avi", "school-100/school.mp4"])
def test_real_fish_are_not_dots_even_when_they_mill(shared_data, video):
    footage = open_footage(shared_data / video)
    picture = Calibration.overhead(next(footage.frames()).image.shape[::-1])
    assert not shows_dots(footage, picture)
    assert measure_conditions(islice(footage.frames(), 90), footage.fps, picture) == []


def test_a_replay_recovers_a_virtual_trials_stimulus_from_its_video(shoalrig, filmed_trial, tmp_path):
    done = shoalrig(
        "replay", filmed_trial.folder / "video.mkv", "--fish", 5, "--group", "G7", "--out", tmp_path / "s"
    )
    session = open_session(tmp_path / "s")
    control, dots = Timeline(session).periods
    assert "conditions.csv" in done.stdout and session.manifest.experiment["subjects"]["group"] == "G7"
    assert not control.shown and dots.rotation_deg_s == pytest.approx(68.64, rel=0.02)
    assert (dots.start_s, dots.end_s) == pytest.approx((3, 6), abs=0.2)
    assert_allclose(dots.centre, filmed_trial.manifest.calibration.tank_to_camera(np.array([20, 20])), atol=2)
    network, shown = session.columns(Network), session.columns(Stimulus)
    assert network["stimulus_seq"].tolist() == network["frame"].tolist()  # each frame had its own stimulus
    assert np.flatnonzero(network["reset"]).tolist() == [0, dots.frames.start]
    assert set(shown["flip_ns"]) == {None}


def test_conditions_that_miss_the_footage_stop_a_replay_at_once(shoalrig, filmed_trial, tmp_path):
    (tmp_path / "c.csv").write_text("label,start,end,rotation,centre\nC,0,180,0,\nS,180,360,68,500 490\n")
    video = filmed_trial.folder / "video.mkv"
    done = shoalrig(
        "replay", video, "--fish", 5, "--conditions", tmp_path / "c.csv", "--out", tmp_path / "s", status=2
    )
    assert "in seconds" in done.stderr and not (tmp_path / "s").exists()
