"""Teaching a network, from degraded audio, the boundaries that the Gaussians and the refinement find in clean audio."""

from align.training.network.fitting import train_network

__all__ = ["train_network"]
