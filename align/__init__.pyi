from .aligner import Aligner as Aligner
from .alignment import Alignment as Alignment
from .alignment import Phone as Phone
from .alignment import Word as Word
from .analysis.checking.corpus import check_corpus as check_corpus
from .analysis.metadata import read_items as read_items
from .analysis.splitting import split_items as split_items
from .analysis.viewing.corpus import write_pages as write_pages
from .htk.folders import export_htk as export_htk
from .htk.folders import import_htk as import_htk
from .htk.parameters import read_parameters as read_parameters
from .htk.parameters import write_parameters as write_parameters
from .htk.stored import write_features as write_features
from .runs.corpus import align_corpus as align_corpus

__version__: str
from .analysis.evaluation import evaluate as evaluate
from .audio.reading import read_audio as read_audio
from .corpus.discovery import find_recordings as find_recordings
from .labels.reading import read_labels as read_labels
from .training.recipe import train_model as train_model
