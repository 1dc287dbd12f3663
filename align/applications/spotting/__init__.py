"""Finding keywords in audio that has no transcript."""
