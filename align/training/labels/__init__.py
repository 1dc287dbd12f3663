"""Timed labels, in whatever phone set and convention they come, as a model's phones on its frames."""
