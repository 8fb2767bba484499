"""Calibrating from an outline that is clicked in the console: for a rig, or for recorded footage."""

import shutil
import time
from collections.abc import Iterator
from contextlib import nullcontext
from functools import partial
from pathlib import Path

import cv2
import msgspec
import numpy as np
import tomlkit

from calibration.fitting import calibrate_camera
from calibration.pictures import check_picture
from calibration.spots import Spots
from rig.console.setup import SetupView
from rig.errors import UserError
from rig.experiment.loading import load_experiment
from rig.experiment.model import Experiment, FileCamera, Tank
from rig.files import require_new
from rig.preparation.calibrating import CHECK_PICTURE, LIT, calibrate, save_calibration
from rig.preparation.workbench import Workbench, open_workbench
from tracker.sources.footage import open_footage
from tracker.sources.seeking import frames_near, stated_duration

_rest = partial(time.sleep, 0.05)


def click_rig(experiment: Experiment, file: Path, headless: bool) -> None:
    def work(bench: Workbench | None, tank: Tank) -> Iterator[str | np.ndarray]:
        updated = save_tank(file, tank)
        yield f"The outline and the size are in {file}."
        with nullcontext(bench) if bench else open_workbench(updated) as bench:
            try:
                yield from calibrate(updated, bench, file.parent)
            finally:
                bench.show(LIT)
        yield np.asarray(cv2.imdecode(np.fromfile(file.parent / CHECK_PICTURE, np.uint8), cv2.IMREAD_COLOR))

    if isinstance(camera := experiment.camera, FileCamera):  # as a camera, it would run out meanwhile
        view = _footage_view(Path(camera.path), experiment.tank)
        view.attend(partial(work, None), _rest, headless)
        return
    with open_workbench(experiment) as bench:
        bench.photograph(LIT)
        view = SetupView(str(file), experiment.tank, lambda _: bench.newest)
        view.attend(partial(work, bench), lambda: next(bench.frames()), headless)


def click_footage(path: Path, out: Path, headless: bool) -> None:
    def work(tank: Tank) -> Iterator[str | np.ndarray]:
        image = _still(path, 0)
        size = image.shape[1], image.shape[0]
        calibration = calibrate_camera(size, tank.arena(), np.array(tank.outline_px), None)
        out.parent.mkdir(parents=True, exist_ok=True)
        save_calibration(calibration, out)
        yield f"Saved {out}. Give it to `shoalrig replay` as --calibration."
        yield check_picture(image, calibration, Spots(np.empty((0, 2)), np.empty((0, 2))), "Camera only.")

    require_new(out)
    _footage_view(path, Tank()).attend(work, _rest, headless)


def save_tank(file: Path, tank: Tank) -> Experiment:
    """Put the shape, size and outline into the experiment file, and leave the rest of it as it is."""
    text = file.read_bytes().decode("utf-8-sig")
    document = tomlkit.parse(text.replace("\r\n", "\n"))
    section = document.setdefault("tank", tomlkit.table())
    for key in ("shape", "size_cm", "outline_px"):
        value = msgspec.json.decode(msgspec.json.encode(getattr(tank, key)))  # tuples as lists
        if section.get(key) != value:
            section[key] = value
    target = file.resolve()
    draft = target.with_name(f".{target.name}.part")
    try:
        draft.write_text(tomlkit.dumps(document), "utf-8", newline="\r\n" if "\r\n" in text else "\n")
        shutil.copymode(target, draft)
        experiment = load_experiment(draft)  # a smaller tank may leave a goal outside it
        draft.replace(target)
    except UserError as error:
        raise UserError(str(error).replace(str(draft), f"With this tank, {file}")) from None
    finally:
        draft.unlink(missing_ok=True)
    return experiment


def _footage_view(path: Path, tank: Tank) -> SetupView:
    return SetupView(str(path), tank, partial(_still, path), stated_duration(open_footage(path, fps=1)))


def _still(path: Path, time_s: float) -> np.ndarray:
    frame = next(frames_near(open_footage(path, fps=1), time_s), None)  # any rate does for looking
    if frame is None:
        raise UserError(f"{path} holds no frame that can be read there.")
    return frame.image
