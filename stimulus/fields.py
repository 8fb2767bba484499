"""What is on show at one moment, in tank coordinates, and which way it moves at any point."""

import msgspec
import numpy as np

Point = tuple[float, float]


class Rotation(msgspec.Struct, frozen=True, tag="rotation", tag_field="kind"):
    """Dots that turn about a centre. Clockwise is as the camera sees it."""

    centre: Point
    clockwise: bool
    speed_deg_s: float
    angle_deg: float  # how far the pattern has turned clockwise
    visible: bool
    contrast: float = 1.0

    def direction(self, points: np.ndarray) -> np.ndarray:
        """Unit vectors along the rotation. A blank has them too, as the control for fish that mill."""
        return _unit(self._tangent(points))

    def flow(self, points: np.ndarray) -> np.ndarray:
        """The velocity of the pattern that a fish at each point sees."""
        return self._tangent(points) * np.radians(self.speed_deg_s) * self.visible

    def advanced(self, seconds: float) -> "Rotation":
        turned = self.speed_deg_s * seconds * (1 if self.clockwise else -1)
        return msgspec.structs.replace(self, angle_deg=(self.angle_deg + turned) % 360)

    def _tangent(self, points: np.ndarray) -> np.ndarray:
        return (points - self.centre)[..., ::-1] * ((-1.0, 1.0) if self.clockwise else (1.0, -1.0))


class Patch(msgspec.Struct, frozen=True, tag="patch", tag_field="kind"):
    """A round window onto dots that drift. The window moves with a fish, but the dots don't move with it."""

    centre: Point
    radius: float
    drift: Point  # cm/s
    shift: Point  # how far the dots have drifted
    visible: bool
    contrast: float = 1.0
    target: int | None = None  # the fish that it follows; None in a playback

    def direction(self, points: np.ndarray) -> np.ndarray:
        """Unit vectors along the drift inside the window, and zero outside it."""
        return _unit(self.flow(points))

    def flow(self, points: np.ndarray) -> np.ndarray:
        inside = np.linalg.norm(points - self.centre, axis=-1, keepdims=True) <= self.radius
        return (inside & self.visible) * np.array(self.drift, float)

    def advanced(self, seconds: float) -> "Patch":
        shift = self.shift[0] + self.drift[0] * seconds, self.shift[1] + self.drift[1] * seconds
        return msgspec.structs.replace(self, shift=shift)


Field = Rotation | Patch


def _unit(vectors: np.ndarray) -> np.ndarray:
    length = np.hypot(vectors[..., :1], vectors[..., 1:])
    return np.divide(vectors, length, out=np.zeros_like(vectors), where=length > 0)
