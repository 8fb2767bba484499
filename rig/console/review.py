"""The Review view: a session frame by frame, and the corrections to it."""

import threading
from pathlib import Path
from typing import Any

import numpy as np

from rig.bus.messages import FLAGGED_DOUBT, Event, Tracks
from rig.console.address import open_door
from rig.console.reel import Reel
from rig.console.scenery import as_jpeg, describe_tank
from rig.console.server import serve
from rig.console.shoal import Shoal, Uncorrected
from rig.corrections.log import Correction, FrameNumber, Move, Undo, append, read_log, require_fish
from rig.errors import MISTAKES, UserError
from rig.export.pictures import picture_source
from rig.session.gaps import gaps_in
from rig.session.reader import Session

TRAIL_S = 1.0
CHART_S = 15.0  # on either side of the frame
LISTED_ENCOUNTERS = 500


class ReviewView:
    def __init__(self, session: Session, footage: Path | None = None) -> None:
        self._session = session = session.best().uncorrected()
        if not session.count(Tracks):
            raise UserError(f"{session.folder} holds no tracked frame.")
        self._base, self._notices = Uncorrected(session), list(gaps_in(session))
        try:
            source = picture_source(session, footage)
        except MISTAKES as error:
            if footage:
                raise
            source = None  # the tracks can be reviewed all the same
            self._notices.append(str(error))
        self._reel = Reel(source, len(session.times)) if source else None
        self._lock, self._finished = threading.Lock(), threading.Event()
        self._shoal = Shoal(self._base, ())

    def attend(self, headless: bool) -> None:
        """Serve the page until its user is done."""
        calls = self.describe, self.ledger, self.frame, self.stretch, self.correct, self.finish
        serve(open_door(headless), "review", calls)
        print("Each correction is saved at once. To finish, press Done there, or Ctrl-C here.", flush=True)
        while not self._finished.wait(0.2):  # Windows can't interrupt an endless wait
            pass

    def describe(self) -> dict[str, Any]:
        session = self._session
        return describe_tank(session.manifest.calibration, session.manifest.fish) | {
            "folder": str(session.folder),
            "tracks": session.layer,
            "imported": session.manifest.kind == "import",
            "fps": session.manifest.fps,
            "frames": len(session.times),
            "duration_s": session.duration_s,
            "periods": [(period.label, period.start_s, period.end_s) for period in self._base.periods],
            "events": [event for event in session.messages(Event) if event.kind in ("note", "warning")],
            "filmed": self._reel is not None,
            "notice": " ".join(self._notices) or None,
        }

    def ledger(self) -> dict[str, Any]:
        """The corrections in force, and the doubtful encounters, worst first. Settled ones stay listed."""
        shoal, before = self._current(), self._base.encounters
        flagged = [k for k, encounter in enumerate(before) if encounter.doubt >= FLAGGED_DOUBT]
        flagged.sort(key=lambda k: -before[k].doubt)
        settled = sum(not shoal.encounters[k].doubt for k in flagged)
        return {
            "corrections": shoal.corrections,
            "encounters": [shoal.encounters[k] for k in flagged[: LISTED_ENCOUNTERS + settled]],
            "unsettled": len(flagged) - settled,
        }

    def frame(self, frame: FrameNumber) -> dict[str, Any]:
        self._require_frame(frame)
        shoal, image = self._current(), self._reel.picture(frame) if self._reel else None
        trail = slice(max(frame - round(TRAIL_S * self._session.manifest.fps), 0), frame + 1)
        return {
            "frame": frame,
            "time_s": self._base.times[frame],
            "picture": None if image is None else as_jpeg(image),
            "trail": shoal.per_fish["positions_px"][trail].round(1),
            "network": shoal.network_at(frame),
        }

    def stretch(self, frame: FrameNumber) -> dict[str, Any]:
        """The indices and the speed states around a frame."""
        self._require_frame(frame)
        shoal, times = self._current(), self._base.times
        span = times[frame] + np.array([-CHART_S, CHART_S])
        stretch = {"centre_s": times[frame], "points": shoal.indices(*span)}
        if isinstance(decoded := shoal.speed_states, str):
            return stretch | {"states": [], "why_no_states": decoded}
        near = slice(*np.searchsorted(decoded[0], span))
        return stretch | {"states": list(zip(decoded[0][near], decoded[1][near], strict=True))}

    def correct(self, action: Correction | Undo) -> dict[str, Any]:
        require_fish(action, self._session.manifest.fish)
        if isinstance(action, Undo):
            if not self._current().corrections:
                raise UserError("There is nothing to undo.")
        else:
            self._require_frame(action.frame)
        if isinstance(action, Move) and action.frame not in self._base.frames:
            raise UserError(f"Frame {action.frame} was dropped, so it holds no point to move.")
        append(self._session.folder, action, "repaired" if self._session.layer == "repaired" else "live")
        return self.ledger()

    def finish(self) -> None:
        threading.Timer(0.3, self._finished.set).start()  # once the page has its answer

    def _current(self) -> Shoal:
        """The log is read each time, since another review or an editor may have changed it."""
        with self._lock:
            corrections = read_log(self._session.folder, self._session.manifest.fish).corrections
            if corrections != self._shoal.corrections:
                self._shoal = Shoal(self._base, corrections)
            return self._shoal

    def _require_frame(self, frame: int) -> None:
        if frame >= len(self._base.times):
            raise UserError(f"There is no frame {frame}. The last is {len(self._base.times) - 1}.")
