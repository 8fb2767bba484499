"""Keeps a Python process on loopback. With this folder in PYTHONPATH, it runs at the start of each one.

An attempt is written to the file in OFFLINE_LOG, since the caller may swallow the error, and is then refused.
"""

import ipaddress
import os
import socket
import sys

LOG = os.environ["OFFLINE_LOG"]
ADDRESSED = ("socket.connect", "socket.bind", "socket.sendto", "socket.sendmsg")
LOOK_UPS = ("socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr")

# Libraries behave better under pytest, and the product must silence them by itself. Its own children keep
# what it sets.
if os.environ.pop("OFFLINE_SCRUB", None):
    for name in [
        name for name in os.environ if name.startswith(("PYTEST_", "YOLO_", "ULTRALYTICS_", "ORT_"))
    ]:
        del os.environ[name]


def refuse(attempt):
    with open(LOG, "a", encoding="utf-8") as log:  # noqa: PTH123 (pathlib would slow every start)
        print(attempt, "by", *sys.orig_argv, file=log)
    raise PermissionError(f"The tests allow only loopback, not {attempt}.")


def require_loopback(event, host):
    host = host.decode() if isinstance(host, bytes) else host
    try:
        local = host in (None, "localhost") or ipaddress.ip_address(host).is_loopback
    except ValueError:  # a name, or "" for every interface
        local = False
    if not local:
        refuse(f"{event} {host!r}")


def audit(event, arguments):
    if event in ADDRESSED or event == "socket.getnameinfo":
        if isinstance(address := arguments[-1], tuple):  # any other is a file, or a connected socket's peer
            require_loopback(event, address[0])
    elif event in LOOK_UPS:
        require_loopback(event, arguments[0])
    elif event == "import" and arguments[0] == "onnxruntime" and os.getenv("ORT_DISABLE_TELEMETRY") != "1":
        refuse("ONNX Runtime's telemetry")  # it is native code, which no hook would see


def audited_first(method):
    """Python looks a socket's host name up before it raises the socket's own event."""

    def call(self, *arguments):
        audit(f"socket.{method.__name__.removesuffix('_ex')}", arguments)
        return method(self, *arguments)

    return call


sys.addaudithook(audit)
for name in ("connect", "connect_ex", "bind", "sendto"):
    setattr(socket.socket, name, audited_first(getattr(socket.socket, name)))
