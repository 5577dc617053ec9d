"""Short ways to read a few lines of text and look at the result."""

import pytest

from store.errors import FileError
from store.reading import Incoming, ReadOptions, as_text, read_table
from store.structure import Column, Structure


def read(content, known=None, key=(), head=None, **options):
    """`known` may be an earlier file, whose structure is then the dataset's."""
    if isinstance(known, str):
        known = structure_of(read(known, key=key))
    content = content.encode() if isinstance(content, str) else content
    table = read_table(Incoming("", content), ReadOptions(**options), known, key, head)
    assert all(column.values.dtype == column.type.dtype for column in table.columns)
    assert all(len(column.values) == len(table.lines) for column in table.columns)
    return table


def structure_of(table):
    return Structure(
        columns=tuple(
            Column(id=f"c{n}", name=c.name, type=c.type, spelling=c.spelling, exact=c.exact)
            for n, c in enumerate(table.columns)
        )
    )


def cells(table):
    return {column.name: as_text(column.values).to_list() for column in table.columns}


def refusal(content, **arguments):
    with pytest.raises(FileError) as raised:
        read(content, **arguments)
    return raised.value


def listing(values, separator=","):
    """A file with `values` in its column `v`."""
    rows = (f'r{n}{separator}"{value}"\n' for n, value in enumerate(values))
    return f"name{separator}v\n" + "".join(rows)


def column(values, known=None, separator=",", **arguments):
    known = listing(known, separator) if isinstance(known, list) else known
    return read(listing(values, separator), known, **arguments).columns[1]


def typed(found):
    return found.type.name, as_text(found.values).to_list()
