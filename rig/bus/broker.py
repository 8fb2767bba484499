"""The hub that every process connects to. The supervisor owns it, so addresses outlive a process."""

import threading
from contextlib import suppress
from typing import NamedTuple

import zmq

BACKLOG = 100_000  # messages that may wait for a reader, several minutes' worth; ZeroMQ drops any more


class Addresses(NamedTuple):
    publish_to: str
    subscribe_to: str


class Broker:
    def __init__(self) -> None:
        self._context = zmq.Context()
        self._context.linger, self._context.sndhwm, self._context.rcvhwm = 0, BACKLOG, BACKLOG
        # Taking every topic, rather than passing subscriptions upstream, is what lets a client's own echo
        # prove that it will hear everyone.
        inlet, outlet = self._context.socket(zmq.SUB), self._context.socket(zmq.PUB)
        inlet.subscribe(b"")
        self.addresses = Addresses(*(socket.bind("tcp://127.0.0.1:*").addr for socket in (inlet, outlet)))
        threading.Thread(target=_forward, args=(inlet, outlet), daemon=True).start()

    def close(self) -> None:
        self._context.term()


def _forward(inlet: zmq.Socket, outlet: zmq.Socket) -> None:
    with inlet, outlet, suppress(zmq.ContextTerminated):
        zmq.proxy(inlet, outlet)
