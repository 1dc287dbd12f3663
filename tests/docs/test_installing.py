"""The package as a user gets it."""

import shutil
import subprocess
import sys
from pathlib import Path

import av
import pytest
import soundfile

ROOT = Path(__file__).resolve().parents[2]


def python(code, *arguments, **options):
    result = subprocess.run(
        [sys.executable, "-c", code, *map(str, arguments)], capture_output=True, text=True, **options
    )
    assert result.returncode == 0, result.stderr
    return result


INSTALLED = """
import sys
import align, lexicon, phonesets
assert all("site-packages" in package.__file__ for package in (align, lexicon, phonesets))
report = align.align_corpus(sys.argv[1], sys.argv[2], jobs=1)
print(*(f"{row.file}:{row.status}" for row in report.rows), report.guesses.read_text().split()[0])
"""
KINDS = {"flac": "flac", "mp3": "libmp3lame", "ogg": "libopus", "m4a": "aac", "mkv": "aac", "aiff": "pcm_s16be"}


def uv(*arguments):
    return subprocess.run(["uv", "--quiet", *map(str, arguments)], capture_output=True, text=True, check=False)


def encode(samples, path, codec):
    with av.open(str(path), "w") as file:
        stream = file.add_stream(codec, rate=16000, layout="mono")
        frame = av.AudioFrame.from_ndarray(samples[None], format="flt", layout="mono")
        frame.rate = 16000
        file.mux([*stream.encode(frame), *stream.encode(None)])


@pytest.mark.skipif(not shutil.which("uv"), reason="needs uv")
@pytest.mark.parametrize("version", ["3.14", "3.15"])
def test_the_wheel_with_the_newest_libraries_aligns_each_kind_of_audio(version, clips, tmp_path):
    """A new install takes no notice of our lock file."""
    if uv("venv", "--no-project", "--no-python-downloads", "--python", version, tmp_path / "env").returncode:
        pytest.skip(f"needs Python {version}")
    assert not uv("build", "--wheel", "--out-dir", tmp_path, ROOT).stderr
    installed = uv("pip", "install", "--no-config", "--python", tmp_path / "env", *tmp_path.glob("*.whl"))
    assert not installed.returncode, installed.stderr
    (corpus := tmp_path / "corpus").mkdir()
    for suffix in ("wav", "sph", *KINDS):
        path = corpus / f"{suffix}.{suffix}"
        if suffix in KINDS:
            encode(clips[1][0], path, KINDS[suffix])
        else:
            soundfile.write(path, clips[1][0], 16000, format="NIST" if suffix == "sph" else "WAV")
        path.with_suffix(".txt").write_text("he was not an ill disposed yunng man")
    command = [tmp_path / "env/bin/python", "-c", INSTALLED, corpus, tmp_path / "out"]
    result = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, check=False)
    assert result.stdout.split() == [*sorted(f"{own}.{own}:ok" for own in ("wav", "sph", *KINDS)), "yunng"], result


@pytest.mark.parametrize(
    "arguments", [["--help"], ["keywords", "strip"], ["phones", "map", "--from", "beep", "--to", "ipa"]]
)
def test_text_commands_import_neither_jax_nor_pynini(arguments):
    code = """
import atexit, sys
atexit.register(lambda: print(sorted({"jax", "pynini", "click"} & set(sys.modules))))
from align.cli.main import main
main()
"""
    assert python(code, *arguments, input="m ey l\n").stdout.endswith("['click']\n")


def test_aligning_guesses_without_pynini_and_never_imports_the_applications(example, tmp_path):
    corpus = shutil.copytree(example, tmp_path / "corpus")
    (corpus / "reader/austen-0880.lab").write_text("he wozz not an ill disposed yunggh man")
    code = """
import atexit, sys
sys.modules["pynini"] = None
atexit.register(lambda: print("align.applications" in sys.modules))
from align.cli.main import main
main()
"""
    result = python(code, "align", corpus, tmp_path / "out")
    assert "yunggh\t" in (tmp_path / "out/guessed.dict").read_text()
    assert '"spn"' not in (tmp_path / "out/reader/austen-0880.TextGrid").read_text()
    assert result.stdout == "False\n"
