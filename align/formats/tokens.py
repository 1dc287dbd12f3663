"""The table of tokens: a row for each phone of a corpus, with all that a phonetic study groups them by."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate

from align.alignment import Alignment, Word
from align.formats.syllables import word_syllables
from align.formats.tables import format_table
from align.formats.tiers import UNTRANSCRIBED_PHONE, AlignedRecording, OutputOptions
from phonesets.pauses import SILENCE

FILE = "tokens.tsv"
HEADER = (
    *("file", "speaker", "phone", "start", "end", "duration", "stress"),
    *("word", "word_number", "word_start", "word_end", "place", "phone_number"),
    *("syllable", "syllable_number", "syllable_count", "syllable_stress"),
    *("previous_phone", "next_phone", "previous_word", "next_word", "dictionary", "spoken"),
    *("overlap", "confidence", "word_confidence", "start_uncertainty", "end_uncertainty"),
)
_PLACES = {(True, True): "only", (True, False): "initial", (False, True): "final", (False, False): "medial"}
_TOUCHING = 1e-4  # seconds


def format_tokens(recording: AlignedRecording, _: OutputOptions) -> str:
    """One recording's rows, by speaker and then by time."""
    rows = []
    for tier, alignment in recording.tiers.items():
        speaker = (recording.speakers or {}).get(tier, tier)
        others = sorted(word[1:3] for name, own in recording.tiers.items() if name != tier for word in own.words)
        rows += [(str(recording.name), speaker, *row) for row in _rows(alignment, others)]
    return format_table(HEADER, rows).partition("\n")[2]


def corpus_files(parts: Mapping[str, str]) -> dict[str, str]:
    return {FILE: "".join([format_table(HEADER, []), *(parts[name] for name in sorted(parts))])}


def _rows(alignment: Alignment, others: Sequence[tuple[float, float]]) -> Iterator[tuple[object, ...]]:
    """`others` has the times of other speakers' words, in order."""
    starts, reach = [start for start, _ in others], [0.0, *accumulate((end for _, end in others), max)]
    edges = {round(time, 3) for gap in alignment.untranscribed for time in gap}
    words = [word for word in alignment.words if word.phones]

    def neighbour(word: Word | None, edge: int, time: float) -> str:
        if word and abs((word.end if edge else word.start) - time) < _TOUCHING:
            return word.phones[edge].label
        return UNTRANSCRIBED_PHONE if round(time, 3) in edges else SILENCE

    for number, (before, word, after) in enumerate(zip([None, *words], words, [*words[1:], None], strict=False), 1):
        labels, syllables = [phone.label for phone in word.phones], word_syllables(word, alignment.phone_set)
        around = [neighbour(before, -1, word.start), *labels, neighbour(after, 0, word.end)]
        context = (before.label if before else "", after.label if after else "")
        forms = (" ".join(word.dictionary or labels), " ".join(labels))
        for count, syllable in enumerate(syllables, 1):
            stress = next((phone.stress for phone in word.phones[syllable] if phone.stress is not None), None)
            for at, phone in enumerate(word.phones[syllable], syllable.start):
                overlap = reach[bisect_left(starts, phone.end - _TOUCHING)] > phone.start + _TOUCHING
                yield (
                    *(phone.label, phone.start, phone.end, round(phone.end - phone.start, 5), phone.stress),
                    *(word.label, number, word.start, word.end, _PLACES[at == 0, at == len(labels) - 1], at + 1),
                    *(" ".join(labels[syllable]), count, len(syllables), stress),
                    *(around[at], around[at + 2], *context, *forms),
                    *(int(overlap), phone.confidence, word.confidence, phone.start_uncertainty, phone.end_uncertainty),
                )
