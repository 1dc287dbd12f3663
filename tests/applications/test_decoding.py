import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from align.acoustics.gaussians import Gaussians
from align.acoustics.hmm import Hmm, left_to_right
from align.acoustics.model import Model
from align.applications.decoding.corpus import Findings
from align.applications.decoding.loops import LoopDecoder, make_loop
from align.applications.segmenting.segmenter import Segmenter
from align.arrays import NEVER
from align.features.settings import Features
from align.search.graph import Chain, Topology
from align.search.viterbi import best_paths

BRANCHING = Hmm((4, 5, 4), ((0.5, 0.3, 0.2, 0), (0, 0.5, 0.5, 0), (0.2, 0, 0.4, 0.4)))
HMMS = {"a": left_to_right(0, [0.6, 0.7]), "b": left_to_right(2, [0.5]), "c": left_to_right(3, [0.8]), "sil": BRANCHING}
TOPOLOGY = Topology(list(HMMS.values()))
MODEL = Model(Features(), HMMS, Gaussians(np.ones((6, 1)), np.ones((6, 1, 39)), np.ones((6, 1, 39))))


def random_chains(random, count):
    def phones():
        return tuple(random.integers(4, size=random.integers(1, 5)).tolist())

    origins = [0, 0, *random.integers(3, size=count - 2).tolist()]  # so that some way leads from the start to an end
    return [Chain(origin, at % 3, -3 * random.random(), phones()) for at, origin in enumerate(origins)]


@given(st.integers(0, 10**6))
def test_a_loop_scores_as_its_plain_graph_does(seed):
    random = np.random.default_rng(seed)
    chains, scores = random_chains(random, 28), random.normal(size=(40, 7)).astype(np.float32)
    start, end, skip = np.array([[0, NEVER, NEVER], [NEVER, 0, 0], [NEVER] * 3], np.float32)
    plain, loop = TOPOLOGY.graph(chains, start, end, skip)[0], make_loop(TOPOLOGY, chains, [0], [1, 2])
    assert len(loop.graph.column) < len(plain.column)
    assert np.bincount(loop.graph.arc_junction).max() <= 8
    expected, found = best_paths([scores] * 2, [plain, loop.graph])
    assert found.score == pytest.approx(expected.score, abs=1e-3)
    taken = [chains[span.chain] for span in LoopDecoder(MODEL, loop, len(chains)).follow([scores], 1.0)]
    assert [0] + [chain.target for chain in taken[:-1]] == [chain.origin for chain in taken]


def test_windows_follow_a_grammar_through_long_audio_and_long_pauses():
    chains = [Chain(0, 1, 0, (0, 1)), Chain(1, 0, 0, (0, 2)), Chain(0, 0, 0, (3,)), Chain(1, 1, 0, (3,))]
    random, columns, expected = np.random.default_rng(0), [], []
    for index in range(301):
        word = np.repeat([0, 1, 2 + index % 2], random.integers(5, 30, 3)).tolist()
        expected.append((index % 2, len(columns) / 100, (len(columns) + len(word)) / 100))
        columns += word + [4] * (9000 if index == 100 else 10 * int(random.integers(2)))
    scores = np.float32(-20) * (np.arange(7) != np.array(columns)[:, None])
    decoder = LoopDecoder(MODEL, make_loop(TOPOLOGY, chains, [0], [1]), 2)
    spans = list(decoder.follow(np.split(scores, range(1000, len(scores), 1000)), len(scores) / 100))
    assert [span[:3] for span in spans] == expected
    assert all(span.fits.tolist() == [0, 0] for span in spans)


def test_stems_that_clash_keep_their_folders():
    findings = Findings({"ann/sa1": [], "bob/SA1": [], "bob/my clip": []}, {}, {})
    assert list(findings.ids().values()) == ["ann/sa1", "bob/SA1", "my_clip"]


def test_a_corpus_needs_no_transcripts_and_a_bad_file_fails_alone(example, tmp_path):
    samples, rate = soundfile.read(example / "reader" / "austen-0880.wav")
    soundfile.write(tmp_path / "good.flac", samples, rate)
    soundfile.write(tmp_path / "tiny.wav", samples[:100], rate)
    (tmp_path / "empty.wav").touch()
    (tmp_path / "good.lab").touch()
    (tmp_path / "lonely.lab").write_text("no audio")
    findings = Segmenter().segment_corpus(tmp_path)
    assert findings.found == {"good": Segmenter().segment(samples, rate)}
    assert findings.durations == {"good": len(samples) / rate}
    assert list(findings.failures) == ["empty", "tiny"]
    assert "tiny.wav: the audio is too short" in str(findings.failures["tiny"])
