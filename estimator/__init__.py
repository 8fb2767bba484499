"""Arrays in, arrays out: kinematics, the interaction network, its indices and the speed HMMs."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
