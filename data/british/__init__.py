"""Carrying American pronunciations across to British ones, for the built-in dictionary."""
