"""Keyword-specific phone labels, as in the Video Mail Retrieval corpus: MAIL is `m_14 ey_14 l_14`."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
