"""Turns what another tracker didn't really see into gaps, and says what else is doubtful."""

import numpy as np

from rig.importing.tracked import Tracked

MARKERS = (0.0, -1.0)  # as both x and y


def open_gaps(tracked: Tracked, keep_estimated: bool) -> None:
    positions = tracked.positions
    lost = ~np.isfinite(positions).all(axis=2)
    for marker in MARKERS:
        there = (positions == marker).all(axis=2)
        # It is a real place where the origin lies within the tank.
        if (there.sum(axis=0) > 1).any() and (positions[~there & ~lost] > 0).all():
            tracked.warnings.append(
                f"{there.mean():.1%} of the positions are ({marker:g}, {marker:g}), and are taken as gaps."
            )
            lost |= there
    if tracked.estimated is not None and (estimated := tracked.estimated & ~lost).any():
        share = f"{estimated.mean():.1%} of the positions are guesses, marked by {tracked.estimated_when}."
        if keep_estimated:
            tracked.warnings.append(f"{share} They are kept, and count as seen.")
        else:
            tracked.warnings.append(f"{share} They are taken as gaps; --keep-estimated would keep them.")
            lost |= estimated
    for values in (tracked.px, tracked.cm, tracked.headings):
        if values is not None:
            values[lost[(..., *[None] * (values.ndim - 2))] | np.isinf(values)] = np.nan
    stated = np.nan if tracked.confidence is None else np.maximum(tracked.confidence, 0)
    tracked.confidence = np.where(lost, 0.0, stated)
    tracked.warnings.extend(_doubts(tracked, ~lost))


def _doubts(tracked: Tracked, seen: np.ndarray) -> list[str]:
    doubts, fish, most = [], seen.shape[1], seen.sum(axis=1).max()
    if never := [name for k, name in enumerate(tracked.names) if not seen[:, k].any()]:
        doubts.append(
            f"The fish that the file calls {', '.join(never)} {'are' if never[1:] else 'is'} never seen."
        )
    elif most < fish:
        doubts.append(
            f"There are {fish} identities, but never more than {most} at once. Each is taken as a fish, so "
            "join the pieces of broken tracks first."
        )
    places = np.sort(tracked.positions @ (1, 1j), axis=1)
    if (shared := (places[:, 1:] == places[:, :-1]).any(axis=1)).any():
        doubts.append(f"Two fish have the very same position in {shared.mean():.1%} of the frames.")
    return doubts
