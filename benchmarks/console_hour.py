"""Makes a one-hour session cheaply, by repeating a short one's rows and its video's packets."""

import math
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import av

from rig.bus.messages import Encounter, FrameArrived, FrameFilmed, Network, Stimulus, Tracks
from rig.session.manifest import MANIFEST, RECORDING, VIDEO
from rig.session.reader import Session, open_session

HOUR_S = 3600


def repeat_for_an_hour(short: Session, folder: Path) -> Session:
    frames = len(short.times)
    period_s = frames / short.manifest.fps
    repeats = math.ceil(HOUR_S / period_s)
    folder.mkdir()
    for name in (MANIFEST, RECORDING):
        shutil.copy(short.folder / name, folder)

    strides = dict.fromkeys(("frame", "first_frame", "last_frame"), frames) | {
        "time_s": period_s,
        "step": len(short.spans()),
        "tracks_seq": short.count(Tracks),
        "stimulus_seq": short.count(Stimulus),
    }
    with closing(sqlite3.connect(folder / RECORDING)) as database, database:
        for kind in (FrameArrived, Tracks, Encounter, Network, Stimulus, FrameFilmed):
            shifts = strides | {"seq": (rows := short.count(kind))}
            values = ", ".join(
                f"{n} + ?1 * {shifts[n]}" if n in shifts else n for n in kind.__struct_fields__
            )
            copy = f"INSERT INTO {kind.topic} SELECT {values} FROM {kind.topic} WHERE rowid <= {rows}"
            database.executemany(copy, ((k,) for k in range(1, repeats)))

    if (short.folder / VIDEO).exists():
        _repeat_video(short.folder / VIDEO, folder / VIDEO, repeats, period_s)
    return open_session(folder)


def _repeat_video(short: Path, file: Path, repeats: int, period_s: float) -> None:
    with av.open(file, "w") as long:
        for k in range(repeats):
            with av.open(short) as video:
                stream = long.streams[0] if k else long.add_stream_from_template(video.streams[0])
                for packet in video.demux():
                    if packet.size:
                        packet.pts = packet.dts = packet.pts + round(k * period_s / packet.time_base)
                        packet.stream = stream
                        long.mux(packet)
