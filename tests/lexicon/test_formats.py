import bz2
import gzip
import lzma
import pickle
from importlib.util import find_spec
from xml.etree import ElementTree

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import phonesets
from lexicon import Lexicon, Pronunciation, read_lexicon, word_key, write_lexicon
from lexicon.formats import READERS, WRITERS, archives, htk
from phonesets.errors import LexalignError

FORMATS = [name for name in WRITERS if name != "fst" or find_spec("pynini")]


def entries(lexicon):
    return {
        key: list(dict.fromkeys(" ".join(phonesets.spell(v.phones, v.stress, lexicon.phone_set)) for v in variants))
        for key, variants in lexicon.words.items()
        if key != "<unk>"
    }


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8", **options):
        (tmp_path / "my.dict").write_bytes(text.encode(encoding))
        return read_lexicon(tmp_path / "my.dict", **options)

    return read


def mrc(rest):
    return "0" * 43 + " N  S   " + rest + "\n"


@pytest.mark.parametrize(
    ("text", "phone_set", "expected"),
    [
        (
            "# a note\nCAF\\'E\tk ae f ey\n%POT  p oh t\nA_B\tey b iy\n",
            "beep",
            {"café": ["k ae f ey"], "%pot": ["p oh t"], "a_b": ["ey b iy"]},
        ),
        (
            ";;; note\n;COLON  K OW1 L\n#HASH  HH AE1 SH\nA  AH0\nA(1)  EY1\n",
            "arpabet",
            {";colon": ["K OW1 L"], "#hash": ["HH AE1 SH"], "a": ["AH0", "EY1"]},
        ),
        ("a AH0\na(2) EY1 # letter\nbe B IY1\n", "arpabet", {"a": ["AH0", "EY1"], "be": ["B IY1"]}),
        ("; note\nlive~v  /l ih1 v/\nlive~adj  /l ay1 v/\n", "timit", {"live": ["l ih1 v", "l ay1 v"]}),
        ("CAN(1), k ə n\nCAN(2), k ˈæ n\n", "ipa", {"can": ["k ə n", "k ˈæ n"]}),
        (
            "day\td e ɪ\nradio\tɹ e ɪ d ɪ ə ʊ\nfire\tf a ɪ ə\n",
            "ipa",
            {"day": ["d eɪ"], "radio": ["ɹ eɪ d ɪ əʊ"], "fire": ["f aɪ ə"]},
        ),
        ("cat\t/ˈkæt/, /ˈkat/\nchair\t/ˈtʃɛə/\n", "ipa", {"cat": ["k ˈæ t", "k ˈa t"], "chair": ["tʃ ˈɛə"]}),
        ("ʻai\tʔ ai\nkā\tk aː\n", "ipa", {"ʻai": ["ʔ ai"], "kā": ["k aː"]}),
        ("hund h U nn d\nkatze k a ts e\n", None, {"hund": ["h U nn d"], "katze": ["k a ts e"]}),
        (
            '\\\'EM  ax m\n"1ST" [] 0.5 f er s t\nCAF\\303\\211 k ae f ey\n',
            "beep",
            {"'em": ["ax m"], "1st": ["f er s t"], "café": ["k ae f ey"]},
        ),
        (
            'My words\n\nid;Phones;Word\n1;K AE1 T;cat\n;;\n2;D AO1 G;"a;dog"\n',
            "arpabet",
            {"cat": ["K AE1 T"], "a;dog": ["D AO1 G"]},
        ),
        ("at\t0.9\t0.1\tAE1 T\n", "arpabet", {"at": ["AE1 T"]}),
        ("ago AH0 . G OW1\nabout AH0 - B AW1 T\n", "arpabet", {"ago": ["AH0 G OW1"], "about": ["AH0 B AW1 T"]}),
        ("at 1.0 AE1_B T_E #1\na 1.0 AH0_S\n", "arpabet", {"at": ["AE1 T"], "a": ["AH0"]}),
        ("at at AE1_B T_E\n<unk> <unk> spn_S\n", "arpabet", {"at": ["AE1 T"]}),
        ("ONE one\nTWO w_two\n", None, {"one": ["one"], "two": ["w_two"]}),
        (
            'MNCL\n("ago" nil (((ax) 0) ((g ow) 1))) ; a note\n("a\\"b" (n v) (((b iy) 1)) ((pos "K6%")))\n',
            "timit",
            {"ago": ["ax g ow1"], 'a"b': ["b iy1"]},
        ),
        ('(lex.add.entry\n \'("pot" n (p o1 t)))\n', "mrpa", {"pot": ["p o t"]}),
        (
            """<?xml version="1.0"?>
            <lexicon version="1.0" xmlns="http://www.w3.org/2005/01/pronunciation-lexicon" alphabet="ipa" xml:lang="en">
            <metadata><a><b/></a></metadata>
            <lexeme><grapheme>lead</grapheme><grapheme>led</grapheme><example>a lead pipe</example>
              <phoneme>liːd</phoneme><phoneme prefer="true" alphabet="x-sampa">"lEd</phoneme></lexeme>
            <lexeme><grapheme>Pb &amp; co</grapheme><alias>lead</alias></lexeme>
            <lexeme><grapheme>W3C</grapheme><alias>World Wide Web Consortium</alias></lexeme></lexicon>""",
            "ipa",
            {"lead": ["l ˈɛ d", "l iː d"], "led": ["l ˈɛ d", "l iː d"], "pb_&_co": ["l ˈɛ d"]},
        ),
        ("cat,K,AE1,T\nat,AE1,T,\n", "arpabet", {"cat": ["K AE1 T"], "at": ["AE1 T"]}),
        (
            "cat\tK AE1 T\ndog D AO1 G\nat\tAE1 T\n",
            "arpabet",
            {"cat": ["K AE1 T"], "dog": ["D AO1 G"], "at": ["AE1 T"]},
        ),
        (
            "se~nor".ljust(23) + "se'njOR".ljust(23) + "K6%\n" + "a b".ljust(23) + "bi".ljust(23) + "K6%\n",
            "ota",
            {"señor": ["s e n j 'O R"], "a_b": ["b 'i"]},
        ),
        (
            mrc("&EM|||  ") + mrc("SINGER|sI9/@|sI9@2 Q|20 ") + mrc("TUPENNY|tV/pN/I|tVpNI|200 ") + mrc("SING||'sIN|"),
            "ota",
            {"singer": ["s 'I N @ R"], "tupenny": ["t 'V p n I"], "sing": ["s 'I N"]},
        ),
    ],
)
def test_layouts_are_detected(read, text, phone_set, expected):
    lexicon = read(text)
    assert (lexicon.phone_set, entries(lexicon)) == (phone_set, expected)
    assert entries(read(text.replace("\n", "\r\n"), "utf-16")) == expected
    assert entries(pickle.loads(pickle.dumps(lexicon))) == expected


