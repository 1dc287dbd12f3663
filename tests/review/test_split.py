from collections import Counter
from contextlib import suppress

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from align.corpus.metadata import Item, read_items
from align.corpus.split import aurora_conditions, split_items, write_lists
from phonesets.errors import LexalignError, UsageError

CONDITIONS = ["High speed good road", "Low speed rough road", "Stopped with motor running", "Town traffic"]


@pytest.fixture
def table(tmp_path):
    random, lines = np.random.default_rng(0), ["Sessions", "", "File;Speaker ID;Gender;Age;Microphone;Condition"]
    for speaker in range(100):
        about = f"s{speaker};{'Female' if speaker < 30 else 'm'};{20 + speaker % 40}"
        for condition in random.choice(CONDITIONS, 2, replace=False):
            for _ in range(random.integers(3, 9)):
                lines += [
                    f"f{len(lines)}{mic[0]}.wav;{about};{mic};{condition}" for mic in ("close-talking", "hands-free")
                ]
    (tmp_path / "table.csv").write_text("\r\n".join(lines), encoding="utf-16")
    return tmp_path / "table.csv"


def speakers(items):
    return {item.speaker for item in items}


def test_lists_are_disjoint_balanced_and_seeded(table):
    items = read_items(table)
    lists = split_items(items, balance=["sex", "age"])
    assert [len(speakers(own)) for own in lists.values()] == pytest.approx([80, 10, 10], abs=1)
    assert sorted(item.name for own in lists.values() for item in own) == [item.name for item in items]
    for own, share in zip(lists.values(), (0.8, 0.1, 0.1), strict=True):
        assert len(own) / len(items) == pytest.approx(share, abs=0.01)
        assert len(speakers(item for item in own if item.values["sex"] == "f")) == pytest.approx(30 * share, abs=1)
        assert np.mean([int(item.values["age"]) for item in own]) == pytest.approx(37.5, abs=3)
    assert split_items(items, balance=["sex", "age"]) == lists != split_items(items, balance=["sex", "age"], seed=1)


@given(st.lists(st.floats(0, 1e4), min_size=3, max_size=12), st.integers(0, 9))
def test_no_list_is_empty(weights, seed):
    items = [Item(f"f{at}", f"s{at}", {}, weight) for at, weight in enumerate(weights)]
    sizes = list(map(len, split_items(items, shares=(98, 1, 1), seed=seed).values()))
    assert min(sizes) >= 1
    assert sum(sizes) == len(items)


def test_aurora(table):
    items = read_items(table)
    lists = aurora_conditions(items, balance=["sex"])
    seen = {name: {(o.values["microphone"][0], o.values["condition"][0]) for o in own} for name, own in lists.items()}
    assert len(seen["well-matched/train"]) == len(seen["well-matched/test"]) == 8
    assert seen["medium-mismatch/train"] == {("h", "L"), ("h", "S"), ("h", "T")}
    assert seen["medium-mismatch/test"] == {("h", "H")}
    assert seen["high-mismatch/train"] == {("c", letter) for letter in "HLST"}
    assert seen["high-mismatch/test"] == {("h", "H"), ("h", "L"), ("h", "T")}
    for name in ("well-matched", "medium-mismatch", "high-mismatch"):
        assert not speakers(lists[f"{name}/train"]) & speakers(lists[f"{name}/test"])
    assert speakers(lists["high-mismatch/train"]) == speakers(lists["well-matched/train"])
    fast = Counter(item.speaker for item in items if item.values["condition"][0] == "H")
    assert sorted(fast[name] for name in speakers(lists["medium-mismatch/test"])) == sorted(fast.values())[-30:]


def test_speakers_who_share_a_recording_stay_together(tmp_path):
    (tmp_path / "t.tsv").write_text("file\tspeaker\na\tann + bob\nb\tBob\nb\tcy\nc\tdee\n")
    lists = split_items(read_items(tmp_path / "t.tsv"), shares=(2, 1))
    assert [{item.name for item in own} for own in lists.values()] == [{"a", "b"}, {"c"}]


def test_tables_joined_end_to_end(tmp_path):
    (tmp_path / "t.tsv").write_text("file\tspeaker\tseconds\na\tann\t2\nfile\tspeaker\tseconds\nb\tbob\t3\n")
    assert [(item.speaker, item.weight) for item in read_items(tmp_path / "t.tsv")] == [("ann", 2), ("bob", 3)]


def test_speakers_that_the_metadata_names(tmp_path):
    (tmp_path / "t.tsv").write_text("file\tspeaker\na\tx\nb\tx\nc\tcy\n")
    (tmp_path / "report.tsv").write_text("file\tstatus\tspeaker\na\tok\tann + bob\nb\tok\tbob\nc\tfailed\t\n")
    items = read_items(tmp_path / "t.tsv", tmp_path / "report.tsv")
    assert {(item.name, item.speaker) for item in items} == {("a", "ann"), ("b", "ann"), ("c", "cy")}


