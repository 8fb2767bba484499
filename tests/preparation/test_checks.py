import msgspec
import numpy as np
import pytest
from scipy import ndimage

from calibration import Calibration
from calibration.homography import as_homography
from rig.experiment.loading import load_experiment
from rig.experiment.model import Experiment, VirtualCamera
from rig.preparation.measuring import camera_shift_px, projector_latencies_ms
from rig.preparation.workbench import open_workbench
from rig.virtual.optics import true_calibration
from rig.virtual.tank import VirtualTank


def test_calibrate_then_check_finds_planted_faults(shoalrig, tmp_path):
    shoalrig("init", tmp_path)
    file, saved = tmp_path / "experiment.toml", tmp_path / "calibration.json"
    file.write_text(file.read_text().replace("fps = 60", "fps = 25"))
    saved.write_text("an earlier calibration")
    assert "held out" in shoalrig("calibrate", file).stdout
    assert [old.read_text() for old in tmp_path.glob("old-calibrations/*/*")] == ["an earlier calibration"]
    fitted = msgspec.json.decode(saved.read_bytes(), type=Calibration)
    places = np.random.default_rng(0).uniform(0, 40, (200, 2))
    landed = true_calibration().projector_to_tank(fitted.tank_to_projector(places))
    assert 10 * np.sqrt(np.square(landed - places).sum(axis=1).mean()) < 1

    bumped = as_homography(np.array([[1, 0, 8], [0, 1, 0], [0, 0, 1]]) @ fitted.projector_homography)
    saved.write_bytes(msgspec.json.encode(msgspec.structs.replace(fitted, projector_homography=bumped)))
    file.write_text(
        file.read_text().replace("# exposure_ms = 8.33", "exposure_ms = 2\ndisplay_delay_ms = 150")
    )
    assert load_experiment(file).camera.exposure_ms == 2
    report = shoalrig("check", file, status=1).stdout
    for line in (
        "FAIL Flicker",
        "exposure_ms = 8.33",
        "FAIL Projector position",
        "FAIL Latency",
        "ok   Camera position",
    ):
        assert line in report


def test_a_planted_display_delay_is_measured():
    """A busy machine can only add to a latency, so the bound from above is left to the benchmark."""
    with open_workbench(Experiment(fish=1, camera=VirtualCamera(fps=30, display_delay_ms=80))) as bench:
        latencies = projector_latencies_ms(bench, true_calibration())
    assert len(latencies) == 12 and min(latencies) >= 80


def test_a_moved_camera_is_measured():
    white = np.full((720, 960), 235, np.uint8)
    reference, photo = (VirtualTank(1, VirtualCamera(seed=s)).camera.photograph(white, False) for s in (0, 1))
    points = np.array([(100.0, 100.0), (900.0, 800.0)])
    moved = ndimage.shift(photo, (-4, 9), order=1, mode="nearest") // 2
    assert camera_shift_px(reference, moved, points) == pytest.approx(np.array([(9, -4)] * 2), abs=0.7)
    assert (
        camera_shift_px(
            reference, np.random.default_rng(0).permutation(photo.ravel()).reshape(photo.shape), points
        )
        is None
    )
