"""Conditions compared: by the group of fish, which is the headline, and as the paper does."""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from scikit_posthocs import posthoc_dunn
from scipy import linalg, stats
from statsmodels.regression.linear_model import OLS
from statsmodels.stats.multitest import multipletests

LEVEL = 0.05
MIN_GROUPS = 3


class Measure(NamedTuple):
    title: str
    unit: str = ""  # {} stands for the unit of length
    fitted: bool = True  # it comes from the network, and so depends on the preset

    def label(self, unit: str) -> str:
        return f"{self.title} ({self.unit.format(unit)})" if self.unit else self.title


MEASURES = {
    "stimulus_share": Measure("Stimulus share"),
    "coordination_share": Measure("Coordination share"),
    "autonomous_share": Measure("Autonomous share"),
    "h_influ": Measure("H_influ"),
    "h_stim": Measure("H_stim"),
    "s_att": Measure("S_att", "{}/s"),
    "s_stim": Measure("S_stim", "{}/s"),
    "speed": Measure("Speed", "{}/s", fitted=False),
    "polarisation": Measure("Polarisation", fitted=False),
    "neighbour_distance": Measure("Nearest neighbour", "{}", fitted=False),
}
_TEST = ("difference", "low", "high", "dz", "p_value", "p_holm", "p_wilcoxon")
_KEYS = dict.fromkeys(["measure", "preset"], pl.String)


def group_means(periods: pl.DataFrame) -> pl.DataFrame:
    """measure, preset, group, condition, value: each group's periods averaged, weighted by their length."""
    return (
        _long(periods)
        .group_by("measure", "preset", "group", "condition", maintain_order=True)
        .agg(value=(pl.col("value") * pl.col("seconds")).sum() / pl.col("seconds").sum())
    )


def paired_tests(periods: pl.DataFrame, conditions: Sequence[str], control: str) -> pl.DataFrame:
    """Each condition less the control, in the groups that had both. Holm's correction is over conditions."""
    patches = set(periods.filter(pl.col("pattern") == "patch")["condition"])
    rows = []
    for (measure, preset), means in group_means(periods).group_by(*_KEYS, maintain_order=True):
        family = []
        for condition in conditions:
            pairs = _of(means, condition).join(_of(means, control), "group", maintain_order="left")
            # A patch and a rotation put different terms in the model, so their weights don't compare.
            unlike = MEASURES[measure].fitted and (condition in patches) != (control in patches)
            if condition != control and len(pairs) and not unlike:
                test = _paired(pairs["value"].to_numpy(), pairs["value_right"].to_numpy())
                family.append({"measure": measure, "preset": preset, "condition": condition, **test})
        if tested := [row for row in family if not math.isnan(row["p_value"])]:
            corrected = multipletests([row["p_value"] for row in tested], method="holm")[1]
            for row, p_holm in zip(tested, corrected, strict=True):
                row["p_holm"] = p_holm
        rows += family
    schema = _KEYS | {"condition": pl.String, "groups": pl.Int64}
    table = _table(rows, schema, "control_mean", "mean", *_TEST)
    rises = pl.when(pl.col("difference") > 0).then(pl.lit("higher")).otherwise(pl.lit("lower"))
    verdict = (
        pl.when(pl.col("p_holm") <= LEVEL).then(rises).when(pl.col("p_holm") > LEVEL).then(pl.lit("unclear"))
    )
    return table.insert_column(3, pl.lit(control).alias("control")).with_columns(verdict=verdict)


def disagreements(paired: pl.DataFrame, chosen: str) -> pl.DataFrame:
    """The comparisons to which the two presets give different verdicts."""
    is_chosen = pl.col("preset") == chosen
    both = paired.filter(is_chosen).join(
        paired.filter(~is_chosen), ["measure", "condition"], suffix="_other", maintain_order="left"
    )
    return both.filter(pl.col("verdict") != pl.col("verdict_other"))


