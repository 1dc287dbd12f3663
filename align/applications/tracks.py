"""Speakers' location tracks, smoothed, and the tags that they give to speech.

After *The Sheffield Wargames Corpus* (Fox, Liu, Zwyssig and Hain, 2013), sections 2.2 and 2.4.
"""

import math
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np

from align.formats.tables import guess_separator, parse_rows
from align.formats.tiers import Interval
from align.formats.times import parse_time
from phonesets.errors import LexalignError, UsageError, as_usage_error
from phonesets.files import read_text

MAX_BYTES = 1 << 26
MAX_METRES = 1000
ARRAY, ROOM = "array", "room"  # in place of a speaker, in a row with no time

_COLUMNS = ("speaker", "time", "x", "y", "z")
_NO_READING = ("", "nan", "na", "n/a")  # the tracker lost the speaker
_FACTORS = np.linspace(0, 1, 101)
_INNER, _OUTER, _LOW, _SLOW = 0.7, 1.4, 1.476, 0.2  # metres, and metres a second
_POINTS = 21  # over which a segment's means are taken
_LOST = 5.0  # seconds from the nearest reading, beyond which a place is not known

type Segments = Mapping[str, Sequence[Interval]]  # by speaker


class Track(NamedTuple):
    times: np.ndarray
    places: np.ndarray  # [time, x y z], in metres
    factor: float = 1.0  # of the smoothing: the weight of each new reading


class Tracks(NamedTuple):
    """Of one recording."""

    speakers: dict[str, Track]  # by name, in lower case
    array: np.ndarray  # the middle of the microphone array, as x y
    room: np.ndarray  # the middle of the room


def read_tracks(path: str | PathLike[str]) -> dict[str, Tracks]:
    """Smoothed, by recording. The name is empty if the table has no `recording` column."""
    path = Path(path)
    if path.is_file() and path.stat().st_size > MAX_BYTES:
        raise UsageError(f"a table of tracks may hold at most {MAX_BYTES >> 20} MiB", path)
    readings: dict[str, dict[str, dict[float, list[float]]]] = defaultdict(lambda: defaultdict(dict))
    middles = {}
    with as_usage_error():
        for recording, speaker, time, place in _readings(path):
            if time is None:
                middles[recording, speaker] = np.array(place)
            else:
                readings[recording][_key(speaker)][time] = place
    if not readings:
        raise UsageError("there are no readings", path)
    return {
        recording: Tracks(
            {speaker: smooth(_in_order(own)) for speaker, own in speakers.items()},
            *(middles.get((recording, name), middles.get(("", name), np.zeros(2))) for name in (ARRAY, ROOM)),
        )
        for recording, speakers in readings.items()
    }


def _in_order(places: Mapping[float, list[float]]) -> Track:
    times = sorted(places)
    return Track(np.array(times), np.array([places[time] for time in times]))


def _readings(path: Path) -> Iterator[tuple[str, str, float | None, list[float]]]:
    text = read_text(path)
    rows = iter(parse_rows(text, guess_separator(text), path))
    headings = ([cell.lower().partition("(")[0].strip() for cell in cells] for _, cells in rows)
    if not (heading := next((own for own in headings if set(own) >= set(_COLUMNS)), None)):
        raise LexalignError(f"expected a heading with the columns {', '.join(_COLUMNS)}", path)
    for line, cells in rows:
        row = defaultdict(str, zip(heading, cells, strict=False))
        try:
            if any(cells[len(heading) :]):
                raise ValueError("this row has more cells than the heading")
            if not row["time"] and (name := row["speaker"].lower()) in (ARRAY, ROOM):
                yield row["recording"], name, None, [_metres(row[axis]) for axis in "xy"]
            elif not all(row[axis].lower() in _NO_READING for axis in "xyz"):
                time = round(parse_time(row["time"]), 6)
                yield row["recording"], row["speaker"], time, [_metres(row[axis]) for axis in "xyz"]
        except ValueError as error:
            raise LexalignError(str(error), path, line) from None


def _key(speaker: str) -> str:
    return unicodedata.normalize("NFKC", speaker).casefold().rstrip(".")


def _metres(text: str) -> float:
    try:
        if abs(value := float(text.replace(",", ".").replace("−", "-"))) <= MAX_METRES:
            return value
    except ValueError:
        pass
    raise ValueError(f"expected a number of metres, up to {MAX_METRES}, found {text[:40]!r}")


