import copy
import threading

import numpy as np
import pytest

from rig.bus.broker import Broker
from rig.bus.client import Bus
from rig.bus.messages import Event, FrameArrived, Tracks
from rig.bus.ring import Ring
from rig.processes.handoff import Stalled, newest_only, read_ahead


@pytest.fixture
def broker():
    broker = Broker()
    yield broker
    broker.close()


def test_the_bus_is_on_loopback(broker):
    assert all(address.startswith("tcp://127.0.0.1:") for address in broker.addresses[:3])


def test_neither_the_first_nor_the_last_message_is_lost(broker):
    for count in [1] * 30 + [20_000]:
        sender, listener = Bus(broker.addresses, []), Bus(broker.addresses, [FrameArrived])
        for frame in range(count):
            sender.publish(FrameArrived(frame=frame, time_s=0, arrival_ns=0))
        sender.close()
        heard = [listener.receive(10) for _ in range(count)]
        listener.close()
        assert [(message.seq, message.frame) for message in heard] == [(k, k) for k in range(count)]


def test_messages_keep_their_arrays_and_reach_only_their_subscribers(broker):
    bus = Bus(broker.addresses, [Tracks])
    points = np.array([[0.1, 1 / 3], [np.nan, np.nan]])
    arrays = {"positions_px": points, "positions": points, "headings": points[0], "confidence": points[0]}
    bus.publish(Event(time_s=0, stage="test", kind="note"))
    bus.publish(Tracks(frame=7, time_s=0.5, arrival_ns=1, **arrays))
    heard = bus.receive(10)
    bus.close()
    assert (heard.frame, heard.seq) == (7, 0) and heard.sent_ns > 0
    np.testing.assert_array_equal(heard.positions, points)


def test_the_ring_never_gives_another_frames_picture():
    writer = Ring(3, (4, 5))
    reader = copy.copy(writer)
    assert reader.read_newest() is None
    for number in (0, 1, 2, 4):
        writer.write(number, np.full((4, 5), number))
    assert [None if (p := reader.read(k)) is None else p.max() for k in range(5)] == [0, None, 2, None, 4]
    assert reader.read_newest().max() == 4


def test_a_slow_consumer_gets_the_newest_item():
    taken, made = threading.Event(), threading.Event()

    def items():
        yield 0
        taken.wait()
        yield from range(1, 50)
        made.set()

    newest = newest_only(items(), 60)
    assert next(newest) == 0
    taken.set()
    made.wait()
    assert list(newest) == [49]


@pytest.mark.parametrize(
    "hand_off", [lambda items: newest_only(items, 60), lambda items: read_ahead(items, 2)]
)
def test_a_failing_source_fails_its_consumer_after_its_last_item(hand_off):
    def items():
        yield "last"
        raise OSError("unplugged")

    received = hand_off(items())
    assert next(received) == "last"
    with pytest.raises(OSError, match="unplugged"):
        next(received)


def test_a_source_that_never_delivers_is_given_up():
    with pytest.raises(Stalled):
        next(newest_only(iter(threading.Event().wait, None), 0.1))
