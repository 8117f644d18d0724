"""The commands of ./dev."""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from . import cross, fuzzing, testbed, toolchain
from .shell import DEV, ROOT, run, say
from .toolchain import tool

BUILD = ROOT / "build"
EXAMPLES = ROOT / "assets/examples"
SANITIZERS = {"address": "address,undefined,fuzzer-no-link", "thread": "thread"}
PRODUCT = ["dimscope", "dimscope-window"]
REPORT_SCRIPTS = ROOT / "assets/report"
FULL_TEST_NOTICE = f"""\
this installs the toolchain and ExecuTorch {" and ".join(testbed.RELEASES)} into .dev (about 16 GB), and with apt, as root,
Xvfb, Mesa and Chromium if they are missing. On two cores that and the build take 12 minutes, and the tests 20.
`./dev test --quick` needs only the toolchain, and takes under two minutes once built."""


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


def pytest(folder: Path, arguments: list[str], python: Path | None = None) -> int:
    python = python or testbed.executorch(max(testbed.RELEASES)) / "python"
    command = [str(python), "-m", "pytest", "--numprocesses=auto", "--dist=loadfile", *arguments]
    environment = {**os.environ, "DIMSCOPE_BUILD": str(folder)}
    return subprocess.run(command, cwd=ROOT, env=environment).returncode


def only_quick_files() -> list[str]:
    """Merely collecting the others would import what the quick tier lacks."""
    files = sorted(ROOT.glob("tests/python/test_*.py"))
    return [f"--ignore={path}" for path in files if "pytest.mark.quick" not in path.read_text()]


def test(arguments: list[str]) -> int:
    """Install what the tests need and run them all, or with --quick those that need no ExecuTorch. The rest goes to pytest."""
    if "--quick" in arguments:
        toolchain.build(BUILD, ["all"])
        ctest(BUILD)
        rest = [argument for argument in arguments if argument != "--quick"]
        return pytest(BUILD, ["-m", "quick", *only_quick_files(), *rest], testbed.quick() / "python")
    say(FULL_TEST_NOTICE)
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
    """Build two wheels into dist/: one with capture alone, and a self-contained one with everything."""
    toolchain.ensure()
    for is_capture_only in ("1", "0"):
        environment = {**os.environ, "DIMSCOPE_CAPTURE_ONLY": is_capture_only}
        run(tool("uv"), "build", "--wheel", "--python", sys.executable, *arguments, env=environment)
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


def deno(*command: str) -> None:
    options = ["--quiet", "--config", str(REPORT_SCRIPTS / "deno.json")]
    environment = {**os.environ, "DENO_DIR": str(DEV / "deno"), "DENO_NO_UPDATE_CHECK": "1"}
    run(testbed.linters() / "deno", *command, *options, *tracked("*.js", "*.ts"), env=environment)


def lint(arguments: list[str]) -> int:
    """Run the linters, the type checkers and the cross compiler; clang-tidy on the given sources or on all."""
    linters = testbed.linters()
    run(linters / "ruff", "check", ".", "dev")
    run(linters / "ruff", "format", "--check", "--force-exclude", ".", "dev")
    run(linters / "mypy")
    for check in (["fmt", "--check"], ["lint"], ["check"]):
        deno(*check)
    run(tool("clang-format"), "--dry-run", "--Werror", *tracked("*.cpp", "*.hpp"))
    toolchain.build(BUILD, ["all"])  # clang-tidy reads the generated and precompiled headers.
    cross.compile_for_other_systems(linters / "python", BUILD)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return 0 if all(list(pool.map(is_tidy, arguments or tracked("*.cpp")))) else 1


def format_sources(arguments: list[str]) -> int:
    """Format all C++, Python and JavaScript in place."""
    deno("fmt")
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
