"""Follows exactly N fish from frame to frame."""

from typing import NamedTuple

import numpy as np

from calibration import Calibration
from tracker.appearance import contrasts, describe
from tracker.association import UNSEEN_COST, assign, costs, swap_risks
from tracker.detections import Detections, Detector
from tracker.encounters import Encounters, Meeting
from tracker.identities import credible, hand_over
from tracker.search import SURE, Region, Sweep, cover, steadied, survey
from tracker.sources import Frame
from tracker.tile_detector import tile_side
from tracker.tracks import MOVED, SPARE, TRACK, new_tracks, predict, updated

SEARCH_TILES = 4  # per frame while a fish is missing: a whole search at once would miss several frames
PATROL_EVERY = 4  # frames between single search tiles otherwise, in case a track sits on something false
WATCH_S = 0.5  # a lost fish keeps a tile of its own for this long
SPARE_HANDICAP = 4.0  # in a close call, the detection goes to the fish
FAINT = 0.35  # of the fish's usual contrast
LEAP = 0.3  # body lengths from where a fish was expected
FIRST_STEP_S = 0.03  # supposed to have passed before the first frame by a new clock


class Sighting(NamedTuple):
    """One frame's fish, by identity. A fish that was not seen has NaN for its pose and 0 confidence."""

    poses: np.ndarray  # (fish, 3, 2): head, centre and tail in pixels
    confidence: np.ndarray
    swimmers: int  # things in view that look and move like fish, whether or not they are among the N
    meetings: list[Meeting]  # the close encounters that have just ended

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
        self._tracks, self._encounters = np.zeros(0, TRACK), Encounters(fish)
        self._contrast = 0.0
        self._frames, self._last_step_s, self._tiles = 0, 0.0, np.empty((0, 2))

    def find_fish(self, image: np.ndarray) -> None:
        """Search the whole picture at once, before the first step. Fish are numbered from left to right."""
        found = survey(self._detector, image, self._region, self._body_length)
        contrast = contrasts(image, found.keypoints, self._body_length)
        self._contrast = float(np.median(contrast[: (self._fish + 1) // 2])) if len(contrast) else 0.0
        found = found.select(contrast >= FAINT * self._contrast).select(slice(self._fish))
        self._tracks = new_tracks(found.select(np.argsort(found.keypoints[:, 1, 0])), 0.0)
        self._tracks["identity"] = np.arange(len(self._tracks))
        self.step(Frame(0, 0.0, image))  # loads the compiled code, so that the first frame is as quick as any
        self.restart_clock()

    def restart_clock(self) -> None:
        """Keep the fish, but take the next frame's number and time as they come."""
        self._frames, self._encounters = 0, Encounters(self._fish)

    def step(self, frame: Frame) -> Sighting:
        tracks, time_s, length = self._tracks, frame.time_s, self._body_length
        if self._frames == 0:
            shift_s, self._last_step_s = time_s - FIRST_STEP_S - self._last_step_s, time_s - FIRST_STEP_S
            tracks["seen_at"] = np.minimum(tracks["seen_at"] + shift_s, self._last_step_s)
            tracks["born_at"] += shift_s
        predicted = predict(tracks, time_s)
        found = self._detector.detect(frame.image, self._choose_tiles(predicted, time_s), length)
        found = self._region.keep_inside(found)
        contrast = contrasts(frame.image, found.keypoints, length)

        cost = costs(predicted, np.hypot(*tracks["velocity"].T), time_s - tracks["seen_at"], found, length)
        # The detector sees each tile at full contrast, so a smudge or a reflection can look like a fish.
        # Something faint may carry a track on, but can't start or revive one.
        faint = contrast < FAINT * self._contrast
        cost[np.ix_(tracks["seen_at"] < self._last_step_s, faint)] = np.inf
        seen, taken = assign(cost + SPARE_HANDICAP * (tracks["identity"] == SPARE)[:, None], UNSEEN_COST)
        tracks[seen] = updated(tracks[seen], found.select(taken), time_s)
        if len(taken):
            self._contrast += 0.02 * (float(contrast[taken].mean()) - self._contrast)
        chosen = np.full(len(tracks), -1)
        chosen[seen] = taken
        risks = swap_risks(self._by_identity(cost, np.inf), self._by_identity(chosen, -1))
        expected = self._by_identity(predicted[:, 1], np.nan)

        born = self._by_identity(tracks["born_at"], np.nan)
        fresh = (found.confidence > SURE) & ~faint
        fresh[taken] = False
        self._tracks = self._renew_spares(
            hand_over(tracks, self._fish, time_s, length), found.select(fresh), time_s
        )
        suspect = (risks > 0.1).any(axis=1) | (self._by_identity(self._tracks["born_at"], np.nan) != born)
        meetings = self._review(frame, risks)
        self._frames, self._last_step_s = self._frames + 1, time_s
        return self._report(meetings, expected, suspect)

    def unfinished_meetings(self) -> list[Meeting]:
        return self._encounters.finish()

    def _choose_tiles(self, predicted: np.ndarray, time_s: float) -> np.ndarray:
        seen_at, is_fish = self._tracks["seen_at"], self._tracks["identity"] != SPARE
        watched = predicted[time_s - seen_at < WATCH_S]
        centres = cover(watched, tile_side(self._body_length), self._body_length)
        self._tiles = centres = steadied(centres, self._tiles, self._body_length)
        lost = is_fish & (seen_at < self._last_step_s)
        if lost.any() or is_fish.sum() < self._fish:
            count = SEARCH_TILES
        elif self._frames % PATROL_EVERY == 0:
            count = 1
        else:
            return centres
        return np.concatenate([centres, self._sweep.next_tiles(count, predicted[lost, 1])])

    def _renew_spares(self, tracks: np.ndarray, fresh: Detections, time_s: float) -> np.ndarray:
        """Drop the spares that vanished or never moved, and follow sure detections that no track took."""
        is_spare = tracks["identity"] == SPARE
        if not (is_spare.any() or len(fresh.confidence)):
            return tracks
        spares = tracks[is_spare]
        still = (spares["range"] < MOVED * self._body_length) & (time_s - spares["born_at"] > 0.5)
        spares = spares[~still & (time_s - spares["seen_at"] < 0.1)]
        spares = np.concatenate([spares, new_tracks(fresh, time_s)])
        best = np.argsort(-spares["trust"])[: 3 + self._fish // 4]
        return np.concatenate([tracks[~is_spare], spares[best]])

    def _review(self, frame: Frame, risks: np.ndarray) -> list[Meeting]:
        """Keep the encounters up to date, and give back identities that turn out to have been swapped."""
        centres = self._by_identity(self._tracks["pose"][:, 1], np.nan) @ [1, 1j]
        apart = np.abs(centres[:, None] - centres) / self._body_length
        looks = describe(frame.image, self._seen(frame.time_s, "pose", np.nan), self._body_length)
        elapsed_s = min(frame.time_s - self._last_step_s, 0.1)
        meetings = self._encounters.step(frame.number, frame.time_s, elapsed_s, apart, risks, looks)
        for meeting in meetings:
            if meeting.corrected:
                both = np.isin(self._tracks["identity"], (meeting.fish, meeting.other))
                self._tracks["identity"][both] = self._tracks["identity"][both][::-1]
        return meetings

    def _report(self, meetings: list[Meeting], expected: np.ndarray, suspect: np.ndarray) -> Sighting:
        time_s = self._last_step_s
        poses, confidence = self._seen(time_s, "pose", np.nan), self._seen(time_s, "confidence", 0.0)
        # A gap of one frame keeps the estimator from reading a change of identity as a movement.
        withheld = suspect & (np.hypot(*(poses[:, 1] - expected).T) > LEAP * self._body_length)
        withheld[[fish for meeting in meetings if meeting.corrected for fish in meeting[:2]]] = True
        believed = credible(self._tracks, self._body_length)
        withheld |= ~self._by_identity(believed, False)
        poses[withheld], confidence[withheld] = np.nan, 0.0

        tracks = self._tracks
        swimming = (tracks["range"] > self._body_length) & (tracks["trust"] > SURE)
        swimmers = np.count_nonzero(
            np.where(tracks["identity"] == SPARE, swimming, believed) & (tracks["seen_at"] == time_s)
        )
        return Sighting(poses, confidence, int(swimmers), meetings)

    def _seen(self, time_s: float, field: str, otherwise: float) -> np.ndarray:
        return self._by_identity(self._tracks[field], otherwise, self._tracks["seen_at"] == time_s)

    def _by_identity(
        self, values: np.ndarray, otherwise: float, where: np.ndarray | bool = True
    ) -> np.ndarray:
        """From a row for each track to a row for each fish."""
        rows = (self._tracks["identity"] != SPARE) & where
        arranged = np.full((self._fish, *values.shape[1:]), otherwise, values.dtype)
        arranged[self._tracks["identity"][rows]] = values[rows]
        return arranged
