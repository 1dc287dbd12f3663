"""Language codes: ISO 639's, of two letters or three, with or without a region as Common Voice has them."""

from functools import cache

from phonesets.errors import UsageError

# Where a corpus or eSpeak NG means another language than the standard's.
_MEANT = {"zh-HK": "yue", "zh-MO": "yue", "no": "nb"}


@cache
def standard_code(code: str) -> str:
    """One spelling for each language: `deu`, `ger` and `DE` are `de`, and `pt_br` is `pt-BR`."""
    import langcodes  # slow to load, and English needs none of it

    if not langcodes.tag_is_valid(code) or not (language := langcodes.Language.get(code)).language:
        raise UsageError(f"{code!r} is no ISO 639 code, such as de or deu; `lexalign languages` lists some")
    tag = language.prefer_macrolanguage().to_tag()
    return _MEANT.get(tag, tag)


def three_letter_code(code: str) -> str:
    import langcodes

    return langcodes.Language.get(code).to_alpha3()


def english_accent(code: str) -> str | None:
    """`gb` or `us` for English with such a region, `auto` for any other English, and None for another language."""
    language, *rest = standard_code(code).split("-")
    return None if language != "en" else "gb" if "GB" in rest else "us" if "US" in rest else "auto"
