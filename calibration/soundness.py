"""Whether a calibration that is well formed could also be true of some rig."""

import numpy as np

from .calibration import Calibration

SMALLEST_PX = 8  # across the arena, at its narrowest
WORST_RETURN = 0.01  # of the arena's size, for a place that is mapped into a picture and back


def find_flaw(calibration: Calibration) -> str | None:
    """Why no camera or projector could see the arena like this."""
    c, wall = calibration, calibration.arena.outline()
    places = np.vstack(
        [c.arena.centre + (wall - c.arena.centre) * share for share in (1, 0.75, 0.5, 0.25, 0.01)]
    )
    views = [
        ("camera", c.camera_size, np.linalg.inv(c.camera_homography), c.tank_to_camera, c.camera_to_tank)
    ]
    if c.projector_size and c.projector_homography:
        matrix = np.array(c.projector_homography)
        views.append(("projector", c.projector_size, matrix, c.tank_to_projector, c.projector_to_tank))
    with np.errstate(all="ignore"):
        for name, size, to_picture, there, back in views:
            depths, points_px = wall @ to_picture[2, :2] + to_picture[2, 2], there(places)
            if not (np.isfinite(points_px).all() and ((depths > 0).all() or (depths < 0).all())):
                return f"part of the arena lies behind the {name}"
            seen = ((points_px >= -1) & (points_px <= size)).all(axis=1)
            if not seen.any():
                return f"the arena lies outside the {name}'s picture"
            spreads = np.linalg.svd(points_px - points_px.mean(axis=0), compute_uv=False)
            if spreads[-1] / np.sqrt(len(places)) < SMALLEST_PX / 4:
                return f"the arena is a mere line or point in the {name}'s picture"
            # Not all of them, since a lens's model needn't hold in the picture's corners.
            errors = np.abs(back(points_px[seen]) - places[seen]) / c.arena.size
            if (errors < WORST_RETURN).all(axis=1).mean() < 0.75:
                return f"the {name}'s distortion can't be undone"
    return None
