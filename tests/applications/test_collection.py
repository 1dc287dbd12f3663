import http.client
import random
import shutil
import threading
from collections import Counter
from contextlib import closing, contextmanager, suppress
from itertools import pairwise

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from align.applications.collection import prompts
from align.applications.collection.plan import deal, latin_row, read_plan, write_plan
from align.applications.collection.recorder import Recorder
from align.applications.collection.takes import judge
from align.cli.commands.prompts import prompts as prompts_command
from align.corpus.discovery import find_recordings
from lexicon.pronouncer import Pronouncer
from phonesets.errors import LexalignError, UsageError

SAID = "He was not an ill disposed young man."
OTHER = "Bright <b>vixens</b> jump quickly over the fence."


def usable(text):
    return list(prompts.usable_sentences(text, Pronouncer("gb"), 3, 12))


def test_only_sentences_with_one_reading_are_used():
    prose = """Chapter One

    The rain fell all
    night long. He met Mr. Lee at the door today. It cost 40 pounds. "We shall see about that!" The
    zorblax came home. "Is it so?" he asked her. A well-known cat sat, and slept."""
    assert usable(prose) == [
        "The rain fell all night long.",
        "We shall see about that!",
        "A well-known cat sat, and slept.",
    ]
    assert usable("one two three\nfour five six\none two three\n") == ["one two three", "four five six"]


def test_each_choice_adds_the_most():
    dice = random.Random(0)
    pool = {str(n): "\0" + "".join(dice.choices("abcdefghijklmnop", k=10)) + "\0" for n in range(300)}
    chosen = [pool[name] for name in prompts.most_varied(pool, 12)]
    assert len(set(chosen)) == 12
    assert prompts.diphones(chosen) > 1.15 * prompts.diphones(dice.sample(list(pool.values()), 12))
    assert prompts.most_varied({"a": "\0ab\0", "b": "\0ab\0", "c": "\0cc\0"}, 3) == ["a", "c", "b"]


@pytest.mark.parametrize("size", range(1, 9))
def test_the_square_is_latin_and_balanced(size):
    square = [latin_row(size, row) for row in range(size)]
    assert all(sorted(line) == list(range(size)) for line in [*square, *zip(*square, strict=True)])
    assert size % 2 or len({pair for row in square for pair in pairwise(row)}) == size * (size - 1)


