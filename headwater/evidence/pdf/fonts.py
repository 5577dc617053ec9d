"""Finds a font for every character, or says which character has none."""

from __future__ import annotations

import struct
import unicodedata
from functools import cache
from importlib.resources import files
from itertools import groupby
from pathlib import Path

from reportlab import rl_config
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFError, TTFont

from store.errors import HeadwaterError

REGULAR, BOLD, ITALIC = "headwater-regular", "headwater-semibold", "headwater-italic"
_FACES = {REGULAR: "Regular", BOLD: "Semibold", ITALIC: "It"}
_BUNDLED = {
    name: TTFont(name, str(files("font_source_sans_pro") / f"files/SourceSansPro-{face}.ttf"))
    for name, face in _FACES.items()
}
for _font in _BUNDLED.values():
    pdfmetrics.registerFont(_font)

# A font with one of these tables keeps its pictures there, and its outlines are blank.
_COLOUR_TABLES = {"CBDT", "COLR", "sbix"}
_fallbacks: dict[str, str] = {}


def runs(text: str, font: str = REGULAR) -> list[tuple[str, str]]:
    """One line of text as (font, piece) pairs, less what is never visible."""
    if text.isascii() and text.isprintable():
        return [(font, text)]
    visible = "".join(map(_visible, unicodedata.normalize("NFC", text)))
    grouped = groupby(visible, lambda character: _font_for(character, font, text))
    return [(name, "".join(piece)) for name, piece in grouped]


def width_of(text: str, size: float, font: str = REGULAR) -> float:
    return sum(pdfmetrics.stringWidth(piece, name, size) for name, piece in runs(text, font))


def _visible(character: str) -> str:
    category = unicodedata.category(character)
    if category == "Cf" or "\ufe00" <= character <= "\ufe0f":
        return ""
    return " " if category[0] == "Z" or category == "Cc" else character


def _font_for(character: str, font: str, text: str) -> str:
    if _covers(_BUNDLED[font], character):
        return font
    if character not in _fallbacks:
        _fallbacks[character] = _installed_font(character, text)
    return _fallbacks[character]


def _installed_font(character: str, text: str) -> str:
    near = text[max(0, text.find(character) - 20) :][:50]
    named = f"U+{ord(character):04X} {unicodedata.name(character, '')}".strip()
    which = f"the character {character!r} ({named}) in {near!r}"
    if unicodedata.bidirectional(character) in ("R", "AL") or _is_reordered(character):
        raise HeadwaterError(
            f"A PDF cannot show {which} in any font: its script needs letters joined or reordered. "
            "Change that text or filter it out, or print the report from the browser."
        )
    folders = map(Path, rl_config.TTFSearchPath)
    paths = {path for folder in folders for path in folder.rglob("*.[tT][tT][fFcC]")}
    # A plain face has a shorter name than its bold and italic ones.
    for path in sorted(paths, key=lambda p: ("Sans" not in p.name, len(p.name), p)):
        if (font := _load(path)) and _covers(font, character):
            pdfmetrics.registerFont(font)
            return str(font.fontName)
    raise HeadwaterError(
        f"No installed font has {which}. Install a TrueType font (.ttf) that has it, such as one "
        "of the Noto Sans family, and restart Headwater; or change that text."
    )


def _is_reordered(character: str) -> bool:
    """The scripts of South Asia, Myanmar and Cambodia."""
    blocks = (("\u0900", "\u0dff"), ("\u1000", "\u109f"), ("\u1780", "\u17ff"))
    is_letter = unicodedata.category(character)[0] in "LM"
    return is_letter and any(first <= character <= last for first, last in blocks)


@cache
def _load(path: Path) -> TTFont | None:
    """None for a font that cannot be embedded."""
    try:
        font = TTFont(f"installed-{path.as_posix().encode().hex()}", str(path))
    except (TTFError, KeyError, ValueError, struct.error):
        return None
    return None if _COLOUR_TABLES & set(font.face.table) else font


def _covers(font: TTFont, character: str) -> bool:
    return bool(font.face.charToGlyph.get(ord(character)))
