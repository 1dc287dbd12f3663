"""Which recordings of two collections are the same, by their names."""

from collections import Counter
from collections.abc import Collection

FLAT = "__"  # stands for `/` in the name of a file that a browser saves


def match_names(reference: Collection[str], others: Collection[str]) -> dict[str, str]:
    """Each reference name's partner: the same path in any case, or else a last part that each side has once."""

    def unique(names: Collection[str], parts: slice) -> dict[str, str]:
        keys = ["/".join(_path(name).split("/")[parts]) for name in names]
        counts = Counter(keys)
        return {key: name for key, name in zip(keys, names, strict=True) if counts[key] == 1}

    partner = {}
    for parts in (slice(-1, None), slice(-2, None), slice(None)):
        ours, theirs = unique(reference, parts), unique(others, parts)
        for key in ours.keys() & theirs.keys():
            first, second = (f"/{_path(name)}" for name in (ours[key], theirs[key]))
            if first.endswith(second) or second.endswith(first):  # ann/sa1 is not bob/sa1
                partner[ours[key]] = theirs[key]
    return partner | {name: name for name in reference if name in others}


def _path(name: str) -> str:
    return name.lower().replace(FLAT, "/")
