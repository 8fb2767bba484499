"""What a cohort shows, in a few plain sentences."""

from collections.abc import Iterator

import polars as pl

from estimator.hmm.observations import WHOLE_TRIAL
from rig.analysis.cohort import Cohort
from rig.analysis.pool import Failed
from rig.analysis.statistics import LEVEL, MEASURES, MIN_GROUPS, beyond_chance, disagreements
from rig.report.cautions import WELL_SEEN
from rig.report.wording import counted, duration, listed, number, p_clause

OTHER_MEASURES = {
    "speed": "speed",
    "polarisation": "polarisation",
    "neighbour_distance": "the distance to the nearest neighbour",
}
# The tests of one period fire by chance up to this many times as often as their level says. A large study
# would take that excess for a finding.
FALSE_ALARMS = 2
VERDICTS = {"higher": "higher", "lower": "lower", "unclear": "no clear change"}


def findings(cohort: Cohort) -> list[str]:
    parts = (_scope, _stimulus, _swimming, _interaction, _leadership, _speed_matching, _presets)
    return [text for part in parts if (text := " ".join(part(cohort)))]


def _scope(cohort: Cohort) -> Iterator[str]:
    periods, kind = cohort.chosen("periods"), cohort.kind
    fish = {"real": "fish", "virtual": "simulated fish", "rehearsed": "fish on film, in a rehearsal"}[
        kind.origin
    ]
    yield f"This covers {counted(len(cohort.entries), 'session')} of {kind.fish} {fish}:"
    swimming = f"{duration(float((periods['end_s'] - periods['start_s']).sum()))} of swimming"
    if cohort.conditions == [WHOLE_TRIAL]:
        yield f"{swimming}, with no conditions marked."
    else:
        yield f"{swimming} in {counted(len(cohort.conditions), 'condition')} ({listed(cohort.conditions)})."
    seconds = pl.col("end_s") - pl.col("start_s")
    tracked = periods.select((pl.col("coverage") * seconds).sum() / seconds.sum()).item()
    if tracked < WELL_SEEN:
        yield f"All of the fish were tracked in only {tracked:.0%} of that time."


def _stimulus(cohort: Cohort) -> Iterator[str]:
    rows = _comparisons(cohort, "stimulus_share").sort(pl.col("difference").abs(), descending=True)
    if rows.is_empty():
        return
    clear = rows.filter(pl.col("verdict") != "unclear")
    top = (clear if len(clear) else rows).row(0, named=True)
    if top["verdict"] == "higher" and cohort.blank_control:
        yield "The fish followed the stimulus."
    elif top["verdict"] == "unclear":
        yield "No condition clearly changed how much the fish followed the stimulus."
    blank = ", where nothing was shown," if cohort.blank_control else ""
    shares = (
        "Of all that steers a fish, the share along the stimulus's direction was "
        f"{top['control_mean']:.0%} in {cohort.control}{blank} and {top['mean']:.0%} in {top['condition']}"
    )
    if top["verdict"] is None:
        yield f"{shares}. With {counted(top['groups'], 'group')} of fish this is a description:"
        yield f"a test needs {MIN_GROUPS}."
        return
    change, low, high = (
        f"{100 * top[name]:z.0f}".replace("-", "−") for name in ("difference", "low", "high")
    )
    yield f"{shares} (a difference of {change} points; 95% interval {low} to {high};"
    yield f"{p_clause(top['p_holm'])}; {top['groups']} groups)."
    if others := _changes(
        _comparisons(cohort, "stimulus_share").filter(pl.col("condition") != top["condition"])
    ):
        yield f"It was also {others}."
    for row in (
        _comparisons(cohort, "h_stim").filter(condition=top["condition"]).drop_nulls("verdict").to_dicts()
    ):
        how = {"higher": "more", "lower": "less", "unclear": "not clearly more"}[row["verdict"]]
        yield (
            f"The fish of a group were {how} alike in following it in {row['condition']} than in "
            f"{cohort.control}"
        )
        yield (
            f"(H_stim {number(row['mean'])} against {number(row['control_mean'])}; "
            f"{p_clause(row['p_holm'])})."
        )


def _swimming(cohort: Cohort) -> Iterator[str]:
    changes = {name: _changes(_comparisons(cohort, measure)) for measure, name in OTHER_MEASURES.items()}
    clauses = [
        f"{listed(names)} {'were' if len(names) > 1 else 'was'} {change}"
        for change in filter(None, dict.fromkeys(changes.values()))
        for names in [[name for name in changes if changes[name] == change]]
    ]
    if clauses:
        yield f"Compared with {cohort.control}, {'; '.join(clauses)}."


