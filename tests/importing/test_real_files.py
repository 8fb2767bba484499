"""Other labs' files, each against a reading of its own by NumPy, pandas or movement."""

import h5py
import numpy as np
import pandas as pd
import pytest
from movement.io import load_poses, save_poses
from numpy.testing import assert_allclose, assert_array_equal

from rig.errors import UserError
from rig.importing.formats import read_tracks
from rig.session.summary import summarise


def pixels(session):
    return session.trajectories().positions_px


def as_movement_reads(poses, part):
    return poses.position.sel(keypoints=part).transpose("time", "individuals", "space").values


@pytest.mark.parametrize(
    ("name", "shape", "fps"),
    [("test_trajectories_idtrackerai", (508, 8, 2), 28), ("trajectories_with_points", (1000, 15, 2), 32)],
)
def test_idtrackerai_pickles(shared_data, imported, name, shape, fps):
    file = shared_data / f"formats/idtrackerai/{name}.npy"
    session, saved = imported(file), np.load(file, allow_pickle=True, encoding="latin1").item()
    assert (pixels(session).shape, session.manifest.fps) == (shape, fps)
    assert_array_equal(pixels(session), saved["trajectories"])


def test_a_bare_array_of_a_hundred_fish(shared_data):
    file = shared_data / "formats/idtrackerai/test_trajectories.npy"
    tracked = read_tracks(file, {})
    assert tracked.px.shape == (300, 100, 2) and tracked.fps is None
    assert_array_equal(tracked.px, np.load(file))


def test_idtrackerai_h5_and_csv_agree(shared_data, imported):
    h5, csv = (imported(shared_data / f"zebrafish-8/test_B_reference.{kind}") for kind in ("h5", "csv"))
    with h5py.File(shared_data / "zebrafish-8/test_B_reference.h5") as content:
        assert_array_equal(pixels(h5), content["trajectories"][()])
    assert_allclose(pixels(csv), pixels(h5), atol=5.1e-4)
    assert_array_equal(csv.times, np.arange(508) / 28)  # not the file's, which are rounded
    assert_array_equal(h5.times, csv.times)


def test_idtrackers_guesses_are_gaps_unless_kept(shared_data, imported):
    lines = (shared_data / "zebrafish-ring/trial1.txt").read_text().splitlines(True)[:1001]
    raw = np.loadtxt(lines[1:]).reshape(1000, 6, 3)
    guessed = raw[..., 2:] < 0
    session = imported("".join(lines), fps=15, px_per_cm=9.2)
    assert guessed.any() and session.manifest.found["format"] == "idTracker"
    assert_array_equal(pixels(session), np.where(guessed, np.nan, raw[..., :2]))
    assert_allclose(session.trajectories().positions, pixels(session) / 9.2)
    assert f"{guessed.mean():.1%} of the positions are guesses" in summarise(session).warnings[0]
    kept = imported("".join(lines), fps=15, keep_estimated=True).trajectories()
    assert_array_equal(kept.positions_px, raw[..., :2])
    assert (kept.confidence[guessed[..., 0]] == 0).all()


def test_trex_npz_keeps_its_pause_and_its_gaps(shared_data, imported):
    file = shared_data / "formats/trex/30_fish.MOV_fish0.npz"
    session = imported(file)
    with np.load(file) as raw:
        expected, times = np.column_stack([raw["X#wcentroid"], raw["Y#wcentroid"]]), raw["time"]
    assert (session.manifest.fps, session.manifest.calibration.unit) == (25, "cm")
    assert_array_equal(session.trajectories().positions[:, 0], np.where(np.isinf(expected), np.nan, expected))
    assert_allclose(session.times, times - times[0], atol=1e-5)


def test_trex_csv(shared_data, imported):
    file = shared_data / "formats/trex/beetle.csv"
    session = imported(file)
    assert session.manifest.fps == 30
    assert_allclose(
        session.trajectories().positions[:, 0], pd.read_csv(file)[["X#wcentroid (cm)", "Y#wcentroid (cm)"]]
    )


