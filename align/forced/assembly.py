"""From decoded phones and their times to words, gaps and a whole alignment."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain, groupby, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from align.acoustics.emissions import Emissions
from align.alignment import Alignment, Gap, Phone, Unspoken, Word
from align.forced.confidence import phone_confidence, recording_confidence
from align.forced.decoder import Decoded
from align.forced.graph import Phones
from lexicon.text.tokens import Kind, Token


class Passage(NamedTuple):
    """Some tokens, aligned with the audio that they account for."""

    heard: Emissions
    tokens: Sequence[Token]
    decoded: Decoded
    start: float
    accent: str


def assemble(passage: Passage, times: NDArray[np.float64], phones: Phones, *, states: bool = False) -> Alignment:
    """`times` are those of the decoded edges, from the passage's start. The result still needs `joined`."""
    heard, tokens, decoded = passage[:3]
    firsts, lengths = decoded.edges[:-1], np.diff(decoded.edges)
    relative = np.add.reduceat(decoded.along(heard.scores), firsts) / lengths
    sureness = phone_confidence(relative, heard.scores[0, -1]).round(3).tolist()
    likelihoods = (relative + np.add.reduceat(heard.best, firsts) / lengths).astype(float).round(2).tolist()
    edges = (times + passage.start).round(5).tolist()
    owners = np.where(decoded.phone == phones.silence, -1, decoded.token).tolist()
    positions, variants = decoded.position.tolist(), decoded.variants

    words, unspoken, unknown, expected = [], [], [], 0
    for token, group in groupby((at for at, owner in enumerate(owners) if owner >= 0), owners.__getitem__):
        own, total = [], 0.0
        for at in group:
            variant = variants[at]
            assert variant
            labels, inner = variant.labels[positions[at]], _states(decoded, edges, at) if states else ()
            total += sureness[at] * (edges[at + 1] - edges[at])
            if len(labels) == 1:
                own.append(Phone(labels[0], edges[at], edges[at + 1], sureness[at], inner, likelihoods[at]))
            else:
                own = _shared_out(own, labels, Phone("", edges[at], edges[at + 1], sureness[at], (), likelihoods[at]))
            if variant.unknown:
                unknown.append(variant.unknown)
        text, first, last = tokens[token][:3]
        confidence = round(min(1.0, total / sum([phone[2] - phone[1] for phone in own])), 3)
        words.append(Word(text, own[0].start, own[-1].end, confidence, tuple(own), (first, last)))
        if token > expected:
            unspoken += _unspoken(tokens[expected:token], own[0].start)
        expected = token + 1
    unspoken += _unspoken(tokens[expected:], words[-1].end if words else edges[0])
    gaps = [Gap(*edges[at : at + 2]) for at in np.flatnonzero(decoded.stray(phones))]
    return Alignment(tuple(words), edges[-1], 1.0, tuple(gaps), tuple(unspoken), tuple(unknown), passage.accent)


def joined(parts: Iterable[Alignment], duration: float, text: str) -> Alignment:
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
    )
    return replace(whole, confidence=recording_confidence(whole))


def concatenated(parts: Sequence[Alignment], duration: float) -> Alignment:
    """One alignment from utterances that each have their own text, which becomes a line of the whole."""
    if len(parts) == 1:
        return replace(parts[0], duration=duration)
    moved, offset = [], 0
    for part in parts:
        words = tuple(w._replace(span=(w.span[0] + offset, w.span[1] + offset)) for w in part.words)
        unspoken = tuple(u._replace(span=(u.span[0] + offset, u.span[1] + offset)) for u in part.unspoken)
        moved.append(replace(part, words=words, unspoken=unspoken))
        offset += len(part.text) + 1
    return joined(moved, duration, "\n".join(part.text for part in parts))


def _unspoken(tokens: Sequence[Token], time: float) -> list[Unspoken]:
    return [Unspoken(token.text, (token.start, token.end), time) for token in tokens if token.kind is not Kind.NOISE]


def _shared_out(before: list[Phone], labels: Sequence[str], phone: Phone) -> list[Phone]:
    """Another phone set may write a phone as two, which share its time, or as none, which leaves it to the last."""
    if not labels:
        return [*before[:-1], before[-1]._replace(end=phone.end)]
    cuts = pairwise(np.linspace(phone.start, phone.end, len(labels) + 1).round(5).tolist())
    return before + [phone._replace(label=label, start=a, end=b) for label, (a, b) in zip(labels, cuts, strict=True)]


def _states(decoded: Decoded, edges: Sequence[float], at: int) -> tuple[tuple[int, float], ...]:
    own = decoded.states[decoded.edges[at] : decoded.edges[at + 1]]
    step = (edges[at + 1] - edges[at]) / len(own)
    changes = np.flatnonzero(np.diff(own, prepend=-1)).tolist()
    return tuple((int(own[frame]), round(edges[at] + frame * step, 5)) for frame in changes)
