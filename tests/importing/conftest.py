from itertools import count

import pytest

from rig.importing.columns import parse_columns
from rig.importing.recording import Reading, import_trial


@pytest.fixture
def imported(tmp_path):
    """Imports files, or the text of a table, into a new session."""
    numbers = count()

    def run(*sources, fps=None, px_per_cm=None, columns=None, keep_estimated=False, conditions=None):
        number, files = next(numbers), list(sources)
        if isinstance(sources[0], str):
            files = [tmp_path / f"table{number}.csv"]
            files[0].write_text(sources[0], "utf-8", newline="")
        if conditions:
            (tmp_path / "conditions.csv").write_text(conditions, "utf-8")
        reading = Reading(fps, px_per_cm, columns and parse_columns(columns), keep_estimated)
        file = tmp_path / "conditions.csv" if conditions else None
        return import_trial(files, tmp_path / f"session{number}", reading, conditions=file)

    return run
