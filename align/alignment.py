"""What aligning takes and returns: plain values, with times in seconds from the start of the recording."""

from collections.abc import Iterable
from dataclasses import dataclass
from os import PathLike
from typing import TYPE_CHECKING, Any, NamedTuple

from phonesets.errors import LexalignError as LexalignError  # what aligning raises

if TYPE_CHECKING:
    from align.review.page import Page


class Utterance(NamedTuple):
    """Text, and the part of a recording in which it is spoken."""

    text: str
    speaker: str  # the same for all of one speaker's utterances in the corpus
    start: float = 0.0
    end: float | None = None  # None: to the end of the recording
    channel: int | None = None  # from 0; None: all channels mixed
    tier: str = ""  # the name in `NAME - words`; empty where the recording gets plain `words` and `phones`


class Phone(NamedTuple):
    label: str
    start: float
    end: float
    confidence: float = 1.0
    states: tuple[tuple[int, float], ...] = ()  # (state number from 0, start) of each state passed, if asked for
    score: float = 0.0  # mean log-likelihood of its frames
    stress: int | None = None  # of a vowel, where the dictionary has it: 0, 1 (main) or 2
    start_uncertainty: float = 0.0  # seconds: the standard deviation of the time, by the search's posteriors
    end_uncertainty: float = 0.0


class Word(NamedTuple):
    label: str
    start: float
    end: float
    confidence: float = 1.0
    phones: tuple[Phone, ...] = ()
    span: tuple[int, int] = (0, 0)  # character offsets in the transcript
    dictionary: tuple[str, ...] = ()  # its phones before any reduction

    @property
    def start_uncertainty(self) -> float:
        return self.phones[0].start_uncertainty if self.phones else 0.0

    @property
    def end_uncertainty(self) -> float:
        return self.phones[-1].end_uncertainty if self.phones else 0.0


class Gap(NamedTuple):
    """Speech that the transcript lacks."""

    start: float
    end: float


class Unspoken(NamedTuple):
    """A token of the transcript that nobody says."""

    label: str
    span: tuple[int, int]
    time: float  # where it would have been


class Mismatch(NamedTuple):
    """A word that has its place, though something else seems to be said there."""

    label: str
    span: tuple[int, int]
    time: float  # its start


@dataclass(frozen=True)
class Alignment:
    """One speaker's words in one recording, in order. Silence has no interval."""

    words: tuple[Word, ...]
    duration: float
    confidence: float = 1.0
    untranscribed: tuple[Gap, ...] = ()
    unspoken: tuple[Unspoken, ...] = ()
    unknown: tuple[str, ...] = ()  # words in no dictionary
    accent: str = ""
    text: str = ""  # the transcript that the spans refer to
    mismatched: tuple[Mismatch, ...] = ()
    phone_set: str | None = None  # of the phones' labels, if they are in a known one

    @property
    def phones(self) -> tuple[Phone, ...]:
        return tuple(phone for word in self.words for phone in word.phones)

    def save(
        self,
        path: str | PathLike[str],
        *,
        tiers: Iterable[str] = (),
        cues: str = "own",
        rate: int = 16_000,
        overwrite: bool = False,
    ) -> None:
        """Write it in the format that the suffix names: .TextGrid, .json, .csv, .ctm, .srt, .vtt, .lab and so on.

        `tiers` and `cues` are as for `lexalign align`. `rate` is for the formats that count samples.
        """
        from align.formats.outputs import save_alignment

        save_alignment(self, path, tiers=tiers, cues=cues, rate=rate, overwrite=overwrite)

    def view(self, audio: Any, rate: float | None = None) -> Page:
        """A page on which to see and hear this alignment with its audio: a file, or samples at `rate`."""
        from align.review.page import alignment_page

        return alignment_page({"": self}, audio, rate)

    def plot(
        self, audio: Any = None, rate: float | None = None, *, start: float = 0.0, end: float | None = None
    ) -> Any:
        """A matplotlib figure, which `.savefig(path)` saves as a picture."""
        from align.review.picture import draw

        return draw(self, audio, rate, start, end)

    def _repr_html_(self) -> str:
        from align.review.page import notebook_html

        return notebook_html(self)
