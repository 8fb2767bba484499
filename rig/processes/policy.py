"""The policy process. It runs code that a user wrote, which may be slow, raise, hang or crash."""

import faulthandler

from rig.bus.messages import Network, Stimulus, Tracks
from rig.processes.link import Link
from rig.stages.deciding import DecidingStage

HEARS = [Tracks, Stimulus, Network]
HUNG_S = 2.0
REMEMBERED = 2000  # messages that a network may still name


def main(link: Link) -> None:
    stage = DecidingStage(link.plan.experiment)
    link.ready()
    all_tracks: dict[int, Tracks] = {}
    stimuli: dict[int | None, Stimulus] = {}
    said: set[str] = set()

    def warn_once(text: str) -> None:
        if text not in said:
            said.add(text)
            link.say("warning", text)

    while not link.stopping.is_set():
        link.pulse.beat()
        message = link.bus.receive(0.1)
        if isinstance(message, Tracks):
            all_tracks[message.seq] = message
            all_tracks.pop(message.seq - REMEMBERED, None)
        elif isinstance(message, Stimulus):
            stimuli[message.seq] = message
            stimuli.pop(message.seq - REMEMBERED, None)
        elif isinstance(message, Network):
            # Just after a restart, a network may name messages from before it.
            tracks, stimulus = all_tracks.pop(message.tracks_seq, None), stimuli.get(message.stimulus_seq)
            if not (tracks and stimulus):
                continue
            # This watchdog needs no GIL. It prints where the policy is stuck, and ends the process.
            faulthandler.dump_traceback_later(HUNG_S, exit=True)
            decision = stage.step(message, tracks, stimulus)
            faulthandler.cancel_dump_traceback_later()
            if decision:
                link.bus.publish(decision)
                if message.sent_ns < decision.expires_ns < decision.sent_ns:
                    warn_once(
                        "Decisions came too late, so the picture was neutral. A policy has one frame's time."
                    )
            if stage.first_error:
                warn_once(f"The picture was neutral whenever the policy failed. First:\n{stage.first_error}")
