"""Opens whichever camera an experiment names. A new kind of camera is added here and in the model."""

from pathlib import Path

from rig.bus.ring import Ring
from rig.errors import UserError
from rig.experiment.model import BaslerCamera, Experiment, FileCamera, OpenCVCamera, VirtualCamera
from tracker.sources.cameras import Camera, FootageCamera
from tracker.sources.footage import open_footage
from tracker.sources.opencv import OpenCVDevice

RATE_TOLERANCE = 0.1


def open_camera(experiment: Experiment, fish: int, projected: Ring | None) -> Camera:
    """`fish` and `projected` are for the virtual tank."""
    camera = experiment.camera
    if isinstance(camera, OpenCVCamera):
        return OpenCVDevice(camera.device, camera.fps, camera.size_px, camera.format, camera.exposure_ms)
    if isinstance(camera, BaslerCamera):
        try:
            from tracker.sources.basler import BaslerDevice
        except ImportError:
            raise UserError("Basler cameras need one more package: pip install pypylon") from None
        features = {"PixelFormat": camera.format} | camera.features
        return BaslerDevice(
            camera.transport, camera.serial, camera.fps, camera.size_px, camera.exposure_ms, features
        )
    if isinstance(camera, FileCamera):
        return FootageCamera(open_footage(Path(camera.path), camera.fps))

    from rig.virtual.camera import VirtualDevice
    from rig.virtual.light import VirtualLight

    assert isinstance(camera, VirtualCamera) and projected
    return VirtualDevice(camera, fish, VirtualLight(projected))


def rate_complaint(delivered_fps: float, wanted_fps: float) -> str | None:
    """Cameras report the rate that they were asked for, whatever they deliver."""
    if abs(delivered_fps / wanted_fps - 1) <= RATE_TOLERANCE:
        return None
    return (
        f"The camera delivers {delivered_fps:.1f} frames a second, not {wanted_fps:g}. Try a shorter "
        "exposure_ms, "
        f'a smaller size_px, format = "MJPG" for a webcam, or a USB 3 port; or set fps = {delivered_fps:.0f}.'
    )
