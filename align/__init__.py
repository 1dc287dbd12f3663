"""Aligning speech with its transcript, training models, and using alignments. The public names are in the stub."""

import lazy_loader

__version__ = "0.3.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
