"""The conditions of footage that has dots in it, but no log of them."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

import cv2
import numpy as np

from calibration import Calibration
from rig.conditions.turning import difference, find_turn
from stimulus.schedule import Step
from tracker.sources import Frame
from tracker.sources.footage import Footage
from tracker.sources.seeking import frames_near, stated_duration

LONG_STEP_S = 0.1
SHORT_STEP_S = 1 / 45  # rounded to frames; it must span one of the projector's
LONGEST_SIDE_PX = 700  # pictures are shrunk to this
GLIMPSES = 6  # at the least
GLIMPSE_EVERY_S = 5.0
SHORTEST_CONTROL_S = 0.75
CONTROL = "no rotation"


class Measurement(NamedTuple):
    time_s: float
    speed_deg_s: float  # positive clockwise
    x_px: float  # of the centre
    y_px: float


class Meter:
    """Measures the turning of whatever pattern lies in the arena."""

    def __init__(self, fps: float, calibration: Calibration) -> None:
        self._short = max(round(SHORT_STEP_S * fps), 1)
        self._long = self._short * max(round(LONG_STEP_S * fps / self._short), 1)
        self._picture_size = calibration.camera_size  # the tracker complains of any other
        self.frames_needed = 2 * self._long + 1
        self.reach_s = 1.5 * self._long / fps
        outline = calibration.tank_to_camera(calibration.arena.outline())
        self._corner, far = (
            np.clip([outline.min(axis=0), outline.max(axis=0)], 0, calibration.camera_size)
            .round()
            .astype(int)
        )
        self._factor = int(np.ceil((far - self._corner).max() / LONGEST_SIDE_PX)) or 1
        self._size = (far - self._corner) // self._factor

    def measure(self, frames: Iterable[Frame]) -> Iterator[Measurement]:
        """One for each long step in which a pattern turns."""
        on_step: deque[tuple[float, np.ndarray]] = deque(maxlen=3)
        just_after: deque[np.ndarray] = deque(maxlen=2)
        turn = None
        fitting = (frame for frame in frames if frame.image.shape[::-1] == self._picture_size)
        for count, frame in enumerate(fitting if self._size.min() >= 32 else ()):
            if count and count % self._long == self._short % self._long:
                just_after.append(self._shrink(frame.image))
            if count % self._long:
                continue
            on_step.append((frame.time_s, self._shrink(frame.image)))
            if len(on_step) < 3:
                continue
            (first_s, first), (middle_s, middle), (last_s, last) = on_step
            changes = difference(first, middle), difference(*just_after), difference(middle, last)
            if (turn := find_turn(*changes, self._long // self._short, turn)) and last_s > first_s:
                x, y = self._corner + (np.array(turn.centre) + 0.5) * self._factor - 0.5
                yield Measurement(middle_s, turn.angle_deg / ((last_s - first_s) / 2), x, y)

    def _shrink(self, image: np.ndarray) -> np.ndarray:
        (left, top), (right, bottom) = self._corner, self._corner + self._size * self._factor
        return cv2.resize(image[top:bottom, left:right], self._size.tolist(), interpolation=cv2.INTER_AREA)


def shows_dots(footage: Footage, calibration: Calibration) -> bool:
    """Whether anything turns in a few glimpses. Most footage has no dots, and must not pay for a search."""
    meter = Meter(footage.fps, calibration)
    return any(next(meter.measure(glimpse), None) for glimpse in _glimpses(footage, meter.frames_needed))


def measure_conditions(frames: Iterable[Frame], fps: float, calibration: Calibration) -> list[Step]:
    """A step for each speed of the dots, and a control for each time without. Empty if nothing turns."""
    from rig.conditions.stretches import find_stretches  # SciPy takes a while to load

    meter, end_s = Meter(fps, calibration), 0.0

    def timed() -> Iterator[Frame]:
        nonlocal end_s
        for frame in frames:
            end_s = frame.time_s + 1 / fps
            yield frame

    measured = np.reshape(list(meter.measure(timed())), (-1, len(Measurement._fields)))
    steps: list[Step] = []
    now = 0.0
    for stretch in find_stretches(measured[:, 0], measured[:, 1], meter.reach_s):
        x, y = calibration.camera_to_tank(np.median(measured[stretch.samples, 2:], axis=0)).tolist()
        start_s = round(stretch.start_s, 2) if stretch.start_s - now > SHORTEST_CONTROL_S else now
        stop_s = round(stretch.end_s if end_s - stretch.end_s > SHORTEST_CONTROL_S else end_s, 2)
        speeds = " to ".join(f"{float(f'{abs(speed):.2g}'):g}" for speed in stretch.ramp or [stretch.speed])
        label = f"{speeds} deg/s {'cw' if stretch.speed > 0 else 'ccw'}"
        step = Step(label, start_s, stop_s, (x, y), stretch.speed > 0, round(abs(stretch.speed), 2), True)
        steps += [_control(step, now, start_s), step] if start_s > now else [step]
        now = stop_s
    if steps and end_s - now > SHORTEST_CONTROL_S:
        steps.append(_control(steps[-1], now, round(end_s, 2)))
    return steps


def _control(like: Step, start_s: float, end_s: float) -> Step:
    return Step(CONTROL, start_s, end_s, like.centre, like.clockwise, 0.0, False)


def _glimpses(footage: Footage, frames: int) -> Iterator[list[Frame]]:
    """Runs of frames spread over the footage, from keyframes wherever those are close enough together."""
    duration_s = stated_duration(footage)
    if not duration_s:  # as in a recording that was cut off
        source = footage.frames()
        while glimpse := list(islice(source, frames)):
            yield glimpse
            deque(islice(source, round(footage.fps)), maxlen=0)
        return
    every_s = min(duration_s / GLIMPSES, GLIMPSE_EVERY_S)
    last_s, reading = -every_s, iter(list[Frame]())
    for wanted_s in np.arange(every_s / 2, duration_s, every_s).tolist():
        jumped = frames_near(footage, wanted_s)
        first = next(jumped, None)
        if first and first.time_s > last_s:
            reading = chain([first], jumped)
        elif wanted_s - last_s > 1.9 * every_s:
            next((frame for frame in reading if frame.time_s >= wanted_s), None)
        else:
            continue
        if glimpse := list(islice(reading, frames)):
            last_s = glimpse[0].time_s
            yield glimpse
