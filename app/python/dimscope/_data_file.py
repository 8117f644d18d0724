"""The side file of a trace, which holds its tensors and programs. docs/trace-format.md describes it."""

import errno
import mmap
import stat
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


def holds_something_else(path: Path) -> bool:
    """Whether there is a file that is no trace's, such as the weights of an ONNX model."""
    if not path.exists():
        return False
    with path.open("rb") as file:
        return not _MAGIC.startswith(file.read(len(_MAGIC)))


def require_replaceable(path: Path) -> None:
    if holds_something_else(path):
        raise FileExistsError(errno.EEXIST, "it is not a trace's side file, so name the trace otherwise", str(path))


class DataFile:
    """It is written as the compile goes, since a later pass may overwrite a weight."""

    def __init__(self, path: Path) -> None:
        self.id = uuid.uuid4().hex
        self.path = path
        self._mode = path.stat().st_mode if path.exists() else None
        self._end = 0
        self._writer: ThreadPoolExecutor | None = None
        self._pending: list[Future[None]] = []

    @property
    def is_used(self) -> bool:
        return self._end > 0

    def append(self, size: int, write: Write, *, in_background: bool) -> dict[str, int]:
        """Returns the place. Bytes that are written in the background must stay as they are until `wait`."""
        if not self.is_used:
            self._create()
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
        with self.path.open("rb") as file:
            return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)

    def discard(self) -> None:
        if self._writer is not None:
            self._writer.shutdown(cancel_futures=True)
        if self.is_used:
            self.path.unlink(missing_ok=True)

    def _create(self) -> None:
        with self.path.open("xb") as file:
            self._end = file.write(_MAGIC + self.id.encode())
        if self._mode is not None:
            self.path.chmod(self._mode | stat.S_IWUSR)

    def _write_at(self, start: int, padding: int, write: Write) -> None:
        with self.path.open("r+b") as file:
            file.seek(start)
            file.write(bytes(padding))
            write(file)
