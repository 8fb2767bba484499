import socket
import subprocess
import sys

import pytest

from tracker.sources import SourceError
from tracker.sources.footage import open_footage

# The events are made up, and the methods get no socket, so nothing could be sent even without the guard.
ATTEMPTS = """
import os, socket, sys

assert not [name for name in os.environ if name.startswith(("PYTEST_", "YOLO_", "ORT_"))]
for attempt in (
    lambda: sys.audit("socket.connect", None, ("127.0.0.1", 1)),
    lambda: sys.audit("socket.getaddrinfo", "localhost", 1, 0, 0, 0),
    lambda: sys.audit("socket.bind", None, ("::1", 0)),
    lambda: sys.audit("socket.connect", None, ("192.0.2.1", 1)),
    lambda: sys.audit("socket.bind", None, ("", 0)),
    lambda: sys.audit("socket.getaddrinfo", "lab.invalid", 1, 0, 0, 0),
    lambda: socket.socket.sendto(None, b"", ("lab.invalid", 1)),
    lambda: sys.audit("import", "onnxruntime", None, [], [], []),
):
    try:
        attempt()
        print("allowed")
    except PermissionError:
        print("refused")
"""


def test_the_guard_refuses_and_records_in_a_childs_child(offline_log):
    parent = "import subprocess, sys; subprocess.run([sys.executable, '-c', sys.argv[1]], check=True)"
    done = subprocess.run([sys.executable, "-c", parent, ATTEMPTS], capture_output=True, text=True)
    assert done.stdout.split() == ["allowed"] * 3 + ["refused"] * 5, done.stderr
    assert offline_log.read_text("utf-8").count(" by ") == 5
    offline_log.write_text("")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("list.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nhttp://{}:{}/a.ts\n#EXT-X-ENDLIST\n"),
        ("list.ffconcat", "ffconcat version 1.0\nfile tcp://{}:{}\n"),
    ],
    ids=["hls", "concat"],
)
def test_a_playlist_opens_no_connection(tmp_path, name, text):
    with socket.create_server(("127.0.0.1", 0)) as server:
        (tmp_path / name).write_text(text.format(*server.getsockname()))
        with pytest.raises(SourceError):
            open_footage(tmp_path / name)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
