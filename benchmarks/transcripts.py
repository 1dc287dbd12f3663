"""Whether a transcript, as people and tools write it, gives the word times of the plain one.

Some clips are joined into one recording, whose text is then written in each way and aligned.
"""

import argparse
import json
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile

from align import align_corpus
from align.audio.samples import read_audio
from align.formats.json_format import parse_json
from align.formats.textgrid import format_textgrid
from align.formats.tiers import Interval, OutputOptions
from align.jobs.report import Row

RATE = 16_000
LEAD_IN = 7.0  # seconds of quiet, so that subtitles can be early
TOLERANCE = 0.020


class Outcome(NamedTuple):
    row: Row
    share: float  # of the plain transcript's words that have both edges within the tolerance
    tiers: list[str]


def join(clips: Sequence[Path], path: Path) -> list[Interval]:
    """Write the recording, and give each clip's text with its times there."""
    parts, lines, time = [np.random.default_rng(0).normal(0, 3e-4, round(LEAD_IN * RATE))], [], LEAD_IN
    for clip in clips:
        parts.append(read_audio(clip, RATE))
        lines.append(Interval(clip.with_suffix(".lab").read_text().strip().lower(), time, time + len(parts[-1]) / RATE))
        time = lines[-1].end
    soundfile.write(path, np.concatenate(parts), RATE)
    return lines


def versions(lines: Sequence[Interval]) -> Iterator[tuple[str, str]]:
    """File names and texts. The lines alternate between two speakers."""

    def each(form: str, names: Sequence[str] = ("Ann", "Bob"), shift: float = 0.0) -> str:
        return "".join(
            form.format(
                n=at + 1,
                name=names[at % 2],
                text=text,
                start=start,
                end=end,
                stamp=f"{int(start) // 60}:{int(start) % 60:02}",
                cue=f"{clock(start + shift)} --> {clock(end + shift)}",
                bullet=f"\x15{start * 1000:.0f}_{end * 1000:.0f}\x15",
            )
            for at, (text, start, end) in enumerate(lines)
        )

    def clock(time: float) -> str:
        return f"{int(time) // 3600:02}:{int(time) // 60 % 60:02}:{time % 60:06.3f}"

    def reworded(form: str) -> str:
        """With the longest word of each line in that form."""
        longest = [max(line.label.split(), key=len) for line in lines]
        forms = (form.format(word=word, head=word[:3], tail=word[3:]) for word in longest)
        return "\n".join(line.label.replace(old, new, 1) for line, old, new in zip(lines, longest, forms, strict=True))

    yield "plain.txt", each("{text}\n")
    yield "labels.txt", each("{name}: {text}\n")
    yield "questions.txt", each("{name}: {text}\n\n", ("Q", "A"))
    yield "bold-labels.txt", each("**{name}:** {text}\n\n", ("Speaker 1", "Speaker 2"))
    yield "headings.txt", "# Notes from the Field\n\n" + each("## Section {n}\n\n{text}\n\n")
    yield "stamps.txt", each("{stamp}\n{text}\n")
    yield "labels-and-stamps.txt", "Interview with Ann\n\n" + each("{name}  {stamp}\n{text}\n\n")
    yield "html.txt", reworded('<a href="x.html"><em>{word}</em></a>').replace("'", "&#39;").replace("\n", "</p>\n<p>")
    yield "markdown.txt", reworded("[**{word}**](https://example.org/page)")
    yield "broken-words.txt", reworded("{head}-\n{tail}")
    yield "stutters.txt", reworded("{word:.1}-{word:.1}-{word}")
    yield "masked-words.txt", reworded("{word:.1}****")
    segments = [{"id": at, "start": a, "end": b, "text": f" {text}"} for at, (text, a, b) in enumerate(lines)]
    yield "recogniser.json", json.dumps({"text": each(" {text}"), "segments": segments})
    voiced = [own | {"speaker": f"SPEAKER_0{at % 2}"} for at, own in enumerate(segments)]
    yield "json-lines.jsonl", "\n".join(map(json.dumps, voiced))
    rows = ({"audio_filepath": "nemo.wav", "offset": a, "duration": b - a, "text": text} for text, a, b in lines)
    yield "nemo.jsonl", "\n".join(map(json.dumps, rows))
    chat = each("*{name}:\t{text} . {bullet}\n%com:\tsaid with a smile\n", ("MOT", "CHI"))
    yield "chat.cha", f"@UTF8\n@Begin\n@Participants:\tMOT Mother, CHI Target_Child\n{chat}@End\n"
    yield "fave.txt", each("{name:.1}\t{name}\t{start:.3f}\t{end:.3f}\t{text}\n")
    for name, shift in (("in-time", 0), ("3-s-early", -3), ("6-s-early", -6), ("5-s-late", 5)):
        yield f"{name}.srt", each("{n}\n{cue}\n{text}\n\n", shift=shift).replace(".", ",")
    notes = [Interval("a door slams", 1, 2)]
    yield "tiers.TextGrid", format_textgrid({"utterances": list(lines), "notes": notes}, lines[-1].end)


def measure(clips: Sequence[Path], work: Path, accent: str = "auto") -> dict[str, Outcome]:
    """The outputs are left in `work/out`."""
    (corpus := work / "corpus").mkdir(parents=True)
    for name, text in versions(join(clips, audio := work / "joined.wav")):
        (corpus / name).write_text(text, "utf-8")
        (corpus / name).with_suffix(".wav").symlink_to(audio.absolute())
    formats, options = ["json", "textgrid", "srt", "ass", "tokens"], OutputOptions(tiers=("input", "syllables"))
    report = align_corpus(corpus, work / "out", formats=formats, output=options, accent=accent, jobs=1)
    plain, outcomes = _words(work / "out/plain.json")[0], {}
    for row in report.rows:
        words, tiers = _words(work / "out" / Path(row.file).with_suffix(".json"))
        expected, found = ([word.label for word in own] for own in (plain, words))
        blocks = SequenceMatcher(None, expected, found, autojunk=False)
        same = [(plain[a:b], words[c:d]) for _, a, b, c, d in blocks.get_opcodes() if b - a == d - c]
        pairs = [pair for one, other in same for pair in zip(one, other, strict=True)]
        near = sum(max(abs(x.start - y.start), abs(x.end - y.end)) <= TOLERANCE + 1e-9 for x, y in pairs)
        outcomes[Path(row.file).stem] = Outcome(row, near / max(len(plain), len(words)), tiers)
    return outcomes


def _words(path: Path) -> tuple[list[Interval], list[str]]:
    tiers = parse_json(path.read_text("utf-8")).tiers if path.exists() else {}
    words = [Interval("".join(filter(str.isalpha, w.label)), w.start, w.end) for t in tiers.values() for w in t.words]
    return sorted(words, key=lambda word: word.start), list(tiers)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with speech/test")
    parser.add_argument("work", type=Path, help="a new scratch folder")
    arguments = parser.parse_args()
    clips = [
        clip for reader in sorted(arguments.data.glob("speech/test/*/")) for clip in sorted(reader.glob("*.opus"))[:2]
    ]
    for name, (row, share, tiers) in measure(clips, arguments.work).items():
        offset = "" if row.offset is None else f"offset {row.offset:+.2f} s"
        print(f"{name:18} {share:6.1%}  {row.status:8} {offset:15} {', '.join(tiers)} {row.reason}")


if __name__ == "__main__":
    main()
