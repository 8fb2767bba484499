"""Does the leader signal name a planted leader, and keep quiet among equals?"""

from itertools import product

import numpy as np

from benchmarks.network_schools import FIRST_SEED, FPS, MODERATE_DEG_S, steering
from benchmarks.report import show
from estimator.network import NetworkStream, summarise_condition
from estimator.network.evidence import MIN_SECONDS
from rig.virtual.school import planted_leader


def schools(count, fish, ratio, seconds, deg_s=MODERATE_DEG_S, **manners):
    """Schools in which fish 0 pulls `ratio` times as hard as the others."""
    influence = planted_leader(fish, 0, ratio)
    for seed in range(FIRST_SEED, FIRST_SEED + count):
        yield steering(fish, seed, deg_s, seconds * FPS, influence=influence, **manners)


def live(recordings):
    """(schools, frames) the leader that a stream names, from when it has seen enough to name one."""
    named = []
    for positions, stimulus in recordings:
        stream = NetworkStream(positions.shape[1], FPS)
        named.append([stream.step(t / FPS, positions[t], stimulus[t]).leader for t in range(len(positions))])
    return np.array(named)[:, MIN_SECONDS * FPS :]


def live_rows():
    named = live(schools(200, 5, 8, 30))
    yield "8× leader of 5 named within 30 s, 200 schools", f"{(named == 0).any(axis=1).mean():.1%}", "≥ 80%"
    yield "  still named at 30 s", f"{(named[:, -1] == 0).mean():.1%}", ""
    yield "  another fish named, share of the time", f"{(named > 0).mean():.1%}", ""
    for fish, deg_s in product((3, 5, 12), (MODERATE_DEG_S, 0)):
        claimed = live(schools(100, fish, 1, 60, deg_s)) >= 0
        yield (
            f"{fish} equals, dots at {deg_s:.0f}°/s: share of the time with a leader, 100 schools for 60 s",
            f"{claimed.mean():.1%}",
            "≤ 10%",
        )
        yield "  schools with one at some time", f"{claimed.any(axis=1).mean():.0%}", ""


def offline_rows():
    for fish, ratio, seconds, deg_s, alignment in (
        (5, 1, 35, MODERATE_DEG_S, 0.5),
        (5, 1, 35, 0, 0.5),
        (5, 8, 15, MODERATE_DEG_S, 0.5),
        (5, 8, 35, MODERATE_DEG_S, 0.5),
        (5, 8, 35, MODERATE_DEG_S, 0.0),
        (5, 8, 35, 2 * MODERATE_DEG_S, 0.5),
        (3, 8, 35, MODERATE_DEG_S, 0.5),
        (12, 8, 35, MODERATE_DEG_S, 0.5),
        (5, 3, 35, MODERATE_DEG_S, 0.5),
        (5, 3, 140, MODERATE_DEG_S, 0.5),
    ):
        recordings = schools(100, fish, ratio, seconds, deg_s, alignment=alignment)
        summaries = (summarise_condition(p, FPS, s, surrogates=0) for p, s in recordings)
        named, top = np.array([(summary.leader.fish, summary.influence.argmax()) for summary in summaries]).T
        what = f"{fish} fish, {ratio}× pull, {seconds} s, dots at {deg_s:.0f}°/s, alignment {alignment}"
        if ratio == 1:
            yield what, f"one named in {np.mean(named >= 0):.0%}", "≤ 10%"
        else:
            yield (
                what,
                f"named in {np.mean(named == 0):.0%}; has the most influence in {np.mean(top == 0):.0%}",
                "",
            )


def main():
    show("Leader: live", live_rows())
    show("Leader: offline verdict, 100 schools each", offline_rows())


if __name__ == "__main__":
    main()
