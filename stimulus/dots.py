"""The pattern of dots: how they look, and where they lie."""

from typing import Annotated

import msgspec
import numpy as np

from stimulus.fields import Field

Level = Annotated[int, msgspec.Meta(ge=0, le=255)]
Colour = tuple[Level, Level, Level]
Length = Annotated[float, msgspec.Meta(gt=0, le=1000)]


class Dots(msgspec.Struct, frozen=True, kw_only=True):
    """The defaults follow the rig of Kawashima, Malinda and Takizawa."""

    diameter_cm: Annotated[float, msgspec.Meta(ge=0.05, le=20)] = 1.0
    count: Annotated[int, msgspec.Meta(ge=1, le=2000)] = 45
    rings_cm: Annotated[tuple[Length, ...], msgspec.Meta(min_length=1)] = (11.0, 15.0, 19.0)
    colour: Colour = (110, 110, 110)
    background: Colour = (235, 235, 235)

    def layout(self) -> np.ndarray:
        """The dots about their centre before any turning, as x + iy. The rings share them equally."""
        rings = np.array_split(np.arange(self.count), len(self.rings_cm))
        return np.concatenate(
            [
                radius * np.exp(2j * np.pi * (np.arange(len(dots)) + ring / 2) / len(dots))
                for ring, (radius, dots) in enumerate(zip(self.rings_cm, rings, strict=True))
            ]
        )


def place_dots(layout: np.ndarray, field: Field) -> np.ndarray:
    """The dots' centres (dots, 2) in the tank."""
    turned = layout * np.exp(1j * np.radians(field.angle_deg))  # clockwise, as y points down
    return field.centre + np.column_stack([turned.real, turned.imag])