@pytest.mark.parametrize(
    ("name", "phone_set", "size", "word", "first"),
    [
        ("beep/beep-extract.dict", "beep", 15128, "attaché", "ax t ae sh ey"),
        ("britfone/britfone.main.3.0.1.csv", "ipa", 15212, "salmon", "s ˈæ m ə n"),
        ("cmudict/cmudict-0.7b.gz", "arpabet", 125770, ";semi-colon", "S EH1 M IY0 K OW1 L AH0 N"),
        ("cuvoald/cuv2-ota.tsv.gz", "ota", 69341, "video", "v I d I @U"),
        ("cuvoald/text710-sample.dat", "ota", 170, "aberdeen", ",& b @ d 'i n"),
        ("g2p-split/test.dict.gz", "arpabet", 11994, "abby", "AE B IY"),
        ("g2p-split/train.dict.gz", "arpabet", 106794, "cat", "K AE T"),
        ("mfa/english_uk_mfa.dict.gz", "ipa", 46167, "rawhide", "ɹ ɒː h aj d"),
        ("mrc/mrc2.dct.bz2", "ota", 78906, "éclair", "I k l 'e@ R"),
        ("timit/timitdic.txt", "timit", 660, "able", "ey1 b el"),
        ("wikipron/eng_latn_uk_broad_filtered.tsv.gz", "ipa", 68761, "'bout", "b aʊ t"),
    ],
)
def test_real_dictionaries_load(shared, name, phone_set, size, word, first):
    lexicon = read_lexicon(shared / "lexicon" / name)
    variant = lexicon.words[word][0]
    assert (lexicon.phone_set, len(lexicon.words)) == (phone_set, size)
    assert " ".join(phonesets.spell(variant.phones, variant.stress, phone_set)) == first
    assert len(lexicon.problems) == (20 if "mrc" in name else 0)