def order_effects(periods: pl.DataFrame) -> pl.DataFrame:
    """The change from one place in a trial to the next, given the session and the condition.

    Errors are clustered by group. There is no row where the order never varied.
    """
    rows = []
    for (measure, preset), values in _long(periods).group_by(*_KEYS, maintain_order=True):
        known = values.select("session", "condition").to_dummies().to_numpy().astype(float)
        design = np.column_stack([values["place"], linalg.orth(known)])  # the dummies overlap
        groups = np.unique(values["group"].to_numpy(), return_inverse=True)[1]
        solvable = np.linalg.matrix_rank(design) == design.shape[1] < len(design)
        if solvable and groups.max() + 1 >= MIN_GROUPS and values["value"].n_unique() > 1:
            model = OLS(values["value"].to_numpy(), design)
            fit = model.fit(cov_type="cluster", cov_kwds={"groups": groups}, use_t=True)
            test = fit.t_test(np.eye(1, design.shape[1]))
            (low, high), p_value = test.conf_int(LEVEL)[0], float(test.pvalue)
            rows.append((measure, preset, groups.max() + 1, fit.params[0], low, high, p_value))
    return _table(rows, _KEYS | {"groups": pl.Int64}, "slope", "low", "high", "p_value")


def paper_tests(periods: pl.DataFrame, fish: pl.DataFrame, conditions: Sequence[str]) -> pl.DataFrame:
    """Kruskal–Wallis, then Dunn with Bonferroni. As in the paper, each fish in each period counts as one."""
    sources = dict.fromkeys(["coordination_share", "stimulus_share", "autonomous_share"], fish)
    rows = [
        (measure, preset, *row)
        for measure, source in (sources | dict.fromkeys(["h_influ", "h_stim"], periods)).items()
        for (preset,), table in source.drop_nulls(measure).group_by("preset", maintain_order=True)
        for row in _dunn({label: _of(table, label)[measure].to_numpy() for label in conditions})
    ]
    schema = _KEYS | {"condition": pl.String, "other": pl.String, "values": pl.Int64}
    return _table(rows, schema, "kruskal_h", "kruskal_p", "dunn_p_bonferroni")


def beyond_chance(count: int, tests: int, rate: float) -> bool:
    """Whether so many of these tests would seldom fire if each did so by chance, at this rate."""
    return stats.binomtest(count, tests, rate, "greater").pvalue <= LEVEL


def _long(periods: pl.DataFrame) -> pl.DataFrame:
    """One row for each value. A measure that needs no network appears under the first preset alone."""
    keys = ["preset", "session", "group", "condition", "place", "seconds"]
    fitted = [name for name, measure in MEASURES.items() if measure.fitted]
    return (
        periods.with_columns(seconds=pl.col("end_s") - pl.col("start_s"))
        .unpivot(list(MEASURES), index=keys, variable_name="measure")
        .filter(pl.col("measure").is_in(fitted) | (pl.col("preset") == pl.col("preset").first()))
        .drop_nulls("value")
    )


def _of(table: pl.DataFrame, condition: str) -> pl.DataFrame:
    return table.filter(pl.col("condition") == condition)


def _paired(values: np.ndarray, controls: np.ndarray) -> dict[str, Any]:
    differences = values - controls
    row = dict.fromkeys(_TEST, math.nan) | {"groups": len(values), "difference": differences.mean()}
    row |= {"control_mean": controls.mean(), "mean": values.mean()}
    if len(values) < MIN_GROUPS or not np.ptp(differences) > 0:
        return row
    test = stats.ttest_rel(values, controls)
    low, high = test.confidence_interval(1 - LEVEL)
    dz, p_wilcoxon = differences.mean() / differences.std(ddof=1), stats.wilcoxon(differences).pvalue
    return row | {"low": low, "high": high, "dz": dz, "p_value": test.pvalue, "p_wilcoxon": p_wilcoxon}


def _dunn(samples: dict[str, np.ndarray]) -> Iterator[tuple]:
    samples = {label: values for label, values in samples.items() if len(values)}
    if len(samples) < 2 or min(map(len, samples.values())) < 2:
        return
    if not np.ptp(pooled := np.concatenate(list(samples.values()))):
        return
    overall = stats.kruskal(*samples.values())
    pairs = posthoc_dunn([values.tolist() for values in samples.values()], p_adjust="bonferroni").to_numpy()
    for (i, one), (j, other) in itertools.combinations(enumerate(samples), 2):
        yield one, other, len(pooled), overall.statistic, overall.pvalue, pairs[i, j]


def _table(rows: list, schema: dict[str, Any], *numbers: str) -> pl.DataFrame:
    return pl.DataFrame(rows, schema | dict.fromkeys(numbers, pl.Float64), orient="row").fill_nan(None)
