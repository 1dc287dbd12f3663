"""A recording's page in a browser, by mouse and by keyboard."""

import numpy as np
import parselmouth
import pytest
from parselmouth.praat import call

from align.alignment import Alignment, Gap, Phone, Word
from align.corpus.labels import read_labels
from align.formats.tiers import Interval
from align.review.page import alignment_page, label_tiers, tiers_page

ANN, BOB = "Dr Annabel Featherstonehaugh-Smythe", "Bob"
SECONDS = 120


def spoken(text, start, sure=0.9):
    """Words of 0.4 s, each with two phones."""
    times = [round(start + 0.2 * at, 3) for at in range(2 * len(text.split()) + 1)]
    return [
        Word(label, first, last, sure, (Phone("k", first, middle, sure), Phone("æ", middle, last, sure)))
        for label, first, middle, last in zip(text.split(), times[::2], times[1::2], times[2::2], strict=False)
    ]


@pytest.fixture(scope="module")
def talk(tmp_path_factory):
    """Two speakers who overlap; then one who counts. There is a faint hiss, with a loud burst at 2 s."""
    counting = " ".join(f"number{at}" for at in range(270))
    ann = [*spoken('the "cat" sat in the cathedral', 1), *spoken("um er", 7, 0.2), *spoken(counting, 10)]
    speakers = {
        ANN: Alignment(tuple(ann), SECONDS, untranscribed=(Gap(8.5, 9),)),
        BOB: Alignment(tuple(spoken("no it did not", 1.5) + spoken("well then", 5)), SECONDS),
    }
    samples = np.random.default_rng(0).normal(0, 0.002, SECONDS * 16000)
    samples[32000:40000] *= 20
    alignment_page(speakers, samples, 16000).save(path := tmp_path_factory.mktemp("talk") / "talk.html")
    return path


@pytest.fixture
def viewer(page, talk):
    page.goto(talk.as_uri())
    settle(page)
    return page


def settle(page):
    page.wait_for_function("() => sound.key && !scheduled")


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)
    page.evaluate("new Promise(requestAnimationFrame)")  # the page is drawn on the next frame


def chosen(page):
    return page.inner_text("#selection").partition(",")[0]


def point(page, time, tier):
    x, y = page.evaluate("([time, tier]) => [GUTTER + xOf(time, plotWidth()), tiers[tier].y + TIER / 2]", [time, tier])
    frame = page.locator("#main").bounding_box()
    return frame["x"] + x, frame["y"] + y


def drag(page, tier, start, end):
    page.mouse.move(*point(page, start, tier))
    page.mouse.down()
    page.mouse.move(*point(page, end, tier), steps=3)
    page.mouse.up()


def saved(page, folder, action):
    with page.expect_download() as download:
        action()
    download.value.save_as(path := folder / download.value.suggested_filename)
    return path


def test_overlapping_turns_stay_whole_and_names_too(page, talk):
    page.add_init_script("""window.written = new Set();
        const fillText = CanvasRenderingContext2D.prototype.fillText;
        CanvasRenderingContext2D.prototype.fillText = function (...all) {
            written.add(all[0]);
            fillText.apply(this, all);
        };""")
    page.goto(talk.as_uri())
    settle(page)
    turns = [text.strip() for text in page.locator("#transcript p").all_text_contents()[:3]]
    assert turns == [f'{ANN}the "cat" sat in the cathedral', "Bobno it did not", "Bobwell then"]
    assert page.evaluate("name => written.has(name)", ANN)
    press(page, "/")
    page.keyboard.type("cat sat in")
    assert (page.inner_text("#found"), chosen(page)) == ("1 of 1", '"cat": 1.400 to 1.800')
    page.fill("#search", "sat it")
    assert page.inner_text("#found") == "none"


def test_search_finds_whole_words(viewer):
    for phrase, found in {"CAT": "1 of 1", "cat*": "1 of 2", "at": "none", "the": "2 of 2"}.items():
        viewer.fill("#search", phrase)
        assert viewer.inner_text("#found") == found


@pytest.mark.parametrize("start", [lambda page: page.click("#play"), lambda page: press(page, "Space")])
def test_playing_leaves_the_view_where_it_is(viewer, start):
    viewer.evaluate("show(1, 0.3)")
    start(viewer)
    viewer.wait_for_function("() => output && !playing")
    assert viewer.evaluate("[view.start, view.end]") == [1, 1.3]
    press(viewer, "p")
    viewer.wait_for_function("() => view.start > 1.2")


def test_the_contrast_does_not_change_with_the_view(viewer):
    def darkness(start, span):
        """Of the spectrogram where there is only the hiss."""
        viewer.evaluate("([start, span]) => show(start, span)", [start, span])
        settle(viewer)
        return viewer.evaluate("""() => {
            const [left, right] = [2.6, 2.9].map(time => xOf(time, plotWidth()));
            const pixels = sound.canvas.getContext("2d").getImageData(left, WAVE, right - left, SPECTRUM).data;
            return pixels.reduce((sum, value, at) => sum + (at % 4 === 3) * value, 0) / (pixels.length / 4);
        }""")

    assert 10 < darkness(1, 3) == pytest.approx(darkness(2.55, 0.4), abs=3)


