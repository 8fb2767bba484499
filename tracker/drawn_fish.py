"""A fish seen from above, as training tiles and the virtual tank draw it."""

from typing import NamedTuple

import numba
import numpy as np

JOINTS = 11
ALONG = np.linspace(0.0, 1.0, JOINTS)  # 0 at the snout, 1 at the tip of the tail
CENTRE = 4  # the joint that we report as a fish's position; a tapered body's centroid lies about here
KEYPOINTS = [0, CENTRE, JOINTS - 1]  # head, centre, tail


class Look(NamedTuple):
    """What tells one fish from another. Each array has one value for each joint."""

    half_width: np.ndarray  # in body lengths
    opacity: np.ndarray
    shade: np.ndarray  # contrast against the floor, relative to the fish's own typical contrast
    stripe: float  # extra contrast along the back; negative for a back that resembles the floor
    eyes: float  # extra contrast of the eyes


def random_look(rng: np.random.Generator) -> Look:
    """A body somewhere between a slim danio and a stout guppy."""
    widest_at, stalk = rng.uniform(0.1, 0.35), rng.uniform(0.12, 0.4)
    outline = np.interp(
        ALONG,
        [0.0, widest_at, widest_at + 0.2, 0.8, 1.0],
        [rng.uniform(0.45, 0.95), 1.0, rng.uniform(0.65, 1.0), stalk, stalk * rng.uniform(0.4, 1.6)],
    )
    opacity = np.interp(ALONG, [0.0, 0.55, 0.8, 1.0], [1.0, 1.0, rng.uniform(0.5, 1), rng.uniform(0.1, 0.8)])
    patches = rng.normal(1.0, rng.choice([0.05, 0.12, 0.3]), 5).clip(0.35, 1.7)
    return Look(
        half_width=outline * rng.uniform(0.045, 0.105),
        opacity=opacity,
        shade=np.interp(ALONG, np.linspace(0, 1, 5), patches),
        stripe=rng.uniform(-0.5, 0.6),
        eyes=rng.uniform(0.0, 1.0) * (rng.random() < 0.5),
    )


def kindred_looks(fish: int, rng: np.random.Generator) -> list[Look]:
    """Fish of one species, which differ by a few percent in girth and in shade."""
    species = random_look(rng)
    return [
        species._replace(half_width=species.half_width * girth, shade=species.shade * shade)
        for girth, shade in rng.normal(1, 0.05, (fish, 2))
    ]


@numba.njit(cache=True)
def spine(x: float, y: float, heading: float, length: float, bend: float, wave: float) -> np.ndarray:
    """The joints (JOINTS, 2) of a fish centred on (x, y).

    `bend` is the angle from head to tail, taken up mostly behind the stiff head; `wave` adds an S.
    """
    joints = np.zeros((JOINTS, 2))
    for k in range(1, JOINTS):
        along = (k - 0.5) / (JOINTS - 1)
        angle = heading - bend * along**1.6 + wave * along * np.sin(2 * np.pi * along)
        joints[k, 0] = joints[k - 1, 0] - np.cos(angle) * length / (JOINTS - 1)
        joints[k, 1] = joints[k - 1, 1] - np.sin(angle) * length / (JOINTS - 1)
    return joints + (np.array([x, y]) - joints[CENTRE])


@numba.njit(cache=True, fastmath=True)
def paint_fish(
    image: np.ndarray, joints: np.ndarray, look: Look, floor: float, contrast: float, softness: float
) -> None:
    """Paint a fish of brightness `floor + contrast`, with edges `softness` pixels wide."""
    steps = joints[1:] - joints[:-1]
    step_length = np.hypot(steps[0, 0], steps[0, 1])
    length = step_length * (JOINTS - 1)
    reach = look.half_width.max() * length + softness
    x0, x1 = int(joints[:, 0].min() - reach), int(joints[:, 0].max() + reach) + 2
    y0, y1 = int(joints[:, 1].min() - reach), int(joints[:, 1].max() + reach) + 2
    for y in range(max(y0, 0), min(y1, image.shape[0])):
        for x in range(max(x0, 0), min(x1, image.shape[1])):
            nearest, k, part = np.inf, 0, 0.0
            for segment in range(JOINTS - 1):
                dx, dy = x - joints[segment, 0], y - joints[segment, 1]
                u = (dx * steps[segment, 0] + dy * steps[segment, 1]) / step_length**2
                # The first segment starts late, so that the round snout ends at the head keypoint.
                u = min(max(u, 0.4 if segment == 0 else 0.0), 1.0)
                squared = (dx - u * steps[segment, 0]) ** 2 + (dy - u * steps[segment, 1]) ** 2
                if squared < nearest:
                    nearest, k, part = squared, segment, u
            half_width = length * (look.half_width[k] * (1 - part) + look.half_width[k + 1] * part)
            cover = min((half_width - np.sqrt(nearest)) / softness + 0.5, 1.0)
            if cover <= 0:
                continue
            cover *= look.opacity[k] * (1 - part) + look.opacity[k + 1] * part
            outward = min(nearest / half_width**2, 1.0)
            shade = look.shade[k] * (1 - part) + look.shade[k + 1] * part
            shade += look.stripe * (0.5 - outward)
            shade += look.eyes * outward * max(1.0 - abs(k + part - 0.9) / 0.7, 0.0)
            image[y, x] = image[y, x] * (1 - cover) + cover * min(max(floor + contrast * shade, 0.0), 255.0)
