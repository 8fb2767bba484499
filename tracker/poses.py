"""Head, centre and tail from other people's labels and detectors."""

import numpy as np


def pose_of_keypoints(points: np.ndarray) -> np.ndarray:
    """From (..., keypoints, 2) that are numbered from head to tail."""
    return np.stack([points[..., 0, :], points.mean(axis=-2), points[..., -1, :]], axis=-2)


def pose_in_box(image: np.ndarray, box: np.ndarray) -> np.ndarray:
    """A box (left, top, width, height) has no heading, so take the long axis of what is in it."""
    left, top = np.clip(box[:2], 0, np.array(image.shape[::-1]) - 1).astype(int)
    patch = image[top : top + int(box[3]) + 2, left : left + int(box[2]) + 2].astype(np.float32)
    rim = np.concatenate([patch[0], patch[-1], patch[:, 0], patch[:, -1]])
    ink = np.square(patch - np.median(rim)).ravel() + 1e-6
    pixels = np.indices(patch.shape)[::-1].reshape(2, -1).T
    outward = pixels - np.average(pixels, axis=0, weights=ink)
    axis = np.linalg.eigh((outward.T * ink) @ outward)[1][:, 1]
    if ink @ (outward @ axis) ** 3 > 0:  # the thin tail skews the ink its own way
        axis = -axis
    return box[:2] + box[2:] / 2 - 0.5 + np.outer([1, 0, -1], axis * (np.abs(axis) @ box[2:]) / 2)
