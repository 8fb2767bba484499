"""Recorded footage: a video file, or a folder of numbered pictures."""

import re
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import av
import cv2
import numpy as np

from tracker import LONGEST_SIDE_PX
from tracker.sources import Frame, SourceError
from tracker.sources.pictures import TOO_LARGE, read_picture, require_side

PICTURE_SUFFIXES = {".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"}
LUMA_FIRST = {"gray", "nv12", "yuv420p", "yuv422p", "yuv444p", "yuvj420p", "yuvj422p", "yuvj444p"}
FFMPEG_LIMIT = {"max_pixels": str(LONGEST_SIDE_PX**2)}  # FFmpeg checks it before it makes room for a frame
FIRST_PICTURE_WITHIN = 2000  # frames; a stream that was cut shows nothing until its first keyframe


class Video:
    """Times come from the file's timestamps, unless `fps` overrides them."""

    def __init__(self, path: Path, fps: float | None) -> None:
        self.files, self._path, self._given_fps = [path], path, fps
        with self.open() as container:
            stream = container.streams.video[0]
            rate = float(stream.average_rate or stream.guessed_rate or 0)
            stated = stream.frames or round((container.duration or 0) / av.time_base * rate)
        # A recorder that was cut off may leave any number there, and no frame takes less than a byte.
        self.length = stated if 0 < stated <= path.stat().st_size else None
        self.fps = fps or rate
        if not self.fps:
            raise SourceError(f"{path} doesn't state its frame rate. Give it with --fps.")

    def frames(self) -> Iterator[Frame]:
        start, previous, to_8_bits = None, -np.inf, EightBits()
        for number, picture in self.decode():
            if self._given_fps:
                time_s = number / self._given_fps
            elif picture.time is not None and picture.time > previous:
                start, previous = picture.time if start is None else start, picture.time
                time_s = picture.time - start
            else:
                raise SourceError(
                    f"The timestamps in {self._path} are missing or out of order at frame {number}. "
                    "Give the frame rate with --fps."
                )
            require_side(self._path, picture.width, picture.height)
            yield Frame(number, time_s, to_8_bits(to_grey(picture)))

    def decode(self) -> Iterator[tuple[int, av.VideoFrame]]:
        number = damaged = 0
        with self.open() as container:
            stream = container.streams.video[0]
            # AVI stamps frames in the order of decoding, which B-frames make another than that of showing.
            restamp, stamps = (
                container.format.name == "avi" and stream.codec_context.has_b_frames,
                deque[int | None](),
            )
            for packet in container.demux(stream):
                try:
                    pictures = stream.decode(packet)
                except av.FFmpegError:
                    number, damaged = number + 1, damaged + 1  # a damaged frame keeps its number
                    if number == damaged == FIRST_PICTURE_WITHIN:
                        break
                    continue
                if restamp and packet.size:
                    stamps.append(packet.dts)
                for picture in pictures:
                    picture.pts = stamps.popleft() if stamps else picture.pts
                    yield number, picture
                    number += 1
        if number == damaged > 0:
            raise SourceError(
                f"No frame of {self._path} can be read. They are damaged, or beyond {TOO_LARGE}."
            )

    @contextmanager
    def open(self) -> Iterator[av.container.InputContainer]:
        """Its first video stream is ready to decode."""
        # A playlist can name addresses on the network; the whitelist keeps FFmpeg to local files.
        options = {"protocol_whitelist": "file"} | FFMPEG_LIMIT
        try:
            with av.open(str(self._path.resolve()), options=options, metadata_errors="ignore") as container:
                if not container.streams.video or not (codec := container.streams.video[0].codec_context):
                    raise SourceError(f"{self._path} holds no video that FFmpeg can decode.")
                codec.thread_count, codec.options = 1, dict(FFMPEG_LIMIT)
                yield container
        except av.FFmpegError as error:
            raise SourceError(f"{self._path} can't be read as a video: {error.strerror}.") from None


class Pictures:
    def __init__(self, folder: Path, fps: float | None) -> None:
        pictures = (f for f in folder.iterdir() if f.suffix.lower() in PICTURE_SUFFIXES and f.name[0] != ".")
        self.files = sorted(pictures, key=_natural_order)
        if not self.files:
            raise SourceError(f"{folder} holds no pictures ({', '.join(sorted(PICTURE_SUFFIXES))}).")
        if not fps:
            raise SourceError(f"The pictures in {folder} carry no times. Give their frame rate with --fps.")
        self.fps, self.length = fps, len(self.files)

    def frames(self) -> Iterator[Frame]:
        to_8_bits = EightBits()
        for number, file in enumerate(self.files):
            if (image := read_picture(file)) is not None:  # a damaged one is a lost frame
                yield Frame(number, number / self.fps, to_8_bits(image))


Footage = Video | Pictures


def open_footage(path: Path, fps: float | None = None) -> Footage:
    if not path.exists():
        raise SourceError(f"{path} doesn't exist.")
    try:
        return Pictures(path, fps) if path.is_dir() else Video(path, fps)
    except OSError as error:
        raise SourceError(f"{path} can't be read: {error.strerror}.") from None


class EightBits:
    """Scales deep pictures by the bits that they really use: a 12-bit camera fills only 1/16 of 16 bits."""

    def __init__(self) -> None:
        self._brightest = 0.0

    def __call__(self, image: np.ndarray) -> np.ndarray:
        if image.dtype == np.uint8:
            return image
        self._brightest = max(self._brightest, float(image[::4, ::4].max()))
        return cv2.convertScaleAbs(image, alpha=256 / 2 ** np.ceil(np.log2(self._brightest + 1e-3)))


def to_grey(picture: av.VideoFrame) -> np.ndarray:
    if picture.format.name in LUMA_FIRST:
        plane = picture.planes[0]
        rows = np.frombuffer(plane, np.uint8).reshape(-1, plane.line_size)  # type: ignore[call-overload]
        image = rows[: picture.height, : picture.width]
    else:
        image = picture.to_ndarray(format="gray16le" if picture.format.components[0].bits > 8 else "gray")
    return np.ascontiguousarray(np.rot90(image, round(picture.rotation / 90))) if picture.rotation else image


def _natural_order(file: Path) -> list[str | int]:
    """Puts f2 before f10."""
    return [int(part) if k % 2 else part.lower() for k, part in enumerate(re.split(r"(\d+)", file.name))]
