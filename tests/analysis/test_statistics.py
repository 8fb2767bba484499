import numpy as np
import polars as pl
import pytest
from scipy import stats

from rig.analysis import statistics
from rig.analysis.statistics import MEASURES

LABELS = ["C", "S1", "S2"]


def periods(rng, groups=6, trials=1, effect=0.0, drift=0.0, rotate=True, preset="default"):
    """Groups differ far more than conditions, and each answers a condition in its own way, every time."""
    rows = []
    for group in range(groups):
        own = rng.normal(0, 5) + rng.normal(0, 0.5, 3)
        for trial in range(trials):
            for place in range(3):
                k = (place + (group + trial) * rotate) % 3
                value = own[k] + effect * k + drift * place + rng.normal(0, 0.1)
                rows.append((f"{group}.{trial}", str(group), LABELS[k], place + 1, value))
    table = pl.DataFrame(rows, ["session", "group", "condition", "place", "s_att"], orient="row")
    empty = (pl.lit(None, pl.Float64).alias(name) for name in MEASURES if name != "s_att")
    return table.with_columns(*empty, preset=pl.lit(preset), pattern=pl.lit("dots"), start_s=0.0, end_s=35.0)


def test_paired_test_equals_the_textbook_formulas():
    table = periods(np.random.default_rng(0), trials=2, effect=2.0)
    found = statistics.paired_tests(table, LABELS, "C")
    means = table.pivot("condition", index="group", values="s_att", aggregate_function="mean")
    raw = []
    for row in found.to_dicts():
        d = (means[row["condition"]] - means["C"]).to_numpy()
        error = d.std(ddof=1) / np.sqrt(6)
        assert row["groups"] == 6 and row["verdict"] == "higher"
        assert row["dz"] == pytest.approx(d.mean() / d.std(ddof=1))
        assert [row["low"], row["high"]] == pytest.approx(d.mean() + 2.570582 * error * np.array([-1, 1]))
        raw.append(2 * stats.t.sf(abs(d.mean()) / error, 5))
    small, large = sorted(raw)
    assert sorted(found["p_holm"]) == pytest.approx([2 * small, max(2 * small, large)])


def test_repeating_the_same_fish_raises_no_false_alarms(monkeypatch):
    monkeypatch.setattr("gc.collect", int)  # statsmodels collects garbage at every correction
    rng = np.random.default_rng(1)

    def independent_measures():
        draws = [periods(rng, groups=4, trials=6) for _ in MEASURES]
        return draws[0].with_columns(d["s_att"].alias(name) for d, name in zip(draws, MEASURES, strict=True))

    tables = [independent_measures() for _ in range(10)]
    paired = pl.concat(statistics.paired_tests(table, LABELS, "C") for table in tables)
    order = pl.concat(statistics.order_effects(table) for table in tables)
    assert len(paired) == 200 and (paired["verdict"] != "unclear").sum() <= 10
    assert len(order) == 100 and (order["p_value"] <= 0.05).sum() <= 10


def test_two_groups_get_a_difference_but_no_test():
    found = statistics.paired_tests(periods(np.random.default_rng(2), 2, 9, effect=3.0), LABELS, "C")
    assert (found["difference"] > 0).all() and found["p_holm"].count() == found["verdict"].count() == 0


def test_longer_periods_weigh_more():
    table = periods(np.random.default_rng(3), 1, 2).filter(condition="C")
    table = table.with_columns(s_att=pl.Series([1.0, 5.0]), end_s=pl.Series([30.0, 10.0]))
    assert statistics.group_means(table)["value"].item() == pytest.approx(2.0)


def test_order_effect_is_found_only_where_the_order_varied():
    rng = np.random.default_rng(4)
    (row,) = statistics.order_effects(periods(rng, 9, 3, effect=2.0, drift=0.5)).to_dicts()
    assert row["slope"] == pytest.approx(0.5, abs=0.05) and row["low"] < 0.5 < row["high"]
    assert statistics.order_effects(periods(rng, 9, drift=0.5, rotate=False)).is_empty()


def test_presets_that_disagree_are_found():
    rng = np.random.default_rng(5)
    both = pl.concat([periods(rng, effect=3.0), periods(rng, effect=-3.0, preset="other")])
    differing = statistics.disagreements(statistics.paired_tests(both, LABELS, "C"), "default")
    assert differing.select("condition", "verdict", "verdict_other").rows() == [
        ("S1", "higher", "lower"),
        ("S2", "higher", "lower"),
    ]


def test_dunn_equals_its_definition():
    table = periods(np.random.default_rng(6), 12, effect=4.0).with_columns(h_stim="s_att")
    found = statistics.paper_tests(table, table, LABELS)
    ranks = dict(
        table.with_columns(pl.col("h_stim").rank()).group_by("condition").agg(pl.mean("h_stim")).rows()
    )
    assert found.select("condition", "other").rows() == [("C", "S1"), ("C", "S2"), ("S1", "S2")]
    for row in found.to_dicts():
        z = abs(ranks[row["condition"]] - ranks[row["other"]]) / np.sqrt(36 * 37 / 12 * 2 / 12)
        assert row["dunn_p_bonferroni"] == pytest.approx(min(1, 6 * stats.norm.sf(z)))
        assert row["kruskal_h"] == pytest.approx(
            12 / (36 * 37) * sum(12 * r**2 for r in ranks.values()) - 111
        )
