"""Samples from a labelled data set in Ultralytics' format."""

from itertools import chain
from pathlib import Path

import cv2
import numpy as np
from ultralytics.data.utils import img2label_paths
from ultralytics.utils import YAML

from tracker import TrackerError
from tracker.detections import Detections
from tracker.poses import pose_in_box, pose_of_keypoints
from tracker.sources.footage import PICTURE_SUFFIXES
from tracker.training.samples import Sample

MOST_PICTURES = 400  # of each part, spread evenly


def read_dataset(file: Path) -> tuple[list[Sample], list[Sample]]:
    """The `train` and `val` parts. Not through Ultralytics' own reader, which may download and run things."""
    try:
        facts = YAML.load(file)
        root, shape = file.resolve().parent / facts.get("path", ""), facts.get("kpt_shape", (0, 2))
        train, val = ([_pictures(root / part) for part in np.ravel(facts[name])] for name in ("train", "val"))
    except Exception as error:  # Ultralytics asserts, and YAML has errors of its own
        raise TrackerError(f"{file} is no YOLO data set with `train` and `val` pictures: {error!r}") from None
    return _samples([*chain(*train)], shape), _samples([*chain(*val)], shape)


def _pictures(part: Path) -> list[Path]:
    files = (
        [part.parent / line for line in part.read_text("utf-8").splitlines()]
        if part.is_file()
        else part.rglob("*")
    )
    pictures = sorted(file for file in files if file.suffix.lower() in PICTURE_SUFFIXES)
    if not pictures:
        raise FileNotFoundError(f"no pictures in {part}")
    return pictures


def _samples(pictures: list[Path], shape: tuple[int, int]) -> list[Sample]:
    pictures = pictures[:: -(-len(pictures) // MOST_PICTURES)]
    labelled = [
        _read(*pair, shape) for pair in zip(pictures, img2label_paths(list(map(str, pictures))), strict=True)
    ]
    lengths = [Detections(poses, np.empty(0)).lengths() for _, poses in labelled]
    if not len(np.concatenate(lengths)):
        raise TrackerError(f"None of the pictures beside {pictures[0]} has a label.")
    usual = np.median(np.concatenate(lengths))
    return [
        Sample(image, poses, np.empty((0, 2)), float(np.median(own) if len(own) else usual))
        for (image, poses), own in zip(labelled, lengths, strict=True)
    ]


def _read(picture: Path, labels: str, shape: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
    image = cv2.imdecode(np.fromfile(picture, np.uint8), cv2.IMREAD_GRAYSCALE)
    if image is None:
        raise TrackerError(f"{picture} can't be read.")
    size, poses = np.array(image.shape[::-1]), []
    lines = Path(labels).read_text("utf-8-sig").splitlines() if Path(labels).exists() else []
    for line in filter(str.strip, lines):
        try:
            values = np.array(line.split(), float)
            box, points = values[1:5].reshape(2, 2) * size, values[5:].reshape(shape)
        except ValueError:
            raise TrackerError(
                f"{labels}: a line needs a class, a box and {shape[0]} keypoints, not {line!r}."
            ) from None
        if len(points) >= 2 and (points[:, 2:] > 0).all():
            poses.append(pose_of_keypoints(points[:, :2] * size - 0.5))
        else:
            poses.append(pose_in_box(image, np.append(box[0] - box[1] / 2, box[1])))
    return image, np.reshape(poses, (-1, 3, 2))
