import shutil
import struct
from contextlib import suppress
from itertools import pairwise
from pathlib import PurePosixPath

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from align.alignment import Alignment, Gap, Phone, Word
from align.corpus.labels import read_labels, read_mlf
from align.formats.htk.config import read_grid
from align.formats.htk.labels import corpus_files, format_lab, parse_lab, parse_mlf, rows_to_tiers
from align.formats.tiers import AlignedRecording, OutputOptions
from align.jobs.features import write_features
from align.jobs.folder import align_corpus
from phonesets.errors import LexalignError, UsageError


def word(label, *phones):
    own = tuple(Phone(*phone, score=-2.0) for phone in phones)
    return Word(label, own[0].start, own[-1].end, phones=own)


def lab(*speakers, duration=1.0, gaps=(), frames=None, rate=16000):
    tiers = {str(at): Alignment(tuple(words), duration, untranscribed=gaps) for at, words in enumerate(speakers)}
    return format_lab(AlignedRecording(PurePosixPath("a"), duration, rate, tiers), OutputOptions(frames=frames))


def test_rows_are_on_the_frame_grid_and_quoted():
    words = [word("'em", ("ax", 0.1075, 0.2075), ("m", 0.2075, 0.3075)), word("42", ("4", 0.3075, 0.31))]
    assert lab(words, gaps=(Gap(0.5075, 0.6075),)).splitlines() == [
        "0 1000000 sil 0.000000 sil",
        "1000000 2000000 ax -20.000000 \\'em",
        "2000000 2800000 m -16.000000",
        '2800000 3100000 "4" -6.000000 "42"',
        "3100000 5000000 sil 0.000000 sil",
        "5000000 6000000 spn 0.000000 <untranscribed>",
        "6000000 9800000 sil 0.000000 sil",  # a second of audio has 98 windows of 25 ms
    ]
    assert lab(words, frames=(0.005, 0.032)).splitlines()[-1].split()[1] == "9700000"


def test_states():
    text = lab([word("at", ("ae", 0, 0.5075, 1, ((0, 0.0), (2, 0.2075))), ("t", 0.5075, 1, 1, ((0, 0.5075),)))])
    assert text.splitlines() == [
        "0 2000000 s2 -40.000000 ae -100.000000 at",
        "2000000 5000000 s4 -60.000000",
        "5000000 9800000 s2 -96.000000 t -96.000000",
    ]
    assert corpus_files({"a": text})["htk/phones.mlf"] == '#!MLF!#\n"*/a.lab"\n0 5000000 ae\n5000000 9800000 t\n.\n'


def test_overlapping_words_are_no_example_of_any_phone():
    text = lab([word("a", ("ey", 0.1, 0.3)), word("e", ("iy", 0.6, 0.7))], [word("i", ("ay", 0.2, 0.4))])
    assert [line.split()[2] for line in text.splitlines()] == ["sil", "spn", "sil", "iy", "sil"]


@given(st.lists(st.floats(0, 1), min_size=2, max_size=60, unique=True).map(sorted))
def test_every_phone_gets_its_frames_inside_the_feature_file(times):
    words = [word("w", ("p", start, end)) for start, end in pairwise(times)]
    rows = [line.split() for line in lab(words).splitlines()]
    assert sum(row[2] == "p" for row in rows) == len(words)
    assert (rows[0][0], rows[-1][1]) == ("0", "9800000")
    assert all(int(row[0]) < int(row[1]) and int(row[1]) % 100_000 == 0 for row in rows)
    assert all(one[1] == other[0] for one, other in pairwise(rows))
    assert len(words) > 30 or all(int(row[1]) - int(row[0]) >= 300_000 for row in rows)  # or HInit drops it


def test_a_phone_that_skips_states_still_has_three_frames():
    text = lab([word("a", ("p", 0.1, 0.5, 1, ((0, 0.1),)), ("q", 0.5, 0.52, 1, ((0, 0.5), (2, 0.51))))])
    start, end, _ = corpus_files({"a": text})["htk/phones.mlf"].splitlines()[-3].split()
    assert int(end) - int(start) == 300_000


