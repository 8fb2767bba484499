"""The page's tables. They round what the tidy tables hold in full."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import polars as pl

from rig.analysis.cohort import Cohort
from rig.analysis.statistics import MEASURES, disagreements
from rig.report.wording import NOTHING, interval, number, p_value, percent

Row = dict[str, Any]
Cell = Callable[[Row], object]
LONGEST_OPEN = 14  # rows; a longer table starts folded
POOLED = "All, pooled"


class Grid(NamedTuple):
    title: str
    note: str
    header: list[str]
    rows: list[list[str]]
    labels: int  # how many columns, from the left, hold words
    marked: list[bool]
    folded: bool


def quality(cohort: Cohort) -> Grid:
    def latency(end: str) -> Cell:
        def cell(row: Row) -> str:
            p50, p99 = (row[f"frame_to_{end}_{name}_ms"] for name in ("p50", "p99"))
            return NOTHING if p50 is None else f"{p50:.1f} / {p99:.1f}"

        return cell

    named = {entry.name: entry.subjects.group for entry in cohort.entries}
    jumps = dict(cohort.chosen("fish").group_by("session").agg(pl.sum("jumps")).iter_rows())
    columns: dict[str, Cell] = {
        "Session": _cell("session"),
        "Group": lambda row: named[row["session"]],
        "Day": _cell("day"),
        "Tracks": lambda row: (
            "imported" if (row["kind"], row["tracks"]) == ("import", "live") else row["tracks"]
        ),
        "Length (s)": _cell("duration_s", number),
        "Fish seen": _cell("seen_share", percent),
        "Dropped frames": _cell("dropped_frames"),
        "Jumps": lambda row: jumps[row["session"]],
        "Doubtful identities": _cell(
            "doubtful_encounters", lambda count: "not assessed" if count is None else count
        ),
        "To network (ms)": latency("network"),
        "To screen (ms)": latency("flip"),
    }
    note = (
        "Live tracks are as first recorded, repaired ones come from the second pass, and corrected ones "
        "from a review. Jumps are implausible steps, which were set aside. Doubtful identities counts the "
        "encounters after which two fish may have been swapped; it is assessed only where shoalrig did the "
        "tracking. Latencies are the median and the 99th percentile from a frame's arrival, for sessions "
        "that ran in real time."
    )
    return _grid(
        "Sessions", note, cohort.tables["sessions"], columns, 4, marked=pl.col("why_incomplete").is_not_null()
    )


def design(cohort: Cohort) -> Grid:
    columns: dict[str, Cell] = {
        "Condition": _cell("condition"),
        "Shown": _cell("pattern"),
        "Rotation (°/s)": _cell("rotation_deg_s", lambda speed: f"{speed:.4g}" if speed else None),
        "Groups": _cell("groups"),
        "Periods": _cell("periods"),
        "Mean place": _cell("mean_place", _tenths),
        "Analysed (s)": _cell("mean_seconds", _tenths),
    }
    note = (
        "A period is one showing of a condition, and its place is its turn in the trial. A positive "
        "rotation is clockwise."
    )
    return _grid("The design", note, cohort.design, columns, 2)


def means(cohort: Cohort) -> Grid:
    keys = ["condition", "preset"]
    wide = cohort.tables["group_means"].pivot(
        "measure", index=keys, values="value", aggregate_function="mean"
    )
    columns: dict[str, Cell] = {
        "Condition": _cell("condition"),
        "Preset": _cell("preset"),
        **{_title(name, cohort): _cell(name, number) for name in MEASURES if name in wide.columns},
    }
    rows = wide.sort(pl.col("condition").cast(pl.Enum(cohort.conditions)), pl.col("preset") != cohort.preset)
    return _grid(
        "Means over groups",
        "Speed, polarisation and distance need no network, and so no preset.",
        rows,
        columns,
        2,
    )


def paired(cohort: Cohort) -> Grid:
    table, (chosen, other) = cohort.tables["paired_tests"], cohort.settings.presets
    keys = ["measure", "condition"]
    differing = disagreements(table, chosen).select(*keys, differs=True)
    rows = cohort.chosen("paired_tests")
    for extra in (table.filter(preset=other), differing):
        rows = rows.join(extra, keys, "left", suffix="_other", maintain_order="left")
    columns: dict[str, Cell] = {
        "Measure": _cell("measure", lambda name: _title(name, cohort)),
        "Condition": _cell("condition"),
        "Groups": _cell("groups"),
        "Difference": _cell("difference", _signed),
        "95% interval": lambda row: interval(row["low"], row["high"]),
        "d_z": _cell("dz", number),
        "p": _cell("p_holm", p_value),
    }
    if other in table["preset"]:
        columns |= {
            f"Under {other}": _cell("difference_other", _signed),
            "Its interval": lambda row: interval(row["low_other"], row["high_other"]),
            "Its p": _cell("p_holm_other", p_value),
        }
    note = (
        f"Paired t-tests on each group's means under the preset {chosen}, with p corrected over the "
        "conditions (Holm). d_z is the mean difference in SDs of the differences. A shaded row is one on "
        "which the presets disagree. The tidy table adds Wilcoxon's test."
    )
    title = f"Differences from {cohort.control}"
    return _grid(title, note, rows, columns, 2, marked=pl.col("differs"), folded=False)


def order_effects(cohort: Cohort) -> Grid:
    columns: dict[str, Cell] = {
        "Measure": _cell("measure", lambda name: _title(name, cohort)),
        "Change a place": _cell("slope", _signed),
        "95% interval": lambda row: interval(row["low"], row["high"]),
        "p": _cell("p_value", p_value),
    }
    note = "How a measure changes when its condition comes one place later in the trial. p is uncorrected."
    return _grid("Order effects", note, cohort.chosen("order_effects"), columns, 1)


def paper_tests(cohort: Cohort) -> Grid:
    columns: dict[str, Cell] = {
        "Measure": _cell("measure", lambda name: _title(name, cohort)),
        "Preset": _cell("preset"),
        "Conditions": lambda row: f"{row['condition']} and {row['other']}",
        "Values": _cell("values"),
        "Kruskal–Wallis H": _cell("kruskal_h", number),
        "Its p": _cell("kruskal_p", p_value),
        "Dunn's p": _cell("dunn_p_bonferroni", p_value),
    }
    note = (
        "These treat every fish and period as independent, which fish in one tank are not. They are here for "
        "comparison with the paper; quote the paired tests."
    )
    return _grid("The paper's tests", note, cohort.tables["paper_tests"], columns, 3, folded=True)


def periods(cohort: Cohort) -> Grid:
    def leader(row: Row) -> str:
        if row["leader_confidence"] is None:
            return "not tested"
        return "none" if row["leader"] is None else f"fish {row['leader']}"

    columns: dict[str, Cell] = {
        "Session": _cell("session"),
        "Condition": _cell("condition"),
        "Analysed (s)": lambda row: f"{row['start_s']:.1f} to {row['end_s']:.1f}",
        "All tracked": _cell("coverage", percent),
        _title("s_att", cohort): _cell("s_att", number),
        "By chance": _cell("s_att_chance", number),
        "Interaction p": _cell("interaction_p", p_value),
        "Leader": leader,
    }
    note = (
        "All tracked is the share of windows with weights for every fish. Fish are numbered anew in each "
        "session."
    )
    return _grid("Interaction and leadership in each period", note, cohort.chosen("periods"), columns, 2)


def speed_models(cohort: Cohort) -> Grid:
    names = {1: "1: one gamma", 2: "2: fast and slow", 3: "3: fast, slow and social"}
    columns: dict[str, Cell] = {
        "Model": lambda row: names[row["model"]] + " (not converged)" * (not row["converged"]),
        "Parameters": _cell("parameters"),
        "Log-likelihood": _cell("log_likelihood", _tenths),
        "AIC": _cell("aic", _tenths),
        "ΔAIC": _cell("delta_aic", _tenths),
    }
    note = "ΔAIC is the gain over the model before. It is often positive by chance, so go by the test."
    return _grid("The three models", note, _pooled(cohort.tables["speed_models"]), columns, 1)


def speed_tests(cohort: Cohort) -> Grid:
    table = cohort.tables["speed_tests"]
    columns: dict[str, Cell] = {
        "Condition": _cell("condition", lambda label: label or POOLED),
        "Null": _cell("null"),
        "Speeds": _cell("rows"),
        "Moments kept": _cell("share_kept", percent),
        "ΔAIC": _cell("delta_aic", _tenths),
        "By chance": _cell("chance_delta_aic", _tenths),
        "p": _cell("p_value", p_value),
    }
    table = table.sort(pl.col("condition").cast(pl.Enum(cohort.conditions)))
    note = "Model 3 against model 2. Each condition is also fitted alone; those p-values are uncorrected."
    return _grid("The test for speed matching", note, table, columns, 2)


def speed_parameters(cohort: Cohort) -> Grid:
    refits = cohort.tables.get("speed_refits")

    def refitted(row: Row) -> str:
        if refits is None or row["model"] != 3:
            return NOTHING
        return interval(*(refits[row["parameter"]].quantile(share) for share in (0.025, 0.975)))

    columns: dict[str, Cell] = {
        "Model": _cell("model"),
        "Parameter": _cell("parameter", lambda name: name.replace("_", " ").replace("sd", "SD")),
        "Estimate": _cell("estimate", number),
        "95% interval": lambda row: interval(row["low"], row["high"]),
        "Without 30% of the data": refitted,
    }
    note = (
        f"Means and SDs are in {cohort.kind.unit}/s, and the rest are probabilities for one step. An "
        "estimate at its bound has no interval. The last column spans 95% of the refits."
    )
    return _grid("Their parameters", note, _pooled(cohort.tables["speed_parameters"]), columns, 2)


def _cell(name: str, show: Callable[[Any], object] = lambda value: value) -> Cell:
    return lambda row: show(row[name])


def _signed(value: float | None) -> str:
    return number(value, "+")


def _tenths(value: float | None) -> str:
    return NOTHING if value is None else f"{value:z,.1f}".replace("-", "−")


def _title(measure: str, cohort: Cohort) -> str:
    return MEASURES[measure].label(cohort.kind.unit)


def _pooled(table: pl.DataFrame) -> pl.DataFrame:
    return table.filter(pl.col("condition").is_null())


def _grid(
    title: str,
    note: str,
    table: pl.DataFrame,
    columns: dict[str, Cell],
    labels: int,
    marked: pl.Expr | None = None,
    folded: bool | None = None,
) -> Grid:
    rows = [_texts(cell(row) for cell in columns.values()) for row in table.iter_rows(named=True)]
    marks = [False] * len(rows) if marked is None else table.select(marked).to_series().to_list()
    return Grid(
        title,
        note,
        list(columns),
        rows,
        labels,
        marks,
        len(rows) > LONGEST_OPEN if folded is None else folded,
    )


def _texts(values: Iterable[object]) -> list[str]:
    return [
        NOTHING if value is None else f"{value:,}" if isinstance(value, int) else str(value)
        for value in values
    ]
