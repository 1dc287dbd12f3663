from .reading import READERS as READERS
from .reading import read_lexicon as read_lexicon
from .writing import WRITERS as WRITERS
from .writing import write_lexicon as write_lexicon
