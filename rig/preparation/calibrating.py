"""`shoalrig calibrate`: from the rig to the files beside its experiment."""

from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

import cv2
import msgspec
import numpy as np

from calibration import Calibration
from calibration.chessboard import LensFit, fit_lens
from calibration.fitting import calibrate_camera, calibrate_projector
from calibration.pictures import check_picture, with_rulers
from calibration.spots import Spots, locate_spots
from rig.errors import UserError
from rig.experiment.geometry import CALIBRATION
from rig.experiment.model import Experiment, Tank, VirtualCamera
from rig.limits import MOST_CHESSBOARDS
from rig.preparation.workbench import Workbench
from rig.virtual.optics import true_corners_px
from tracker.sources.footage import Pictures

REFERENCE = "calibration-reference.png"  # the empty tank, by which `check` tells whether the camera has moved
CHECK_PICTURE = "calibration-check.png"
LIT = 235


def calibrate(experiment: Experiment, bench: Workbench, folder: Path) -> Iterator[str]:
    """Does the work, and yields what to tell the user. Nothing is saved unless the fit is good."""
    tank, reference = experiment.tank, bench.photograph(LIT)
    size = reference.shape[1], reference.shape[0]
    outline = np.array(tank.outline_px)
    if not len(outline) and isinstance(experiment.camera, VirtualCamera):
        outline = true_corners_px()
    if not len(outline):
        view = folder / f"camera-view-{datetime.now():%Y%m%d-%H%M%S}.png"
        _save_picture(view, with_rulers(reference))
        points = "5 or more points on the rim" if tank.shape == "round" else "the 4 corners"
        raise UserError(
            f"Open {view}, read off {points} of the tank's floor, and enter them under [tank] as "
            "outline_px = [[x, y], ...]. Then calibrate again. Or click them, with --click."
        )

    lens_fit = _fit_lens(tank, size)
    if lens_fit:
        yield (
            f"Lens: focal length {lens_fit.lens.focal_px[0]:.1f} px, to {lens_fit.rms_px:.2f} px RMS in "
            f"{lens_fit.photos} photos."
        )
    calibration = calibrate_camera(size, tank.arena(), outline, lens_fit.lens if lens_fit else None)
    held_out, verdict = Spots(np.empty((0, 2)), np.empty((0, 2))), "Camera only: no display is named."
    if bench.screen:
        projector_size = bench.screen.surface.get_size()
        spots = locate_spots(projector_size, bench.photograph)
        calibration, held_out, rms_mm, lit_share = calibrate_projector(
            calibration, outline, projector_size, spots
        )
        verdict = (
            f"Dots land within {rms_mm:.2f} mm RMS, on {len(held_out.camera_px)} spots held out of the fit."
        )
        if lit_share < 0.99:
            yield f"The projector reaches only {lit_share:.0%} of the tank's floor."
    yield verdict

    if kept := _set_aside(folder):
        yield f"The previous calibration is now in {kept}."
    save_calibration(calibration, folder / CALIBRATION)
    _save_picture(folder / REFERENCE, reference)
    _save_picture(folder / CHECK_PICTURE, check_picture(reference, calibration, held_out, verdict))
    yield (
        f"Saved {folder / CALIBRATION}. In {CHECK_PICTURE}, the green line must follow the edge of the floor."
    )


def save_calibration(calibration: Calibration, file: Path) -> None:
    file.write_bytes(msgspec.json.format(msgspec.json.encode(calibration)) + b"\n")


def _fit_lens(tank: Tank, size: tuple[int, int]) -> LensFit | None:
    if tank.chessboard is None:
        return None
    if not Path(tank.chessboard).is_dir():
        raise UserError(f"The chessboard folder {tank.chessboard} doesn't exist.")
    pictures = Pictures(Path(tank.chessboard), fps=1)
    if pictures.length > MOST_CHESSBOARDS:
        raise UserError(
            f"{tank.chessboard} holds {pictures.length} photos, and the limit is {MOST_CHESSBOARDS}."
        )
    photos = [frame.image for frame in pictures.frames()]
    if any(photo.shape[::-1] != size for photo in photos):
        raise UserError("The chessboard photos must all have the camera's size, {}×{} pixels.".format(*size))
    return fit_lens(photos, tank.chessboard_corners)


def _set_aside(folder: Path) -> Path | None:
    old = [folder / name for name in (CALIBRATION, REFERENCE, CHECK_PICTURE) if (folder / name).exists()]
    if not old:
        return None
    archive = folder / "old-calibrations" / f"{datetime.now():%Y%m%d-%H%M%S}"
    archive.mkdir(parents=True)
    for file in old:
        file.rename(archive / file.name)
    return archive


def _save_picture(file: Path, picture: np.ndarray) -> None:
    file.write_bytes(cv2.imencode(".png", picture)[1].tobytes())
