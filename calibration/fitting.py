"""A whole calibration from the arena's outline and the projected spots, judged on spots that it never saw."""

from typing import NamedTuple

import cv2
import msgspec
import numpy as np
from scipy.optimize import least_squares

from .arena import Arena
from .calibration import Calibration
from .errors import CalibrationError
from .homography import as_homography, transform
from .lens import Lens
from .outline import fit_arena
from .spots import Spots

FEWEST_SPOTS = 40
WORST_RMS_MM = 1.5
WALL_CM = 0.7  # spots nearer than this to the wall may be cut by it


class Fit(NamedTuple):
    calibration: Calibration
    held_out: Spots
    rms_mm: float
    lit_share: float  # of the arena that the projector reaches


def calibrate_camera(
    size: tuple[int, int], arena: Arena, outline_px: np.ndarray, lens: Lens | None
) -> Calibration:
    homography = fit_arena(lens.undistort(outline_px) if lens else outline_px, arena)
    return Calibration(
        unit="cm", arena=arena, camera_size=size, lens=lens, camera_homography=as_homography(homography)
    )


def calibrate_projector(
    camera: Calibration, outline_px: np.ndarray, projector_size: tuple[int, int], spots: Spots
) -> Fit:
    """Add the projector to the camera's calibration. If that has no lens, the spots give its distortion."""
    spots = on_the_floor(spots, camera)
    if len(spots.camera_px) < FEWEST_SPOTS:
        raise CalibrationError(
            f"The camera saw {len(spots.camera_px)} of the projector's spots in the arena, and "
            f"{FEWEST_SPOTS} are "
            "needed. Check the display's number, dim the room, fix the exposure, and take off any "
            "infrared filter."
        )
    for_fitting = np.random.default_rng(0).random(len(spots.camera_px)) < 0.67
    fitting, held_out = spots.select(for_fitting), spots.select(~for_fitting)
    if camera.lens is None:
        lens = _lens_from_spots(fitting, camera.camera_size)
        camera = calibrate_camera(camera.camera_size, camera.arena, outline_px, lens)
    homography = _homography(camera.camera_to_tank(fitting.camera_px), fitting.projector_px)
    calibration = msgspec.structs.replace(
        camera, projector_size=projector_size, projector_homography=as_homography(homography)
    )
    rms_mm = float(np.sqrt(np.mean(errors_mm(calibration, held_out) ** 2)))
    if not rms_mm <= WORST_RMS_MM:
        raise CalibrationError(
            f"Dots would land {rms_mm:.1f} mm from their places, and the limit is {WORST_RMS_MM} mm. Let "
            "the water "
            "settle, keep the rig still, focus both lenses, and check that the floor is flat."
        )
    return Fit(calibration, held_out, rms_mm, _lit_share(calibration, projector_size))


def on_the_floor(spots: Spots, calibration: Calibration) -> Spots:
    """The spots well inside the arena. Any others fall on another plane."""
    arena = calibration.arena
    floor = Arena(
        arena.left + WALL_CM, arena.top + WALL_CM, arena.right - WALL_CM, arena.bottom - WALL_CM, arena.shape
    )
    return spots.select(floor.contains(calibration.camera_to_tank(spots.camera_px)))


def errors_mm(calibration: Calibration, spots: Spots) -> np.ndarray:
    """How far each spot lies from where the calibration expects it."""
    expected = calibration.projector_to_tank(spots.projector_px)
    return 10 * np.linalg.norm(calibration.camera_to_tank(spots.camera_px) - expected, axis=1)


def _homography(source: np.ndarray, target: np.ndarray) -> np.ndarray:
    homography, _ = cv2.findHomography(source, target, cv2.LMEDS)  # a misread spot mustn't bend the fit
    if homography is None:
        raise CalibrationError("The projector's spots don't lie on a plane in the camera's picture.")
    return homography


def _lens_from_spots(spots: Spots, size: tuple[int, int]) -> Lens:
    """A straight grid on a flat floor shows the radial distortion. The focal length is only nominal."""
    focal, middle = float(max(size)), (np.array(size) - 1) / 2

    def lens_of(values: np.ndarray) -> Lens:
        (k1, k2), (x, y) = values[:2].tolist(), (middle + focal * values[2:4]).tolist()
        return Lens((focal, focal), (x, y), (k1, k2, 0, 0, 0))

    def misfit(values: np.ndarray) -> np.ndarray:
        ideal = transform(np.append(values[4:], 1).reshape(3, 3), spots.projector_px)
        # The last terms hold what a small or undistorted grid can't tell near its likeliest value.
        return np.append(lens_of(values).distort(ideal) - spots.camera_px, values[1:4] * [2, 10, 10])

    start = np.append(np.zeros(4), _homography(spots.projector_px, spots.camera_px).ravel()[:8])
    return lens_of(least_squares(misfit, start, loss="soft_l1", f_scale=0.5, x_scale="jac").x)


def _lit_share(calibration: Calibration, projector_size: tuple[int, int]) -> float:
    arena = calibration.arena
    points = np.random.default_rng(0).uniform((arena.left, arena.top), (arena.right, arena.bottom), (5000, 2))
    pixels = calibration.tank_to_projector(points[arena.contains(points)])
    return float(((pixels >= 0) & (pixels < projector_size)).all(axis=1).mean())
