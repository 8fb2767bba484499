"""DeepLabCut and SLEAP, which follow several points on each animal."""

import io
import warnings
from collections.abc import Sequence
from pathlib import Path

import h5py
import numpy as np

from rig.errors import UserError
from rig.importing.pickles import load_data
from rig.importing.table import Table, plain
from rig.importing.tracked import Tracked
from rig.limits import require_numbers, require_room

CENTRES = ("centre", "center", "centroid", "bodycentre", "bodycenter", "midbody", "body")
LEAST_LIKELIHOOD = 0.6  # DeepLabCut's default `pcutoff`
OUR_SCORER = "shoalrig"  # in our own export, which holds only fish that were seen
COORDS = ("x", "y", "likelihood")


def is_deeplabcut_header(names: list[str]) -> bool:
    return [name.lower() for name in names[:1]] == ["coords"]


def read_deeplabcut_csv(table: Table, point: str | None) -> Tracked:
    levels = {row[0].lower(): row for row in table.above if len(row) >= len(table.names)}
    if "bodyparts" not in levels:
        raise UserError(f"{table.file} needs a row of bodyparts above its row of coords.")
    rows = [levels.get(level, ["1"] * len(table.names)) for level in ("scorer", "individuals", "bodyparts")]
    columns = [k for k, name in enumerate(table.names) if name.lower() in (*COORDS, "z")]
    labels = [[row[k] for row in (*rows, table.names)] for k in columns]
    values = np.transpose([table.numbers(k) for k in columns])
    return _deeplabcut(table.file, labels, table.numbers(0, required=True), values, point)


def read_deeplabcut_h5(file: Path, group: h5py.Group, point: str | None) -> Tracked:
    """A data frame in either HDF layout. pandas would run its pickled labels."""
    if "table" in group:
        table = group["table"]
        blocks = [name for name in table.dtype.names if name != "index"]
        labels = [label for name in blocks for label in load_data(io.BytesIO(table.attrs[f"{name}_kind"]))]
        frames, values = table["index"], np.column_stack([table[name] for name in blocks])
    else:
        levels = [
            group[f"block0_items_level{k}"].asstr("utf-8")[()][group[f"block0_items_label{k}"][()]]
            for k in range(group.attrs["block0_items_nlevels"])
        ]
        labels, frames, values = (
            list(zip(*levels, strict=True)),
            group["axis1"][()],
            group["block0_values"][()],
        )
    labels = [label if len(label) == 4 else (label[0], "1", *label[1:]) for label in labels]
    return _deeplabcut(file, labels, frames.astype(float), values, point)


def read_sleap(file: Path, content: h5py.File, point: str | None) -> Tracked:
    tracks, parts = content["tracks"], list(content["node_names"].asstr("utf-8"))
    names = list(content["track_names"].asstr("utf-8")) if len(content["track_names"]) else ["1"]
    if tracks.ndim != 4 or tracks.shape[:3] != (len(names), 2, len(parts)):
        raise UserError(
            f"{file} has tracks of shape {tracks.shape}, where SLEAP's files have (tracks, 2, nodes, "
            f"frames) with {len(names)} named tracks and {len(parts)} nodes."
        )
    require_room(file, tracks.shape[3], len(names))
    scores = content["point_scores"][()].transpose(2, 0, 1) if "point_scores" in content else None
    if scores is not None and scores.shape != (tracks.shape[3], len(names), len(parts)):
        raise UserError(f"{file} doesn't have one of its point_scores for each point.")
    points = tracks[()].transpose(3, 0, 2, 1).astype(float)
    chosen, note = _choose_point(file, parts, points, point)
    confidence = None if scores is None else scores[..., chosen]
    return Tracked(format="SLEAP", names=names, px=points[:, :, chosen], confidence=confidence, notes=[note])


def _deeplabcut(
    file: Path, labels: Sequence[Sequence[str]], frames: np.ndarray, values: np.ndarray, point: str | None
) -> Tracked:
    """`labels` are the scorer, individual, body part and coordinate of each column of `values`."""
    if not labels or len({tuple(label[1:]) for label in labels}) < len(labels):
        raise UserError(
            f"{file} needs an x and a y for each body part, and a row of individuals if they repeat."
        )
    if values.shape != (len(frames), len(labels)):
        raise UserError(f"{file} doesn't have one value for each of its frames and labels.")
    # "single" holds the landmarks that belong to no animal.
    alone = {label[1] for label in labels} == {"single"}
    places = {
        (name, part, coord.lower()): column
        for column, (_, name, part, coord) in enumerate(labels)
        if name != "single" or alone
    }
    names, parts = (list(dict.fromkeys(place[level] for place in places)) for level in range(2))
    require_room(file, len(frames), len(names))
    require_numbers(file, len(frames) * len(names) * len(parts) * len(COORDS))
    poses = np.full((len(frames), len(names), len(parts), len(COORDS)), np.nan)
    for (name, part, coord), column in places.items():
        if coord not in COORDS or any((name, part, axis) not in places for axis in "xy"):
            raise UserError(f"{file}: each body part needs just x, y and likelihood, unlike {part!r}.")
        poses[:, names.index(name), parts.index(part), COORDS.index(coord)] = values[:, column]
    unlikely = (poses[..., 2] < LEAST_LIKELIHOOD) & (labels[0][0] != OUR_SCORER)
    chosen, note = _choose_point(file, parts, np.where(unlikely[..., None], np.nan, poses[..., :2]), point)
    return Tracked(
        format="DeepLabCut",
        names=names,
        px=poses[:, :, chosen, :2],
        confidence=poses[:, :, chosen, 2],
        estimated=unlikely[:, :, chosen],
        estimated_when=f"a likelihood below {LEAST_LIKELIHOOD}",
        frames=frames,
        notes=[note],
    )


def _choose_point(file: Path, parts: list[str], points: np.ndarray, wanted: str | None) -> tuple[int, str]:
    """One part stands for the fish. A mean of several would jump whenever one of them is lost."""
    known = list(map(plain, parts))
    named = [known.index(name) for name in ([plain(wanted)] if wanted else CENTRES) if name in known]
    if wanted and not named:
        raise UserError(f"{file} has no body part {wanted!r}. It has {', '.join(parts)}.")
    chosen = named[0] if named else _most_central(points[:: len(points) // 2000 + 1])
    others = (
        f" To use another of {', '.join(parts)}, give --columns point=NAME."
        if parts[1:] and not wanted
        else ""
    )
    return chosen, f"Positions are those of the body part {parts[chosen]}.{others}"


def _most_central(points: np.ndarray) -> int:
    """Of the parts that are seen nearly as often as any, the one nearest to the middle of the body."""
    seen = np.isfinite(points[..., 0]).sum(axis=(0, 1))
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # means of nothing
        apart = np.linalg.norm(points - np.nanmean(points, axis=2, keepdims=True), axis=3)
        return int(np.where(seen >= 0.9 * seen.max(), np.nanmean(apart, axis=(0, 1)), np.inf).argmin())
