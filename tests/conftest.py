import os
import subprocess
import sys
from pathlib import Path

import pytest

pytest_plugins = ["tests.offline.plugin"]


@pytest.fixture(scope="session")
def shared_data():
    """The folder of other labs' real data. It is not part of the repository."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs the real data in {folder}")
    return folder


@pytest.fixture(scope="session")
def shoalrig():
    """Runs the command as a user would, and returns the finished process."""

    def run(*arguments, status=0, **options):
        command = [sys.executable, "-m", "rig", *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, timeout=300, **options)
        assert done.returncode == status, done.stdout + done.stderr
        assert "Traceback" not in done.stderr or status == 1
        return done

    return run


@pytest.fixture(scope="session")
def filmed_trial(tmp_path_factory):
    """Three seconds of a control and three of fast dots, tracked through the virtual camera's pixels."""
    from rig.experiment.model import Experiment
    from rig.virtual.simulation import simulate
    from stimulus.protocol import Protocol, paper_conditions

    experiment = Experiment(fish=5, protocol=Protocol(conditions=paper_conditions(3.0)[::3]))
    return simulate(experiment, tmp_path_factory.mktemp("filmed") / "session", pixels=True)
