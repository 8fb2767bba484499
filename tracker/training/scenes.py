"""Labelled training tiles: drawn fish on drawn backdrops, through a drawn camera."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import cv2
import numpy as np

from tracker.drawn_fish import KEYPOINTS, paint_fish, random_look, spine
from tracker.tiles import FISH_LENGTH, TILE
from tracker.training import backdrops

MOST_FISH = 8
FISH_COUNT_ODDS = [0.13, 0.17, 0.22, 0.18, 0.12, 0.08, 0.05, 0.03, 0.02]


class Labelled(NamedTuple):
    tiles: np.ndarray  # (tiles, TILE, TILE)
    keypoints: np.ndarray  # (tiles, MOST_FISH, 3, 2), NaN for no fish

    @classmethod
    def blank(cls, count: int) -> "Labelled":
        return cls(
            np.zeros((count, TILE, TILE), np.uint8), np.full((count, MOST_FISH, 3, 2), np.nan, np.float32)
        )

    @classmethod
    def join(cls, parts: Iterable["Labelled"]) -> "Labelled":
        return cls(*map(np.concatenate, zip(cls.blank(0), *parts, strict=True)))


def draw_tiles(count: int, rng: np.random.Generator) -> Labelled:
    return _draw_each(count, rng, lambda spines: _photograph(rng, *_draw_scene(rng, spines)))


def draw_on(floors: np.ndarray, contrasts: np.ndarray, count: int, rng: np.random.Generator) -> Labelled:
    """Drawn fish on empty tiles of real footage, as dark or as bright as the real fish there."""

    def paint(spines: list[np.ndarray]) -> np.ndarray:
        image = floors[rng.integers(len(floors))].astype(np.float32)
        level, contrast = float(np.median(image)), rng.choice(contrasts)
        for joints in spines:
            paint_fish(
                image,
                joints,
                random_look(rng),
                level,
                contrast * rng.uniform(0.8, 1.3),
                rng.uniform(1.1, 2.2),
            )
        return image.round().astype(np.uint8)

    return _draw_each(count, rng, paint)


def _draw_each(
    count: int, rng: np.random.Generator, paint: Callable[[list[np.ndarray]], np.ndarray]
) -> Labelled:
    drawn = Labelled.blank(count)
    for k in range(count):
        spines = _pose_school(rng)
        drawn.tiles[k] = paint(spines)
        for fish, joints in enumerate(spines):
            drawn.keypoints[k, fish] = joints[KEYPOINTS]
    return drawn


def _pose_school(rng: np.random.Generator) -> list[np.ndarray]:
    """Fish placed alone, abreast of another, or across it."""
    # One tile in five is at a wrong scale, so that the detector can also measure an unknown body length.
    typical = FISH_LENGTH * np.exp(rng.uniform(-0.5, 0.42) if rng.random() < 0.2 else rng.normal(0, 0.08))
    poses: list[tuple[np.ndarray, float]] = []
    spines = []
    for _ in range(rng.choice(MOST_FISH + 1, p=FISH_COUNT_ODDS)):
        place, heading, company = rng.uniform(-4, TILE + 4, 2), rng.uniform(0, 2 * np.pi), rng.random()
        if not poses:
            place = rng.normal(TILE / 2, 11, 2)
        elif company < 0.6:
            other, its_heading = poses[rng.integers(len(poses))]
            ahead = np.array([np.cos(its_heading), np.sin(its_heading)])
            if company < 0.38:
                aside = rng.choice([-1, 1]) * (0.09 + rng.exponential(0.2))
                heading = its_heading + rng.normal(0, 0.25) + np.pi * (rng.random() < 0.1)
            else:
                aside = rng.normal(0, 0.22)
            place = other + typical * (ahead * rng.normal(0, 0.42) + np.array([-ahead[1], ahead[0]]) * aside)
        bend = rng.normal(0, 0.55) if rng.random() < 0.78 else rng.uniform(-3.6, 3.6)
        length = typical * np.exp(rng.normal(0, 0.09))
        poses.append((place, heading))
        spines.append(spine(place[0], place[1], heading, length, bend, rng.normal(0, 0.45)))
    return spines


def _draw_scene(rng: np.random.Generator, spines: list[np.ndarray]) -> tuple[np.ndarray, float]:
    """The light that reaches the camera, and the fish's contrast in it."""
    dark_fish = rng.random() < 0.7
    room = rng.uniform(40, 240)  # grey levels between the floor and black (or white)
    level = room if dark_fish else 255 - room
    contrast = max(room * float(np.exp(rng.uniform(np.log(0.08), np.log(0.9)))), 9.0)
    signed = -contrast if dark_fish else contrast
    looks = [random_look(rng) for _ in spines]
    image = backdrops.draw_floor(rng, level, contrast)

    for _ in range(rng.choice(3, p=[0.6, 0.3, 0.1])):
        normal, offset = backdrops.draw_wall(rng, image, contrast)
        for joints, look in zip(spines, looks, strict=True):
            beyond = joints @ normal - offset
            if -14 < beyond.max() < 0 and rng.random() < 0.7:
                reflection = joints - 2 * beyond[:, None] * normal
                faint = look._replace(opacity=look.opacity * rng.uniform(0.1, 0.45))
                paint_fish(image, reflection, faint, level, signed, rng.uniform(1.0, 3.0))
    if rng.random() < (0.2 if spines else 0.7):
        backdrops.draw_clutter(rng, image, contrast * (0.6 if spines else 1.5))
    if rng.random() < 0.4:
        backdrops.draw_specks(rng, image, contrast)
    if rng.random() < 0.22:
        shift, depth, softness = rng.normal(0, 5, 2), rng.uniform(0.1, 0.45), rng.uniform(2.5, 6.0)
        for joints, look in zip(spines, looks, strict=True):
            shadow = look._replace(opacity=look.opacity * depth)
            paint_fish(image, joints + shift, shadow, level, -contrast, softness)

    light: np.ndarray | float = 1.0
    if rng.random() < 0.35:
        depth = min(contrast * rng.uniform(0.5, 3.5) / level, 0.85)
        light = 1 - backdrops.projected_dots(rng) * (depth if rng.random() < 0.8 else -depth)
    lit_from_below = rng.random() < 0.5  # then the fish hide the dots; from above, the dots fall on them
    if lit_from_below:
        image *= light
    for joints, look in zip(spines, looks, strict=True):
        softness = rng.uniform(1.0, 1.7) if rng.random() < 0.9 else rng.uniform(2.0, 3.5)  # blurred by a dart
        paint_fish(image, joints, look, level, signed * rng.uniform(0.7, 1.2), softness)
    return (image if lit_from_below else image * light), contrast


def _photograph(rng: np.random.Generator, image: np.ndarray, contrast: float) -> np.ndarray:
    """Defocus, sharpening, sensor noise and compression."""
    image = backdrops.blur(image, rng.uniform(0.2, 0.7) if rng.random() < 0.7 else rng.uniform(0.7, 1.3))
    if rng.random() < 0.15:
        image += (image - backdrops.blur(image, 1.2)) * rng.uniform(0.3, 1.2)
    noise = rng.standard_normal(image.shape, np.float32) * float(
        contrast * rng.choice([0.01, 0.03, 0.07, 0.16])
    )
    image += backdrops.blur(noise, rng.uniform(0.2, 0.8))
    tile = image.clip(0, 255).round().astype(np.uint8)
    if rng.random() < 0.25:
        quality = int(rng.uniform(35 if contrast > 30 else 70, 92))
        packed = cv2.imencode(".jpg", tile, [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
        return np.asarray(cv2.imdecode(packed, cv2.IMREAD_GRAYSCALE))
    return tile
