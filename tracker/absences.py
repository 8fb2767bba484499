"""Tells the operator when fish go out of sight, and when they are back."""

import numpy as np

ONE_GONE_S = 10.0
ALL_GONE_S = 2.0
BACK_S = 0.5  # in sight, so that a glimpse doesn't end an absence
MOST_WARNINGS = 20  # of each kind in a trial, so that flicker can't flood the session


class Absences:
    def __init__(self, fish: int) -> None:
        self._each, self._all = _Alarms(fish, ONE_GONE_S), _Alarms(1, ALL_GONE_S)

    def step(self, time_s: float, seen: np.ndarray) -> list[str]:
        """What there is to say after a frame in which the fish `seen` (fish,) were in sight."""
        news = []
        gone, back = self._all.step(time_s, np.array([seen.any()]))
        if gone:
            news.append(
                f"No fish has been seen for {gone[0]:.0f} s. Check the light and the view of the tank."
            )
            news += self._all.last_word("an empty view")
        if back:
            news.append(f"Fish are in sight again after {back[0]:.0f} s.")
        # While none is in sight, or they are still being found again, there is no news of single fish.
        gone, back = self._each.step(time_s, seen, quiet=self._all.raised[0])
        if gone:
            news.append(f"{_names(gone, 'has', 'have')} not been seen for {min(gone.values()):.0f} s.")
            news += self._each.last_word("missing fish")
        if back:
            news.append(f"{_names(back, 'is', 'are')} in sight again after {min(back.values()):.0f} s.")
        return news


class _Alarms:
    def __init__(self, count: int, patience_s: float) -> None:
        self.raised = np.zeros(count, bool)
        self._patience_s, self._left = patience_s, MOST_WARNINGS
        self._time_s: float | None = None
        self._unseen_s, self._absent_s, self._back_s = np.zeros((3, count))

    def step(
        self, time_s: float, seen: np.ndarray, quiet: bool = False
    ) -> tuple[dict[int, float], dict[int, float]]:
        """The alarms that are raised now, and those that end now, each with the length of its absence."""
        elapsed_s, self._time_s = 0.0 if self._time_s is None else time_s - self._time_s, time_s
        self._unseen_s = (self._unseen_s + elapsed_s) * ~seen
        if not self.raised.any() and self._unseen_s.max() < self._patience_s:
            return {}, {}
        self._absent_s = np.where(self.raised, self._absent_s + elapsed_s * ~seen, self._unseen_s)
        self._back_s = (self._back_s + elapsed_s * seen) * (self.raised & (self._unseen_s < BACK_S))
        gone = ~self.raised & (self._unseen_s >= self._patience_s) & (self._left > 0 and not quiet)
        back = self._back_s >= BACK_S
        self.raised ^= gone | back
        self._left -= bool(gone.any())
        return self._lengths(gone), self._lengths(back)

    def last_word(self, subject: str) -> list[str]:
        return (
            [] if self._left else [f"There will be no more warnings of {subject}. The tracks show every gap."]
        )

    def _lengths(self, which: np.ndarray) -> dict[int, float]:
        return {int(k): float(self._absent_s[k]) for k in np.flatnonzero(which)}


def _names(fish: dict[int, float], singular: str, plural: str) -> str:
    return f"Fish {', '.join(str(k + 1) for k in fish)} {singular if len(fish) == 1 else plural}"
