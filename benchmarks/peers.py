"""lexalign, the Montreal Forced Aligner and PocketSphinx side by side, as whole processes on the same WAV files.

    uv run --group peers python benchmarks/peers.py DATA WORK [--suites ...] [--tools ...]

accuracy  boundary errors on the five TIMIT cases
hour      speech/test; MFA with the whole of CMUdict, and with it cut to the corpus's words
large     speech/train; MFA with the cut dictionary, and no PocketSphinx
clip      one 3 s clip as a command and as a warm Python call

Prints Markdown. With --runs, the tools take turns, and each one's median is reported. A tool "at first" has none of
the programs (lexalign) or dictionaries (MFA) that its earlier runs compiled.
"""

import gzip
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import timeit
from argparse import Namespace
from pathlib import Path

from benchmarks.corpora import accuracy_cases, argument_parser, duration, recordings, transcript, wav_corpus
from benchmarks.measuring import JOBS, LEXALIGN, Run, files_aligned, measure, print_machine, print_table

CASES = ["clean", "noisy", "telephone", "joined", "loose"]
NAMES = {
    "lexalign": "lexalign",
    "lexalign-first": "lexalign, at first",
    "mfa-whole": "MFA, whole dictionary",
    "mfa-whole-first": "MFA, whole dictionary, at first",
    "mfa-cut": "MFA, cut dictionary",
    "pocketsphinx": "PocketSphinx",
}
MFA_PACKAGES = ["python=3.11", "montreal-forced-aligner=3.3.9", "kaldi=*=cpu*"]
CLIP_SECONDS = 3


def mfa_dictionary(options: Namespace, corpus: Path | None) -> Path:
    """CMUdict as MFA reads it: all of it, or the words of `corpus`."""
    wavs = [] if corpus is None else recordings(corpus) or [corpus]
    wanted = {word for wav in wavs for word in transcript(wav).lower().split()}
    with gzip.open(options.data / "lexicon" / "cmudict" / "cmudict-0.7b.gz", "rt", encoding="latin-1") as lines:
        rows = [line.split(maxsplit=1) for line in lines if line.strip() and not line.startswith(";;;")]
    entries = ((re.sub(r"\(\d\)$", "", word).lower(), phones.strip()) for word, phones in rows)
    path = options.work / f"cmudict-{'whole' if corpus is None else 'cut'}.dict"
    path.write_text("".join(f"{w}\t{p}\n" for w, p in entries if corpus is None or w in wanted), encoding="utf-8")
    return path


def run_tool(options: Namespace, tool: str, corpus: Path, name: str) -> tuple[Run, Path]:
    """Align a folder or one file into a fresh folder."""
    out, kept = options.work / "out" / name / tool, options.work / "kept" / tool
    if tool.endswith("-first"):
        shutil.rmtree(kept, ignore_errors=True)
    environment = {"XDG_CACHE_HOME": str(kept), "MFA_ROOT_DIR": str(kept)}
    command: list[object]
    if tool.startswith("lexalign"):
        command = [*LEXALIGN, "align", corpus, out, "--jobs", JOBS]
    elif tool == "pocketsphinx":
        command = [sys.executable, Path(__file__).with_name("sphinx.py"), corpus, out, JOBS]
    else:
        programs = options.mfa.resolve() / "bin"
        environment["PATH"] = f"{programs}{os.pathsep}{os.environ['PATH']}"
        inputs = (
            mfa_dictionary(options, corpus if tool == "mfa-cut" else None),
            options.data / "peers" / "mfa-english.zip",
        )
        if corpus.is_dir():
            command = [programs / "mfa", "align", corpus, *inputs, out, "-j", JOBS, "--clean"]
        else:
            command = [
                programs / "mfa",
                "align_one",
                corpus,
                corpus.with_suffix(".lab"),
                *inputs,
                out / "clip.TextGrid",
            ]
    return measure(command, out, options.timeout, environment), out


def chosen(options: Namespace, *tools: str) -> list[str]:
    return [tool for tool in tools if tool.startswith(tuple(options.tools))]


def boundary_errors(options: Namespace, gold: Path, out: Path) -> dict[str, object]:
    command = [sys.executable, options.data / "tools" / "score_boundaries.py", gold, out, "--json"]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode:
        return {"Phones: mean ms": result.stderr.strip().rpartition("\n")[2]}
    phones, words = (json.loads(result.stdout)[tier] for tier in ("phones", "words"))
    return {
        "Phones: mean ms": phones["mean_ms"],
        "≤ 10 ms %": phones["within_10"],
        "≤ 20 ms %": phones["within_20"],
        "paired %": phones["paired"],
        "Words: mean ms": words["mean_ms"],
        "≤ 50 ms %": words["within_50"],
        "words paired %": words["paired"],
    }


