import cv2
import numpy as np
import pytest
from msgspec.structs import replace

from calibration import Arena, Lens
from calibration.chessboard import fit_lens
from calibration.errors import CalibrationError
from calibration.fitting import calibrate_camera, calibrate_projector
from calibration.homography import as_homography, transform
from calibration.outline import fit_arena
from calibration.spots import Spots, locate_spots
from rig.virtual.optics import true_calibration
from stimulus.dots import Dots, place_dots
from stimulus.protocol import Protocol

CORNERS = np.array([(0, 0), (40, 0), (40, 40), (0, 40)], np.float32)
PROJECTIONS = {
    "mirrored and keystoned": [(800, 42), (164, 36), (136, 690), (822, 684)],
    "upside down": [(790, 670), (170, 690), (150, 40), (810, 60)],
    "on its side, mostly outside the tank": [(680, 180), (690, 560), (300, 570), (310, 170)],
    "too small for the tank": [(60, -150), (1000, -130), (1020, 800), (40, 820)],
}


def hidden_rig(projection):
    """Optics of its own, and a camera that photographs through them with glare, blur and noise."""
    homography = cv2.getPerspectiveTransform(CORNERS, np.array(PROJECTIONS[projection], np.float32))
    lens = Lens((1100, 1100), (530, 470), (-0.2, 0.06, 0.0005, -0.0004, 0))
    truth = replace(true_calibration(), lens=lens, projector_homography=as_homography(homography))
    coarse = np.stack(np.meshgrid(np.arange(3.5, 1008, 8), np.arange(3.5, 992, 8)), axis=2)
    warp = cv2.resize(truth.tank_to_projector(truth.camera_to_tank(coarse)), truth.camera_size).astype("f")
    rng, gain = np.random.default_rng(0), np.linspace(0.25, 0.7, 1008, dtype="f")
    noises = rng.normal(40, 2, (3, 992, 1008)).astype("f")

    def photograph(picture):
        light = cv2.GaussianBlur(cv2.remap(picture, warp, None, cv2.INTER_LINEAR), (5, 5), 1.2)
        return (light * gain + noises[rng.integers(3)]).astype(np.uint8)

    return truth, photograph


def calibrate(truth, spots):
    outline = truth.tank_to_camera(CORNERS[[2, 0, 3, 1]].astype(float)).round()
    camera = calibrate_camera(truth.camera_size, truth.arena, outline, None)
    return calibrate_projector(camera, outline, truth.projector_size, spots)


@pytest.mark.parametrize("projection", PROJECTIONS)
def test_dots_land_within_a_millimetre_and_turn_clockwise_at_the_set_speed(projection):
    truth, photograph = hidden_rig(projection)
    fit = calibrate(truth, locate_spots(truth.projector_size, photograph))
    assert fit.rms_mm < 0.3 and (fit.lit_share < 0.9) == (projection == "too small for the tank")

    schedule = Protocol().schedule((20, 20))
    meant = np.array([place_dots(Dots().arrange(), schedule.at(t)[1]) for t in (121, 121.5)])
    landed = truth.projector_to_tank(fit.calibration.tank_to_projector(meant))
    assert 10 * np.sqrt(np.square(landed - meant).sum(axis=2).mean()) < 1
    before, after = (landed - 20) @ [1, 1j]
    assert np.degrees(np.angle(after / before)) / 0.5 == pytest.approx(68.64, rel=0.005)


def test_a_bad_fit_and_a_dark_picture_are_refused():
    truth, rng = true_calibration(), np.random.default_rng(0)
    places = rng.uniform(2, 38, (400, 2))
    rippled = truth.tank_to_camera(places + rng.normal(0, 0.2, places.shape))
    with pytest.raises(CalibrationError, match="mm from their places"):
        calibrate(truth, Spots(truth.tank_to_projector(places), rippled))
    dark = rng.normal(30, 2, (3, 200, 200)).astype(np.uint8)
    with pytest.raises(CalibrationError, match="saw 0 of"):
        calibrate(truth, locate_spots((320, 240), lambda _: dark[rng.integers(3)]))


def test_a_round_arena_keeps_the_cameras_directions():
    angles = np.array([0.2, 1.1, 2.5, 3.3, 4.6, 5.5])
    rim = (600, 500) + np.column_stack([np.cos(angles), np.sin(angles)]) * (420, 400)
    homography = fit_arena(rim, Arena(0, 0, 50, 50, "round"))
    seen = np.array([(600, 500), (1020, 500), (600, 900)], float)
    assert transform(homography, seen) == pytest.approx(np.array([(25, 25), (50, 25), (25, 50)]), abs=0.01)


@pytest.mark.parametrize(
    ("outline", "complaint"),
    [
        ([(0, 0), (400, 0), (400, 200)], "4 corners"),
        ([(0, 0), (400, 0), (400, 0), (0, 200)], "corners of a rectangle"),
        ([(0, 0), (200, 0), (200, 400), (0, 400)], "width first"),
    ],
)
def test_an_outline_that_cannot_be_the_arena_is_refused(outline, complaint):
    with pytest.raises(CalibrationError, match=complaint):
        fit_arena(np.array(outline, float), Arena(0, 0, 60, 30))


def test_chessboard_photos_give_opencvs_focal_length(shared_data):
    photos = [
        cv2.imread(str(file), cv2.IMREAD_GRAYSCALE) for file in (shared_data / "chessboard").glob("*.jpg")
    ]
    fit = fit_lens(photos, (9, 6))
    assert fit.lens.focal_px == pytest.approx((535.9, 535.9), rel=0.01)
    assert fit.lens.centre_px == pytest.approx((342.3, 235.6), abs=3)
    assert fit.photos == 13 and fit.rms_px < 0.5
    with pytest.raises(CalibrationError, match="0 of the 2 photos"):
        fit_lens(photos[:2], (10, 7))
