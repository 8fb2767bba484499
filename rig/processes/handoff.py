"""Run an iterator in a thread of its own, so that making frames overlaps with using them."""

import threading
from collections.abc import Iterator
from concurrent.futures import Future
from queue import Queue
from typing import TypeVar

T = TypeVar("T")


def read_ahead(items: Iterator[T], room: int) -> Iterator[T]:
    """Every item. The thread waits when it is `room` items ahead."""
    waiting = _produce(items, room)
    while not isinstance(item := waiting.get(), Future):
        yield item
    item.result()


def newest_only(items: Iterator[T]) -> Iterator[T]:
    """The newest item each time that one is asked for. The thread never waits."""
    waiting = _produce(items, room=0)
    while True:
        ready = [waiting.get() for _ in range(max(waiting.qsize(), 1))]
        end = ready.pop() if isinstance(ready[-1], Future) else None
        yield from ready[-1:]
        if end:
            return end.result()


def _produce(items: Iterator[T], room: int) -> Queue:
    """A queue of the items, and after them a future that raises whatever the iterator raised."""
    waiting: Queue = Queue(room)

    def run() -> None:
        end: Future[None] = Future()
        try:
            for item in items:
                waiting.put(item)
            end.set_result(None)
        except Exception as error:
            end.set_exception(error)
        waiting.put(end)

    threading.Thread(target=run, daemon=True).start()
    return waiting
