"""The package as a user gets it."""

import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


def python(code, *arguments, **options):
    result = subprocess.run(
        [sys.executable, "-c", code, *map(str, arguments)], capture_output=True, text=True, **options
    )
    assert result.returncode == 0, result.stderr
    return result


@pytest.mark.skipif(not shutil.which("uv"), reason="needs uv")
def test_the_wheel_holds_all_that_aligning_needs(example, tmp_path):
    subprocess.run(["uv", "build", "--quiet", "--wheel", "--out-dir", tmp_path, ROOT], check=True)
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path / "site")
    code = """
import align, lexicon, phonesets, sys
assert all("site" in package.__file__ for package in (align, lexicon, phonesets))
print(*(row.status for row in align.align_corpus(sys.argv[1], sys.argv[2]).rows))
"""
    assert python(code, example, tmp_path / "out", cwd=tmp_path / "site").stdout.split() == ["ok"] * 5


@pytest.mark.parametrize(
    "arguments", [["--help"], ["keywords", "strip"], ["phones", "map", "--from", "beep", "--to", "ipa"]]
)
def test_text_commands_import_neither_jax_nor_pynini(arguments):
    code = """
import atexit, sys
atexit.register(lambda: print(sorted({"jax", "pynini", "typer"} & set(sys.modules))))
from align.cli.main import main
main()
"""
    assert python(code, *arguments, input="m ey l\n").stdout.endswith("['typer']\n")


def test_aligning_works_without_pynini_and_never_imports_the_applications(example, tmp_path):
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
    assert result.stderr.count("conda-forge") == 1
    assert '"spn"' in (tmp_path / "out/reader/austen-0880.TextGrid").read_text()
    assert result.stdout == "False\n"
