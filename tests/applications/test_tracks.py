from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from align.applications.tracks import Track, read_tracks, smooth, tag_recordings
from align.formats.tiers import Interval
from phonesets.errors import UsageError

HEADING = "speaker,time,x,y,z\n"


def tracks_of(folder, text):
    (folder / "tracks.csv").write_text(text)
    return read_tracks(folder / "tracks.csv")


def test_the_factor_has_the_least_normalised_distance():
    times = np.arange(200) / 1.3
    true = np.column_stack([np.cos(times / 9), np.sin(times / 9), np.full(200, 1.6)])
    raw = true + np.random.default_rng(0).normal(0, 0.15, true.shape)

    def costs(factor):
        smoothed = [raw[0]]
        for place in raw[1:]:
            smoothed.append(factor * place + (1 - factor) * smoothed[-1])
        return np.linalg.norm(smoothed - raw), np.linalg.norm(np.diff(smoothed, 3, axis=0))

    curve = np.array([costs(percent / 100) for percent in range(101)])
    track = smooth(Track(times, raw))
    assert track.factor == pytest.approx(np.hypot(*(curve / [curve[0, 0], curve[-1, 1]]).T).argmin() / 100)
    assert np.linalg.norm(track.places - raw) == pytest.approx(costs(track.factor)[0])


def test_the_papers_tags(tmp_path):
    rows = ["array,,10,10", "room,,10,9", "Al,0.5,NaN,NaN,NaN", "AL,0.7,10.3,10.3,1.7"]
    for time in range(40):
        rows += [
            f"Al,{time},10.3,10.3,1.7",
            f"Bo,{time},9,10,1.4",
            f"Cy,{time},{9 - time / 2},8,1.5",
            f"Di,{time},11,8,2",
        ]
    spans = {"Al": [(1, 3), (50, 51)], "Bo": [(2, 4)], "Cy": [(30, 33)], "Di": [(33, 34)], "Ed": [(5, 6)]}
    segments = {speaker: [Interval("", *span) for span in own] for speaker, own in spans.items()}
    tagged, failures = tag_recordings({"game": segments}, tracks_of(tmp_path, HEADING + "\n".join(rows)))
    assert {speaker: [own.label for own in tier] for speaker, tier in tagged["game"].items()} == {
        "Al": ["ssci sss1 sshn spds overlap", "nooverlap"],  # the track has ended by then
        "Bo": ["sscm sss2 sshl spds overlap"],
        "Cy": ["ssco sss3 sshn spdn nooverlap"],
        "Di": ["ssco sss4 sshn spds nooverlap"],
        "Ed": ["nooverlap"],
    }
    assert list(map(str, failures)) == ["game has no track for Ed"]


def test_tracks_belong_to_one_recording(tmp_path):
    recordings = {name: {"": [Interval("", 0, 1)]} for name in ("day/a", "day/b")}
    with pytest.raises(UsageError, match="`recording` column"):
        tag_recordings(recordings, tracks_of(tmp_path, HEADING + "Al,0,0,0,1"))
    tracks = tracks_of(tmp_path, "Tuesday\nRecording;Time (s);Speaker;X;Y;Z\n" + "a;0,5;Al;-1,2;0;1\n" * 4)
    tagged, [failure] = tag_recordings(recordings, tracks)
    assert (tagged["day/a"][""][0].label[:9], str(failure)) == ("sscm sss2", "there are no tracks for day/b")


@pytest.mark.parametrize(
    ("row", "message"),
    [("Al,1,nan,0,1", ":2: expected a number"), ("Al,,0,0,1", "not a time"), ("Al,1,0,5,0,1", "cells")],
)
def test_bad_rows_are_named(tmp_path, row, message):
    with pytest.raises(UsageError, match=message):
        tracks_of(tmp_path, HEADING + row)


@given(
    st.lists(st.lists(st.sampled_from(["Al", "room", "", "0", "1", "2.5", "1e-99", "-3", '"']), min_size=4, max_size=5))
)
def test_any_table_gives_places_or_a_message(tmp_path_factory, rows):
    with suppress(UsageError):
        tracks = tracks_of(tmp_path_factory.getbasetemp(), HEADING + "\n".join(map(",".join, rows)))
        assert all(np.isfinite(track.places).all() for track in tracks[""].speakers.values())
