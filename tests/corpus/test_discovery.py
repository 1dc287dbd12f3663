import pytest

from align.alignment import Utterance
from align.corpus.discovery import find_recordings
from align.formats.textgrid import format_textgrid
from align.jobs.ledger import Ledger
from phonesets.errors import UsageError

ALIGNED = format_textgrid({"words": [("old", 0, 1)], "phones": [("ow", 0, 1)]}, 1)
SRT = "1\n00:00:00,000 --> 00:00:01,000\nsubtitle\n"


def texts(corpus, **options):
    found = find_recordings(corpus, **options)
    return {str(item.name): item.problem or " ".join(part.text for part in item.utterances) for item in found}


def test_each_folder_is_a_speaker(make):
    corpus = make("b/x.wav", "a/x.wav", "top.wav", {"a/x.lab": "one\n", "b/x.txt": "two", "top.lab": "three"})
    first, second, top = find_recordings(corpus)
    assert (str(first.name), first.file, first.audio) == ("a/x", "a/x.wav", corpus / "a/x.wav")
    assert (first.utterances, first.transcript) == ((Utterance("one", "a"),), corpus / "a/x.lab")
    assert (second.utterances[0].speaker, top.utterances[0].speaker) == ("b", "corpus")


def test_names_as_people_give_them(make):
    corpus = make(
        *("A.WAV", "my take.v2 é.wav", "Mixed.wav", "cafe\u0301.wav", "talk.mp4", "t.wav", "wav48/p1/p1_001.wav"),
        {"A.TXT": "1", "my take.v2 é.lab": "2", "mixed.lab": "3", "caf\xe9.lab": "4", "talk.en.srt": SRT},
        {"t.wav.txt": "5", "txt/p1/p1_001.txt": "6"},
        "libri.wav",
        {"libri.original.txt": "Dr.", "libri.normalized.txt": "Doctor"},
    )
    assert texts(corpus) == {
        **{"A": "1", "my take.v2 é": "2", "Mixed": "3", "cafe\u0301": "4", "talk": "subtitle"},
        **{"t": "5", "wav48/p1/p1_001": "6", "libri": "Doctor"},
    }


def test_a_transcript_never_strays_to_another_speakers_audio(make):
    found = texts(make("a/1.wav", "b/2.wav", {"a/1.lab": "one", "a/2.lab": "a's two"}))
    assert found["b/2"].startswith("no transcript")
    assert found["a/2"] == "no audio file has this transcript's name"


def test_nor_does_a_listed_one(make):
    listings = {"a/all.trn": "one (1)\ntwo (2)", "m.csv": "path,text\nc/2.wav,lost\n"}
    assert texts(make("a/1.wav", "b/2.wav", listings))["b/2"].startswith("no transcript")
    trees = make("wav/a/1.wav", {"txt/a/1.txt": "a's", "txt/b/1.txt": "b's"}, folder="trees")
    assert texts(trees) == {"wav/a/1": "a's"}


def test_each_fault_stays_with_its_recording(make):
    corpus = make(
        *(f"{name}.wav" for name in ("good", "none", "empty", "binary", "both", "same", "grid")),
        {"good.lab": "fine", "empty.lab": " \n", "binary.txt": b"\0\1\2\xff", "grid.TextGrid": "oops"},
        {"both.lab": "this", "both.txt": "that", "same.lab": "HI THERE", "same.txt": "Hi, there!", "lost.lab": "x"},
        {"README.txt": "About this corpus", "notes.csv": "a,b,c\n1,2,3\n"},
    )
    found = texts(corpus)
    assert (found.pop("good"), found.pop("same")) == ("fine", "HI THERE")
    expected = {
        "binary": "save it as UTF-8",
        "both": "both.lab and both.txt have different words",
        "empty": "the transcript is empty",
        "grid": "grid.TextGrid:1: not a TextGrid",
        "lost": "no audio file",
        "none": "no transcript",
    }
    assert list(found) == list(expected)
    assert all(expected[name] in found[name] for name in found), found


