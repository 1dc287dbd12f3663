import json
import random
import re
import shutil
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from align.applications.references import parse_utterances, read_conditions, read_utterances
from align.applications.word_errors import WordErrors, count_errors, score_words, total
from phonesets.errors import LexalignError

SAID = {"ann-1": "one two three", "ann-2": "four five", "bob-1": "six seven"}
HEARD = {"ann-1": "ONE too three oh", "ann-2": "four five", "bob-1": "seven"}
TOTAL = WordErrors(sentences=3, words=7, substitutions=1, deletions=1, insertions=1, sentences_correct=1)


def write_trn(path, utterances):
    path.write_text("".join(f"{text} ({name})\n" for name, text in utterances.items()))
    return path


def sclite(reference, hypothesis, folder):
    """(substitutions, deletions, insertions) by id."""
    if not shutil.which("sctk"):
        pytest.skip("needs NIST's sctk")
    ref, hyp = write_trn(folder / "ref.trn", reference), write_trn(folder / "hyp.trn", hypothesis)
    command = ["sctk", "sclite", "-r", ref, "trn", "-h", hyp, "trn", "-i", "spu_id", "-o", "pra", "stdout"]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    rows = re.findall(r"id: \((\S+)\)\nScores: \(#C #S #D #I\) \d+ (\d+) (\d+) (\d+)", output)
    return {name: tuple(map(int, counts)) for name, *counts in rows}


def counts(reference, hypothesis):
    return {name: errors[2:5] for name, errors in count_errors(reference, hypothesis).items()}


def test_same_counts_as_sclite_where_alignments_tie(tmp_path):
    rng = random.Random(0)
    reference, hypothesis = (
        {f"s-{n}": " ".join(rng.choices("abcdEFG"[: 2 + n % 6], k=rng.randrange(25))) for n in range(2000)}
        for _ in range(2)
    )
    assert counts(reference, hypothesis) == sclite(reference, hypothesis, tmp_path)


def test_same_counts_as_sclite_on_its_own_file_with_alternations(shared, tmp_path):
    reference = {f"s-{name}": text for name, text in read_utterances(shared / "formats/trn/sctk/csrnab.ref").items()}
    rng = random.Random(0)
    hypothesis = {
        name: " ".join(rng.choice([word] * 8 + ["", "oh", f"{word} a"]) for word in re.findall(r"[\w']+", text))
        for name, text in reference.items()
    }
    assert counts(reference, hypothesis) == sclite(reference, hypothesis, tmp_path)


def test_figures():
    assert total(count_errors(SAID, HEARD).values()) == TOTAL
    # Table 4 of the Aurora report, less its rounding: 4.37, 3.15 and 1.88% of 5,009 words.
    assert WordErrors(897, 5009, 219, 158, 95, 660).accuracy == pytest.approx(90.58, abs=0.005)


@pytest.mark.parametrize(
    "text",
    [
        "A B (x-1)\n (x-2)\n",
        "Results\n\n;; comment\n<s> A B </s> (X-1 -1234)\n(x-2)",
        "x-1 A B\nx-2\n",
        "x-1\tA B\n\nX-2\t\n",
    ],
)
def test_layouts(text):
    assert parse_utterances(text) == {"x-1": "A B", "x-2": ""}


@pytest.mark.parametrize(("text", "line"), [("a (x)\nb\nc (y)", 2), ("x a\ny b\nx c", 3)])
def test_bad_lines_are_named(text, line):
    with pytest.raises(LexalignError) as caught:
        parse_utterances(text)
    assert caught.value.line == line


@given(st.dictionaries(st.from_regex(r"[a-z0-9_-]{1,6}", fullmatch=True), st.lists(st.sampled_from(["a", "b's", "é"]))))
def test_trn_and_kaldi_text_round_trip(words):
    utterances = {name: " ".join(said) for name, said in words.items()}
    for layout in ("{1} ({0})\n", "{0} {1}\n"):
        assert parse_utterances("".join(layout.format(*item) for item in utterances.items())) == utterances


@pytest.mark.parametrize("text", ["A Low speed\nb low speed", "# made today\na;Low speed;checked\n;;\nb;LOW SPEED;no"])
def test_conditions(tmp_path, text):
    (tmp_path / "conditions").write_text(text)
    assert read_conditions(tmp_path / "conditions") == {"a": "Low speed", "b": "Low speed"}


def test_command_by_condition(lexalign, tmp_path):
    reference = write_trn(tmp_path / "ref.trn", SAID)
    (tmp_path / "conditions.csv").write_text("speaker,condition\nann,Town traffic\nbob-1,quiet\n")
    kaldi = "".join(f"{name} {text}\n" for name, text in HEARD.items())
    result = json.loads(
        lexalign("score", reference, "--conditions", tmp_path / "conditions.csv", "--json", stdin=kaldi).stdout
    )
    assert result["total"].items() >= TOTAL._asdict().items()
    assert {name: row["accuracy_%"] for name, row in result["conditions"].items()} == {"Town traffic": 60, "quiet": 50}


def test_command_on_folders(lexalign, tmp_path):
    for folder, suffix, utterances in (("ref", "lab", SAID), ("hyp", "txt", HEARD)):
        for name, text in utterances.items():
            path = tmp_path / folder / f"{name.replace('-', '/')}.{suffix}"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
    (tmp_path / "hyp/bob/1.txt").unlink()
    result = lexalign("score", tmp_path / "ref", tmp_path / "hyp", "--by-speaker")
    assert [line.split()[:6] for line in result.stdout.splitlines()[1:]] == [
        ["ann", "2", "5", "1", "0", "1"],
        ["bob", "1", "2", "0", "2", "0"],
        ["(total)", "3", "7", "1", "2", "1"],
    ]
    assert "bob/1" in result.stderr


def test_ctm_against_a_corpus_folder(lexalign, tmp_path):
    (tmp_path / "ann").mkdir()
    (tmp_path / "ann" / "first.lab").write_text("one two")
    result = lexalign("score", tmp_path, "--json", stdin="first 1 0.5 0.2 two\nfirst 1 0.1 0.2 one\n")
    assert json.loads(result.stdout)["total"]["accuracy_%"] == 100


def test_the_python_call_takes_files_or_mappings(tmp_path):
    scores = score_words(write_trn(tmp_path / "ref.trn", SAID), HEARD, conditions={"ann": "town", "bob": "quiet"})
    assert (scores.total, scores.conditions["quiet"].deletions, scores.missing) == (TOTAL, 1, [])
    assert score_words(SAID, {}).missing == list(SAID)


def test_an_unknown_id_is_refused(lexalign, tmp_path):
    assert "'eve-1'" in lexalign("score", write_trn(tmp_path / "ref.trn", SAID), stdin="a (eve-1)", status=1).stderr
