"""What a reader must know before quoting a cohort's numbers."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import combinations

import polars as pl

from estimator.hmm.observations import WHOLE_TRIAL
from rig.analysis.cohort import Cohort
from rig.analysis.statistics import LEVEL, MEASURES, MIN_GROUPS
from rig.report.wording import counted, listed, number, p_clause

SAME_SPEED = 0.05  # rotations within this share of each other
WELL_SEEN, FEW_DROPPED = 0.9, 0.02


def cautions(cohort: Cohort) -> list[str]:
    parts = recording_faults, _recordings, _periods, _groups, _labels, _order
    return [text for part in parts for text in part(cohort)]


def recording_faults(cohort: Cohort) -> Iterator[str]:
    """Which sessions are incomplete and why, and what the rig warned of as it recorded them."""
    sessions = cohort.tables["sessions"]
    for (why,), rows in sessions.drop_nulls("why_incomplete").group_by("why_incomplete", maintain_order=True):
        yield f"Incomplete, and analysed as far as it goes: {listed(rows['session'])}. {why}"
    yield from _once_each(sessions.drop_nulls("warnings").select("session", "warnings").iter_rows())


def _recordings(cohort: Cohort) -> Iterator[str]:
    sessions = cohort.tables["sessions"]
    for faulty, text in (
        (pl.col("seen_share") < WELL_SEEN, f"Fish were seen less than {WELL_SEEN:.0%} of the time in {{}}."),
        (
            pl.col("dropped_frames") > FEW_DROPPED * pl.col("frames"),
            f"Over {FEW_DROPPED:.0%} of the frames were dropped in {{}}.",
        ),
        (
            pl.col("doubtful_encounters") > 0,
            "Fish may have swapped identities in {}. A swap blurs what is said of single fish, such as who "
            "leads, and raises the entropies.",
        ),
    ):
        if names := sessions.filter(faulty)["session"].to_list():
            yield text.format(listed(names))
    by_source = defaultdict(list)
    for entry in cohort.entries:
        by_source[tuple(source.sha256 for source in entry.manifest.sources)].append(entry.name)
    for sources, names in by_source.items():
        if sources and len(names) > 1:
            yield f"{listed(names)} come from the same file. If they show the same fish, keep only one."
    if cohort.kind.unit == "px":
        pooled = " Pooling them is right only if all were filmed at one scale." * (len(sessions) > 1)
        yield f"These tracks have no scale, so lengths are in pixels.{pooled}"
    for preset, why in cohort.unfitted.items():
        yield f"The preset {preset} could not give its second opinion. {why}"


def _periods(cohort: Cohort) -> Iterator[str]:
    noted = cohort.chosen("periods").drop_nulls("notes").select("session", "condition", "notes")
    yield from _once_each(
        (session if label == WHOLE_TRIAL else f"{session} ({label})", note)
        for session, label, note in noted.iter_rows()
    )
    if not cohort.settings.surrogates:
        yield "With surrogates=0, the network has no chance levels and no test of interaction."


def _once_each(notes: Iterable[tuple[str, str]]) -> Iterator[str]:
    """From (where, note). Of the notes that differ only in their numbers, the first stands for all."""
    alike = defaultdict(list)
    for where, note in notes:
        alike[re.sub(r"[\d.]+", "", note)].append((where, note))
    for (where, note), *others in alike.values():
        yield f"In {where}: {note}" + (
            f" Likewise in {listed(name for name, _ in others)}." if others else ""
        )


def _groups(cohort: Cohort) -> Iterator[str]:
    unnamed = [entry.name for entry in cohort.entries if not entry.subjects.group]
    groups = len({entry.group for entry in cohort.entries})
    if unnamed and len(cohort.entries) > 1:
        yield (
            f"No group of fish is named for {listed(unnamed)}, so each counts as a group of its own. If the "
            "same fish were used again, the p-values are too small: name the groups with --subjects."
        )
    if groups < MIN_GROUPS and len(cohort.conditions) > 1:
        yield (
            f"These sessions come from {counted(groups, 'group')} of fish, and comparing conditions takes "
            f"{MIN_GROUPS}. More trials of the same fish don't stand in for more groups."
            + " If the groups were named wrongly, correct them with --subjects."
            * (len(cohort.entries) > groups)
        )


def _labels(cohort: Cohort) -> Iterator[str]:
    design = {row["condition"]: row for row in cohort.design.iter_rows(named=True)}
    control = design[cohort.control]
    if len(design) > 1 and not cohort.blank_control and cohort.settings.control != cohort.control:
        yield (
            f"No condition is blank, so {cohort.control} serves as the control. Choose with --set "
            "control=LABEL."
        )
    for label, row in design.items():
        slowest, fastest = row["slowest_deg_s"] or 0, row["fastest_deg_s"] or 0
        if " or " in row["pattern"]:
            yield f"Periods called {label} showed different things ({row['pattern']}), and are pooled."
        elif fastest - slowest > SAME_SPEED * fastest:
            yield (
                f"Periods called {label} turned at {number(slowest)} to {number(fastest)}°/s, and are pooled."
            )
        if ("patch" in row["pattern"]) != ("patch" in control["pattern"]):
            yield f"Only one of {label} and {cohort.control} has a patch, so their weights are not compared."
        elif row["direction"] and control["direction"] and row["direction"] != control["direction"]:
            yield (
                f"The stimulus term runs {row['direction']} in {label} and {control['direction']} in "
                f"{cohort.control}. If these fish circle one way unprompted, that enters the difference."
            )
    periods = cohort.chosen("periods")
    turning = [row for row in design.values() if row["rotation_deg_s"]]
    for one, other in combinations(turning, 2):
        if abs(one["rotation_deg_s"] / other["rotation_deg_s"] - 1) < SAME_SPEED:
            ones, others = (
                set(periods.filter(condition=row["condition"])["session"]) for row in (one, other)
            )
            if not ones & others:
                yield (
                    f"{one['condition']} and {other['condition']} turn at nearly one speed. If they are one "
                    "condition, give them one label in each session's conditions.csv."
                )


def _order(cohort: Cohort) -> Iterator[str]:
    effects = cohort.chosen("order_effects")
    if effects.is_empty() and cohort.tables["paired_tests"]["verdict"].count():
        yield (
            "The order of the conditions did not vary enough to measure its effect, so a difference between "
            "them may also come from time in the tank."
        )
    # Ten measures are looked at, so one alone must be that much clearer to be worth a warning.
    for row in effects.filter(pl.col("p_value") * len(effects) <= LEVEL).iter_rows(named=True):
        yield (
            f"{MEASURES[row['measure']].title} {'rose' if row['slope'] > 0 else 'fell'} through a trial, "
            f"whatever the condition ({number(row['slope'], '+')} a place, {p_clause(row['p_value'])}). "
            "Comparisons are fair only as far as the order was balanced."
        )
