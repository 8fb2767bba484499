import shutil

import numpy as np
import polars as pl
import pytest

import rig
from estimator import fit_network
from estimator.network import NetworkSettings
from rig.analysis.settings import Settings
from rig.report.cautions import cautions
from rig.report.findings import findings
from stimulus.protocol import Condition, paper_conditions

BARE = {"surrogates": 0, "speeds.surrogates": 19, "speeds.robustness_refits": 0, "speeds.other_steps_s": ()}


def test_what_was_planted_is_found(study):
    (cohort,) = study.cohorts
    assert study.tables["sessions"]["session"].to_list() == ["trial8", "trial9", "trial10", "trial11"]
    assert cohort.conditions == ["<b>=1+1", "=1+1 $x^$"]  # the control first, and no rest or acclimation
    shares = study.tables["paired_tests"].filter(measure="stimulus_share")
    assert shares["preset"].to_list() == ["default", "kawashima2023"] and (shares["difference"] > 0.08).all()
    periods = cohort.chosen("periods")
    assert (periods["h_influ"] > 0.85).all() and periods["s_att"].mean() > periods["s_att_chance"].mean()
    assert (periods["interaction_p"] <= 0.05).mean() > 0.5
    assert study.tables["sessions"]["doubtful_encounters"].count() == 0  # not assessed, which isn't none


def test_a_leader_is_claimed_only_where_one_was_planted(study, make_session, tmp_path):
    make_session(tmp_path / "led", [Condition(label="S", seconds=60, speed_deg_s=34)], leader_pull=10)
    assert "towards fish 1 more than" in " ".join(findings(rig.analyze(tmp_path, BARE, workers=1).cohorts[0]))
    assert "no clear sign of a leader" in " ".join(findings(study.cohorts[0]))


def test_a_period_is_trimmed_and_fitted_alone(study, trials):
    row = study.tables["periods"].filter(session="trial8", place=2, preset="kawashima2023").row(0, named=True)
    assert (row["start_s"], row["end_s"]) == pytest.approx((26 + 1.5, 50 - 1.5))
    assert Settings().trim_of(40) == Settings().trim_of(600) == 2.5
    positions = rig.open_session(trials / "trial8").trajectories().positions[550:970]
    offset = positions - 20
    tangent = (
        np.stack([-offset[..., 1], offset[..., 0]], axis=-1) / np.linalg.norm(offset, axis=-1)[..., None]
    )
    alone = fit_network(
        positions, 20, tangent, settings=NetworkSettings.preset("kawashima2023"), units_per_cm=1
    )
    assert row["s_stim"] == pytest.approx(np.nanmean(alone.indices.s_stim))


def test_settings_change_the_result_and_never_the_recording(trials, study):
    def contents():
        return {file: file.read_bytes() for file in (trials / "trial8").iterdir()}

    before = contents()
    changed = rig.analyze(
        trials / "trial8", BARE | {"window_s": "2", "trim_s": 4, "speeds.step_s": 0.5}, workers=1
    )
    periods, usual = changed.tables["periods"], study.tables["periods"].filter(session="trial8")
    assert periods["preset"][0] == "default (changed)" and periods["start_s"][0] == 5
    assert abs(periods["s_att"][0] - usual["s_att"][0]) > 0.1
    assert changed.tables["speed_tests"]["rows"][0] == 2 * 16 * 2 * 5
    assert contents() == before


@pytest.mark.parametrize(
    ("changes", "complaint"),
    [
        ({"windows_s": 2}, "Did you mean window_s"),
        ({"window_s": "long"}, "window_s can't be 'long'"),
        ({"window_s": "nan"}, "window_s must be a number from"),
        ({"trim_s": "nan"}, "trim_s"),
        ({"preset": "best"}, "kawashima2023"),
        ({"surrogates": 5}, "at least 19"),
        ({"speeds.null": "none"}, "speeds.null"),
    ],
)
def test_a_wrong_setting_is_named(changes, complaint):
    with pytest.raises(rig.UserError, match=complaint):
        Settings.of(changes)


