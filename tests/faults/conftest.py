import sys
from itertools import islice
from pathlib import Path

import av
import msgspec
import numpy as np
import pytest

from benchmarks.trial import Trial, steered
from rig.session.summary import summarise

collect_ignore_glob = ["test_*.py"] * (sys.platform != "linux")  # they send signals, and look into /proc


class FaultyTrial(Trial):
    """A trial under faulty_rig.py, whose faults can be switched on as it runs."""

    def __init__(self, folder, camera='kind = "virtual"\nfps = 20', fault="", **env):
        folder.mkdir(exist_ok=True)
        self._switch = folder / "fault"
        self.suffer(fault)
        program = [str(Path(__file__).with_name("faulty_rig.py"))]
        options = ["--headless"] * ("display" not in camera)
        super().__init__(
            folder,
            steered(camera),
            [*program, "run", *options],
            env={**env, "FAULT_FILE": str(self._switch)},
        )

    def suffer(self, fault):
        (draft := self._switch.with_suffix(".new")).write_text(fault)
        draft.replace(self._switch)


@pytest.fixture
def faulty_trial():
    return FaultyTrial


@pytest.fixture
def troubles():
    """A session's warnings, but for the one that a busy machine alone can cause."""
    return lambda session: [text for text in summarise(session).warnings if "stood still" not in text]


@pytest.fixture
def webcam(filmed_trial, tmp_path):
    """The [camera] of faulty_rig.py's webcam, which plays pictures of the virtual tank to and fro."""
    with av.open(filmed_trial.folder / "video.mkv") as video:
        pictures = [picture.to_ndarray(format="gray") for picture in islice(video.decode(video=0), 30)]
    np.save(tmp_path / "pictures.npy", pictures + pictures[-2:0:-1])
    (tmp_path / "calibration.json").write_bytes(msgspec.json.encode(filmed_trial.manifest.calibration))
    return 'kind = "opencv"\nfps = 30'
