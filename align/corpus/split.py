"""Dividing speakers among training, development and test lists, so that the lists are alike."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from statistics import quantiles

import numpy as np

from align.corpus.metadata import Item, number
from phonesets.errors import UsageError
from phonesets.files import write_bytes
from phonesets.outputs import check_output, digest, file_digest, objection

PARTS = ("train", "dev", "test")

_BANDS = 4  # into which a column of numbers is divided, if it has more values than that
_MOST_VALUES = 200
_ATTEMPTS, _PARTNERS = 4000, 200  # speakers that are tried elsewhere, and swaps tried for each
_AURORA = (70, 30)
_CLOSE = re.compile(r".*(close|head).*|ct|0", re.IGNORECASE)
_DISTANT = re.compile(r".*(hands|far|distant|desk).*|hf|1", re.IGNORECASE)
_LOUDEST = re.compile(r".*high.*|hs", re.IGNORECASE)
_QUIETEST = re.compile(r".*(stop|quiet).*", re.IGNORECASE)

Lists = dict[str, list[Item]]


def split_items(
    items: Sequence[Item], *, shares: Sequence[float] = (80, 10, 10), balance: Sequence[str] = (), seed: int = 0
) -> Lists:
    """Lists with no speaker in two, each with its share of the speech and of every value of the `balance` columns.

    Three shares are for train, dev and test; two are for train and test.
    """
    if len(shares) not in (2, 3) or not all(0 <= share < float("inf") for share in shares) or not sum(shares):
        raise UsageError("give two or three shares, such as 80,10,10")
    wanted = {name: own for name, own in zip(PARTS if len(shares) == 3 else PARTS[::2], shares, strict=True) if own}
    speakers = {name: at for at, name in enumerate(sorted({item.speaker for item in items}))}
    if len(speakers) < len(wanted):
        raise UsageError(f"{len(wanted)} lists need as many speakers, but there are {len(speakers)}")
    targets = np.array(list(wanted.values()), float) / sum(shares)
    parts = _assign(_profiles(items, speakers, balance), targets, np.random.default_rng(seed)).tolist()
    return {name: [own for own in items if parts[speakers[own.speaker]] == at] for at, name in enumerate(wanted)}


def groups(items: Sequence[Item], column: str) -> list[str]:
    """Each item's value in a column, in lower case; or its band, in a column of numbers."""
    if not any(column in item.values for item in items):
        known = ", ".join(dict.fromkeys(name for item in items for name in item.values)) or "none"
        raise UsageError(f"no column is named {column!r}; there are: {known}")
    values = [item.values.get(column, "").casefold() for item in items]
    numbers = {value: own for value in set(values) if (own := number(value)) is not None}
    if len(numbers) <= _BANDS:
        return values
    cuts = quantiles([numbers[value] for value in values if value in numbers], n=_BANDS, method="inclusive")
    names = [*(f"to {cut:g}" for cut in cuts), f"over {cuts[-1]:g}"]
    return [names[bisect_left(cuts, numbers[value])] if value in numbers else value for value in values]


def _profiles(items: Sequence[Item], speakers: Mapping[str, int], balance: Sequence[str]) -> np.ndarray:
    """[speaker, trait], scaled so that squared errors weigh as in a chi-squared test. Voices count, and speech too."""
    owners, weights = np.array([speakers[item.speaker] for item in items]), np.array([item.weight for item in items])
    traits = []
    for column in (None, *balance):
        values, codes = np.unique(groups(items, column) if column else [""] * len(items), return_inverse=True)
        if len(values) > _MOST_VALUES:
            raise UsageError(f"the column {column!r} has {len(values)} different values, too many to balance")
        amounts = np.zeros((len(speakers), len(values)))
        np.add.at(amounts, (owners, codes), weights + 1e-9)
        for own in (amounts, amounts / amounts.sum(axis=1, keepdims=True)):
            traits.append(own / np.sqrt(own.sum(axis=0) * own.sum()))
    return np.hstack(traits)


