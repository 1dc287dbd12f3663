from contextlib import suppress

import numpy as np
import parselmouth
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from parselmouth.praat import call

from align.corpus.labels import find_labels, read_ctm, read_labels, read_mlf
from align.formats.textgrid import format_textgrid
from phonesets.errors import LexalignError

GRID = format_textgrid({"word": [("hi", 0.5, 1.0)], "phone": [("h", 0.5, 0.75), ("aɪ", 0.75, 1.0)]}, 2.0)
MLF = """#!MLF!#
"*/one.rec"
0 1000000 s2 -10.5 sil -30.25 SIL
1000000 2000000 s2 -1.0 sil-ax+m -3.0 \\'em
2000000 3000000 s4 -2.0
3000000 4000000 s2 -1.0 ax-m -1.0
4000000 4000000 s2 0.0 sp 0.0
4000000 5000000 s2 -1.0 t -1.0 "2"
5000000 6000000 s2 -1.0 sp -1.0
.
"*/deep/two.lab"
0 1000000 k caf\\303\\251
1000000 2000000 ey
///
0 2000000 x other
.
"*/untimed.lab"
HELLO
.
"""
SAMPLES = {
    "a.TextGrid": GRID,
    "a.phn": "0 8000 h#\n8000 16000 aɪ\n",
    "a.lab": "0 5000000 sil\n5000000 6000000 ay\n6000000 7000000 t\n",
    "a.ctm": ";; note\na 1 0.5 0.25 hi 0.9\na 1 1 0.5 café\n",
    "a.mlf": MLF,
}


def praat_tiers(path):
    call(grid := parselmouth.read(str(path)), "Convert to Unicode")
    queries = ("Get label of interval", "Get start time of interval", "Get end time of interval")
    for tier in range(1, call(grid, "Get number of tiers") + 1):
        if call(grid, "Is interval tier", tier):
            count = call(grid, "Get number of intervals", tier)
            rows = ([call(grid, query, tier, at + 1) for query in queries] for at in range(count))
            yield [(label.strip(), start, end) for label, start, end in rows if label.strip()]


def test_every_real_textgrid_reads_as_in_praat(shared):
    paths = sorted(shared.glob("formats/textgrid/*/*.TextGrid"))
    assert len(paths) >= 33
    for path in paths:
        assert list(read_labels(path).values()) == list(praat_tiers(path)), path


@pytest.mark.parametrize("command", ["Save as text file", "Save as short text file", "Save as binary file"])
def test_what_praat_saves(tmp_path, command):
    grid = call("Create TextGrid", 0, 2, "words bell", "bell")
    call(grid, "Insert boundary", 1, 1e-5)
    call(grid, "Set interval text", 1, 2, 'a "ʃ" ! 3\n😀')
    call(grid, "Insert point", 2, 1, "ding")
    call(grid, command, str(tmp_path / "a.TextGrid"))
    assert read_labels(tmp_path / "a.TextGrid") == {"words": [('a "ʃ" ! 3\n😀', 1e-5, 2)]}


def test_aligned_mlf_rows(tmp_path):
    (path := tmp_path / "a.mlf").write_text(MLF)
    one, two = read_mlf(path).values()
    assert list(read_mlf(path)) == ["one", "deep/two"]
    assert one["words"] == [("SIL", 0, 0.1), ("'em", 0.1, 0.4), ("2", 0.4, 0.5)]
    assert one["phones"] == [("sil", 0, 0.1), ("ax", 0.1, 0.3), ("m", 0.3, 0.4), ("t", 0.4, 0.5), ("sp", 0.5, 0.6)]
    assert len(one["states"]) == 6
    assert two == {"words": [("café", 0, 0.2)], "phones": [("k", 0, 0.1), ("ey", 0.1, 0.2)]}


def test_real_htk_files(shared):
    formats = shared / "formats"
    mono, full = (read_labels(formats / f"htk-lab/merlin/{kind}/testutt_001.lab") for kind in ("mono", "full"))
    assert mono["phones"][:2] == [("pau", 0, 0.22), ("ao", 0.22, 0.32503)]
    assert full == mono
    phones, states = (read_labels(formats / f"htk-lab/nnmnkwii/arctic_a0009_{kind}.lab") for kind in ("phone", "state"))
    assert states["phones"] == phones["phones"]
    assert len(states["states"]) == 5 * len(phones["phones"]) == 200
    scored = read_labels(formats / "htk-mlf/nzilbb/test-scores-noises.mlf")
    assert scored["words"][1:3] == [("our", 0.12, 0.26), ("family", 0.26, 0.9)]
    plain, hyphen = (read_mlf(formats / f"htk-mlf/nzilbb/{name}.mlf") for name in ("test", "test-hyphen"))
    assert list(plain.values()) == list(hyphen.values())
    assert plain["AP511_MikeThorpe.eaf_1.373_7.131"]["phones"][1] == ("_#", 0.07, 0.19)


