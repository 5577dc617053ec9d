"""Turns a file, as people really save it, into typed columns."""

from store.reading.cells import as_text
from store.reading.files import open_file
from store.reading.model import FileColumn, FileTable, Incoming, Layout, ReadOptions
from store.reading.table import read_table, sheet_names, source_lines
from store.reading.values import read_leniently, read_values

__all__ = [
    "FileColumn",
    "FileTable",
    "Incoming",
    "Layout",
    "ReadOptions",
    "as_text",
    "open_file",
    "read_leniently",
    "read_table",
    "read_values",
    "sheet_names",
    "source_lines",
]
