from .reader import READERS as READERS
from .reader import read_lexicon as read_lexicon
from .writer import WRITERS as WRITERS
from .writer import write_lexicon as write_lexicon
