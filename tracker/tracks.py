"""The things being followed: the N fish, and a few spare candidates that may turn out to be one of them."""

import numpy as np

from tracker.detections import Detections

SPARE = -1
TRACK = np.dtype(
    [
        ("identity", np.int64),  # from 0, or SPARE
        ("pose", np.float64, (3, 2)),  # when last seen
        ("velocity", np.float64, 2),
        ("seen_at", np.float64),
        ("confidence", np.float64),  # of the last detection
        ("trust", np.float64),  # running mean of the confidence
        ("best_trust", np.float64),
        ("contrast", np.float64, 2),  # running mean of how much darker, and lighter, it is than the floor
        ("sightings", np.int64),
        ("born_at", np.float64),
        ("birthplace", np.float64, 2),
        ("range", np.float64),  # the furthest it has been from its birthplace; specks stay put
    ],
    align=True,
)
MOVED = 0.5  # body lengths; the detection of a still thing wanders less
TRUST_S = 0.1
WATCH_S = 0.5  # a lost fish keeps a tile of its own, and its track may be resumed, for this long
GLIDE_S = 0.3  # an unseen fish is expected to slow down over this long
VELOCITY_S = 0.04  # time constant of the velocity's smoothing


def new_tracks(found: Detections, contrast: np.ndarray, time_s: float) -> np.ndarray:
    tracks = np.zeros(len(found.confidence), TRACK)
    tracks["identity"] = SPARE
    tracks["pose"], tracks["birthplace"] = found.keypoints, found.keypoints[:, 1]
    tracks["confidence"] = tracks["trust"] = tracks["best_trust"] = found.confidence
    tracks["seen_at"] = tracks["born_at"] = time_s
    tracks["contrast"], tracks["sightings"] = contrast, 1
    return tracks


def predict(tracks: np.ndarray, time_s: float) -> np.ndarray:
    """The poses expected at `time_s`."""
    gliding_s = -GLIDE_S * np.expm1((tracks["seen_at"] - time_s) / GLIDE_S)
    return tracks["pose"] + (tracks["velocity"] * gliding_s[:, None])[:, None]


def updated(tracks: np.ndarray, found: Detections, contrast: np.ndarray, time_s: float) -> np.ndarray:
    """Brings the tracks up to date in place, each having been seen as its detection, and returns them."""
    centres = found.keypoints[:, 1]
    elapsed = np.maximum(time_s - tracks["seen_at"], 1e-6)[:, None]
    velocity = (centres - tracks["pose"][:, 1]) / elapsed
    tracks["velocity"] += (velocity - tracks["velocity"]) * -np.expm1(-elapsed / VELOCITY_S)
    tracks["pose"], tracks["confidence"], tracks["seen_at"] = found.keypoints, found.confidence, time_s
    tracks["sightings"] += 1
    memory = np.minimum(tracks["sightings"], 1 + TRUST_S / elapsed[:, 0])
    tracks["trust"] += (found.confidence - tracks["trust"]) / memory
    tracks["contrast"] += (contrast - tracks["contrast"]) / memory[:, None]
    tracks["best_trust"] = np.maximum(tracks["best_trust"], tracks["trust"])
    tracks["range"] = np.maximum(tracks["range"], np.hypot(*(centres - tracks["birthplace"]).T))
    return tracks
