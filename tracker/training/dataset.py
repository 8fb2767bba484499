"""Samples from a labelled data set in Ultralytics' format."""

import os
from pathlib import Path

import numpy as np
import yaml  # type: ignore[import-untyped]

from tracker import TrackerError
from tracker.detections import Detections
from tracker.poses import pose_in_box, pose_of_keypoints
from tracker.sources.footage import PICTURE_SUFFIXES, EightBits
from tracker.sources.pictures import read_picture
from tracker.training.samples import Sample

MOST_PICTURES = 400  # of each part, spread evenly
LARGEST_TEXT_MB = 10


def read_dataset(file: Path) -> tuple[list[Sample], list[Sample]]:
    """The `train` and `val` parts. Not through Ultralytics' own reader, which may download and run things."""
    try:
        facts = yaml.safe_load(_small(file).read_text("utf-8-sig"))
        root = file.resolve().parent / (facts.get("path") or "")
        points, columns = map(int, facts.get("kpt_shape", (0, 2)))
        train, val = (_part(root, facts[name]) for name in ("train", "val"))
    except TrackerError:
        raise
    except Exception as error:  # any key can be missing, or hold anything
        raise TrackerError(f"{file} is no YOLO data set with `train` and `val` pictures: {error!r}") from None
    if points < 0 or columns not in (2, 3):
        raise TrackerError(f"{file}: kpt_shape must be the number of keypoints, and then 2 or 3.")
    return _samples(train, (points, columns)), _samples(val, (points, columns))


def _small(file: Path) -> Path:
    if file.stat().st_size > LARGEST_TEXT_MB * 1e6:
        raise TrackerError(f"{file} is too large: the limit for such a file is {LARGEST_TEXT_MB} MB.")
    return file


def _part(root: Path, places: str | list[str]) -> list[Path]:
    listed = places if isinstance(places, list) else [places]
    if not listed:
        raise FileNotFoundError("an empty list of folders")
    return [picture for place in listed for picture in _pictures(root / place)]


def _pictures(part: Path) -> list[Path]:
    files = (
        [part.parent / line for line in _small(part).read_text("utf-8-sig").splitlines()]
        if part.is_file()
        else part.rglob("*")
    )
    pictures = sorted(file for file in files if file.suffix.lower() in PICTURE_SUFFIXES)
    if not pictures:
        raise FileNotFoundError(f"no pictures in {part}")
    return pictures


def _samples(pictures: list[Path], shape: tuple[int, int]) -> list[Sample]:
    pictures = pictures[:: -(-len(pictures) // MOST_PICTURES)]
    labelled = [_read(picture, shape) for picture in pictures]
    lengths = [Detections(poses, np.empty(0)).lengths() for _, poses in labelled]
    if not len(np.concatenate(lengths)):
        raise TrackerError(f"None of the pictures beside {pictures[0]} has a label.")
    for picture, own in zip(pictures, lengths, strict=True):
        if not (own >= 1).all():
            raise TrackerError(f"{_labels(picture)} has a fish of no length.")
    usual = np.median(np.concatenate(lengths))
    return [
        Sample(image, poses, np.empty((0, 2)), float(np.median(own) if len(own) else usual))
        for (image, poses), own in zip(labelled, lengths, strict=True)
    ]


def _labels(picture: Path) -> Path:
    """Ultralytics' rule: the last folder called images becomes labels."""
    return Path(
        f"{os.sep}labels{os.sep}".join(str(picture).rsplit(f"{os.sep}images{os.sep}", 1))
    ).with_suffix(".txt")


def _read(picture: Path, shape: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
    if (image := read_picture(picture)) is None:
        raise TrackerError(f"{picture} can't be read.")
    image, labels = EightBits()(image), _labels(picture)
    size, poses = np.array(image.shape[::-1]), []
    lines = _small(labels).read_text("utf-8-sig", "replace").splitlines() if labels.exists() else []
    for line in filter(str.strip, lines):
        try:
            values = np.array(line.split(), float)
            box, points = values[1:5].reshape(2, 2), values[5:].reshape(shape)
        except ValueError:
            raise TrackerError(
                f"{labels}: a line needs a class, a box and {shape[0]} keypoints, not {line!r}."
            ) from None
        if not ((np.abs(values[1:] - 0.5) <= 1.5).all() and (box[1] > 0).all()):  # a visibility is up to 2
            raise TrackerError(
                f"{labels}: a label is in shares of the picture, from 0 to 1, unlike {line!r}."
            )
        if len(points) >= 2 and (points[:, 2:] > 0).all():
            poses.append(pose_of_keypoints(points[:, :2] * size - 0.5))
        else:
            poses.append(pose_in_box(image, np.append((box[0] - box[1] / 2) * size, box[1] * size)))
    return image, np.reshape(poses, (-1, 3, 2))
