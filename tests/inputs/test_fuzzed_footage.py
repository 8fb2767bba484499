from itertools import pairwise

import av
import cv2
import numpy as np
import pytest

from rig.experiment.model import Experiment, FileCamera
from rig.planning.replay import plan_replay
from tracker.sources.footage import open_footage
from tracker.sources.seeking import frames_near, stated_duration

IMAGE = np.add.outer(np.arange(48), np.arange(64)).astype(np.uint8)


def film(file, codec, title="tank"):
    with av.open(file, "w") as container:
        container.metadata["title"] = title
        stream = container.add_stream(codec, 30, width=64, height=48)
        stream.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
        for k in range(8):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(IMAGE + k, "gray")))
        container.mux(stream.encode())
    return file


def replay(path, fps=None):
    """Everything that a replay and a review ask of footage."""
    plan_replay(Experiment(fish=5, camera=FileCamera(path=str(path), fps=fps)), path.with_name("session"))
    footage = open_footage(path, fps)
    frames = list(footage.frames())
    assert all(one.number < other.number and one.time_s < other.time_s for one, other in pairwise(frames))
    assert all(frame.image.ndim == 2 and frame.image.dtype == np.uint8 for frame in frames)
    list(frames_near(footage, stated_duration(footage) / 2))


@pytest.mark.parametrize(
    ("name", "codec"),
    [("v.avi", "mjpeg"), ("v.mp4", "libx264"), ("v.mkv", "libx264"), ("v.ts", "mpeg2video")],
)
def test_a_damaged_video_gives_frames_in_order_or_a_message(fuzz, tmp_path, name, codec):
    fuzz(film(tmp_path / name, codec), replay, 25)


@pytest.mark.parametrize(
    ("suffix", "depth"),
    [("png", np.uint16), ("jpg", np.uint8), ("bmp", np.uint8), ("tif", np.float32), ("pgm", np.uint8)],
)
def test_a_damaged_picture_is_a_lost_frame_or_a_message(fuzz, tmp_path, suffix, depth):
    (folder := tmp_path / "frames").mkdir()
    cv2.imwrite(str(folder / f"1.{suffix}"), IMAGE[:4, :4].astype(depth))
    fuzz(folder / f"1.{suffix}", lambda _: replay(folder, 30), 40)


def test_a_title_in_another_encoding_doesnt_matter(tmp_path):
    file = film(tmp_path / "v.avi", "mjpeg", "Gr??e")
    file.write_bytes(file.read_bytes().replace(b"Gr??e", "Größe".encode("latin1")))
    assert len(list(open_footage(file).frames())) == 8


def test_a_false_length_in_the_header_is_ignored(tmp_path):
    content = bytearray(film(file := tmp_path / "v.avi", "mjpeg").read_bytes())
    at = content.index(b"strh") + 40
    content[at : at + 4] = (2**30).to_bytes(4, "little")  # what FFmpeg leaves when it can't finish a file
    file.write_bytes(content)
    replay(file)
    assert open_footage(file).length is None and len(list(open_footage(file).frames())) == 8
