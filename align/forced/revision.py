"""A second search of the passages in which the first departs from the transcript, by the speaker's own standard.

One garbage margin cannot serve both a child, whose every word fits loosely, and a careless transcript of clear speech.
So garbage and skips are made dearer the worse the speaker's surer words fit. A word may now also be hurried, or
swapped for garbage.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from align.forced.confidence import USUAL_LOSS
from align.forced.decoder import Decoded, decode
from align.forced.graph import FORGIVING, STRICT, Phones
from align.forced.passage import Passage, WordFits, merged
from align.forced.pronunciations import Script
from phonesets.errors import LexalignError

MOST_CELLS = 200_000_000  # frames times states in one search, each of which takes a byte

_ALL_SKIPS = 1000.0
_PRIOR_FRAMES = 20  # of a usual speaker
_SURER = 0.4  # the share of a speaker's speech that sets their standard
_LENIENCY = 12.0  # garbage margins, for each unit by which the standard is worse than usual
_STERNEST, _MANY_WORDS = 0.3, 15  # the most that is taken off for a speaker who fits better, over so many words
_BENEFIT = 0.3  # the least that is added for fewer words, which say little about their speaker
_HURRY = 4.0
_SECOND = FORGIVING._replace(garbage=27.0, first_skip=100.0, pause=6.0, end_skip=16.0, swap=80.0, long_garbage=True)
_HOPELESS = 0.85  # a mean loss at which leniency would only force in words that nobody says
_SQUEEZED, _SQUEEZED_LOSS = 3.5, 0.6  # frames a phone, and loss: a word that may have been said faster still
_MANY_SQUEEZED = 0.15  # a share of the words

_RESTART_WORDS = 6  # the longest false start that is looked for
_RESTART_FRAMES = 15  # the least garbage that can be one
_PREFER_LATER = 0.3  # garbage margins for each frame by which the finished attempt may fit worse than the false start


def standard(fits: Iterable[WordFits]) -> float:
    """How a speaker's words fit: the loss that the surer part of their speech is within, so wrong words don't count."""
    frames, loss = (np.concatenate(parts) for parts in zip(*fits, ([_PRIOR_FRAMES], [USUAL_LOSS]), strict=True))
    return float(np.quantile(loss, _SURER, weights=frames, method="inverted_cdf"))


def is_in_doubt(passage: Passage, fits: WordFits, phones: Phones) -> bool:
    if passage.departs(phones):
        return True
    counts = np.bincount(passage.decoded.token + 1, minlength=len(fits.frames) + 1)[1:]
    squeezed = (fits.frames < _SQUEEZED * counts) & (fits.loss > _SQUEEZED_LOSS)
    # One small word said weakly is everyday speech. Many are fast speech, and the last may be invented.
    return bool(squeezed[-1:].any() or squeezed.sum() >= max(2, _MANY_SQUEEZED * len(squeezed)))


def revised(passage: Passage, speaker: float, phones: Phones) -> Passage:
    """`speaker` is their `standard`."""
    if cells(passage, phones) > MOST_CELLS:
        return passage
    least = -_STERNEST if len(passage.tokens) >= _MANY_WORDS else _BENEFIT
    excess = max(_LENIENCY * (speaker / phones.cost_scale - USUAL_LOSS), least)
    dearer = _SECOND.scaled(1 + excess)
    # Where pages are not read, each word's skip must be cheap, or they would crowd out those that are.
    next_skip = min(dearer.next_skip, _ALL_SKIPS / max(1, passage.unspoken()))
    costs = dearer._replace(next_skip=next_skip, pause=_SECOND.pause, hurry=_HURRY, leniency=excess * passage.margin)
    [decoded] = decode([passage.emissions.scores], [passage.script], phones, costs)
    assert decoded, "garbage and skips leave a way through any audio"
    again = passage._replace(decoded=decoded)
    if mean_loss(again.word_fits(phones)) > _HOPELESS * phones.cost_scale:
        return passage
    return _after_false_starts(again, phones)


def mean_loss(fits: WordFits) -> float:
    return float(fits.loss @ fits.frames / max(fits.frames.sum(), 1))


def made_strict(passages: Iterable[Passage], phones: Phones) -> Iterator[Passage]:
    """One clip's passages with every word placed and nothing added. One that is too short takes in its neighbours."""
    done: list[Passage] = []  # the last, which a passage at the end may need
    waiting: list[Passage] = []
    for passage in passages:
        waiting.append(passage)
        if whole := _strictly(merged(waiting), phones):
            yield from done
            done, waiting = [whole], []
    if waiting and not (done and (whole := _strictly(merged(done + waiting), phones))):
        raise LexalignError("the audio is too short for every word of its transcript; align it without --strict")
    yield from [whole] if waiting and whole else done


