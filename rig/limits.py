"""The largest inputs that shoalrig accepts, as docs/limits.md lists them, and the checks of them."""

from pathlib import Path

from rig.errors import UserError
from tracker import LONGEST_SIDE_PX as LONGEST_SIDE_PX

MOST_FISH = 200
FPS_RANGE = (1.0, 1000.0)
BODY_LENGTH_RANGE_PX = (10.0, 500.0)
FARTHEST = 1e7  # a coordinate in any unit; beyond it a value is a marker or a mistake, not a place
MOST_POSITIONS = 100_000_000  # frames × fish
MOST_WEIGHTS = 5_000_000_000  # frames × fish × fish

SETTINGS_MB = 1  # an experiment, a calibration or a policy
LIST_MB = 10  # conditions, subjects, completed trials or corrections
TRACKS_MB = 4000
MOST_NUMBERS = 500_000_000  # in a file of tracks, once it is unpacked
MOST_COLUMNS = 20_000
LONGEST_LINE = 1_000_000  # characters
MOST_CHESSBOARDS = 200  # photos
MOST_CONDITIONS = 10_000  # rows of a conditions file


def require_room(source: Path | str, frames: float, fish: int) -> None:
    """That a session can hold so many frames of so many fish."""
    if fish > MOST_FISH:
        raise UserError(f"{source} has {fish:,} identities, and the limit is {MOST_FISH} fish.")
    most = min(MOST_POSITIONS // max(fish, 1), MOST_WEIGHTS // max(fish, 1) ** 2)
    if frames > most:
        raise UserError(f"{source} spans {frames:,.0f} frames. The limit is {most:,} with {fish} fish.")


def require_numbers(file: Path, numbers: float) -> None:
    if numbers > MOST_NUMBERS:
        raise UserError(f"{file} unpacks to {numbers:,.0f} numbers, and the limit is {MOST_NUMBERS:,}.")


def require_small(file: Path, megabytes: int) -> None:
    """Raises OSError for a file that isn't there, as reading it would."""
    if file.stat().st_size > megabytes * 1e6:
        raise UserError(f"{file} is too large: the limit for such a file is {megabytes:,} MB.")
