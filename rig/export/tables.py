"""A session as tidy tables, each in parts of bounded size. Fish are numbered from 1."""

from collections.abc import Callable, Iterator

import numpy as np
import polars as pl

from rig.bus.messages import Event, Network, Stimulus
from rig.session.reader import Columns, Session

Parts = Iterator[pl.DataFrame]
INDICES = ("s_att", "s_stim", "s_auto", "h_influ", "h_stim", "h_influ_recent", "h_stim_recent")


def tracks(session: Session) -> Parts:
    """A row for every frame and fish, empty where the fish was not seen or the frame was dropped."""
    paths = session.trajectories()
    values = {"x_px": paths.positions_px[..., 0], "y_px": paths.positions_px[..., 1]}
    if session.manifest.calibration.unit == "cm":
        values |= {"x_cm": paths.positions[..., 0], "y_cm": paths.positions[..., 1]}
    values |= {"heading_deg": np.degrees(paths.headings), "confidence": paths.confidence}
    frames = {"frame": np.arange(len(paths.times)), "time_s": paths.times}
    table = _by_fish(frames, {name: array.round(4) for name, array in values.items()})
    yield table.with_columns(seen=pl.col("x_px").is_not_nan())


def network(session: Session) -> Parts:
    """How hard `source` pulls on `fish`. Where they are the same fish, that is its autonomous term."""
    fish = session.manifest.fish
    for batch in session.batches(Network, "frame", "time_s", "weights"):
        pairs = np.arange(batch["weights"].size)
        yield pl.DataFrame(
            {
                "frame": batch["frame"].repeat(fish**2),
                "time_s": batch["time_s"].repeat(fish**2),
                "fish": pairs // fish % fish + 1,
                "source": pairs % fish + 1,
                "weight": batch["weights"].ravel(),
            }
        ).with_columns(_unit(session))


def influence(session: Session) -> Parts:
    """Each fish's summed pull on the others, and the stimulus's pull on it."""
    for batch in session.batches(Network, "frame", "time_s", "influence", "stimulus_weights"):
        values = {"influence": batch["influence"], "stimulus_weight": batch["stimulus_weights"]}
        yield _by_fish(batch, values).with_columns(_unit(session))


def indices(session: Session) -> Parts:
    shown = session.columns(Stimulus, "seq", "condition")
    conditions = dict(zip(shown["seq"].tolist(), shown["condition"], strict=True))
    for batch in session.batches(
        Network, "frame", "time_s", "stimulus_seq", *INDICES, "leader", "leader_confidence"
    ):
        labels = pl.Series("condition", [conditions.get(seq) for seq in batch.pop("stimulus_seq")], pl.String)
        leader = pl.when(pl.col("leader") >= 0).then(pl.col("leader") + 1)
        yield pl.DataFrame(batch).insert_column(2, labels).with_columns(leader, _unit(session))


def stimulus(session: Session) -> Parts:
    """A row for each picture shown. Angles and speeds are positive clockwise, and places are in the tank."""
    schema = dict.fromkeys(["time_s", "centre_x", "centre_y", "speed_deg_s", "angle_deg"], pl.Float64)
    for batch in session.batches(Stimulus, "time_s", "step", "condition", "field"):
        rows = [
            (time_s, *field.centre, field.speed_deg_s * (1 if field.clockwise else -1), field.angle_deg)
            for time_s, field in zip(batch["time_s"], batch["field"], strict=True)
        ]
        table = pl.DataFrame(rows, schema, orient="row")
        yield table.select(
            "time_s",
            pl.Series("step", batch["step"] + 1),
            pl.Series("condition", batch["condition"].tolist(), pl.String),
            pl.Series(
                "pattern", ["dots" if field.visible else "blank" for field in batch["field"]], pl.String
            ),
            pl.exclude("time_s"),
        )


def events(session: Session) -> Parts:
    rows = [(event.time_s, event.stage, event.kind, event.text) for event in session.messages(Event)]
    schema = {"time_s": pl.Float64, "stage": pl.String, "kind": pl.String, "text": pl.String}
    yield pl.DataFrame(rows, schema, orient="row")


TABLES: dict[str, Callable[[Session], Parts]] = {
    table.__name__: table for table in (tracks, network, influence, indices, stimulus, events)
}


def _by_fish(frames: Columns, values: Columns) -> pl.DataFrame:
    """One row for each frame and fish, from arrays of shape (frames, fish)."""
    count, fish = next(iter(values.values())).shape
    index = {name: frames[name].repeat(fish) for name in ("frame", "time_s")}
    flat = {name: array.ravel() for name, array in values.items()}
    return pl.DataFrame({**index, "fish": np.tile(np.arange(1, fish + 1), count), **flat})


def _unit(session: Session) -> pl.Expr:
    return pl.lit(f"{session.manifest.calibration.unit}/s").alias("unit")
