"""The commands of ./dev."""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from . import fuzzing, testbed, toolchain
from .shell import ROOT, run, say
from .toolchain import tool

BUILD = ROOT / "build"
EXAMPLES = ROOT / "assets/examples"
SANITIZERS = {"address": "address,undefined,fuzzer-no-link", "thread": "thread"}
PRODUCT = ["dimscope", "dimscope-window"]


def build(arguments: list[str]) -> int:
    """Build build/dimscope and its window, or the given targets."""
    toolchain.build(BUILD, arguments or PRODUCT)
    return 0


def run_product(arguments: list[str]) -> int:
    """Build, then open the window on FILE or on an example. With no display, print the diagnosis."""
    toolchain.build(BUILD, PRODUCT)
    example = EXAMPLES / json.loads((EXAMPLES / "index.json").read_text())["examples"][0]["file"]
    status = subprocess.run([BUILD / "dimscope", *(arguments or [os.path.relpath(example)])]).returncode
    return 0 if status == 1 and not arguments else status  # The example's fault is what it is there to show.


def ctest(folder: Path) -> None:
    run(tool("ctest"), "--test-dir", folder, "--output-on-failure", "--no-tests=error", f"-j{os.cpu_count()}")


def pytest(folder: Path, arguments: list[str]) -> int:
    python = testbed.executorch(max(testbed.RELEASES)) / "python"
    command = [str(python), "-m", "pytest", "--numprocesses=auto", "--dist=loadfile", *arguments]
    environment = {**os.environ, "DIMSCOPE_BUILD": str(folder)}
    return subprocess.run(command, cwd=ROOT, env=environment).returncode


def test(arguments: list[str]) -> int:
    """Install what the tests need and run them all. Arguments go to pytest."""
    toolchain.build(BUILD, ["all"])
    testbed.ensure_display_tools()
    for release in testbed.RELEASES:
        testbed.executorch(release)
    ctest(BUILD)
    return pytest(BUILD, arguments)


def sanitized_build(kind: str, targets: list[str]) -> Path:
    folder = ROOT / f"build-{kind}"
    toolchain.build(folder, targets, f"-DDIMSCOPE_SANITIZE={SANITIZERS[kind]}")
    return folder


def sanitize(arguments: list[str]) -> int:
    """Run the C++ tests and the recorded cases under sanitizers: address (the default, with UBSan) or thread."""
    folder = sanitized_build(arguments[0] if arguments else "address", ["all"])
    ctest(folder)
    return pytest(folder, ["-m", "recorded"])


def fuzz(arguments: list[str]) -> int:
    """Fuzz for SECONDS (600) each of the given TARGETs, or all, one to a core."""
    seconds = int(arguments[0]) if arguments else 600
    folder = sanitized_build("address", ["fuzz"])
    targets = arguments[1:] or list(fuzzing.SEEDS)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        survived = list(pool.map(lambda target: fuzzing.fuzz(folder, target, seconds), targets))
    failed = [target for target, has_survived in zip(targets, survived) if not has_survived]
    say(f"finds in: {', '.join(failed)}" if failed else "no finds")
    return 1 if failed else 0


def package(arguments: list[str]) -> int:
    """Build a self-contained wheel into dist/."""
    toolchain.ensure()
    run(tool("uv"), "build", "--wheel", "--python", sys.executable, *arguments)
    return 0


def tracked(*patterns: str) -> list[str]:
    listing = ["git", "ls-files", "--cached", "--others", "--exclude-standard", *patterns]
    return subprocess.run(listing, cwd=ROOT, check=True, capture_output=True, text=True).stdout.splitlines()


def is_tidy(source: str) -> bool:
    done = subprocess.run(
        [tool("clang-tidy"), "-p", BUILD, "--quiet", source], cwd=ROOT, capture_output=True, text=True
    )
    if done.returncode != 0:
        print(done.stdout, done.stderr, flush=True)
    return done.returncode == 0


def lint(arguments: list[str]) -> int:
    """Run ruff, mypy, clang-format and clang-tidy, the last on the given sources or on all."""
    linters = testbed.linters()
    run(linters / "ruff", "check", ".", "dev")
    run(linters / "ruff", "format", "--check", "--force-exclude", ".", "dev")
    run(linters / "mypy")
    run(tool("clang-format"), "--dry-run", "--Werror", *tracked("*.cpp", "*.hpp"))
    toolchain.build(BUILD, ["all"])  # clang-tidy reads the generated and precompiled headers.
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return 0 if all(list(pool.map(is_tidy, arguments or tracked("*.cpp")))) else 1


def format_sources(arguments: list[str]) -> int:
    """Format all C++ and Python in place."""
    run(testbed.linters() / "ruff", "format", "--force-exclude", ".", "dev")
    run(tool("clang-format"), "-i", *(arguments or tracked("*.cpp", "*.hpp")))
    return 0


COMMANDS = {
    "build": build,
    "run": run_product,
    "test": test,
    "sanitize": sanitize,
    "fuzz": fuzz,
    "lint": lint,
    "format": format_sources,
    "package": package,
}


def main(description: str) -> int:
    epilog = "commands:\n" + "\n".join(f"  {name:9} {command.__doc__}" for name, command in COMMANDS.items())
    parser = argparse.ArgumentParser("./dev", None, description, epilog, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("command", choices=COMMANDS)
    parser.add_argument("arguments", nargs=argparse.REMAINDER)
    options = parser.parse_args()
    try:
        return COMMANDS[options.command](options.arguments)
    except subprocess.CalledProcessError as failure:
        say(f"{os.path.basename(failure.cmd[0])} failed with status {failure.returncode}")
        return 1
    except KeyboardInterrupt:
        return 130
