import base64
import csv
import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest

import rig
from rig.experiment.model import Subjects
from rig.importing.recording import Reading, import_trial
from rig.report.figures import PLATES

LABELS = "<b>=1+1", "=1+1 $x^$"


class Page(HTMLParser):
    def __init__(self, file):
        super().__init__()
        self.text, self.tags, self.links = "", [], []
        self.feed(file.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


@pytest.fixture(scope="module")
def report(study, tmp_path_factory):
    return rig.write_report(study, tmp_path_factory.mktemp("report"), workers=2)


def test_the_page_stands_alone_and_opens_with_the_findings(report):
    page = Page(report)
    assert all(link.startswith(("#", "data:image/svg+xml")) for link in page.links)
    assert "script" not in page.tags and "sub" in page.tags and "<sub>" not in page.text
    assert page.text.index("The fish followed the stimulus.") < page.text.index("not assessed")
    for paper in ("Kawashima et al.", "Bode and Seitz"):
        assert all(f"{paper}, figure {number}" in page.text for number in range(1, 6))
    assert "could not be drawn" not in page.text
    assert "sliding window of 1 s" in page.text and "sliding window of 0.1667 s" in page.text
    assert not re.search(r"\b(nan|None)\b", page.text)


def test_each_figure_is_a_vector_file(report):
    drawn = {file.stem for file in (report.parent / "figures").glob("*.svg")}
    assert drawn >= set(PLATES) - {"social_fish"} and len(drawn) == Page(report).tags.count("img")
    assert all((report.parent / f"figures/{name}.pdf").read_bytes().startswith(b"%PDF") for name in drawn)


def test_labels_stay_text_in_the_page_its_figures_and_a_spreadsheet(report):
    page = Page(report)
    assert f"({LABELS[0]} and {LABELS[1]})" in page.text and "<b>=1+1" not in report.read_text("utf-8")
    first = next(link for link in page.links if link.startswith("data:"))
    figure = ElementTree.fromstring(base64.b64decode(first.partition(",")[2]))
    assert set(LABELS) <= set(figure.itertext())
    cells = set()
    for file in (report.parent / "tables").iterdir():
        with file.open(newline="", encoding="utf-8") as lines:
            cells.update(*csv.reader(lines))
    assert {LABELS[0], f"'{LABELS[1]}", "'@group0"} <= cells
    assert not any(cell.startswith(("=", "@", "+")) for cell in cells)


def test_nothing_is_written_over(study, report, trials):
    for taken, complaint in ((report.parent, "already exists"), (trials / "trial8", "is a session")):
        with pytest.raises(rig.UserError, match=complaint):
            rig.write_report(study, taken)


def imported(folder, positions, px_per_cm=None):
    frame, fish = np.indices(positions.shape[:2]).reshape(2, -1)
    x, y = positions.reshape(-1, 2).T
    pl.DataFrame({"frame": frame, "fish": fish, "x": x, "y": y}).write_csv(file := folder.with_suffix(".csv"))
    return import_trial([file], folder, Reading(20, px_per_cm, {}, False), Subjects(), None)


def test_unlike_sessions_are_kept_apart_and_each_missing_part_says_why(trials, tmp_path, quick):
    tracks = rig.open_session(trials / "trial8").trajectories().positions_px
    never_together = tracks[:100, :2].copy()
    never_together[:50, 0] = never_together[50:, 1] = np.nan
    imported(tmp_path / "alone", tracks[:100, :1], px_per_cm=22.5)
    imported(tmp_path / "pixels", never_together)
    imported(tmp_path / "scaled", tracks[:8, :2], px_per_cm=22.5)
    study = rig.analyze(tmp_path, quick, workers=1)
    assert study.tables["sessions"].select("session", "cohort").rows() == [
        ("alone", "1 fish in cm"),
        ("pixels", "2 fish in px"),
        ("scaled", "2 fish in cm"),
    ]
    text = Page(rig.write_report(study, tmp_path / "out", workers=1)).text
    for said in (
        "3 kinds",
        "One fish has no network",
        "needs a scale",
        "no window in which every fish",
        "speed models were not",
    ):
        assert said in text
    assert "could not be drawn" not in text
    assert (tmp_path / "out/figures/2-fish-in-px-paths.pdf").exists()
    with pytest.raises(rig.UserError, match="cohort must be one of"):
        rig.plot(study, "paths")


def test_the_command_reports_on_real_fish(shoalrig, shared_data, tmp_path):
    scale = ["--fps", 28.07, "--px-per-cm", 20]
    shoalrig(
        "import", shared_data / "zebrafish-8/test_B_reference.h5", *scale, "--out", tmp_path / "all/real"
    )
    (tmp_path / "all/broken").mkdir()
    (tmp_path / "all/broken/session.json").write_text("{")
    options = [
        "--workers",
        1,
        "--set",
        "surrogates=19",
        "--set",
        "speeds.surrogates = 19",
        "--set",
        "speeds.other_steps_s=2",
    ]
    done = shoalrig("analyze", tmp_path / "all", "--out", tmp_path / "out", *options)
    assert "1 session of 8 fish" in done.stdout and "Left out broken" in done.stderr
    assert "speeds.surrogates=19" in Page(tmp_path / "out/report.html").text
    assert len(pl.read_csv(tmp_path / "out/tables/edges.csv")) == 64
