"""Feed damaged dictionaries, tables, recipes and scripts to their parsers, and report any traceback or hang.

python benchmarks/dictionary_fuzz.py [--seconds 30] [--seed 0] [PARSER...]
"""

import argparse
import random
import sys
import tempfile
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import phonesets
from lexicon import build_lexicon, read_keywords, read_lexicon, strip_text
from lexicon.formats.writer import WRITERS, to_bytes
from phonesets import LexalignError

PIECES = [
    *"\t\n ,;\"'\\/|#.()[]{}<>_-:=~@01ˈˌːʰⁿ˥²əɪʃ\u0303\u0329\u032f\u0361\u200d\xa0",
    "sil",
    "1.0",
    "_B",
    "_01",
    "\n\n",
]
LINES = [
    ";;; note\nCAT  K AE1 T\nCAT(1)  K AH0 . T # x\n#HASH  HH AE1 SH\n",
    "\\'EM [] 0.5 ax m\n\"1ST\" f er s t\nCAF\\'E k oh f ey\n",
    "a 1.0 0.1 1.0 1.0 AH0_S\nat 0.5 0.1 1.0 1.0 AE1_B T_E #1\n",
    "; x\nlive~v  /l ih1 v el/\nat  /ae1 tcl t/\n",
    "se~nor".ljust(23) + "se'njOR".ljust(23) + "K6%\n",
    "0" * 43 + " N  S   SINGER|sI9/@|sI9@2 Q|20 \n",
]
TABLES = [
    'word,probability,phones\ncat,0.5,"k ae t"\npot,1,p oh t\n',
    "day\td e ɪ\nmute\tmʲ ʉː t n̩\nma\tm a ˥˩\n",
    "a b\t/²'ɑːt͡ʃ(ə) ma˥/, /ˈkʰaɪ̯.ə/\nc\t/ⁿdi/\n",
    'cat\tk "{ t_h\nchip\t"t_SIp\n',
]
FESTIVAL = ['MNCL\n("ago" nil (((ax) 0) ((g ow) 1)) ((pos "x")))\n(lex.add.entry \'("pot" n (p o1 t)))\n']
PLS = [
    '<lexicon version="1.0" alphabet="ipa"><lexeme><grapheme>a</grapheme><phoneme>ˈeɪ.ə</phoneme>\n'
    '<phoneme alphabet="x-sampa">"eI</phoneme></lexeme>'
    "<lexeme><grapheme>b</grapheme><alias>a a</alias></lexeme></lexicon>"
]
RECIPES = [
    'phones = "beep"\nformat = "htk"\ng2p = false\nhand = "hand"\nwords = "hand"\nscript = "ded"\n'
    'rules = ["t ~> d / vowel _ #", "-> ax / k|p _"]\n[[source]]\npath = "dict"\nmerge = "add"\n'
]
SCRIPTS = [
    "DC V ae oh\nCR d V t *\nMP x k ae\nSP p b b\nDD CAT k\nRW DOG CAT\nAS sp sil\nFW POT\nTC sil\nDS dict\nUP\n"
]
HANDS = ["CAT k ih t\n+ POT p ax t\n- POT p oh t\n- DOG\n"]
SETS = [
    "stress = 012\nK k\nA æ ɑ\nA ə unstressed\nI i final\n- ʔ\n",
    "joiner = +\nstress = ',\nopen = joined\nt t\ntS tʃ\na a\n",
]
LABELS = ['#!MLF!#\n"a"\n0 1 m_01 -1 A\n.\n', "tier,label\nphones,m_01\n", '{"phones": [{"label": "m_01"}]}', *LINES]


def dictionary(text: str, folder: Path, rng: random.Random) -> None:
    (folder / "any").write_text(text, encoding="utf-8")
    target = rng.choice([None, None, *phonesets.NAMES])
    lexicon = read_lexicon(folder / "any", target=target, skip_corrupt=rng.random() < 0.5)
    for variants in lexicon.words.values():
        assert all(variant.phones for variant in variants)
        assert variants or target == "ota"  # which can't write silence
    to_bytes(lexicon, rng.choice(WRITERS), syllables=rng.random() < 0.3)


def phones(text: str, _: Path, rng: random.Random) -> None:
    source = rng.choice(["ipa", "ipa", "xsampa", "ota"])
    phonesets.map_text(text, source, rng.choice(phonesets.NAMES), syllables=rng.random() < 0.5)


def phone_table(text: str, folder: Path, rng: random.Random) -> None:
    (path := folder / f"{rng.random()}.tsv").write_text(text, encoding="utf-8")
    try:
        written, _ = phonesets.map_text("K AE1 T AH0 CH IY0\n", "arpabet", path)
        phonesets.map_text(written, path, rng.choice(phonesets.NAMES))
    finally:
        path.unlink()


def part_of_recipe(name: str) -> Callable[[str, Path, random.Random], None]:
    def build(text: str, folder: Path, _: random.Random) -> None:
        files = {"dict": "CAT k ae t\nPOT p oh t\n", "recipe": RECIPES[0], "ded": "AS sp", "hand": HANDS[0], name: text}
        for file, contents in files.items():
            (folder / file).write_text(contents, encoding="utf-8")
        build_lexicon(folder / "recipe").coverage_table()
        read_keywords(folder / "hand")

    return build


PARSERS: dict[str, tuple[Callable[[str, Path, random.Random], object], list[str]]] = {
    "lines": (dictionary, LINES),
    "tables": (dictionary, TABLES),
    "festival": (dictionary, FESTIVAL),
    "pls": (dictionary, PLS),
    "phones": (phones, [*TABLES[1:], "'reIdI@U\n"]),
    "sets": (phone_table, SETS),
    "recipe": (part_of_recipe("recipe"), RECIPES),
    "hdman": (part_of_recipe("ded"), SCRIPTS),
    "hand": (part_of_recipe("hand"), HANDS),
    "strip": (lambda text, *_: strip_text(text), LABELS),
}


def damaged(text: str, rng: random.Random) -> str:
    for _ in range(rng.randint(1, 3)):
        start = rng.randrange(len(text) + 1)
        end = start + rng.choice([0, 0, 1, 1, 3, 10])
        repeats = 2000 if rng.random() < 0.01 else 1
        text = text[:start] + rng.choice(["", text[start:end] * 2, *rng.choices(PIECES, k=3)]) * repeats + text[end:]
    return text


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parsers", nargs="*", default=list(PARSERS))
    parser.add_argument("--seconds", type=float, default=30, help="of CPU, for each parser")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    failures: set[str] = set()
    for name in arguments.parsers:
        (parse, samples), rng, count = PARSERS[name], random.Random(arguments.seed), 0
        with tempfile.TemporaryDirectory() as folder:
            end = time.process_time() + arguments.seconds
            while (start := time.process_time()) < end:
                text, count, failure = damaged(rng.choice(samples), rng), count + 1, ""
                try:
                    with suppress(LexalignError):
                        parse(text, Path(folder), rng)
                except Exception as error:
                    failure = "".join(traceback.format_tb(error.__traceback__)[-2:]) + type(error).__name__
                failure = failure or f"{name} took over 2 s" * (time.process_time() - start > 2)
                if failure and failure not in failures:
                    failures.add(failure)
                    print(f"{text[:300]!r}\n{failure}")
        print(f"{name}\t{count:,} inputs", flush=True)
    sys.exit(bool(failures))


if __name__ == "__main__":
    main()
