"""Widgets that the pages share."""

from pathlib import Path

ICON = Path(__file__).parent / "static" / "icon.svg"
LOGO = Path(__file__).parent / "static" / "logo.svg"