@pytest.mark.parametrize("compress", [gzip.compress, bz2.compress, lzma.compress])
def test_compressed_files(tmp_path, monkeypatch, compress):
    path, data = tmp_path / "dict", compress(b"CAT  K AE1 T\n" * 100)
    path.write_bytes(data)
    assert entries(read_lexicon(path)) == {"cat": ["K AE1 T"]}
    with monkeypatch.context() as patch:
        patch.setattr(archives, "SIZE_LIMIT", 500)
        with pytest.raises(LexalignError, match="larger than the limit"):
            read_lexicon(path)
    path.write_bytes(data[:-9])
    with pytest.raises(LexalignError, match="cannot unpack"):
        read_lexicon(path)


@pytest.mark.parametrize(
    ("row", "options", "message"),
    [
        ("DOG", {}, "DOG: no phones"),
        ("DOG  1.5 D AO1 G", {}, "probability 1.5"),
        ("DOG  0.5 0.5 0.5 0.5 0.5 D AO1 G", {}, "5 numbers"),
        ("DOG  D QQ G", {"target": "beep"}, "phone 'QQ' is not in the arpabet set"),
        ("DOG  D1 AO G", {"format": "cmudict"}, "phone 'D1'"),
        ("DOG  D AO1 G", {"target": "beep", "allowed": ["k", "ae", "t", "d", "g"]}, "the model has no phone 'AO1'"),
    ],
)
def test_a_corrupt_row_is_reported_with_its_line(read, row, options, message):
    text = f"CAT  K AE1 T\n{row}\nAT  AE1 T\n"
    with pytest.raises(LexalignError, match=f"my.dict:2: .*{message}"):
        read(text, **options)
    lexicon = read(text, skip_corrupt=True, **options)
    assert list(lexicon.words) == ["cat", "at"]
    assert "my.dict:2: " in lexicon.problems[0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("word\tprobability\tphones\nat\t0.5\tAE1 T\nup\t1\t\n", ":3: up: no phones"),
        ("at\tAE1 T\nup\t0.5\t\nit\tIH1 T\n", ":2: up: the number 0.5 stands where phones should"),
        ("hund\thunt\nkatze\tkatse\n", ":1: hund: 'hunt' would be one phone"),
        ("at\t/æt/\nup\t/ʌ\u200bp/\n", r":2: up: .* U\+200B, zero width space"),
        ("at\tæt\nshop\tʃɒП\n", r":2: shop: .* U\+041F"),
        ("at\t/æt/\nup\t/˥/\n", ":2: up: "),
        ('("at" nil (((ae t) 1)))\n("up" nil (((ah p) 1))\n', ":2: expected an entry"),
        ('<lexicon version="1.0">\n<lexeme><grapheme>a</grapheme></lexeme></lexicon>', ":2: a lexeme needs"),
        ('<lexicon version="1.0">\n<lexeme><phonem>a</phonem></lexeme></lexicon>', ":2: .* no <phonem> here"),
        ('<lexicon version="1.0">\n<lexeme>\n</lexicon>', ":3: not XML"),
        ('<!DOCTYPE lexicon [<!ENTITY a "b">]><lexicon/>', ":1: XML entities are not read"),
    ],
)
def test_what_cannot_be_accounted_for_is_refused(read, text, message):
    with pytest.raises(LexalignError, match=f"my.dict{message}"):
        read(text)


def test_ipa_is_mapped_or_refused_with_file_line_and_phone(read):
    assert entries(read("pot\tpʰ ˈɒ t\n", target="beep")) == {"pot": ["p oh t"]}
    with pytest.raises(LexalignError, match=r"my.dict:2: llan: phone 'ɬ' has no counterpart in the beep set"):
        read("pot\tp ɒ t\nllan\tɬ a n\n", target="beep")


def test_an_ambiguous_phone_set_is_not_guessed(read):
    assert read("pot p ao t\n").phone_set is None
    assert entries(read("pot p ao t\n", phones="vmr", target="beep")) == {"pot": ["p oh t"]}
    with pytest.raises(LexalignError, match="name the phone set"):
        read("pot p ao t\n", target="ipa")


def test_a_title_is_noted_and_swapped_columns_are_refused(read):
    lexicon = read("My little dictionary\nCAT K AE1 T\nAT AE1 T\n")
    assert (list(lexicon.words), lexicon.phone_set) == (["cat", "at"], "arpabet")
    assert "my.dict:1: taken as a title" in lexicon.problems[0]
    with pytest.raises(LexalignError, match="swap the columns"):
        read("k æ t\tcat\næ t\tat\nd ɒ ɡ\tdog\n")
    with pytest.raises(LexalignError, match="swap the columns"):
        read("/ala/\tà la\n/ʃa/\tchat\n/o/\teau\n")


