"""Who reads what, in which order: dealt by Latin squares, and kept as a table that people can edit."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from align.formats.tables import format_table, guess_separator, parse_rows
from phonesets.errors import UsageError, as_usage_error
from phonesets.files import read_text, write_text
from phonesets.outputs import check_output

TITLE, VERSION = "# lexalign plan", 1
MAX_BYTES = 1 << 26
MAX_CHARACTERS = 2000  # of one prompt

_SPEAKER = re.compile(r"\w(?:[\w .'-]{0,58}\w)?")  # it names a folder

type AnyPath = str | PathLike[str]
type Plan = Mapping[str, Sequence[str]]  # each speaker's prompts, in order


class Prompt(NamedTuple):
    text: str
    name: str  # of its files, in its speaker's folder


def latin_row(size: int, row: int) -> list[int]:
    """A row of Williams's square, in which, if the size is even, each number also follows each other number once."""
    return [(row + (-at // 2 if at % 2 == 0 else (at + 1) // 2)) % size for at in range(size)]


def deal(sentences: Sequence[str], speakers: int = 1, each: int | None = None) -> Plan:
    """There are as many sets as speakers. One square orders the sets, and another the sentences in each set.

    A speaker stops after `each` sentences; by default all read all.
    """
    each = len(sentences) if each is None else each
    if speakers < 1 or not (fewest := -(-len(sentences) // speakers)) <= each <= len(sentences):
        hint = f"each of {speakers} must read from {fewest} to {len(sentences)}" if speakers > 0 else "there are none"
        raise UsageError(f"the sentences cannot be dealt to the speakers: {hint}")
    count = min(speakers, len(sentences))
    sets, uses, plan = [sentences[first::count] for first in range(count)], Counter[int](), {}
    for speaker in range(speakers):
        prompts: list[str] = []
        for number in latin_row(count, speaker):
            if len(prompts) >= each:
                break
            prompts += [sets[number][at] for at in latin_row(len(sets[number]), uses[number])]
            uses[number] += 1
        plan[f"s{speaker + 1:0{max(2, len(str(speakers)))}}"] = prompts[:each]
    return plan


def named_prompts(speaker: str, texts: Iterable[str]) -> list[Prompt]:
    """A name comes from the text, so that takes keep their prompts when a plan is edited or reordered."""
    prompts, times = [], Counter[str]()
    for text in texts:
        times[text] += 1
        name = f"{speaker}_{hashlib.sha256(text.encode()).hexdigest()[:10]}"
        prompts.append(Prompt(text, name if times[text] == 1 else f"{name}-{times[text]}"))
    return prompts


def check_plan_output(path: AnyPath, inputs: Iterable[AnyPath] = (), overwrite: bool = False) -> None:
    """An earlier plan is replaced only if its title's checksum shows that nobody has edited it."""

    def is_untouched(path: Path) -> bool:
        title, _, table = read_text(path).partition("\n")
        return title == _title(table)

    check_output(path, is_untouched, inputs=inputs, overwrite=overwrite)


def write_plan(plan: Plan, path: AnyPath, *, overwrite: bool = False) -> None:
    """With commas if the name ends in .csv, and otherwise with tabs."""
    check_plan_output(path, overwrite=overwrite)
    rows = ((speaker, text) for speaker, texts in plan.items() for text in texts)
    table = format_table(("speaker", "text"), rows, "," if Path(path).suffix.lower() == ".csv" else "\t")
    write_text(Path(path), f"{_title(table)}\n{table}")


def _title(table: str) -> str:
    return f"{TITLE} {VERSION} {hashlib.sha256(table.encode()).hexdigest()[:8]}"


def read_plan(path: AnyPath) -> Plan:
    path, plan = Path(path), dict[str, list[str]]()
    if path.is_file() and path.stat().st_size > MAX_BYTES:
        raise UsageError(f"a plan may hold at most {MAX_BYTES >> 20} MiB", path)
    with as_usage_error():
        text = read_text(path)
        first = re.search(r"(?im)^.{0,200}\bspeaker\b.{0,200}\btext\b.*|^.{0,200}\btext\b.{0,200}\bspeaker\b.*", text)
        rows = iter(parse_rows(text, guess_separator(first[0] if first else text), path))
    if (version := re.match(rf'"?{TITLE} (\d+)', text)) and version[1] != str(VERSION):
        raise UsageError("a later version of lexalign wrote this plan", path)
    headings = ([cell.lower() for cell in cells] for _, cells in rows)
    if not (heading := next((own for own in headings if {"speaker", "text"} <= set(own)), None)):
        raise UsageError("expected a heading with the columns speaker and text", path)
    for line, cells in rows:
        row = dict(zip(heading, cells, strict=False))
        speaker, prompt = row.get("speaker", ""), " ".join(row.get("text", "").split())
        if any(cells[len(heading) :]):
            raise UsageError("this row has more cells than the heading; put its text in quotes", path, line)
        if fault := prompt_fault(speaker, prompt):
            raise UsageError(fault, path, line)
        plan.setdefault(speaker, []).append(prompt)
    if not plan:
        raise UsageError("the plan has no prompts", path)
    return plan


def prompt_fault(speaker: str, text: str) -> str:
    if not _SPEAKER.fullmatch(speaker):
        return f"a speaker's name is up to 60 letters, digits, spaces and hyphens, and not {speaker[:70]!r}"
    if not 0 < len(text.strip()) <= MAX_CHARACTERS:
        return f"a prompt must have from 1 to {MAX_CHARACTERS} characters"
    return ""
