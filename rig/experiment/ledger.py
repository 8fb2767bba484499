"""The list of an experiment's completed trials, which carries its Latin square on from day to day."""

from datetime import date
from pathlib import Path

import msgspec
from msgspec.structs import replace

from rig.errors import UserError
from rig.experiment.model import Experiment, VirtualCamera
from rig.json_lines import append_line, read_lines


class Entry(msgspec.Struct):
    session: str
    rehearsal: bool  # no real fish saw it; rehearsals have a square of their own
    order: list[str]


class Ledger:
    """One line of JSON a trial, beside the experiment file. Deleting a line takes that trial back."""

    def __init__(self, experiment_file: Path, rehearsal: bool) -> None:
        self._file, self._rehearsal = experiment_file.with_suffix(".trials.jsonl"), rehearsal

    def next_trial(self, experiment: Experiment) -> Experiment:
        """The experiment with this trial's row of the square, its seeds, its day and its number."""
        protocol, subjects, camera = experiment.protocol, experiment.subjects, experiment.camera
        assert protocol
        earlier, labels = self._entries(), {condition.label for condition in protocol.conditions}
        blocks = sum(len(entry.order) // len(labels) for entry in earlier if set(entry.order) == labels)
        return replace(
            experiment,
            protocol=replace(
                protocol, first_row=protocol.first_row + blocks, seed=protocol.seed + len(earlier)
            ),
            subjects=replace(
                subjects, day=subjects.day or str(date.today()), trial=subjects.trial or str(len(earlier) + 1)
            ),
            camera=replace(camera, seed=camera.seed + len(earlier))
            if isinstance(camera, VirtualCamera)
            else camera,
        )

    def add(self, trial: Experiment, folder: Path) -> None:
        assert trial.protocol
        entry = Entry(str(folder.resolve()), self._rehearsal, [c.label for c in trial.protocol.sequence()])
        try:
            append_line(self._file, entry)
        except OSError as error:
            raise UserError(
                f"The trial is safe in {folder}, but can't be added to {self._file}: {error.strerror}. The "
                "next one would repeat its order."
            ) from None

    def _entries(self) -> list[Entry]:
        try:
            self._file.touch()  # if it can't be written, better to learn that before the trial
        except OSError as error:
            raise UserError(f"The list of completed trials, {self._file}, can't be used: {error}.") from None
        return [entry for entry in read_lines(self._file, Entry) if entry.rehearsal == self._rehearsal]
