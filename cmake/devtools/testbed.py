"""What the tests and linters need: real ExecuTorch releases, and a virtual display."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from . import toolchain
from .shell import DEV, install_once, run

RELEASES = {
    "1.1.0": ["executorch==1.1.0", "torch==2.10.*"],
    "1.6.0": ["executorch==1.6.0", "torch==2.15.*", "transformers", "pytest", "pytest-xdist", "markdown-it-py"],
}
# What the backends need. Their own dependencies would move numpy and add telemetry, so those are left out.
BACKEND_PACKAGES = {
    "1.1.0": ["tosa-tools==2026.2.0", "ml_dtypes==0.5.1"],
    "1.6.0": [
        *("tosa-tools==2026.5.0", "ml_dtypes==0.5.1", "ethos-u-vela==5.2.0", "openvino==2026.5.1", "nncf==3.4.0"),
        *("natsort", "ninja", "psutil", "pydot", "pyparsing"),
    ],
}
LINTERS = ["ruff==0.17.8", "mypy==2.5.0", "numpy", "deno==2.9.9", "ziglang==0.17.1"]
QUICK = ["pytest", "pytest-xdist", "numpy"]
DEBIAN_PACKAGES = ["xvfb", "xauth", "xdotool", "x11-apps", "imagemagick", "libgl1-mesa-dri", "libglx-mesa0", "chromium"]
PROGRAMS = ["Xvfb", "xdotool", "chromium"]


def virtual_environment(name: str, requirements: list[str], alone: Sequence[str] = ()) -> Path:
    """The bin folder of an environment in .dev that has these packages: those in `alone` without their dependencies."""
    folder = DEV / name

    def install() -> None:
        uv = toolchain.tool("uv")
        run(uv, "venv", "--quiet", "--clear", "--python", toolchain.tool("python"), folder)
        run(uv, "pip", "install", "--quiet", "--compile-bytecode", "--python", folder, *requirements)
        if alone:
            run(uv, "pip", "install", "--quiet", "--compile-bytecode", "--no-deps", "--python", folder, *alone)

    toolchain.ensure()
    install_once(folder, " ".join([*requirements, *alone]), install)
    return folder / "bin"


def executorch(release: str) -> Path:
    return virtual_environment(f"executorch-{release}", RELEASES[release], BACKEND_PACKAGES[release])


def quick() -> Path:
    return virtual_environment("quick", QUICK)


def linters() -> Path:
    return virtual_environment("linters", LINTERS)


def is_installed(package: str) -> bool:
    status = subprocess.run(["dpkg-query", "--show", "--showformat=${Status}", package], capture_output=True, text=True)
    return status.stdout.endswith(" installed")


def ensure_display_tools() -> None:
    """These come from the system, since an X server and Mesa's drivers do not run from a private folder."""
    if not shutil.which("apt-get"):
        if missing := [program for program in PROGRAMS if not shutil.which(program)]:
            sys.exit(f"dev: the tests need {', '.join(missing)} and Mesa; install them with your package manager")
    elif missing := [package for package in DEBIAN_PACKAGES if not is_installed(package)]:
        apt = [*([] if os.geteuid() == 0 else ["sudo"]), "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]
        run(*apt, "update")
        run(*apt, "install", "--no-install-recommends", *missing)
