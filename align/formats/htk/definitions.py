"""HMM definitions in HTK's text format. What lexalign's models cannot hold is refused by name."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice, takewhile
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

import numpy as np

from align.acoustics.model import Model
from align.audio.sources import open_plain
from align.features.parameters import canonical
from lexicon.formats.htk import unquote
from phonesets.errors import LexalignError
from phonesets.files import read_text
from phonesets.pauses import SHORT_PAUSE

MAX_BYTES = 1 << 25

_TEE = 0.5  # for a short pause of our own, which the search offers between words and so needs none
_PROTOTYPE = "proto"
_NUMBER = re.compile(r"[-+]?(\d{1,30}(\.\d*)?|\.\d+)([eE](-\d+|\+?[0-2]?\d))?")
_TOKEN = re.compile(r"""<[^<>\n]*>|~[A-Za-z]|"(?:\\.|[^"\\\n])*"|[^\s<~]+|\S""")
_UNSUPPORTED = {
    **dict.fromkeys(("<FULLC>", "<INVCOVAR>", "~i", "<LLTC>", "<LLTCOVAR>", "~c"), "full covariances"),
    **dict.fromkeys(("<XFORMC>", "<XFORM>", "~x", "<INPUTXFORM>", "~j", "<PROJSIZE>"), "feature transforms"),
    **dict.fromkeys(("<PARENTXFORM>", "~a", "~b", "~f", "~g", "~y", "~r", "<RCLASS>"), "adaptation transforms"),
    **dict.fromkeys(("<POISSOND>", "<GAMMAD>", "<GEND>", "<DURATION>", "~d"), "duration models"),
    **dict.fromkeys(("<SWEIGHTS>", "~w"), "stream weights"),
    "<INVDIAGC>": "inverse variances",
    "<MSDINFO>": "multi-space distributions",
    "<TMIX>": "tied-mixture systems",
    "<DPROB>": "discrete distributions",
}


class Component(NamedTuple):
    weight: float
    mean: np.ndarray
    variance: np.ndarray


class Definition(NamedTuple):
    states: tuple[int, ...]  # the emitting ones, as indices into `Definitions.states`
    transitions: np.ndarray  # with the entry and exit states
    error: Callable[[str], LexalignError]  # with its file and line


