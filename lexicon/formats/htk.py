"""HTK's strings, and its dictionaries."""

import re

from lexicon.formats.rows import NUMBER, Rows, corrupt, with_numbers

FIELD = re.compile(r""""(?:\\.|[^"\\])*"(?!\S)|'(?:\\.|[^'\\])*'(?!\S)|(?:\\.|\S)+""")
_ESCAPE = re.compile(rb"\\([0-3][0-7]{2}|.)", re.DOTALL)
_NEEDS_QUOTES = re.compile(r"[-+]?\d|\[|$|.*\s", re.DOTALL)


def quote(text: str) -> str:
    """`text` as one HTK string. One that starts like a number is quoted too, or a label file would misread it."""
    if text.isalpha():
        return text
    escaped = re.sub(r"[\x00-\x1f]", lambda match: f"\\{ord(match[0]):03o}", text.replace("\\", "\\\\"))
    if _NEEDS_QUOTES.match(text):
        return '"' + escaped.replace('"', '\\"') + '"'
    return "\\" + escaped if text[0] in "'\"" else escaped


def unquote(field: str) -> str:
    """The text of one HTK string. A quote that is never closed, as in an unescaped 'em, is part of the text."""
    if len(field) > 1 and field[0] == field[-1] and field[0] in "'\"":
        field = field[1:-1]
    if "\\" not in field:
        return field
    data = _ESCAPE.sub(lambda match: bytes([int(match[1], 8)]) if len(match[1]) == 3 else match[1], field.encode())
    try:
        return data.decode()
    except UnicodeDecodeError:  # octal escapes from a Latin-1 system
        return data.decode("latin-1")


def split_fields(line: str) -> list[str]:
    """The strings on one line, unquoted. `FIELD` finds them as written, for telling 12 from "12"."""
    if "\\" not in line and '"' not in line and "'" not in line:
        return line.split()
    return [unquote(field) for field in FIELD.findall(line)]


def read_rows(lines: list[str]) -> Rows:
    for number, line in enumerate(lines, 1):
        if not line or line.isspace():
            continue
        spelling, *fields = split_fields(line)
        output = fields.pop(0)[1:-1] if fields and fields[0][:1] == "[" and fields[0][-1] == "]" else None
        numbers = [fields.pop(0)] if len(fields) > 1 and NUMBER.fullmatch(fields[0]) else []
        if not spelling:
            yield corrupt(number, spelling, "no word")
        elif numbers or output is not None:
            yield with_numbers(number, spelling, " ".join(fields), numbers, output)
        else:
            yield number, spelling, " ".join(fields), None
