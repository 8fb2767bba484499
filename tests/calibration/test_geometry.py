import cv2
import msgspec
import numpy as np
import pytest

from calibration import Arena, Calibration, Lens
from rig.virtual.optics import true_calibration


@pytest.mark.parametrize("seed", range(10))
def test_the_lens_agrees_with_opencv(seed):
    rng = np.random.default_rng(seed)
    lens = Lens((540.0, 535.0), (330.0, 245.0), tuple(rng.normal(0, [0.12, 0.03, 0.002, 0.002, 0.005])))
    rays = np.column_stack([rng.uniform(-0.5, 0.5, (50, 2)), np.ones(50)])
    matrix = np.array([[540.0, 0, 330], [0, 535, 245], [0, 0, 1]])
    expected = cv2.projectPoints(rays, np.zeros(3), np.zeros(3), matrix, np.array(lens.distortion))[0][:, 0]
    ideal = rays[:, :2] * lens.focal_px + lens.centre_px
    assert lens.distort(ideal) == pytest.approx(expected, abs=1e-6)
    assert lens.undistort(expected) == pytest.approx(ideal, abs=1e-3)


def test_camera_and_tank_are_inverse_and_keep_gaps():
    calibration = true_calibration()
    points = np.random.default_rng(0).uniform(0, 40, (7, 5, 2))
    points[3, 2] = np.nan
    back = calibration.camera_to_tank(calibration.tank_to_camera(points))
    np.testing.assert_allclose(back, points, atol=1e-4)


def test_headings_follow_the_perspective():
    squashed = msgspec.structs.replace(
        Calibration.overhead((100, 100), 1), camera_homography=((1, 0, 0), (0, 3**0.5, 0), (0, 0, 1))
    )
    assert squashed.headings_in_tank(np.array([[5.0, 5.0]]), np.radians([45])) == pytest.approx(
        np.radians(60)
    )


def test_without_a_scale_the_tank_is_in_pixels():
    points = np.array([[10.0, 30.0]])
    plain, scaled = Calibration.overhead((640, 480)), Calibration.overhead((640, 480), 20, (40, 0, 440, 400))
    assert (plain.unit, scaled.unit) == ("px", "cm")
    assert plain.camera_to_tank(points) == pytest.approx(points)
    assert scaled.camera_to_tank(points) == pytest.approx(points / 20)
    assert scaled.arena == Arena(2, 0, 22, 20)


@pytest.mark.parametrize("shape", ["rectangle", "round"])
def test_an_arena_encloses_its_area(shape):
    arena = Arena(0, 10, 40, 30, shape)
    assert cv2.contourArea(arena.outline().astype(np.float32)) == pytest.approx(arena.area, rel=0.005)


def test_a_calibration_survives_json():
    calibration = true_calibration()
    assert msgspec.json.decode(msgspec.json.encode(calibration), type=Calibration) == calibration
