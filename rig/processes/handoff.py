"""Run an iterator in a thread of its own, so that making frames overlaps with using them."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import suppress
from queue import Empty, Queue
from typing import TypeVar

T = TypeVar("T")
WAIT_S = 0.1
FIRST_PATIENCE = 4  # times the usual, as a camera takes a while to wake


class Stalled(Exception):
    pass


def read_ahead(items: Iterator[T], room: int) -> Iterator[T]:
    """Every item. The thread waits when it is `room` items ahead."""
    waiting: Queue = Queue(room)
    _produce(items, waiting.put, waiting.put)
    while not isinstance(item := waiting.get(), Future):
        yield item
    item.result()


def newest_only(items: Iterator[T], patience_s: float) -> Iterator[T]:
    """The newest item each time that one is asked for. The thread never waits, and keeps no older one."""
    waiting: Queue = Queue()

    def supersede(item: T) -> None:
        with suppress(Empty):
            waiting.get_nowait()
        waiting.put(item)

    def take(within_s: float) -> T | Future:
        for _ in range(round(within_s / WAIT_S)):  # in short waits, as the whole computer may stand still
            with suppress(Empty):
                return waiting.get(timeout=WAIT_S)
        raise Stalled

    _produce(items, supersede, waiting.put)
    item = take(FIRST_PATIENCE * patience_s)
    while not isinstance(item, Future):
        yield item
        item = take(patience_s)
    item.result()


def _produce(items: Iterator[T], deliver: Callable[[T], None], finish: Callable[[Future], None]) -> None:
    """`finish` gets a future that raises whatever the iterator raised."""

    def run() -> None:
        end: Future[None] = Future()
        try:
            for item in items:
                deliver(item)
            end.set_result(None)
        except Exception as error:
            end.set_exception(error)
        finish(end)

    threading.Thread(target=run, daemon=True).start()