def test_a_lost_txt_is_known_by_its_siblings(make):
    found = texts(make("s1.wav", {"s1.txt": "a", "s22.txt": "b", "notes.txt": "c"}))
    assert found == {"s1": "a", "s22": "no audio file has this transcript's name"}


def test_two_audio_files_with_one_stem_have_their_own_outputs(make):
    assert texts(make("a.wav", "a.flac", {"a.lab": "x"})) == {"a.flac": "x", "a.wav": "x"}
    assert len(texts(make("a.wav.wav", {"a.wav.lab": "y"}))) == 3


def test_clutter_is_passed_over(make):
    corpus = make(
        *("a.wav", ".git/b.wav", "__MACOSX/c.wav", "out/d.wav"),
        {"a.txt": "0 46797 She had 2 suits.\n", "a.phn": "0 1 h#", "a.wrd": "0 1 she", "._a.wav": "x", "._a.txt": "x"},
        {
            "a.TextGrid": ALIGNED,
            "a.srt": SRT,
            "a.lab": "0 1000000 sil\n1000000 2000000 sh\n",
            "old/a.TextGrid": ALIGNED,
        },
    )
    (corpus / "loop").symlink_to(corpus)
    assert texts(corpus, exclude=corpus / "out") == {"a": "She had 2 suits."}


def test_our_own_outputs_are_never_transcripts(make):
    corpus = make("a.wav", {"a.lab": "mine"})
    with Ledger(corpus) as ledger:
        outputs = {corpus / "a.srt": SRT.encode(), corpus / "a.TextGrid": ALIGNED.encode()}
        ledger.record(ledger.plan(find_recordings(corpus)[0], "", outputs).write(outputs), None)
    assert texts(corpus, exclude=corpus) == {"a": "mine"}
    (corpus / "a.lab").unlink()
    assert texts(corpus, exclude=corpus)["a"].startswith("no transcript")


def test_linked_folders_are_followed(make):
    corpus = make("a.wav", {"a.lab": "x"})
    (corpus / "more").symlink_to(make("b.wav", {"b.lab": "y"}, folder="elsewhere"))
    assert texts(corpus) == {"a": "x", "more/b": "y"}


def test_one_audio_file(make, monkeypatch):
    corpus = make("a.wav", "b.wav", "c.xyz", {"a.lab": "x", "all.trn": "y (b)\nz (gone)", "c.lab": "w", "d.lab": "v"})
    monkeypatch.chdir(corpus)
    assert [texts(name) for name in ("a.wav", "b.wav", "c.xyz")] == [{"a": "x"}, {"b": "y"}, {"c": "w"}]


def test_wrong_calls(make):
    corpus = make({"a.lab": "x", "m.csv": "a,b,c\n1,2,3\n"})
    for name, message in [
        ("", "no audio files"),
        ("gone", "no such"),
        ("a.lab", "name its audio"),
        ("m.csv", "`path`"),
    ]:
        with pytest.raises(UsageError, match=message):
            find_recordings(corpus / name)


LISTINGS = {
    "all.trn": "<s> It's one, café </s> (a1)\nsay two (B2)\n",
    "c0a0100.dot": "It's one, café (a1)\nsay two (b2)\n",
    "words.mlf": '#!MLF!#\n"*/a1.lab"\nsil\nIt\'s\none,\ncafé\n.\n"*/b2.lab"\nsay\ntwo\n.\n',
    "1-2.trans.txt": "a1 It's one, café\nb2 say two\n",
    "txt.done.data": '( a1 "It\'s one, café" )\n( b2 "say two" )\n',
    "m.csv": 'path,text\nclips/a1.wav,"It\'s one, café"\nclips/b2.wav,say two\n',
    "typed.csv": "File Name, Transcript\na1.wav, It's one, café\nb2, say two\n",
    "excel.csv": "sep=;\nID;Audio;Text;;\n1;clips\\a1.wav;It's one, café;;\n;;;;\n2;C:\\clips\\b2.wav;say two;;\n",
    "bare.csv": 'a1.wav,"It\'s one, café"\nb2.wav,say two\n',
    "validated.tsv": "client_id\tpath\tsentence\tup_votes\n\ta1.mp3\tIt's one, café\t2\n\tb2.mp3\tsay two\t3\n",
    "metadata.csv": "a1|It's 1, café|It's one, café\nb2|say 2|say two\n",
    "filelist.txt": "/old/home/clips/a1.wav|It's one, café\n/old/home/clips/b2.wav|say two\n",
}
SAVED = {
    "clean": str.encode,
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "windows": lambda text: text.replace("\n", "\r\n").encode("cp1252"),
    "mac": lambda text: text.replace("\n", "\r").rstrip().encode("utf-8-sig"),
    "empty rows": lambda text: ("\n" + text.replace("\n", " \n\n")).encode(),
    "title": lambda text: f"My corpus, second session\n\n{text}".encode(),
}


