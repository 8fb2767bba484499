"""What is on show at one moment, in tank coordinates, and which way it moves at any point."""

import msgspec
import numpy as np


class Rotation(msgspec.Struct, frozen=True, tag="rotation", tag_field="kind"):
    """Dots that turn about a centre. Clockwise is as the camera sees it."""

    centre: tuple[float, float]
    clockwise: bool
    speed_deg_s: float
    angle_deg: float  # how far the pattern has turned clockwise
    visible: bool

    def direction(self, points: np.ndarray) -> np.ndarray:
        """Unit vectors along the rotation. A blank has them too, as the control for fish that mill."""
        tangent = self._tangent(points)
        radius = np.hypot(tangent[..., :1], tangent[..., 1:])
        return np.divide(tangent, radius, out=np.zeros_like(tangent), where=radius > 0)

    def flow(self, points: np.ndarray) -> np.ndarray:
        """The velocity of the pattern that a fish at each point sees."""
        return self._tangent(points) * np.radians(self.speed_deg_s) * self.visible

    def _tangent(self, points: np.ndarray) -> np.ndarray:
        return (points - self.centre)[..., ::-1] * ((-1.0, 1.0) if self.clockwise else (1.0, -1.0))


Field = Rotation
