"""Identities on real and drawn fish, scored with motmetrics, against ByteTrack. Takes 3 minutes."""

import numpy as np

from benchmarks import scenes
from benchmarks.report import show
from benchmarks.scoring import bytetrack, numbered, score, track
from rig.bus.messages import FLAGGED_DOUBT

SLACK = 3  # frames; a swap counts as a switch only once the fish are half a body length apart


def real_fish() -> list[tuple[str, str, str]]:
    rows = []
    for name, dots, targets in (
        ("test_B.avi", False, ("≥ 99.5% after the second pass", "≥ 0.97, ≥ 0.99")),
        ("test_B.avi under dots", True, ("", "at most 0.01 lower")),
    ):
        run = track(scenes.zebrafish(dots))
        live, repaired = (
            score(run.truth, numbered(p), scenes.ZEBRAFISH_PX) for p in (run.live, run.repaired)
        )
        rows.append(
            (f"{name}: matched live, repaired", f"{live.matched:.2%}, {repaired.matched:.2%}", targets[0])
        )
        rows.append((f"{name}: IDF1 live, repaired", f"{live.idf1:.3f}, {repaired.idf1:.3f}", targets[1]))
    return rows


def drawn_fish(name: str, all_scenes: list[scenes.Scene]) -> list[tuple[str, str, str]]:
    counts = []
    for scene in all_scenes:
        run = track(scene)
        rivals = numbered(run.live), numbered(run.repaired), bytetrack(run.detections, scene.body_length)
        live, repaired, peer = (score(run.truth, tracks, scene.body_length) for tracks in rivals)
        flagged = [meeting for meeting in run.meetings if meeting.doubt >= FLAGGED_DOUBT]
        caught = sum(
            any(m.first_frame <= frame <= m.last_frame + SLACK and fish in (m.fish, m.other) for m in flagged)
            for frame, fish in live.switches
        )
        switches = [len(each.switches) for each in (live, repaired, peer)]
        counts.append(
            [*switches, caught, len(flagged), len(run.meetings), live.idf1, repaired.idf1, peer.idf1]
        )
    ours, left, theirs, caught, flagged, meetings = np.sum(counts, axis=0)[:6].astype(int)
    return [
        (
            f"{name}: switches live, repaired, ByteTrack",
            f"{ours}, {left}, {theirs}",
            "at most half of ByteTrack's",
        ),
        (
            f"{name}: IDF1 live, repaired, ByteTrack",
            "{:.3f}, {:.3f}, {:.3f}".format(*np.mean(counts, axis=0)[6:]),
            "",
        ),
        (f"{name}: live switches in flagged encounters", f"{caught / max(ours, 1):.0%}", "≥ 90%"),
        (f"{name}: encounters flagged", f"{flagged} of {meetings} ({flagged / meetings:.0%})", "≤ 20%"),
    ]


def jitter() -> tuple[str, str, str]:
    still = np.tile([(100.3, 100.7), (260.6, 120.2), (180.1, 240.9)], (150, 1, 1))
    spreads = [
        track(scenes.drawn(still, 30, length, seed, (400, 360))).live.std(axis=0) / length
        for seed, length in enumerate((25.0, 50.0, 100.0))
    ]
    return (
        "Jitter of a still fish, worst of 9",
        f"{np.linalg.norm(spreads, axis=2).max():.2%} of its length",
        "under 1%",
    )


def main() -> None:
    # The tracker's constants were chosen on test_B.avi, the paths from 100 s, and seeds 1 to 3.
    ring = [scenes.real_paths(trial, start_s, 45) for trial in (1, 2, 3) for start_s in (600, 1200)]
    tank = [scenes.virtual_tank(seed, 20) for seed in range(10, 15)]
    show(
        "Tracking",
        [*real_fish(), *drawn_fish("Real paths", ring), *drawn_fish("Virtual tank, S3", tank), jitter()],
    )


if __name__ == "__main__":
    main()
