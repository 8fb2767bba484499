"""Reads one picture file."""

import warnings
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np

from tracker import LONGEST_SIDE_PX
from tracker.sources import SourceError

LARGEST_BYTES = 8 * LONGEST_SIDE_PX**2 + 10_000_000  # four channels of 16 bits, uncompressed
TOO_LARGE = f"the limit of {LONGEST_SIDE_PX} pixels a side"


def require_side(path: Path, width: int, height: int) -> None:
    if max(width, height) > LONGEST_SIDE_PX:
        raise SourceError(f"{path} is {width}×{height} pixels, beyond {TOO_LARGE}.")


def read_picture(file: Path) -> np.ndarray | None:
    """Grey, at the file's own depth. None if the file is damaged."""
    try:
        if file.stat().st_size > LARGEST_BYTES:
            raise SourceError(f"{file} is larger than any picture within {TOO_LARGE}.")
        require_side(file, *_stated_size(file))
        # Not cv2.imread, which can't open paths with accents on Windows.
        image = cv2.imdecode(np.fromfile(file, np.uint8), cv2.IMREAD_GRAYSCALE | cv2.IMREAD_ANYDEPTH)
    except OSError as error:
        raise SourceError(f"{file} can't be read: {error.strerror}.") from None
    except cv2.error:
        return None
    if image is not None:
        require_side(file, image.shape[1], image.shape[0])
    return image


def _stated_size(file: Path) -> tuple[int, int]:
    """From the header alone, which OpenCV can't do: a small file can unpack to gigabytes."""
    from PIL import Image  # here, so that a live trial starts without it

    with suppress(OSError, ValueError), warnings.catch_warnings(action="ignore"):
        try:
            with Image.open(file) as picture:
                return picture.size
        except Image.DecompressionBombError:
            raise SourceError(f"{file} is far beyond {TOO_LARGE}.") from None
    return 0, 0