@pytest.mark.parametrize("name", LISTINGS)
@pytest.mark.parametrize("saved", SAVED)
def test_listings_however_saved(make, name, saved):
    corpus = make("clips/a1.wav", "clips/b2.wav", {name: SAVED[saved](LISTINGS[name])})
    assert texts(corpus) == texts(corpus / name) == {"clips/a1": "It's one, café", "clips/b2": "say two"}
    assert find_recordings(corpus) == find_recordings(corpus / name)


def test_other_tables_about_the_audio_are_no_transcripts(make):
    tables = {"clip_durations.tsv": "clip\tduration[ms]\na1.mp3\t4032\n", "lengths.csv": "a1.mp3,4.03\n"}
    assert texts(make("a1.mp3", {"train.tsv": "path\tsentence\na1.mp3\tHi\n"}, tables)) == {"a1": "Hi"}


def test_cmu_arctics_layout(make):
    files = {"lab/a1.lab": "#\n0.1 125 pau\n0.2 125 hh\n0.3 125 ay\n"}
    assert texts(make("wav/a1.wav", files)) == {"wav/a1": "{hh} {ay}"}
    assert texts(make({"etc/txt.done.data": '( a1 "Hi." )'})) == {"wav/a1": "Hi."}


def test_kaldi_utterances_with_no_known_speaker_share_a_tier(make):
    tables = {"wav.scp": "r a.wav", "text": "u1 x\nu2 y", "segments": "u1 r 0 1\nu2 r 1 2", "utt2spk": "u1 u1\nu2 u2"}
    assert find_recordings(make("a.wav", tables))[0].utterances == (
        Utterance("x", "r", 0, 1),
        Utterance("y", "r", 1, 2),
    )


def test_quotation_marks_in_common_voice_are_text(make):
    corpus = make("a.wav", "b.wav", "c.wav", {"m.tsv": 'path\tsentence\na.wav\t"Go\nb.wav\tand\nc.wav\tstop"\n'})
    assert texts(corpus) == {"a": '"Go', "b": "and", "c": 'stop"'}


def test_a_manifest_with_speakers_times_and_channels(make):
    rows = (
        "audio;speaker;start;end;channel;text\na.wav;Zoe;2,5;3;2;later\na.wav;Al;0,5;1;1;hm\na.wav;ZOE;0;0:01;2;first\n"
    )
    assert find_recordings(make("a.wav", {"m.csv": rows}, channels=2))[0].utterances == (
        Utterance("first", "Zoe", 0, 1, 1, "Zoe"),
        Utterance("later", "Zoe", 2.5, 3, 1, "Zoe"),
        Utterance("hm", "Al", 0.5, 1, 0, "Al"),
    )


def test_a_bad_row_fails_alone(make):
    rows = "path,text,start\na.wav,ok\nb.wav,x,soon\nc.wav,x\nc.wav,y\nd.wav,\ne.wav,x\n../../f.wav,x\ng.wav,x,y,z\n"
    corpus = make(*(f"{name}.wav" for name in ("a", "b", "c", "d", "1/e", "2/e", "g")), {"m.csv": rows})
    found = texts(corpus / "m.csv")
    expected = {
        **dict.fromkeys(["1/e", "2/e"], "m.csv:7: e.wav could be 1/e.wav or 2/e.wav"),
        "a": "ok",
        "b": "m.csv:3: 'soon' is not a time",
        "c": "m.csv:5: c.wav is listed again",
        "d": "the transcript is empty",
        "f": "m.csv:8: no audio file was found for ../../f.wav",
        "g": "m.csv:9: the row has 4 cells, not 3",
    }
    assert list(found) == list(expected)
    assert all(expected[name] in found[name] for name in found), found
    assert texts(corpus) == found