class Definitions:
    """All that a set of model files defines."""

    def __init__(self, paths: Iterable[Path]) -> None:
        self.kind, self.width = "", 0
        self.states: list[list[Component]] = []
        self.hmms: dict[str, Definition] = {}
        self._macros: dict[tuple[str, str], Any] = {}
        self._parts: dict[str, Callable[[], Any]] = {
            "~s": self._state,
            "~t": self._transitions,
            "~m": self._gaussian,
            "~u": lambda: self._vector("<MEAN>"),
            "~v": self._variance,
        }
        for path in paths:
            self._read(path)

    def _read(self, path: Path) -> None:
        self._path, self._text, self._at = path, _text(path), 0
        self._tokens: list[str] = _TOKEN.findall(self._text)
        own_name = path.name.removesuffix(".hmm")  # a file of one HMM is named after it
        while macro := self._peek():
            if macro == "<BEGINHMM>":
                self._hmm(own_name)
            elif self._take("~h"):
                name = self._name()
                self._hmm(own_name if name == _PROTOTYPE and path.name != "hmmdefs" else name)
            elif self._take("~o"):
                self._options()
            elif macro in self._parts and self._take(macro):
                name = self._name()
                self._macros[macro, name] = self._parts[macro]()
            else:
                self._expected("a macro such as ~h")

    def _options(self) -> None:
        while (tag := self._peek())[:1] == "<" and tag != "<NUMSTATES>":
            if self._take("<STREAMINFO>"):
                if (streams := self._count()) > 1:
                    self._fail(f"{streams} streams (<STREAMINFO>) are not supported, only one", back=1)
                self._set_width(self._count())
            elif self._take("<VECSIZE>"):
                self._set_width(self._count())
            elif self._take("<HMMSETID>"):
                self._name()
            elif not (self._take("<DIAGC>") or self._take("<NULLD>")):
                try:
                    kind = canonical(tag[1:-1])
                except ValueError:
                    return
                if self.kind not in ("", kind):
                    self._fail(f"the parameter kind is {kind} here, but {self.kind} before")
                self.kind, self._at = kind, self._at + 1

    def _hmm(self, name: str) -> None:
        error = partial(_error, self._path, self._text, self._at)
        if name in self.hmms:
            self._fail(f"the HMM {name!r} is defined twice")
        self._need("<BEGINHMM>")
        self._options()
        self._need("<NUMSTATES>")
        size = self._count()
        self._options()
        states = {}
        while self._take("<STATE>"):
            number = self._count()
            states[number] = self._shared("~s")
        transitions = self._shared("~t")
        if size < 3 or len(transitions) != size or sorted(states) != list(range(2, size)):
            self._fail(f"the states and transitions of {name!r} do not agree with its <NUMSTATES> {size}")
        self._need("<ENDHMM>")
        self.hmms[name] = Definition(tuple(states[at] for at in range(2, size)), transitions, error)

    def _state(self) -> int:
        if self._take("<NUMMIXES>"):
            self._count()
        if self._take("<STREAM>"):
            self._count()
        components = []
        while self._take("<MIXTURE>"):  # HTK leaves out those whose weight has dwindled
            self._count()
            components.append(Component(float(self._numbers(1)[0]), *self._shared("~m")))
        components = components or [Component(1.0, *self._shared("~m"))]
        if abs(sum(own.weight for own in components) - 1) > 0.02 or min(own.weight for own in components) < 0:
            self._fail("the weights of this state's mixture do not add up to 1", back=1)
        self.states.append(components)
        return len(self.states) - 1

    def _gaussian(self) -> tuple[np.ndarray, np.ndarray]:
        mean, variance = self._shared("~u"), self._shared("~v")
        if self._take("<GCONST>"):  # it follows from the variances
            self._numbers(1)
        return mean, variance

    def _variance(self) -> np.ndarray:
        if ((variance := self._vector("<VARIANCE>")) < 1e-30).any():
            self._fail("a variance is not above zero", back=1)
        return variance

    def _transitions(self) -> np.ndarray:
        self._need("<TRANSP>")
        size = self._count()
        table = self._numbers(size * size).reshape(size, size)
        if (table < 0).any() or (abs(table[:-1].sum(axis=1) - 1) > 0.02).any():
            self._fail("the transitions from a state do not add up to 1", back=1)
        return table

    def _shared(self, macro: str) -> Any:
        """A part that is given in place, or by the name of a macro."""
        if not self._take(macro):
            return self._parts[macro]()
        if (macro, name := self._name()) not in self._macros:
            self._fail(f"the macro {macro} {name!r} is not defined before this line, nor in `macros`", back=1)
        return self._macros[macro, name]

    def _vector(self, tag: str) -> np.ndarray:
        self._need(tag)
        self._set_width(self._count())
        return self._numbers(self.width)

    def _set_width(self, width: int) -> None:
        if self.width not in (0, width):
            self._fail(f"a vector has {width} numbers here, but {self.width} before", back=1)
        self.width = width

    def _numbers(self, count: int) -> np.ndarray:
        tokens = self._tokens[self._at : self._at + count]
        try:
            numbers = np.array(tokens, float)
            if len(numbers) == count and (abs(numbers) < 1e30).all():
                self._at += count
                return numbers
        except ValueError:
            pass
        # Move on to the token that is at fault, so that the message has its line.
        self._at += sum(1 for _ in takewhile(_NUMBER.fullmatch, tokens))
        self._expected("a number")

    def _count(self) -> int:
        if not re.fullmatch(r"0{0,9}[1-9][0-9]{0,3}", self._peek()):
            self._expected("a count")
        self._at += 1
        return int(self._tokens[self._at - 1])

    def _name(self) -> str:
        if self._peek()[:1] in ("", "<", "~"):
            self._expected("a name")
        self._at += 1
        return unquote(self._tokens[self._at - 1])

    def _peek(self) -> str:
        token = self._tokens[self._at] if self._at < len(self._tokens) else ""
        if token[:1] == "<":
            return token.upper().replace(" ", "")
        return token.lower() if token[:1] == "~" else token

    def _take(self, token: str) -> bool:
        found = self._peek() == token
        self._at += found
        return found

    def _need(self, token: str) -> None:
        if not self._take(token):
            self._expected(token)

    def _expected(self, wanted: str) -> NoReturn:
        if (found := self._peek()) in _UNSUPPORTED:
            self._fail(f"{_UNSUPPORTED[found]} ({found}) are not supported")
        self._fail(f"expected {wanted}, found {repr(found[:40]) if found else 'the end of the file'}")

    def _fail(self, message: str, back: int = 0) -> NoReturn:
        raise _error(self._path, self._text, min(self._at - back, len(self._tokens) - 1), message)


