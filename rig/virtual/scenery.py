"""What the virtual camera sees when the projector is white and the tank is empty."""

import cv2
import numpy as np

from calibration import Arena


def draw_scenery(
    tank_points: np.ndarray, arena: Arena, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The room's own light, and the share of the projector's light that each pixel returns, both 8-bit.

    `tank_points` (height, width, 2) is where each camera pixel looks.
    """
    height, width = shape = tank_points.shape[:2]
    outward = np.abs(tank_points - arena.centre) - np.divide(arena.size, 2)
    beyond_wall = np.maximum(outward[..., 0], outward[..., 1]).astype(np.float32)
    floor = np.clip(-beyond_wall / 0.08, 0, 1)

    bench = np.full(shape, 60, np.uint8)
    for _ in range(70):  # tape, cables and boxes
        start, shade = rng.integers(0, (width, height)), int(rng.choice([15, 35, 120, 215]))
        end = start + rng.integers(-130, 130, 2)
        if rng.random() < 0.5:
            cv2.rectangle(bench, start.tolist(), end.tolist(), shade, cv2.FILLED)
        else:
            cv2.line(bench, start.tolist(), end.tolist(), shade, int(rng.integers(2, 9)), cv2.LINE_AA)
    wall = np.clip((0.7 - beyond_wall) / 0.08, 0, 1)
    outside = bench * (1 - wall) + wall * (135 + 35 * np.cos(beyond_wall * 12))
    room = 32 * floor + outside * (1 - floor)

    off_centre = np.square((tank_points - arena.centre) / arena.size)
    vignette = 1 - 0.22 * (off_centre[..., 0] + off_centre[..., 1]) / 0.5
    stains = 1 + 0.012 * cv2.resize(
        rng.standard_normal((14, 14)), (width, height), interpolation=cv2.INTER_CUBIC
    )
    returned = (185 * floor * vignette * stains).astype(np.uint8)
    for speck in rng.integers(60, (width - 60, height - 60), (14, 2)):
        cv2.circle(returned, speck.tolist(), int(rng.integers(1, 3)), 115, cv2.FILLED, cv2.LINE_AA)
    return cv2.GaussianBlur(room.astype(np.uint8), (0, 0), 0.9), cv2.GaussianBlur(returned, (0, 0), 0.9)
