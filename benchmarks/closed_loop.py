"""Does targeting work, and does it fool the estimator? Virtual schools without pixels. Takes 5 minutes."""

from collections import defaultdict

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import stats

from benchmarks.report import show
from rig.bus.messages import Message, Network, Stimulus, Truth
from rig.experiment.model import Experiment, VirtualCamera
from rig.virtual.simulation import run_loop
from stimulus.protocol import Condition, Protocol

SEEDS = range(100, 120)
GOAL = (32.0, 8.0)
FPS = 30
SECONDS = 180


def trial(seed: int, condition: Condition, **school: float) -> dict[type, list]:
    camera, protocol = (
        VirtualCamera(fps=FPS, seed=seed, **school),
        Protocol(conditions=(condition,), seed=seed),
    )
    messages: dict[type[Message], list] = defaultdict(list)
    for message in run_loop(Experiment(fish=5, camera=camera, protocol=protocol)):
        messages[type(message)].append(message)
    return messages


def patch(**driver: object) -> Condition:
    return Condition(label="patch", seconds=SECONDS, pattern="patch", goal_cm=GOAL, **driver)


def distance_to_goal(messages: dict[type, list]) -> float:
    """Of the group's centre, over the whole trial, from the true positions alone."""
    return float(np.mean([np.hypot(*(truth.positions.mean(axis=0) - GOAL)) for truth in messages[Truth]]))


def mean_with_interval(values: np.ndarray, unit: str) -> str:
    low, high = stats.ttest_1samp(values, 0).confidence_interval()
    return f"{np.mean(values):.1f}{unit} (95% CI {low:.1f} to {high:.1f})"


def targeting() -> list[tuple[str, str, str]]:
    runs = [
        [
            (distance_to_goal(m), np.mean([s.field.visible for s in m[Stimulus]]))
            for m in (trial(seed, patch(policy=p), leader_pull=8) for p in ("leader", "random"))
        ]
        for seed in SEEDS
    ]
    (leader, random), (leader_on, random_on) = np.transpose(runs)
    return [
        ("Distance to the goal: leader, random", f"{leader.mean():.1f}, {random.mean():.1f} cm", ""),
        ("Nearer with the leader, paired by school", mean_with_interval(random - leader, " cm"), "above 0"),
        ("Time with a patch: leader, random", f"{leader_on.mean():.0%}, {random_on.mean():.0%}", ""),
    ]


def false_leaders() -> list[tuple[str, str, str]]:
    """Equal fish that are drawn to the patch from anywhere in the tank."""
    conditions = Condition(label="blank", seconds=SECONDS, pattern="blank"), patch(policy="leader")
    leaders = np.array(
        [
            [[n.leader for n in trial(seed, c, patch_sight_cm=40)[Network]] for seed in SEEDS]
            for c in conditions
        ]
    )
    blank, targeted = 100 * (leaders >= 0).mean(axis=2)
    # A patch suspends the test, which draws a chance claim out. What matters is whether it breeds new ones.
    seconds = (leaders >= 0)[..., ::FPS]
    quiet = ~sliding_window_view(seconds, 10, axis=2).any(axis=3)
    claims = (quiet[..., :-1] & seconds[..., 10:]).sum(axis=2)
    forced = [trial(seed, patch(fish=2), patch_sight_cm=40)[Network] for seed in SEEDS[:10]]
    named = np.mean([[n.leader == 1 for n in networks] for networks in forced])
    influence = np.nanmean([[n.influence for n in networks] for networks in forced], axis=(0, 1))
    return [
        ("No true leader: one is named, without a stimulus", f"{blank.mean():.1f}% of the time", ""),
        ("No true leader: one is named, while targeting", f"{targeted.mean():.1f}% of the time", ""),
        ("Time added by targeting", mean_with_interval(targeted - blank, " points"), ""),
        (
            "New claims in a trial: without, while targeting",
            "{:.2f}, {:.2f}".format(*claims.mean(axis=1)),
            "",
        ),
        ("Claims added by targeting", mean_with_interval(claims[1] - claims[0], ""), "none"),
        (
            "A patch held on one of five equals: it is named",
            f"{named:.1%} of the time",
            "no more than any other",
        ),
        (
            "Its share of the influence meanwhile",
            f"{influence[1] / influence.sum():.0%}",
            "20% without a patch",
        ),
    ]


def set_point() -> list[tuple[str, str, str]]:
    rows = []
    for share in (0.2, 0.3):
        late = []
        for seed in SEEDS[:5]:
            messages = trial(seed, Condition(label="hold", seconds=SECONDS, policy="set_point", share=share))
            shares = [n.s_stim / (n.s_stim + n.s_att + n.s_auto) for n in messages[Network][90 * FPS :]]
            speeds = [s.field.speed_deg_s for s in messages[Stimulus][90 * FPS :]]
            late.append((np.nanmean(shares), np.mean(speeds), np.std(speeds)))
        reached, speed, wander = np.transpose(late)
        measured = (
            f"{reached.min():.3f} to {reached.max():.3f}, at {speed.mean():.0f} ± {wander.mean():.0f}°/s"
        )
        rows.append((f"Set point {share}: share after 90 s, 5 schools", measured, "settles"))
    return rows


def main() -> None:
    show(
        f"Closed loop, {len(SEEDS)} schools of 5 for {SECONDS} s", targeting() + false_leaders() + set_point()
    )


if __name__ == "__main__":
    main()
