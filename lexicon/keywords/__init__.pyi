from .labelling import Labelled as Labelled
from .labelling import Labeller as Labeller
from .labelling import read_keywords as read_keywords
from .stripping import SUFFIX as SUFFIX
from .stripping import strip_file as strip_file
from .stripping import strip_label as strip_label
from .stripping import strip_text as strip_text
