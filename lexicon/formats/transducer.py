"""A dictionary as an OpenFst transducer from phones to words, like Kaldi's L.fst."""

import math
from pathlib import Path

import phonesets
from lexicon.formats.rows import Extras, Line, Row
from lexicon.openfst import import_pynini
from phonesets.errors import LexalignError


def to_bytes(lines: list[Line], phone_set: str | None) -> bytes:
    """One loop from the start state for each line, with the word on its first arc."""
    pynini = import_pynini("a lexicon transducer")
    phones, words = pynini.SymbolTable(phone_set or "phones"), pynini.SymbolTable("words")
    phones.add_symbol("<eps>")
    words.add_symbol("<eps>")
    fst, free = pynini.Fst(), pynini.Weight.one("tropical")
    start = fst.add_state()
    fst.set_start(start)
    fst.set_final(start)
    for word, labels, variant in lines:
        state, output, probability = start, words.add_symbol(word), variant.probability
        weight = free if probability == 1 else pynini.Weight("tropical", -math.log(max(probability, 1e-30)))
        for position, label in enumerate(labels, 1):
            following = start if position == len(labels) else fst.add_state()
            fst.add_arc(state, pynini.Arc(phones.add_symbol(label), output, weight, following))
            state, output, weight = following, 0, free
    return bytes(fst.set_input_symbols(phones).set_output_symbols(words).write_to_string())


def read_rows(data: bytes, path: Path) -> tuple[list[Row], str | None]:
    """The entries of a transducer that `to_bytes` made, numbered in order, and its phone set."""
    pynini = import_pynini("a lexicon transducer")
    refusal = LexalignError("not a lexicon transducer as lexalign writes them", path)
    try:
        fst = pynini.Fst.read_from_string(data)
    except pynini.FstIOError:
        raise refusal from None
    if not fst.verify() or fst.input_symbols() is None or fst.output_symbols() is None or fst.start() < 0:
        raise refusal
    phones, words, start = dict(fst.input_symbols()), dict(fst.output_symbols()), fst.start()
    rows: list[Row] = []
    for first in fst.arcs(start):
        labels, state = [phones[first.ilabel]], first.nextstate
        while state != start:
            arc = fst.arcs(state).value() if fst.num_arcs(state) == 1 else None
            if arc is None or start != arc.nextstate <= state:
                raise refusal
            labels.append(phones[arc.ilabel])
            state = arc.nextstate
        extras = Extras(float(f"{math.exp(-max(float(first.weight), 0)):.5g}"))
        rows.append((len(rows) + 1, words[first.olabel], " ".join(labels), extras))
    name = fst.input_symbols().name()
    return rows, name if name in phonesets.NAMES else None
