"""Labels as HTK's HVite writes them, and the other files that HInit and HERest ask for."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import accumulate, pairwise
from typing import NamedTuple

from align.alignment import Phone, Word
from align.features.settings import HTK_UNITS, STANDARD_FRAMES
from align.formats.tiers import UNTRANSCRIBED_PHONE, UNTRANSCRIBED_WORD, AlignedRecording, OutputOptions
from lexicon.formats.htk import FIELD, quote, unquote

OVERLAP = "<overlap>"

_SILENCE = "sil"


class _Segment(NamedTuple):
    start: float
    phone: Phone
    word: str = ""  # on a word's first phone
    state: int | None = None
    opens: bool = True  # the phone starts here


def format_lab(recording: AlignedRecording, options: OutputOptions) -> str:
    """`start end phone score [word]`; or, if the phones have states, `start end state score [phone score [word]]`."""
    step, window = options.frames or STANDARD_FRAMES
    count, period = max(1, int((recording.duration - window) / step + 1e-6) + 1), round(step * HTK_UNITS)
    # HTK's frame k is the window that starts at k steps, so it stands for a moment later than that.
    lag, segments = (window - step) / 2, list(_segments(recording))
    wanted = [min(max(round((own.start - lag) / step), 0), count) for own in segments[1:]]
    edges = _with_room([0, *wanted, count], [bool(own.phone.label) for own in segments])
    lengths = [after - before for before, after in pairwise(edges)]
    totals = lengths.copy()  # frames from each segment to the end of its phone
    for at in range(len(segments) - 1, 0, -1):
        totals[at - 1] += 0 if segments[at].opens else totals[at]
    lines = []
    for (_, phone, word, state, opens), first, length, total in zip(segments, edges, lengths, totals, strict=False):
        if length or phone.label:
            line = f"{first * period} {(first + length) * period}"
            if state is not None:
                line += f" s{state + 2} {phone.score * length:.6f}"
            if opens:
                line += f" {quote(phone.label or _SILENCE)} {phone.score * total:.6f}"
            lines.append(f"{line} {quote(word)}\n" if word else f"{line}\n")
    return "".join(lines)


def _segments(recording: AlignedRecording) -> Iterator[_Segment]:
    """In order, with the pauses between them, which have no label yet."""
    words = _one_voice(recording)
    first = 0 if any(phone.states for word in words for phone in word.phones) else None
    pause, time = Phone("", 0, 0), 0.0
    for word in words:
        if word.start > time:
            yield _Segment(time, pause, _SILENCE, first)
        label = word.label
        for phone in word.phones:
            for at, (state, start) in enumerate(phone.states or [(first, 0.0)]):
                yield _Segment(max(start, phone.start), phone, label, state, at == 0)
                label = ""
        time = word.end
    yield _Segment(time, pause, _SILENCE, first)


def _one_voice(recording: AlignedRecording) -> list[Word]:
    """HTK has one row of labels, so words that overlap become one noise, as speech that has no words does."""

    def noise(label: str, start: float, end: float) -> Word:
        return Word(label, start, end, 0.0, (Phone(UNTRANSCRIBED_PHONE, start, end),))

    words = [word for own in recording.tiers.values() for word in own.words if word.phones]
    words += [noise(UNTRANSCRIBED_WORD, *gap) for own in recording.tiers.values() for gap in own.untranscribed]
    merged: list[Word] = []
    for word in sorted(words, key=lambda word: word.start):
        if merged and word.start < merged[-1].end - 1e-3:
            merged[-1] = noise(OVERLAP, merged[-1].start, max(merged[-1].end, word.end))
        else:
            merged.append(word)
    return merged


def _with_room(edges: list[int], needs_frame: list[bool]) -> list[int]:
    """Edges with the same ends that leave a frame for each segment that needs one, if there are frames enough."""
    room = list(accumulate(needs_frame, initial=0))
    slack = accumulate((edge - own for edge, own in zip(edges, room, strict=True)), max)
    return [min(max(min(own, edges[-1] - room[-1]), 0) + at, edges[-1]) for own, at in zip(slack, room, strict=True)]


def corpus_files(labs: Mapping[str, str]) -> dict[str, str]:
    """The files of the `mlf` format by their relative paths, from each recording's name and `format_lab`."""
    aligned, words, phones = ["#!MLF!#\n"], ["#!MLF!#\n"], ["#!MLF!#\n"]
    entries = {(_SILENCE, _SILENCE)}
    stems = Counter(name.rpartition("/")[2] for name in labs)
    # HTK takes the first pattern that matches, so */a/b/x must come before */b/x and */x.
    for name in sorted(labs, key=lambda name: (-name.count("/") * (stems[name.rpartition("/")[2]] > 1), name)):
        stem = name.rpartition("/")[2]
        title = '"*/' + re.sub(r'(["\\])', r"\\\1", stem if stems[stem] == 1 else name) + '.lab"\n'
        rows, said = _phones_and_words(labs[name])
        aligned += [title, labs[name], ".\n"]
        phones += [title, *(f"{start} {end} {phone}\n" for start, end, phone in rows), ".\n"]
        words += [title, *(f"{own[0]}\n" for own in said if own != [_SILENCE, _SILENCE]), ".\n"]
        entries.update((word, " ".join(own)) for word, *own in said)
    labels = {label for _, own in entries for label in FIELD.findall(own)}
    in_order = sorted(entries, key=lambda entry: (unquote(entry[0]), entry[1]))  # code points sort as bytes do
    return {
        "aligned.mlf": "".join(aligned),
        "htk/words.mlf": "".join(words),
        "htk/phones.mlf": "".join(phones),
        "htk/dict": "".join(f"{word} {own}\n" for word, own in in_order),
        "htk/phones.list": "".join(f"{label}\n" for label in sorted(labels, key=unquote)),
    }


def _phones_and_words(lab: str) -> tuple[list[list[str]], list[list[str]]]:
    """[start, end, phone] for each phone and [word, its phones...] for each word, still quoted."""
    lines = [FIELD.findall(line) if '"' in line else line.split(" ") for line in lab.split("\n")[:-1]]
    at = 4 if len(lines[0]) > 5 else 2  # the first row has every level
    rows: list[list[str]] = []
    said: list[list[str]] = []
    for fields in lines:
        if len(fields) > at + 2:
            said.append([fields[-1]])
        if len(fields) > at:
            rows.append([*fields[:2], fields[at]])
            said[-1].append(fields[at])
        rows[-1][1] = fields[1]
    return rows, said
