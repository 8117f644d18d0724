"""Runs the `dimscope` command, which does all the analysis."""

import json
import os
import shutil
import subprocess
import sysconfig
from pathlib import Path
from typing import Any


class CommandError(RuntimeError):
    """The `dimscope` command is not installed, or could not read the trace."""


class Finding(dict[str, Any]):
    """One entry of `findings` in the command's JSON. Its keys are also attributes: `finding.kind`."""

    def __getattr__(self, key: str) -> Any:
        try:
            return self[key]
        except KeyError:
            raise AttributeError(key) from None


def find_command() -> str:
    """$DIMSCOPE_COMMAND, else the command that was installed or built with this package, else the one on PATH."""
    if chosen := os.environ.get("DIMSCOPE_COMMAND"):
        return chosen
    package = Path(__file__).resolve().parent
    folders = [package / "bin", package / "../../../build", sysconfig.get_path("scripts"), *os.get_exec_path()]
    if found := shutil.which("dimscope", path=os.pathsep.join(map(str, folders))):
        return found
    raise CommandError("the dimscope command is not installed")


def diagnose(trace: Path, *options: str, with_values: bool) -> str:
    """What `dimscope run` prints for the trace, or `dimscope check` if there is nothing to run it with."""
    problem = ""
    for verb in ("run", "check") if with_values else ("check",):
        command = [find_command(), verb, str(trace), *options]
        try:
            result = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace", check=False)
        except OSError as error:
            raise CommandError(f"{command[0]}: {error.strerror}") from error
        if result.returncode in (0, 1):
            return result.stdout
        problem = result.stderr.strip() or f"dimscope {verb} ended with status {result.returncode}"
    raise CommandError(problem)


def findings_of(trace: Path, *, with_values: bool) -> list[Finding]:
    report = json.loads(diagnose(trace, "--json", with_values=with_values))
    return [Finding(finding) for finding in report["findings"]]
