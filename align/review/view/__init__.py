"""Alignments as web pages, notebook displays and pictures."""
