"""The projector's window, on a virtual X display."""

import ctypes
import os
import shutil
import subprocess
import time

import cv2
import numpy as np
import pytest

from rig.bus.messages import Stimulus
from rig.session.summary import summarise

CAMERA = 'kind = "virtual"\nfps = 20\n[projector]\ndisplay = 0\nphotodiode_px = 20'


@pytest.fixture
def display(tmp_path, monkeypatch):
    monkeypatch.delenv("SDL_VIDEODRIVER", raising=False)  # a headless screen in an earlier test sets it
    if not shutil.which("Xvfb"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs Xvfb")
    options = [
        "-displayfd",
        "1",
        "-nolisten",
        "tcp",
        "-noreset",
        "-fbdir",
        tmp_path,
        "-screen",
        "0",
        "960x720x24",
    ]
    with subprocess.Popen(["Xvfb", *options], stdout=subprocess.PIPE, text=True) as server:
        yield f":{server.stdout.readline().strip()}"
        server.terminate()


def minimise_all(display):
    """As a window manager does it."""
    x11 = ctypes.CDLL("libX11.so.6")
    x11.XOpenDisplay.restype = ctypes.c_void_p
    connection = ctypes.c_void_p(x11.XOpenDisplay(display.encode()))
    x11.XUnmapSubwindows(connection, ctypes.c_ulong(x11.XDefaultRootWindow(connection)))
    x11.XCloseDisplay(connection)


def shows_dots_fullscreen(folder):
    screen = np.fromfile(folder / "Xvfb_screen0", np.uint8)[-960 * 720 * 4 :].reshape(720, 960, 4)[..., 1]
    dots = cv2.connectedComponents((screen < 150).astype(np.uint8))[0] - 1
    return dots >= 45 and screen[:20, :20].min() == 255 and screen[-1, -1] == screen[25, 25] == 235


def test_a_minimised_window_comes_back_after_a_pause_and_a_closed_one_ends_the_trial(
    shoalrig, faulty_trial, display, tmp_path
):
    assert "display = 0  (960×720" in shoalrig("devices", env={**os.environ, "DISPLAY": display}).stdout
    with faulty_trial(tmp_path, CAMERA, DISPLAY=display) as trial:
        trial.wait_until(lambda session: session.count(Stimulus) and shows_dots_fullscreen(tmp_path))
        minimise_all(display)
        trial.wait_until(lambda session: len(session.spans()) == 3 and shows_dots_fullscreen(tmp_path))
        (projector := trial.processes()["projector"]).suspend()
        time.sleep(0.7)
        projector.resume()
        trial.wait_for_event("stood still")
        trial.suffer("closed")
    summary = summarise(trial.session)
    assert summary.conditions == ["steered", "pause", "steered"] and "minimised" in " ".join(summary.warnings)
    assert summary.why_incomplete == "The projector's window was closed."
