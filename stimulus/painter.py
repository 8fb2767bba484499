"""Draws a field in projector pixels."""

import numpy as np
import pygame

from calibration import Calibration
from stimulus.dots import Dots, place_dots, place_patch_dots
from stimulus.fields import Field, Patch, Rotation


class Painter:
    """Every picture has the mean brightness of the rotating dots, so that no change startles the fish."""

    def __init__(self, dots: Dots, calibration: Calibration) -> None:
        self._dots, self._calibration, arena = dots, calibration, calibration.arena
        self._arrangement, self._radius = dots.arrange(), dots.diameter_cm / 2
        self._dot_share = np.pi * self._radius**2 / arena.area
        turning = [
            place_dots(self._arrangement, Rotation(arena.centre, True, 0, a, True)) for a in range(0, 90, 7)
        ]
        covered = min(arena.contains(np.array(turning)).sum(axis=1).mean() * self._dot_share, 1.0)
        self._neutral = np.multiply(dots.background, 1 - covered) + np.multiply(dots.colour, covered)
        self._rotation_share = covered

    def paint(self, surface: pygame.Surface, field: Field | None) -> None:
        """With no field, the picture is neutral."""
        centres, strength, covered = np.empty((0, 2)), np.empty(0), 0.0
        if isinstance(field, Rotation) and field.visible:
            centres = place_dots(self._arrangement, field)
            strength, covered = np.full(len(centres), field.contrast), self._rotation_share * field.contrast
        elif isinstance(field, Patch) and field.visible:
            centres, strength = place_patch_dots(field, self._dots.diameter_cm)
            strength = strength * field.contrast
            covered = strength[self._calibration.arena.contains(centres)].sum() * self._dot_share
        background = (self._neutral - np.multiply(self._dots.colour, covered)) / max(1 - covered, 0.01)
        surface.fill(background.clip(0, 255).round().astype(int).tolist())
        if len(centres):
            self._paint_dots(surface, centres, strength)

    def _paint_dots(self, surface: pygame.Surface, centres: np.ndarray, strength: np.ndarray) -> None:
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

        cover *= strength[:, None, None]
        sheet = pygame.Surface((side, side * len(centres)), pygame.SRCALPHA)
        sheet.fill(self._dots.colour)
        pygame.surfarray.pixels_alpha(sheet)[:] = (cover * 255 + 0.5).reshape(-1, side).T
        surface.blits(
            [(sheet, at, (0, k * side, side, side)) for k, at in enumerate(corners.tolist())], False
        )


def paint_photodiode(surface: pygame.Surface, side: int, step: int) -> None:
    """A square in the top-left corner that changes between black and white with each step."""
    surface.fill("white" if step % 2 else "black", (0, 0, side, side))
