"""Every file of a workspace but its catalog: data files, originals, secrets and the cache."""

from __future__ import annotations

import hashlib
import io
import os
import shutil
import tempfile
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

import polars as pl
import zstandard
from filelock import BaseFileLock, FileLock

from store.errors import DamagedError
from store.records import DataFile

ROW_GROUP = 65_536

Bytes = bytes | memoryview


def sha256(content: Bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def parquet_bytes(frame: pl.DataFrame) -> memoryview:
    buffer = io.BytesIO()
    frame.write_parquet(buffer, compression_level=1, row_group_size=ROW_GROUP)
    return buffer.getbuffer()


class Files:
    """A workspace's folder. Files are named by their content, and checked before they are used."""

    def __init__(self, root: Path, scratch: Path | None = None) -> None:
        self._root = root
        self._scratch = scratch

    @property
    def name(self) -> str:
        return self._root.resolve().name

    @contextmanager
    def rehearsal(self) -> Iterator[Files]:
        """The same files, except that whatever is written goes elsewhere and is thrown away."""
        with tempfile.TemporaryDirectory(prefix="headwater-") as scratch:
            yield Files(self._root, Path(scratch))

    def lock(self, name: str) -> BaseFileLock:
        """A lock between threads and processes, which the death of its holder releases."""
        return FileLock(self._root / f"{name}.lock", poll_interval=0.005, is_singleton=True)

    def put_data(self, dataset: str, frame: pl.DataFrame) -> DataFile:
        content = parquet_bytes(frame)
        file = DataFile(sha256=sha256(content), rows=frame.height)
        self._write(_data_name(dataset, file), content, durable=True)
        return file

    def data(self, dataset: str, file: DataFile, *, recheck: bool = False) -> Path:
        name = _data_name(dataset, file)
        path = self._find(name)
        if path is None:
            raise DamagedError(f"The data file {name} is missing. Restore it from a backup.")
        if (_hash_file(path) if recheck else _known_hash(path)) != file.sha256:
            raise DamagedError(f"The data file {name} was altered. Restore it from a backup.")
        return path

    def put_original(self, digest: str, content: bytes) -> None:
        if self._scratch is None:
            self._write(f"originals/{digest}.zst", zstandard.compress(content, 3), durable=True)

    def original(self, digest: str) -> bytes | None:
        """The file that was sent, or None where it was too large to keep."""
        name = f"originals/{digest}.zst"
        if (path := self._find(name)) is None:
            return None
        try:
            content = zstandard.decompress(path.read_bytes())
        except zstandard.ZstdError:
            content = b""
        if sha256(content) != digest:
            raise DamagedError(f"The original {name} was altered. Restore it from a backup.")
        return content

    def cached(self, name: str, make: Callable[[], Bytes]) -> Path:
        """A file that `make` can produce again, as it does if the file is missing or damaged."""
        path, checksum = self._find(f"cache/{name}"), self._find(f"cache/{name}.sha256")
        if path and checksum and _known_hash(path).encode() == checksum.read_bytes():
            return path
        content = make()
        self._write(f"cache/{name}.sha256", sha256(content).encode(), durable=False)
        return self._write(f"cache/{name}", content, durable=False)

    def drop_cached(self, folder: str) -> None:
        if self._scratch is None:
            shutil.rmtree(self._root / "cache" / folder, ignore_errors=True)

    def secret(self, name: str) -> bytes | None:
        path = self._find(name)
        return path.read_bytes() if path else None

    def ensure_secret(self, name: str, make: Callable[[], bytes]) -> bytes:
        """A file that only its owner can read. However many ask at once, it is made once."""
        with self.lock("secrets"):
            path = self._find(name) or self._write(name, make(), durable=True, mode=0o600)
        return path.read_bytes()

    def _find(self, name: str) -> Path | None:
        paths = (folder / name for folder in (self._scratch, self._root) if folder)
        return next((path for path in paths if path.is_file()), None)

    def _write(self, name: str, content: Bytes, *, durable: bool, mode: int = 0o666) -> Path:
        path = (self._scratch or self._root) / name
        durable = durable and self._scratch is None
        new_folders = [folder for folder in path.parents if not folder.exists()]
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_name(f"{uuid.uuid4().hex}.partial")
        try:
            partial.touch(mode)
            with partial.open("wb") as file:
                file.write(content)
                if durable:
                    file.flush()
                    os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
        if durable:
            for entry in (path, *new_folders):
                _sync_folder(entry.parent)
        return path


def _data_name(dataset: str, file: DataFile) -> str:
    return f"data/{dataset}/{file.sha256}.parquet"


def _sync_folder(folder: Path) -> None:
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _hash_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _known_hash(path: Path) -> str:
    """A file's hash, read again only once the file has been touched."""
    stat = path.stat()
    return _hash_at(path, (stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns))


@lru_cache(maxsize=65_536)
def _hash_at(path: Path, stamp: tuple[int, ...]) -> str:
    return _hash_file(path)
