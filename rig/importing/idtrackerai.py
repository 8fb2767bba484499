"""idtracker.ai's binary files. Its CSV files are ordinary tables."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from rig.errors import UserError
from rig.importing.pickles import load_data
from rig.importing.tracked import Tracked, positive
from rig.importing.unpacking import npy_header
from rig.limits import require_room


def read_npy(file: Path) -> Tracked:
    """A pickled dictionary, or a bare array of positions."""
    with file.open("rb") as content:
        _, dtype = npy_header(content)
        if not dtype.hasobject:
            return _tracked(file, "NumPy array", {"trajectories": np.load(file, mmap_mode="r")})
        saved = load_data(content)
    if not isinstance(saved, dict) or not isinstance(saved.get("trajectories"), np.ndarray):
        raise UserError(f"{file} holds no array called trajectories, as idtracker.ai's files do.")
    return _tracked(file, "idtracker.ai", saved)


def read_h5(file: Path, content: h5py.File) -> Tracked:
    return _tracked(file, "idtracker.ai", {**content.attrs, **content})


def _tracked(file: Path, format: str, saved: Mapping[str, Any]) -> Tracked:
    shape = saved["trajectories"].shape
    if len(shape) != 3 or shape[2] != 2 or 0 in shape:
        raise UserError(f"{file} holds an array of shape {shape}, where (frames, fish, 2) is needed.")
    if (dtype := saved["trajectories"].dtype).kind not in "iuf":
        raise UserError(f"{file} holds an array of {dtype.name}, where plain numbers are needed.")
    require_room(file, *shape[:2])
    labels = saved.get("identities_labels", ())
    width, height = positive(saved.get("width")), positive(saved.get("height"))
    tracked = Tracked(
        format=format,
        names=[str(name) for name in (labels if np.shape(labels) == shape[1:2] else range(1, shape[1] + 1))],
        px=np.array(saved["trajectories"], float),
        fps=positive(saved.get("frames_per_second")),
        size=(math.ceil(width), math.ceil(height)) if width and height else None,
    )
    if np.size(probabilities := saved.get("id_probabilities", ())) == shape[0] * shape[1]:
        tracked.confidence = np.array(probabilities, float).reshape(shape[:2])
        crossing = np.isnan(tracked.confidence) & np.isfinite(tracked.positions[..., 0])
        if crossing.any():
            tracked.notes.append(
                f"{crossing.mean():.1%} of the positions have no identity probability, as in crossings. "
                "They are kept, with an empty confidence."
            )
    return tracked
