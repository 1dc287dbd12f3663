"""Filterbanks and cepstra, and the front end that makes them from a clip of any length."""
