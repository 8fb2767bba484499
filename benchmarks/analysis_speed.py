"""From sessions to a report, with start-up: `python -m benchmarks.analysis_speed [paper] [large] [ring]`."""

import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from benchmarks.report import DATA, show
from benchmarks.running import Cost, measure
from rig.analysis.pool import Pool
from rig.experiment.model import Experiment, Subjects, VirtualCamera
from rig.virtual.simulation import simulate
from stimulus.protocol import Protocol

Rows = Iterator[tuple[str, str, str]]


def record_trial(folder: Path, number: int) -> None:
    """One trial of the paper's design: four conditions of 40 s at 60 fps, in Latin-square order."""
    experiment = Experiment(
        fish=5,
        subjects=Subjects(group=f"group {number}", trial=str(number)),
        camera=VirtualCamera(seed=number - 1),
        protocol=Protocol(order="latin_square", first_row=number - 1),
    )
    simulate(experiment, folder / f"trial{number}")


def record_trials(folder: Path, numbers: range) -> None:
    with Pool() as pool:
        failures = pool.run(
            "Simulating", {number: partial(record_trial, folder, number) for number in numbers}
        )
    assert not any(failures.values()), failures


def recovered(report: Path) -> Rows:
    means = pl.read_csv(report / "tables/group_means.csv").sort("condition")
    tests = pl.read_csv(report / "tables/paired_tests.csv").filter(condition="S3")
    for name, target in (("stimulus_share", "rises"), ("h_stim", "rises"), ("h_influ", "stays near 1")):
        for test in tests.filter(measure=name).to_dicts():
            values = means.filter(measure=name, preset=test["preset"])
            by_condition = values.group_by("condition", maintain_order=True).agg(pl.mean("value"))["value"]
            measured = (
                f"{', '.join(f'{value:.3f}' for value in by_condition)}; S3 − C: p = {test['p_holm']:.2g}"
            )
            yield f"  {name} in C to S3, {test['preset']}", measured, target


def rows(folder: Path, parts: list[str]) -> Rows:
    if {"paper", "large"} & set(parts):
        record_trials(folder / "sessions", range(1, 10))
        measure("analyze", folder / "sessions/trial1", "--out", folder / "warm")  # numba compiles once
        paper = measure("analyze", folder / "sessions", "--out", folder / "paper")
        yield "the paper's design, 9 trials × 4 conditions × 40 s", str(paper), "60 s on two cores"
        yield from recovered(folder / "paper")
    if "large" in parts:
        record_trials(folder / "sessions", range(10, 91))
        large = measure("analyze", folder / "sessions", "--out", folder / "large")
        yield (
            "90 trials",
            f"{large}; {large.seconds / paper.seconds:.1f} times as long",
            "11 times, under 2 GB",
        )
        yield from recovered(folder / "large")
    if "ring" in parts:
        files = [DATA / f"zebrafish-ring/trial{number}.txt" for number in (1, 2, 3)]
        reading = measure("import", *files, "--fps", 15, "--px-per-cm", 9.2, "--out", folder / "ring")
        analysis = measure("analyze", folder / "ring", "--out", folder / "ring report")
        whole = Cost(
            *map(sum, zip(reading[:2], analysis[:2], strict=True)), max(reading.peak_gb, analysis.peak_gb)
        )
        yield "three zebrafish-ring trials, from import to report", str(whole), "60 s"


def main() -> None:
    with TemporaryDirectory() as folder:
        show("Analysis", rows(Path(folder), sys.argv[1:] or ["paper", "large", "ring"]))


if __name__ == "__main__":
    main()
