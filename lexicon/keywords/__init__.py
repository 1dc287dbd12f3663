"""Keyword-specific phone labels, as in the Video Mail Retrieval corpus: MAIL is `m_14 ey_14 l_14`."""

from lexicon.keywords.labelling import Labelled, Labeller, read_keywords
from lexicon.keywords.stripping import SUFFIX, strip_file, strip_label, strip_text

__all__ = ["SUFFIX", "Labelled", "Labeller", "read_keywords", "strip_file", "strip_label", "strip_text"]