def cells(passage: Passage, phones: Phones) -> int:
    """About how many a full search of it has."""
    words = (word for token in passage.script.readings for reading in token for word in reading)
    count = sum(len(word[0].phones) + sum(len(variant.phones) for variant in word) + 9 for word in words)
    return len(passage.decoded.columns) * count * int(np.median(phones.topology.size))


def _strictly(passage: Passage, phones: Phones) -> Passage | None:
    if not passage.departs(phones):
        return passage
    if cells(passage, phones) > MOST_CELLS:
        where = f"from {passage.start:.1f} s, the audio and the transcript are too far apart"
        raise LexalignError(f"{where} to place every word; align it without --strict")
    [decoded] = decode([passage.emissions.scores], [passage.script], phones, STRICT._replace(hurry=_HURRY))
    return passage._replace(decoded=decoded) if decoded else None


def _after_false_starts(passage: Passage, phones: Phones) -> Passage:
    """Where the words before some untranscribed speech are said again at its end, move them there."""
    decoded = passage.decoded
    for end in decoded.edges[1:][decoded.stray(phones) & (decoded.lengths >= _RESTART_FRAMES)].tolist():
        decoded = _moved_later(decoded, end, passage, phones)
    return passage._replace(decoded=decoded)


def _moved_later(decoded: Decoded, end: int, passage: Passage, phones: Phones) -> Decoded:
    """Try the garbage that ends at frame `end` before each of the last few words instead."""
    gap = int(decoded.edges.searchsorted(end)) - 1
    later = np.flatnonzero(decoded.token[gap:] >= 0)
    if not len(later):
        return decoded
    following = int(decoded.token[gap + later[0]])
    unbroken = decoded.token[int(np.flatnonzero(decoded.stray(phones)[:gap]).max(initial=-1)) + 1 : gap]
    tokens = [token for token in range(max(0, following - _RESTART_WORDS), following) if token in unbroken]
    if not tokens or tokens != list(range(tokens[0], following)):
        return decoded
    first = int(decoded.edges[np.argmax(decoded.token == tokens[0])])
    last = int(decoded.edges[np.flatnonzero(decoded.token == following)[-1] + 1])
    words, count = passage.script.part(tokens[0], following + 1), len(tokens)
    # A token with no reading is any sound.
    scripts = [
        Script([*words.tokens[: at + 1], *words.tokens[at:]], [*words.readings[:at], (), *words.readings[at:]])
        for at in range(count + 1)
    ]
    tries = decode([passage.emissions.scores[first:last]] * len(scripts), scripts, phones, STRICT)

    def merit(at: int) -> float:
        if not (own := tries[at]):
            return -np.inf
        moved = min(own.lengths @ ((own.token > at) & (own.token <= count)), own.lengths @ (own.token == at))
        return own.score + _PREFER_LATER * passage.margin * moved

    best = max(range(count + 1), key=merit)
    if best == count or not (own := tries[best]):
        return decoded
    token = np.where((own.token < 0) | (own.token == best), -1, own.token - (own.token > best) + tokens[0])
    middle = own._replace(token=token.astype(np.int32))
    return Decoded.end_to_end([decoded.part(0, first), middle, decoded.part(last, len(decoded.columns))])
