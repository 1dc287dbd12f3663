"""Times as people and tools write them."""

import re

_TIME = re.compile(r"(?:(?:(\d{1,4}):)?(\d{1,4}):)?((?:\d{1,12}(?:[.,]\d*)?|[.,]\d+)(?:[eE][-+]?\d{1,2})?)")


def parse_time(text: str) -> float:
    """Seconds from `12.5`, `12,5`, `0:12.5` or `00:00:12,500`. Raises ValueError."""
    if not (match := _TIME.fullmatch(text.strip())):
        raise ValueError(f"{text[:40]!r} is not a time in seconds")
    hours, minutes, seconds = match.groups()
    return int(hours or 0) * 3600 + int(minutes or 0) * 60 + float(seconds.replace(",", "."))


def parse_span(start: str, end: str) -> tuple[float, float]:
    first, last = parse_time(start), parse_time(end)
    if last < first:
        raise ValueError(f"it ends at {end}, before it starts at {start}")
    return first, last
