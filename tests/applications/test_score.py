import json
import random
import re
import shutil
import subprocess
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from align.applications.references import parse_transcripts, read_conditions, read_utterances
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


def marked_up(rng, length, depth=0):
    def item():
        if rng.random() < 0.2 and depth < 2:
            return "{ " + " / ".join(marked_up(rng, rng.randrange(3), depth + 1) or "@" for _ in range(2)) + " }"
        return rng.choice([*"abcdefgh" * 3, "a;tag", "b*", "(c)", r"d\;e"])

    return " ".join(item() for _ in range(length))


def test_same_cost_as_sclite_with_markup_on_both_sides(tmp_path):
    rng = random.Random(0)
    reference, hypothesis = ({f"s-{n}": marked_up(rng, rng.randrange(1, 12)) for n in range(400)} for _ in range(2))
    reference["s-many"], hypothesis["s-many"] = "a { uh / @ } @ " * 40, "a uh a " * 20
    ours, theirs = counts(reference, hypothesis), sclite(reference, hypothesis, tmp_path)
    # Wordings that cost the same may be chosen otherwise.
    costs = [{name: 4 * wrong + 3 * sum(gaps) for name, (wrong, *gaps) in side.items()} for side in (ours, theirs)]
    assert costs[0] == costs[1]
    assert sum(ours[name] == theirs[name] for name in ours) > 0.97 * len(ours)


def sclite_by_speaker(stm, ctm):
    """(sentences, words, substitutions, deletions, insertions)"""
    if not shutil.which("sctk"):
        pytest.skip("needs NIST's sctk")
    command = ["sctk", "sclite", "-r", stm, "stm", "-h", ctm, "ctm", "-o", "rsum", "stdout"]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    rows = re.findall(r"\| *(\S+) *\| *(\d+) +(\d+) *\| *\d+ +(\d+) +(\d+) +(\d+) ", output)
    return {name: tuple(map(int, counts)) for name, *counts in rows if name != "Sum"}


def by_speaker(stm, ctm):
    return {name: errors[:5] for name, errors in score_words(stm, ctm, by_speaker=True).conditions.items()}


def test_same_counts_as_sclite_for_a_ctm_against_an_stm(tmp_path):
    rng, stm, ctm = random.Random(1), [], []
    for file in ("call 1", "call 2", "news 1"):
        for start in range(1, 120, 3):
            words = rng.choice(
                [" ".join(rng.choices("abcd", k=rng.randrange(6)))] * 9 + ["IGNORE_TIME_SEGMENT_IN_SCORING"]
            )
            stm.append(
                f"{file} {rng.choice(['ann', 'bob-b'])} {start}.0 {start + rng.choice([2, 3])}.0 <o,f0> {words}\n"
            )
        for start in range(250):
            rows = [f"{start / 2 + 0.01} 0.{rng.randrange(1, 5)} {rng.choice('abcd')}"]
            if rng.random() < 0.05:
                rows = ["* * <ALT_BEGIN>", *rows, "* * <ALT>", f"{start / 2 + 0.01} 0.4 d", "* * <ALT_END>"]
            ctm += [f"{file} {row}\n" for row in rows]
    (tmp_path / "ref.stm").write_text("".join(stm))
    (tmp_path / "hyp.ctm").write_text("".join(ctm))
    files = tmp_path / "ref.stm", tmp_path / "hyp.ctm"
    assert by_speaker(*files) == sclite_by_speaker(*files)


def test_same_counts_as_sclite_on_its_own_stm(shared):
    files = shared / "formats/stm/sctk/lvc_ref.stm", shared / "formats/ctm/sctk/lvc_hyp.ctm"
    assert by_speaker(*files) == sclite_by_speaker(*files)


def test_an_mlf_is_counted_with_the_costs_of_hresults(tmp_path):
    def mlf(suffix, rows):
        (path := tmp_path / suffix).write_text("\n".join(["#!MLF!#", f'"*/take.{suffix}"', *rows, "."]))
        return path

    # Three substitutions cost 30 and two of each gap 28; by sclite's costs they tie. `@` is SAMPA's schwa.
    timed = [f"{at}00000 {at + 1}00000 {label} -52.5" for at, label in enumerate("sil c d @ sil".split(), 1)]
    assert score_words(mlf("lab", "abc"), mlf("rec", timed)).total[:5] == (1, 3, 0, 2, 2)
    levels = ["0 100000 w one", "100000 200000 ah", "200000 300000 sil", "300000 400000 t two"]
    assert score_words({"take": "one two"}, mlf("rec", levels)).total.accuracy == 100


@pytest.mark.parametrize(
    ("said", "message"),
    [("a { b / c", "braces"), ("{ " * 50_000, "braces"), ("{ a / b } " * 20_000, "too long")],
    ids=["open", "deep", "long"],
)
def test_bad_alternations_are_refused(said, message):
    with pytest.raises(LexalignError, match=message):
        count_errors({"u": said}, {"u": "a " * 1000})


PIECES = ["a 1 ", "ann ", "0.5 ", "* ", "<ALT_BEGIN>", "<ALT>", "<ALT_END>", "\n", "#!MLF!#", '"*/a.lab"', *"{/}@;.() "]


@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=25).map("".join), min_size=2, max_size=2))
def test_any_two_texts_are_scored_or_refused(texts):
    with suppress(LexalignError):
        errors = score_words(*map(parse_transcripts, texts)).total
        assert 0 <= errors.correct <= errors.words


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
    assert parse_transcripts(text).texts == {"x-1": "A B", "x-2": ""}


@pytest.mark.parametrize(("text", "line"), [("a (x)\nb\nc (y)", 2), ("x a\ny b\nx c", 3)])
def test_bad_lines_are_named(text, line):
    with pytest.raises(LexalignError) as caught:
        parse_transcripts(text)
    assert caught.value.line == line


@given(st.dictionaries(st.from_regex(r"[a-z0-9_-]{1,6}", fullmatch=True), st.lists(st.sampled_from(["a", "b's", "é"]))))
def test_trn_and_kaldi_text_round_trip(words):
    utterances = {name: " ".join(said) for name, said in words.items()}
    for layout in ("{1} ({0})\n", "{0} {1}\n"):
        assert parse_transcripts("".join(layout.format(*item) for item in utterances.items())).texts == utterances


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
