"""The projector's window, and the pace of its flips."""

import os
import sys
import time
from typing import NamedTuple

import cv2
import numpy as np
import pygame

from stimulus import ScreenError

DEFAULT_HZ = 60


class Display(NamedTuple):
    size: tuple[int, int]
    refresh_hz: int


def list_displays(headless: bool = False) -> list[Display]:
    """The attached displays, by number. This also starts SDL, on a dummy screen if there is no other."""
    os.environ.update(
        SDL_VIDEO_MINIMIZE_ON_FOCUS_LOSS="0",
        SDL_WINDOWS_DPI_AWARENESS="permonitorv2",  # or Windows would stretch the picture
        SDL_NO_SIGNAL_HANDLERS="1",
    )
    desktop = sys.platform != "linux" or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    if desktop and not headless:
        pygame.display.init()
        # With no desktop to reach, SDL falls back to "offscreen", whose emulated flips take 10 ms.
        if pygame.display.get_driver() not in ("offscreen", "dummy"):
            displays = zip(
                pygame.display.get_desktop_sizes(), pygame.display.get_desktop_refresh_rates(), strict=True
            )
            return [Display(size, hz or DEFAULT_HZ) for size, hz in displays]
        pygame.display.quit()
    os.environ["SDL_VIDEODRIVER"] = "dummy"
    pygame.display.init()
    return []


def find_display(number: int) -> Display:
    displays = list_displays()
    if number >= len(displays):
        raise ScreenError(
            f"There is no display {number}. `shoalrig devices` lists the {len(displays)} attached."
        )
    return displays[number]


class Screen:
    """Fullscreen on `display`, or else a window. With `headless`, a picture that only we can see."""

    def __init__(self, size: tuple[int, int], display: int | None, headless: bool) -> None:
        self.period_s, self.vsync = 1 / DEFAULT_HZ, False
        self._display = None if headless else display
        if self._display is None:
            list_displays(headless)
            self.surface = pygame.display.set_mode(size)
        else:
            self._go_fullscreen(pygame.Surface(size), self._display)
        pygame.display.set_caption("shoalrig projector")
        self._flipped_at = self._due = time.perf_counter()

    def wait_for_turn(self) -> float:
        """Sleep until it is time to draw. Returns the `perf_counter` time at which the picture will show."""
        now = time.perf_counter()
        if self.vsync:  # drawing late lets the picture know of newer tracks
            time.sleep(max(self._flipped_at + 0.4 * self.period_s - now, 0))
            return self._flipped_at + self.period_s * (1 + (now - self._flipped_at) // self.period_s)
        self._due = self._due + self.period_s if self._due > now - 2 * self.period_s else now
        time.sleep(max(self._due - now, 0))
        return time.perf_counter()

    def flip(self) -> int:
        pygame.display.flip()
        flip_ns = time.perf_counter_ns()
        self._flipped_at = flip_ns / 1e9
        return flip_ns

    def was_closed(self) -> bool:
        return any(event.type == pygame.QUIT for event in pygame.event.get())

    @property
    def hidden(self) -> bool:
        """Whether the projector's window has been minimised, or moved to a display of another size."""
        if self._display is None:
            return False
        return not pygame.display.get_active() or pygame.display.get_window_size() != self._window_size

    def restore(self) -> None:
        """Show the same picture in a new window, which works under any window manager."""
        assert self._display is not None
        picture = self.surface.copy()
        pygame.display.quit()
        self._go_fullscreen(picture, self._display)
        if self.hidden:
            raise ScreenError("The projector's window was minimised, and can't be brought back.")

    def _go_fullscreen(self, picture: pygame.Surface, number: int) -> None:
        size, display = picture.get_size(), find_display(number)
        if display.size != size:
            raise ScreenError(
                "The calibration was made for a projector of {}×{} pixels, but display {} has {}×{}. "
                "Set that resolution again, or calibrate anew.".format(*size, number, *display.size)
            )
        # Not pygame.SCALED, which may resize the picture and so void the calibration.
        try:
            self.surface = pygame.display.set_mode(size, pygame.FULLSCREEN, display=number, vsync=1)
        except pygame.error:
            self.surface = pygame.display.set_mode(size, pygame.FULLSCREEN, display=number)
        pygame.mouse.set_visible(False)
        self.surface.blit(picture, (0, 0))
        # pygame's is_vsync() can be true while flips run free, so see whether they keep the display's pace.
        self.period_s = 1 / display.refresh_hz
        interval_s = float(np.median(np.diff([self.flip() for _ in range(15)]))) / 1e9
        self.vsync = abs(interval_s / self.period_s - 1) < 0.05
        pygame.event.pump()
        self._window_size = pygame.display.get_window_size()


def grey_pixels(surface: pygame.Surface) -> np.ndarray:
    width, height = surface.get_size()
    rows = np.frombuffer(surface.get_buffer(), np.uint8).reshape(height, -1, 4)  # type: ignore[call-overload]
    return cv2.cvtColor(rows[:, :width], cv2.COLOR_BGRA2GRAY)
