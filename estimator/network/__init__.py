"""The interaction network: who pulls on whom, how much the stimulus does, and what chance would give."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
