"""Small files that claim huge things. One process tries them all, with little memory and little CPU time."""

import io
import json
import os
import pickle
import struct
import subprocess
import sys
import zipfile
import zlib

import av
import cv2
import h5py
import numpy as np
import onnx
import polars as pl
import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a cap on memory")

CAPPED = """
import contextlib, io, json, resource, sys, time
from pathlib import Path

import psutil

import rig.cli.commands, rig.cli.status, rig.importing.recording, rig.planning.replay, rig.planning.trial
from rig.corrections.log import read_log
from rig.errors import MISTAKES
from tracker.models import load_detector

def command(line):
    rig.cli.commands.app([*line.split(), "--out", "new"], standalone_mode=False)

cap = psutil.Process().memory_info().vms + 700_000_000
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
resource.setrlimit(resource.RLIMIT_CPU, (90, 90))
for case in json.loads(sys.argv[1]):
    try:
        with contextlib.redirect_stdout(io.StringIO()):
            eval(case) if "(" in case else command(case)
        outcome = "accepted"
    except Exception as error:
        outcome = str(error) if isinstance(error, MISTAKES) else f"crashed with a {type(error).__name__}"
    print(json.dumps([case, outcome, time.process_time()]), flush=True)
"""
CASES = {
    "import late.csv --fps 30": "spans 1,000,000,000,001 frames",
    "import typo.csv --fps 30": "frame 40000000 follows 2",
    "import epoch.csv": "time 86400 follows 0.08",
    "import crowd.csv --fps 30": "100,000 identities",
    "import wide.csv --fps 30": "5,000 identities",
    "import wider.csv --fps 30": "40,000 columns",
    "import line.csv --fps 30": "1,000,000 characters",
    "import huge.csv --fps 30": "4,000 MB",
    "import huge.h5 --fps 30": "4,000 MB",
    "import network.h5 --fps 30": "The limit is 125,000 with 200 fish",
    "import endless.h5 --fps 30": "limit is 500,000,000",
    "import labels.h5 --fps 30": "limit is 500,000,000",
    "import endless.npz --fps 30": "limit is 500,000,000",
    "import endless.npy --fps 30": "can't be read as tracks: mmap length",
    "import endless.parquet --fps 30": "limit is 500,000,000",
    "import nested.npy --fps 30": "repeats itself",
    "import index.npy --fps 30": "index is out of range",
    "import good.csv --fps 30 --conditions large": "10 MB",
    "import good.csv --fps 30 --conditions rows.csv": "limit is 10,000",
    "import good.csv --fps 30 --subjects large": "10 MB",
    "replay 30000.avi --fish 5": "8192 pixels a side",
    "replay 16000.avi --fish 5": "8192 pixels a side",
    "replay strip.avi --fish 5": "is 9000×16 pixels",
    "replay 30000 --fish 5 --fps 30": "8192 pixels a side",
    "replay 12000 --fish 5 --fps 30": "is 12000×12000 pixels",
    "replay heavy --fish 5 --fps 30": "larger than any picture",
    "replay long.mkv --fish 200": "The limit is 125,000 with 200 fish",
    "replay good --fish 5 --fps 1": "too few frames a second",
    "replay good --fish 5 --fps 30 --calibration large": "1 MB",
    "run large": "1 MB",
    "run days.toml": "at most 24 hours",
    "run crowd.toml": "The limit is 500,000 with 100 fish",
    "run policy.toml": "1 MB",
    "run ledger.toml": "10 MB",
    "read_log(Path(), 5)": "10 MB",
    "load_detector(Path('huge.pt'))": "1,000 MB",
    "load_detector(Path('giant.onnx'))": "8192 pixels a side",
    "load_detector(Path('odd.onnx'))": "doesn't work as a YOLO11 detector",
}


def hollow(file, size):
    """It takes no room on the disk."""
    file.parent.mkdir(exist_ok=True)
    with file.open("wb") as content:
        content.truncate(int(size))


def npy(shape, dtype="<f8"):
    np.lib.format.write_array_header_1_0(
        header := io.BytesIO(), {"descr": dtype, "fortran_order": False, "shape": shape}
    )
    return header.getvalue()


