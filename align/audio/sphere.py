"""The header of a NIST SPHERE file."""

from pathlib import Path

from phonesets.errors import LexalignError

MAGIC = b"NIST_1A"
_LARGEST_HEADER = 1 << 16

Header = dict[str, int | float | str]


def sphere_header(path: Path) -> Header:
    """Its fields by name, such as `speaker_id` and `sample_count`; empty if the file is not SPHERE."""
    try:
        with path.open("rb") as file:
            head = file.read(_LARGEST_HEADER)
    except OSError as error:
        raise LexalignError(error.strerror or str(error), path) from None
    if not head.startswith(MAGIC):
        return {}
    text, ended, _ = head.partition(b"\nend_head")
    if not ended:
        raise LexalignError("the SPHERE header has no end_head line", path)
    fields: Header = {}
    for number, line in enumerate(text.decode("latin-1").split("\n")[2:], 3):
        if not line.strip() or line.startswith(";"):
            continue
        name, _, rest = line.rstrip("\r").partition(" ")
        kind, _, value = rest.lstrip().partition(" ")
        try:
            if kind.startswith("-s"):
                fields[name] = value[: int(kind[2:])]
            else:
                fields[name] = {"-i": int, "-r": float}[kind](value.partition(";")[0])
        except ValueError, KeyError:
            raise LexalignError(f"not a SPHERE field (name, type, value): {line[:60]!r}", path, number) from None
    return fields
