"""Puts every Python process that a test starts, and those that they start, under sitecustomize.py."""

import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session", autouse=True)
def offline_log(tmp_path_factory):
    log = tmp_path_factory.mktemp("offline") / "attempts.txt"
    log.touch()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(Path(__file__).parent), prepend=os.pathsep)
        patch.setenv("OFFLINE_LOG", str(log))
        patch.setenv("OFFLINE_SCRUB", "1")
        yield log


@pytest.fixture(autouse=True)
def stays_on_loopback(offline_log):
    yield
    attempts = offline_log.read_text("utf-8")
    offline_log.write_text("")
    assert not attempts, f"A process reached beyond loopback:\n{attempts}"