def accuracy(options: Namespace) -> None:
    rows = []
    for case in options.cases:
        folder = accuracy_cases(options.data, options.work) / case
        for tool in chosen(options, "lexalign", "mfa-cut", "pocketsphinx"):
            run, out = run_tool(options, tool, folder / "corpus", case)
            row = {
                "Case": case,
                "Aligner": NAMES[tool],
                "Files": files_aligned(folder / "corpus", out),
                "Time": run.time,
            }
            rows.append({**row, **boundary_errors(options, folder / "gold", out)})
    print_table("Boundary errors on TIMIT", rows)


def compare_speed(options: Namespace, name: str, corpus: Path, *tools: str) -> None:
    seconds = sum(map(duration, recordings(corpus) or [corpus]))
    present = chosen(options, *tools)
    for tool in present:
        if f"{tool}-first" in present:
            run_tool(options, tool, corpus, name)  # untimed, so that it has what it keeps
    turns = [{tool: run_tool(options, tool, corpus, name) for tool in present} for _ in range(options.runs)]
    runs = {tool: sorted(turn[tool] for turn in turns)[len(turns) // 2] for tool in present}
    ours = runs["lexalign"][0] if "lexalign" in runs else None
    rows = []
    for tool, (run, out) in runs.items():
        row = {"Aligner": NAMES[tool], "Files": files_aligned(corpus, out), "Time": run.time, "Peak memory": run.memory}
        if run.status == 0:
            row["Times real time"] = f"{seconds / run.seconds:,.{int(corpus.is_file())}f}"
            if ours and ours.status == 0:
                row["Times lexalign's time"] = f"{run.seconds / ours.seconds:.1f}"
        rows.append(row)
    print_table(f"One clip of {seconds:.1f} s" if corpus.is_file() else f"{seconds / 3600:.2f} h of sentences", rows)


def hour(options: Namespace) -> None:
    tools = "lexalign", "lexalign-first", "mfa-whole", "mfa-cut", "pocketsphinx"
    compare_speed(options, "hour", wav_corpus(options.data, options.work, "test"), *tools)


def large(options: Namespace) -> None:
    tools = "lexalign", "lexalign-first", "mfa-cut"
    compare_speed(options, "large", wav_corpus(options.data, options.work, "train"), *tools)


def short_clip(options: Namespace) -> Path:
    wavs = recordings(wav_corpus(options.data, options.work, "test"))
    return min(wavs, key=lambda wav: abs(duration(wav) - CLIP_SECONDS))


def clip(options: Namespace) -> None:
    wav = short_clip(options)
    compare_speed(options, "clip", wav, "lexalign", "lexalign-first", "mfa-whole-first", "mfa-whole", "mfa-cut")
    if chosen(options, "lexalign"):
        import align

        aligner, text = align.Aligner(), transcript(wav)
        times = timeit.repeat(lambda: aligner.align(wav, text), number=1, repeat=51)
        warm = statistics.median(times[1:])
        print(
            f"\n`Aligner.align` takes {times[0]:.2f} s at first, then {1000 * warm:.1f} ms (median of 50 calls): ",
            end="",
        )
        print(f"1/{duration(wav) / warm:.0f} of the clip's length.")


SUITES = {"accuracy": accuracy, "hour": hour, "large": large, "clip": clip}


def main() -> None:
    tools = ["lexalign", "mfa", "pocketsphinx"]
    parser = argument_parser(__doc__, SUITES)
    parser.add_argument("--tools", nargs="+", choices=[*tools, "mfa-whole", "mfa-cut"], default=tools)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=CASES)
    parser.add_argument("--runs", type=int, default=1, help="runs of each timed command")
    parser.add_argument("--mfa", type=Path, help="MFA's environment, made with micromamba if absent (default WORK/mfa)")
    options = parser.parse_args()
    options.work = options.work.resolve()
    options.work.mkdir(parents=True, exist_ok=True)
    options.mfa = options.mfa or options.work / "mfa"
    if chosen(options, "mfa-whole", "mfa-cut") and not (options.mfa / "bin" / "mfa").exists():
        create = ["micromamba", "create", "-y", "-p", options.mfa, "-c", "conda-forge", *MFA_PACKAGES]
        subprocess.run(create, stdout=sys.stderr, check=True)
    print_machine()
    for name, suite in SUITES.items():
        if name in options.suites:
            suite(options)


if __name__ == "__main__":
    main()
