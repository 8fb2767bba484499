"""A session as tidy tables, each in parts of bounded size. Fish are numbered from 1."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from calibration import Calibration
from rig.bus.messages import FLAGGED_DOUBT, Decision, Encounter, Event, Network, Stimulus
from rig.conditions.timeline import Period
from rig.session.reader import Columns, Session, Trajectories
from stimulus.fields import Field, Rotation

Parts = Iterator[pl.DataFrame]
PART_ROWS = 200_000
DIRECTION_WORDS = {True: "clockwise", False: "anticlockwise", None: None}
INDICES = ("s_att", "s_stim", "s_auto", "h_influ", "h_stim", "h_influ_recent", "h_stim_recent")
FIELD_COLUMNS = pl.Schema(
    {
        "pattern": pl.String,
        **dict.fromkeys(["contrast", "centre_x", "centre_y", "speed_deg_s", "angle_deg"], pl.Float64),
        "clockwise": pl.Boolean,
        **dict.fromkeys(["radius", "drift_x", "drift_y"], pl.Float64),
        "target": pl.Int64,
    }
)


def tracks(session: Session) -> Parts:
    """A row for every frame and fish, empty where its place isn't known. A bridged gap is not `seen`."""
    whole, count = session.trajectories(), max(PART_ROWS // session.manifest.fish, 1)
    for first in range(0, max(len(whole.times), 1), count):
        paths = Trajectories(*(array[first : first + count] for array in whole))
        values = {"x_px": paths.positions_px[..., 0], "y_px": paths.positions_px[..., 1]}
        if session.manifest.calibration.unit == "cm":
            values |= {"x_cm": paths.positions[..., 0], "y_cm": paths.positions[..., 1]}
        values |= {"heading_deg": np.degrees(paths.headings), "confidence": paths.confidence}
        frames = {"frame": first + np.arange(len(paths.times)), "time_s": paths.times}
        table = _by_fish(frames, {name: array.round(4) for name, array in values.items()})
        yield table.with_columns(seen=pl.col("x_px").is_not_nan() & (pl.col("confidence") != 0))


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
    labelled = dict(zip(shown["seq"].tolist(), shown["condition"], strict=True))
    for batch in session.batches(
        Network, "frame", "time_s", "stimulus_seq", *INDICES, "leader", "leader_confidence"
    ):
        labels = pl.Series("condition", [labelled.get(seq) for seq in batch.pop("stimulus_seq")], pl.String)
        leader = pl.when(pl.col("leader") >= 0).then(pl.col("leader") + 1)
        yield pl.DataFrame(batch).insert_column(2, labels).with_columns(leader, _unit(session))


def stimulus(session: Session) -> Parts:
    """A row for each picture shown. Angles and speeds are positive clockwise, and places are in the tank."""
    for batch in session.batches(Stimulus, "time_s", "step", "condition", "field"):
        labels = pl.Series(batch["condition"].tolist(), dtype=pl.String)
        shown = pl.DataFrame({"time_s": batch["time_s"], "step": batch["step"] + 1, "condition": labels})
        fields = pl.DataFrame([_describe(field) for field in batch["field"]], FIELD_COLUMNS)
        yield shown.hstack(fields).with_columns(unit=pl.lit(session.manifest.calibration.unit))


def encounters(session: Session) -> Parts:
    names = "time_s", "frame", "first_frame", "last_frame", "fish", "other", "doubt", "corrected"
    table = pl.DataFrame(session.columns(Encounter, *names))
    yield table.with_columns(pl.col("fish", "other") + 1, flagged=pl.col("doubt") >= FLAGGED_DOUBT)


def decisions(session: Session) -> Parts:
    """What the policy asked for at each frame. With no target and no speed, that is the neutral picture."""
    for batch in session.batches(Decision, "frame", "time_s", "step", "speed_deg_s", "target"):
        target = pl.Series("target", batch.pop("target").tolist(), pl.Int64)
        yield pl.DataFrame(batch).with_columns(pl.col("step") + 1, target + 1)


def conditions(periods: list[Period], calibration: Calibration) -> Parts:
    """The conditions that an analysis uses, in the form of a conditions file."""
    centres = calibration.tank_to_camera(np.reshape([period.centre for period in periods], (-1, 2))).round(3)
    directions = [DIRECTION_WORDS[period.clockwise] if period.rotation_deg_s else None for period in periods]
    yield pl.DataFrame(
        {
            "label": pl.Series([period.label for period in periods], dtype=pl.String),
            **{
                name: np.array([getattr(period, name) for period in periods], float)
                for name in ("start_s", "end_s", "rotation_deg_s")
            },
            "direction": pl.Series(directions, dtype=pl.String),
            "centre_x_px": centres[:, 0],
            "centre_y_px": centres[:, 1],
        }
    )


def events(session: Session) -> Parts:
    rows = [(event.time_s, event.stage, event.kind, event.text) for event in session.messages(Event)]
    schema = {"time_s": pl.Float64, "stage": pl.String, "kind": pl.String, "text": pl.String}
    yield pl.DataFrame(rows, schema, orient="row")


def tables_of(session: Session, periods: list[Period]) -> dict[str, Parts]:
    """Every table by its name. Each is worked out as it is read."""
    makers = tracks, network, influence, indices, stimulus, encounters, decisions
    tables = {table.__name__: table(session) for table in makers}
    return tables | {
        "conditions": conditions(periods, session.manifest.calibration),
        "events": events(session),
    }


def _describe(field: Field) -> dict[str, object]:
    shown = {"contrast": field.contrast, "centre_x": field.centre[0], "centre_y": field.centre[1]}
    if isinstance(field, Rotation):
        turning = {"clockwise": field.clockwise, "angle_deg": field.angle_deg}
        speed = field.speed_deg_s * (1 if field.clockwise else -1) + 0.0
        return {"pattern": "dots" if field.visible else "blank", "speed_deg_s": speed, **turning, **shown}
    patch = {"radius": field.radius, "drift_x": field.drift[0], "drift_y": field.drift[1]}
    target = None if field.target is None else field.target + 1
    return {"pattern": "patch" if field.visible else "blank", "target": target, **patch, **shown}


def _by_fish(frames: Columns, values: Columns) -> pl.DataFrame:
    """One row for each frame and fish, from arrays of shape (frames, fish)."""
    count, fish = next(iter(values.values())).shape
    index = {name: frames[name].repeat(fish) for name in ("frame", "time_s")}
    flat = {name: array.ravel() for name, array in values.items()}
    return pl.DataFrame({**index, "fish": np.tile(np.arange(1, fish + 1), count), **flat})


def _unit(session: Session) -> pl.Expr:
    return pl.lit(f"{session.manifest.calibration.unit}/s").alias("unit")
