"""What every benchmark shares: where the real data lies, and how a result is printed."""

from collections.abc import Iterable
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


def show(title: str, rows: Iterable[tuple[str, str, str]]) -> None:
    """Print rows of (what, measured, target) as a Markdown table."""
    table = Table("What", "Measured", "Target", title=title, title_justify="left", box=box.MARKDOWN)
    for row in rows:
        table.add_row(*map(Text, row))
    Console(width=160).print(table)
