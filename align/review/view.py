"""Pages for a recording or a corpus, from a fresh alignment or from labels."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from operator import itemgetter
from os import PathLike
from pathlib import Path
from typing import Any

import phonesets
from align.audio.samples import audio_info
from align.corpus.discovery import find_recordings
from align.corpus.labels import Labels, find_labels, labels_for
from align.corpus.origins import Origin
from align.corpus.recordings import Recording
from align.formats.json_format import parse_json
from align.jobs.alignment import Aligned, align_recordings
from align.jobs.loop import each, over_corpus
from align.jobs.report import FAILED, OK, Row
from align.jobs.settings import Settings
from align.review.check import inspect_corpus, review_folder
from align.review.facts import Stored, recording_facts
from align.review.findings import CorpusCheck
from align.review.index import write_index
from align.review.page import (
    Page,
    Tier,
    alignment_tiers,
    check_length,
    in_phone_set,
    is_page,
    label_tiers,
    tiers_page,
)
from phonesets.errors import LexalignError, UsageError, as_usage_error, in_file
from phonesets.files import read_text
from phonesets.outputs import OutputFolder, check_output

type AnyPath = str | PathLike[str]
type Written = tuple[list[Path], list[LexalignError]]

_WHERE = ("jobs", "scheduler", "progress")


def write_pages(corpus: AnyPath, out: AnyPath, *, labels: AnyPath | None = None, **options: Any) -> Written:
    """Write `out/NAME.html` for each recording, or `out` itself if it ends in .html. Returns them, and the failures.

    Several recordings also get an index, `out/report.html`. Without `labels`, they are aligned first, with the options
    of `align_corpus`.
    """
    corpus, out = Path(corpus).absolute(), Path(out)
    recordings, is_named = find_recordings(corpus, exclude=out), out.suffix.lower() in (".html", ".htm")
    if options.get("phones"):
        with as_usage_error():
            phonesets.load(options["phones"])
    if len(recordings) == 1:
        return _write_one(recordings[0], out, is_named, labels, options)
    if is_named:
        raise UsageError(f"there are {len(recordings)} recordings, each with a page of its own: name a folder", out)
    review_folder(out, recordings, options)
    if labels:
        rows, stored = _inspect_labels(recordings, labels, options)
        check = CorpusCheck.of(rows, stored)
    else:
        report, stored = inspect_corpus(corpus, recordings, out, True, options)
        rows, check = report.rows, CorpusCheck.of([*report.rows, *report.earlier], stored, report.notes)
    with review_folder(out, recordings, options) as folder:
        wanted = {file for file, own in stored.items() if "tiers" in own}
        where = {name: options.get(name) for name in _WHERE}
        pages, failures = write_index(check, stored, wanted, folder, corpus.name, **where)
    return pages, [LexalignError(row.reason, row.file) for row in rows if row.status == FAILED] + failures


def _write_one(
    recording: Recording, out: Path, is_named: bool, labels: AnyPath | None, options: dict[str, Any]
) -> Written:
    overwrite, where = options.pop("overwrite", False), {name: options.pop(name, None) for name in _WHERE}
    settings, path = Settings.of(**options), out if is_named else out / f"{recording.name}.html"
    inputs = [recording.audio, recording.transcript, labels, *settings.files]
    if folder := None if is_named else OutputFolder(out, inputs=inputs, overwrite=overwrite):
        folder.check(path, is_page)
    else:
        check_output(path, is_page, inputs=inputs, overwrite=overwrite)
    check_length(audio_info(recording.audio).duration, recording.audio)
    if not labels:
        [(_, page)] = align_recordings([(recording, _aligned_page)], settings, **where)
    elif isinstance(found := _labels_of([recording], labels)[0], Labels):
        tiers, scored = _labelled_tiers(found, options.get("phones"))
        page = tiers_page(tiers, recording.audio, title=recording.file, scored=scored)
    else:
        page = found
    if isinstance(page, LexalignError):
        return [], [page]
    if folder:
        with folder:
            folder.write(path, page.html, is_page)
    else:
        page.save(path, overwrite=overwrite)
    return [path], []


def _aligned_page(aligned: Aligned) -> Page:
    return tiers_page(alignment_tiers(aligned.result.tiers), aligned.recording.audio, title=aligned.recording.file)


def _labels_of(recordings: Sequence[Recording], source: AnyPath) -> list[Labels | LexalignError]:
    found, errors, others, _ = labels_for(recordings, source)
    lacking = str(others[0]) if others and not found else f"{source} has no timed labels for it"
    return [found.get(at) or errors.get(at) or LexalignError(lacking, own.file) for at, own in enumerate(recordings)]


def _inspect_labels(
    recordings: Sequence[Recording], source: AnyPath, options: Mapping[str, Any]
) -> tuple[list[Row], dict[str, Stored]]:
    tasks = list(zip(recordings, _labels_of(recordings, source), strict=True))
    work = each(partial(_labelled_facts, options.get("phones")))
    where: dict[str, Any] = {name: options.get(name) for name in _WHERE}
    rows, stored = [], {}
    for (recording, _), found in over_corpus(work, tasks, itemgetter(0), **where):
        if isinstance(found, LexalignError):
            found = Row(recording.file, FAILED, found.message), {}
        rows.append(found[0])
        stored[recording.file] = found[1]
    return sorted(rows, key=itemgetter(0)), stored


def _labelled_facts(phones: str | None, task: tuple[Recording, Labels | LexalignError]) -> tuple[Row, Stored]:
    recording, labels = task
    audio_info(recording.audio)  # says what is wrong with it, if anything is
    stored = recording_facts(recording)
    if isinstance(labels, LexalignError):
        return Row(recording.file, FAILED, labels.message if labels.path == recording.file else str(labels)), stored
    tiers, scored = _labelled_tiers(labels, phones)
    is_corrected = labels.origin is Origin.CORRECTED
    row = Row(recording.file, OK, speaker=" ".join(dict.fromkeys(own.speaker for own in recording.utterances)))
    if labels.row and not is_corrected:
        row = Row(recording.file, *labels.row[1:])
    return row, stored | {"tiers": json.dumps(tiers), "scored": scored, "corrected": is_corrected}


def _labelled_tiers(labels: Labels, phones: str | None) -> tuple[list[Tier], bool]:
    """With whether they have confidences. Our JSON has, but they say nothing of labels corrected since."""
    tiers, scored, path = label_tiers(labels.tiers), False, labels.path.with_suffix(".json")
    with suppress(LexalignError):
        if path.is_file() and list(find_labels(path).values()) == [labels.tiers]:
            tiers, scored = alignment_tiers(parse_json(read_text(path)).tiers), True
    american = bool(labels.row) and Row(*labels.row).accent == "us"
    with in_file(labels.path):
        return in_phone_set(tiers, phones, american=american) if phones else tiers, scored
