import random
import shutil
from contextlib import suppress
from pathlib import Path

import pytest

import rig
from rig.bus.messages import RECORDED
from rig.experiment.model import Experiment
from rig.session.summary import summarise

STORED = Path(__file__).parents[1] / "formats" / "1" / "session"
FILES = ["recording.sqlite", "session.json"]


def read(file):
    session = rig.open_session(file.parent)
    assert summarise(session).frames == len(session.trajectories().positions)
    session.manifest.settings(Experiment)
    for kind in RECORDED:
        list(session.messages(kind))


@pytest.mark.parametrize("name", FILES)
def test_a_session_with_a_few_slips_is_read_or_refused(fuzz, tmp_path, name):
    fuzz(shutil.copytree(STORED, tmp_path / "s") / name, read, 300)


def damaged(content, rng):
    """Many bytes, and in place: `fuzz` changes few, and often shifts SQLite's pages out of recognition."""
    if rng.random() < 0.2:
        return content[: rng.randrange(len(content))]
    content = bytearray(content)
    for _ in range(rng.choice([1, 5, 50])):
        content[rng.randrange(len(content))] = rng.choice([0, 255, rng.randrange(256), *b"09-"])
    return content


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("name", FILES)
def test_a_damaged_session_is_read_or_refused_but_never_crashes(tmp_path, name):
    file, accepted = shutil.copytree(STORED, tmp_path / "s") / name, 0
    for seed in range(300):
        file.write_bytes(damaged((STORED / name).read_bytes(), random.Random(seed)))
        with suppress(rig.UserError):
            read(file)
            accepted += 1
    assert 0 < accepted < 300
