"""Draws identities, trails and the network over a session's frames."""

import cv2
import numpy as np

from rig.bus.messages import Network
from rig.colours import fish_colour
from rig.conditions.timeline import Timeline
from rig.export.windows import window_delay
from rig.session.reader import Session

TRAIL_S = 1.0
TRAIL_DOTS = 15
EDGES_PER_FISH = 2
WEAKEST = 0.15  # of a strong pull; weaker ones are not drawn
SUBPIXEL_BITS = 3
WHITE, INK = (255, 255, 255), (30, 30, 30)
CANVAS_PX = 900

Colour = tuple[int, ...]


class Overlay:
    """Without `footage`, it draws on a plain canvas that the arena fills."""

    def __init__(self, session: Session, frames: range, footage: bool) -> None:
        calibration, fish = session.manifest.calibration, session.manifest.fish
        self._calibration, self._frames = calibration, frames
        self._paths = paths = session.trajectories()
        timeline = Timeline(session)
        self._periods, self._directions = timeline.periods, timeline.recorded_directions(paths.positions)
        self._trail = round(TRAIL_S * session.manifest.fps)
        self._colours = [tuple(bytes.fromhex(fish_colour(k)[1:])[::-1]) for k in range(fish)]
        self._sources, self._pulls, self._stimulus = _strongest_pulls(session, frames)
        pulls = np.r_[self._pulls.ravel(), self._stimulus.ravel()]
        self._strong = float(np.percentile(pulls[pulls > 0], 95)) if (pulls > 0).any() else 1.0

        self._origin, self._zoom, size = np.zeros(2), 1.0, np.array(calibration.camera_size)
        if not footage:
            outline = calibration.tank_to_camera(calibration.arena.outline())
            self._zoom = 0.9 * CANVAS_PX / np.ptp(outline, axis=0).max()
            self._origin = outline.min(axis=0) - 0.05 * CANVAS_PX / self._zoom
            size = np.maximum(np.ptp(outline, axis=0) * self._zoom + 0.1 * CANVAS_PX, (CANVAS_PX, 0))
        self._picture_size = size.astype(int).tolist()
        self._unit = max(min(self._picture_size) / 900, 0.6)  # pixels in a hairline
        self._radius = self._unit * (11 if fish <= 20 else 8)
        self._caption_px = round(56 * self._unit)
        width, height = self._picture_size[0], self._picture_size[1] + self._caption_px
        self.size = width + width % 2, height + height % 2  # H.264 needs even sides

    def draw(self, frame: int, picture: np.ndarray | None) -> np.ndarray:
        """In BGR. The caption lies under the picture, so that the picture keeps its coordinates."""
        image = np.full((*self.size[::-1], 3), INK[0], np.uint8)
        width, height = self._picture_size
        image[:height, :width] = (
            235 if picture is None else cv2.cvtColor(picture[:height, :width], cv2.COLOR_GRAY2BGR)
        )
        self._draw_trails(image, frame)
        places = self._on_canvas(self._paths.positions_px[frame])
        self._draw_pulls(image, frame, places)
        for fish in np.flatnonzero(np.isfinite(places[:, 0])).tolist():
            self._draw_badge(image, fish, places[fish])
        self._draw_caption(image, frame)
        return image

    def _on_canvas(self, points_px: np.ndarray) -> np.ndarray:
        return (points_px - self._origin) * self._zoom

    def _draw_trails(self, image: np.ndarray, frame: int) -> None:
        """As dots that stay where they fell, which no one takes for an arrow."""
        every = max(self._trail // TRAIL_DOTS, 1)
        recent = self._paths.positions_px[max(frame - self._trail, 0) // every * every : frame : every]
        for trail, colour in zip(self._on_canvas(recent).transpose(1, 0, 2), self._colours, strict=True):
            for dot in _fixed(trail[np.isfinite(trail[:, 0])]).tolist():
                cv2.circle(
                    image,
                    dot,
                    round(1.8 * self._unit * 2**SUBPIXEL_BITS),
                    colour,
                    cv2.FILLED,
                    cv2.LINE_AA,
                    SUBPIXEL_BITS,
                )

    def _draw_pulls(self, image: np.ndarray, frame: int, places: np.ndarray) -> None:
        row = frame - self._frames.start
        for fish, rank in np.argwhere(self._pulls[row] > WEAKEST * self._strong):
            source = self._sources[row, fish, rank]
            along = (places[fish] - places[source]) @ (1, 1j)
            if abs(along) > 3 * self._radius:  # False if either is unseen
                step = along / abs(along) * self._radius
                # To one side, so that two fish that pull on each other get an arrow each.
                start = places[source] @ (1, 1j) + step * (1 + 0.4j)
                self._draw_arrow(
                    image, start, along - 2 * step, self._pulls[row, fish, rank], self._colours[source]
                )
        if self._directions is not None:
            ahead = self._paths.positions[frame] + 0.01 * self._directions[frame]
            alongs = (self._on_canvas(self._calibration.tank_to_camera(ahead)) - places) @ (1, 1j)
            pulled = (self._stimulus[row] > WEAKEST * self._strong) & self._directions[frame].any(axis=1)
            for fish in np.flatnonzero(pulled & (np.abs(alongs) > 0)):
                step = alongs[fish] / abs(alongs[fish]) * self._radius
                self._draw_arrow(
                    image, places[fish] @ (1, 1j) + step, 4 * step, self._stimulus[row, fish], WHITE
                )

    def _draw_arrow(
        self, image: np.ndarray, start: complex, along: complex, pull: float, colour: Colour
    ) -> None:
        width = self._unit * (0.6 + 3.4 * min(pull / self._strong, 1))
        barb = -along / abs(along) * (5 * self._unit + 2 * width)
        end = start + along
        strokes = np.array([[start, end], [end + barb * (1 + 0.55j), end], [end + barb * (1 - 0.55j), end]])
        lines = list(_fixed(np.stack([strokes.real, strokes.imag], axis=-1)))
        for ink, extra in ((INK, 2), (WHITE, 0)) if colour == WHITE else ((colour, 0),):
            cv2.polylines(image, lines, False, ink, max(round(width), 1) + extra, cv2.LINE_AA, SUBPIXEL_BITS)

    def _draw_badge(self, image: np.ndarray, fish: int, place: np.ndarray) -> None:
        """A ring, so that the fish shows through, and its number beside it."""
        colour, radius = self._colours[fish], round(self._radius * 2**SUBPIXEL_BITS)
        cv2.circle(
            image, _fixed(place).tolist(), radius, colour, round(2 * self._unit), cv2.LINE_AA, SUBPIXEL_BITS
        )
        text, scale = str(fish + 1), self._radius / 22
        (width, height), _ = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, scale, 1)
        left, bottom = np.clip(place + np.multiply((1, -1), self._radius), -1e6, 1e6).astype(int).tolist()
        cv2.rectangle(
            image, (left - 2, bottom + 2), (left + width + 2, bottom - height - 2), colour, cv2.FILLED
        )
        ink = INK if np.dot(colour, (0.11, 0.59, 0.3)) > 130 else WHITE
        self._write(image, text, (left, bottom), scale, ink)

    def _draw_caption(self, image: np.ndarray, frame: int) -> None:
        top, unit = self._picture_size[1], self._unit
        image[top:] = INK
        labels = [
            period.label for period in self._periods if period.frames.start <= frame < period.frames.stop
        ]
        moment = "   ".join([f"{self._paths.times[frame]:.2f} s", f"frame {frame}", *labels])
        legend = "Arrows run from a fish to those it pulls on, wider for a stronger pull."
        legend += "" if self._directions is None else " White: the stimulus."
        self._write(image, moment, (round(10 * unit), top + round(23 * unit)), 0.6 * unit, WHITE)
        self._write(image, legend, (round(10 * unit), top + round(46 * unit)), 0.48 * unit, (190, 190, 190))

    def _write(self, image: np.ndarray, text: str, at: tuple[int, int], scale: float, colour: Colour) -> None:
        cv2.putText(
            image, text, at, cv2.FONT_HERSHEY_SIMPLEX, scale, colour, max(round(self._unit), 1), cv2.LINE_AA
        )


def _fixed(points: np.ndarray) -> np.ndarray:
    return (np.clip(points, -1e6, 1e6) * 2**SUBPIXEL_BITS).round().astype(np.int32)


def _strongest_pulls(session: Session, frames: range) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each frame and fish, who pulls on it hardest, how hard, and how hard the stimulus does.

    A frame gets the network whose window is centred on it, which was recorded a little later.
    """
    manifest, delay = session.manifest, window_delay(session.manifest)
    shape = (len(frames), manifest.fish, min(EDGES_PER_FISH, manifest.fish))
    sources, pulls, stimulus = np.zeros(shape, int), np.zeros(shape), np.zeros(shape[:2])
    for batch in session.batches(Network, "frame", "weights", "stimulus_weights"):
        rows = batch["frame"] - delay - frames.start
        wanted = (rows >= 0) & (rows < len(frames))
        weights = np.nan_to_num(batch["weights"][wanted]) * (1 - np.eye(manifest.fish))
        sources[rows[wanted]] = strongest = np.argsort(-weights, axis=2)[..., : shape[2]]
        pulls[rows[wanted]] = np.take_along_axis(weights, strongest, axis=2)
        stimulus[rows[wanted]] = np.nan_to_num(batch["stimulus_weights"][wanted])
    return sources, pulls, stimulus
