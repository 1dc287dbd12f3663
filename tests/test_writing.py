"""Every command that writes, with an input, a foreign file, an edited output and a link at its target."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

from align.cli import main, options
from phonesets import LexalignError

LETTER = b"Dear Ann,\n\nThe tapes (all 12) came today!\n"
DICTIONARY = "cat\tk ae t\nbat\tb ae t\ntab\tt ae b\ntack\tt ae k\nback\tb ae k\n"
SENTENCES = "The cat sat on the mat today. A dog ran down the long road. We like to read good books.\n"


class Case(NamedTuple):
    command: str
    target: str  # a file that it writes
    source: str  # one of its inputs
    recorded: bool = True  # otherwise the user named it, and it may replace any file of its kind


CASES = [
    Case("align in out", "out/ann/a.TextGrid", "in/ann/a.lab"),
    Case("align in out", "out/report.tsv", "in/ann/a.lab"),
    Case("align in out --format mlf", "out/htk/dict", "in/ann/a.lab"),
    Case("cut in out", "out/metadata.csv", "in/ann/a.lab"),
    Case("check in out", "out/report.html", "in/ann/a.lab"),
    Case("view in out", "out/ann/a.html", "in/ann/a.lab"),
    Case("view in/ann/a.wav page.html", "page.html", "in/ann/a.lab", recorded=False),
    Case("split in out", "out/train.txt", "in/ann/a.wav"),
    Case("segment in --out out", "out/ann/a.TextGrid", "in/ann/a.wav"),
    Case("annotate words.ctm --out out", "out/a.TextGrid", "words.ctm"),
    Case("model features in out", "out/features.scp", "in/ann/a.wav"),
    Case("model export own.model out", "out/hmmdefs", "own.model"),
    Case("model import htk new.model", "new.model", "htk/hmmdefs", recorded=False),
    Case("train in new.model --from own.model --schedule 1x1", "new.model", "in/ann/a.lab", recorded=False),
    Case("lexicon build recipe.toml new.dict", "new.dict", "words.tsv"),
    Case("lexicon convert words.tsv new.tsv", "new.tsv", "words.tsv", recorded=False),
    Case("lexicon convert words.tsv out --to kaldi-folder", "out/lexicon.txt", "words.tsv"),
    Case("g2p train words.tsv new.g2p --epochs 0", "new.g2p", "words.tsv", recorded=False),
    Case("g2p export own.g2p new.fst", "new.fst", "own.g2p", recorded=False),
    Case("lm train text.txt new.arpa", "new.arpa", "text.txt", recorded=False),
    Case("prompts text.txt plan.tsv --sentences 2", "plan.tsv", "text.txt", recorded=False),
    Case("beamform in/ann/a.wav in/bob/b.wav new.wav", "new.wav", "in/ann/a.wav", recorded=False),
]
APPLICATION = main._application(main.COMMANDS)


def succeeds(command):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(options, "use_one_thread", lambda: None)
        try:
            return not APPLICATION.main(command.split(), standalone_mode=False)
        except LexalignError:
            return False


@pytest.fixture(scope="module")
def inputs(example, tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    for name in ("ann/a", "bob/b", "cy/c"):
        (folder / "in" / name).parent.mkdir(parents=True)
        for suffix in (".wav", ".lab"):
            shutil.copy(example / f"reader/austen-0880{suffix}", folder / f"in/{name}{suffix}")
    (folder / "words.tsv").write_text(DICTIONARY)
    (folder / "recipe.toml").write_text('phones = "beep"\n[[source]]\nname = "own"\npath = "words.tsv"\n')
    (folder / "words.ctm").write_text("a 1 0.1 0.2 um\na 1 0.4 0.3 hello\n")
    (folder / "text.txt").write_text(SENTENCES)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        for command in (
            "model export english htk",
            "model import htk own.model",
            "g2p train words.tsv own.g2p --epochs 0",
        ):
            assert succeeds(command)
    return folder


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case.command} -> {case.target}")
def test_nothing_is_lost(case, inputs, tmp_path, monkeypatch):
    if "g2p export" in case.command:
        pytest.importorskip("pynini")
    monkeypatch.chdir(shutil.copytree(inputs, tmp_path / "work"))
    target, source = Path(case.target), Path(case.source)
    target.parent.mkdir(parents=True, exist_ok=True)

    before = source.read_bytes()
    target.symlink_to(source.absolute())
    succeeds(f"{case.command} --overwrite")
    assert source.read_bytes() == before, "an input was replaced"
    target.unlink()

    target.write_bytes(LETTER)
    succeeds(case.command)
    assert target.read_bytes() == LETTER, "a foreign file was replaced"
    target.unlink()

    target.symlink_to(elsewhere := tmp_path / f"elsewhere{target.suffix}")
    assert succeeds(case.command)
    assert target.is_symlink()
    written = elsewhere.read_bytes()
    assert written
    assert succeeds(case.command), "a rerun needs no flag"

    if case.recorded:
        elsewhere.write_bytes(edited := written + b"\n")
        succeeds(case.command)
        assert elsewhere.read_bytes() == edited, "an edited output was replaced"
        assert succeeds(f"{case.command} --overwrite")
        assert elsewhere.read_bytes() != edited


def test_every_command_that_can_overwrite_is_in_the_table():
    def writers(command, name):
        if any("--overwrite" in option.opts for option in command.params):
            yield name
        for part, own in getattr(command, "commands", {}).items():
            yield from writers(own, f"{name} {part}".strip())

    assert [name for name in writers(APPLICATION, "") if not any(c.command.startswith(name) for c in CASES)] == []


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_is_an_error(inputs, lexalign):
    result = lexalign("lexicon", "convert", inputs / "words.tsv", "/dev/full", "--to", "tsv", status=1)
    assert "No space" in result.stderr


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs pipes")
def test_a_pipe_is_written_through(inputs, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    assert succeeds(f"lexicon convert {inputs / 'words.tsv'} {pipe} --to tsv")
    assert sorted(os.read(reader, 1000).decode().splitlines()) == sorted(DICTIONARY.splitlines())
    assert pipe.is_fifo()


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_standard_output_on_a_full_disk_is_an_error(inputs, unbuffered):
    command = [sys.executable, "-m", "align", "lexicon", "convert", inputs / "words.tsv"]
    with Path("/dev/full").open("wb") as full:
        environment = os.environ | {"PYTHONUNBUFFERED": unbuffered}
        result = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True, env=environment, check=False)
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert "No space" in result.stderr
