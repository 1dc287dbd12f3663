"""Arguments that several commands share."""

import os
import re
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from typing import Any

import click

from phonesets.errors import UsageError, as_usage_error

PATH = click.Path(path_type=Path)

corpus = click.argument("corpus", type=PATH, help="A folder of audio with transcripts, one audio file, or a manifest.")
untranscribed = click.argument("corpus", type=PATH, help="A folder of audio, one audio file, or a manifest.")
model = click.option("--model", type=PATH, help="A model file, or english (the default) or universal.")
language = click.option("--language", metavar="CODE", help="The speech's language; see `lexalign languages`.")
g2p = click.option("--g2p", type=PATH, metavar="MODEL", help="Guess unknown words with this G2P model.")
lexicons = click.option(
    "--lexicon", "lexicons", type=PATH, multiple=True, help="A dictionary; the first that has a word wins."
)
accent = click.option(
    "--accent", default="auto", metavar="auto|gb|us", help="The built-in dictionary; auto chooses by speaker."
)
any_accent = click.option(
    "--accent", default="auto", metavar="auto|gb|us", help="The built-in dictionary; auto allows both."
)
keywords = click.option("--keywords", type=PATH, metavar="LIST", help="Give these words their own phone labels.")
phones = click.option("--phones", metavar="SET", help="Write phones in this set.")
phonetic = click.option("--phonetic", is_flag=True, help="The transcripts are phones, not words.")
strict = click.option("--strict", is_flag=True, help="Place every word in its dictionary form, and add nothing.")
hop = click.option("--hop", default=256, help="Samples in a frame of the durations format.")
hop_rate = click.option("--hop-rate", type=int, help="The rate at which --hop counts. Default: the audio's.")
as_json = click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")
overwrite = click.option("--overwrite", is_flag=True, help="Replace outputs that are edited, or not ours.")
jobs = click.option("--jobs", type=click.IntRange(min=1), help="Worker processes. Default: one for each core.")
scheduler = click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask scheduler's workers.")


def speakers(description: str) -> Callable[[Any], Any]:
    return click.option("--speakers", is_flag=False, flag_value="auto", metavar="[N]", help=description)


class SpeakersCommand(click.Command):
    """One whose `--speakers` may stand before a path, which Click would take for the number."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        for at, (word, following) in enumerate(pairwise(args)):
            if word == "--speakers" and not re.fullmatch(r"auto|-?\d+", following):
                args[at] = "--speakers=auto"
        return super().parse_args(ctx, args)


def speaker_count(text: str) -> int | None:
    if not re.fullmatch(r"auto|\d{1,9}", text):
        raise UsageError(f"--speakers takes a number, or nothing to have it found, and not {text!r}")
    return None if text == "auto" else int(text)


def read_keyword_list(path: Path | None) -> tuple[str, ...]:
    if path is None:
        return ()
    from lexicon.keywords import read_keywords

    with as_usage_error():
        return read_keywords(path)


def use_one_thread() -> None:
    """Call it before NumPy loads, where the work is shared out among processes or is in small arrays."""
    from align.jobs.workers import ONE_THREAD

    os.environ.update(ONE_THREAD | dict(os.environ))
