"""Checking a corpus: its sound, its transcripts and its make-up."""