def _interaction(cohort: Cohort) -> Iterator[str]:
    p_values = cohort.chosen("periods")["interaction_p"].drop_nulls()
    if cohort.kind.fish < 2:
        return
    if p_values.is_empty():
        yield "Whether the fish responded to each other could not be tested; see the notes on data quality."
        return
    found, evidence = _over_periods(p_values, LEVEL)
    if found:
        yield "The fish responded to each other: they turned towards their neighbours more than chance"
        yield f"explains ({evidence})."
    else:
        yield f"There is no clear sign that the fish turned towards each other ({evidence})."
    if "patch" in cohort.tables["periods"]["pattern"]:
        yield "Periods with a patch are not tested for this, for a leader or for speed matching."


def _leadership(cohort: Cohort) -> Iterator[str]:
    tested = cohort.chosen("periods").drop_nulls("leader_confidence")
    if tested.is_empty():
        return
    found, evidence = _over_periods(
        1 - tested["leader_confidence"], 1 - cohort.settings.network.leader_confidence
    )
    if found:
        who = f"fish {tested['leader'][0]}" if len(tested) == 1 else "one fish"
        yield (
            f"The others turned towards {who} more than towards the rest, the sign of a leader ({evidence})."
        )
        # A long recording shows the slightest lead, so its size must stand beside the verdict.
        edges = cohort.tables["edges"].join(tested.select("session", "place", "leader"), ["session", "place"])
        pulls = edges.filter(pl.col("fish") != pl.col("source")).group_by(
            pl.col("source") == pl.col("leader")
        )
        means = dict(pulls.agg(pl.mean("turning_pull")).drop_nulls().iter_rows())
        if means.get(True, 0) > means.get(False, 0) > 0:
            yield f"Its pull was {means[True] / means[False]:.1f} times the average of theirs."
    else:
        yield f"There is no clear sign of a leader ({evidence})."
    if tested["h_influ"].count():
        yield (
            "The evenness of influence, H_influ, averaged "
            f"{number(tested.select(pl.mean('h_influ')).item())},"
        )
        yield "where 1 means that all fish have the same."


def _speed_matching(cohort: Cohort) -> Iterator[str]:
    if isinstance(cohort.speeds, Failed) or cohort.speeds.pooled.null is None:
        return
    p = cohort.speeds.pooled.p_value
    if p <= LEVEL:
        yield f"Fish matched their nearest neighbour's speed more than chance explains ({p_clause(p)})."
    else:
        yield f"There is no clear sign that fish matched their nearest neighbour's speed ({p_clause(p)})."


def _presets(cohort: Cohort) -> Iterator[str]:
    paired, (chosen, other) = cohort.tables["paired_tests"], cohort.settings.presets
    if not (count := paired.filter(preset=other)["verdict"].count()):
        return
    differing = disagreements(paired, chosen)
    if differing.is_empty():
        yield f"The two estimator presets, {chosen} and {other}, agree on all {count} comparisons."
        return
    yield (
        f"The two estimator presets disagree on {len(differing)} of {count} comparisons with "
        f"{cohort.control},"
    )
    yield "so quote these with care:"
    clauses = [
        f"{MEASURES[measure].title} in {listed(rows['condition'])} "
        f"({VERDICTS[ours]} with {chosen}, {VERDICTS[theirs]} with {other})"
        for (measure, ours, theirs), rows in differing.group_by(
            "measure", "verdict", "verdict_other", maintain_order=True
        )
    ]
    yield f"{'; '.join(clauses)}."


def _comparisons(cohort: Cohort, measure: str) -> pl.DataFrame:
    return cohort.chosen("paired_tests").filter(measure=measure)


def _changes(rows: pl.DataFrame) -> str:
    labels = {verdict: rows.filter(verdict=verdict)["condition"].to_list() for verdict in ("higher", "lower")}
    return " but ".join(f"{verdict} in {listed(names)}" for verdict, names in labels.items() if names)


def _over_periods(p_values: pl.Series, level: float) -> tuple[bool, str]:
    """Whether a test that was run on each period finds something overall, and the evidence in words."""
    count, periods = int((p_values <= level).sum()), len(p_values)
    if periods == 1:
        return bool(count), p_clause(p_values[0])
    rate = min(FALSE_ALARMS * level, 1)
    evidence = (
        f"found in {count} of {periods} periods, where chance would average {rate * periods:.1f} at most"
    )
    return beyond_chance(count, periods, rate), evidence
