"""The side file of a trace, which holds its tensors and programs. docs/trace-format.md describes it."""

import contextlib
import glob
import mmap
import os
import uuid
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import IO

#: Puts the bytes of one part into a file.
Write = Callable[[IO[bytes]], object]

_MAGIC = b"dimscope data 1\n"
_ALIGNMENT = 64


def data_path(trace: Path) -> Path:
    """export.trace.json has export.trace.data."""
    return trace.with_suffix(".data") if trace.suffix == ".json" else trace.with_name(f"{trace.name}.data")


def partial_path(path: Path) -> Path:
    """Where a file lies until it is whole."""
    return path.with_name(f".{path.name}.{os.getpid()}.partial")


def _remove_leftovers(path: Path) -> None:
    """A capture that was killed, as for want of memory, leaves a hidden file as large as its weights."""
    for partial in path.parent.glob(f".{glob.escape(path.name)}.*.partial"):
        with contextlib.suppress(OSError, ValueError):
            try:
                os.getpgid(int(partial.suffixes[-2][1:]))
            except ProcessLookupError:
                partial.unlink()


class DataFile:
    """It is written as the compile goes, since a later pass may overwrite a weight."""

    def __init__(self, path: Path) -> None:
        self.id = uuid.uuid4().hex
        self._path = path
        self._partial = partial_path(path)
        self._end = 0
        self._writer: ThreadPoolExecutor | None = None
        self._pending: list[Future[None]] = []
        _remove_leftovers(path)

    @property
    def is_used(self) -> bool:
        return self._end > 0

    def append(self, size: int, write: Write, *, in_background: bool) -> dict[str, int]:
        """Returns the place. Bytes that are written in the background must stay as they are until `wait`."""
        if not self.is_used:
            self._end = self._partial.write_bytes(_MAGIC + self.id.encode())
        start, padding = self._end, -self._end % _ALIGNMENT
        self._end += padding + size
        if in_background:
            self._writer = self._writer or ThreadPoolExecutor(1, "dimscope")
            self._pending.append(self._writer.submit(self._write_at, start, padding, write))
        else:
            self._write_at(start, padding, write)
        return {"offset": start + padding, "size": size}

    def wait(self) -> None:
        """Ends the background thread, and raises what it raised."""
        if self._writer is not None:
            self._writer.shutdown()
        pending, self._pending, self._writer = self._pending, [], None
        for job in pending:
            job.result()

    def map_privately(self) -> mmap.mmap:
        """What has been written so far. A write to the mapping does not reach the file."""
        with self._partial.open("rb") as file:
            return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)

    def keep(self) -> None:
        if self.is_used:
            self._partial.replace(self._path)

    def discard(self) -> None:
        if self._writer is not None:
            self._writer.shutdown(cancel_futures=True)
        self._partial.unlink(missing_ok=True)

    def _write_at(self, start: int, padding: int, write: Write) -> None:
        with self._partial.open("r+b") as file:
            file.seek(start)
            file.write(bytes(padding))
            write(file)
