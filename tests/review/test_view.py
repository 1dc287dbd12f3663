import re

import numpy as np
import pytest
import soundfile

from align.alignment import Alignment, Gap, Phone, Unspoken, Word
from align.formats.textgrid import format_textgrid
from align.formats.tiers import Interval
from align.review.view import write_pages
from phonesets.errors import UsageError

SCRIPT = "</script><script>alert(1)</script>"


def made_up(seconds):
    """A word each second, and a 2 kHz tone in the word at 25 s."""
    labels = {1: SCRIPT, 2: "$\\x$", 25: "Café", 41: "cafe"}
    words = [
        Word(labels.get(at, f"w{at}"), at, at + 0.5, sure, (Phone("<b>", at, at + 0.5, sure),))
        for at in range(seconds)
        for sure in [0.2 if at in (3, 30) else 0.9]
    ]
    samples = np.random.default_rng(0).normal(0, 1e-3, seconds * 16000)
    samples[400_000:408_000] += 0.5 * np.sin(np.arange(8000) * np.pi / 4)
    return Alignment(tuple(words), seconds, 0.8, (Gap(4.6, 4.9),), (Unspoken("lost", (0, 0), 5.5),)), samples


@pytest.fixture
def viewer(page, tmp_path):
    alignment, samples = made_up(45)
    alignment.view(samples, 16000).save(tmp_path / "a.html")
    page.goto((tmp_path / "a.html").as_uri())
    return page


def test_text_stays_text(viewer):
    assert viewer.locator("#transcript span").nth(1).inner_text() == SCRIPT
    assert viewer.inner_text("#summary") == "45 words in 45.0 s, 4 doubtful"


def test_doubtful_words_search_and_zoom(viewer):
    seen = []
    for _ in range(5):
        viewer.click("#doubt")
        seen.append(viewer.inner_text("#selection").partition(":")[0])
    assert seen == ["w3", "<untranscribed>", "lost", "w30", "w3"]
    viewer.fill("#search", "CAFE")
    assert (viewer.inner_text("#found"), viewer.inner_text(".selected")) == ("1 of 2", "Café")
    viewer.press("#search", "Enter")
    assert viewer.inner_text("#selection").startswith("cafe: 41.000 to 41.500")
    viewer.click("#in")
    assert viewer.evaluate("view.end - view.start") == pytest.approx(4)
    viewer.keyboard.press("0")
    assert viewer.evaluate("[view.start, view.end]") == [0, 45]


def test_a_click_plays_that_word_and_the_spectrogram_shows_it(viewer):
    viewer.evaluate("""() => {
        const start = AudioBufferSourceNode.prototype.start;
        AudioBufferSourceNode.prototype.start = function (when) {
            window.heard = Array.from(this.buffer.getChannelData(0));
            start.call(this, when);
        };
        show(24.75, 1);
    }""")
    viewer.click("#main", position={"x": 640, "y": 330})
    viewer.wait_for_function("() => window.heard && sound.key && !scheduled && !playing")
    assert np.abs(viewer.evaluate("heard") - made_up(45)[1][400_000:408_000]).max() < 1e-4
    column = viewer.evaluate("Array.from(byId('main').getContext('2d').getImageData(640, 119, 1, 198).data)")
    darkness = np.reshape(column, (-1, 4)) @ [-1, 0, 0, 1]
    assert 8000 * (1 - (np.flatnonzero(darkness == darkness.max()).mean() + 1) / 200) == pytest.approx(2000, abs=150)


def test_a_long_recording_is_decoded_only_where_it_is_seen(page, tmp_path):
    alignment, samples = made_up(700)
    alignment.view(samples, 16000).save(tmp_path / "a.html")
    page.goto((tmp_path / "a.html").as_uri())
    page.fill("#search", "w690")
    page.wait_for_function("() => sound.key.startsWith('686')")
    assert set(page.evaluate("[...decoded.keys()]")) == {0, 34}


def test_notebook_displays(page):
    alignment, samples = made_up(45)
    page.set_content(alignment._repr_html_() + alignment.view(samples, 16000)._repr_html_())
    assert SCRIPT in page.inner_text("div")
    assert page.locator("script, b").count() == 0
    assert page.frame_locator("iframe").locator("#summary").inner_text().startswith("45 words")


def test_a_picture(tmp_path):
    pytest.importorskip("matplotlib")
    alignment, samples = made_up(45)
    figure = alignment.plot(samples, 16000, start=2, end=4)
    figure.savefig(tmp_path / "a.png")
    assert [[text.get_text() for text in axes.texts] for axes in figure.axes[2:]] == [["$\\x$", "w3"], ["<b>"] * 2]
    assert len(alignment.plot(end=2).axes) == 2
    with pytest.raises(UsageError, match="45 s aligned"):
        alignment.plot(start=50)


def test_the_command_aligns_a_transcript_with_markup(clips, tmp_path, lexalign, page):
    soundfile.write(tmp_path / "a.wav", clips[1][0], 16000)
    (tmp_path / "a.lab").write_text(f"{clips[1][1]} {SCRIPT} <!--")
    assert lexalign("view", "a.wav", cwd=tmp_path).stdout == "a.html\n"
    page.goto((tmp_path / "a.html").as_uri())
    assert page.inner_text("#transcript").startswith(clips[1][1])


def test_the_word_silence_is_shown_but_a_pause_is_not(tmp_path):
    soundfile.write(tmp_path / "a.wav", np.zeros(16000), 8000)
    words = [Interval("<eps>", 0, 1), Interval("silence", 1, 2)]
    (tmp_path / "a.TextGrid").write_text(format_textgrid({"words": words}, 2))
    [path], _ = write_pages(tmp_path / "a.wav", tmp_path, labels=tmp_path / "a.TextGrid")
    assert re.findall(r'\["([^"]*)", [\d., ]+"word"\]', path.read_text()) == ["silence"]


def test_labels_are_shown_as_they_are(clips, tmp_path, page):
    for name in "ab":
        soundfile.write(tmp_path / f"{name}.wav", clips[1][0], 16000)
    tiers = {f"{name} - words": [Interval(f"by-{name}", at, at + 1.5)] for at, name in enumerate(["Zoe", "Al"])}
    (tmp_path / "labels").mkdir()
    (tmp_path / "labels/a.TextGrid").write_text(format_textgrid(tiers, 2.9))
    pages, failures = write_pages(tmp_path, tmp_path / "pages", labels=tmp_path / "labels")
    assert [failure.path for failure in failures] == ["b.wav"]
    page.goto(pages[0].as_uri())
    assert page.locator("#transcript p").all_inner_texts() == ["Zoeby-Zoe", "Alby-Al"]
    assert page.is_disabled("#doubt")
