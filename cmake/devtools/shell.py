"""Places in the checkout, and running a step."""

from __future__ import annotations

import subprocess
import sys
from collections.abc import Callable, Mapping
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
DEV = ROOT / ".dev"


def say(message: str) -> None:
    print(f"dev: {message}", file=sys.stderr, flush=True)


def run(*command: str | Path, env: Mapping[str, str] | None = None) -> None:
    """Runs a step of the set-up. Its output goes to standard error, which leaves standard output to dimscope."""
    subprocess.run([str(word) for word in command], check=True, cwd=ROOT, env=env, stdout=sys.stderr)


def install_once(folder: Path, wanted: str, install: Callable[[], None]) -> None:
    """Calls `install` unless an earlier call finished with the same wishes, in the same place."""
    stamp, contents = folder / "dimscope-stamp", f"{folder.resolve()}\n{wanted}\n"
    if not stamp.exists() or stamp.read_text() != contents:
        say(f"installing {folder.name}")
        install()
        stamp.write_text(contents)
