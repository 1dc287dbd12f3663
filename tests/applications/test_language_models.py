import gzip
import json
import math
import random
import re
import shutil
import subprocess
from contextlib import suppress
from itertools import product

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from align.acoustics.gaussians import Gaussians
from align.acoustics.hmm import Hmm, left_to_right
from align.acoustics.model import Model
from align.applications.decoding.loops import make_loop
from align.applications.recognising.lattice import LatticeDecoder
from align.applications.recognising.recogniser import Recogniser
from align.applications.word_errors import count_errors, total
from align.features.settings import Features
from align.search.graph import Chain, Topology
from align.search.viterbi import best_paths
from lexicon.arpa import format_arpa, parse_arpa
from lexicon.language_model import LanguageModel, sentences, train_language_model
from phonesets.errors import LexalignError, UsageError

# As other tools write them: a preamble, marks in the middle, a weight where nothing follows, and a pruned suffix.
FOREIGN = """This is a trigram, with a \\data\\ line.

\\data\\
ngram 1=5
ngram 2=4
ngram 3=1

\\1-grams:
-0.9 </s> -0.7
-99 <s> -0.2
-0.5 ONE -0.3
-0.6 TWO -0.4
-0.8 THREE -0.25

\\2-grams:
-0.1 <s> ONE -0.15
-0.3 ONE TWO -0.05
-0.2 TWO </s>
-1 <s> <s>

\\3-grams:
-0.05 <s> ONE THREE

\\end\\
"""


def text(seed, count, words=30):
    rng = random.Random(seed)
    steps = (rng.choices([1, 2, 3, 7], [8, 4, 2, 1], k=rng.randrange(1, 9)) for _ in range(count))
    return [" ".join(f"w{at % words}" for at in np.cumsum(own)) for own in steps]


def table(arpa):
    rows = [line.split("\t") for line in arpa.splitlines() if "\t" in line]
    return {tuple(row[1].split()): (float(row[0]), float(row[2]) if row[2:] else 0) for row in rows}


def log_probability(grams, gram):
    """By the format's definition."""
    return grams[gram][0] if gram in grams else grams.get(gram[:-1], (0, 0))[1] + log_probability(grams, gram[1:])


@pytest.mark.parametrize(("order", "prune"), [(1, 0), (2, 0), (3, 0), (4, 2)])
def test_the_written_probabilities_sum_to_one(order, prune):
    model = train_language_model(text(0, 200), order=order, words=20, include=["never"], prune=prune, verbatim=True)
    grams = table(format_arpa(model.words, model.ngrams))
    assert len(model.words) == 22 and {"never", "<unk>"} < set(model.words)
    for history in [gram for gram in grams if len(gram) < order and gram[-1] != "</s>"] + [("w1", "w1")]:
        assert sum(10 ** log_probability(grams, (*history, word)) for word in model.words) == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize("order", [1, 2, 4])
def test_perplexity_follows_the_definition(order, tmp_path):
    train_language_model(text(0, 200), order=order, words=20, verbatim=True).save(path := tmp_path / "lm.arpa.gz")
    grams, expected, unknown = table(gzip.decompress(path.read_bytes()).decode()), 0, 0
    for line in text(1, 50):
        words = ("<s>", *(word if (word,) in grams else "<unk>" for word in line.split()), "</s>")
        unknown += words.count("<unk>")
        expected += sum(log_probability(grams, words[: at + 1]) for at in range(1, len(words)) if words[at] != "<unk>")
    found = LanguageModel.load(path).perplexity(text(1, 50), verbatim=True)
    assert (found.sentences, found.unknown, found.log_probability) == (50, unknown, pytest.approx(expected))
    assert unknown


def marked(path, lines):
    path.write_text("".join(f"<s> {line} </s>\n" for line in lines))
    return path