def test_a_recording_with_no_transcript_has_its_folders_speaker(tmp_path):
    (folder := tmp_path / "read/ann").mkdir(parents=True)
    for name in "ab":
        soundfile.write(folder / f"{name}.wav", np.zeros(8000), 8000)
    (folder / "a.lab").write_text("hello")
    assert speakers(read_items(tmp_path)) == {"read/ann"}


def test_a_list_left_from_another_split_is_emptied(table, tmp_path):
    items = read_items(table)
    write_lists(split_items(items), tmp_path)
    write_lists(two := split_items(items, shares=(1, 1)), tmp_path, overwrite=True)
    write_lists(two, tmp_path)  # the same split again is no other
    assert (tmp_path / "dev.txt").read_text() == ""


def test_the_command_on_a_corpus(tmp_path, lexalign):
    for name in "abcd":
        (tmp_path / "in" / name).mkdir(parents=True)
        soundfile.write(tmp_path / "in" / name / "x.wav", np.zeros(8000), 8000)
    (tmp_path / "who.tsv").write_text("speaker\tsex\na\tf\nb\tf\nc\tm\nd\tm\n")
    shown = lexalign("split", "in", "out", "--metadata", "who.tsv", "--shares", "50,50", cwd=tmp_path).stdout
    assert shown.splitlines()[1].split() == ["train", "2", "2", "0.0", "50.0", "50.0"]
    lines = [line for name in ("train", "test") for line in (tmp_path / f"out/{name}.txt").read_text().split()]
    assert sorted(lines) == [f"{name}/x.wav" for name in "abcd"]
    items = read_items(tmp_path / "in")
    with pytest.raises(UsageError, match="another split"):
        write_lists(split_items(items), tmp_path / "out")
    with pytest.raises(UsageError, match="no column is named 'age'"):
        split_items(items, balance=["age"])
    (tmp_path / "who.tsv").write_text("speaker\tsex\na\tf\n")
    with pytest.raises(LexalignError, match="no row has the speaker 'b'"):
        read_items(tmp_path / "in", tmp_path / "who.tsv")


@given(st.text('ab1,;\t"\n ', max_size=40))
def test_any_table_is_read_or_refused(tmp_path_factory, rows):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_text(f"speaker,seconds\n{rows}")
    with suppress(LexalignError):
        assert all(item.speaker and item.weight >= 0 for item in read_items(path))


def corpus_of(folder, pattern):
    """Four speakers with two sessions each."""
    for speaker in range(1, 5):
        for session in range(2):
            path = folder / pattern.format(speaker=speaker, session=10 * speaker + session)
            path.parent.mkdir(parents=True, exist_ok=True)
            soundfile.write(path, np.zeros(800), 8000)
            path.with_suffix(".txt").write_text("hello")
    return folder


@pytest.mark.parametrize(
    "pattern",
    [
        "{speaker}/{session}/{speaker}-{session}-0001.wav",
        "train-clean/{speaker}/{session}/{speaker}_{session}_0.wav",
        "part{session}/{speaker}/{speaker}_001.wav",
    ],
)
def test_chapters_are_not_speakers(tmp_path, pattern):
    items = read_items(corpus_of(tmp_path / "in", pattern))
    assert Counter(item.speaker for item in items) == dict.fromkeys("1234", 2)
    report = "".join(f"{item.name}\t{item.name.rpartition('/')[0]}\n" for item in items)
    (tmp_path / "report.tsv").write_text(f"file\tspeaker\n{report}")
    assert speakers(read_items(tmp_path / "report.tsv")) == set("1234")


def test_an_unclear_layout_is_asked_about(tmp_path):
    corpus = corpus_of(tmp_path / "in", "s{speaker}/day{session}/a.wav")
    with pytest.raises(UsageError, match=r"may be s1 or day10; .* --speaker-folder 1 or 2"):
        read_items(corpus)
    assert [len(speakers(read_items(corpus, speaker_folder=level))) for level in (1, 2)] == [4, 8]
    (tmp_path / "who.tsv").write_text("speaker\tsex\ns1\tf\ns2\tf\ns3\tm\ns4\tm\n")
    assert speakers(read_items(corpus, tmp_path / "who.tsv")) == {"s1", "s2", "s3", "s4"}


def test_lists_replace_no_input_and_go_through_links(table, tmp_path):
    lists = split_items(read_items(table.rename(tmp_path / "dev.txt")))
    with pytest.raises(UsageError, match="would replace this input"):
        write_lists(lists, tmp_path, overwrite=True)
    assert not (tmp_path / "train.txt").exists()
    (tmp_path / "out").mkdir()
    (tmp_path / "out/test.txt").symlink_to(tmp_path / "elsewhere")
    write_lists(lists, tmp_path / "out")
    assert len((tmp_path / "elsewhere").read_text().split()) == len(lists["test"])


def test_a_list_never_replaces_a_recording(tmp_path):
    lists = split_items(read_items(corpus_of(tmp_path / "in", "{speaker}/{session}.wav")))
    (tmp_path / "train.txt").symlink_to(tmp_path / "in/1/10.wav")
    with pytest.raises(UsageError, match="would replace this input"):
        write_lists(lists, tmp_path, overwrite=True)
