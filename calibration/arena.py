"""Where the fish can be."""

from typing import Literal

import msgspec
import numpy as np


class Arena(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A rectangle in tank coordinates, or the ellipse that fits inside it."""

    left: float
    top: float
    right: float
    bottom: float
    shape: Literal["rectangle", "round"] = "rectangle"

    def __post_init__(self) -> None:
        if not np.isfinite(self.size).all():
            raise ValueError("an arena's size must be finite")
        if not (self.left < self.right and self.top < self.bottom):
            raise ValueError("an arena's top-left corner must lie above and left of its bottom-right corner")

    @property
    def centre(self) -> tuple[float, float]:
        return (self.left + self.right) / 2, (self.top + self.bottom) / 2

    @property
    def size(self) -> tuple[float, float]:
        return self.right - self.left, self.bottom - self.top

    @property
    def area(self) -> float:
        return self.size[0] * self.size[1] * (np.pi / 4 if self.shape == "round" else 1)

    def contains(self, points: np.ndarray) -> np.ndarray:
        outward = np.abs(points - self.centre) / self.size * 2
        if self.shape == "round":
            return np.hypot(outward[..., 0], outward[..., 1]) <= 1
        return outward.max(axis=-1) <= 1

    def outline(self) -> np.ndarray:
        """Points along the wall, close enough together to follow a lens's distortion."""
        angle = np.linspace(0, 2 * np.pi, 64, endpoint=False)
        outward = np.column_stack([np.cos(angle), np.sin(angle)])
        if self.shape == "rectangle":
            outward /= np.abs(outward).max(axis=1, keepdims=True)
        return self.centre + outward * self.size / 2