def _error(path: Path, text: str, token: int, message: str) -> LexalignError:
    found = next(islice(_TOKEN.finditer(text), max(token, 0), None), None)
    return LexalignError(message, path, text.count("\n", 0, found.start() if found else 0) + 1)


def holds_definitions(path: Path) -> bool:
    with open_plain(path) as file:
        return bool(re.match(rb'(\xef\xbb\xbf)?\s*(~[a-z][\s"<]|<BeginHMM>)', file.read(256), re.IGNORECASE))


def _text(path: Path) -> str:
    if path.is_file() and path.stat().st_size > MAX_BYTES:
        raise LexalignError(f"a model file may hold at most {MAX_BYTES >> 20} MiB", path)
    try:
        return read_text(path)
    except LexalignError as error:
        if not isinstance(error.__context__, OSError) and re.match(rb'\s*~[a-z]\s*(".*"\s*)?:', path.read_bytes()):
            hint = "save it as text by running HHEd, without -B, on an empty edit script"
            raise LexalignError(f"binary models are not supported; {hint}", path) from None
        raise


def format_options(model: Model) -> str:
    width = model.gaussians.means.shape[2]
    return f"~o\n<STREAMINFO> 1 {width}\n<VECSIZE> {width}<NULLD><{model.features.kind or 'USER'}><DIAGC>\n"


def format_vector(tag: str, values: np.ndarray) -> str:
    """Nine digits bring back the very same single-precision numbers."""
    return f"{tag} {len(values)}\n{' %.8e' * len(values) % tuple(values.tolist())}\n"


def format_hmms(model: Model) -> Iterator[str]:
    yield format_options(model)
    uses = Counter(column for hmm in model.hmms.values() for column in hmm.columns)
    for column in sorted(column for column, count in uses.items() if count > 1):
        yield f'~s "state{column}"\n'
        yield from _format_state(model, column)
    for name, (columns, transitions) in model.hmms.items():
        size, tee = len(columns) + 2, model.tees.get(name, _TEE if name == SHORT_PAUSE else 0)
        escaped = re.sub(r'(["\\])', r"\\\1", name)
        yield f'~h "{escaped}"\n<BEGINHMM>\n<NUMSTATES> {size}\n'
        for number, column in enumerate(columns, 2):
            yield f"<STATE> {number}\n"
            yield from [f'~s "state{column}"\n'] if uses[column] > 1 else _format_state(model, column)
        table = np.pad(transitions, ((1, 1), (1, 0)))
        table[0, 1], table[0, -1] = 1 - tee, tee
        yield f"<TRANSP> {size}\n"
        for row in table:
            yield "".join(f" {np.format_float_scientific(value, min_digits=6)}" for value in row) + "\n"
        yield "<ENDHMM>\n"


def _format_state(model: Model, column: int) -> Iterator[str]:
    components = [own for own in zip(*(part[column] for part in model.gaussians), strict=True) if own[0] > 0]
    if len(components) > 1:
        yield f"<NUMMIXES> {len(components)}\n"
    for number, (weight, mean, variance) in enumerate(components, 1):
        if len(components) > 1:
            yield f"<MIXTURE> {number} {weight:.8e}\n"
        yield format_vector("<MEAN>", mean) + format_vector("<VARIANCE>", variance)
        yield f"<GCONST> {np.log(2 * math.pi * variance.astype(float)).sum():.6e}\n"
