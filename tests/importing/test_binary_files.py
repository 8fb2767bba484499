import io
import pickle
from pathlib import Path

import h5py
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from rig.errors import UserError
from rig.importing.pickles import load_data

PLACES = np.random.default_rng(0).uniform(50, 90, (20, 3, 2))


class Touches:
    """Loaded by an ordinary unpickler, it makes a file."""

    def __init__(self, file):
        self.file = file

    def __reduce__(self):
        return Path.touch, (self.file,)


def test_a_pickles_code_is_not_run_and_its_data_is_read(imported, tmp_path):
    saved = {"trajectories": PLACES, "frames_per_second": np.float64(25), "extra": Touches(tmp_path / "ran")}
    np.save(tmp_path / "tracks.npy", saved)
    session = imported(tmp_path / "tracks.npy")
    assert not (tmp_path / "ran").exists()
    assert session.manifest.fps == 25
    assert_array_equal(session.trajectories().positions, PLACES)


@pytest.mark.parametrize("protocol", range(2, 6))
@pytest.mark.parametrize("dtype", ["<f8", ">f4", "<i2"])
@pytest.mark.parametrize("order", "CF")
def test_arrays_survive_every_protocol(protocol, dtype, order):
    array = PLACES.astype(dtype, order)
    loaded = load_data(io.BytesIO(pickle.dumps({"a": array, "b": (1, "é"), "c": Path("x")}, protocol)))
    assert_array_equal(loaded.pop("a"), array)
    assert loaded == {"b": [1, "é"], "c": None}


@pytest.mark.parametrize("suffix", [".npy", ".npz", ".h5", ".parquet"])
def test_damaged_files_get_a_message(imported, tmp_path, suffix):
    file = tmp_path / f"tracks{suffix}"
    if suffix == ".npy":
        np.save(file, {"trajectories": PLACES})
    elif suffix == ".npz":
        np.savez(file, frame=np.arange(20), X=PLACES[:, 0, 0], Y=PLACES[:, 0, 1])
    else:
        with h5py.File(file, "w") as content:
            content["trajectories"] = PLACES
    whole = file.read_bytes()
    for content in (b"", b"frame,x,y\n", whole[: len(whole) // 2]):
        file.write_bytes(content)
        with pytest.raises(UserError, match=file.name):
            imported(file, fps=25)


def test_an_array_in_another_order_is_refused(imported, tmp_path):
    np.save(tmp_path / "tracks.npy", PLACES.transpose(0, 2, 1))
    with pytest.raises(UserError, match=r"shape \(20, 2, 3\)"):
        imported(tmp_path / "tracks.npy", fps=25)


def test_trex_files_join_by_frame_and_a_given_scale_outranks_theirs(imported, tmp_path):
    files = [tmp_path / f"tank_fish{fish}.npz" for fish in range(3)]
    for fish, file in enumerate(files):
        frames = np.arange(fish, 20)  # each fish is found a frame later
        x, y = PLACES[frames, fish].T * 0.05
        fields = {"X#wcentroid": x, "Y#wcentroid": y, "X": x + 1, "Y": y, "missing": frames == 9}
        np.savez(file, frame=frames, time=frames / 30, cm_per_pixel=[0.05], **fields)
    expected = PLACES.copy()
    expected[9] = expected[0, 1:] = expected[1, 2] = np.nan
    paths = imported(*files).trajectories()
    assert_allclose(paths.positions_px, expected)
    assert_allclose(paths.positions, expected * 0.05)
    assert_allclose(paths.times, np.arange(20) / 30)
    assert_allclose(imported(*files, px_per_cm=10).trajectories().positions, expected / 10)
