"""Where things are, and how to call them."""

import json
import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("DIMSCOPE_BUILD", ROOT / "build"))
FIXTURES = ROOT / "tests/fixtures"
MODELS = FIXTURES / "models"
SCRIPTS = ROOT / "tests/scripts"
RELEASES = ("1.1.0", "1.6.0")


class Dimscope:
    """The built command."""

    path = BUILD / "dimscope"

    def __call__(self, *args, **options):
        return subprocess.run([self.path, *map(str, args)], capture_output=True, text=True, timeout=300, **options)

    def json(self, *args, **options):
        """The --json reply, with the exit status under "status"."""
        done = self(*args, "--json", **options)
        assert done.returncode in (0, 1, 3), done.stderr
        return json.loads(done.stdout) | {"status": done.returncode}


def python_of(release):
    return ROOT / f".dev/executorch-{release}/bin/python"


def run_python(release, *args, **options):
    """Runs that release's Python, with our package, the recorders and the built command in reach."""
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join([str(ROOT / "app/python"), str(ROOT / "tests/corpus")]),
        "PATH": os.pathsep.join(
            [str(BUILD), str(python_of(release).parent), os.environ["PATH"]]
        ),  # 1.1.0 calls its flatc.
    }
    command = [python_of(release), *map(str, args)]
    return subprocess.run(command, capture_output=True, text=True, timeout=1800, env=environment, **options)
