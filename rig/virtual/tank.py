"""The virtual tank: its school, and the picture that its camera takes."""

from functools import cached_property
from itertools import compress

import cv2
import numpy as np

from rig.bus.messages import Truth
from rig.experiment.model import VirtualCamera
from rig.virtual.optics import TANK_CM, true_calibration
from rig.virtual.scenery import draw_scenery
from rig.virtual.school import School, planted_leader
from stimulus.fields import Field, Patch, Rotation
from tracker.drawn_fish import kindred_looks, paint_fish, spine

FISH_PX = 70.0
FISH_CONTRAST = -0.24  # of the floor's brightness: paler than the dots, as in the paper's rig
CIRCLING_CM_S = 6.0  # the strongest liking for circling one way, as the flow that would do as much
NOISE = 1.2  # grey levels
CLOCKWISE = Rotation((TANK_CM / 2, TANK_CM / 2), True, 0, 0, False)


class VirtualTank:
    def __init__(self, fish: int, settings: VirtualCamera) -> None:
        self.school = School(fish, settings.seed, TANK_CM, planted_leader(fish, ratio=settings.leader_pull))
        self.optics = true_calibration()
        self._settings, self._time_s = settings, 0.0
        likings = CIRCLING_CM_S * (2 * np.arange(fish) + 1 - fish) / max(fish - 1, 1)
        self._circling = np.random.default_rng([settings.seed, 3]).permutation(likings)[:, None]

    def swim(self, frame: int, time_s: float, field: Field | None) -> Truth:
        """Move the school on to `time_s`, under the field that is on show."""
        school = self.school
        flow = field.flow(school.positions) if field else np.zeros_like(school.positions)
        if isinstance(field, Patch) and field.visible and self._settings.patch_sight_cm:
            flow += _lure(field, school.positions, self._settings.patch_sight_cm)
        # As in the paper, each fish has its own way of circling, until the dots overrule it.
        freedom = np.exp(-np.hypot(*flow.T) / 8)[:, None]
        flow += freedom * self._circling * CLOCKWISE.direction(school.positions)
        school.step(time_s - self._time_s, flow)
        self._time_s = time_s
        return Truth(
            frame=frame,
            time_s=time_s,
            positions_px=self.optics.tank_to_camera(school.positions),
            positions=school.positions,
            headings=school.headings,
        )

    @cached_property
    def camera(self) -> "TankCamera":
        return TankCamera(self, self._settings.seed)


def _lure(patch: Patch, positions: np.ndarray, sight_cm: float) -> np.ndarray:
    """Fish that see a patch from outside it make for it, which looks just like following the fish inside."""
    towards = patch.centre - positions
    distance = np.maximum(np.hypot(*towards.T), 1e-9)[:, None]
    seen = (distance > patch.radius) * np.exp((patch.radius - distance).clip(max=0) / sight_cm)
    return towards / distance * seen * np.hypot(*patch.drift)


class TankCamera:
    def __init__(self, tank: VirtualTank, seed: int) -> None:
        self._school, self._optics = tank.school, tank.optics
        self._rng = rng = np.random.default_rng([seed, 1])
        fish = len(tank.school.positions)
        self._looks = kindred_looks(fish, rng)
        self._lengths = FISH_PX * rng.uniform(0.93, 1.07, fish)

        # The geometry is smooth, so work it out for every 8th pixel only.
        width, height = size = self._optics.camera_size
        coarse = np.stack(np.meshgrid(np.arange(3.5, width, 8), np.arange(3.5, height, 8)), axis=2)
        tank_points = cv2.resize(self._optics.camera_to_tank(coarse), size)
        self._warp = self._optics.tank_to_projector(tank_points).astype(np.float32)
        room, self._returned = draw_scenery(tank_points, self._optics.arena, np.random.default_rng(0))
        self._noisy_rooms = [
            (room + NOISE * rng.standard_normal(room.shape, np.float32) + 0.5).astype(np.uint8)
            for _ in range(7)
        ]

    def photograph(self, projected: np.ndarray, with_fish: bool | np.ndarray) -> np.ndarray:
        """The camera's picture, given the projector's in grey. `with_fish` may hold a flag for each fish."""
        image = cv2.remap(projected, self._warp, None, cv2.INTER_LINEAR)
        centres = self._optics.tank_to_camera(self._school.positions)
        school = zip(
            centres, self._school.headings, self._lengths, self._school.bends, self._looks, strict=True
        )
        for (x, y), heading, length, bend, look in compress(school, np.broadcast_to(with_fish, len(centres))):
            paint_fish(image, spine(x, y, heading, length, bend, 0.0), look, 235.0, 235 * FISH_CONTRAST, 2.0)
        cv2.multiply(image, self._returned, image, 1 / 255)
        return cv2.add(image, self._noisy_rooms[self._rng.integers(len(self._noisy_rooms))], image)
