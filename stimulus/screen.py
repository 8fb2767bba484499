"""The projector's window, and the pace of its flips."""

import os
import sys
import time

import cv2
import numpy as np
import pygame

FALLBACK_HZ = 60.0


def has_display() -> bool:
    return sys.platform != "linux" or bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))


class Screen:
    def __init__(self, size: tuple[int, int], headless: bool) -> None:
        os.environ.update(SDL_VIDEO_MINIMIZE_ON_FOCUS_LOSS="0", SDL_WINDOWS_DPI_AWARENESS="permonitorv2")
        os.environ["SDL_NO_SIGNAL_HANDLERS"] = "1"
        if not headless and has_display():
            pygame.display.init()
        # With no display to reach, SDL falls back to "offscreen", whose emulated flips take 10 ms.
        if not pygame.display.get_init() or pygame.display.get_driver() == "offscreen":
            pygame.display.quit()
            os.environ["SDL_VIDEODRIVER"] = "dummy"
            pygame.display.init()
        pygame.display.set_caption("shoalrig projector")
        self.surface = pygame.display.set_mode(size)
        self.period_s = 1 / FALLBACK_HZ
        self._due = time.perf_counter()

    def wait_for_turn(self) -> float:
        """Sleep until it is time to draw. Returns the `perf_counter` time at which the picture will show."""
        self._due += self.period_s
        now = time.perf_counter()
        if self._due < now - self.period_s:
            self._due = now
        time.sleep(max(self._due - now, 0))
        return time.perf_counter()

    def flip(self) -> int:
        pygame.display.flip()
        return time.perf_counter_ns()

    def was_closed(self) -> bool:
        return any(event.type == pygame.QUIT for event in pygame.event.get())


def grey_pixels(surface: pygame.Surface) -> np.ndarray:
    width, height = surface.get_size()
    rows = np.frombuffer(surface.get_buffer(), np.uint8).reshape(height, -1, 4)  # type: ignore[call-overload]
    return cv2.cvtColor(rows[:, :width], cv2.COLOR_BGRA2GRAY)
