"""The start and end of a capture. Nothing here imports torch: a script may have things to do first."""

import contextlib
import errno
import functools
import gc
import html
import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

from dimscope._command import Finding, diagnose, findings_of, report_of
from dimscope._data_file import data_path, require_replaceable
from dimscope._patching import after_each_import
from dimscope._sources import Sources
from dimscope._trace_file import TraceFile

if TYPE_CHECKING:
    from dimscope._recorder import Recorder

_ROUNDS_BETWEEN_FULL_COLLECTIONS = 1000


class Trace:
    """What `capture` yields. Its findings can be read once the `with` block has ended."""

    def __init__(self, path: str | os.PathLike[str], *, weights: bool, confirm: bool = False) -> None:
        self.confirm = confirm
        self.path = Path(path).resolve()
        self.has_weights = weights
        self.written = False
        self.steps = 0
        if self.path.is_dir():
            raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR), str(path))
        if weights:
            require_replaceable(data_path(self.path))
        self.path.parent.mkdir(parents=True, exist_ok=True)

    @functools.cached_property
    def findings(self) -> list[Finding]:
        """Worst first. Raises CommandError if the `dimscope` command is not installed."""
        return findings_of(self._written_path())

    def assert_ok(self, allow_unchecked: bool | Iterable[str] = False) -> None:
        """Raises AssertionError, with the diagnosis, unless everything was checked and nothing is wrong.

        `allow_unchecked` accepts whatever cannot be checked, or only the backends, operators and so on that it names.
        """
        result = diagnose(self._written_path(), *_allowing(allow_unchecked))
        if result.returncode != 0:
            raise AssertionError(f"{self.path}:\n{result.stdout}")

    def _repr_html_(self) -> str:
        """A notebook shows the report, in a frame that keeps its style and its script to itself."""
        try:
            report = html.escape(report_of(self._written_path()))
        except RuntimeError as error:
            return f"<pre>{html.escape(str(error))}</pre>"
        return (
            f'<iframe sandbox="allow-scripts" style="width: 100%; height: 46rem; border: 0" srcdoc="{report}"></iframe>'
        )

    def _written_path(self) -> Path:
        if not self.written:
            raise RuntimeError(f"{self.path} has not been written: read the findings after the `with` block")
        return self.path


def _allowing(unchecked: bool | Iterable[str]) -> list[str]:
    if isinstance(unchecked, bool):
        return ["--allow-unchecked"] if unchecked else []
    names = [unchecked] if isinstance(unchecked, str) else unchecked
    return [f"--allow-unchecked={name}" for name in names]


class _Session:
    """Starts the recorder as soon as torch is there, and hooks each of the compiler's modules as it is imported."""

    def __init__(self, file: TraceFile) -> None:
        self._file = file
        self._started = False
        self._recorder: Recorder | None = None

    def on_import(self, module: ModuleType) -> None:
        if module.__name__ != "torch" and self._recorder is None:
            return
        with self._file.tolerating(f"hooking {module.__name__}"):
            from dimscope import _hooks, _recorder

            if self._recorder is not None:
                _hooks.hook_module(module)
            elif not self._started:
                self._started = True
                _hooks.hook_loaded_modules(self._file)
                self._recorder = _recorder.start(self._file)

    def stop(self, error: BaseException | None, *, confirm: bool) -> str | None:
        """Says how the script ended, if that was early and no step shows it."""
        if self._recorder is not None:
            with self._file.tolerating("ending the capture"):
                is_shown = self._recorder.stop(error if isinstance(error, Exception) else None)
                if not isinstance(error, KeyboardInterrupt):
                    self._recorder.add_evidence(confirm=confirm)
                if is_shown:
                    return None
        if error is None or (isinstance(error, SystemExit) and not error.code):
            return None
        message = self._file.sources.scrub(str(error)).strip().partition("\n")[0]
        return f"the script ended with {type(error).__name__}: {message}".removesuffix(": ")


@contextlib.contextmanager
def _collecting_less_often() -> Iterator[None]:
    """Our records would set off more full collections, each of which walks all of torch. Young ones are cheap."""
    thresholds = gc.get_threshold()
    ours = (*thresholds[:2], max(thresholds[2], _ROUNDS_BETWEEN_FULL_COLLECTIONS))
    gc.set_threshold(*ours)
    try:
        yield
    finally:
        if gc.get_threshold() == ours:
            gc.set_threshold(*thresholds)


@contextlib.contextmanager
def recording(trace: Trace, *, root: Path, script: str) -> Iterator[None]:
    """Records into `trace`, which is written however the block ends. Source paths are relative to `root`."""
    file = TraceFile(trace.path, Sources(root), script=script, weights=trace.has_weights)
    with file.tolerating("starting the trace"):
        file.begin()
    session = _Session(file)
    process = os.getpid()
    ended_by = None
    try:
        with after_each_import(("torch", "torchao", "executorch"), session.on_import), _collecting_less_often():
            if "torch" in sys.modules:
                session.on_import(sys.modules["torch"])
            yield
    except BaseException as error:
        ended_by = error
        raise
    finally:
        if os.getpid() == process:
            _write(file, trace, session.stop(ended_by, confirm=trace.confirm))


def _write(file: TraceFile, trace: Trace, stopped: str | None) -> None:
    try:
        file.write(stopped)
    except Exception as error:  # The user's compile must end as it would have.
        print(f"dimscope: could not write {trace.path}: {error}", file=sys.stderr)
    else:
        trace.written, trace.steps = True, len(file.steps)


@contextlib.contextmanager
def capture(
    path: str | os.PathLike[str] = "export.trace.json", *, weights: bool = True, confirm: bool = False
) -> Iterator[Trace]:
    """Records whatever is exported or compiled inside the `with` block, and writes the trace when it ends.

    With `weights=False` no weights, inputs or results are stored, and the model is not run. With `confirm=True` the
    installed runtime runs the last program on its example.
    """
    caller = Path(sys._getframe(2).f_code.co_filename)  # Past contextlib's __enter__.
    trace = Trace(path, weights=weights, confirm=confirm)
    with recording(trace, root=caller.resolve().parent, script=caller.name):
        yield trace