def smooth(track: Track) -> Track:
    """Exponential smoothing, with the factor of least normalised distance.

    A factor of 0 has the most error and no surge (the third derivative), and 1 has the most surge and no error. With
    both scaled to 1 there, the best factor lies nearest to the origin.
    """
    from scipy.signal import lfilter

    times, places, _ = track
    if len(times) < 4:
        return track
    moves = places - places[0]
    costs = np.empty((len(_FACTORS), 2))
    for at, factor in enumerate(_FACTORS):
        surge = smoothed = lfilter([factor], [1, factor - 1], moves, axis=0)
        for order in (1, 2, 3):  # divided differences, since readings come unevenly
            surge = np.diff(surge, axis=0) / (times[order:] - times[:-order])[:, None]
        costs[at] = np.linalg.norm(smoothed - moves), np.linalg.norm(surge)
    if not (costs[0, 0] and costs[-1, 1]):
        return track
    errors, surges = costs.T
    distances = np.hypot(errors / errors[0], surges / surges[-1])
    best = float(_FACTORS[distances.argmin()])
    return Track(times, places[0] + lfilter([best], [1, best - 1], moves, axis=0), best)


def tag_recordings(
    recordings: Mapping[str, Segments], tracks: Mapping[str, Tracks]
) -> tuple[dict[str, dict[str, list[Interval]]], list[LexalignError]]:
    """`tag_segments` for each recording, and an error for each recording or speaker that has no track."""
    if "" in tracks and len(recordings) > 1:
        raise UsageError("there are several recordings, so the tracks need a `recording` column")
    tagged, failures = {}, []
    for name, segments in recordings.items():
        if not (own := next((tracks[key] for key in (name, name.rpartition("/")[2], "") if key in tracks), None)):
            failures.append(LexalignError(f"there are no tracks for {name}"))
            continue
        tagged[name] = tag_segments(segments, own)
        lacking = [speaker or "its speaker" for speaker in segments if not _track(own, speaker)]
        failures += [LexalignError(f"{name} has no track for {speaker}") for speaker in lacking]
    return tagged, failures


def tag_segments(segments: Segments, tracks: Tracks) -> dict[str, list[Interval]]:
    """Each segment with its tags as its label, such as `sscm sss1 sshn spds overlap`."""
    tagged: dict[str, list[Interval]] = {}
    for speaker, own in segments.items():
        others = sorted(span[1:] for name, spans in segments.items() if name != speaker for span in spans)
        starts, ends = np.array([(-math.inf, -math.inf), *others]).T
        latest, track = np.maximum.accumulate(ends), _track(tracks, speaker)
        tagged[speaker] = []
        for _, start, end in own:
            tags = _spatial_tags(track, start, end, tracks) if track else []
            overlaps = latest[starts.searchsorted(end - 1e-6) - 1] > start + 1e-6
            tagged[speaker].append(Interval(" ".join([*tags, "overlap" if overlaps else "nooverlap"]), start, end))
    return tagged


def _track(tracks: Tracks, speaker: str) -> Track | None:
    if not speaker and len(tracks.speakers) == 1:
        return next(iter(tracks.speakers.values()))
    return tracks.speakers.get(_key(speaker))


def _spatial_tags(track: Track, start: float, end: float, tracks: Tracks) -> list[str]:
    first, last = track.times.searchsorted([start - _LOST, end + _LOST])
    if first == last:
        return []
    near = slice(max(first - 1, 0), last + 1)
    moments = np.linspace(start, end, max(_POINTS, 2 * int(last - first)))
    places = np.column_stack([np.interp(moments, track.times[near], axis) for axis in track.places[near].T])
    distance = np.linalg.norm(places[:, :2] - tracks.array, axis=1).mean()
    x, y = places[:, :2].mean(axis=0) - tracks.room
    walked = np.linalg.norm(np.diff(places[:, :2], axis=0), axis=1).sum()
    return [
        "ssci" if distance < _INNER else "ssco" if distance > _OUTER else "sscm",
        f"sss{(1 if x >= 0 else 2) if y >= 0 else (3 if x < 0 else 4)}",
        "sshl" if places[:, 2].mean() < _LOW else "sshn",
        "spds" if walked <= _SLOW * (end - start) else "spdn",
    ]
