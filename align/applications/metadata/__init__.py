"""Disfluencies and sentence-like units, by the rules of Tranter, Tomalin and Yu (Cambridge, 2003)."""
