"""Building a dictionary from a recipe."""
