"""The session's video: H.264 in Matroska, written so that a kill costs under a second of it."""

import os
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import ColorRange

MILLISECOND = Fraction(1, 1000)
SYNC_EVERY_S = 0.5


class VideoWriter:
    def __init__(self, path: Path, size: tuple[int, int], fps: float) -> None:
        # Without these options, Matroska keeps everything in memory and a killed file is empty.
        options = {"flush_packets": "1", "cluster_time_limit": "250"}
        self._container = av.open(str(path.resolve()), "w", container_options=options)
        codec = {"preset": "ultrafast", "tune": "zerolatency", "crf": "23", "g": str(round(fps))}
        self._stream = stream = self._container.add_stream(
            "libx264", Fraction(fps).limit_denominator(1001), codec
        )
        # H.264 needs even sides, so an odd picture gains a black column or row.
        stream.width, stream.height = (side + side % 2 for side in size)
        stream.pix_fmt, stream.thread_count = "yuv420p", 1
        stream.codec_context.time_base, stream.codec_context.color_range = MILLISECOND, ColorRange.JPEG
        self._planes = np.full((stream.height * 3 // 2, stream.width), 128, np.uint8)
        self._planes[: stream.height] = 0
        self._path, self._last_ms, self._synced_s = path, -1, 0.0

    def write(self, image: np.ndarray, time_s: float) -> None:
        self._planes[: image.shape[0], : image.shape[1]] = image
        picture = av.VideoFrame.from_numpy_buffer(self._planes, format="yuv420p")
        self._last_ms = max(round(time_s * 1000), self._last_ms + 1)
        picture.pts, picture.time_base, picture.color_range = self._last_ms, MILLISECOND, ColorRange.JPEG
        self._container.mux(self._stream.encode(picture))
        if time_s - self._synced_s > SYNC_EVERY_S:
            self._synced_s = time_s
            with self._path.open("ab") as file:
                os.fsync(file.fileno())

    def close(self) -> None:
        self._container.mux(self._stream.encode(None))
        self._container.close()
