from store.sql import TableFiles, storable
from store.structure import Column


def table_files(path, frame):
    """Writes a frame as the store does: columns named by id, beside one of the store's own."""
    types, frame = storable(frame)
    columns = tuple(
        Column(id=f"c{n}", name=name, type=type_)
        for n, (name, type_) in enumerate(zip(frame.columns, types, strict=True))
    )
    frame.columns = [column.id for column in columns]
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        frame.with_row_index("_line").write_parquet(file)
    return TableFiles(columns, (path,), (frame.height,))