@pytest.mark.parametrize(
    ("name", "part", "shape"), [("multi", "spine4", (27, 2, 2)), ("single", "centre", (11, 1, 2))]
)
def test_deeplabcut_csv_and_both_hdf_layouts(shared_data, imported, tmp_path, name, part, shape):
    file = shared_data / f"formats/deeplabcut/mouse_{name}.csv"
    frame = pd.read_csv(file, header=list(range(3 + (name == "multi"))), index_col=0)
    for layout in ("table", "fixed"):
        frame.to_hdf(tmp_path / f"{layout}.h5", key="df_with_missing", format=layout)
    for source in (file, tmp_path / "table.h5", tmp_path / "fixed.h5"):
        found = pixels(imported(source, fps=30, keep_estimated=True))
        assert found.shape == shape
        assert_allclose(found, as_movement_reads(load_poses.from_dlc_file(file), part))


def test_deeplabcuts_unlikely_points_are_gaps_and_another_part_can_be_chosen(shared_data, imported):
    folder = shared_data / "formats/deeplabcut"
    assert np.isnan(pixels(imported(folder / "mouse_single.csv", fps=30))).all()  # likelihoods near 0.0003
    snouts = pixels(imported(folder / "mouse_multi.csv", fps=30, columns="point=Snout"))
    assert snouts[0].tolist() == [[1076.505, 713.462], [1123.813, 408.256]]
    with pytest.raises(UserError, match=r"no body part 'fin'. It has snout"):
        imported(folder / "mouse_multi.csv", fps=30, columns="point=fin")


def test_sleap(shared_data, imported, tmp_path):
    (file,) = (shared_data / "formats/sleap").iterdir()
    session = imported(file, fps=50)
    assert pixels(session).shape == (601, 3, 2) and session.manifest.found["fish_names"][0] == "AEON3B_NTP"
    assert_allclose(
        pixels(session), as_movement_reads(load_poses.from_sleap_file(file), "centroid"), rtol=1e-6
    )
    mice = load_poses.from_dlc_file(shared_data / "formats/deeplabcut/mouse_multi.csv")
    save_poses.to_sleap_analysis_file(mice, tmp_path / "mice.h5")
    assert_allclose(pixels(imported(tmp_path / "mice.h5", fps=30)), as_movement_reads(mice, "spine4"))


@pytest.mark.parametrize(("name", "fish"), [("gt", 8), ("test", 13)])
def test_motchallenge(shared_data, imported, name, fish):
    file = shared_data / f"formats/motchallenge/{name}.txt"
    session, expected = imported(file, fps=25), np.full((71, fish, 2), np.nan)
    for frame, identity, left, top, width, height in np.loadtxt(file, delimiter=",")[:, :6]:
        expected[int(frame) - 1, int(identity) - 1] = left + width / 2, top + height / 2
    assert_allclose(pixels(session), expected)
    assert f"There are {fish} identities, but never more than" in summarise(session).warnings[0]


def test_animalta_wide_and_long(shared_data, imported):
    wide, long = sorted((shared_data / "formats/animalta").iterdir())
    session = imported(wide)
    assert_allclose(pixels(session), np.loadtxt(wide, delimiter=";", skiprows=1)[:, 2:].reshape(19, 9, 2))
    assert (session.manifest.fps, session.manifest.found["origin_s"]) == (30, 639.07)
    with pytest.raises(UserError, match=r"the time 0.01 follows 0.07"):
        imported(long)
    assert_allclose(pixels(imported(long, fps=30))[:, 0], np.loadtxt(long, delimiter=";", skiprows=1)[:, 4:])


def test_pairs_without_a_header(shared_data, imported):
    lines = (shared_data / "tetra-pairs/swimming.dat").read_text().splitlines(True)[:500]
    session = imported("".join(lines), fps=25)
    assert_array_equal(pixels(session), np.loadtxt(lines).reshape(500, 2, 2))
    assert "very same position" in summarise(session).warnings[0]
