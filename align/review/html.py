"""HTML from the templates beside this file, with every value escaped."""

from functools import cache
from pathlib import Path
from typing import Any

import jinja2


@cache
def _templates() -> jinja2.Environment:
    loader = jinja2.FileSystemLoader(Path(__file__).with_name("templates"))
    return jinja2.Environment(
        loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )


def render(template: str, **values: Any) -> str:
    return _templates().get_template(template).render(values).encode(errors="replace").decode()


def shade(confidence: float) -> tuple[int, int, int]:
    """From a strong orange for doubt to a pale blue, which differ in lightness as well as in hue."""
    stops = ((244, 140, 100), (250, 185, 115), (252, 232, 170), (214, 233, 246))
    place = min(max((confidence - 0.35) / 0.15, 0), 2.999)
    below, above = stops[int(place)], stops[int(place) + 1]
    red, green, blue = (round(low + (high - low) * (place % 1)) for low, high in zip(below, above, strict=True))
    return red, green, blue
