"""Every message on the bus. The log is the bus: a session stores each topic as a table of these fields.

`time_s` is source time, from the start of the trial, and is the time to use for science. Fields ending in
`_ns` are `time.perf_counter_ns`, for latency. Fish are indexed from 0 here.
"""

import math
from typing import Annotated, ClassVar, Literal

import msgspec
import numpy as np

from stimulus.fields import Field

FISH = -1  # in a shape: one for each fish
PerFish = Annotated[np.ndarray, (FISH,)]
Points = Annotated[np.ndarray, (FISH, 2)]
Matrix = Annotated[np.ndarray, (FISH, FISH)]
FLAGGED_DOUBT = 0.1  # an encounter this doubtful is worth a person's look
EventKind = Literal["note", "paused", "resumed", "warning", "stopped", "finished", "failed", "closed"]
Phase = Literal["starting", "waiting", "running", "paused", "ending"]


class Message(msgspec.Struct, kw_only=True):
    topic: ClassVar[str]
    seq: int = 0  # counts one sender's messages on one topic, from 0
    sent_ns: int = 0


class FrameArrived(Message, kw_only=True):
    """One for each frame that the source delivered, whether or not the tracker had time for it."""

    topic = "frames"
    frame: int
    time_s: float
    arrival_ns: int


class Tracks(Message, kw_only=True):
    """One for each tracked frame. A fish that was not seen has NaN for its pose, and 0 confidence."""

    topic = "tracks"
    frame: int
    time_s: float
    arrival_ns: int
    positions_px: Points
    positions: Points  # in the tank
    headings: PerFish  # radians in the tank, clockwise from the x axis
    confidence: PerFish


class Encounter(Message, kw_only=True):
    """Two fish were close enough to be mistaken for each other. It is sent once they have parted."""

    topic = "encounters"
    fish: int
    other: int
    first_frame: int
    last_frame: int
    frame: int  # the most doubtful moment
    time_s: float  # of that moment
    doubt: float  # from 0 to 1: how likely it is that the two left with each other's identities
    corrected: bool  # they did, and the tracker gave them back at `last_frame`


class Network(Message, kw_only=True):
    """One for each tracks message. It names the messages that it used, so that it can be recomputed."""

    topic = "network"
    frame: int
    time_s: float
    arrival_ns: int
    tracks_seq: int
    stimulus_seq: int | None
    reset: bool  # the estimator started afresh with this frame
    weights: Matrix  # [i, j] is j's pull on i; the diagonal is autonomous
    stimulus_weights: PerFish
    influence: PerFish
    s_att: float
    s_stim: float
    s_auto: float
    h_influ: float
    h_stim: float
    h_influ_recent: float
    h_stim_recent: float
    leader: int  # -1 for no clear leader
    leader_confidence: float


class Stimulus(Message, kw_only=True):
    """One for each picture that the projector showed."""

    topic = "stimulus"
    time_s: float  # the moment that the picture was drawn for
    step: int  # of the protocol, from 0
    condition: str
    field: Field
    flip_ns: int | None = None  # None where no projector of ours showed it
    frame: int | None = None  # the newest tracked frame that the projector had read
    arrival_ns: int | None = None  # of that frame
    decision_frame: int | None = None  # the frame of the decision in force, if one was


class Decision(Message, kw_only=True):
    """One for each network in a closed-loop condition. With no target and no speed, it asks for neutral."""

    topic = "decisions"
    frame: int
    time_s: float
    network_seq: int
    step: int
    fresh: bool  # a new policy object made it
    expires_ns: int
    target: int | None = None
    speed_deg_s: float = math.nan


class Truth(Message, kw_only=True):
    """Where the virtual tank's fish really were. Its order of fish is not the tracker's."""

    topic = "truth"
    frame: int
    time_s: float
    positions_px: Points
    positions: Points
    headings: PerFish


class FrameFilmed(Message, kw_only=True):
    """The recorder's own note that picture number `seq` of the session's video is this frame."""

    topic = "video"
    frame: int


class Event(Message, kw_only=True):
    """`finished` or `failed` is a stage's last word, and `closed` the recording's."""

    topic = "events"
    time_s: float
    stage: str
    kind: EventKind
    text: str = ""


class Progress(Message, kw_only=True):
    """The recorder has stored this frame's network. Replay waits for these instead of dropping frames."""

    topic = "progress"
    frame: int


class Glimpse(Message, kw_only=True):
    """A tracked frame that the console asked for, also from before time 0."""

    topic = "glimpse"
    picture: int  # its number in the ring of glimpses
    time_s: float
    positions_px: Points


class RigState(Message, kw_only=True):
    """The supervisor repeats this, so that a console that comes late misses nothing."""

    topic = "rig"
    phase: Phase
    paused_s: float  # for how long the protocol's clock has stood still
    events: list[Event]  # the latest of those that concern the operator


RECORDED: tuple[type[Message], ...] = (
    FrameArrived,
    Tracks,
    Encounter,
    Network,
    Stimulus,
    Decision,
    Truth,
    FrameFilmed,
    Event,
)
UNRECORDED: tuple[type[Message], ...] = (Progress, Glimpse, RigState)
TOPICS = {kind.topic: kind for kind in RECORDED + UNRECORDED}


class Numbering:
    """Gives one sender's messages their numbers and times."""

    def __init__(self) -> None:
        self._sent = dict.fromkeys(TOPICS, 0)

    def stamp(self, message: Message, now_ns: int) -> None:
        if not isinstance(message, Network):  # which has its tracks' number, unique through any restart
            message.seq = self._sent[message.topic]
        message.sent_ns = now_ns
        self._sent[message.topic] += 1
