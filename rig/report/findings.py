"""What a cohort shows, in a few plain sentences."""

from collections.abc import Iterator

import polars as pl

from estimator.hmm.observations import WHOLE_TRIAL
from rig.analysis.cohort import Cohort
from rig.analysis.pool import Failed
from rig.analysis.statistics import LEVEL, MEASURES, MIN_GROUPS, beyond_chance, disagreements
from rig.report.wording import counted, duration, listed, number, p_clause

OTHER_MEASURES = {
    "speed": "speed",
    "polarisation": "polarisation",
    "neighbour_distance": "the distance to the nearest neighbour",
}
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
    blank = " (nothing shown, so mere circling)" if cohort.blank_control else ""
    shares = (
        "A fish is steered by its neighbours, by the stimulus and by itself. The stimulus's share was "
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
        how = {"higher": "more", "lower": "less", "unclear": "not clearly more or less"}[row["verdict"]]
        yield f"The fish of a group responded {how} alike in {row['condition']} than in {cohort.control}"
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
        yield (
            "Whether the fish responded to each other could not be tested; the notes on data quality say why."
        )
        return
    count = int((p_values <= LEVEL).sum())
    if beyond_chance(count, len(p_values)):
        yield (
            "The fish responded to each other: they turned towards their neighbours more than chance explains"
        )
    else:
        yield "There is no clear sign that the fish turned towards each other"
    yield f"({p_clause(p_values[0])})." if len(p_values) == 1 else f"({_tally(count, len(p_values), LEVEL)})."


def _leadership(cohort: Cohort) -> Iterator[str]:
    tested = cohort.chosen("periods").drop_nulls("leader_confidence")
    if tested.is_empty():
        return
    led, level = tested.drop_nulls("leader"), 1 - cohort.settings.network.leader_confidence
    tally = (
        _tally(len(led), len(tested), level)
        if len(tested) > 1
        else p_clause(1 - tested["leader_confidence"][0])
    )
    if len(led) and (len(tested) == 1 or beyond_chance(len(led), len(tested), level)):
        who = f"fish {led['leader'][0]}" if len(tested) == 1 else "one fish"
        yield (
            f"The others turned towards {who} more than towards the rest, which is the sign of a leader "
            f"({tally})."
        )
        # A long recording shows the slightest lead, so its size must stand beside the verdict.
        keys = ["session", "place"]
        shares = cohort.chosen("fish").with_columns(
            share=pl.col("influence") / pl.sum("influence").over(keys)
        )
        held = (
            shares.join(led, left_on=[*keys, "fish"], right_on=[*keys, "leader"])
            .select(pl.mean("share"))
            .item()
        )
        if held is not None:
            yield (
                f"That fish held {held:.0%} of the influence, where an equal share is "
                f"{1 / cohort.kind.fish:.0%}."
            )
    else:
        yield f"There is no clear sign of a leader ({tally})."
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
        f"({VERDICTS[ours]} by {chosen}, {VERDICTS[theirs]} by {other})"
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


def _tally(count: int, periods: int, level: float) -> str:
    return f"found in {count} of {periods} periods tested; chance gives about {level * periods:.1f}"
