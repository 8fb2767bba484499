"""Trials from experiment files, with real processes."""

import json
import subprocess
import sys

import av
import cv2
import msgspec
import numpy as np
import pytest

import rig
from benchmarks.trial import Trial
from rig.bus.messages import Decision, Event, FrameArrived, Network, Stimulus, Tracks, Truth
from rig.session.summary import summarise

SHORT = """
fish = 5
[camera]
{camera}
[protocol]
order = "latin_square"
[[protocol.conditions]]
label = "a"
seconds = {seconds}
{first}
[[protocol.conditions]]
label = "b"
seconds = 0.5
"""
HANGS_ONCE = """
from pathlib import Path
from stimulus.policy import Rotate

class HangsOnce:
    def decide(self, shoal):
        hung = Path(__file__).with_name("hung")
        if shoal.time_s > 1 and not hung.exists():
            hung.touch()
            while True:
                pass
        return Rotate(40 + shoal.rng.normal())
"""


def short(camera='kind = "virtual"\nfps = 30', seconds=0.5, first="speed_deg_s = 30"):
    return SHORT.format(camera=camera, seconds=seconds, first=first)


def write(folder, *arguments, **options):
    (file := folder / "e.toml").write_text(short(*arguments, **options))
    return file


def test_init_never_writes_over_an_experiment(shoalrig, tmp_path):
    shoalrig("init", tmp_path / "new")
    assert "latin_square" in (tmp_path / "new" / "experiment.toml").read_text()
    assert "File exists" in shoalrig("init", tmp_path / "new", status=2).stderr


def test_the_operator_notes_pauses_and_stops_and_only_a_whole_trial_moves_the_square_on(shoalrig, tmp_path):
    with Trial(tmp_path, short(seconds=600)) as trial:
        for steps, typed in enumerate(("fish 2 jumped\nPause", "resume", "stop"), 1):
            trial.wait_until(lambda session, steps=steps: len(session.spans()) == steps)
            trial.type(typed)
    session = trial.session
    assert [span.condition for span in session.spans()] == ["a", "pause", "a"]
    said = [(event.kind, event.text) for event in session.messages(Event) if event.stage == "operator"]
    assert said[:3] == [("note", "fish 2 jumped"), ("paused", ""), ("resumed", "")]
    assert trial.process.returncode == 0 and session.why_incomplete() == "The operator stopped the run."

    for name, order in (("first", ["a", "b"]), ("second", ["b", "a"])):
        shoalrig("run", write(tmp_path), "--headless", "--out", tmp_path / name, stdin=subprocess.DEVNULL)
        assert summarise(rig.open_session(tmp_path / name)).conditions == order


def test_a_policy_that_hangs_is_restarted_and_never_freezes_the_projector(shoalrig, tmp_path):
    (tmp_path / "mine.py").write_text(HANGS_ONCE)
    with Trial(tmp_path, short(seconds=600, first='policy = "mine.py:HangsOnce"')) as trial:
        trial.wait_until(lambda session: session.columns(Decision, "fresh")["fresh"][:-10].sum() == 2)
        trial.stop()
    session = trial.session
    decided = session.columns(Decision, "time_s")["time_s"]
    hung_at = decided[np.diff(decided).argmax()]
    meanwhile = [s for s in session.messages(Stimulus) if hung_at + 1 < s.time_s < hung_at + 2]
    assert meanwhile and not any(s.field.visible or s.decision_frame for s in meanwhile)
    assert any("was restarted" in warning for warning in summarise(session).warnings)
    assert f"Decisions: all {len(decided)} equal" in shoalrig("verify", session.folder).stdout


def test_a_policy_that_cannot_load_stops_the_run_before_it_starts(shoalrig, tmp_path):
    (tmp_path / "mine.py").write_text("class Mine:\n  def decide(self shoal): pass")
    file = write(tmp_path, first='policy = "mine.py:Mine"')
    assert "SyntaxError" in shoalrig("run", file, "--headless", "--out", tmp_path / "s", status=2).stderr
    assert not (tmp_path / "s").exists()


def test_footage_in_place_of_a_camera_starts_with_the_trial(shoalrig, filmed_trial, tmp_path):
    (tmp_path / "calibration.json").write_bytes(msgspec.json.encode(filmed_trial.manifest.calibration))
    camera = f'kind = "file"\nfps = 20\npath = {json.dumps(str(filmed_trial.folder / "video.mkv"))}'
    shoalrig("run", write(tmp_path, camera, seconds=2), "--headless", "--out", tmp_path / "s")
    session = rig.open_session(tmp_path / "s")
    tracks = session.columns(Tracks)
    true = filmed_trial.columns(Truth)["positions"][tracks["frame"]]
    errors_cm = np.linalg.norm(tracks["positions"][:, :, None] - true[:, None], axis=3).min(axis=2)
    assert session.why_incomplete() is None and np.isfinite(errors_cm).mean() > 0.9
    assert np.nanmedian(errors_cm) < 0.1


@pytest.fixture
def emulator(filmed_trial, tmp_path):
    """The [camera] of a Basler emulator that plays pictures of the virtual tank."""
    (tmp_path / "frames").mkdir()
    with av.open(filmed_trial.folder / "video.mkv") as video:
        for number, picture in zip(range(12), video.decode(video=0), strict=False):
            cv2.imwrite(str(tmp_path / "frames" / f"{number:03}.png"), picture.to_ndarray(format="gray"))
    (tmp_path / "calibration.json").write_bytes(msgspec.json.encode(filmed_trial.manifest.calibration))
    return f"""kind = "basler"
transport = "emulator"
fps = 10
exposure_ms = 4
[camera.features]
TestImageSelector = "Off"
ImageFileMode = "On"
ImageFilename = {json.dumps(str(tmp_path / "frames"))}
"""


def test_a_basler_trial_counts_failed_frames_as_dropped(shoalrig, emulator, tmp_path):
    # Commands reach the emulator only inside the camera's process, which imports this launcher too.
    (launcher := tmp_path / "launcher.py").write_text(
        "from rig.experiment import cameras\n"
        "from tracker.sources.basler import BaslerDevice\n"
        "cameras.RATE_TOLERANCE = 1  # the emulator is only as fast as the machine\n"
        "grab = BaslerDevice.grab\n"
        "def failing(self):\n"
        "    if self._number % 10 == 5:\n"
        "        self._camera.ForceFailedBufferCount.Value = 2\n"
        "        self._camera.ForceFailedBuffer.Execute()\n"
        "    return grab(self)\n"
        "BaslerDevice.grab = failing\n"
        "if __name__ == '__main__':\n"
        "    import rig.cli\n"
        "    rig.cli.main()\n"
    )
    file = write(tmp_path, emulator + "Width = 1008\nHeight = 992", seconds=3)
    subprocess.run([sys.executable, launcher, "run", file, "--headless", "--out", tmp_path / "s"], check=True)
    session = rig.open_session(tmp_path / "s")
    summary, arrived = summarise(session), session.columns(FrameArrived)
    assert summary.complete and summary.seen_share > 0.8 and "never projected" in summary.warnings[0]
    assert 3 in np.diff(arrived["frame"]) and summary.dropped_frames >= 4
    assert session.count(Network) == summary.frames - summary.dropped_frames


def test_a_camera_of_another_resolution_is_refused(shoalrig, emulator, tmp_path):
    file = write(tmp_path, emulator + "Width = 640\nHeight = 480")
    done = shoalrig("run", file, "--headless", "--out", tmp_path / "s", status=2)
    assert "640×480 pixels, but the calibration was made for 1008×992" in done.stderr
    assert not (tmp_path / "s").exists()
