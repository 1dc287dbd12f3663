"""A pair of tiers for each voice, in a recording whose transcript does not say who speaks."""

from dataclasses import dataclass

from align.applications.segmenting.speakers import check_count, word_speakers
from align.jobs.alignment import Aligned, aligned_recording
from align.jobs.folder import Addition
from align.jobs.turns import by_words


@dataclass(frozen=True)
class VoiceTiers(Addition):
    """For `align_corpus`. With no `count`, the number of voices is found for each recording."""

    count: int | None = None

    def __post_init__(self) -> None:
        check_count(self.count)

    def revise(self, aligned: Aligned) -> Aligned:
        whole, *others = aligned.result.tiers.values()
        if others or len(set(names := word_speakers(whole, aligned.recording.audio, self.count))) < 2:
            return aligned
        recording, tiers = by_words(aligned.recording, whole, names)
        result = aligned_recording(recording, tiers, aligned.result.sample_rate)
        return aligned._replace(recording=recording, result=result)