def test_audio_outside_a_manifests_folder_is_named_inside_the_output(make):
    corpus = make("x/a.wav", "y/a.wav", {"lists/m.tsv": "../x/a.wav\tone\n../y/a.wav\ttwo\n"})
    assert texts(corpus / "lists/m.tsv") == {"x/a": "one", "y/a": "two"}


def test_a_listing_speaks_for_its_own_folder(make):
    corpus = make("a/s1.wav", "b/s1.wav", {"a/all.trn": "one (s1)", "b/all.trn": "two (s1)"})
    assert texts(corpus) == {"a/s1": "one", "b/s1": "two"}


def test_a_sample_of_a_listed_corpus_has_no_faults(make):
    assert texts(make("u1.wav", {"all.trn": "a (u1)\nb (u2)\nc (u3)\n"})) == {"u1": "a"}


@pytest.mark.parametrize("saved", SAVED)
def test_kaldi_folder(make, saved):
    files = {
        "wav.scp": "call sph2pipe -f wav -p -c 2 audio/a.sph |\n../solo audio/b c.wav\n",
        "text": "u1 hello\nu2 café\nu3 alone\n",
        "segments": "u1 call 0.5 1\nu2 call 0 0.7\nu3 ../solo 0.25 -1\n",
        "utt2spk": "u1 zoe\nu2 al\nu3 al\n",
    }
    files = {f"data/train/{name}": SAVED[saved](text) for name, text in files.items()}
    corpus = make("audio/a.sph", "audio/b c.wav", files, channels=2)
    call, solo = find_recordings(corpus / "data/train")
    assert call.utterances == (Utterance("hello", "zoe", 0.5, 1, 1, "zoe"), Utterance("café", "al", 0, 0.7, 1, "al"))
    assert (str(solo.name), solo.audio) == ("solo", corpus / "audio/b c.wav")
    assert solo.utterances == (Utterance("alone", "al", 0.25),)
    assert texts(corpus) == {"audio/a": "hello café", "audio/b c": "alone"}


def test_kaldi_commands_are_never_run(make, tmp_path):
    scripts = f"a touch {tmp_path}/ran |\nb b.wav\nc gone.wav\nd b.wav\n"
    found = texts(make("a.wav", "b.wav", {"wav.scp": scripts, "text": "a x\nb y\nc z\ne w\n"}))
    assert not (tmp_path / "ran").exists()
    assert found["b"] == "y"
    assert "wav.scp:1: lexalign runs no commands" in found["a"]
    assert "no audio file was found for gone.wav" in found["c"]
    assert "wav.scp:4: d has no transcript" in found["d"]
    assert "text:4: e is not in wav.scp" in found["e"]


@pytest.mark.parametrize(("name", "count"), [("mini_librispeech", 38), ("mini_librispeech2", 3)])
def test_real_kaldi_folders(shared, make, name, count):
    folder = shared / "formats/kaldi/lhotse" / name
    assert ["runs no commands" in item.problem for item in find_recordings(folder)] == [True] * count
    tables = {table: (folder / table).read_text() for table in ("text", "segments", "utt2spk")}
    rows = [line.split() for line in tables["segments"].splitlines()]
    found = find_recordings(make("a.wav", tables, {"wav.scp": "".join(f"{row[1]} a.wav\n" for row in rows)}))
    assert [item.utterances[0][1:4] for item in found] == [(r[0].rsplit("-", 1)[0], *map(float, r[2:])) for r in rows]
    assert [f"{item.name} {item.utterances[0].text}" for item in found] == tables["text"].splitlines()
