"""CHAT, the transcripts of CHILDES and TalkBank."""

import re
from pathlib import Path

from align.alignment import Utterance
from align.formats.nist import numbered_lines
from align.formats.tiers import Cue
from phonesets.errors import LexalignError

_MAIN_TIER = re.compile(r"\*([^\s:*]+):\s*(.*)", re.DOTALL)
_BULLET = re.compile(r"[\x15•·](?:%\w+:\"[^\"]*\"_)?(\d{1,9})_(\d{1,9})-?[\x15•·]")
# From CHAT's markup to what was said, in this order.
_REWRITES = [
    (r"\[[^\[\]]*\]|[<>‹›]", " "),  # codes and glosses, and the scopes that they apply to
    (r"(?<!\S)(?:&\*|&[{}]|0)\S*", ""),  # another speaker's word, a long event's edge, an omitted word
    (r"(?<!\S)\+\S*?([.?!]?)(?!\S)", r"\1"),  # linkers and special terminators
    (r"\([^()\s]*\)", ""),  # pauses, and sounds left out of a word
    (r"(?<!\S)&=(\w+)\S*", r"[\1]"),
    (r"(?<!\S)(?:xxx|yyy|www)(?!\w)", "[unintelligible]"),
    (r"(?<!\S)&\+(\S+)", r"\1-"),
    (r"(?<!\S)&[-~]?(?=\w)|@\S+|↫[^↫]*↫", ""),  # fillers' and special forms' marks; repeated sounds
    (r"(?<=\w)[+_](?=\w)", " "),
    (r"[:^ˈˌ≠↑↓⇗↗→↘⇘∞≈≋≡⌈⌉⌊⌋°◉∆∇☺∬Ϋ⁎⁇§▁▔]", ""),  # lengthening, stress and conversation analysis
    (r"[‡„]", ","),
    (r"\s+", " "),
    (r" (?=[.?!,])", ""),
]


def is_chat(text: str) -> bool:
    return bool(re.search(r"(?m)^@(?:UTF8|Begin)\s*$", text[:1000]))


def parse_chat(text: str, path: Path | None = None) -> list[Cue]:
    """A cue for each main tier. Headers and dependent tiers are left out."""
    lines, tiers = text.split("\n"), list[tuple[int, list[str]]]()
    for number, line in numbered_lines(text):
        if tiers and lines[number - 1][0] in " \t":
            tiers[-1][1].append(line)
        elif line[0] in "*%@":
            tiers.append((number, [line]))
        elif tiers:  # before them, it is a title
            raise LexalignError(f"expected a line that starts with *, % or @, found {line[:60]!r}", path, number)
    cues = [_cue(" ".join(parts), path, number) for number, parts in tiers if parts[0][0] == "*"]
    if not cues and text.strip():
        raise LexalignError("no line is a speaker's, such as `*CHI: more juice .`", path, 1)
    return cues


def _cue(line: str, path: Path | None, number: int) -> Cue:
    if not (match := _MAIN_TIER.fullmatch(line)):
        raise LexalignError(f"expected `*CODE:` and words, found {line[:60]!r}", path, number)
    times = [int(time) / 1000 for bullet in _BULLET.findall(match[2]) for time in bullet] or [0.0]
    words = _BULLET.sub(" ", match[2])
    if "\x15" in words:
        raise LexalignError("a time bullet does not hold `start_end` in milliseconds", path, number)
    for pattern, replacement in _REWRITES:
        words = re.sub(pattern, replacement, words)
    turns = (Utterance(words.strip(), match[1]),) if any(map(str.isalnum, words)) else ()
    return Cue(min(times), max(times), turns=turns)
