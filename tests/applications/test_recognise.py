import json
import re
from contextlib import suppress
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from align.acoustics.hmm import left_to_right
from align.acoustics.model_file import load_model
from align.applications.recognising.grammar import parse_grammar, word_loop
from align.applications.recognising.recogniser import Recogniser
from align.applications.word_errors import count_errors, total
from data import aurora
from phonesets.errors import LexalignError, UsageError

SENTENCE = "$who = he | she; ( $who was [not] (an | the) ill disposed {young | old} (man | woman) )"


def accepts(grammar, words):
    points = {0}
    for word in words:
        points = {arc.target for arc in grammar.arcs if arc.origin in points and arc.word == word}
    return bool(points & grammar.ends)


def combined(parts):
    pairs = st.tuples(parts, parts)
    forms = st.sampled_from([("[{}]", "({})?"), ("{{{}}}", "({})*"), ("<{}>", "({})+")])
    return (
        pairs.map(lambda p: (f"{p[0][0]} {p[1][0]}", p[0][1] + p[1][1]))
        | pairs.map(lambda p: (f"({p[0][0]}|{p[1][0]})", f"({p[0][1]}|{p[1][1]})"))
        | st.tuples(forms, parts).map(lambda p: (p[0][0].format(p[1][0]), p[0][1].format(p[1][1])))
    )


@given(st.recursive(st.sampled_from([("a", "a"), ("B", "b"), ("sil", "")]), combined, max_leaves=8))
def test_a_grammar_accepts_what_its_regular_expression_does(pair):
    grammar = parse_grammar(f"$x = {pair[0]}; /* twice,\n or once */ ($X [$x])  # the sentence")
    for words in (words for length in range(5) for words in product("ab", repeat=length)):
        assert accepts(grammar, words) == bool(re.fullmatch(f"({pair[1]}){{1,2}}", "".join(words)))


@given(st.text("()[]{}<>|=;$ab \n\\/*#", max_size=20))
def test_any_text_is_a_grammar_or_a_clear_error(text):
    with suppress(UsageError):
        assert parse_grammar(text).ends


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("$d = one | two;\n(<$e>)", "line 2: $e is not defined"),
        ("$d = one | two\n$e = three;\n($d)", "line 2: expected `;`"),
        ("(one\n[two)", "line 2: expected `]`, found `)`"),
        ("one | | two", "expected a word"),
        ("$d = one;", "expected the sentence"),
        ("#JSGF V1.0;\ngrammar g;", "this is JSGF"),
        ("one\n" + "/* " * 50_000, "line 2: this comment has no `*/`"),
        ("one " * 300_000, "the limit is 1,000,000"),
        ("(" * 500, "nested at most"),
        ("$a0 = x;" + "".join(f"$a{n + 1} = $a{n} $a{n};" for n in range(60)) + "$a60", "too large"),
    ],
    ids=lambda value: value[:25],
)
def test_a_bad_grammar_is_explained(text, message):
    with pytest.raises(UsageError, match=re.escape(message)):
        parse_grammar(text)


def test_a_loop_needs_no_more_arcs_than_words():
    assert parse_grammar("{one | two}") == word_loop(["One", "two", "ONE"])


def test_a_grammar_is_followed(example):
    recogniser = Recogniser(parse_grammar(SENTENCE))
    words = recogniser.recognise(example / "reader" / "austen-0880.wav")
    assert " ".join(own.word for own in words) == "he was not an ill disposed young man"
    assert [time for own in words for time in own[1:3]] == sorted(time for own in words for time in own[1:3])
    wrong = recogniser.recognise(example / "reader" / "austen-0930.wav")
    assert np.mean([own.confidence for own in wrong]) < np.mean([own.confidence for own in words]) - 0.1
    with pytest.raises(LexalignError, match="too short"):
        recogniser.recognise(np.zeros(1600), 16000)


def test_digits_with_the_built_in_model(shared):
    digits = "zero one two three four five six seven eight nine oh".split()
    said = {lab: lab.read_text().lower() for lab in sorted((shared / "speech" / "an4").rglob("*.lab"))}
    said = dict([(lab, text) for lab, text in said.items() if {*text.split()} <= {*digits}][::8])
    recogniser = Recogniser(digits)
    heard = {lab: " ".join(own.word for own in recogniser.recognise(lab.with_suffix(".opus"))) for lab in said}
    assert total(count_errors(said, heard).values()).accuracy > 85


@pytest.mark.parametrize("seconds", [1, 45])
def test_digital_silence_holds_no_word(seconds):
    assert Recogniser(["oh", "ah", "one"]).recognise(np.zeros(16000 * seconds), 16000) == []


def test_short_clips_are_normalised_with_their_folder(shared):
    folder = min((shared / "speech" / "digits").iterdir())
    recogniser = Recogniser("zero one two three four five six seven eight nine".split())
    found = recogniser.recognise_corpus(folder, jobs=1).found
    said = {name: (folder / f"{name}.lab").read_text() for name in found}
    alone = {name: recogniser.recognise(folder / f"{name}.opus") for name in found}
    pooled, plain = (
        total(count_errors(said, {name: " ".join(w.word for w in side[name]) for name in side}).values()).accuracy
        for side in (found, alone)
    )
    assert pooled > plain + 3


def test_a_whole_word_model_needs_no_word_list(example):
    model, spellings = load_model(), {"man": "m ae n", "young": "y ah ng", "disposed": "d ih s p ow z d"}
    hmms = {"sil": model.hmms["sil"]}
    for word, phones in spellings.items():
        columns = tuple(column for phone in phones.split() for column in model.hmms[phone].columns)
        hmms[word] = left_to_right(0, [0.6] * len(columns))._replace(columns=columns)
    recogniser = Recogniser(model=replace(model, hmms=hmms, phone_set=None, whole_words=True))
    heard = recogniser.recognise(example / "reader" / "austen-0880.wav")
    assert [own.word for own in heard[-3:]] == ["disposed", "young", "man"]


def test_the_aurora_recipe_tests_on_other_speakers(tmp_path):
    for speaker, text in product("abcdefghij", ("one two", "help")):
        (tmp_path / speaker).mkdir(exist_ok=True)
        soundfile.write(tmp_path / speaker / f"{text}.wav", np.ones(800) / 2, 8000)
        (tmp_path / speaker / f"{text}.lab").write_text(text)
    assert ["".join(own.name[0] for own in side) for side in aurora.read_digits([tmp_path])] == ["acdfgij", "beh"]


def test_the_command_feeds_score(lexalign, example, tmp_path):
    (grammar := tmp_path / "grammar.txt").write_text(SENTENCE)
    heard = lexalign(
        "recognise", example / "reader" / "austen-0880.wav", "--grammar", grammar, "--format", "trn"
    ).stdout
    assert heard == "he was not an ill disposed young man (austen-0880)\n"
    counts = json.loads(lexalign("score", example, "--json", stdin=heard).stdout)["total"]
    assert (counts["sentences_correct"], counts["words"] - counts["deletions"]) == (1, 8)
    assert "give --words" in lexalign("recognise", example, status=2).stderr
