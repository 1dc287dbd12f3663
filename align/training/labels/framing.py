"""From labels in seconds to runs of segments in frames."""

from collections.abc import Iterator, Sequence

from align.acoustics.model import Model
from align.formats.tiers import Interval
from align.training.store import Segment
from phonesets.pauses import GARBAGE, SILENCE

_LONGEST_GAP = 2.0  # seconds: what has no label for longer may just not be done yet...
_MARGIN = 0.2  # ...so only this much at each end is taken for silence
_PIECE_FRAMES = 1000


def on_frames(
    intervals: Sequence[Interval], start: float, frames: int, model: Model
) -> Iterator[tuple[int, list[Segment]]]:
    """Runs of segments that are short enough to search, each after its first frame. Frame 0 is at time `start`."""
    step, index = model.features.step, {phone: at for at, phone in enumerate([*model.hmms, GARBAGE])}
    for run in _runs(intervals, start, start + frames * step):
        first = edge = max(0, round((run[0].start - start) / step))
        segments: list[Segment] = []
        for own in run:
            end = min(frames, round((own.end - start) / step))
            brief = own.label == SILENCE and end - edge < len(model.hmms[SILENCE].columns)
            if end > edge:
                miss = (own.end - start) / step - end
                segments.append(Segment(index[GARBAGE if brief else own.label], end - edge, round(miss, 2)))
                edge = end
            longest = _PIECE_FRAMES if own.label == SILENCE else 2 * _PIECE_FRAMES  # a pause is the better place to cut
            if segments and edge - first >= longest:
                yield first, segments
                first, segments = edge, []
        if segments:
            yield first, segments


def _runs(intervals: Sequence[Interval], start: float, end: float) -> Iterator[list[Interval]]:
    """Intervals that follow each other, with silence wherever there is no speech for a short while."""
    run, time = list[Interval](), start
    for own in (*(own for own in intervals if own.label != SILENCE), None):
        following = own.start if own else end
        if following - time > _LONGEST_GAP:
            if run:
                yield [*run, Interval(SILENCE, time, time + _MARGIN)]
            run, time = [], following - _MARGIN
        if following > time and (run or own):
            run.append(Interval(SILENCE, time, following))
        if own:
            run.append(own)
            time = max(time, own.end)
    if run:
        yield run
