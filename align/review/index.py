"""The index of a corpus, worst first, and the pages to which it leads. `check` and `view` both write them."""

import json
import os
import posixpath
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from operator import attrgetter
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple
from urllib.parse import quote

import numpy as np

from align.corpus.names import FLAT
from align.corpus.recordings import Recording
from align.jobs.loop import attempt, each, over_corpus
from align.review.facts import Stored
from align.review.findings import Checked, CorpusCheck
from align.review.html import render
from align.review.page import Place, check_length, is_page, tiers_page
from phonesets.errors import LexalignError
from phonesets.outputs import OutputFolder

INDEX = "report.html"

_MOST_WORDS, _BARS = 200, 30


class Chart(NamedTuple):
    title: str
    bars: list[tuple[str, float, float]]  # a description, the value, and the part of it that is flagged
    ticks: list[str]  # spread evenly from one side to the other


class _Task(NamedTuple):
    recording: Recording
    stored: Stored
    saved_as: str
    place: Place


def write_index(
    check: CorpusCheck,
    stored: Mapping[str, Stored],
    wanted: Collection[str],
    folder: OutputFolder,
    title: str,
    **where: Any,
) -> tuple[list[Path], list[LexalignError]]:
    """With a page for each of the `wanted` files, made on the workers. Returns the pages, and why any are missing."""
    shown, names, failures = [], dict[str, str](), list[LexalignError]()
    for own in check.recordings:
        if (file := own.facts.row.file) in wanted and own.facts.sound:
            name = f"{stored[file]['name']}.html"
            name = f"{file}.html" if name.lower() == INDEX else name
            if reason := folder.objection(folder.out / name, is_page):
                failures.append(LexalignError(reason, folder.out / name))
            elif too_long := attempt(check_length, own.facts.sound.seconds, file):
                failures.append(too_long)
            else:
                shown.append(own)
                names[file] = name
    for task, page in over_corpus(each(_page), _tasks(shown, stored, names), attrgetter("recording"), **where):
        path = folder.out / names[task.recording.file]
        if error := page if isinstance(page, LexalignError) else attempt(folder.write, path, page, is_page):
            failures.append(error)
            del names[task.recording.file]
    folder.write(folder.out / INDEX, index_html(check, stored, names, title), is_page)
    return sorted(folder.out / name for name in names.values()), failures


def _tasks(shown: Sequence[Checked], stored: Mapping[str, Stored], pages: Mapping[str, str]) -> list[_Task]:
    order = ["", *pages.values(), ""]
    stems = Counter(own["name"].rpartition("/")[2].lower() for own in stored.values() if "name" in own)
    tasks = []
    for rank, own in enumerate(shown, 1):
        facts = stored[own.facts.row.file]
        recording = Recording(PurePosixPath(facts["name"]), own.facts.row.file, Path(facts["audio"]))
        links = [name and _link(name, order[rank]) for name in (INDEX, order[rank - 1], order[rank + 1])]
        place = Place(f"{links[0]}#{rank}", links[1], links[2], f"{rank:,} of {len(shown):,}", own.faults)
        stem = recording.name.name  # a browser saves every file in one folder
        tasks.append(
            _Task(recording, facts, facts["name"].replace("/", FLAT) if stems[stem.lower()] > 1 else stem, place)
        )
    return tasks


def _page(task: _Task) -> bytes:
    recording, stored, saved_as, place = task
    about = {"title": recording.file, "scored": stored.get("scored", False), "text": stored["text"]}
    tiers = json.loads(stored.get("tiers", "[]"))
    return tiers_page(tiers, recording.audio, saved_as=saved_as, place=place, **about).html.encode()


def _link(page: str, origin: str = INDEX) -> str:
    return "./" + quote(os.fsencode(posixpath.relpath(f"/{page}", f"/{posixpath.dirname(origin)}")))


def index_html(check: CorpusCheck, stored: Mapping[str, Stored], pages: Mapping[str, str], title: str) -> str:
    """`pages` has the path of each file's page, if it has one."""
    rows = [_row(own, stored.get(own.facts.row.file, {}), pages.get(own.facts.row.file)) for own in check.recordings]
    return render(
        "index.html",
        name=title,
        check=check,
        totals=check.totals,
        kinds=Counter(kind for own in check.recordings for kind in own.faults),
        rows=rows,
        without_page=sum(bool(own.facts.sound) for own in check.recordings) - len(pages),
        charts=_charts(check),
        phones=check.phones.most_common(),
        unknown=check.unknown.most_common(_MOST_WORDS),
    )


def _row(checked: Checked, stored: Stored, page: str | None) -> dict[str, Any]:
    row, sound = checked.facts[:2]
    return {
        "file": row.file,
        "link": page and _link(page),
        "text": stored.get("text", ""),
        "faults": list(checked.faults.items()),
        "corrected": stored.get("corrected", False),
        "outline": sound and "".join(map(str, sound.outline)),
        "seconds": sound and round(sound.seconds, 1),
        "snr": sound and sound.snr,
        "confidence": row.confidence,
    }


def _charts(check: CorpusCheck) -> list[Chart]:
    heard = [(own.facts.sound, bool(own.faults)) for own in check.recordings if own.facts.sound]
    confidences = [(own.facts.row.confidence, bool(own.faults)) for own in check.recordings]
    densities = sorted(((sound.density * 100, bad) for sound, bad in heard if sound.clipped), reverse=True)[: 2 * _BARS]
    return [
        _histogram("Duration, in seconds", [(sound.seconds, bad) for sound, bad in heard]),
        _histogram("Signal-to-noise ratio, in dB", [(sound.snr, bad) for sound, bad in heard]),
        _histogram("Confidence in the transcript", confidences, (0, 1)),
        Chart(
            "Clipped samples, in % of a file",
            [(f"number {rank}", value, value * bad) for rank, (value, bad) in enumerate(densities, 1)],
            ["worst", f"{len(densities)} files"] if densities else [],
        ),
    ]


def _histogram(title: str, pairs: Sequence[tuple[float | None, bool]], span: tuple[int, int] | None = None) -> Chart:
    known = np.array([pair for pair in pairs if pair[0] is not None], float).reshape(-1, 2)
    if not len(known):
        return Chart(title, [], [])
    values, flagged = known.T
    low, high = span or (2 * (values.min() // 2), 2 * (values.max() // 2 + 1))
    counts, edges = np.histogram(values, _BARS, (low, high))
    bad = np.histogram(values, edges, weights=flagged)[0]
    bars = [(f"{edges[at]:.3g} to {edges[at + 1]:.3g}", float(counts[at]), float(bad[at])) for at in range(_BARS)]
    return Chart(title, bars, [f"{tick:g}" for tick in np.linspace(low, high, 3)])
