"""Numbers and lists as a sentence or a table shows them."""

import math
from collections.abc import Iterable

NOTHING = "–"
MOST_NAMED = 6


def number(value: float | None, sign: str = "") -> str:
    """Three digits, or three decimals of a small number."""
    if value is None or math.isnan(value):
        return NOTHING
    decimals = 3 if abs(value) < 1 else 2 if abs(value) < 10 else 1 if abs(value) < 100 else 0
    return f"{value:{sign}z,.{decimals}f}".replace("-", "−")


def interval(low: float | None, high: float | None) -> str:
    return NOTHING if low is None else f"{number(low)} to {number(high)}"


def percent(share: float | None) -> str:
    """Rounding never turns nearly all into all."""
    if share is None:
        return NOTHING
    return f"{min(share, 0.999) if share < 1 else 1:.1%}"


def p_value(p: float | None) -> str:
    return NOTHING if p is None or math.isnan(p) else "<\u00a00.001" if p < 0.001 else f"{p:.3f}"


def p_clause(p: float) -> str:
    return (f"p {p_value(p)}" if p < 0.001 else f"p = {p_value(p)}").replace(" ", "\u00a0")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def listed(names: Iterable[str]) -> str:
    *others, last = names = list(names)
    if len(names) > MOST_NAMED:
        others, last = names[: MOST_NAMED - 1], f"{len(names) - MOST_NAMED + 1} more"
    return f"{', '.join(others)} and {last}" if others else last


def duration(seconds: float) -> str:
    return f"{seconds:.0f} seconds" if seconds < 120 else f"{seconds / 60:,.0f} minutes"
