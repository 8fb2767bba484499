import io
import pickle
import shutil

import h5py
import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_array_equal

from rig.errors import UserError
from rig.importing.formats import read_tracks
from rig.importing.pickles import load_data
from rig.importing.recording import Reading, import_trial

PLACES = np.random.default_rng(0).uniform(50, 900, (6, 2, 2)).round(1)
ROWS = [(frame, fish + 1, *PLACES[frame, fish].tolist()) for frame in range(6) for fish in range(2)]
WIDE = PLACES.reshape(6, 4).tolist()
TREX = {"frame": np.arange(6), "time": np.arange(6) / 25, "X#wcentroid": PLACES[:, 0, 0]}
TREX |= {"Y#wcentroid": PLACES[:, 0, 1], "ANGLE": np.ones(6), "missing": np.zeros(6)}
LABELS = [("me", fish, "body", axis) for fish in "ab" for axis in "xy"]


def table(header, rows, separator=","):
    return header + "".join(separator.join(map(str, row)) + "\n" for row in rows)


def hdf5(file, **arrays):
    with h5py.File(file, "w") as content:
        content.update(arrays)
        content.attrs.update(frames_per_second=25, width=1000, height=1000, identities_labels=["a", "b"])


def deeplabcut(file):
    with h5py.File(file, "w") as content:
        content["df/table"] = np.array(list(enumerate(WIDE)), [("index", "i8"), ("block", "f8", 4)])
        content["df/table"].attrs["block_kind"] = np.bytes_(pickle.dumps(LABELS, 0))
        content["df"].attrs["pandas_type"] = "frame_table"


TEXTS = {
    "long.csv": table("frame,fish,x,y\n", ROWS),
    "timed.csv": table(
        "time_s;id;x_cm;y_cm;heading_deg;confidence\n", [(r[0] / 25, *r[1:], 9, 1) for r in ROWS], ";"
    ),
    "wide.csv": table("frame,time,x1,y1,x2,y2\n", [(k, k / 25, *row) for k, row in enumerate(WIDE)]),
    "bare.txt": table("", WIDE, " "),
    "mot.txt": table("", [(*row, 20, 10, 1, -1, -1, -1) for row in ROWS]),
    "idtracker.txt": table(
        "X1\tY1\tProbId1\tX2\tY2\tProbId2\n", [(*r[:2], 1, *r[2:], 0.5) for r in WIDE], "\t"
    ),
    "trex.csv": table("", [TREX, *zip(*TREX.values(), strict=True)]),
    "deeplabcut.csv": table(
        "",
        [
            *zip(("scorer", "individuals", "bodyparts", "coords"), *LABELS, strict=True),
            *((k, *row) for k, row in enumerate(WIDE)),
        ],
    ),
}
BINARIES = {
    "bare.npy": lambda file: np.save(file, PLACES),
    "pickled.npy": lambda file: np.save(
        file, {"trajectories": PLACES, "frames_per_second": 25, "width": 1000, "height": 1000}
    ),
    "trex.npz": lambda file: np.savez_compressed(file, **TREX, cm_per_pixel=[0.1]),
    "long.parquet": lambda file: pl.DataFrame(ROWS, ["frame", "fish", "x", "y"], orient="row").write_parquet(
        file
    ),
    "idtracker.h5": lambda file: hdf5(file, trajectories=PLACES, id_probabilities=np.ones((6, 2))),
    "sleap.h5": lambda file: hdf5(
        file, tracks=PLACES.transpose(1, 2, 0)[:, :, None], node_names=["body"], track_names=["a", "b"]
    ),
    "deeplabcut.h5": deeplabcut,
}


@pytest.mark.parametrize("name", [*TEXTS, *BINARIES])
def test_damaged_tracks_give_a_sound_session_or_a_message(fuzz, tmp_path, name):
    file, folder = tmp_path / name, tmp_path / "session"
    file.write_text(TEXTS[name]) if name in TEXTS else BINARIES[name](file)
    timed = name.startswith(("timed", "wide", "trex"))

    def read(file):
        shutil.rmtree(folder, ignore_errors=True)
        session = import_trial([file], folder, Reading(fps=None if timed else 25))
        paths = session.trajectories()
        assert session.why_incomplete() is None and (np.diff(paths.times) > 0).all()
        assert not np.isinf(paths.positions).any() and not np.isinf(paths.positions_px).any()
        if name.endswith(".npz"):  # it has checksums
            assert_array_equal(paths.positions[:, 0], PLACES[:, 0])

    fuzz(file, read, 20)


@pytest.mark.parametrize(
    "cell", ["1 2", "1.2.3", "1,234", "12px", "0x10", "1_000", "1e", "--1", "1/2", "٣", "5%"]
)
def test_a_cell_that_is_nearly_a_number_is_never_taken_for_one(tmp_path, cell):
    (tmp_path / "t.csv").write_text(TEXTS["long.csv"] + f'6,1,"{cell}",5\n', "utf-8")
    with pytest.raises(UserError, match="line 14, column x"):
        read_tracks(tmp_path / "t.csv", {})


@pytest.mark.parametrize("protocol", [0, 2, 5])
def test_a_damaged_pickle_gives_plain_data_or_an_error(fuzz, tmp_path, protocol):
    def plain(value):
        if isinstance(value, dict | list):
            return all(map(plain, value.values() if isinstance(value, dict) else value))
        return type(value).__module__ == "builtins" or value.dtype.kind in "biuf"

    def read(file):
        try:
            loaded = load_data(io.BytesIO(file.read_bytes()))
        except ValueError as error:
            raise UserError(error) from None
        assert plain(loaded)

    (tmp_path / "p").write_bytes(
        pickle.dumps({"a": PLACES[0], "b": [LABELS, np.float32(2), tmp_path.name]}, protocol)
    )
    fuzz(tmp_path / "p", read, 200)


@pytest.mark.parametrize(
    ("field", "value"), [("frame", np.arange(5)), ("time", np.zeros(9)), ("X#wcentroid", np.ones((6, 2)))]
)
def test_fields_of_unequal_length_are_refused(tmp_path, field, value):
    np.savez(tmp_path / "t.npz", **TREX | {field: value})
    with pytest.raises(UserError, match="one value of each field for each frame"):
        read_tracks(tmp_path / "t.npz", {})


def test_complex_numbers_are_not_cut_to_their_real_part(tmp_path):
    np.save(tmp_path / "t.npy", PLACES * 1j)
    with pytest.raises(UserError, match="complex128"):
        read_tracks(tmp_path / "t.npy", {})


def test_tracks_whose_other_file_is_missing_are_not_read_as_zeros(tmp_path):
    layout = h5py.VirtualLayout(PLACES.shape, float)
    layout[:] = h5py.VirtualSource(tmp_path / "lost.h5", "data", PLACES.shape)
    with h5py.File(tmp_path / "t.h5", "w") as content:
        content.create_virtual_dataset("trajectories", layout)
    with pytest.raises(UserError, match="keeps trajectories in another file"):
        read_tracks(tmp_path / "t.h5", {})
