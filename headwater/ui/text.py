"""Keeps users' text as text in the many Streamlit elements that read Markdown."""

from __future__ import annotations

import re
from urllib.parse import quote

_MARKUP = re.compile(
    r"""
      [\\`*\[\]<>\#|~$&{}!]
    | (?<![^\W_])_ | _(?![^\W_])    # an underscore, except inside a word
    | :(?![ ])                      # directives, such as :red[...]
    | ^[-+=]                        # bullets, rules and underlined headings
    """,
    re.VERBOSE,
)
_LIST_NUMBER = re.compile(r"^(\d+)([.)])(?=\s|$)")

# Streamlit looks for these after it has undone the escapes, so each is cut in two instead.
_CUTS = re.compile(
    r"""
      (?<=:)(?!\d\d:)(?=[\w+/-]+:)  # emoji and icon codes, but not a time of day
    | (?<=:)(?=//) | (?<=www)(?=\.) | (?<=\S)(?=@)  # addresses, which would become links
    | (?<=[<>~-])(?=[>=-])          # arrows, dashes and comparisons
    """,
    re.VERBOSE | re.IGNORECASE,
)
# Draws nothing and, unlike a zero-width character, is not copied along with the text.
_JOINT = ":red[]"

_OTHER_SCHEME = re.compile(r"(?!https?:|mailto:)[a-z][a-z0-9+.-]*:", re.IGNORECASE)


def plain(text: str) -> str:
    """Markdown that shows `text` as it was typed, less blank lines and spaces around lines."""
    lines = (line.strip() for line in text.splitlines())
    return "  \n".join(_plain_line(line) for line in lines if line)


def link(label: str, url: str) -> str:
    """A Markdown link to a page, a web address or an email address. Anything else is not linked."""
    text = plain(" ".join(label.split()))
    target = quote(url, safe="/:?#&=%+@,")
    return text if _OTHER_SCHEME.match(target) else f"[{text}]({target})"


def _plain_line(line: str) -> str:
    escaped = _JOINT.join(_MARKUP.sub(r"\\\g<0>", piece) for piece in _CUTS.split(line))
    return _LIST_NUMBER.sub(r"\1\\\2", escaped)
