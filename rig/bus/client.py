"""One process's end of the bus. A message is two parts: its topic, and its fields in MessagePack."""

import threading
import time
import uuid
from collections.abc import Iterable

import msgspec
import numpy as np
import zmq

from rig.bus.broker import BACKLOG, Addresses
from rig.bus.messages import TOPICS, Message, Numbering

HELLO = b"hello "
HANDSHAKE_S = 20.0

_encode = msgspec.msgpack.Encoder(enc_hook=lambda array: array.tolist()).encode
_DECODERS = {
    topic.encode(): msgspec.msgpack.Decoder(kind, dec_hook=lambda _, values: np.array(values, float))
    for topic, kind in TOPICS.items()
}


class Bus:
    """Once this is constructed, nothing that it publishes or has subscribed to can be missed.

    Any thread may publish, but only one may receive.
    """

    def __init__(self, addresses: Addresses, subscriptions: Iterable[type[Message]]) -> None:
        self._context = zmq.Context()
        self._context.sndhwm = self._context.rcvhwm = BACKLOG
        self._outlet, self._inlet = self._context.socket(zmq.PUB), self._context.socket(zmq.SUB)
        self._outlet.linger, self._inlet.linger = 2000, 0
        for socket, address in ((self._outlet, addresses.publish_to), (self._inlet, addresses.subscribe_to)):
            socket.plain_username, socket.plain_password = b"stage", addresses.password
            socket.connect(address)
        for kind in subscriptions:
            self._inlet.subscribe(kind.topic)
        self._numbering, self._lock = Numbering(), threading.Lock()
        self._shake_hands()

    def publish(self, message: Message) -> None:
        with self._lock:
            self._numbering.stamp(message, time.perf_counter_ns())
            self._outlet.send(message.topic.encode(), zmq.SNDMORE)
            self._outlet.send(_encode(message))

    def receive(self, timeout_s: float) -> Message | None:
        """The next message, or None if there is none in time."""
        self._inlet.rcvtimeo = round(timeout_s * 1000)
        while True:
            try:
                topic, payload = self._inlet.recv_multipart()
            except zmq.Again:
                return None
            if not topic.startswith(HELLO):
                return _DECODERS[topic].decode(payload)

    def drain(self) -> list[Message]:
        """Every message that is waiting."""
        return list(iter(lambda: self.receive(0), None))

    def close(self) -> None:
        self._outlet.close()
        self._inlet.close()
        self._context.term()

    def _shake_hands(self) -> None:
        """ZeroMQ loses what is sent before a subscription arrives, so call out until we hear our own echo.

        Subscriptions arrive in order, and this one is the last.
        """
        hello, deadline = HELLO + uuid.uuid4().bytes, time.perf_counter() + HANDSHAKE_S
        self._inlet.subscribe(hello)
        while time.perf_counter() < deadline:
            self._outlet.send_multipart([hello, b""])
            if self._inlet.poll(5) and self._inlet.recv_multipart()[0] == hello:
                return
        raise TimeoutError("the bus doesn't answer")


class Listener:
    """Keeps only the newest message of each topic, and decodes no other. Nobody waits for a listener."""

    def __init__(self, address: str, subscriptions: Iterable[type[Message]]) -> None:
        self._address, self._topics = address, [kind.topic for kind in subscriptions]
        self._inlet: zmq.Socket | None = None
        self._payloads: dict[bytes, bytes] = {}

    def newest(self, awaited: type[Message], timeout_s: float) -> dict[str, Message]:
        """By topic, once a new `awaited` has come or the time is up. It connects if it has to."""
        if self._inlet is None:
            self._inlet = zmq.Context.instance().socket(zmq.SUB)
            self._inlet.connect(self._address)
            for name in self._topics:
                self._inlet.subscribe(name)
        deadline, wanted = time.perf_counter() + timeout_s, awaited.topic.encode()
        self._payloads.pop(wanted, None)
        while (left_s := deadline - time.perf_counter()) > 0 and self._inlet.poll(
            0 if wanted in self._payloads else round(left_s * 1000)
        ):
            topic, payload = self._inlet.recv_multipart()
            self._payloads[topic] = payload
        return {topic.decode(): _DECODERS[topic].decode(payload) for topic, payload in self._payloads.items()}

    def hang_up(self) -> None:
        if self._inlet:
            self._inlet.close(linger=0)
        self._inlet, self._payloads = None, {}
