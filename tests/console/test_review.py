import re
import shutil
import sqlite3
from contextlib import closing

import numpy as np
import polars as pl
import pytest
from playwright.sync_api import expect

import rig
from benchmarks.console_driving import with_console
from rig.bus.messages import Encounter, Network, Tracks
from rig.console.reel import Reel
from rig.console.review import ReviewView
from rig.corrections.log import Exclude, Move, Swap, Undo
from rig.export.pictures import open_pictures, picture_source
from rig.session.reader import PER_FISH
from rig.session.writer import RecordingWriter

PLANTED = 100  # from this frame on, fish 2 and 4 have each other's identities


@pytest.fixture
def swapped(filmed_trial, tmp_path):
    folder = shutil.copytree(filmed_trial.folder, tmp_path / "s", ignore=shutil.ignore_patterns("repaired.*"))
    tracks = filmed_trial.columns(Tracks)
    with closing(sqlite3.connect(folder / "recording.sqlite")) as database, database:
        database.execute("DELETE FROM encounters")
        for name in PER_FISH:
            rows = [(row[[0, 3, 2, 1, 4]].tobytes(), k) for k, row in enumerate(tracks[name]) if k >= PLANTED]
            database.executemany(f"UPDATE tracks SET {name} = ? WHERE frame = ?", rows)
    with closing(RecordingWriter(folder)) as writer:
        for fish, other, frame, doubt in ((0, 1, 250, 0.3), (1, 3, PLANTED, 0.6), (0, 2, 20, 0.01)):
            span = {"first_frame": frame - 5, "last_frame": frame + 5, "frame": frame, "time_s": frame / 60}
            writer.write(Encounter(fish=fish, other=other, doubt=doubt, corrected=False, **span))
    return rig.open_session(folder)


def test_a_planted_swap_is_repaired_in_the_export_and_the_network(
    shoalrig, filmed_trial, swapped, page, tmp_path
):
    recording = (swapped.folder / "recording.sqlite").read_bytes()
    with with_console("review", swapped.folder) as (command, url):
        page.goto(url)
        expect(page.locator("#doubts")).to_contain_text("2 left")
        expect(page.locator("#clock")).to_contain_text("0:00.00")
        page.keyboard.type("ns")  # to the worst encounter, and swap its two
        expect(page.locator("#corrections")).to_contain_text("24 swapped")
        expect(page.locator("#frame")).to_have_value(str(PLANTED))
        page.keyboard.type("nc")
        expect(page.locator("#corrections")).to_contain_text("14 confirmed")  # its fish 2 is now fish 4
        expect(page.locator("#doubts")).to_contain_text("none left")

        page.hover("#stage")
        for key in ("3", "m", "x", "Shift+ArrowRight", "ArrowLeft", "x"):
            page.keyboard.press(key)
        expect(page.locator("#corrections")).to_contain_text(re.compile("3 excluded, 60 frames.*3 moved"))
        page.keyboard.type("uu")
        expect(page.locator("#corrections li")).to_have_count(2)
        expect(page.locator("#trouble")).to_be_hidden()
        page.click("#done")
        assert command.wait(120) == 0

    assert "corrected tracks" in shoalrig("export", swapped.folder, "--out", tmp_path / "tables").stdout
    tracks, network = (
        pl.read_csv(tmp_path / "tables" / name, infer_schema_length=None)
        for name in ("tracks.csv", "network.csv")
    )
    true_x = filmed_trial.trajectories().positions_px[..., 0]
    np.testing.assert_allclose(tracks["x_px"].to_numpy(), true_x.ravel(), atol=1e-3)
    true_weights = filmed_trial.columns(Network)["weights"]
    assert np.isfinite(true_weights[PLANTED:]).any()
    np.testing.assert_allclose(network["weight"].to_numpy(), true_weights.ravel(), atol=1e-9)
    assert (swapped.folder / "recording.sqlite").read_bytes() == recording


def test_the_view_shows_the_network_that_the_corrected_layer_holds(swapped):
    view = ReviewView(swapped)
    view.correct(Swap(1, 3, 120))
    view.correct(Exclude(5, 300, 305))
    view.correct(Move(2, 130, 400.0, 300.0))
    layer = swapped.best().columns(Network)
    points = view.stretch(100)["points"]
    delay = len(swapped.times) - 1 - round(points[-1]["time_s"] * 60)
    for frame in (60, 130, 270, 310):
        np.testing.assert_allclose(
            view.frame(frame)["network"]["weights"], layer["weights"][frame + delay], atol=2e-3
        )
    rows = [round(point["time_s"] * 60) + delay for point in points]
    np.testing.assert_allclose([point["s_att"] for point in points], layer["s_att"][rows], atol=1e-3)
    assert np.isfinite(layer["s_att"][rows]).any()


@pytest.mark.parametrize(
    ("action", "cause"),
    [(Swap(1, 6, 0), "no fish 6 among 5"), (Move(1, 360, 0, 0), "no frame 360"), (Undo(), "nothing to undo")],
)
def test_an_impossible_correction_is_refused(swapped, action, cause):
    with pytest.raises(rig.UserError, match=cause):
        ReviewView(swapped).correct(action)
    assert not (swapped.folder / "corrections.jsonl").exists()


def test_any_order_of_seeks_gives_the_right_pictures(filmed_trial):
    frames = [200, 199, 198, 201, 230, 3, 359, 0, 359, 61, 60, 59]
    in_order = {k: image.copy() for k, image in open_pictures(filmed_trial, range(360)) if k in frames}
    reel = Reel(picture_source(filmed_trial), 360)
    for frame in frames:
        np.testing.assert_array_equal(reel.picture(frame), in_order[frame])