def test_equal_entries_are_one(read, tmp_path):
    assert entries(read("pão\tp ã w\npa\u0303o\tp a\u0303 w\n")) == {"pão": ["p ã w"]}
    write_lexicon(read("IMPORT  IH1 M P AO0 R T\nIMPORT(1)  IH0 M P AO1 R T\n"), tmp_path / "out", "beep")
    assert (tmp_path / "out").read_text() == "IMPORT\tih m p ao r t\n"


def test_probabilities_are_relative_to_the_best(read):
    text = "a\t0.8\t0.1\t1.0\t1.0\tAH0\na\t0.2\t0.1\t1.0\t1.0\tEY1\nb\tB IY1\n"
    assert [v.probability for variants in read(text).words.values() for v in variants] == [1, 0.25, 1]


def test_htk_output_is_quoted_and_sorted_bytewise(read, tmp_path):
    write_lexicon(read("a ax\n'em ax m\nZoe z ow\n1999 n ay n\néa ey\na-b ey\nab ey\n"), tmp_path / "out", "htk")
    words = [line.split()[0] for line in (tmp_path / "out").read_text(encoding="utf-8").splitlines()]
    assert words == ["\\'em", '"1999"', "Zoe", "a", "a-b", "ab", "éa"]


@given(st.lists(st.text(st.sampled_from("a1é'\"\\ \t[-."), max_size=6), max_size=4))
def test_htk_strings_read_back(texts):
    assert htk.split_fields(" ".join(map(htk.quote, texts))) == texts


AWKWARD = ["'em", '"quote', "#hash", ";semi", "=x", "-ish", "café", "éclair", "straße", "3", "a_b", "a,b", "(paren"]


@pytest.mark.parametrize("format", [name for name in FORMATS if name != "sphinx"])
@pytest.mark.parametrize("phone_set", ["arpabet", "beep", "ipa", "xsampa", "ota", "timit", "vmr"])
def test_every_writer_reads_back_equal(read, tmp_path, format, phone_set):
    rows = [f"{word} 1.0 ER1 R AH0 K\n{word} 0.25 P AA2 T AO1 AE0\n" for word in AWKWARD]
    phone_set = {"beep": "beep", "cmudict": "arpabet", "pls": "ipa"}.get(format, phone_set)
    lexicon = read("".join(rows), format="kaldi", target=phone_set)
    assert len(lexicon.words) == len(AWKWARD)
    write_lexicon(lexicon, tmp_path / "out", format, phones=phone_set)
    for name in (None, format.removesuffix("-folder")):
        again = read_lexicon(tmp_path / "out", format=name, phones=phone_set)
        assert entries(again) == entries(lexicon)
        weights = [variant.probability for variant in again.words["'em"]]
        assert weights == ([1, 1] if format in ("beep", "cmudict", "festival", "pls") else [1, 0.25])


@given(
    st.dictionaries(
        st.text("ab'.-é1#", min_size=1, max_size=5).filter(lambda word: word.strip("#")).map(word_key),
        st.lists(st.sampled_from(["k", "oh", "ia", "ng"]), min_size=1, max_size=4).map(tuple),
        min_size=1,
    ),
    st.sampled_from(FORMATS),
)
def test_any_words_read_back(tmp_path_factory, words, format):
    path = tmp_path_factory.mktemp("any") / "out"
    lexicon = Lexicon({key: (Pronunciation(phones),) for key, phones in words.items()}, "beep")
    phones = "ipa" if format == "pls" else "beep"
    write_lexicon(lexicon, path, format, phones=phones)
    again = read_lexicon(path, format=format.removesuffix("-folder"), phones=phones, target="beep")
    assert entries(again) == entries(lexicon)


@given(st.text("aA1 \t\n,;\"'\\/|#.()[]əˈ˥ʰ\u0361<>", max_size=40), st.sampled_from([None, *READERS]))
@example("1;[", "britfone")
@example("cat,k æ t\ndog,ˈ .", "britfone")
def test_no_text_crashes_a_reader(tmp_path_factory, text, format):
    path = tmp_path_factory.mktemp("junk") / "dict"
    path.write_text(text, encoding="utf-8")
    try:
        words = dict(read_lexicon(path, format=format).words)
    except LexalignError as error:
        assert error.path == path
    else:
        assert all(variants and all(variant.phones for variant in variants) for variants in words.values())