@pytest.mark.skipif(not shutil.which("irstlm"), reason="needs IRSTLM")
@pytest.mark.parametrize("maker", ["lexalign", "irstlm"])
def test_perplexity_agrees_with_irstlm(maker, tmp_path):
    train, test, arpa = (
        marked(tmp_path / "train", text(0, 500)),
        marked(tmp_path / "test", text(1, 50)),
        tmp_path / "lm.arpa",
    )
    if maker == "irstlm":
        subprocess.run(
            ["irstlm", "tlm", f"-tr={train}", "-n=3", "-lm=wb", f"-o={arpa}"], capture_output=True, check=True
        )
    else:
        train_language_model(train, verbatim=True).save(arpa)
    result = subprocess.run(
        ["irstlm", "compile-lm", arpa, f"--eval={test}"], capture_output=True, text=True, check=True
    )
    theirs = float(re.search(r"PP=([\d.]+)", result.stdout)[1])
    assert LanguageModel.load(arpa).perplexity(test).perplexity == pytest.approx(theirs, abs=0.006)


@pytest.mark.parametrize("saved", [FOREIGN, FOREIGN.replace(" ", "\t").replace("\n", " \r\n")], ids=["plain", "tabs"])
def test_another_tools_file(saved, tmp_path):
    (tmp_path / "lm").write_text(saved)
    model = LanguageModel.load(tmp_path / "lm")
    assert model.perplexity(["One, two."]).log_probability == pytest.approx(-0.1 - 0.15 - 0.3 - 0.05 - 0.2)
    assert model.perplexity(["one three"]).log_probability == pytest.approx(-0.1 - 0.05 - 0.25 - 0.9)
    assert model.perplexity(["four two"])[1:] == (2, 1, pytest.approx(-0.6 - 0.2))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("\\end\\", "", "cut short"),
        ("\n\\data\\", "", "not an ARPA"),
        ("2=4", "2=5", "line 15: there are 4 2-grams, but the header says 5"),
        ("-0.3 ONE TWO", "-0.3 ONE TOO", "line 17: 'TOO' is no 1-gram"),
        ("-0.3 ONE TWO", "0.3 ONE TWO", "line 17: expected a log probability"),
        ("-0.3 ONE TWO", "nan ONE TWO", "line 17: expected a log probability"),
        ("TWO -0.05", "TWO ONE", "line 17: expected a log probability"),
        ("-0.2 TWO </s>", "-0.2 ONE TWO", "line 18: this 2-gram is also on line 17"),
        ("<s> ONE THREE", "TWO ONE THREE", "line 22: its first words are no 2-gram"),
    ],
)
def test_a_bad_file_is_explained(old, new, message):
    with pytest.raises(LexalignError, match=re.escape(message)):
        parse_arpa(FOREIGN.replace(old, new))


@given(st.integers(0, len(FOREIGN)), st.integers(0, 12), st.text("-019.e \n\\<>/sONE", max_size=4))
def test_a_damaged_file_is_read_or_refused(at, length, new):
    with suppress(LexalignError):
        assert (
            LanguageModel(*parse_arpa(FOREIGN[:at] + new + FOREIGN[at + length :])).perplexity(["one two"]).words == 2
        )


def test_text_is_read_as_it_would_be_spoken():
    lines = ['"Mr. Lee is 21," she said. Is he well-known?', "", "<s> YES <unk> </s>"]
    assert [" ".join(own) for own in sentences(lines)] == [
        "mister lee is twenty one she said",
        "is he well known",
        "yes <unk>",
    ]
    assert list(sentences(["<s> Er ist 21. </s>"], verbatim=True)) == [["Er", "ist", "21."]]
    with pytest.raises(LexalignError, match="no words"):
        train_language_model(["", "..."])


BRANCHING = Hmm((4, 5, 4), ((0.5, 0.3, 0.2, 0), (0, 0.5, 0.5, 0), (0.2, 0, 0.4, 0.4)))
HMMS = {"a": left_to_right(0, [0.6, 0.7]), "b": left_to_right(2, [0.5]), "c": BRANCHING, "sil": left_to_right(3, [0.8])}
MODEL = Model(Features(), HMMS, Gaussians(np.ones((6, 1)), np.ones((6, 1, 39)), np.ones((6, 1, 39))))


