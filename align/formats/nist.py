"""NIST's scoring formats: CTM, and the markup that STM and trn share."""

import re
from collections.abc import Iterator
from pathlib import Path

from align.formats.tiers import Interval, Tiers, tier_name
from align.formats.times import parse_time
from phonesets.errors import LexalignError

_ALTERNATION = re.compile(r"\{(?=\s)([^{}]*\s/\s[^{}]*)\}|\{([^{}\s/]+(?:/[^{}\s/]+)+)\}")
_TAGS = re.compile(r"(?<=[^\s\\]);[^\s]+")
_HIGH_BYTES = re.compile(r"[\xa1-\xfe]{4}")
_OPTIONAL = re.compile(r"(?<!\S)\(([^\s()]+)\)(?!\S)")


def numbered_lines(text: str) -> Iterator[tuple[int, str]]:
    """Each line that is neither empty nor a comment."""
    for number, line in enumerate(text.split("\n"), 1):
        if (line := line.strip()) and not line.startswith(";;"):
            yield number, line


def refuse_gb(text: str, path: Path | None) -> None:
    """NIST's Mandarin files are in GB 2312, which would pass for Windows-1252 nonsense."""
    if len(_HIGH_BYTES.findall(text)) > 2 and not re.search(r"[^\0-\xff]", text):
        raise LexalignError("this looks like GB 2312; save it as UTF-8 (`iconv -f GB18030 -t UTF-8`)", path)


def plain_words(text: str) -> str:
    """The first wording of each `{ a / b / @ }`, optional `(words)` without their brackets, and no `;tags`."""
    count = text.count("{")
    while count:  # innermost first
        text, count = _ALTERNATION.subn(_first_wording, text)
    text = _OPTIONAL.sub(r"\1", _TAGS.sub("", text)).replace("\\;", ";").replace("(())", "[unintelligible]")
    return " ".join(word for word in text.split() if word != "@")


def _first_wording(match: re.Match[str]) -> str:
    # The aligner can leave out a word that nobody says, but cannot name one that it was not given.
    wordings = (wording.strip() for wording in (match[1] or match[2]).split("/"))
    return next((wording for wording in wordings if wording not in ("@", "")), "")


def parse_ctm(text: str, path: Path | None = None, kind: str = "words") -> dict[str, Tiers]:
    """The tiers of each recording: `kind`, or `CHANNEL - kind` where it has several channels."""
    refuse_gb(text, path)
    recordings: dict[str, Tiers] = {}
    skipping = False
    for index, (number, line) in enumerate(numbered_lines(text)):
        fields = line.split()
        mark = fields[4].upper() if len(fields) > 4 else ""
        if mark in ("<ALT_BEGIN>", "<ALT>", "<ALT_END>"):
            skipping = mark == "<ALT>"  # only the first alternative is kept
        elif not skipping and mark != "@":
            try:
                name, channel, start, length, label = fields[:5]
                time = parse_time(start)
                interval = Interval(_TAGS.sub("", label).replace("\\;", ";"), time, round(time + parse_time(length), 9))
            except ValueError:
                if index == 0:  # a title
                    continue
                message = f"expected `file channel start duration word`, found {line[:60]!r}"
                raise LexalignError(message, path, number) from None
            recordings.setdefault(name, {}).setdefault(channel.upper(), []).append(interval)
    if not recordings and any(numbered_lines(text)):
        raise LexalignError("expected lines of `file channel start duration word`", path, 1)
    return {
        name: {
            tier_name(channel if len(channels) > 1 else "", kind): sorted(intervals, key=lambda item: item.start)
            for channel, intervals in channels.items()
        }
        for name, channels in recordings.items()
    }
