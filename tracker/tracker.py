"""Follows exactly N fish from frame to frame."""

from typing import NamedTuple

import numpy as np

from calibration import Calibration
from tracker.appearance import contrasts, describe
from tracker.association import UNSEEN_COST, assign, costs, swap_risks
from tracker.detections import Detections, Detector
from tracker.encounters import Encounters, Meeting
from tracker.identities import BLINK_S, credible, hand_over, mix_ups
from tracker.likeness import Likeness
from tracker.search import SURE, Region, Sweep, cover, steadied, survey
from tracker.sources import Frame
from tracker.tile_detector import tile_side
from tracker.tracks import MOVED, SPARE, TRACK, WATCH_S, new_tracks, predict, updated

SEARCH_TILES = 4  # per frame while a fish is missing: a whole search at once would miss several frames
PATROL_EVERY = 4  # frames between single search tiles otherwise, in case a track sits on something false
NEARBY_S = 2.0  # a fish lost for longer is as likely to be anywhere as near where it vanished
SPARE_HANDICAP = 4.0  # in a close call, the detection goes to the fish
MIXED_UP = 0.1  # a risk of a swap worth acting on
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
        self._likeness = Likeness(fish)
        self._frames, self._last_step_s, self._tiles = 0, 0.0, np.empty((0, 2))

    def find_fish(self, image: np.ndarray) -> None:
        """Search the whole picture at once, before the first step. Fish are numbered from left to right."""
        found = survey(self._detector, image, self._region, self._body_length)
        contrast = contrasts(image, found.keypoints, self._body_length)
        tracks = new_tracks(found, contrast, 0.0)
        self._likeness.learn(tracks[: self._fish], 0.0, self._body_length)
        alike = self._likeness.may_start(found.confidence, contrast) & self._likeness.known
        tracks = tracks[alike][: self._fish]
        self._tracks = tracks[np.argsort(tracks["pose"][:, 1, 0])]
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

        unseen_s, unbroken = time_s - tracks["seen_at"], tracks["seen_at"] == self._last_step_s
        missing = ~unbroken | (unseen_s > BLINK_S)
        cost = costs(predicted, np.hypot(*tracks["velocity"].T), unseen_s, found, length)
        cost[~self._likeness.may_continue(tracks, unbroken, contrast)] = np.inf
        cost[unseen_s >= WATCH_S] = np.inf  # by now it could be anywhere, and must prove itself as a spare
        seen, taken = assign(cost + SPARE_HANDICAP * (tracks["identity"] == SPARE)[:, None], UNSEEN_COST)
        tracks[seen] = updated(tracks[seen], found.select(taken), contrast[taken], time_s)
        self._likeness.learn(tracks, time_s, length)
        chosen = np.full(len(tracks), -1)
        chosen[seen] = taken
        risks = swap_risks(self._by_identity(cost, np.inf), self._by_identity(chosen, -1))
        expected = self._by_identity(predicted[:, 1], np.nan)

        born = self._by_identity(tracks["born_at"], np.nan)
        away_s = self._by_identity(unseen_s, np.nan, missing)
        if self._likeness.known:
            self._tracks = hand_over(tracks, self._fish, time_s, length)
        fresh = (found.confidence > SURE) & self._likeness.may_start(found.confidence, contrast)
        fresh[taken] = False
        self._renew_spares(found.select(fresh), contrast[fresh], time_s)
        reborn = self._by_identity(self._tracks["born_at"], np.nan) != born
        suspect = (risks > MIXED_UP).any(axis=1) | reborn
        meetings = self._review(frame, risks, expected, away_s, back=reborn | (away_s > BLINK_S))
        self._frames, self._last_step_s = self._frames + 1, time_s
        return self._report(meetings, expected, suspect)

    def unfinished_meetings(self) -> list[Meeting]:
        return self._encounters.finish()

    def _choose_tiles(self, predicted: np.ndarray, time_s: float) -> np.ndarray:
        seen_at, is_fish = self._tracks["seen_at"], self._tracks["identity"] != SPARE
        watching = time_s - seen_at < WATCH_S
        centres = cover(predicted[watching], tile_side(self._body_length), self._body_length)
        self._tiles = centres = steadied(centres, self._tiles, self._body_length)
        lost = is_fish & (seen_at < self._last_step_s)
        if lost.any() or is_fish.sum() < self._fish:
            # The tiles of fish that are no longer watched go to the search.
            count = SEARCH_TILES + min(self._fish - int(np.sum(is_fish & watching)), SEARCH_TILES)
        elif self._frames % PATROL_EVERY == 0:
            count = 1
        else:
            return centres
        nearby = lost & (time_s - seen_at < NEARBY_S)
        return np.concatenate([centres, self._sweep.next_tiles(count, predicted[nearby, 1])])

    def _renew_spares(self, fresh: Detections, contrast: np.ndarray, time_s: float) -> None:
        """Drop the spares that vanished or never moved, and follow sure detections that no track took."""
        tracks = self._tracks
        is_spare = tracks["identity"] == SPARE
        if not (is_spare.any() or len(fresh.confidence)):
            return
        spares = tracks[is_spare]
        still = (spares["range"] < MOVED * self._body_length) & (time_s - spares["born_at"] > 0.5)
        spares = spares[~still & (time_s - spares["seen_at"] < 0.1)]
        spares = np.concatenate([spares, new_tracks(fresh, contrast, time_s)])
        best = np.argsort(-spares["trust"])[: 3 + self._fish // 4]
        self._tracks = np.concatenate([tracks[~is_spare], spares[best]])

    def _review(
        self, frame: Frame, risks: np.ndarray, expected: np.ndarray, away_s: np.ndarray, back: np.ndarray
    ) -> list[Meeting]:
        """Keep the encounters up to date, and give back identities that turn out to have been swapped.

        `away_s` is how long each fish had been missing, and `back` marks those whose return needs judging.
        """
        poses, unwitnessed = self._seen(frame.time_s, "pose", np.nan), np.zeros_like(risks, bool)
        if back.any():
            returns = np.where(back[:, None], poses[:, 1], np.nan)
            mixed = mix_ups(expected / self._body_length, away_s, returns / self._body_length)
            unwitnessed = (mixed > MIXED_UP) & (np.minimum.outer(away_s, away_s) > BLINK_S)
            risks = np.maximum(risks, mixed)
        centres = self._by_identity(self._tracks["pose"][:, 1], np.nan) @ [1, 1j]
        apart = np.abs(centres[:, None] - centres) / self._body_length
        looks = describe(frame.image, poses, self._body_length)
        elapsed_s = min(frame.time_s - self._last_step_s, 0.1)
        meetings = self._encounters.step(
            frame.number, frame.time_s, elapsed_s, apart, risks, unwitnessed, looks
        )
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
        for meeting in meetings:
            withheld[[meeting.fish, meeting.other]] |= meeting.corrected
        believed = credible(self._tracks, self._body_length)
        withheld |= ~self._by_identity(believed & ~self._likeness.doubts(self._tracks), False)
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
