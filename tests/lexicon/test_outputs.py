"""What the dictionary commands may write over."""

import gc
import gzip

import pytest

from lexicon import build_lexicon, read_lexicon, write_lexicon
from phonesets.errors import UsageError

TEXT = "cat\tK AE1 T\npot\tP AA1 T\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.tsv").write_text(TEXT)
    (tmp_path / "recipe.toml").write_text('[[source]]\npath = "in.tsv"\n')
    return tmp_path


def convert(out, **options):
    return write_lexicon(read_lexicon("in.tsv"), out, **options)


def build(out, **options):
    return build_lexicon("recipe.toml").write(out, **options)


@pytest.mark.parametrize("write", [convert, build])
@pytest.mark.parametrize(
    "notes", ["Buy milk and eggs\nCall the studio\n", "été très chaud\nil pleut déjà\n", "a,b\n1,2\n"]
)
def test_only_a_dictionary_is_replaced_and_never_an_input(folder, write, notes):
    (folder / "notes").write_text(notes, encoding="utf-8")
    with pytest.raises(UsageError, match="another kind of file"):
        write("notes")
    (folder / "link").symlink_to("in.tsv")
    with pytest.raises(UsageError, match="this input"):
        write("link", overwrite=True)
    assert (folder / "notes").read_text(encoding="utf-8") == notes
    (folder / "old").write_text("dog d oh g\n")
    (folder / "to-old").symlink_to("old")
    write("to-old")
    write("notes", overwrite=True)
    assert (folder / "old").read_text() == (folder / "notes").read_text() == TEXT
    assert gc.isenabled()


@pytest.mark.parametrize("name", ["out", "out.sources.tsv"])
def test_an_edited_build_is_kept_and_an_untouched_one_is_renewed(folder, name):
    build("out")
    (folder / "in.tsv").write_text(TEXT + "up\tAH1 P\n")
    build("out")
    edited = (folder / name).read_text() + "zoo\tZ UW1\n"
    (folder / name).write_text(edited)
    (folder / "in.tsv").write_text(TEXT)
    with pytest.raises(UsageError, match="was edited"):
        build("out")
    assert (folder / name).read_text() == edited
    assert "up" in (folder / "out").read_text()
    build("out", overwrite=True)
    assert (folder / "out").read_text() == TEXT


def test_someone_elses_kaldi_folder_is_left_whole(folder):
    convert("ours", format="kaldi-folder")
    convert("ours", phones="beep")
    assert "k ae t" in (folder / "ours/lexicon.txt").read_text()
    (folder / "theirs").mkdir()
    (folder / "theirs/silence_phones.txt").write_text("SIL\nLAU\n")
    with pytest.raises(UsageError, match="not a file that lexalign wrote"):
        convert("theirs", format="kaldi-folder")
    assert [path.name for path in (folder / "theirs").glob("*.txt")] == ["silence_phones.txt"]
    with pytest.raises(UsageError, match="this input"):
        write_lexicon(read_lexicon("ours"), "ours/lexicon.txt", overwrite=True)


def test_a_phone_table_is_an_input(folder, lexalign):
    (folder / "set.tsv").write_text("K k\nA æ ɑ\nT t\nP p\n", encoding="utf-8")
    result = lexalign("lexicon", "convert", "in.tsv", "set.tsv", "--phones", "set.tsv", "--overwrite", status=2)
    assert "this input" in result.stderr


@pytest.mark.parametrize("write", [convert, build])
def test_the_suffix_decides_the_format(folder, write):
    write("a.csv.gz")
    assert gzip.decompress((folder / "a.csv.gz").read_bytes()).startswith(b"word,pronunciation\ncat,K AE1 T\n")
    write("a.pls")
    assert "<phoneme>ˈkæt</phoneme>" in (folder / "a.pls").read_text(encoding="utf-8")
