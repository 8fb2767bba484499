"""Notices when the picture shows another number of fish than was given."""

from collections import Counter

from tracker.tracker import Sighting


class Census:
    def __init__(self, fish: int) -> None:
        self._fish = fish
        self._frames_by_count: Counter[int] = Counter()

    def count(self, sighting: Sighting) -> None:
        self._frames_by_count[sighting.swimmers] += 1

    def complaint(self) -> str | None:
        """What to tell the user, if anything."""
        frames = self._frames_by_count.total()
        more = sum(n for count, n in self._frames_by_count.items() if count > self._fish)
        fewer = sum(n for count, n in self._frames_by_count.items() if count < self._fish)
        if more > 0.3 * frames:
            seen = f"More than {self._fish} fish were in view in {more / frames:.0%} of the frames"
            return f"{seen}, so identities will pass from fish to fish. Check the number of fish."
        if frames and self._frames_by_count[0] == frames:
            return "No fish was seen in any frame. Check the light, the arena and the length of a fish."
        if fewer > 0.9 * frames:
            usual = self._frames_by_count.most_common(1)[0][0]
            return f"Usually {usual} fish were in view, not {self._fish}. Check the number of fish."
        return None
