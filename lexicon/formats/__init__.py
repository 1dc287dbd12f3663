"""Reading and writing dictionaries."""

from lexicon.formats.reading import READERS, read_lexicon
from lexicon.formats.writing import WRITERS, write_lexicon

__all__ = ["READERS", "WRITERS", "read_lexicon", "write_lexicon"]