@pytest.mark.parametrize("seed", range(5))
def test_the_two_passes_find_what_the_whole_search_does(seed):
    """Against a loop with a point for each state of a trigram, where homophones leave much to the language model."""
    rng = np.random.default_rng(seed)
    ngrams = train_language_model(text(seed, 40, words=5), verbatim=True).automaton
    phones = dict(enumerate([(0, 1), (0, 1), (0, 2, 1), (2, 0), (2, 0)], 1))
    chains, tokens = [], []
    for state, token in product(range(len(ngrams.arc_counts)), phones):
        [cost], [following] = ngrams.step(np.array([state]), np.array([token]))
        chains.append(Chain(state, following, -2 * cost, phones[token]))
        tokens.append(token)
    last = len(ngrams.arc_counts)
    ends = ngrams.step(np.arange(last), np.zeros(last, int))[0]
    chains += [Chain(state, last, -2 * cost, (3,)) for state, cost in enumerate(ends)]
    said = [
        column
        for token in rng.integers(1, 6, 12)
        for phone in phones[token]
        for column in [*HMMS.values()][phone].columns
    ]
    columns = np.append(np.repeat(said, rng.integers(2, 5, len(said))), [3] * 5)
    scores = (rng.normal(size=(len(columns), 7)) - 8 * (np.arange(7) != columns[:, None])).astype(np.float32)
    loop = make_loop(Topology(list(HMMS.values())), chains, [ngrams.start], [last])
    [route] = best_paths([scores], [loop.graph])
    left = np.isin(route.states, loop.graph.arc_state[loop.graph.arc_junction <= loop.junctions[-1]])
    taken = loop.places.chain[route.states[:-1][left[:-1] & route.entered[1:] & loop.places.opens[route.states[1:]]]]
    decoder = LatticeDecoder(MODEL, ngrams, {token: {own: 0.0} for token, own in phones.items()}, 2.0, 0.0)
    assert [own.number for own in decoder.follow(np.array_split(scores, 3), 9.0)] == [tokens[at] for at in taken]


@pytest.fixture(scope="module")
def recogniser(example):
    lines = [lab.read_text() for lab in sorted(example.rglob("*.lab"))]
    return Recogniser(
        train_language_model(
            [
                *lines,
                "knot ann il mite bean maid",
            ],
            include=["☺"],
        )
    )


def test_the_language_model_chooses_between_words_that_sound_alike(recogniser, example):
    found = recogniser.recognise_corpus(example).found
    said = {name: (example / f"{name}.lab").read_text() for name in found}
    assert (
        total(count_errors(said, {name: " ".join(own.word for own in found[name]) for name in found}).values()).accuracy
        > 85
    )
    assert " ".join(own.word for own in found["reader/austen-0880"]) == "he was not an ill disposed young man"
    assert all(0 < own.confidence <= 1 and own.start < own.end for words in found.values() for own in words)
    assert "with no pronunciation, so left out: ☺" in " ".join(recogniser.notes)


def test_a_long_recording_is_many_sentences(recogniser, example):
    samples, rate = soundfile.read(example / "reader" / "austen-0880.wav")
    once, many = recogniser.recognise(samples, rate), recogniser.recognise(np.tile(samples, 16), rate)
    assert [own.word for own in many] == [own.word for own in once] * 16
    assert many[-1].start == pytest.approx(once[-1].start + 15 * len(samples) / rate, abs=0.05)
    assert recogniser.recognise(np.zeros(16000), 16000) == []


def test_a_scale_needs_a_language_model():
    with pytest.raises(UsageError, match="scale"):
        Recogniser(["yes"], scale=3)


def test_the_commands(lexalign, example, tmp_path):
    wav, arpa = example / "reader" / "austen-0880.wav", tmp_path / "lm.arpa"
    (story := tmp_path / "story.txt").write_text("He was not an ill-disposed young man. He was not old.\n")
    lexalign("lm", "train", story, arpa, "--order", 2)
    assert "another kind of file" in lexalign("lm", "train", "-", story, stdin="a b", status=2).stderr
    figures = json.loads(lexalign("lm", "perplexity", arpa, "-", "--json", stdin="he was a man").stdout)
    assert (figures["unknown_%"], figures["perplexity"]) == (
        25,
        pytest.approx(math.pow(10, -figures["log_probability"] / 4)),
    )
    assert lexalign("recognise", wav, "--lm", arpa).stdout == "austen-0880 he was not an ill disposed young man\n"
