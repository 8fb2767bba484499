import shutil
from pathlib import Path

import pytest

import rig
from rig.bus.messages import RECORDED
from rig.experiment.model import Experiment
from rig.session.summary import summarise

STORED = Path(__file__).parents[1] / "formats" / "1" / "session"


@pytest.mark.parametrize("name", ["recording.sqlite", "session.json"])
def test_a_damaged_session_is_read_or_refused(fuzz, tmp_path, name):
    def read(file):
        session = rig.open_session(file.parent)
        assert summarise(session).frames == len(session.trajectories().positions)
        session.manifest.settings(Experiment)
        for kind in RECORDED:
            list(session.messages(kind))

    fuzz(shutil.copytree(STORED, tmp_path / "s") / name, read, 300)
