import pickle
import tempfile

import numpy as np
import pytest

import rig
from estimator import fit_network
from rig.bus.messages import Encounter, Network
from rig.corrections.effects import correct_encounters
from rig.corrections.log import LOG, Confirm, Exclude, Move, Swap, Undo, append
from rig.importing.recording import Reading, import_trial
from rig.session.summary import summarise

FRAMES, FISH = 120, 4


@pytest.fixture
def imported(tmp_path):
    paths = 300 + np.random.default_rng(0).normal(0, 1, (FRAMES, FISH, 2)).cumsum(axis=0).cumsum(axis=0) / 4
    rows = [f"{k},{fish + 1},{x},{y}" for k, row in enumerate(paths) for fish, (x, y) in enumerate(row)]
    (tmp_path / "tracks.csv").write_text("\n".join(["frame,fish,x_px,y_px", *rows]))
    return import_trial([tmp_path / "tracks.csv"], tmp_path / "s", Reading(fps=30, px_per_cm=10))


def do(session, *actions):
    for action in actions:
        append(session.folder, action, "live")
    return session.best()


@pytest.mark.parametrize("seed", range(4))
def test_any_sequence_of_corrections_and_undos_matches_doing_them_by_hand(imported, seed):
    rng, history = np.random.default_rng(seed), [imported.trajectories().positions_px]
    for _ in range(12):
        (a, b), (first, last) = (
            rng.permutation(FISH)[:2].tolist(),
            sorted(rng.integers(FRAMES, size=2).tolist()),
        )
        now, kind = history[-1].copy(), rng.integers(4)
        if kind == 0:
            do(imported, Undo())
            history = history[:-1] or history
            continue
        if kind == 1:
            action, now[first:, a], now[first:, b] = (
                Swap(a + 1, b + 1, first),
                history[-1][first:, b],
                history[-1][first:, a],
            )
        elif kind == 2:
            action, now[first, a] = Move(a + 1, first, 250.0, 310.0), (250, 310)
        else:
            action, now[last : last + 4, a] = Exclude(a + 1, last, last + 3), np.nan
        do(imported, action)
        history.append(now)
    best = imported.best()
    np.testing.assert_array_equal(best.trajectories().positions_px, history[-1])
    positions = best.trajectories().positions
    np.testing.assert_allclose(positions, history[-1] / 10)
    np.testing.assert_allclose(
        best.columns(Network)["weights"], fit_network(positions, 30).weights, atol=1e-6
    )


def test_the_layer_follows_the_log_and_the_recording_never_changes(imported):
    recording, before = (imported.folder / "recording.sqlite").read_bytes(), imported.trajectories().positions
    assert imported.best().layer == "live"
    best = do(imported, Exclude(None, 10, 19))
    assert summarise(imported).corrections == 1 and not list(imported.folder.glob("corrected-*"))
    assert best.layer == "corrected" and np.isnan(best.trajectories().positions).sum() == 10 * FISH * 2

    best = pickle.loads(pickle.dumps(do(imported, Undo(), Swap(1, 2, 0))))
    np.testing.assert_array_equal(best.trajectories().positions, before[:, [1, 0, 2, 3]])
    assert len(list(imported.folder.glob("corrected-*"))) == 1
    assert do(imported, Undo()).layer == "live"
    assert (imported.folder / "recording.sqlite").read_bytes() == recording


def test_a_read_only_session_is_corrected_all_the_same(imported, monkeypatch):
    def unless_in_the_session(suffix, prefix, folder, make=tempfile.mkdtemp):
        if folder == imported.folder:  # a file's mode wouldn't stop root
            raise PermissionError
        return make(suffix, prefix, folder)

    do(imported, Swap(1, 2, 0))
    files = set(imported.folder.iterdir())
    monkeypatch.setattr(tempfile, "mkdtemp", unless_in_the_session)
    positions = imported.best().trajectories().positions
    np.testing.assert_array_equal(positions, imported.trajectories().positions[:, [1, 0, 2, 3]])
    assert set(imported.folder.iterdir()) == files


def test_an_edited_log_is_read_or_its_faulty_line_named(imported):
    do(imported, Swap(1, 2, 5))
    file = imported.folder / LOG
    line = file.read_text().strip()
    file.write_text(f"\n{line}", "utf-8-sig", newline="\r\n")
    assert do(imported, Swap(3, 4, 9)).log.corrections == (Swap(1, 2, 5), Swap(3, 4, 9))
    for faulty, cause in (
        (line[:40], "truncated"),
        (line.replace('"other":2', '"other":9'), "no fish 9"),
        (line.replace('"other":2', '"other":1'), "two different fish"),
    ):
        file.write_text(f"{line}\n{faulty}\n")
        with pytest.raises(rig.UserError, match=f"Line 2 .*{cause}"):
            imported.best()


def test_encounters_are_renamed_and_settled():
    encounters = [
        Encounter(
            fish=a,
            other=b,
            frame=k,
            first_frame=k - 5,
            last_frame=k + 5,
            time_s=0,
            doubt=0.5,
            corrected=False,
        )
        for a, b, k in ((0, 2, 10), (0, 1, 50), (0, 2, 90), (0, 1, 130))
    ]
    after = correct_encounters(encounters, [Swap(1, 2, 52), Confirm(2, 3, 90)])
    assert [(e.fish, e.other, e.doubt) for e in after] == [(0, 2, 0.5), (0, 1, 0), (1, 2, 0), (0, 1, 0.5)]
