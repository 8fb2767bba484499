"""The hub that every process connects to. The supervisor owns it, so addresses outlive a process."""

import secrets
import threading
from contextlib import suppress
from typing import NamedTuple

import zmq

BACKLOG = 100_000  # messages that may wait for a stage, several minutes' worth; ZeroMQ drops any more
LISTENER_BACKLOG = 10_000  # the same for anyone else, so that one who stalls holds little memory
LONGEST_SUBSCRIPTION = 256  # bytes


class Addresses(NamedTuple):
    publish_to: str
    subscribe_to: str
    listen_to: str  # a copy of every message, for the console and the lab's own programs
    password: bytes  # for the first two, so that no stray client or other rig can put anything on the bus


class Broker:
    def __init__(self) -> None:
        self._context = context = zmq.Context()
        context.linger, context.sndhwm, context.rcvhwm = 0, BACKLOG, BACKLOG
        password, porter = secrets.token_hex(16).encode(), context.socket(zmq.REP)
        porter.bind("inproc://zeromq.zap.01")
        # Taking every topic, rather than passing subscriptions upstream, is what lets a client's own echo
        # prove that it will hear everyone.
        inlet, outlet, copies = sockets = [context.socket(kind) for kind in (zmq.SUB, zmq.PUB, zmq.PUB)]
        inlet.subscribe(b"")
        inlet.plain_server = outlet.plain_server = True
        copies.sndhwm, copies.maxmsgsize = LISTENER_BACKLOG, LONGEST_SUBSCRIPTION
        copies.zap_domain = b"listeners"  # without one, ZeroMQ takes any noise for its oldest protocol
        publish_to, subscribe_to, listen_to = (socket.bind("tcp://127.0.0.1:*").addr for socket in sockets)
        self.addresses = Addresses(publish_to, subscribe_to, listen_to, password)
        threading.Thread(target=_admit, args=(porter, password), daemon=True).start()
        threading.Thread(target=_forward, args=sockets, daemon=True).start()

    def close(self) -> None:
        self._context.term()


def _admit(porter: zmq.Socket, password: bytes) -> None:
    """Answers ZeroMQ's authentication protocol (RFC 27). On Windows, pyzmq's own porter needs Tornado."""
    with porter, suppress(zmq.ContextTerminated):
        while True:
            version, request, domain, *_, given = porter.recv_multipart()
            status = b"200" if domain == b"listeners" or secrets.compare_digest(given, password) else b"400"
            porter.send_multipart([version, request, status, b"", b"", b""])


def _forward(inlet: zmq.Socket, outlet: zmq.Socket, copies: zmq.Socket) -> None:
    with inlet, outlet, copies, suppress(zmq.ContextTerminated):
        zmq.proxy(inlet, outlet, copies)
