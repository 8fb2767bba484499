"""Runs the tracker and its peer on a scene, and scores them with motmetrics."""

import time
from types import SimpleNamespace
from typing import NamedTuple

import motmetrics
import numpy as np

from benchmarks.scenes import Scene
from tracker.detections import Detections
from tracker.encounters import Meeting
from tracker.models import load_detector
from tracker.repair import bridge_gaps, true_order
from tracker.search import Region, measure_body_length
from tracker.tracker import Tracker


class Run(NamedTuple):
    truth: np.ndarray  # (frames, fish, 2)
    live: np.ndarray
    repaired: np.ndarray
    meetings: list[Meeting]
    detections: list[Detections]
    seconds: np.ndarray  # that each step took


class Score(NamedTuple):
    matched: float
    idf1: float
    switches: list[tuple[int, int]]  # the frame, and the identity that the fish then got


class _Eavesdropper:
    """A detector that keeps its last answer, for the peer."""

    def __init__(self) -> None:
        self._detector = load_detector()
        self.provider = self._detector.provider

    def detect(self, image: np.ndarray, centres: np.ndarray, body_length: float) -> Detections:
        self.last = self._detector.detect(image, centres, body_length)
        return self.last


def track(scene: Scene) -> Run:
    detector, region, rows, meetings = _Eavesdropper(), Region(scene.calibration), [], []
    for frame, truth in scene.frames:
        if frame.number == 0:
            length = measure_body_length(detector, frame.image, region, scene.fish)
            tracker = Tracker(detector, scene.calibration, scene.fish, length)
            tracker.find_fish(frame.image)
        start = time.perf_counter()
        sighting = tracker.step(frame)
        rows.append(
            (
                frame.time_s,
                truth,
                sighting.positions,
                time.perf_counter() - start,
                region.keep_inside(detector.last),
            )
        )
        meetings += sighting.meetings
    *columns, detections = zip(*rows, strict=True)
    times, truth, live, seconds = map(np.array, columns)
    order = true_order(np.arange(len(live)), scene.fish, [m for m in meetings if m.corrected])
    repaired = bridge_gaps(times, np.take_along_axis(live, order[..., None], axis=1), scene.body_length)
    return Run(truth, live, repaired, meetings + tracker.unfinished_meetings(), list(detections), seconds)


def numbered(positions: np.ndarray) -> list[dict[int, np.ndarray]]:
    return [{fish: xy for fish, xy in enumerate(frame) if not np.isnan(xy[0])} for frame in positions]


def bytetrack(detections: list[Detections], body_length: float) -> list[dict[int, np.ndarray]]:
    """Ultralytics' ByteTrack with its default settings, on boxes around our poses."""
    import tracker.training  # noqa: F401 (keeps Ultralytics off the network)

    # isort: split
    from ultralytics.engine.results import Boxes
    from ultralytics.trackers.byte_tracker import BYTETracker
    from ultralytics.utils import ROOT, YAML

    peer, margin, frames = (
        BYTETracker(SimpleNamespace(**YAML.load(ROOT / "cfg/trackers/bytetrack.yaml"))),
        0.1 * body_length,
        [],
    )
    for poses, confidence in detections:
        boxes = np.column_stack(
            [poses.min(axis=1) - margin, poses.max(axis=1) + margin, confidence, 0 * confidence]
        )
        frames.append({int(row[4]): poses[int(row[-1]), 1] for row in peer.update(Boxes(boxes, (1, 1)))})
    return frames


def score(truth: np.ndarray, tracks: list[dict[int, np.ndarray]], body_length: float) -> Score:
    """A track matches within half a body length."""
    events = motmetrics.MOTAccumulator(auto_id=True)
    for real, found in zip(numbered(truth), tracks, strict=True):
        a, b = (np.reshape(list(points.values()), (-1, 2)) for points in (real, found))
        distance = np.linalg.norm(a[:, None] - b, axis=2)
        events.update(list(real), list(found), np.where(distance < body_length / 2, distance, np.nan))
    summary = motmetrics.metrics.create().compute(events, metrics=["recall", "idf1"])
    switches = events.mot_events.query("Type == 'SWITCH'")
    where = [(frame, int(given)) for (frame, _), given in switches["HId"].items()]
    return Score(float(summary["recall"].iloc[0]), float(summary["idf1"].iloc[0]), where)
