"""Building a dictionary from a recipe, and comparing dictionaries."""
