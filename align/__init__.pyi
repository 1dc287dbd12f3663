from .aligner import Aligner as Aligner
from .alignment import Alignment as Alignment
from .alignment import Phone as Phone
from .alignment import Word as Word
from .runs.corpus import align_corpus as align_corpus

__version__: str
