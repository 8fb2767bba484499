"""Training runs in processes of its own, under tests/offline: Ultralytics behaves better under pytest."""

import os
import re
import subprocess
import sys
from importlib.util import find_spec

import cv2
import numpy as np
import pytest

import rig
from tracker.models import load_detector


@pytest.fixture
def offline(tmp_path, offline_log):
    if not find_spec("ultralytics"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs the train extra")
    # Ultralytics also behaves better on a CI server.
    return {
        "env": {k: v for k, v in os.environ.items() if k not in ("CI", "GITHUB_ACTIONS")},
        "cwd": tmp_path,
    }


def test_adapting_to_footage_saves_a_detector_only_if_it_gains(shoalrig, filmed_trial, offline, tmp_path):
    done = shoalrig("train", filmed_trial.folder / "video.mkv", "--fish", 5, "--steps", 30, **offline)
    before, after = np.array(re.findall(r"([\d.]+)% before, ([\d.]+)% after", done.stdout), float).T
    assert len(before) == 2 and before[0] < 10  # the shipped detector already counts these fish well
    gained = (after <= before).all() and (after < before).any()
    assert (tmp_path / "adapted.onnx").exists() == ("Saved" in done.stdout) == gained


def test_a_labelled_data_set_teaches_what_the_shipped_detector_gets_wrong(shoalrig, offline, tmp_path):
    """These "fish" are dumb-bells, which the shipped detector rightly ignores."""
    rng = np.random.default_rng(0)
    for part, count in (("train", 24), ("val", 6)):
        for kind in ("images", "labels"):
            (tmp_path / kind / part).mkdir(parents=True)
        for number in range(count):
            image, centre = rng.normal(170, 2, (200, 200)).astype(np.uint8), rng.uniform(60, 140, 2)
            angle = rng.uniform(0, 7)
            points = centre + np.outer([20, 0, -20], [np.cos(angle), np.sin(angle)])
            for point, radius in zip(points.round().astype(int).tolist(), (9, 6, 4), strict=True):
                cv2.circle(image, point, radius, 60, cv2.FILLED)
            cv2.imwrite(str(tmp_path / "images" / part / f"{number}.png"), image)
            label = [0, *centre / 200, 0.25, 0.25, *points.ravel() / 200]
            (tmp_path / "labels" / part / f"{number}.txt").write_text(" ".join(map(str, label)))
    (tmp_path / "data.yaml").write_text("train: images/train\nval: images/val\nkpt_shape: [3, 2]\n")
    assert "Saved" in shoalrig("train", "data.yaml", "--steps", 300, **offline).stdout
    found = load_detector(tmp_path / "adapted.onnx").detect(image, centre[None], 40)
    assert found.keypoints[0] == pytest.approx(points, abs=6)
    assert "already exists" in shoalrig("train", "data.yaml", status=2, **offline).stderr


def test_a_labs_checkpoint_is_converted_without_touching_its_folder(shoalrig, offline, tmp_path):
    make = (
        "import tracker.training; from ultralytics import YOLO; import torch;"
        "model = YOLO('yolo11n.yaml').model; model.args = {'imgsz': 160};"
        "torch.save({'model': model, 'train_args': {'imgsz': 160}}, 'lab.pt')"
    )
    subprocess.run([sys.executable, "-c", make], check=True, **offline)
    (tmp_path / "lab.onnx").write_text("the lab's own")
    (tmp_path / "frames").mkdir()
    for number in range(3):
        cv2.imwrite(str(tmp_path / "frames" / f"{number}.png"), np.zeros((120, 160), np.uint8))
    options = "--fish", 1, "--fps", 30, "--body-length-px", 30, "--weights", "lab.pt", "--out", "s"
    shoalrig("replay", "frames", *options, **offline)
    manifest = rig.open_session(tmp_path / "s").manifest
    assert manifest.weights.path.endswith("lab.pt") and manifest.found["provider"] == "CPUExecutionProvider"
    assert (tmp_path / "lab.onnx").read_text() == "the lab's own"