def test_real_ctm_files(shared):
    folder = shared / "formats/ctm/sctk"
    for name in ("lvc_hyp", "lvc_hypc", "lvc_hypm"):
        tiers = read_ctm(folder / f"{name}.ctm")["2347"]
        assert next(iter(tiers.values()))[:2] == [("THEY", 0.05, 0.29), ("PRIDE", 1.02, 1.31)]
    words = read_ctm(folder / "lvc_hyp.ctm")["2347"]["B - words"]
    assert [word.label for word in words if 76.2 < word.start < 76.9] == ["IT", "HOME"]
    assert read_labels(folder / "test.cantonese.ctm")["words"][0] == ("食", 11.24, 11.647)
    with pytest.raises(LexalignError, match="save it as UTF-8"):
        read_ctm(folder / "mand_hyp.ctm")


@pytest.mark.parametrize(
    ("text", "tiers"),
    [
        ("0 4000000 one\n4000000 9000000 two\n", {"words": [("one", 0, 0.4), ("two", 0.4, 0.9)]}),
        ("0 0.1 w\n0.1 0.25 ah\n", {"phones": [("w", 0, 0.1), ("ah", 0.1, 0.25)]}),
        ("0.0 1000000.0 w\n1000000.0 2500000.0 ah\n", {"phones": [("w", 0, 0.1), ("ah", 0.1, 0.25)]}),
    ],
)
def test_label_files_of_one_level(tmp_path, text, tiers):
    (tmp_path / "a.lab").write_text(text)
    assert read_labels(tmp_path / "a.lab") == tiers


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.replace("\n", " \n\n").encode(),
        lambda text: text.replace("0 ", "0\t").rstrip().encode(),
        lambda text: f"Labels of my corpus\n\n{text}".encode(),
    ],
)
def test_however_it_was_saved(tmp_path, name, save):
    (tmp_path / name).write_text(SAMPLES[name], "utf-8")
    expected = find_labels(tmp_path)
    (tmp_path / name).unlink()
    (tmp_path / f"a{name[1:].upper()}").write_bytes(save(SAMPLES[name]))
    assert find_labels(tmp_path) == expected != {}


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.TextGrid", "hello", ":1: not a TextGrid"),
        ("a.TextGrid", GRID[:-40], "cut short"),
        ("a.TextGrid", GRID.replace("size = 2", "size = 1"), ":28: .* more tiers or intervals"),
        ("a.TextGrid", GRID.replace("xmax = 0.75", "xmax = 0.25"), "'h' runs from 0.5 to 0.25"),
        ("a.phn", "0 10 a\n10 b\n", ":2: expected `first-sample"),
        ("a.lab", "just some words", "transcript, with no times"),
        ("a.mlf", MLF.replace("2000000 3000000", "2000000 x"), ":5: expected `start end label`"),
        ("a.ctm", "a 1 0 1 x\na 1 nan 1 y\n", ":2: expected `file channel"),
        ("a.docx", "", "not a known kind"),
    ],
)
def test_bad_files_name_the_line(tmp_path, name, text, message):
    (tmp_path / name).write_text(text, "utf-8")
    with pytest.raises(LexalignError, match=message):
        read_labels(tmp_path / name)


def test_a_folder_of_mixed_files(tmp_path):
    (tmp_path / "s").mkdir()
    files = {
        "s/a.TextGrid": GRID,
        "s/a.wrd": "0 1 older\n",
        "s/a.lab": "1 2 3 go",
        "s/._a.TextGrid": "junk",
        "b.PHN": "0 8000 h#\n",
        "b.WRD": "4000 8000 she\n",
        "settings.json": "{}",
        "bad.TextGrid": "",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text, "utf-8")
    soundfile.write(tmp_path / "b.wav", np.zeros(8000), 8000)
    errors = []
    assert find_labels(tmp_path, on_error=errors.append) == {
        "b": {"phones": [("h#", 0, 1)], "words": [("she", 0.5, 1)]},
        "s/a": {"words": [("hi", 0.5, 1)], "phones": [("h", 0.5, 0.75), ("aɪ", 0.75, 1)]},
    }
    assert [error.path.name for error in errors] == ["bad.TextGrid"]
    with pytest.raises(LexalignError, match=r"bad\.TextGrid"):
        find_labels(tmp_path)


@pytest.mark.parametrize("name", SAMPLES)
@given(st.integers(0, 600), st.integers(0, 20), st.text('0189.-e"\\\n <[*²', max_size=5))
def test_damage_gives_labels_or_a_message(tmp_path_factory, name, place, length, junk):
    text, path = SAMPLES[name], tmp_path_factory.getbasetemp() / name
    place %= len(text)
    path.write_text(text[:place] + junk + text[place + length :], "utf-8")
    with suppress(LexalignError):
        found = find_labels(path)
        assert all(item.start <= item.end for tiers in found.values() for tier in tiers.values() for item in tier)