@given(st.integers(1, 40), st.integers(1, 9), st.integers(1, 40))
def test_every_sentence_is_read_and_nobody_reads_one_twice(count, speakers, each):
    sentences = list(map(str, range(count)))
    if each > count or each * speakers < count:
        with pytest.raises(UsageError, match="must read from"):
            deal(sentences, speakers, each)
        return
    plan = deal(sentences, speakers, each)
    assert [len(set(own)) for own in plan.values()] == [each] * speakers
    times = Counter(sentence for own in plan.values() for sentence in own)
    assert len(times) == count
    assert count % speakers or each % (count // speakers) or len(set(times.values())) == 1


@pytest.mark.parametrize("name", ["plan.tsv", "plan.csv"])
def test_a_plan_reads_back_and_an_edited_one_is_kept(tmp_path, name):
    plan, path = {"Zoë": ['=1; "yes", she said', "a|b"], "s02": ["x"]}, tmp_path / name
    for _ in range(2):
        write_plan(plan, path)
    assert read_plan(path) == plan
    path.write_text(path.read_text().replace("s02", "../up"))
    with pytest.raises(UsageError, match=rf"{name}:5: a speaker's name"):
        read_plan(path)
    with pytest.raises(UsageError, match="--overwrite"):
        write_plan(plan, path)


@given(st.text('ab \t\n,;".#', max_size=30))
def test_any_table_gives_a_plan_or_a_message(tmp_path_factory, rows):
    (path := tmp_path_factory.getbasetemp() / "plan").write_text(f"speaker,text\n{rows}")
    with suppress(UsageError):
        assert all(speaker and all(texts) for speaker, texts in read_plan(path).items())


def test_the_command(tmp_path):
    def command(*arguments):
        prompts_command.main(list(map(str, arguments)), standalone_mode=False)

    (text := tmp_path / "text").write_text(f"{SAID} The rain fell all night long. It was a dark and stormy night.")
    command(text, tmp_path / "plan", "--sentences=2", "--speakers=2")
    first, second = read_plan(tmp_path / "plan").values()
    assert first == second[::-1] != second
    with pytest.raises(UsageError, match="this input"):
        command(text, text, "--overwrite")
    with pytest.raises(LexalignError, match="only 3 have 5 to 15 words"):
        command(text, tmp_path / "plan")


@pytest.fixture(scope="module")
def voice(example):
    return soundfile.read(example / "reader/austen-0880.wav", dtype="int16")[0]


def test_takes_are_judged(aligner, voice):
    def verdict(samples=voice, text=SAID):
        return judge(aligner, samples, 16000, text)

    assert verdict() == ("", ())
    assert "clipped" in verdict((voice * 20.0).clip(-32768, 32767).astype("i2")).fault
    assert "quiet" in verdict(voice // 200).fault
    assert verdict(text=OTHER).fault
    assert verdict(text="He was not a young man.").fault
    assert (30, 39) in verdict(text="He was not an ill disposed or beautiful young man.").spans


@contextmanager
def serving(*arguments):
    with Recorder(*arguments) as recorder:
        threading.Thread(target=recorder.serve_forever, args=[0.01]).start()
        try:
            yield recorder
        finally:
            recorder.shutdown()


def post(recorder, body=b"\0\0", query="speaker=al&prompt=0&rate=16000", secret=None, **changes):
    host, port = recorder.server_address
    headers = {"Host": f"{host}:{port}", "Origin": f"http://{host}:{port}"} | changes
    with closing(http.client.HTTPConnection(host, port)) as connection:
        connection.request(
            "POST", f"/{secret or recorder.secret}/take?{query}", body, {k: v for k, v in headers.items() if v}
        )
        return connection.getresponse().status


def test_only_our_own_page_is_served(aligner, tmp_path):
    insist = "speaker=al&prompt=0&rate=16000&insist=1"
    with serving({"al": [SAID]}, tmp_path, aligner) as recorder:
        assert recorder.server_address[0] == "127.0.0.1"
        rebound = {"Host": "other.test:80", "Origin": "http://other.test:80"}
        for change in ({"secret": "guess"}, {"Origin": "http://other.test"}, {"Origin": None}, rebound):
            assert post(recorder, query=insist, **change) == 403
        for old, new in (("al", ".."), ("prompt=0", "prompt=-1"), ("16000", "1")):
            assert post(recorder, query=insist.replace(old, new)) == 400
        assert post(recorder, **{"Content-Length": str(10**10)}) == 413
    assert not list(tmp_path.iterdir())


def test_an_accepted_take_is_never_lost(aligner, tmp_path, voice):
    with serving({"al": [SAID, SAID]}, tmp_path, aligner) as recorder:
        for samples in (voice, voice // 2, voice // 1000, voice // 3):  # the third is refused
            assert post(recorder, samples.tobytes()) == 200
    kept = [soundfile.read(path, dtype="int16")[0].max() for path in sorted(tmp_path.rglob("*.wav"))]
    assert kept == [voice.max() // divisor for divisor in (1, 2, 3)]
    [recording] = find_recordings(tmp_path)
    assert (recording.utterances[0].text.strip(), recording.problem) == (SAID, "")
    with Recorder({"al": [OTHER, SAID, SAID]}, tmp_path, aligner) as later:
        assert later.done("al") == [False, True, False]


def test_recording_in_a_browser(aligner, tmp_path, voice):
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs chromium")
    soundfile.write(microphone := tmp_path / "microphone.wav", np.pad(voice, (16000, 0)), 16000)
    flags = [f"--disable-{flag}" for flag in "gpu quic background-networking component-update sync".split()]
    flags += ["--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream"]
    flags += [f"--use-file-for-fake-audio-capture={microphone}%noloop"]
    out, errors = tmp_path / "corpus", []
    with serving({"al": [SAID, OTHER]}, out, aligner) as recorder, playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium, args=flags)
        page = browser.new_page()
        page.on("pageerror", lambda error: errors.append(error))

        def read_aloud():
            page.goto(recorder.url)  # which starts the file again
            page.locator("#record:enabled").wait_for()
            page.keyboard.press("Space")
            page.locator("[data-state=recording]").wait_for()
            page.wait_for_timeout(4200)
            page.keyboard.press("Space")
            page.locator("[data-state=idle]").wait_for()
            return page.inner_text("#message")

        assert read_aloud().startswith("Saved.")
        assert read_aloud().endswith("Please read it again.")
        assert (page.inner_text("#prompt"), recorder.done("al")) == (OTHER, [True, False])
        page.click("#play")
        page.route("**/take?*", lambda route: route.abort(), times=1)
        page.click("#insist")
        page.click("#resend")
        page.get_by_text("Every prompt is recorded").wait_for()
        browser.close()
    takes = {own.utterances[0].text.strip(): own.audio for own in find_recordings(out)}
    assert (takes.keys(), errors) == ({SAID, OTHER}, [])
    heard, spoken = aligner.align(takes[SAID], SAID).words, aligner.align(voice, SAID, 16000).words
    assert np.median([abs(a.end - a.start - b.end + b.start) for a, b in zip(heard, spoken, strict=True)]) < 0.01
