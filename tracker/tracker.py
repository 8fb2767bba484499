"""Follows exactly N fish from frame to frame."""

from typing import NamedTuple

import numpy as np

from calibration import Calibration
from tracker.association import match
from tracker.detections import Detections, Detector
from tracker.identities import hand_over
from tracker.search import SURE, Region, Sweep, cover, survey
from tracker.tile_detector import tile_side
from tracker.tracks import SPARE, TRACK, new_tracks, predict, updated

SEARCH_TILES = 4  # per frame while a fish is missing: a whole search at once would miss several frames
PATROL_EVERY = 4  # frames between single search tiles otherwise, in case a track sits on something false
WATCH_S = 0.5  # a lost fish keeps a tile of its own for this long
SPARE_HANDICAP = 1.5  # in a close call, the detection goes to the fish


class Sighting(NamedTuple):
    """One frame's fish, by identity. A fish that was not seen has NaN for its pose and 0 confidence."""

    poses: np.ndarray  # (fish, 3, 2): head, centre and tail in pixels
    confidence: np.ndarray
    swimmers: int  # things in view that look and move like fish, whether or not they are among the N

    @property
    def positions(self) -> np.ndarray:
        return self.poses[:, 1]

    @property
    def headings(self) -> np.ndarray:
        """Radians from the picture's x axis towards its y axis."""
        ahead = self.poses[:, 0] - self.poses[:, 1]
        return np.arctan2(ahead[:, 1], ahead[:, 0])


class Tracker:
    def __init__(self, detector: Detector, calibration: Calibration, fish: int, body_length: float) -> None:
        self._detector, self._fish, self._body_length = detector, fish, body_length
        self._region = Region(calibration)
        self._sweep = Sweep(self._region, body_length)
        self._tracks = np.zeros(0, TRACK)
        self._frames, self._last_step_s = 0, -np.inf

    def find_fish(self, image: np.ndarray) -> None:
        """Search the whole picture at once, before the first step. Fish are numbered from left to right."""
        found = survey(self._detector, image, self._region, self._body_length).select(slice(self._fish))
        self._tracks = new_tracks(found.select(np.argsort(found.keypoints[:, 1, 0])), 0.0)
        self._tracks["identity"] = np.arange(len(self._tracks))
        self.step(image, 0.01)  # loads the compiled code, so that the first frame is as quick as any
        self._frames = 0

    def step(self, image: np.ndarray, time_s: float) -> Sighting:
        tracks, length = self._tracks, self._body_length
        if self._frames == 0:  # only now is the source's clock known
            tracks["seen_at"] = tracks["born_at"] = self._last_step_s = time_s - 0.05
        predicted = predict(tracks, time_s)
        found = self._detector.detect(image, self._choose_tiles(predicted, time_s), length)
        found = self._region.keep_inside(found)

        handicap = SPARE_HANDICAP * (tracks["identity"] == SPARE)
        speed = np.hypot(*tracks["velocity"].T)
        seen, chosen = match(predicted, speed, time_s - tracks["seen_at"], handicap, found, length)
        tracks[seen] = updated(tracks[seen], found.select(chosen), time_s)

        tracks = hand_over(tracks, self._fish, time_s, length)
        self._tracks = self._renew_spares(tracks, found, chosen, time_s)
        self._frames, self._last_step_s = self._frames + 1, time_s
        return self._report(time_s)

    def _choose_tiles(self, predicted: np.ndarray, time_s: float) -> np.ndarray:
        seen_at, is_fish = self._tracks["seen_at"], self._tracks["identity"] != SPARE
        centres = cover(
            predicted[time_s - seen_at < WATCH_S], tile_side(self._body_length), self._body_length
        )
        lost = is_fish & (seen_at < self._last_step_s)
        if lost.any() or is_fish.sum() < self._fish:
            count = SEARCH_TILES
        elif self._frames % PATROL_EVERY == 0:
            count = 1
        else:
            return centres
        return np.concatenate([centres, self._sweep.next_tiles(count, predicted[lost, 1])])

    def _renew_spares(
        self, tracks: np.ndarray, found: Detections, chosen: np.ndarray, time_s: float
    ) -> np.ndarray:
        """Drop the spares that vanished or never moved, and follow sure detections that no track took."""
        is_spare = tracks["identity"] == SPARE
        fresh = found.confidence > SURE
        fresh[chosen] = False
        if not (is_spare.any() or fresh.any()):
            return tracks
        spares = tracks[is_spare]
        still = (spares["range"] < 0.3 * self._body_length) & (time_s - spares["born_at"] > 0.5)
        spares = spares[~still & (time_s - spares["seen_at"] < 0.1)]
        spares = np.concatenate([spares, new_tracks(found.select(fresh), time_s)])
        best = np.argsort(-spares["trust"])[: 3 + self._fish // 4]
        return np.concatenate([tracks[~is_spare], spares[best]])

    def _report(self, time_s: float) -> Sighting:
        seen = self._tracks[self._tracks["seen_at"] == time_s]
        fish = seen[seen["identity"] != SPARE]
        poses, confidence = np.full((self._fish, 3, 2), np.nan), np.zeros(self._fish)
        poses[fish["identity"]], confidence[fish["identity"]] = fish["pose"], fish["confidence"]
        swimming = (seen["range"] > self._body_length) & (seen["trust"] > SURE)
        swimmers = np.count_nonzero(swimming | ((seen["identity"] != SPARE) & (seen["trust"] > 0.75)))
        return Sighting(poses, confidence, int(swimmers))
