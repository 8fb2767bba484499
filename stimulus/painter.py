"""Draws a field in projector pixels."""

import numpy as np
import pygame

from calibration import Calibration
from stimulus.dots import Dots, place_dots
from stimulus.fields import Field


class Painter:
    def __init__(self, dots: Dots, calibration: Calibration) -> None:
        self._dots, self._calibration = dots, calibration
        self._layout = dots.layout()
        self._radius = dots.diameter_cm / 2
        # A blank picture is as bright as one with dots, so that a change of condition startles nobody.
        covered = min(dots.count * np.pi * self._radius**2 / calibration.arena.area, 1.0)
        self._neutral = pygame.Color(dots.background).lerp(dots.colour, covered)

    def paint(self, surface: pygame.Surface, field: Field | None) -> None:
        """With no field, the picture is neutral."""
        if field and field.visible:
            surface.fill(self._dots.background)
            self._paint_dots(surface, place_dots(self._layout, field))
        else:
            surface.fill(self._neutral)

    def _paint_dots(self, surface: pygame.Surface, centres: np.ndarray) -> None:
        """Dots that are round in the tank, with each pixel shaded by how much of it they cover."""
        rims = centres + self._radius * np.array([[[0, 0]], [[1, 0]], [[0, 1]]])
        centre, right, down = self._calibration.tank_to_projector(rims)
        axes = np.stack([right - centre, down - centre], axis=2)  # pixels per dot radius, at each dot
        reach = int(np.linalg.norm(axes, axis=2).max()) + 2
        corners = np.round(centre).astype(int) - reach
        side = 2 * reach + 1

        x, y = (corners - centre).T[:, :, None, None].astype(np.float32) + np.arange(side, dtype=np.float32)
        y = y.transpose(0, 2, 1)
        (a, b), (c, d) = np.linalg.inv(axes).astype(np.float32).transpose(1, 2, 0)[..., None, None]
        outward = np.sqrt(np.square(a * x + b * y) + np.square(c * x + d * y))
        cover = np.clip((1 - outward) / np.sqrt(np.abs(a * d - b * c)) + 0.5, 0, 1)

        sheet = pygame.Surface((side, side * len(centres)), pygame.SRCALPHA)
        sheet.fill(self._dots.colour)
        pygame.surfarray.pixels_alpha(sheet)[:] = (cover * 255 + 0.5).reshape(-1, side).T
        surface.blits(
            [(sheet, at, (0, k * side, side, side)) for k, at in enumerate(corners.tolist())], False
        )
