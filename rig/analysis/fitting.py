"""The network of one segment, with what chance would give."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from calibration import Arena
from estimator.network import ConditionSummary, Leader, NetworkSettings, summarise_condition
from estimator.network.fit import fit_scene
from estimator.network.scene import Scene, observe
from estimator.surrogates import draw_shifts, shift_tracks
from rig.analysis.recording import Recording, Segment
from rig.errors import UserError

CHANCE_S = 100.0  # of shifted tracks, for the chance levels that need a fit at every frame
PATCH = (
    "Fish that are drawn to a patch look as if they were drawn to the fish inside it, so periods with a "
    "patch get no leader verdict and no test of interaction, and their weights overstate that fish's pull."
)
NO_SCALE = (
    "The published penalty is fixed in the paper's units, so it needs a scale, and these tracks are in "
    "pixels. Import or replay them with --px-per-cm."
)


@dataclass(frozen=True)
class Fit:
    """One period of one session, frame by frame and in summary."""

    session: str
    segment: Segment
    unit: str
    arena: Arena
    positions: np.ndarray  # (frames, fish, 2), at `summary.network.times`
    summary: ConditionSummary


class ChanceShares(NamedTuple):
    coordination_share: float
    h_influ: float


def fit_segment(
    recording: Recording, segment: Segment, settings: NetworkSettings, surrogates: int, seed: int
) -> Fit:
    manifest, frames = recording.session.manifest, recording.frames(segment)
    centre = segment.period.centre
    try:
        summary = summarise_condition(
            recording.positions[frames],
            manifest.fps,
            _directions(recording, frames),
            recording.times[frames],
            settings,
            _units_per_cm(recording, settings),
            centre=None if math.isnan(centre[0]) else centre,
            surrogates=surrogates,
            seed=seed,
        )
    except ValueError as error:
        raise UserError(f"The network can't be fitted: {error}.") from None
    if segment.patch:
        untested = Leader(-1, math.nan, np.full(manifest.fish, np.nan))
        summary = replace(summary, interaction_p=math.nan, leader=untested, notes=(PATCH, *summary.notes))
    name, tank = recording.session.folder.name, manifest.calibration
    return Fit(name, segment, tank.unit, tank.arena, recording.positions[frames], summary)


def chance_shares(recording: Recording, fit: Fit, seed: int) -> ChanceShares:
    """The summary's surrogates fit too few windows for an entropy, so these few fit them all."""
    if math.isnan(fit.summary.s_att.chance):
        return ChanceShares(math.nan, math.nan)
    network, fps = fit.summary.network, recording.session.manifest.fps
    directions = _directions(recording, recording.frames(fit.segment))
    scene = observe(fit.positions, fps, directions, network.times, network.settings)
    frames, fish, _ = fit.positions.shape
    rng, draws = np.random.default_rng([seed, 1]), []
    for _ in range(math.ceil(CHANCE_S / fit.segment.seconds)):
        shifts = draw_shifts(frames, fish, rng, apart=frames)  # as far apart as there is room for
        shifted = Scene(scene.times, *(shift_tracks(part, shifts) for part in scene[1:]))
        sample = fit_scene(shifted, fps, network.settings, _units_per_cm(recording, network.settings))
        draws.append((mean(sample.shares[..., 0]), sample.indices.h_influ[-1]))
    return ChanceShares(*map(mean, np.transpose(draws)))


def mean(values: np.ndarray) -> float:
    """Of what is not NaN."""
    known = values[~np.isnan(values)]
    return float(known.mean()) if known.size else math.nan


def _directions(recording: Recording, frames: slice) -> np.ndarray | None:
    return None if recording.directions is None else recording.directions[frames]


def _units_per_cm(recording: Recording, settings: NetworkSettings) -> float | None:
    if recording.session.manifest.calibration.unit == "cm":
        return 1.0
    if settings.penalty == "elastic_net":
        raise UserError(NO_SCALE)
    return None
