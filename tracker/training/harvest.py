"""Samples from unlabelled footage, model-labelled by the tracker's own steady tracks."""

import time
from collections.abc import Iterator
from itertools import chain, groupby, islice

import numpy as np

from calibration import Calibration
from tracker.detections import Detector
from tracker.search import Region, measure_body_length
from tracker.sources import Frame
from tracker.sources.footage import Footage
from tracker.tracker import Tracker
from tracker.training.samples import Sample

BURST = 40  # frames tracked in a row
STEADY = 5  # frames for which a track must have been seen; that vouches for its weak detections too
STRIDE = 8  # frames between samples


def harvest(footage: Footage, fish: int, detector: Detector, bursts: int, seconds: float) -> Iterator[Sample]:
    """From up to `bursts` short stretches spread over the footage, or as much of it as `seconds` allow."""
    spacing, deadline = max((footage.length or 0) // bursts, BURST), time.perf_counter() + seconds
    length = None
    for _, stretch in islice(groupby(footage.frames(), lambda frame: frame.number // spacing), bursts):
        first = next(stretch)
        view = Calibration.overhead((first.image.shape[1], first.image.shape[0]))
        length = length or measure_body_length(detector, first.image, Region(view), fish)
        if length:
            tracker = Tracker(detector, view, fish, length)
            tracker.find_fish(first.image)
            yield from _steady(tracker, islice(chain([first], stretch), BURST), fish, length)
        if time.perf_counter() > deadline:
            return


def _steady(tracker: Tracker, frames: Iterator[Frame], fish: int, length: float) -> Iterator[Sample]:
    last_seen, seen_for = np.full((fish, 2), np.nan), np.zeros(fish)
    for count, frame in enumerate(frames, 1):
        sighting = tracker.step(frame)
        seen = ~np.isnan(sighting.positions[:, 0])
        last_seen[seen], seen_for = sighting.positions[seen], (seen_for + 1) * seen
        steady = seen_for >= STEADY
        if count % STRIDE == 0 and steady.mean() >= 0.8:  # with more missing, too many would pass for floor
            unsure = last_seen[~steady & ~np.isnan(last_seen[:, 0])]
            yield Sample(frame.image.copy(), sighting.poses[steady], unsure, length)
