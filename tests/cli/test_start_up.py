import subprocess
import sys

HEAVY = {"av", "cv2", "numba", "onnxruntime", "polars", "pygame", "scipy", "sklearn", "torch", "zmq"}


def modules_loaded_by(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "rig", *map(str, arguments)]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    return {line.split("|")[-1].strip() for line in report.splitlines()}


def test_help_and_info_load_nothing_heavy(filmed_trial):
    assert not modules_loaded_by("--help") & (HEAVY | {"numpy"})
    loaded = modules_loaded_by("info", filmed_trial.folder)
    assert "sqlite3" in loaded and not loaded & HEAVY
