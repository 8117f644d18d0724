"""Runs the `dimscope` command, which does all the analysis."""

import json
import os
import shutil
import subprocess
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

_STATUSES_WITH_A_VERDICT = (0, 1, 3)


class CommandError(RuntimeError):
    """The `dimscope` command is not installed, or reached no verdict on the trace."""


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
    raise CommandError(
        "the dimscope command is not installed here; copy the trace and its .data file to a machine that has the"
        " full package, and run `dimscope TRACE` there"
    )


def diagnose(trace: Path, *options: str) -> subprocess.CompletedProcess[str]:
    """`dimscope run` on the trace. Raises CommandError if that reaches no verdict, as when it is over a limit."""
    command = [find_command(), "run", str(trace), *options]
    try:
        result = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace", check=False)
    except OSError as error:
        raise CommandError(f"{command[0]}: {error.strerror}") from error
    if result.returncode not in _STATUSES_WITH_A_VERDICT:
        raise CommandError(result.stderr.strip() or f"dimscope run ended with status {result.returncode}")
    return result


def findings_of(trace: Path) -> list[Finding]:
    return [Finding(finding) for finding in json.loads(diagnose(trace, "--json").stdout)["findings"]]


def report_of(trace: Path) -> str:
    """As HTML."""
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "report.html")
        diagnose(trace, "-o", str(report))
        return report.read_text(encoding="utf-8")
