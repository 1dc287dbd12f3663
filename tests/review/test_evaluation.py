import json
import random
import shutil
import subprocess
import sys
from functools import cache
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from align.corpus.labels import find_labels
from align.corpus.names import match_names
from align.formats.textgrid import format_textgrid
from align.formats.tiers import Interval
from align.review.edit_distance import Costs, pair_all
from align.review.evaluation import compare, evaluate

COSTS = Costs(gap=1, unlike=1.5, alike=0.75)
CLASSES = {"a": "vowel", "e": "vowel", "t": "stop"}


def swap_cost(a, b):
    return 0 if a == b else 0.75 if {a, b} == {"a", "e"} else 1.5


def cost_of(left, right, pairs):
    assert all(i < k and j < m for (i, j), (k, m) in pairwise(pairs))
    return len(left) + len(right) - 2 * len(pairs) + sum(swap_cost(left[i], right[j]) for i, j in pairs)


@cache
def least_cost(left, right):
    if not (left and right):
        return len(left) + len(right)
    gap = 1 + min(least_cost(left[1:], right), least_cost(left, right[1:]))
    return min(gap, swap_cost(left[0], right[0]) + least_cost(left[1:], right[1:]))


@given(st.lists(st.tuples(st.text("aetx", max_size=9), st.text("aetx", max_size=9))))
def test_pairing_is_the_cheapest(sequences):
    for (left, right), pairs in zip(sequences, pair_all(sequences, COSTS, CLASSES), strict=True):
        assert cost_of(left, right, pairs) == least_cost(left, right)


def test_long_sequences_cut_at_anchors_pair_as_well():
    rng = random.Random(0)
    left = rng.choices("aetbcdfghijk", k=3000)
    right = [rng.choice("aet") if rng.random() < 0.1 else label for label in left if rng.random() > 0.05]
    del right[1000:1300]
    exact, cut = (pair_all([(left, right)], COSTS._replace(exact_cells=n), CLASSES)[0] for n in (10**7, 10**6))
    assert cost_of(left, right, cut) <= 1.02 * cost_of(left, right, exact)


def test_long_sequences_with_nothing_in_common():
    assert len(pair_all([("a" * 500, "t" * 500)], COSTS._replace(exact_cells=1000))[0]) == 500


def tier(labels, shift=0.0):
    return [Interval(label, n / 10 + shift, (n + 1) / 10 + shift) for n, label in enumerate(labels.split())]


def test_figures_and_classes():
    reference = {"phones": tier("h# k ae t pau s"), "words": [Interval("cat", 0.1, 0.4)]}
    aligned = {"phones": tier("sil K AE1 T sil", 0.015), "words": [Interval("Cat,", 0.07, 0.4)]}
    result = compare({"a": reference, "lost": reference}, {"a": aligned})
    assert result.tiers["phones"] == {
        "boundaries": 4, "paired": 37.5, "mean_ms": 15, "median_ms": 15, "bias_ms": 15,
        "within_10": 0, "within_20": 100, "within_50": 100,
    }  # fmt: skip
    assert (result.tiers["words"]["mean_ms"], result.tiers["words"]["bias_ms"]) == (15, -15)
    assert set(result.classes) == {"pause-stop", "stop-vowel", "vowel-stop", "stop-pause"}
    assert result.missing == ["lost"]


@pytest.mark.parametrize("labels", ["ʃ ˈiː h æ d ɒ t͡ʃ", "S i: h { d Q tS", "SH IY1 HH AE1 D AA0 CH"])
def test_phone_sets_are_compared_by_sound(labels):
    extra = tier("m sh iy hh ae d oh ch n n", -0.1)
    figures = compare({"a": {"phones": tier(labels)}}, {"a": {"phones": extra}}).tiers["phones"]
    assert (figures["paired"], figures["mean_ms"]) == (100, 0)


def test_names():
    assert match_names(["ann/sa1", "ann/sx2", "bob/SA1", "eve/si3"], ["out/bob/sa1", "sx2", "zoe/si3"]) == {
        "bob/SA1": "out/bob/sa1",
        "ann/sx2": "sx2",
    }


def roughly(intervals, rng, relabel):
    """What an aligner might make of a reference: other labels, some lost, and every boundary moved."""
    time, moved = 0.0, []
    for label, start, end in intervals:
        start, end = max(time, round(start + rng.gauss(0, 0.01), 6)), round(end + rng.gauss(0, 0.01), 6)
        if end > start + 0.001 and rng.random() > 0.05 and label != "q" and not label.endswith("cl"):
            moved.append(Interval(relabel(label), start, end))
            time = end
    return moved


@pytest.mark.parametrize("seed", range(3))
def test_same_figures_as_the_reference_scorer(shared, tmp_path, seed):
    rng, gold = random.Random(seed), shared / "gold" / "timit"
    others = "AH0 ax oh ia ea ua ER1 zh hh dx ch l w y ng spn sil".split()
    for name, tiers in list(find_labels(gold).items())[1:]:
        words = roughly(tiers["words"], rng, lambda word: rng.choice([word, word.title(), f"{word},", "x"]))
        phones = roughly(tiers["phones"], rng, lambda phone: rng.choice(others) if rng.random() < 0.3 else phone)
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / f"{name}.TextGrid").write_text(format_textgrid({"words": words, "phones": phones}, 10))
    command = [sys.executable, shared / "tools" / "score_boundaries.py", gold, tmp_path, "--json"]
    assert evaluate(gold, tmp_path).tiers == json.loads(subprocess.check_output(command))


def test_ipa_textgrids_against_themselves(shared, tmp_path):
    shutil.unpack_archive(shared / "gold" / "voxangeles" / "haw.zip", tmp_path)
    figures = evaluate(tmp_path, tmp_path).tiers["phones"]
    assert (figures["paired"], figures["mean_ms"]) == (100, 0)


def test_command_with_htk_and_a_bad_file(lexalign, tmp_path):
    (tmp_path / "ref.mlf").write_text('#!MLF!#\n"*/a.lab"\n0 1000000 k -1 cat\n1000000 2000000 ae -1\n.\n')
    (tmp_path / "out" / "ann").mkdir(parents=True)
    (tmp_path / "out/ann/a.TextGrid").write_text(format_textgrid({"phones": tier("k ae", 0.02)}, 1))
    table = lexalign("evaluate", tmp_path / "ref.mlf", tmp_path / "out").stdout
    assert table.splitlines()[1].split() == "phones 3 100.0 20.0 20.0 20.0 0.0 100.0 100.0".split()
    (tmp_path / "out/b.TextGrid").write_text("nonsense")
    result = lexalign("evaluate", tmp_path / "ref.mlf", tmp_path / "out", "--json", status=1)
    assert json.loads(result.stdout)["classes"]["stop-vowel"]["bias_ms"] == 20
    assert "b.TextGrid" in result.stderr


def test_nothing_to_compare(lexalign, example, tmp_path):
    assert "no timed labels" in lexalign("evaluate", example, tmp_path, status=2).stderr
