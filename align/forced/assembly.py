"""From decoded phones and their times to words, gaps and a whole alignment."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain, pairwise, repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from align.alignment import Alignment, Gap, Mismatch, Phone, Unspoken, Word
from align.forced.boundaries import Boundaries
from align.forced.confidence import is_mismatch, phone_confidence, recording_confidence, word_confidence
from align.forced.decoder import Decoded
from align.forced.graph import Phones
from align.forced.passage import Passage, WordFits
from lexicon.text.tokens import Kind, Token

_SHORTEST_GAP = 0.05  # seconds: anything less is a click, and not speech
_new = tuple.__new__  # a corpus has a million phones, and a named tuple's own constructor takes twice as long


def assemble(
    passage: Passage, boundaries: Boundaries, fits: WordFits, standard: float, phones: Phones, *, states: bool = False
) -> Alignment:
    """`standard` is how the speaker's words fit. The result still needs `joined`."""
    decoded, tokens = passage.decoded, passage.script.tokens
    edges = (boundaries.times + passage.start).round(5)
    spoken = ((decoded.token >= 0) & (decoded.phone != phones.silence)).nonzero()[0]
    variants = [variant for at in spoken.tolist() if (variant := decoded.variants[at])]
    places = list(zip(variants, decoded.position[spoken].tolist(), strict=True))
    labels = [variant.labels[at] for variant, at in places]
    lengths, sums = decoded.lengths[spoken], decoded.fits[spoken].astype(float)
    best = np.add.reduceat(passage.emissions.best, decoded.edges[:-1])[spoken]
    spreads = boundaries.spreads.round(4)
    fields: tuple[Any, ...] = (
        [own[0] if own else "" for own in labels],
        edges[spoken].tolist(),
        edges[spoken + 1].tolist(),
        phone_confidence(sums / lengths, -passage.margin).round(3).tolist(),
        [_states(decoded, edges, at) for at in spoken.tolist()] if states else repeat(()),
        ((sums + best) / lengths).round(2).tolist(),
        [variant.stress[at] if variant.stress else None for variant, at in places],
        spreads[spoken].tolist(),
        spreads[spoken + 1].tolist(),
    )
    made: list[Phone] = list(map(_new, repeat(Phone), zip(*fields, strict=False)))

    owner = decoded.token[spoken]
    cuts = np.concatenate([[-1], owner, [-1]])
    cuts = (cuts[1:] != cuts[:-1]).nonzero()[0]
    said, widest = owner[cuts[:-1]], np.zeros(len(tokens))
    firsts, lasts = spoken[cuts[:-1]], spoken[cuts[1:] - 1]
    widest[said] = np.maximum(spreads[firsts], spreads[lasts + 1])
    confidences = word_confidence(fits, widest, phones.cost_scale)[said].round(3).tolist() if tokens else []
    regular = set(map(len, labels)) <= {1}

    words, unspoken, expected = list[Word](), list[Unspoken](), 0
    for token, (first, last), confidence in zip(said.tolist(), pairwise(cuts.tolist()), confidences, strict=True):
        own = tuple(made[first:last] if regular else _as_written(made[first:last], labels[first:last]))
        dictionary = variants[first].dictionary
        if len(variants[first].phones) < last - first:  # a token of several words
            dictionary = sum((variant.dictionary for variant, at in places[first:last] if not at), ())
        text, span = tokens[token][0], tokens[token][1:3]
        words.append(_new(Word, (text, own[0][1], own[-1][2], confidence, own, span, dictionary)))
        if token > expected:
            unspoken += _unspoken(tokens[expected:token], own[0].start)
        expected = token + 1
    unspoken += _unspoken(tokens[expected:], words[-1].end if words else float(edges[0]))
    gaps = (Gap(*edges[at : at + 2].tolist()) for at in decoded.stray(phones).nonzero()[0])
    odd = (words[at] for at in is_mismatch(fits, standard, phones.cost_scale)[said].nonzero()[0].tolist())
    return Alignment(
        tuple(words),
        float(edges[-1]),
        untranscribed=tuple(gap for gap in gaps if gap.end - gap.start >= _SHORTEST_GAP),
        unspoken=tuple(unspoken),
        unknown=tuple(variant.unknown for variant in variants if variant.unknown),
        accent=passage.accent,
        mismatched=tuple(Mismatch(word.label, word.span, word.start) for word in odd),
    )


def joined(parts: Iterable[Alignment], duration: float, text: str, phone_set: str | None) -> Alignment:
    """One alignment from parts that follow each other. Its accent is that of most of the words."""
    parts, accents = list(parts), Counter[str]()
    gaps: list[Gap] = []
    for part in parts:
        accents[part.accent] += len(part.words)
        for gap in part.untranscribed:
            gaps.append(Gap(gaps.pop().start, gap.end) if gaps and abs(gap.start - gaps[-1].end) < 1e-3 else gap)
    whole = Alignment(
        tuple(chain.from_iterable(part.words for part in parts)),
        duration,
        untranscribed=tuple(gaps),
        unspoken=tuple(chain.from_iterable(part.unspoken for part in parts)),
        unknown=tuple(dict.fromkeys(chain.from_iterable(part.unknown for part in parts))),
        accent=accents.most_common(1)[0][0] if accents else "",
        text=text,
        mismatched=tuple(chain.from_iterable(part.mismatched for part in parts)),
        phone_set=phone_set,
    )
    return replace(whole, confidence=recording_confidence(whole))


def concatenated(parts: Sequence[Alignment], duration: float) -> Alignment:
    """One alignment from utterances that each have their own text, which becomes a line of the whole."""
    if len(parts) == 1:
        return replace(parts[0], duration=duration)
    moved, offset = [], 0
    for part in parts:
        fields: dict[str, Any] = {
            name: tuple(own._replace(span=(own.span[0] + offset, own.span[1] + offset)) for own in getattr(part, name))
            for name in ("words", "unspoken", "mismatched")
        }
        moved.append(replace(part, **fields))
        offset += len(part.text) + 1
    return joined(moved, duration, "\n".join(part.text for part in parts), parts[0].phone_set if parts else None)


def _unspoken(tokens: Sequence[Token], time: float) -> list[Unspoken]:
    return [Unspoken(token.text, (token.start, token.end), time) for token in tokens if token.kind is not Kind.NOISE]


def _as_written(phones: Sequence[Phone], labels: Sequence[Sequence[str]]) -> list[Phone]:
    """Another phone set may write a phone as two, which share its time, or as none, which leaves it to the last."""
    written: list[Phone] = []
    for phone, own in zip(phones, labels, strict=True):
        if len(own) == 1:
            written.append(phone)
        elif not own:
            written[-1] = written[-1]._replace(end=phone.end, end_uncertainty=phone.end_uncertainty)
        else:
            cuts = pairwise(np.linspace(phone.start, phone.end, len(own) + 1).round(5).tolist())
            for at, (label, (start, end)) in enumerate(zip(own, cuts, strict=True)):
                stress = None if at else phone.stress
                written.append(phone._replace(label=label, start=start, end=end, states=(), stress=stress))
    return written


def _states(decoded: Decoded, edges: NDArray[np.float64], at: int) -> tuple[tuple[int, float], ...]:
    own, (start, end) = decoded.states[decoded.edges[at] : decoded.edges[at + 1]], edges[at : at + 2].tolist()
    changes = np.flatnonzero(np.diff(own, prepend=-1)).tolist()
    return tuple((int(own[frame]), round(start + frame * (end - start) / len(own), 5)) for frame in changes)
