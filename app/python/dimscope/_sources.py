"""Lines of Python, under paths that say nothing of the machine they ran on."""

import enum
import functools
import inspect
import linecache
import os
import re
import sys
import sysconfig
from collections.abc import Iterable
from pathlib import Path
from types import CodeType
from typing import Any, NamedTuple

_FRAME = re.compile(r'File "([^"]+)", line (\d+), in (\S+)')
_QUOTED_PATH = re.compile(r'(?<=File ")[^"]+(?=")')
_INSTALLED = re.compile(r"[^\s\"']*[/\\](?:site|dist)-packages[/\\]")
_LONGEST_LINE = 200

# Libraries' files, by the start of their path. Some of torch's are passes or decompositions, and so worth citing.
_COMPILER = ("executorch/", "torchao/", "torch/_decomp/", "torch/_refs/", "torch/_export/passes/", "torch/ao/")
_PLUMBING = ("torch/", "executorch/exir/pass_base.py", "executorch/exir/dialects/")


class Line(NamedTuple):
    file: str
    number: int
    function: str


class Owner(enum.IntEnum):
    """Whose a file is. The lower, the more its lines mean to the user."""

    USER = 0
    COMPILER = 1
    TORCH = 2
    NOBODY = 3  # Generated code, Dynamo, Python's library and our own.


class Sources:
    """The trace's table of source lines."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._repository = next((folder for folder in (root, *root.parents) if (folder / ".git").exists()), None)
        self._indices: dict[Line, int] = {}
        self.owner = functools.cache(self._find_owner)
        self._of_stack: dict[str, int | None] = {}
        self.table: list[dict[str, Any]] = []

    def index(self, line: Line | None) -> int | None:
        if line is None:
            return None
        if line not in self._indices:
            self._indices[line] = len(self.table)
            code = linecache.getline(line.file, line.number).strip()[:_LONGEST_LINE]
            row = {"file": self.shorten(line.file), "line": line.number, "function": line.function, "code": code}
            path = self.in_repository(os.path.abspath(line.file))
            self.table.append(row | {"path": path} if path else row)
        return self._indices[line]

    def shorten(self, file: str) -> str:
        """The path from the folder of installed packages, from the script, or from the top of its own package."""
        if installed := _INSTALLED.search(file):
            return Path(file[installed.end() :]).as_posix()
        path = Path(file).resolve()
        if path.is_relative_to(self._root):
            return path.relative_to(self._root).as_posix()
        top = path.parent
        while (top / "__init__.py").exists() and top != top.parent:
            top = top.parent
        if "executorch" in path.parts[:-1]:  # A namespace package, with no __init__.py, in an editable install.
            top = next(folder for folder in path.parents if folder.name == "executorch").parent
        return path.relative_to(top).as_posix()

    def in_repository(self, file: str) -> str | None:
        """The path from the root of the script's git repository, for a file that is part of it."""
        path = (self._root / file).resolve()
        if self._repository is None or _INSTALLED.search(file) or not path.is_relative_to(self._repository):
            return None
        return path.relative_to(self._repository).as_posix() if path.is_file() else None

    def scrub(self, text: str) -> str:
        """Shortens the paths in a message."""
        text = _QUOTED_PATH.sub(lambda match: self.shorten(match[0]), text)
        return _INSTALLED.sub("", text).replace(f"{self._root}{os.sep}", "") if self._root.name else text

    def _find_owner(self, file: str) -> Owner:
        is_python = file.startswith(sysconfig.get_path("stdlib")) and not _INSTALLED.search(file)
        if is_python or file.startswith(("<", os.path.dirname(__file__) + os.sep)) or "eval_with_key" in file:
            return Owner.NOBODY
        short = self.shorten(file)
        if short.startswith("torch/_dynamo/"):  # A strict export's stack may hold nothing but its own wrapper.
            return Owner.NOBODY
        if short.startswith(_COMPILER) and not short.startswith(_PLUMBING[1:]):
            return Owner.COMPILER
        return Owner.TORCH if short.startswith(_PLUMBING) else Owner.USER

    def best(self, innermost_first: Iterable[Line]) -> Line | None:
        """The innermost of the user's lines, else of the compiler's, else of torch's."""
        candidates = (line for line in innermost_first if self.owner(line.file) <= Owner.TORCH)
        return min(candidates, key=lambda line: self.owner(line.file), default=None)

    def of_stack_trace(self, stack: str) -> int | None:
        """The user's line in a node's `meta["stack_trace"]`."""
        if stack not in self._of_stack:
            lines = [Line(file, int(number), function) for file, number, function in _FRAME.findall(stack)]
            self._of_stack[stack] = self.index(self.best(reversed(lines)))
        return self._of_stack[stack]


def _header_of(code: CodeType) -> Line:
    """A function's code starts at its first decorator."""
    lines = linecache.getlines(code.co_filename)
    numbers = range(code.co_firstlineno, len(lines) + 1)
    headers = (number for number in numbers if f"def {code.co_name}(" in lines[number - 1])
    return Line(code.co_filename, next(headers, code.co_firstlineno), code.co_name)


def definition_of(subject: Any) -> Line | None:
    """Where a function or a class is defined."""
    if not isinstance(subject, type):
        code = getattr(inspect.unwrap(subject), "__code__", None)
        return _header_of(code) if code else None
    # inspect.getsourcelines would parse the whole file, and cannot tell two classes of one name apart.
    methods = [definition_of(member) for member in vars(subject).values() if inspect.isfunction(member)]
    first = next(filter(None, methods), None)
    file = getattr(sys.modules.get(subject.__module__), "__file__", None) or (first.file if first else "")
    header = re.compile(rf"\s*class {re.escape(subject.__name__)}\b")
    numbers = [number for number, text in enumerate(linecache.getlines(file), 1) if header.match(text)]
    numbers = [number for number in numbers if not first or number <= first.number] or numbers
    return Line(file, numbers[-1], subject.__name__) if numbers else first