def test_bad_sessions_are_reported_and_the_rest_go_on(trials, tmp_path):
    for name in ("good", "good copy", "lost"):
        shutil.copytree(trials / "trial8", tmp_path / name)
    (tmp_path / "lost/session.json").unlink()
    shutil.copytree(trials / "trial9", tmp_path / "day 2/good")
    (tmp_path / "day 2/good/recording.sqlite").write_bytes(b"not a database" * 100)
    found = rig.analyze([tmp_path, tmp_path / "good"], BARE, workers=1)
    assert found.tables["sessions"]["session"].to_list() == ["good"]
    assert found.tables["speed_states"]["session"].unique().to_list() == ["good"]
    assert set(found.left_out) == {"good copy", "lost", "day 2/good"}
    assert "copy of good" in found.left_out["good copy"] and "can't be read" in found.left_out["day 2/good"]
    with pytest.raises(rig.UserError, match=r"No session could be analysed\.\n  lost: .*session.json"):
        rig.analyze(tmp_path / "lost", workers=1)
    with pytest.raises(rig.UserError, match="does not exist"):
        rig.analyze([tmp_path / "good", tmp_path / "typo"])


def test_groups_can_be_named_afterwards(trials, tmp_path):
    (table := tmp_path / "who.csv").write_text("File;Group\ntrial8;A\ntrial9;A\ntrial10;B\ntrial11;B\n")
    found = rig.analyze(trials, BARE | {"trim_s": 10}, subjects=table, workers=1)
    assert (found.tables["paired_tests"]["groups"] == 2).all()
    assert "a test needs 3" in " ".join(findings(found.cohorts[0]))


def test_a_patch_gets_no_verdicts(make_session, tmp_path, quick):
    patch = Condition(label="P", seconds=16, pattern="patch", fish=1, goal_cm=(5, 5))
    make_session(tmp_path / "s", [paper_conditions(16)[0], patch])
    (cohort,) = rig.analyze(tmp_path, quick, workers=1).cohorts
    control, under_patch = cohort.chosen("periods").to_dicts()
    assert control["interaction_p"] is not None and control["leader_confidence"] is not None
    assert under_patch["interaction_p"] is under_patch["leader"] is under_patch["leader_confidence"] is None
    assert cohort.tables["speed_states"]["condition"].unique().to_list() == ["C"]
    assert set(cohort.tables["paired_tests"]["measure"]) == {"speed", "polarisation", "neighbour_distance"}
    assert "drawn to a patch" in " ".join(cautions(cohort))


def test_one_label_at_two_speeds_is_pointed_out(make_session, tmp_path):
    for speed in (20, 60):
        make_session(tmp_path / str(speed), [Condition(label="S", seconds=3, speed_deg_s=speed)])
    said = " ".join(cautions(rig.analyze(tmp_path, BARE, workers=1).cohorts[0]))
    assert "S turned at 20.0 to 60.0°/s" in said and "No group of fish is named" in said


def test_notebook_tables_fits_and_plots(trials, study, quick):
    session = rig.open_session(trials / "trial8")
    tracks = rig.table(session).group_by("condition", maintain_order=True).agg(pl.len())
    assert tracks.rows() == [(None, 2 * 20 * 5), ("=1+1 $x^$", 24 * 20 * 5), ("<b>=1+1", 24 * 20 * 5)]
    fit = rig.fit(session, "<b>=1+1", quick)
    assert fit.summary.s_att.chance == study.tables["periods"]["s_att_chance"][1]
    line = rig.plot(fit, "indices").axes[0].lines[0]
    network = fit.summary.network
    np.testing.assert_array_equal(
        line.get_xydata().T, [network.times - network.delay_s, network.indices.s_att]
    )
    assert "<svg" in rig.plot(study, "shares")._repr_svg_()
    with pytest.raises(rig.UserError, match=r"'<b>=1\+1' \(place=2\)"):
        rig.fit(session)
    with pytest.raises(rig.UserError, match="'influence'"):
        rig.plot(fit, "shares")
