"""Basler cameras, through pypylon (the `basler` extra)."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from pypylon import genicam, pylon

from tracker.sources import Frame, SourceError
from tracker.sources.cameras import SILENT_S

# One transport at a time, since pylon's general discovery broadcasts on the network.
TRANSPORTS = {"usb": "BaslerUsb", "gige": "BaslerGigE", "emulator": "BaslerCamEmu"}


class BaslerDevice:
    def __init__(
        self,
        transport: str,
        serial: str | None,
        fps: float,
        size: tuple[int, int] | None,
        exposure_ms: float | None,
        features: dict[str, Any],
    ) -> None:
        layer, devices = _discover(transport)
        devices = [device for device in devices if serial in (None, device.GetSerialNumber())]
        if len(devices) != 1:
            raise SourceError(
                f"{len(devices)} Basler cameras on {transport} match, not one. `shoalrig devices` lists "
                "the serials."
            )
        with _explained("can't be opened"):
            self._camera = camera = pylon.InstantCamera(layer.CreateDevice(devices[0]))
            camera.Open()
        settings: dict[str, Any] = {}
        if size:
            settings |= {"Width": size[0], "Height": size[1]}
        if exposure_ms:
            settings |= {"ExposureAuto": "Off", self._named("ExposureTime"): exposure_ms * 1000.0}
        settings |= {"AcquisitionFrameRateEnable": True, self._named("AcquisitionFrameRate"): fps}
        self._tick_s = 1e-9
        if self._has("GevTimestampTickFrequency"):  # older GigE models don't tick in nanoseconds
            self._tick_s = 1 / camera.GevTimestampTickFrequency.Value
        for name, value in (settings | features).items():
            self.set(name, value)
        self._converter = pylon.ImageFormatConverter()
        self._converter.OutputPixelFormat = pylon.PixelType_Mono8
        self._number, self._block = -1, -1
        with _explained("can't start"):
            camera.StartGrabbing(pylon.GrabStrategy_OneByOne)

    def set(self, feature: str, value: Any) -> None:
        if not self._has(feature):
            raise SourceError(f"The Basler camera has no feature {feature}.")
        with _explained(f"refuses {feature} = {value!r}"):
            self._camera.GetNodeMap().GetNode(feature).FromString(
                str(int(value) if isinstance(value, bool) else value)
            )

    def grab(self) -> Frame:
        deadline = time.perf_counter() + SILENT_S
        while time.perf_counter() < deadline:
            with (
                _explained("stopped delivering pictures"),
                self._camera.RetrieveResult(int(SILENT_S * 1000)) as result,
            ):
                arrival_s = time.perf_counter()
                # The camera's own count shows frames lost on the way, but starts again when it overflows.
                lost = result.BlockID - self._block - 1
                self._number += 1 + (lost if self._block >= 0 and 0 < lost < 30_000 else 0)
                self._block = result.BlockID
                if result.GrabSucceeded():
                    image = self._converter.Convert(result).GetArray()
                    return Frame(self._number, result.TimeStamp * self._tick_s or arrival_s, image)
        raise SourceError("The Basler camera delivers only broken frames. Check its cable and its bandwidth.")

    def close(self) -> None:
        self._camera.Close()

    def _has(self, feature: str) -> bool:
        return feature in {node.GetNode().GetName() for node in self._camera.GetNodeMap().GetNodes()}

    def _named(self, feature: str) -> str:
        """Older GigE models add "Abs" to the standard name."""
        return feature if self._has(feature) else f"{feature}Abs"


def list_devices() -> list[str]:
    """The USB cameras. GigE ones are looked for only when an experiment asks for one."""
    _, devices = _discover("usb")
    return [f'kind = "basler", serial = "{d.GetSerialNumber()}"  ({d.GetModelName()})' for d in devices]


def _discover(transport: str) -> tuple[Any, list[Any]]:
    if transport == "emulator":
        os.environ.setdefault("PYLON_CAMEMU", "1")
    layer = pylon.TlFactory.GetInstance().CreateTl(TRANSPORTS[transport])
    return layer, list(layer.EnumerateDevices()) if layer else []


@contextmanager
def _explained(what: str) -> Iterator[None]:
    try:
        yield
    except genicam.GenericException as error:
        raise SourceError(f"The Basler camera {what}: {error}") from None
