"""The table of Robinson et al.'s WSJCAM0 paper, on speech/test with language models from text/, beside PocketSphinx.

The closed vocabulary has every word of the test set, and then the text's commonest. The open one has only the text's.
Settings were chosen on every second speaker, so the errors of the others are also given alone.
"""

import argparse
import json
import resource
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

from align.applications.references import parse_transcripts
from align.applications.word_errors import count_errors, total
from benchmarks.corpora import duration, made_once, recordings, transcript, wav_corpus
from benchmarks.measuring import JOBS, LEXALIGN, measure, print_table

TASKS = {"5K bigram": (5000, 2, True), "20K trigram": (20_000, 3, False)}  # words, order, and whether it is closed


def language_model(task: str, text: Path, corpus: Path, work: Path) -> Path:
    def train(folder: Path) -> None:
        words, order, closed = TASKS[task]
        (listed := folder / "words.txt").write_text("\n".join(map(transcript, recordings(corpus))))
        options = ["--words", words, "--order", order, *(["--include", listed] if closed else [])]
        subprocess.run(list(map(str, [*LEXALIGN, "lm", "train", text, folder / "lm.arpa", *options])), check=True)

    return made_once(work / "lm" / task.replace(" ", "-"), train) / "lm.arpa"


def subset(corpus: Path, every: int, work: Path) -> Path:
    def link(folder: Path) -> None:
        for wav in recordings(corpus)[::every]:
            (folder / wav.parent.name).mkdir(exist_ok=True)
            for source in (wav, wav.with_suffix(".lab")):
                (folder / source.relative_to(corpus)).write_bytes(source.read_bytes())

    return made_once(work / "wav" / f"test-every-{every}", link) if every > 1 else corpus


def row(title: str, command: list[object], corpus: Path, unused: set[str], out: Path) -> dict[str, object]:
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    run = measure(["sh", "-c", 'out=$1; shift; exec "$@" > "$out"', "sh", out, *command], out, 7200)
    wavs, processor = recordings(corpus), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    errors = count_errors({wav.stem: transcript(wav) for wav in wavs}, parse_transcripts(out.read_text()).texts)
    shares = total(errors.values()).percentages()
    others = total(errors[wav.stem] for wav in wavs if wav.parent.name in unused).percentages()
    figures = {name: f"{shares[name]:.1f}" for name in ("sub_%", "del_%", "ins_%", "wer_%")}
    speed = {
        "time": run.time,
        "processor": f"{processor:.0f} s",
        "times_real_time": f"{sum(map(duration, wavs)) / run.seconds:.1f}",
        "memory": run.memory,
    }
    return {"task": title, **figures, "wer_%_of_unused": f"{others['wer_%']:.1f}", **speed}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder with speech/ and text/")
    parser.add_argument("work", type=Path, help="a scratch folder; inputs already made there are reused")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take only every Nth utterance")
    parser.add_argument("--tasks", nargs="+", choices=[*TASKS, "PocketSphinx"], default=[*TASKS, "PocketSphinx"])
    parser.add_argument("--jobs", type=int, default=JOBS)
    arguments = parser.parse_args()
    work, whole = arguments.work, wav_corpus(arguments.data, arguments.work, "test")
    corpus, unused = subset(whole, arguments.every, work), {own.name for own in sorted(whole.iterdir())[1::2]}
    rows, models = [], []
    for task in (task for task in TASKS if task in arguments.tasks):
        arpa = language_model(task, arguments.data / "text" / "novels.txt.xz", whole, work)
        command = [*LEXALIGN, "recognise", corpus, "--lm", arpa, "--jobs", arguments.jobs]
        rows.append(row(task, command, corpus, unused, work / "recognised" / f"{arpa.parent.name}.txt"))
        measuring = [*LEXALIGN, "lm", "perplexity", str(arpa), str(arpa.with_name("words.txt")), "--json"]
        found = json.loads(subprocess.run(measuring, capture_output=True, check=True).stdout)
        models.append({"task": task} | {name: f"{found[name]:.1f}" for name in ("unknown_%", "perplexity")})
    if "PocketSphinx" in arguments.tasks and find_spec("pocketsphinx"):
        command = [sys.executable, Path(__file__).with_name("sphinx_words.py"), corpus, arguments.jobs]
        rows.append(row("PocketSphinx", command, corpus, unused, work / "recognised" / "sphinx.txt"))
    elif "PocketSphinx" in arguments.tasks:
        print("PocketSphinx is not installed: `uv sync --group peers`", file=sys.stderr)
    print_table(f"{len(recordings(corpus))} utterances, {arguments.jobs} jobs", rows)
    if models:
        print_table("The language models, on all the test set's transcripts", models)


if __name__ == "__main__":
    main()