@pytest.mark.parametrize("source", ["", "SOURCERATE = 453.5"])
def test_a_frame_is_a_whole_number_of_samples(tmp_path, source):
    (config := tmp_path / "config").write_text(f"TARGETKIND = MFCC\nTARGETRATE = 1e5\nWINDOWSIZE = 25e4\n{source}")
    soundfile.write(tmp_path / "a.wav", np.zeros(30 * 22050), 22050)
    [path], _ = write_features(tmp_path / "a.wav", tmp_path / "out", config)
    count = (30 * 22050 - 551) // 220 + 1
    assert struct.unpack(">ii", path.read_bytes()[:8]) == (count, 100_000)
    start = (2800 * 220 + (551 - 220) / 2) / 22050
    rows = lab([word("a", ("p", start, 29))], duration=30, rate=22050, frames=read_grid(config)).splitlines()
    assert (rows[1].split()[0], rows[-1].split()[1]) == ("280000000", f"{count}00000")


def test_rows_outside_an_entry_are_not_passed_over():
    first, second = parse_mlf('#!MLF!#\n"*/a.lab"\nend\n.\nnext\n.\n#!MLF!#\n"*/b.lab"\nfine\n.\n')
    assert str(first[2]) == "line 5: 'next' comes after the `.` that ends its entry"
    assert second[2][0].labels == ["fine"]
    with pytest.raises(LexalignError, match="line 2: a pattern that points to a folder"):
        list(parse_mlf('#!MLF!#\n"*" -> "labels"\n'))
    with pytest.raises(LexalignError, match="line 3: expected `end colour label`"):
        parse_lab("# \n0.1 125 a\n0,2 125 b\n")


@given(st.lists(st.sampled_from([*'."#/*\\-+^ \n', "\n.\n", '"*/a.lab"\n', "0 100000 ", "0.5 12 ", "a", "[2]", "///"])))
def test_any_text_gives_rows_or_a_message(parts):
    with suppress(LexalignError):
        for rows in [parse_lab("".join(parts)), *(own for *_, own in parse_mlf("".join(parts)))]:
            tiers = rows_to_tiers(rows) if isinstance(rows, list) else {}
            assert all(own.start < own.end for tier in tiers.values() for own in tier)


def test_the_dictionary_is_sorted_by_bytes_and_entries_are_told_apart():
    labels = ["zoo", "école", "Zed", "'em", "42", "a_b", 'say "x"', "back\\slash"]
    text = lab([word(label, ("p", at / 10, at / 10 + 0.1)) for at, label in enumerate(labels)])
    files = corpus_files({"sa1": text, "al/sa1": text, 'al/o"ne': text})
    assert files["htk/dict"].splitlines() == [
        *("\\'em p", '"42" p', "Zed p", "a_b p", "back\\\\slash p", '"say \\"x\\"" p', "sil sil", "zoo p", "école p")
    ]
    assert files["htk/phones.list"] == "p\nsil\n"
    entries = list(parse_mlf(files["htk/words.mlf"]))
    assert [name for name, *_ in entries] == ["al/sa1", 'o"ne', "sa1"]
    assert [row.labels[0] for row in entries[0][2]] == labels


def test_the_mlf_is_whole_after_a_partial_rerun_and_edits_are_kept(example, tmp_path):
    corpus, out = shutil.copytree(example, tmp_path / "corpus"), tmp_path / "out"
    for number in range(20):  # more than choose the accent, so that one can change alone
        for suffix in (".wav", ".lab"):
            shutil.copy(corpus / f"reader/austen-0880{suffix}", corpus / f"reader/copy{number}{suffix}")

    def run(**options):
        return align_corpus(corpus, out, formats=["mlf", "lab"], states=True, accent="us", jobs=1, **options)

    run()
    whole, entries = (out / "aligned.mlf").read_text(), read_mlf(out / "aligned.mlf")
    assert len(entries) == 25
    assert entries["copy1"] == read_labels(out / "reader/copy1.lab")
    spoken = [own.label for own in entries["copy1"]["words"] if own.label != "sil"]
    assert spoken == (corpus / "reader/copy1.lab").read_text().split()
    (out / "reader/copy1.lab").unlink()
    (out / "aligned.mlf").unlink()
    assert run().reused == 24
    assert (out / "aligned.mlf").read_text() == whole
    (out / "aligned.mlf").write_text("mine")
    assert run().kept == [out / "aligned.mlf"]
    assert (out / "aligned.mlf").read_text() == "mine"
    with pytest.raises(UsageError, match="would replace this input"):
        run(lexicons=[out / "htk/dict"], overwrite=True)
