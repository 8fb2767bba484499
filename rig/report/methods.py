"""A methods section that states what was really done, to adapt for a paper."""

from importlib.metadata import version

from estimator.hmm.observations import WHOLE_TRIAL
from estimator.network import NetworkSettings
from rig.analysis.cohort import Cohort
from rig.analysis.fitting import CHANCE_S
from rig.analysis.pool import Failed
from rig.analysis.settings import PAPER_CONDITION_S, PAPER_TRIM_S
from rig.analysis.statistics import MIN_GROUPS
from rig.report.findings import FALSE_ALARMS
from rig.report.wording import counted, listed

REFERENCES = (
    "Bode NWF, Seitz MJ. Using hidden Markov models to characterise intermittent social behaviour in fish "
    "shoals. The Science of Nature. doi:10.1007/s00114-017-1534-9",
    "Kawashima H (2023). Estimating networks of interaction in fish schools with a minimal model. BiRD "
    "(PerCom 2023 Workshop).",
    "Kawashima H, Malinda RR, Takizawa S (2026). Modeling and analysis of fish interaction networks under "
    "projected visual stimuli. arXiv:2603.01682",
)
LIBRARIES = ("scipy", "statsmodels", "scikit-posthocs")


def methods(cohort: Cohort) -> list[str]:
    return [text for part in (_data, _network, _tests, _speeds) if (text := part(cohort))]


def _data(cohort: Cohort) -> str:
    sessions, trim_s = cohort.tables["sessions"], cohort.settings.trim_s
    rates = listed(dict.fromkeys(f"{fps:.4g}" for fps in sessions["fps"].sort()))
    layers = dict(sessions["tracks"].value_counts().iter_rows())
    mended = [
        f"Those of {counted(layers[layer], 'session')} had been {how}. "
        for layer, how in (("repaired", "repaired in a second pass"), ("corrected", "corrected in review"))
        if layer in layers
    ]
    if cohort.conditions == [WHOLE_TRIAL]:
        trimming = "Each recording was analysed whole."
    elif trim_s is None:
        trimming = (
            f"The first and last {PAPER_TRIM_S:g} s of each period of a condition were left out (the same "
            f"share, if it lasted under {PAPER_CONDITION_S:g} s), and each period was fitted alone."
        )
    else:
        trimming = f"The first and last {trim_s:g} s of each period were left out, and each was fitted alone."
    return (
        f"Tracks from {counted(len(sessions), 'session')} ({cohort.kind.name}; {rates} frames/s) were "
        f"analysed with shoalrig {version('shoalrig')}. "
        f"{''.join(mended)}{trimming}"
    )


def _network(cohort: Cohort) -> str:
    settings, (chosen, other) = cohort.settings, cohort.settings.presets.items()
    network = settings.network
    text = (
        "Each fish's velocity was modelled as a non-negative sum of unit vectors towards the other fish and "
        "along the stimulus, plus a free vector of its own (Kawashima 2023; Kawashima, Malinda and Takizawa "
        f"2026), with the preset {chosen[0]}: {_estimator(network)}. A lone step over "
        f"{network.jump_factor:g} times the usual one was set aside as a tracking fault, and a fish "
        f"measured for under {network.min_coverage:.0%} of a window had no weights in it. "
    )
    if cohort.blank_control and cohort.tables["periods"]["s_stim"].count():
        text += "The stimulus term was kept where nothing was shown, to measure unprompted circling. "
    if other[0] in cohort.tables["periods"]["preset"]:
        text += f"The fit was repeated with the preset {other[0]}: {_estimator(other[1])}. "
    if cohort.tables["periods"]["s_att_chance"].count():
        text += (
            f"Chance levels came from {settings.surrogates} surrogates (seed {settings.seed}) in which each "
            "track was shifted circularly in time within its period; those of the coordination share and "
            f"H_influ came from {CHANCE_S:g} s or more of shifted tracks a period. "
        )
    if cohort.kind.fish > 1:
        text += (
            "Interaction and leadership were tested on each fish's change of heading over "
            f"{network.turn_s:g} s, regressed on its neighbours' bearings and headings, the stimulus and "
            "the walls, with errors clustered by fish and second. A leader was named at a confidence of "
            f"{network.leader_confidence:g}, corrected for trying every fish. Counts of periods were set "
            f"against chance by a binomial test, allowing for {FALSE_ALARMS} times each test's level."
        )
    return text


def _estimator(network: NetworkSettings) -> str:
    if network.penalty == "noise_scaled":
        penalty = f"a lasso scaled to the noise (sparsity {network.sparsity:g}, ridge {network.ridge:g})"
    else:
        penalty = (
            f"an elastic net fixed in the paper's units (sparsity {network.sparsity:g}, ridge "
            f"{network.ridge:g})"
        )
    return (
        f"positions smoothed over {network.smoothing_s:.4g} s, a lag of {network.lag_s:.4g} s, a sliding "
        f"window of {network.window_s:.4g} s, and {penalty}"
    )


def _tests(cohort: Cohort) -> str:
    parts = []
    if cohort.tables["paired_tests"]["verdict"].count():
        parts.append(
            "The group of fish was the unit of analysis. Its periods of a condition were averaged, weighted "
            f"by length, and each condition was compared with {cohort.control} by a two-sided paired t-test "
            f"where {MIN_GROUPS} or more groups had both. Each measure's p-values were corrected over the "
            "conditions by Holm's method; the 95% intervals were not. The effect size is Cohen's d_z."
        )
    if len(cohort.tables["order_effects"]):
        parts.append(
            "Order effects are the slope on a period's place in its trial, in a linear model with terms for "
            "session and condition, and errors clustered by group."
        )
    if len(cohort.tables["paper_tests"]):
        parts.append(
            "For comparison with Kawashima, Malinda and Takizawa (2026), shares and entropies were tested by "
            "Kruskal–Wallis and then Dunn's test with Bonferroni's correction."
        )
    libraries = f"Tests used {listed(f'{name} {version(name)}' for name in LIBRARIES)}."
    return " ".join([*parts, libraries]) if parts else ""


def _speeds(cohort: Cohort) -> str:
    if isinstance(cohort.speeds, Failed):
        return ""
    settings, test = cohort.speeds.settings, cohort.speeds.pooled
    text = (
        f"Positions were smoothed over {settings.smoothing_s:g} s and speeds sampled every "
        f"{settings.step_s:g} s, at moments when every fish was seen. Bode and Seitz's three models were "
        "fitted by maximum likelihood: one gamma distribution, a hidden Markov model with a fast and a slow "
        "state, and one with a third state whose mean is the nearest neighbour's speed. Speeds and their "
        "SDs were floored at half the smallest step that the data can show."
    )
    if test.chance:
        text += (
            f" The third state's gain in AIC was compared with {settings.surrogates} surrogates (seed "
            f"{settings.seed}) by "
            f"{listed(test.chance)}{', and the larger p-value is given' * (len(test.chance) > 1)}."
        )
    return text
