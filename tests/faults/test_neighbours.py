"""Other programs on the same computer: stray clients on the trial's own ports, and a second rig."""

import random
import socket
from contextlib import ExitStack, suppress

import msgspec
import numpy as np
import zmq

from benchmarks.trial import Trial, steered
from rig.bus.messages import Event, Network, Tracks, Truth


def pester(trial, resources):
    """Send noise, and well-formed lies, to each port that the trial listens on. Subscribe, and never read."""
    rng, context = random.Random(0), zmq.Context()
    resources.callback(context.destroy, linger=0)
    lie = msgspec.msgpack.encode(Event(time_s=0, stage="camera", kind="failed", text="a lie"))
    ports = [c.laddr.port for c in trial.processes()["supervisor"].net_connections() if c.status == "LISTEN"]
    assert len(ports) == 4
    senders = []
    for port in ports:
        for opening in (b"", b"\xff" * 9, b"\xff" + bytes(8) + b"\x7f\x03\x00", b"GET / HTTP/1.1\r\n\r\n"):
            raw = resources.enter_context(socket.create_connection(("127.0.0.1", port)))
            with suppress(OSError):
                raw.sendall(opening + rng.randbytes(5000))
        for kind, password in ((zmq.SUB, None), (zmq.PUB, None), (zmq.PUB, b"guess"), (zmq.XSUB, None)):
            client = resources.enter_context(context.socket(kind))
            client.linger, client.rcvbuf, client.reconnect_ivl = 0, 1024, -1
            if password:
                client.plain_username, client.plain_password = b"stage", password
            client.connect(f"tcp://127.0.0.1:{port}")
            if kind == zmq.SUB:
                client.rcvhwm = 1
                client.subscribe(b"")
            else:
                senders.append(client)
    for _ in range(4):
        trial.wait_for_networks(5)
        for sender in senders:
            for message in ([b"events", lie], [b"tracks", rng.randbytes(99)], [rng.randbytes(9999)]):
                sender.send_multipart(message)


def test_two_rigs_and_stray_clients_leave_each_other_alone(troubles, tmp_path):
    experiments = (steered(f'kind = "virtual"\nfps = 15\nseed = {seed}') for seed in (1, 2))
    with (
        Trial(tmp_path / "a", next(experiments)) as first,
        Trial(tmp_path / "b", next(experiments)) as second,
    ):
        for trial in (first, second):
            trial.wait_for_networks(1)
        with ExitStack() as resources:
            pester(first, resources)
            listener = resources.enter_context(resources.enter_context(zmq.Context()).socket(zmq.SUB))
            listener.rcvtimeo = 100_000
            listener.connect(first.session.manifest.found["bus"])
            listener.subscribe("network")
            heard = msgspec.msgpack.decode(listener.recv_multipart()[1])
            first.stop()
        second.wait_for_networks(5)
        second.stop()

    assert first.session.columns(Network)["sent_ns"][heard["seq"]] == heard["sent_ns"]
    for trial in (first, second):
        session = trial.session
        assert session.why_incomplete() == "The operator stopped the run." and not troubles(session)
        assert "Traceback" not in trial.output
        for kind in (Tracks, Network):
            assert session.columns(kind)["seq"].tolist() == list(range(session.count(Tracks)))
        truth, tracks = session.columns(Truth), session.columns(Tracks)
        true = truth["positions"][np.searchsorted(truth["frame"], tracks["frame"])]
        errors_cm = np.linalg.norm(tracks["positions"][:, :, None] - true[:, None], axis=3).min(axis=2)
        assert np.nanmedian(errors_cm) < 0.3  # each tracked its own tank