def test_the_transducer_turns_phones_into_words(read, tmp_path):
    pynini = pytest.importorskip("pynini")
    write_lexicon(read("a ax\npot p oh t\ntop t oh p\n"), tmp_path / "L.fst", "fst")
    fst = pynini.Fst.read(str(tmp_path / "L.fst"))
    lattice = pynini.accep("ax p oh t t oh p", token_type=fst.input_symbols()) @ fst.arcsort()
    assert list(lattice.paths(output_token_type=fst.output_symbols()).ostrings()) == ["a pot top"]


def test_festival_keeps_its_own_syllables_and_stress(read, tmp_path):
    text = ';; phones: beep\n("nitrate" nil (((n ay t) 1) ((r ey t) 2)))\n'
    write_lexicon(read(text), tmp_path / "a.scm")
    assert (tmp_path / "a.scm").read_text() == text
    write_lexicon(read(text), tmp_path / "a.tsv", phones="ipa", syllables=True)
    assert (tmp_path / "a.tsv").read_text(encoding="utf-8") == "nitrate\tˈn aɪ t . ˌɹ eɪ t\n"
    write_lexicon(read("BUTTER  B AH1 T ER0\n"), tmp_path / "a.scm")
    assert (tmp_path / "a.scm").read_text().endswith('("BUTTER" nil (((b ah) 1) ((t er) 0)))\n')


def test_pls_has_ipa_as_it_is_printed(read, tmp_path):
    write_lexicon(read("r&d\tə b ˈaʊ t ə\nnut shell\tn ˈʌ t ʃ\nai\tai\n"), tmp_path / "a.pls")
    lexemes = ElementTree.parse(tmp_path / "a.pls").findall("{http://www.w3.org/2005/01/pronunciation-lexicon}lexeme")
    assert [[child.text for child in own] for own in lexemes] == [
        ["ai", "a͡i"],
        ["nut shell", "ˈn ʌ t ʃ"],
        ["r&d", "əˈbaʊ.tə"],
    ]


def test_sphinx_has_no_stress_and_numbers_variants_from_two(read, tmp_path):
    notes = write_lexicon(read("A  AH0\nA(1)  AH1\nA(2)  EY1\n<s>  SIL\n"), tmp_path / "a.dic", "sphinx")
    assert (tmp_path / "a.dic").read_text() == "a AH\na(2) EY\n"
    assert "'<s>' is left out" in notes[0]


def test_a_kaldi_folder_meets_kaldis_conditions(read, tmp_path):
    write_lexicon(read("A 0.0 AH0\nUP 1.0 AH1 P\nAT 1.0 AE2 T AE1\n<s> 1.0 sil\n"), tmp_path / "dict", "kaldi-folder")
    files = {path.stem: path.read_text() for path in (tmp_path / "dict").glob("*.txt")}
    assert files["nonsilence_phones"] == "AE1 AE2\nAH0 AH1\nP\nT\n"
    assert files["silence_phones"] == "sil\nspn\n"
    assert "<s>" not in files["lexicon"]
    assert all(0 < float(line.split()[1]) <= 1 for line in files["lexiconp"].splitlines())
    questions = [line.split() for line in files["extra_questions"].splitlines()]
    for first, second in (("AE1", "AE2"), ("AH0", "AH1")):
        assert any((first in question) != (second in question) for question in questions)


def test_the_built_in_dictionaries_are_read_by_name(lexalign, tmp_path):
    assert read_lexicon("us", target="ipa").words["bird"][0].phones == ("b", "ɝ", "d")
    assert read_lexicon("gb", target="ipa").words["bird"][0].phones == ("b", "ɜː", "d")
    (tmp_path / "x").write_text("pot p oh t\ncat k ah t\n")
    assert lexalign("lexicon", "diff", "gb", tmp_path / "x", "--shared").stdout == "<\tcat\tk ae t\n>\tcat\tk ah t\n"


def test_convert_keeps_what_the_format_holds_and_spares_its_input(lexalign, tmp_path):
    text = "Bill\t0.99\t0.1\t1.2\t0.9\tB IH1 L\n"
    assert lexalign("lexicon", "convert", "--to", "mfa", stdin=text).stdout == text
    assert lexalign("lexicon", "convert", "--to", "csv", stdin="=SUM ax\n").stdout.endswith("\n'=SUM,ax\n")
    (tmp_path / "a").write_text(text)
    lexalign("lexicon", "convert", tmp_path / "a", tmp_path / "a", status=2)
    assert (tmp_path / "a").read_text() == text
