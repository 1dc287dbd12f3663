"""HTK's parameter kinds, such as MFCC_0_D_A, as names and as the codes in file headers."""

_BASES = "WAVEFORM LPC LPREFC LPCEPSTRA LPDELCEP IREFC MFCC FBANK MELSPEC USER DISCRETE PLP".split()
_BASE_BITS = 0o77
_BITS = {name: 0o100 << at for at, name in enumerate("ENDACZK0VT")}
COMPRESSED, CHECKSUM = _BITS["C"], _BITS["K"]
_ORDER = "0ENDATZV"  # of the qualifiers that describe the features, as against how they are stored


def kind_code(kind: str) -> int:
    """Raises ValueError for what is not a kind."""
    base, *qualifiers = kind.upper().split("_")
    if base not in _BASES or not _BITS.keys() >= set(qualifiers):
        raise ValueError(f"{kind[:40]!r} is not a parameter kind, such as MFCC_0_D_A")
    return _BASES.index(base) + sum(_BITS[name] for name in set(qualifiers))


def is_kind(code: int) -> bool:
    return code & _BASE_BITS < len(_BASES)


def kind_name(code: int) -> str:
    return "_".join([_BASES[code & _BASE_BITS], *(name for name in _ORDER if code & _BITS[name])])


def canonical(kind: str) -> str:
    """One spelling for MFCC_D_A_0, mfcc_0_d_a and MFCC_0_D_A_K."""
    return kind_name(kind_code(kind))