def test_the_transcript_and_the_keys_follow_the_view(viewer):
    viewer.set_viewport_size({"width": 1000, "height": 720})
    press(viewer, "ArrowRight")
    assert chosen(viewer) == "the: 1.000 to 1.400"
    strip = viewer.locator("#overview").bounding_box()
    viewer.click("#overview", position={"x": strip["width"] * 104.1 / SECONDS, "y": 10})
    settle(viewer)
    first, frame = viewer.locator(".seen").first, viewer.locator("#transcript").bounding_box()
    assert first.inner_text() == "number225"
    assert frame["y"] <= first.bounding_box()["y"] < frame["y"] + frame["height"]
    press(viewer, "ArrowRight")
    assert chosen(viewer).startswith("number226:")


def test_doubts_are_counted(viewer):
    viewer.click("#doubt")
    assert viewer.inner_text("#doubts") == "1 of 3"
    press(viewer, "n", "n", "Shift+N")
    assert (viewer.inner_text("#doubts"), chosen(viewer)) == ("2 of 3", "er: 7.400 to 7.800")


def test_labels_show_what_is_untranscribed_and_keep_their_other_tiers(page, tmp_path):
    labels = {"words": [Interval("hi", 0, 1), Interval("<untranscribed>", 1, 2)], "notes": [Interval("creak", 0.5, 1)]}
    tiers_page(label_tiers(labels), np.zeros(32000), 16000, scored=False).save(tmp_path / "a.html")
    page.goto((tmp_path / "a.html").as_uri())
    press(page, "n")
    assert (page.inner_text("#doubts"), page.inner_text(".gap.selected")) == ("1 of 1", "<untranscribed>")
    assert read_labels(saved(page, tmp_path, lambda: page.click("#save"))) == labels


def test_keys_reach_phones_and_move_the_view(viewer):
    press(viewer, "ArrowRight", "ArrowDown", "ArrowRight")
    assert chosen(viewer) == "æ: 1.200 to 1.400"
    press(viewer, "ArrowDown")
    assert chosen(viewer) == "no: 1.500 to 1.900"
    press(viewer, "Shift+ArrowRight")
    assert viewer.inner_text("#range") == "2.00 to 10.00"
    press(viewer, "End")
    assert viewer.inner_text("#range") == "1:52.00 to 2:00.00"
    assert not viewer.is_visible("text=move the view")
    press(viewer, "?")
    assert viewer.is_visible("text=move the view")


def test_narrow_and_dark(viewer):
    def brightness():
        settle(viewer)
        return viewer.evaluate("""() => [
            +getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0],
            byId("main").getContext("2d").getImageData(2, 2, 1, 1).data[0],
        ]""")

    assert min(brightness()) > 200
    viewer.set_viewport_size({"width": 640, "height": 800})
    viewer.emulate_media(color_scheme="dark")
    viewer.mouse.click(*point(viewer, 3.2, 0))
    viewer.wait_for_function("() => !playing")
    assert max(brightness()) < 60
    assert chosen(viewer) == "cathedral: 3.000 to 3.400"
    assert viewer.evaluate("""() => document.documentElement.scrollWidth <= 640 && ["selection", "range"].map(byId)
        .every(own => own.scrollWidth <= own.offsetWidth + 1 && own.getBoundingClientRect().right <= 640)""")


def test_a_dragged_boundary_is_saved_for_praat(viewer, tmp_path):
    viewer.evaluate("show(0.5, 2)")
    drag(viewer, 0, 1.4, 1.45)  # of two words, and of their phones
    drag(viewer, 1, 2.0, 2.4)  # inside a word, as far as the next boundary
    drag(viewer, 1, 1.0, 0.9)  # into a pause
    assert (viewer.inner_text("#edits"), viewer.inner_text("#range")) == ("Not saved", "0.50 to 2.50")
    path = saved(viewer, tmp_path, lambda: viewer.click("#save"))
    assert viewer.inner_text("#edits") == "Saved as alignment.TextGrid"
    grid = parselmouth.read(str(path))

    def starts(tier, count):
        return [call(grid, "Get start time of interval", tier, at + 2) for at in range(count)]

    assert starts(1, 4) == pytest.approx([0.9, 1.45, 1.8, 2.2], abs=0.002)
    assert starts(2, 7) == pytest.approx([0.9, 1.2, 1.45, 1.6, 1.8, 2.198, 2.2], abs=0.002)
    assert starts(1, 2) == starts(2, 3)[::2]
    assert starts(3, 2) == [1.5, 1.9]
    assert (call(grid, "Get label of interval", 1, 3), call(grid, "Get tier name", 2)) == ('"cat"', f"{ANN} - phones")
    assert grid.xmax == SECONDS


def test_correcting_by_keyboard(viewer, tmp_path):
    press(viewer, "ArrowRight", "ArrowDown", "ArrowRight", "a", "a", "Shift+F", "d", "Control+z", "Enter")
    viewer.keyboard.type("ɑː")
    press(viewer, "Enter")
    tiers = read_labels(saved(viewer, tmp_path, lambda: press(viewer, "Control+s")))
    assert tiers[f"{ANN} - phones"][:2] == [("k", 1, 1.19), ("ɑː", 1.19, 1.401)]
    assert tiers[f"{ANN} - words"][:2] == [("the", 1, 1.401), ('"cat"', 1.401, 1.8)]
    assert ("spn", 8.5, 9) in tiers[f"{ANN} - phones"]