def write_tracks(folder):
    good = "frame,fish,x,y\n0,1,5,5\n1,1,6,6\n2,1,7,7\n"
    for name, text in {
        "good": good,
        "late": good + "1e12,1,5,5\n",
        "typo": good + "40000000,1,5,5\n",
        "epoch": "time,x,y\n0,5,5\n0.04,6,6\n0.08,7,7\n86400,8,8\n",
        "crowd": "frame,fish,x,y\n" + "".join(f"0,f{k},5,5\n" for k in range(100_000)),
        "wide": ",".join(f"x{k},y{k}" for k in range(5000)) + "\n" + "1," * 9999 + "1\n",
        "wider": "1," * 39_999 + "1\n",
        "rows": "label,start,end,rotation\n" + "".join(f"C,{k},{k + 1},0\n" for k in range(10_001)),
    }.items():
        (folder / f"{name}.csv").write_text(text)
    for name, shape in {"network": (200_000, 200, 2), "endless": (10**12, 5, 2), "labels": (9, 5, 2)}.items():
        with h5py.File(folder / f"{name}.h5", "w") as content:
            content.create_dataset("trajectories", shape, float, chunks=(1, 5, 2))
            content.create_dataset("identities_labels", (5,), "S1000000000" if name == "labels" else "S1")
    with zipfile.ZipFile(folder / "endless.npz", "w") as archive:
        archive.writestr("frame.npy", npy((10**12,)))
    zeros = pl.select(pl.repeat(None, 10**6, dtype=pl.Boolean).alias(f"x{k}") for k in range(501))
    zeros.write_parquet(folder / "endless.parquet", statistics=False, row_group_size=10**6)
    nested = [0]
    for _ in range(60):
        nested = [nested, nested]
    (folder / "endless.npy").write_bytes(npy((10**12, 5, 2)))
    (folder / "nested.npy").write_bytes(npy((), "|O") + pickle.dumps(nested))
    (folder / "index.npy").write_bytes(npy((), "|O") + pickle.dumps({}, 2).replace(b"q\0", b"r\0\0\0\x7f"))


def write_video(file, width, height, last_frame=1):
    with av.open(file, "w") as container:
        stream = container.add_stream("mjpeg", 30, width=width, height=height, pix_fmt="yuvj420p")
        for pts in (0, last_frame):
            frame = av.VideoFrame.from_ndarray(np.zeros((height, width), np.uint8), "gray")
            frame.pts = pts
            container.mux(stream.encode(frame))
    return file.read_bytes()


def write_footage(folder):
    write_video(folder / "strip.avi", 9000, 16)
    (folder / "long.mkv").write_bytes(write_video(folder / "long.mkv", 64, 64, 200_000) + bytes(200_000))
    video = write_video(folder / "v.avi", 208, 112)
    for side in (16_000, 30_000):
        claim = video.replace(struct.pack("<II", 208, 112), struct.pack("<II", side, side))
        claim = claim.replace(struct.pack(">HH", 112, 208), struct.pack(">HH", side, side))
        (folder / f"{side}.avi").write_bytes(claim)
    png = cv2.imencode(".png", np.zeros((64, 64), np.uint8))[1].tobytes()
    for name, side in {"good": 64, "12000": 12_000, "30000": 30_000}.items():
        header = b"IHDR" + struct.pack(">II", side, side) + png[24:29]
        (folder / name).mkdir()
        (folder / name / "1.png").write_bytes(png[:12] + header + zlib.crc32(header).to_bytes(4) + png[33:])


def write_settings(folder):
    for name, (fish, repeats, condition) in {
        "days": (5, 2, "seconds = 86400"),
        "crowd": (100, 1, "seconds = 86400"),
        "policy": (5, 1, 'seconds = 1, policy = "large.py:Own"'),
        "ledger": (5, 1, "seconds = 1"),
    }.items():
        protocol = f'repeats = {repeats}\nconditions = [{{label = "A", {condition}}}]'
        (folder / f"{name}.toml").write_text(f"fish = {fish}\n[protocol]\n{protocol}")
    for name, size in {"giant": "[30000, 30000]", "odd": "[64]"}.items():
        ends = [
            onnx.helper.make_tensor_value_info(end, onnx.TensorProto.FLOAT, [1, 3, "h", "w"]) for end in "ab"
        ]
        graph = onnx.helper.make_graph(
            [onnx.helper.make_node("Identity", ["a"], ["b"])], name, ends[:1], ends[1:]
        )
        model = onnx.helper.make_model(graph, ir_version=8, opset_imports=[onnx.helper.make_opsetid("", 17)])
        onnx.helper.set_model_props(model, {"task": "detect", "imgsz": size, "names": "{0: 'fish'}"})
        onnx.save(model, folder / f"{name}.onnx")


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("limits")
    for write in (write_tracks, write_footage, write_settings):
        write(folder)
    for name in ("large", "large.py", "line.csv", "ledger.trials.jsonl", "corrections.jsonl", "heavy/1.png"):
        hollow(folder / name, 2e9)
    for name in ("huge.csv", "huge.h5", "huge.pt"):
        hollow(folder / name, 5e9)
    # Each thread would reserve address space, and their number goes with the machine.
    threads = dict.fromkeys(["MALLOC_ARENA_MAX", "POLARS_MAX_THREADS", "OPENBLAS_NUM_THREADS"], "1")
    command = [sys.executable, "-c", CAPPED, json.dumps(list(CASES))]
    done = subprocess.run(
        command, cwd=folder, env=os.environ | threads, capture_output=True, text=True, timeout=300
    )
    assert done.returncode == 0 and not (folder / "new").exists(), done.stdout + done.stderr
    print(done.stdout)
    return {case: outcome for case, outcome, _ in map(json.loads, done.stdout.splitlines())}


@pytest.mark.parametrize("case", CASES)
def test_input_past_a_limit_is_refused_under_a_memory_cap(outcomes, case):
    assert CASES[case] in outcomes[case]
