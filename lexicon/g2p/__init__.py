"""Guessing pronunciations from spelling."""

from lexicon.g2p.model import G2P
from lexicon.g2p.trainer import train_g2p

__all__ = ["G2P", "train_g2p"]
