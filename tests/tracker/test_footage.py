"""Video as labs have it. Each frame's brightness is its number, so a lost or shuffled frame shows."""

from fractions import Fraction

import av
import cv2
import numpy as np
import pytest

from tracker.sources import SourceError
from tracker.sources.footage import open_footage

FRAMES = 30
EVEN_MS = list(range(0, 40 * FRAMES, 40))


def picture(number, shape=(48, 64)):
    image = np.full(shape, 40 + 6 * number, np.uint8)
    image[:16, :16] = 255  # marks the top-left corner
    return image


def write_video(path, codec, pixel_format, times_ms=EVEN_MS, shape=(48, 64), scale=1, rotation=0, **options):
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, 25, options)
        stream.height, stream.width, stream.pix_fmt = *shape, pixel_format
        unit_ms = 40 if path.suffix == ".avi" else 1
        stream.codec_context.time_base = Fraction(unit_ms, 1000)
        if rotation:
            stream.set_display_rotation(rotation)
        for number, time_ms in enumerate(times_ms):
            image = picture(number, shape)
            deep = av.VideoFrame.from_ndarray(image.astype("u2") * scale, "gray16le")
            frame = deep if scale > 1 else av.VideoFrame.from_ndarray(np.dstack([image] * 3), "rgb24")
            frame.pts, frame.time_base = time_ms // unit_ms, Fraction(unit_ms, 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path


def read(path, fps=None):
    frames = list(open_footage(path, fps).frames())
    assert all(frame.image.dtype == np.uint8 and frame.image.ndim == 2 for frame in frames)
    levels = np.array([frame.image[20:30, 20:30].mean() for frame in frames])
    numbers = np.array([frame.number for frame in frames])
    assert np.abs(levels - np.polyval(np.polyfit(numbers, levels, 1), numbers)).max() < 2.5
    assert np.ptp(levels) > 4 * np.ptp(numbers)
    return frames


@pytest.mark.parametrize(
    ("name", "codec", "pixel_format", "more"),
    [
        ("été à l'eau.mp4", "libx264", "yuv420p", {"bf": "3"}),
        ("reordered.avi", "mpeg4", "yuv420p", {"bf": "2", "qmax": "2"}),
        ("reordered264.avi", "libx264", "yuv420p", {"bf": "3"}),
        ("odd.mkv", "ffv1", "gray", {"shape": (47, 61)}),
        ("rgb.avi", "rawvideo", "bgr24", {}),
        ("sixteen bits.mkv", "ffv1", "gray16le", {"scale": 256}),
        ("twelve in sixteen.mkv", "ffv1", "gray16le", {"scale": 16}),
    ],
)
def test_frames_out_equal_frames_in(tmp_path, name, codec, pixel_format, more):
    frames = read(write_video(tmp_path / name, codec, pixel_format, **more))
    assert [frame.number for frame in frames] == list(range(FRAMES))
    assert [frame.time_s for frame in frames] == pytest.approx(np.arange(FRAMES) / 25)
    assert frames[0].image.shape == more.get("shape", (48, 64))


def test_a_variable_frame_rate_keeps_its_times_unless_fps_overrides_them(tmp_path):
    times_ms = 500 + np.cumsum(np.random.default_rng(0).integers(20, 90, FRAMES))
    video = write_video(tmp_path / "v.mkv", "libx264", "yuv420p", times_ms.tolist())
    assert [frame.time_s for frame in read(video)] == pytest.approx((times_ms - times_ms[0]) / 1000)
    assert [frame.time_s for frame in read(video, fps=10)] == pytest.approx(np.arange(FRAMES) / 10)


@pytest.mark.parametrize(("rotation", "corner"), [(90, (-1, 0)), (-90, (0, -1)), (180, (-1, -1))])
def test_a_rotation_tag_is_obeyed_as_opencv_does(tmp_path, rotation, corner):
    video = write_video(tmp_path / "r.mp4", "libx264", "yuv420p", rotation=rotation)
    image, (_, opencvs) = read(video)[0].image, cv2.VideoCapture(str(video)).read()
    assert image.shape == opencvs.shape[:2] and image[corner] > 200 and opencvs[corner].min() > 200


@pytest.mark.parametrize(
    ("name", "codec", "pixel_format"), [("c.avi", "mjpeg", "yuvj420p"), ("c.mp4", "libx264", "yuv420p")]
)
def test_a_corrupt_frame_is_lost_alone_and_the_rest_keep_their_numbers(tmp_path, name, codec, pixel_format):
    video = write_video(tmp_path / name, codec, pixel_format, g="1")
    with av.open(str(video)) as container:
        packet = list(container.demux())[12]
        data = bytearray(video.read_bytes())
        data[packet.pos : packet.pos + packet.size] = b"\xaa" * packet.size
    video.write_bytes(data)
    assert [frame.number for frame in read(video)] == [k for k in range(FRAMES) if k != 12]


def test_a_cut_off_file_gives_what_it_has(tmp_path):
    video = write_video(tmp_path / "cut.avi", "rawvideo", "bgr24")
    video.write_bytes(video.read_bytes()[: video.stat().st_size // 2])
    assert [frame.number for frame in read(video)] == list(range(14))


def test_numbered_pictures_come_in_the_order_of_their_numbers(tmp_path):
    (folder := tmp_path / "poissons rayés").mkdir()
    for number in range(12):
        packed = cv2.imencode(".png", picture(number).astype("u2") * 4)[1].tobytes()
        (folder / f"f{number}.PNG").write_bytes(packed if number != 5 else b"")
    (folder / "notes.txt").write_text("not a picture")
    (folder / "._f0.png").write_text("macOS leaves these")
    assert [frame.number for frame in read(folder, fps=10)] == [0, 1, 2, 3, 4, 6, 7, 8, 9, 10, 11]
    with pytest.raises(SourceError, match="--fps"):
        open_footage(folder)