def _assign(profiles: np.ndarray, targets: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Deal the speakers out at random, then move or swap them for as long as that brings the lists nearer."""
    count = len(profiles)
    dealt = np.searchsorted(np.cumsum(targets), (np.arange(count - len(targets)) + 0.5) / (count - len(targets) or 1))
    parts = random.permutation(np.concatenate([np.arange(len(targets)), dealt]))
    excess = np.array([profiles[parts == at].sum(axis=0) for at in range(len(targets))])
    excess -= targets[:, None] * profiles.sum(axis=0)
    sizes = Counter(parts.tolist())
    for one in random.integers(count, size=min(_ATTEMPTS, 20 * count)):
        others, here = random.integers(count, size=min(count, _PARTNERS)), int(parts[one])
        # The candidates: a swap with each of the others, then a move to each list, unless that would empty this one.
        places = np.concatenate([parts[others], np.arange(len(targets) if sizes[here] > 1 else 0)])
        leaving = np.tile(profiles[one], (len(places), 1))
        leaving[: len(others)] -= profiles[others]
        change = (leaving * (leaving - 2 * excess[here])).sum(axis=1) / targets[here]
        change += (leaving * (leaving + 2 * excess[places])).sum(axis=1) / targets[places]
        change[places == here] = np.inf
        if change[best := int(change.argmin())] < -1e-12:
            parts[one] = there = int(places[best])
            excess[here] -= leaving[best]
            excess[there] += leaving[best]
            if best < len(others):
                parts[others[best]] = here
            else:
                sizes.update({here: -1, there: 1})
    return parts


def aurora_conditions(items: Sequence[Item], *, balance: Sequence[str] = (), seed: int = 0) -> Lists:
    """Training and test lists for Aurora's three experiments, from the columns `microphone` and `condition`."""
    for column, pattern, example in (
        ("microphone", _CLOSE, "close-talking"),
        ("microphone", _DISTANT, "hands-free"),
        ("condition", _LOUDEST, "high speed"),
        ("condition", _QUIETEST, "stopped"),
    ):
        if not any(map(pattern.fullmatch, values := sorted(set(groups(items, column))))):
            raise UsageError(f"no {column} is like {example!r}; the table has: {', '.join(values[:10])}")

    def having(own: Sequence[Item], column: str, pattern: re.Pattern[str], wanted: bool = True) -> list[Item]:
        return [item for item in own if bool(pattern.fullmatch(item.values.get(column, ""))) == wanted]

    columns = list(dict.fromkeys([*balance, "condition", "microphone"]))
    matched = split_items(items, shares=_AURORA, balance=columns, seed=seed)
    distant = having(items, "microphone", _DISTANT)
    fast = having(distant, "condition", _LOUDEST)
    counts, voices = Counter(item.speaker for item in fast), sorted({item.speaker for item in items})
    ranked = sorted(np.random.default_rng(seed).permutation(voices).tolist(), key=lambda name: -counts[name])
    tested = {name for name in ranked[: max(1, round(len(voices) * _AURORA[1] / 100))] if counts[name]}
    slow = having(distant, "condition", _LOUDEST, False)
    return {
        "well-matched/train": matched["train"],
        "well-matched/test": matched["test"],
        "medium-mismatch/train": [item for item in slow if item.speaker not in tested],
        "medium-mismatch/test": [item for item in fast if item.speaker in tested],
        "high-mismatch/train": having(matched["train"], "microphone", _CLOSE),
        "high-mismatch/test": having(having(matched["test"], "microphone", _DISTANT), "condition", _QUIETEST, False),
    }


def write_lists(lists: Lists, out: str | PathLike[str], *, overwrite: bool = False) -> None:
    """`out/NAME.txt` for each list, with a recording or a speaker on each line."""
    contents = {}
    for name, items in lists.items():
        text = "".join(f"{line}\n" for line in sorted({item.name for item in items}))
        contents[Path(out, f"{name}.txt")] = text.encode(errors="backslashreplace")
    if "train" in lists:  # a list left from another split would share speakers with these, so it is emptied
        contents |= {path: b"" for name in PARTS if name not in lists and (path := Path(out, f"{name}.txt")).exists()}
    inputs = next((item.inputs for items in lists.values() for item in items), ())
    for path, data in contents.items():
        check_output(path, lambda _: True, inputs=inputs, overwrite=overwrite)
        # Even our own is kept: results may rest on it, and it cannot be made again from a corpus that has grown.
        if not overwrite and objection(path) and file_digest(path) != digest(data):
            raise UsageError("another split is here; choose another folder, or --overwrite", path)
    for path, data in contents.items():
        write_bytes(path, data)


def describe_lists(lists: Lists, balance: Sequence[str]) -> dict[str, dict[str, float]]:
    """For each list: its size, and the percentage of its speech that has each value of the `balance` columns."""
    items = [item for own in lists.values() for item in own]
    owners = [name for name, own in lists.items() for _ in own]
    table: dict[str, dict[str, float]] = {
        name: {"speakers": len({item.values["speaker"] for item in own}), "lines": len({item.name for item in own})}
        for name, own in lists.items()
    }
    totals = {name: sum(item.weight for item in own) for name, own in lists.items()}
    if all(number(item.values.get("seconds", "")) is not None for item in items):
        for name, row in table.items():
            row["minutes"] = totals[name] / 60
    for column in balance:
        values = groups(items, column)
        for row in table.values():
            row |= {f"%{column}={value}": 0.0 for value in sorted(set(values))}
        for name, item, value in zip(owners, items, values, strict=True):
            table[name][f"%{column}={value}"] += 100 * item.weight / (totals[name] or 1)
    return table
