"""Aligning speech with its transcript."""

__version__ = "0.1.0"


def __getattr__(name):
    if name == "Aligner":
        from align.aligner import Aligner

        return Aligner
    raise AttributeError(name)
