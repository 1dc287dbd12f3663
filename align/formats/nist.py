"""NIST's scoring formats: trn, STM and CTM."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from align.alignment import Utterance
from align.formats.tiers import AlignedRecording, Interval, Tiers, one_field, tier_name
from align.formats.times import parse_span, parse_time
from align.formats.utterances import Entry, parse_channel
from phonesets.errors import LexalignError

CTM_MARKS = ("<ALT_BEGIN>", "<ALT>", "<ALT_END>")
IGNORED = re.compile(r"IGNORE_?TIME_?SEGMENT_?IN_?SCORING", re.I)
_CONFIDENCE = re.compile(r"0(\.\d*)?|\.\d+|1(\.0*)?")
_TRAILING_ID = re.compile(r"\(([^()\s]++)(?:\s++-?\d++)?\)$")  # Sphinx adds a score
_BRACES = re.compile(r"\{([^{}]*)\}")
_DEEPEST = 20  # alternations within each other
_TAGS = re.compile(r"(?<=[^\s\\]);\S+")
_HIGH_BYTES = re.compile(r"[\xa1-\xfe]{4}")
_OPTIONAL = re.compile(r"(?<!\S)\(([^\s()]+)\)(?!\S)")


def numbered_lines(text: str, *, comments: bool = True) -> Iterator[tuple[int, str]]:
    """Each line that is neither empty nor a comment."""
    number, position = 1, 0
    for match in re.finditer(r"\S.*", text):
        number, position = number + text.count("\n", position, match.start()), match.start()
        if not (comments and match[0].startswith(";;")):
            yield number, match[0].rstrip()


def refuse_gb(text: str, path: Path | None) -> None:
    """NIST's Mandarin files are in GB 2312, which would pass for Windows-1252 nonsense."""
    if len(_HIGH_BYTES.findall(text)) > 2 and not re.search(r"[^\0-\xff]", text):
        raise LexalignError("this looks like GB 2312; save it as UTF-8 (`iconv -f GB18030 -t UTF-8`)", path)


def plain_words(text: str) -> str:
    """The first wording of each `{ a / b / @ }`, optional `(words)` without their brackets, and no `;tags`."""
    for _ in range(_DEEPEST + 1):  # innermost first
        if text == (text := _BRACES.sub(_first_wording, text)):
            break
    else:
        raise ValueError(f"alternations are nested more than {_DEEPEST} deep")
    text = _OPTIONAL.sub(r"\1", _TAGS.sub("", text)).replace("\\;", ";").replace("(())", "[unintelligible]")
    return " ".join(word for word in text.split() if word != "@")


def _first_wording(match: re.Match[str]) -> str:
    inside = match[1]
    if not (re.search(r"\s/\s", inside) if inside[:1].isspace() else re.fullmatch(r"[^\s/]+(/[^\s/]+)+", inside)):
        return match[0]  # phones, or a noise
    # The aligner can leave out a word that nobody says, but cannot name one that it was not given.
    wordings = (wording.strip() for wording in inside.split("/"))
    return next((wording for wording in wordings if wording not in ("@", "")), "")


class CtmRow(NamedTuple):
    name: str
    channel: str
    word: str  # as written; one of `CTM_MARKS` has no times
    start: float = 0.0
    end: float = 0.0
    confidence: float | None = None


def ctm_rows(text: str, path: Path | None = None) -> list[CtmRow]:
    refuse_gb(text, path)
    rows = []
    for index, (number, line) in enumerate(numbered_lines(text)):
        try:
            name, channel, start, length, word, *rest = line.split()
            if word.upper() in CTM_MARKS or (word, start) == ("@", "*"):
                rows.append(CtmRow(name, channel.upper(), word.upper()))
                continue
            time, sure = parse_time(start), float(rest[0]) if rest and _CONFIDENCE.fullmatch(rest[0]) else None
            rows.append(CtmRow(name, channel.upper(), word, time, round(time + parse_time(length), 9), sure))
        except ValueError:
            if index or re.match(r"\S+\s+\S+\s+-?\d*\.\d", line):  # otherwise a title
                message = f"expected `file channel start duration word`, found {line[:60]!r}"
                raise LexalignError(message, path, number) from None
    if not rows and any(numbered_lines(text)):
        raise LexalignError("expected lines of `file channel start duration word`", path, 1)
    return rows


def parse_ctm(text: str, path: Path | None = None, kind: str = "words") -> dict[str, Tiers]:
    """The tiers of each recording: `kind`, or `CHANNEL - kind` where it has several channels."""
    recordings: dict[str, Tiers] = {}
    skipping = False
    for name, channel, word, start, end, _ in ctm_rows(text, path):
        if word in CTM_MARKS:
            skipping = word == "<ALT>"  # only the first alternative is kept
        elif not skipping and word != "@":
            interval = Interval(_TAGS.sub("", word).replace("\\;", ";"), start, end)
            recordings.setdefault(name, {}).setdefault(channel, []).append(interval)
    return {
        name: {
            tier_name(channel if len(channels) > 1 else "", kind): sorted(intervals, key=lambda item: item.start)
            for channel, intervals in channels.items()
        }
        for name, channels in recordings.items()
    }


def parse_trn(text: str, path: Path) -> Iterator[Entry]:
    """Lines of `words (id)`. WSJ's `.dot` has the same layout, and markup of its own that the tokeniser reads."""
    for number, line in numbered_lines(text):
        match = _TRAILING_ID.search(line)
        words = line[: match.start()].strip() if match else line
        entry = Entry(match[1] if match else "", number, stray=not match)
        try:
            words = words if path.suffix.lower() == ".dot" else plain_words(re.sub(r"</?s>", " ", words))
            yield entry._replace(utterances=(Utterance(words, ""),))
        except ValueError as error:
            yield entry._replace(problem=str(error))


def parse_stm(text: str, path: Path | None, *, markup: bool = False) -> Iterator[Entry]:
    """With `markup`, the words are left as they are written, for scoring."""
    refuse_gb(text, path)
    for number, line in numbered_lines(text):
        fields = line.split(None, 5)
        try:
            if len(fields) < 5:
                raise ValueError("expected `file channel speaker start end words`")
            start, end = parse_span(*fields[3:5])
            words = re.sub(r"^<[^<>\s]*>", "", "".join(fields[5:]))
            if not markup:
                words = "" if IGNORED.search(words) else plain_words(words)
        except ValueError as error:
            yield Entry(fields[0], number, problem=str(error), stray=True)
            continue
        utterance = Utterance(words, fields[2], start, end, parse_channel(fields[1]))
        yield Entry(fields[0], number, (utterance,), side=(fields[0], fields[1]))


def format_ctm(recording: AlignedRecording) -> str:
    """Words, by channel and then by time, and under the names in the transcript, as sclite wants them."""
    channels, rows = recording.channels or {}, list[tuple[str, float, float, str, float]]()
    sides = {tier: f"{file} {channel}" for tier, file, channel in recording.layout.sides}
    for tier, alignment in recording.tiers.items():
        side = sides.get(tier) or sides.get("") or f"{one_field(recording.name.name)} {(channels.get(tier) or 0) + 1}"
        rows += [(side, round(own.start, 3), round(own.end, 3), own.label, own.confidence) for own in alignment.words]
    return "".join(
        f"{side} {start:.3f} {end - start:.3f} {one_field(label)} {confidence:.3f}\n"
        for side, start, end, label, confidence in sorted(rows)
    )
