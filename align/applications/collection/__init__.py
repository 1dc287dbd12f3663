"""Collecting a corpus: choosing prompts, dealing them to speakers, and recording them."""
