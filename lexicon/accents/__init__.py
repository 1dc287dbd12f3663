"""Carrying American pronunciations across to British ones. Only the recipe for the built-in dictionary needs this."""
