"""Bode and Seitz's figures 2 to 5, and the test for social behaviour."""

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm, Normalize, SymLogNorm
from matplotlib.image import AxesImage
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from estimator.hmm import STATES, SpeedAnalysis
from estimator.hmm.figures import BINS, measure_figures
from rig.analysis.cohort import Cohort
from rig.analysis.pool import Failed
from rig.report.style import (
    GREY,
    INK,
    PALE,
    Colours,
    Sheet,
    Unsupported,
    condition_axis,
    explain,
    letter,
    literal,
    spread,
)

BLUE = "#2b6a99"
MOST_PANELS = 8
FEWEST_SPEEDS = 20  # for a curve of their own
COUNT = StrMethodFormatter("{x:,g}")


def order(cohort: Cohort, _: Colours) -> Sheet:
    speeds = speeds_of(cohort)
    fitted = [label for label in cohort.conditions if label in speeds.by_condition]
    counts = {
        literal(label, 18): measure_figures(speeds.by_condition[label].models, ()).polarisation_rotation
        for label in (fitted if len(fitted) == len(cohort.conditions) <= MOST_PANELS else ())
    } or {"All periods": speeds.figures.polarisation_rotation}
    rows = (len(counts) + 3) // 4
    sheet = Sheet(2.8 if len(counts) < 3 else 2.1 * rows, "compressed")
    panels = sheet.panels(-(-len(counts) // rows), rows)
    grids = _coarsened(list(counts.values()), speeds.figures.polarisation_rotation.sum() / len(counts))
    norm = LogNorm(1, max(10, grids.max()))
    for axes, each in zip(panels, grids, strict=False):
        image = _heat(axes, each, 1, norm, "viridis")
        axes.set(xlabel="Polarisation", xticks=[0, 0.5, 1], yticks=[0, 0.5, 1])
    panels[0].set_ylabel("Rotation")
    sheet.colorbar(image, ax=panels[len(counts) - 1], label="Moments", format=COUNT, shrink=0.7, aspect=14)
    for spare in panels[len(counts) :]:
        spare.remove()
    letter(panels[: len(counts)], list(counts))
    return sheet


def speeds(cohort: Cohort, _: Colours) -> Sheet:
    figures, unit = speeds_of(cohort).figures, f"({cohort.kind.unit}/s)"
    sheet, edges = Sheet(5.9, "compressed"), figures.speed_edges
    spread_of, joint, *excesses = panels = sheet.panels(2, 2)
    spread_of.stairs(figures.speeds, edges, fill=True, color=PALE, label="Observed")
    spread_of.plot(_middles(edges)[:-1], figures.speeds_model_1[:-1], "--", color=INK, label="Model 1")
    spread_of.set(xlabel=f"Speed {unit}", ylabel="Count", xlim=(0, edges[-1]))
    spread_of.set_box_aspect(1)
    spread_of.legend(loc="upper right")
    share = spread_of.inset_axes((0.72, 0.42, 0.26, 0.26))
    _cumulative(share, figures.speeds, edges, color=BLUE)
    _cumulative(share, figures.speeds_model_1, edges, color=INK, linestyle="--", linewidth=0.7)
    share.set_title("Cumulative", size=6)
    share.tick_params(labelsize=6)

    pairs, *differences = _coarsened(
        [figures.speed_neighbour, figures.excess_over_shuffle, figures.excess_over_chance],
        figures.speeds.sum(),
    )
    image = _heat(joint, pairs, edges[-1], LogNorm(1, max(10, pairs.max())), "viridis")
    sheet.colorbar(image, label="Count", format=COUNT, shrink=0.8)
    top = max(10, np.nanmax(np.abs(differences)))
    for axes, excess in zip(excesses, differences, strict=True):
        if np.isnan(excess).all():
            explain(axes, "No null can be trusted here.")
        else:
            image = _heat(axes, excess, edges[-1], SymLogNorm(10, vmin=-top, vmax=top), "RdBu_r")
            sheet.colorbar(image, label="Count less chance", format=COUNT, shrink=0.8)
    for axes in panels[1:]:
        axes.set(xlabel=f"Speed {unit}", ylabel=f"Nearest neighbour's speed {unit}")
    letter(panels, ["Speeds", "With the neighbour's", "Against shuffled pairs", "Against the test's null"])
    return sheet


def states(cohort: Cohort, _: Colours) -> Sheet:
    figures, sheet = speeds_of(cohort).figures, Sheet(3.5)
    panels, edges = sheet.panels(3, 2, sharex=True), figures.speed_edges
    for above, below, counts in zip(panels, panels[3:], figures.speeds_by_state, strict=False):
        if counts.sum():
            _cumulative(above, counts, edges, color=BLUE)
            below.stairs(_density(counts, edges), edges, fill=True, color=BLUE, alpha=0.6)
        else:
            explain(above, "This state was never the likeliest.")
            below.set_axis_off()
        below.set(xlabel=f"Speed ({cohort.kind.unit}/s)", xlim=(0, edges[-1]))
    panels[0].set_ylabel("Cumulative share")
    panels[3].set_ylabel(f"Density (s/{cohort.kind.unit})")
    totals = figures.speeds_by_state.sum(axis=1)
    letter(
        panels[:3], [f"{state.title()} state, n = {n:,.0f}" for state, n in zip(STATES, totals, strict=True)]
    )
    return sheet


def social_fish(cohort: Cohort, _: Colours) -> Sheet:
    figures, sheet = speeds_of(cohort).figures, Sheet(2.5)
    if not figures.social_fish[1:].any():
        raise Unsupported(
            "The social state was never the likeliest for any fish, so there is nothing to draw."
        )
    numbers, curves = panels = sheet.panels(2)
    numbers.bar(range(len(figures.social_fish)), figures.social_fish, color=BLUE, log=True)
    numbers.set(xlabel="Fish in the social state", ylabel="Moments", ylim=(0.7, None))
    numbers.xaxis.set_major_locator(MaxNLocator(integer=True))
    numbers.yaxis.set_major_formatter(COUNT)
    edges = figures.speed_edges[::3]
    by_company = figures.speeds_by_social_neighbours.reshape(-1, len(edges) - 1, 3).sum(axis=2)
    enough = np.flatnonzero(by_company.sum(axis=1) >= FEWEST_SPEEDS)[:MOST_PANELS]
    for company, shade in zip(
        enough, mpl.colormaps["viridis"](np.linspace(0, 0.88, len(enough))), strict=True
    ):
        label = f"{company} (n = {by_company[company].sum():,.0f})"
        curves.plot(_middles(edges), _density(by_company[company], edges), color=shade, label=label)
    if len(enough):
        curves.legend(
            title="Social nearest\nneighbours", title_fontsize=7, loc="upper left", bbox_to_anchor=(1, 1)
        )
        curves.set(
            xlabel=f"Speed ({cohort.kind.unit}/s)", ylabel=f"Density (s/{cohort.kind.unit})", ylim=(0, None)
        )
    else:
        explain(curves, "Too few social moments for a distribution.")
    letter(panels)
    return sheet


def social_test(cohort: Cohort, colours: Colours) -> Sheet:
    test, occupancy = speeds_of(cohort).pooled, speeds_of(cohort).occupancy.by_trial
    if test.null is None:
        raise Unsupported("No null can be trusted for these data, so there is no chance level to draw.")
    sheet = Sheet(2.5)
    gains, time = panels = sheet.panels(2)
    gains.hist(test.chance[test.null], 20, color=GREY, label=test.null.capitalize())
    gains.axvline(test.delta_aic, color=BLUE, linewidth=1.8, label="Observed")
    gains.set(xlabel="ΔAIC of model 3 over model 2", ylabel="Surrogates")
    gains.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2, borderaxespad=0.1)
    for x, label in enumerate(cohort.conditions):
        rows = occupancy.filter(condition=label)
        xs = x + spread(len(rows), 0.6)
        time.plot(xs, 100 * rows["chance"], "_", color=GREY, markersize=5)
        time.plot(xs, 100 * rows["social"], "o", color=colours[label], markersize=3, mew=0)
    time.set(ylabel="Time in the social state (%)", ylim=(0, None))
    condition_axis(time, cohort.conditions, 36)
    letter(panels)
    return sheet


def speeds_of(cohort: Cohort) -> SpeedAnalysis:
    if isinstance(cohort.speeds, Failed):
        raise Unsupported(cohort.speeds.why)
    return cohort.speeds


def _coarsened(grids: list[np.ndarray], samples: float) -> np.ndarray:
    """The paper's 60 bins a side show only noise in a small study, so they are merged."""
    merged = 1 if samples >= 20_000 else 2 if samples >= 2_000 else 3
    return np.reshape(grids, (len(grids), BINS // merged, merged, BINS // merged, merged)).sum(axis=(2, 4))


def _heat(axes: Axes, counts: np.ndarray, top: float, norm: Normalize, colours: str) -> AxesImage:
    return axes.imshow(counts.T, origin="lower", extent=(0, top, 0, top), norm=norm, cmap=colours)


def _cumulative(axes: Axes, counts: np.ndarray, edges: np.ndarray, **look: object) -> None:
    axes.plot(edges, np.r_[0, counts.cumsum()] / counts.sum())[0].set(**look)
    axes.set_ylim(0, 1.03)


def _density(counts: np.ndarray, edges: np.ndarray) -> np.ndarray:
    return counts / counts.sum() / np.diff(edges)


def _middles(edges: np.ndarray) -> np.ndarray:
    return (edges[1:] + edges[:-1]) / 2
