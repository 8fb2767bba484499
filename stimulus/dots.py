"""The pattern of dots: how they look, and where they lie."""

from typing import Annotated, Literal

import msgspec
import numpy as np

from stimulus.fields import Patch, Rotation

Level = Annotated[int, msgspec.Meta(ge=0, le=255)]
Colour = tuple[Level, Level, Level]
Length = Annotated[float, msgspec.Meta(gt=0, le=1000)]

PATCH_SPACING = 2.6  # dot diameters between neighbours in a patch


class Dots(msgspec.Struct, frozen=True, kw_only=True):
    """The defaults follow the rig of Kawashima, Malinda and Takizawa."""

    diameter_cm: Annotated[float, msgspec.Meta(ge=0.1, le=20)] = 1.0
    count: Annotated[int, msgspec.Meta(ge=1, le=2000)] = 45
    layout: Literal["rings", "random"] = "rings"  # random fills the band from the inner ring to the outer
    rings_cm: Annotated[tuple[Length, ...], msgspec.Meta(min_length=1)] = (11.0, 15.0, 19.0)
    colour: Colour = (110, 110, 110)
    background: Colour = (235, 235, 235)
    seed: Annotated[int, msgspec.Meta(ge=0)] = 0

    def __post_init__(self) -> None:
        if self.layout == "random" and min(self.rings_cm) == max(self.rings_cm):
            raise ValueError("a random layout needs an inner and an outer radius in rings_cm")

    def arrange(self) -> np.ndarray:
        """The rotating dots about their centre before any turning, as x + iy."""
        return self._on_rings() if self.layout == "rings" else self._scattered()

    def _on_rings(self) -> np.ndarray:
        rings = np.array_split(np.arange(self.count), len(self.rings_cm))
        return np.concatenate(
            [
                radius * np.exp(2j * np.pi * (np.arange(len(dots)) + ring / 2) / len(dots))
                for ring, (radius, dots) in enumerate(zip(self.rings_cm, rings, strict=True))
            ]
        )

    def _scattered(self) -> np.ndarray:
        """Each dot is the roomiest of a few random places, so that dots neither line up nor clump."""
        rng, shape = np.random.default_rng(self.seed), (self.count, 8)
        radii = np.sqrt(rng.uniform(min(self.rings_cm) ** 2, max(self.rings_cm) ** 2, shape))
        places = radii * np.exp(2j * np.pi * rng.random(shape))
        dots = places[:, 0].copy()
        for k in range(1, self.count):
            dots[k] = places[k, np.abs(places[k, :, None] - dots[:k]).min(axis=1).argmax()]
        return dots


def place_dots(arrangement: np.ndarray, field: Rotation) -> np.ndarray:
    """The dots' centres (dots, 2) in the tank."""
    turned = arrangement * np.exp(1j * np.radians(field.angle_deg))  # clockwise, as y points down
    return field.centre + np.column_stack([turned.real, turned.imag])


def place_patch_dots(patch: Patch, diameter: float) -> tuple[np.ndarray, np.ndarray]:
    """The centres of the dots in the window, and their strength, which fades to nothing at its rim."""
    lattice = PATCH_SPACING * diameter * np.array([[1, 0], [0.5, 0.75**0.5]])
    nearest = np.round(np.subtract(patch.centre, patch.shift) @ np.linalg.inv(lattice))
    reach = int(patch.radius / lattice[1, 1]) + 2
    cells = np.mgrid[-reach : reach + 1, -reach : reach + 1].reshape(2, -1).T
    centres = patch.shift + (nearest + cells) @ lattice
    strength = np.minimum((patch.radius - np.hypot(*(centres - patch.centre).T)) / diameter, 1)
    return centres[strength > 0], strength[strength > 0]
