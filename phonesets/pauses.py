"""The labels that tools and corpora give to a pause."""

SILENCE = "sil"
SHORT_PAUSE = "sp"  # optional in a model: a second kind of silence, between words only
GARBAGE = "spn"  # no pause, but any sound at all

PAUSES = frozenset(
    "sil sp pau h# silence <s> </s> <sil> <eps> <p:> !enter !exit !sil !sent_start !sent_end "
    "sent-start sent-end".split()
)
_ALSO_WORDS = frozenset({"pau", "silence"})


def is_pause(label: str, *, among_words: bool = False) -> bool:
    """An empty label is a pause. With `among_words`, a label that is also a word in some language is not."""
    label = label.strip().lower()
    return not label or (label in PAUSES and not (among_words and label in _ALSO_WORDS))
