"""NIST SPHERE: its header, and shorten-compressed mu-law (Switchboard, Fisher), which FFmpeg decodes only in disguise.

Shorten packs a mu-law sample as its rank among the 256 codes, just as it packs a 16-bit sample. So the stream is
relabelled as 16-bit, and the decoded ranks are turned back into samples. That fails for a block which the packer
chose to shift, so the result counts only if it has the header's checksum.
"""

from pathlib import Path
from typing import BinaryIO

import numpy as np

from align.audio.sources import open_plain
from phonesets.errors import LexalignError

MAGIC = b"NIST_1A"
_LARGEST_HEADER = 1 << 16
_CODES = np.concatenate([np.arange(128), np.arange(255, 127, -1)])  # from the most negative to the most positive
_MAGNITUDES = (((~_CODES & 15) * 8 + 132) << (~_CODES >> 4 & 7)) - 132  # G.711
_SAMPLES = (np.where(_CODES < 128, -_MAGNITUDES, _MAGNITUDES) / 32768).astype(np.float32)
_MU_LAW, _SIXTEEN_BIT = 0b010011000, 0b010010101  # the stream's first nine bits: sample type 8, and type 5

type Header = dict[str, int | float | str]


def sphere_header(path: Path) -> Header:
    """Its fields by name, such as `speaker_id` and `sample_count`; empty if the file is not SPHERE."""
    with open_plain(path) as file:
        head = file.read(_LARGEST_HEADER)
    if not head.startswith(MAGIC):
        return {}
    text, ended, _ = head.partition(b"\nend_head")
    if not ended:
        raise LexalignError(f"the SPHERE header has no end_head line in its first {_LARGEST_HEADER >> 10} KiB", path)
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


def is_shortened_mu_law(header: Header) -> bool:
    return str(header.get("sample_coding")).replace("mu-", "u").startswith("ulaw,embedded-shorten")


def refusal(path: Path, header: Header) -> LexalignError:
    coding = header.get("sample_coding")
    return LexalignError(f"this SPHERE file ({coding}) cannot be decoded; convert it with `sph2pipe -p -f wav`", path)


class Relabelled:
    """The file as a stream that claims to hold 16-bit samples."""

    def __init__(self, file: BinaryIO, path: Path, header: Header) -> None:
        size = file.read(16)[8:].strip()
        file.seek(int(size) if size.isdigit() else 0)
        magic, opening = file.read(5), int.from_bytes(file.read(2))
        if magic != b"ajkg\x02" or opening >> 7 != _MU_LAW or "sample_checksum" not in header:
            raise refusal(path, header)
        fields = [f"{name} -i {header.get(name)}" for name in ("channel_count", "sample_rate")]
        fields += ["sample_n_bytes -i 2", "sample_byte_format -s2 01", "sample_coding -s26 pcm,embedded-shorten-v2.00"]
        text = "\n".join(["NIST_1A", "   1024", *fields, "end_head\n"]).ljust(1024)
        self.head = text.encode() + magic + (_SIXTEEN_BIT << 7 | opening & 127).to_bytes(2)
        self.file = file

    def read(self, size: int) -> bytes:
        data, self.head = self.head[:size], self.head[size:]
        return data + self.file.read(size - len(data))


def _ranks(decoded: np.ndarray) -> np.ndarray:
    return (decoded * 32768).astype(int).clip(-128, 127) + 128


def mu_law_samples(decoded: np.ndarray) -> np.ndarray:
    return _SAMPLES[_ranks(decoded)]


def mu_law_checksum(decoded: np.ndarray) -> int:
    """SPHERE's checksum is the sum of these, modulo 65536."""
    return int(_CODES[_ranks(decoded)].sum())
