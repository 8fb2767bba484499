"""Conditions side by side: the paired comparison, and Kawashima, Malinda and Takizawa's figures 1 and 5."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from rig.analysis.cohort import Cohort
from rig.analysis.statistics import LEVEL, MEASURES
from rig.analysis.trial import SHARES
from rig.report.period_figures import NO_NETWORK, NO_WINDOW, STIMULUS, draw_matrix
from rig.report.style import (
    GREY,
    INK,
    PALE,
    SYMBOLS,
    Colours,
    Sheet,
    Unsupported,
    condition_axis,
    explain,
    letter,
    literal,
    spread,
)

HEADLINE = ("stimulus_share", "coordination_share", "h_stim", "h_influ", "speed", "polarisation")
MOST_BRACKETS = 10
NO_STIMULUS = "No stimulus is known for these tracks. A conditions.csv in a session gives it one."


def effects(cohort: Cohort, colours: Colours) -> Sheet:
    paired, conditions = cohort.tables["paired_tests"], cohort.conditions
    if len(conditions) < 2:
        raise Unsupported("There is one condition, so there is nothing to compare.")
    if paired.is_empty():
        raise Unsupported(f"No group of fish had both {cohort.control} and another condition.")
    measures = [name for name in HEADLINE if name in paired["measure"]][:4]
    sheet = Sheet(4.3)
    panels = sheet.panels(len(measures), 2)
    for measure, above, below in zip(measures, panels, panels[len(measures) :], strict=False):
        means = cohort.chosen("group_means").filter(pl.col("measure") == measure)
        for group in means.partition_by("group"):
            own = dict(group.select("condition", "value").iter_rows())
            above.plot([own.get(label, np.nan) for label in conditions], color=PALE, linewidth=0.8, zorder=0)
        for x, (label, values) in enumerate(_by_condition(means, "value", conditions).items()):
            above.plot(np.full(len(values), x), values, "o", color=colours[label], markersize=3, mew=0)
        above.set_ylabel(_label(measure, cohort))
        condition_axis(above, conditions, 18)
        _differences(below, paired.filter(pl.col("measure") == measure), cohort, colours)
    panels[len(measures)].set_ylabel(f"Difference from {literal(cohort.control, 20)}")
    letter(panels)
    presets = [preset for preset in cohort.settings.presets if preset in paired["preset"]]
    keys = [Line2D([], [], color=INK, **_preset_marker(k, INK)) for k in range(len(presets))]
    sheet.legend(keys, presets, loc="outside lower center", ncols=2)
    return sheet


def shares(cohort: Cohort, colours: Colours) -> Sheet:
    return _distributions(cohort, colours, cohort.chosen("fish"), SHARES)


def entropies(cohort: Cohort, colours: Colours) -> Sheet:
    if cohort.kind.fish < 2:
        raise Unsupported("The entropies compare fish with each other, and there is only one.")
    return _distributions(cohort, colours, cohort.chosen("periods"), ("h_influ", "h_stim"))


def chance(cohort: Cohort, colours: Colours) -> Sheet:
    periods = cohort.chosen("periods").drop_nulls(["s_att", "s_att_chance"])
    if cohort.kind.fish < 2:
        raise Unsupported(NO_NETWORK)
    if periods.is_empty():
        raise Unsupported("Chance levels need surrogates, and 10 s or more in which every fish was tracked.")
    sheet, unit = Sheet(2.5), f"{cohort.kind.unit}/s"
    sums, velocity, turning = panels = sheet.panels(3, width_ratios=[1.25, 1, 1])
    for x, label in enumerate(cohort.conditions):
        rows = periods.filter(pl.col("condition") == label)
        xs = x + spread(len(rows), 0.6)
        sums.vlines(
            xs, rows["s_att_chance"], rows["s_att_upper"].fill_null(np.nan), color=PALE, linewidth=2.5
        )
        sums.plot(xs, rows["s_att"], "o", color=colours[label], markersize=3, mew=0)
    sums.set(ylabel=_label("s_att", cohort))
    condition_axis(sums, cohort.conditions)

    entry, place = cohort.typical_period()
    edges = cohort.tables["edges"].filter(pl.col("session") == entry.name, pl.col("place") == place)
    edges = edges.with_columns(pl.when(pl.col("fish") != pl.col("source")).then(pl.col(pl.Float64)))
    for axes, name, label in (
        (velocity, "weight", f"Mean weight ({unit})"),
        (turning, "turning_pull", "Turn (rad)"),
    ):
        matrix = edges[name].to_numpy().reshape(cohort.kind.fish, -1)
        top = np.nan_to_num(np.abs(matrix)).max() or 1
        scale: dict = {"vmin": 0} if name == "weight" else {"vmin": -top, "cmap": "RdBu"}
        sheet.colorbar(draw_matrix(axes, matrix, vmax=top, **scale), label=label, shrink=0.6, aspect=14)
        above = edges.filter(pl.col(name) > pl.col(f"{name}_upper"))
        size = min(4, 40 / cohort.kind.fish)
        axes.plot(above["source"], above["fish"], "o", color="white", mec=INK, mew=size / 8, markersize=size)
    letter(panels, ["Every period", "Velocity model", "Turning model"])
    return sheet


def _label(measure: str, cohort: Cohort) -> str:
    title = MEASURES[measure].title
    return MEASURES[measure].label(cohort.kind.unit).replace(title, SYMBOLS.get(title, title))


def _by_condition(table: pl.DataFrame, column: str, conditions: Sequence[str]) -> dict[str, np.ndarray]:
    return {
        name: table.filter(pl.col("condition") == name)[column].drop_nulls().to_numpy() for name in conditions
    }


def _preset_marker(number: int, colour: str) -> dict:
    return {"marker": "oD"[number], "markersize": (4.5, 3.6)[number], "mfc": (colour, "white")[number]}


def _differences(axes: Axes, paired: pl.DataFrame, cohort: Cohort, colours: Colours) -> None:
    others, presets = (
        [label for label in cohort.conditions if label != cohort.control],
        list(cohort.settings.presets),
    )
    for row in paired.iter_rows(named=True):
        number, colour = presets.index(row["preset"]), colours[row["condition"]]
        x = others.index(row["condition"]) + 0.32 * (number - 0.5) * (paired["preset"].n_unique() > 1)
        if row["low"] is not None:
            axes.plot([x, x], [row["low"], row["high"]], color=colour)
        axes.plot(x, row["difference"], color=colour, **_preset_marker(number, colour))
    axes.axhline(0, color=GREY, linewidth=0.6, zorder=0)
    condition_axis(axes, others, 18)


def _distributions(cohort: Cohort, colours: Colours, table: pl.DataFrame, measures: Sequence[str]) -> Sheet:
    if not any(table[measure].count() for measure in measures):
        raise Unsupported(NO_WINDOW)
    sheet, conditions = Sheet(3.0), cohort.conditions
    panels = sheet.panels(len(measures))
    for axes, measure in zip(panels, measures, strict=True):
        if not table[measure].count():
            explain(axes, NO_STIMULUS if "stim" in measure else NO_WINDOW)
            continue
        samples = _by_condition(table, measure, conditions)
        for x, (label, values) in enumerate(samples.items()):
            _box(axes, x, values, colours[label])
        if f"{measure}_chance" in cohort.tables["periods"].columns:
            levels = _by_condition(cohort.chosen("periods"), f"{measure}_chance", conditions).values()
            means, xs = [each.mean() if len(each) else np.nan for each in levels], np.arange(len(conditions))
            axes.hlines(means, xs - 0.42, xs + 0.42, color=INK, linewidth=1, linestyle=":", zorder=4)
        elif "stim" in measure and len(samples[cohort.control]) and cohort.blank_control:
            axes.axhline(
                np.median(samples[cohort.control]), color=STIMULUS, linewidth=0.7, linestyle="--", zorder=0
            )
        axes.set_ylabel(_label(measure, cohort))
        condition_axis(axes, conditions, 72 // len(measures))
        axes.set_ylim((0, 1) if measure in SHARES else (min(0.9, axes.get_ylim()[0]), 1.002))
    tests = cohort.chosen("paper_tests").filter(pl.max_horizontal("kruskal_p", "dunn_p_bonferroni") < LEVEL)
    clear = [tests.filter(measure=measure) for measure in measures]
    if 0 < (levels_needed := max(map(len, clear))) <= MOST_BRACKETS:  # more are left to the table
        for axes, differences in zip(panels, clear, strict=True):
            if axes.axison:
                _brackets(axes, differences, conditions, levels_needed)
    letter(panels)
    return sheet


def _box(axes: Axes, x: int, values: np.ndarray, colour: str) -> None:
    if len(values) >= 5:
        line = {"color": colour, "linewidth": 0.8}
        axes.boxplot(
            values,
            positions=[x],
            widths=0.6,
            manage_ticks=False,
            showfliers=False,
            showcaps=False,
            patch_artist=True,
            boxprops={"facecolor": (colour, 0.15), "edgecolor": colour, "linewidth": 0.8},
            whiskerprops=line,
            medianprops=line | {"linewidth": 1.8, "solid_capstyle": "butt"},
        )
    size = 2.4 if len(values) > 20 else 3.5
    axes.plot(
        x + spread(len(values)), values, "o", color=colour, markersize=size, mew=0, alpha=0.75, clip_on=False
    )


def _brackets(axes: Axes, clear: pl.DataFrame, conditions: Sequence[str], levels: int) -> None:
    """Dunn's clear differences, above the axis's end. Every panel leaves the same room, to keep one scale."""
    pairs = [
        (conditions.index(one), conditions.index(other), p)
        for one, other, p in clear.select("condition", "other", "dunn_p_bonferroni").iter_rows()
    ]
    low, top = axes.get_ylim()
    step, ticks = 0.072 * (top - low), [tick for tick in axes.get_yticks() if low <= tick <= top]
    for level, (left, right, p) in enumerate(sorted(pairs, key=lambda pair: pair[1] - pair[0]), 1):
        y = top + level * step
        axes.plot([left, left, right, right], [y - step / 5, y, y, y - step / 5], color=INK, linewidth=0.6)
        stars = "*" * sum(p < limit for limit in (0.05, 0.01, 0.001))
        axes.annotate(stars, ((left + right) / 2, y), (0, -0.5), textcoords="offset points", ha="center")
    axes.set(yticks=ticks, ylim=(low, top + (levels + 0.6) * step))
    axes.spines["left"].set_bounds(low, top)
