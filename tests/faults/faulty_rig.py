"""The `shoalrig` command, on parts that go wrong as the file $FAULT_FILE says.

Every process of a run imports this file anew, so each gets the same stand-ins.
"""

import os
import shutil
import sys
import time
from pathlib import Path

import cv2
import numpy as np

from rig.cli import main
from rig.session.video import VideoWriter
from rig.session.writer import RecordingWriter
from rig.supervision import crew
from stimulus.painter import Painter
from stimulus.screen import Screen

SWITCH = Path(os.environ["FAULT_FILE"])


def suffering(fault):
    return fault in SWITCH.read_text().split(", ")


def wait_out(fault):
    while suffering(fault):
        time.sleep(0.05)


class Webcam:
    """As OpenCV shows a V4L2 camera. It makes every frame, and stamps it by a clock of its own."""

    def __init__(self, _):
        self._pictures, self._start = np.load(SWITCH.with_name("pictures.npy")), time.perf_counter()
        self._tick = self._shown = 0

    def grab(self):
        wait_out("stall")
        self._tick += 2 if suffering("half rate") else 1
        self._shown += not (suffering("frozen") or (suffering("repeats") and self._tick % 2))
        time.sleep(max(self._start + self._tick / 30 - time.perf_counter(), 0))
        return not suffering("unplugged")

    def retrieve(self):
        picture = self._pictures[self._shown % len(self._pictures)]
        return True, np.zeros_like(picture) if suffering("dark") else picture

    def get(self, _):
        return (10_000 + self._tick / 30 + 3600 * suffering("clock ahead")) * 1000

    def isOpened(self):
        return True

    def getBackendName(self):
        return "V4L2"

    def set(self, *_):
        return True

    def release(self):
        pass


def precede(owner, name, before):
    original = getattr(owner, name)
    setattr(owner, name, lambda *arguments: before(*arguments) or original(*arguments))


def holds_a_reserve():
    files = map(os.path.realpath, Path("/proc/self/fd").iterdir())
    return any(file.startswith(str(SWITCH.parent)) and file.endswith("(deleted)") for file in files)


def fill_or_slow_the_disk(writer, _):
    wait_out("slow disk")
    full = suffering("full disk") or (suffering("full but for the reserve") and holds_a_reserve())
    writer._database.execute(f"PRAGMA max_page_count = {1 if full else 10**9}")  # gives SQLite's own error


def note_the_picture(_, __, field):
    if suffering("watched"):
        with SWITCH.with_name("pictures.txt").open("a") as log:
            print("dots" if field and field.visible else "neutral", file=log)


cv2.VideoCapture = Webcam
precede(RecordingWriter, "store", fill_or_slow_the_disk)
precede(VideoWriter, "write", lambda *_: wait_out("slow disk"))
precede(Screen, "was_closed", lambda _: suffering("closed"))
precede(Painter, "paint", note_the_picture)
precede(shutil, "disk_usage", lambda _: suffering("little room") and shutil._ntuple_diskusage(0, 0, 5e6))
precede(time, "time", lambda: suffering("clock ahead") and time.time_ns() / 1e9 + 3600)
if suffering("impatient"):
    crew.DISK_S = 3.0

if __name__ == "__main__":
    sys.exit(main())
