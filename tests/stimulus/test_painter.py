import numpy as np
import pygame
import pytest
from msgspec.structs import replace
from scipy import ndimage

from calibration.homography import transform
from rig.virtual.optics import true_calibration
from stimulus.dots import Dots, place_dots, place_patch_dots
from stimulus.fields import Patch, Rotation
from stimulus.painter import Painter
from stimulus.screen import grey_pixels

OPTICS = true_calibration()


def paint(field, dots=Dots()):
    surface = pygame.Surface(OPTICS.projector_size, depth=32)
    Painter(dots, OPTICS).paint(surface, field)
    return grey_pixels(surface).astype(float)


def in_tank(shape):
    pixels = np.stack(np.meshgrid(np.arange(shape[1]), np.arange(shape[0])), axis=2).astype(float)
    return transform(np.linalg.inv(OPTICS.projector_homography), pixels)


@pytest.mark.parametrize("angle", [0.0, 0.03, 77.7])
def test_dots_land_where_they_are_meant_to_a_fraction_of_a_pixel(angle):
    field = Rotation((20, 20), True, 0, angle, True)
    ink = (235 - paint(field)) / 125
    labels, count = ndimage.label(ink > 0)
    drawn = np.array(ndimage.center_of_mass(ink, labels, range(1, count + 1)))[:, ::-1]
    meant = OPTICS.tank_to_projector(place_dots(Dots().arrange(), field))
    assert count == 45
    assert np.linalg.norm(drawn[:, None] - meant, axis=2).min(axis=1).max() < 0.05


def test_dots_are_a_centimetre_across_in_the_tank():
    ink = (235 - paint(Rotation((20, 20), True, 0, 10, True))) / 125
    (xy, yy), (xx, yx) = (np.moveaxis(g, 2, 0) for g in np.gradient(in_tank(ink.shape), axis=(0, 1)))
    assert (ink * np.abs(xx * yy - xy * yx)).sum() / 45 == pytest.approx(np.pi / 4, rel=0.01)


def test_the_neutral_picture_is_as_bright_as_the_dots():
    dots = Dots(diameter_cm=2.5, colour=(0, 0, 0), rings_cm=(9, 13, 17))
    picture = paint(Rotation((20, 20), True, 0, 0, True), dots)
    inside = OPTICS.arena.contains(in_tank(picture.shape))
    assert paint(None, dots)[inside].mean() == pytest.approx(picture[inside].mean(), abs=1)
    assert picture[inside].mean() < 210


@pytest.mark.parametrize(
    "field",
    [Rotation((20, 20), True, 0, 0, True, contrast=0.3), Patch((12, 25), 9, (1, 0), (0.3, 0.8), True)],
)
def test_every_picture_has_the_same_mean_brightness(field):
    dots = Dots(diameter_cm=2, colour=(0, 0, 0), layout="random", rings_cm=(3, 18))
    picture = paint(field, dots)
    inside = OPTICS.arena.contains(in_tank(picture.shape))
    assert picture[inside].mean() == pytest.approx(paint(None, dots)[inside].mean(), abs=1)
    assert np.ptp(picture) > 50


def test_a_patchs_dots_drift_but_do_not_move_with_its_window():
    patch = Patch((20, 20), 6, (3, -4), (0, 0), True)
    here, _ = place_patch_dots(patch, 1)
    later, _ = place_patch_dots(replace(patch.advanced(0.1), centre=(21, 20.5)), 1)
    middle = here[np.hypot(*(here - 20).T) < 3]
    assert len(middle) > 4 and np.hypot(*(here - 20).T).max() < 6
    assert np.linalg.norm(middle[:, None] + (0.3, -0.4) - later, axis=2).min(axis=1).max() < 1e-9
