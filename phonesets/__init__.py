"""Phone inventories and the maps between them. The public names are in the stub."""

from functools import cache

import lazy_loader

_find, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__getattr__ = cache(_find)
