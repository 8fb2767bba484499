import csv

import numpy as np
import polars as pl
import pytest
from movement.io import load_poses
from numpy.testing import assert_allclose, assert_array_equal
from polars.testing import assert_frame_equal

from rig.bus.messages import Network
from rig.cli.export import Format, export
from rig.conditions.timeline import Timeline
from rig.errors import UserError
from rig.experiment.model import Experiment
from rig.export import tables
from rig.export.tables import tables_of
from rig.importing.recording import Reading, import_trial
from rig.session import reader
from rig.virtual.simulation import simulate
from stimulus.protocol import Condition, Protocol

LABEL = "=1+1<b>"


@pytest.fixture(scope="module")
def trial(tmp_path_factory):
    conditions = (
        Condition(label=LABEL, seconds=2, speed_deg_s=30, direction="anticlockwise"),
        Condition(label="nudge", seconds=1, pattern="patch", fish=2, goal_cm=(5, 5)),
    )
    experiment = Experiment(fish=3, protocol=Protocol(conditions=conditions, rest_s=0.5))
    return simulate(experiment, tmp_path_factory.mktemp("export") / "trial")


@pytest.fixture(scope="module")
def out(trial):
    export(trial.folder, trial.folder.with_name("out"), [Format.csv, Format.parquet, Format.movement])
    return trial.folder.with_name("out")


def test_tables_hold_what_was_recorded(trial, out):
    tracks, network = pl.read_csv(out / "tracks.csv"), pl.read_parquet(out / "network.parquet")
    assert tracks.select("frame", "fish").rows() == [(k, fish) for k in range(210) for fish in (1, 2, 3)]
    assert_allclose(
        tracks.select("x_cm", "y_cm").to_numpy().reshape(210, 3, 2), trial.trajectories().positions, atol=1e-4
    )
    pull = network.filter(fish=1, source=3)["weight"].to_numpy()
    assert_array_equal(pull, trial.columns(Network, "weights")["weights"][:, 0, 2])
    shown = pl.read_parquet(out / "stimulus.parquet")
    assert (
        shown.row(0, named=True).items()
        >= {"pattern": "dots", "speed_deg_s": -30, "clockwise": False}.items()
    )
    assert shown.row(-1, named=True).items() >= {"pattern": "patch", "target": 2, "radius": 5}.items()


def test_parquet_equals_csv_however_it_is_batched(trial, out, tmp_path, monkeypatch):
    monkeypatch.setattr(reader, "BATCH_VALUES", 1000)  # thirteen parts
    export(trial.folder, tmp_path, [Format.parquet])
    for name in tables_of(trial, Timeline(trial).periods):
        table = pl.read_parquet(tmp_path / f"{name}.parquet")
        from_csv = pl.read_csv(out / f"{name}.csv", schema=table.schema)
        assert_frame_equal(from_csv.with_columns(pl.col(pl.String).str.strip_prefix("'")), table)


@pytest.mark.parametrize(
    ("name", "column"), [("indices", "condition"), ("stimulus", "condition"), ("conditions", "label")]
)
def test_a_label_stays_text_in_a_spreadsheet(out, name, column):
    with (out / f"{name}.csv").open(encoding="utf-8") as file:
        assert next(csv.DictReader(file))[column] == "'" + LABEL
    assert pl.read_parquet(out / f"{name}.parquet")[column][0] == LABEL


@pytest.mark.parametrize("name", ["tracks.csv", "tracks.parquet", "movement.csv"])
def test_an_export_imports_again(trial, out, tmp_path, name):
    reading = Reading(fps=60 if name == "movement.csv" else None)
    again = import_trial([out / name], tmp_path / "again", reading, conditions=out / "conditions.csv")
    before, after = trial.trajectories(), again.trajectories()
    assert_allclose(after.times, before.times)
    assert_allclose(after.positions_px, before.positions_px, atol=1e-4)
    period = Timeline(again).periods[0]
    assert (period.label, period.frames, period.rotation_deg_s) == (LABEL, slice(0, 120), -30)
    if name != "movement.csv":
        assert_allclose(after.positions, before.positions, atol=1e-4)
        assert_allclose(period.centre, (20, 20), atol=0.5)


@pytest.mark.parametrize("fish", [1, 3])
def test_movement_loads_it_with_lost_frames_in_place(tmp_path, fish):
    places = np.random.default_rng(0).uniform(10, 90, (30, fish, 2)).round(2)
    places[0] = places[10:13] = places[20, 0] = np.nan
    np.save(tmp_path / "tracks.npy", places)
    session = import_trial([tmp_path / "tracks.npy"], tmp_path / "session", Reading(fps=25))
    export(session.folder, tmp_path / "out", [Format.movement])
    poses = load_poses.from_dlc_file(tmp_path / "out/movement.csv", fps=25)
    assert poses.individuals.values.tolist() == [f"fish_{k + 1}" for k in range(fish)]
    assert_allclose(poses.time, np.arange(30) / 25)
    assert_allclose(poses.position.sel(keypoints="centre").transpose("time", "individuals", "space"), places)


def test_nothing_is_written_over(trial, tmp_path):
    (tmp_path / "events.csv").write_text("mine")
    with pytest.raises(UserError, match="already exists"):
        export(trial.folder, tmp_path)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("events.csv", "mine")]
    with pytest.raises(UserError, match="the session itself"):
        export(trial.folder, trial.folder)


def test_tracks_in_parts_equal_those_in_one(trial, monkeypatch):
    (whole,) = tables.tracks(trial)
    monkeypatch.setattr(tables, "PART_ROWS", 160)
    assert_frame_equal(pl.concat(parts := list(tables.tracks(trial))), whole)
    assert len(parts) == 4
