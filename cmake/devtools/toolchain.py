"""The compiler and the libraries of environment.yml."""

from __future__ import annotations

import importlib.util
import os
import platform
import re
import shutil
import sys
import venv
from pathlib import Path

from .shell import DEV, ROOT, install_once, run

TOOLCHAIN = DEV / "toolchain"
PLATFORMS = {
    ("linux", "x86_64"): "linux-64",
    ("linux", "aarch64"): "linux-aarch64",
    ("darwin", "x86_64"): "osx-64",
    ("darwin", "arm64"): "osx-arm64",
}
#: The oldest that the wheel runs on. environment.yml has its sysroot.
GLIBC = "2.28"
INSTALL_WITH_RATTLER = """
import asyncio, sys, rattler

async def main(prefix, *specs):
    records = await rattler.solve(["conda-forge"], specs, virtual_packages=rattler.VirtualPackage.detect(rattler.VirtualPackageOverrides.from_env()))
    await rattler.install(records, prefix, show_progress=False)

asyncio.run(main(*sys.argv[1:]))
"""


def conda_platform() -> str | None:
    """None where conda-forge lacks what we need."""
    if sys.platform == "linux" and platform.libc_ver()[0] != "glibc":
        return None
    return PLATFORMS.get((sys.platform, platform.machine()))


def packages() -> list[str]:
    ours = conda_platform() or sys.exit(f"dev: there is no toolchain for {sys.platform} on {platform.machine()}")
    dependencies = (ROOT / "environment.yml").read_text().partition("dependencies:")[2]
    lines = re.findall(r"^\s*- (\S+)(?: +# \[(\w+)\])?", dependencies, re.MULTILINE)
    return [package.format(platform=ours) for package, selector in lines if ours.startswith(selector)]


def python_with_rattler() -> Path:
    """Where there is no conda, PyPI has a library that does its job."""
    if importlib.util.find_spec("rattler"):
        return Path(sys.executable)
    python = DEV / "bootstrap/bin/python"
    has_pip = importlib.util.find_spec("pip") is not None
    # Debian's Python may have pip but be unable to put one into a new environment.
    venv.create(python.parents[1], with_pip=not has_pip, symlinks=True)
    pip = (sys.executable, "-m", "pip", "--python", python) if has_pip else (python, "-m", "pip")
    run(*pip, "install", "--quiet", "py-rattler")
    return python


def install() -> None:
    shutil.rmtree(TOOLCHAIN, ignore_errors=True)
    environment = {**os.environ, "CONDA_OVERRIDE_GLIBC": GLIBC} if sys.platform == "linux" else None
    installer = shutil.which("micromamba") or shutil.which("mamba") or shutil.which("conda")
    if installer:
        channel = ("--override-channels", "--channel", "conda-forge")
        run(installer, "create", "--yes", "--quiet", "--prefix", TOOLCHAIN, *channel, *packages(), env=environment)
    else:
        run(python_with_rattler(), "-c", INSTALL_WITH_RATTLER, TOOLCHAIN, *packages(), env=environment)


def ensure() -> None:
    install_once(TOOLCHAIN, " ".join(packages()), install)


def tool(name: str) -> Path:
    return TOOLCHAIN / "bin" / name


def environment() -> dict[str, str]:
    return {
        **os.environ,
        "PATH": os.pathsep.join([str(TOOLCHAIN / "bin"), os.environ["PATH"]]),
        "CCACHE_BASEDIR": str(ROOT),
        "CCACHE_DEPEND": "1",
        "CCACHE_DIR": os.environ.get("CCACHE_DIR", str(DEV / "ccache")),
        "CCACHE_SLOPPINESS": "pch_defines,time_macros,include_file_mtime,include_file_ctime",
    }


def cmake_options() -> list[str]:
    return [
        f"-DCMAKE_PREFIX_PATH={TOOLCHAIN}",
        f"-DCMAKE_CXX_COMPILER={tool('clang++')}",
        f"-DCMAKE_MAKE_PROGRAM={tool('ninja')}",
        f"-DCMAKE_LINKER_TYPE={'MOLD' if sys.platform == 'linux' else 'DEFAULT'}",
        f"-DCMAKE_CXX_COMPILER_LAUNCHER={tool('ccache')}",
        "-DCMAKE_CXX_FLAGS=-Xclang -fno-pch-timestamp",  # Or ccache could not reuse the precompiled header.
    ]


def build(folder: Path, targets: list[str], *options: str) -> None:
    ensure()
    if not (folder / "build.ninja").exists():
        configure = ("--fresh", "-G", "Ninja", "-B", str(folder), "--log-level=WARNING", *cmake_options(), *options)
        run(tool("cmake"), *configure, env=environment())
    run(tool("ninja"), "-C", folder, *targets, env=environment())
