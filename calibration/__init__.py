"""Geometry: the arena, the lens, and camera pixels ↔ tank centimetres ↔ projector pixels."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
