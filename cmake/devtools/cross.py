"""Compiles the code that differs between systems for those that we cannot run."""

from __future__ import annotations

import os
import tempfile
from pathlib import Path

from .shell import DEV, ROOT, run
from .toolchain import TOOLCHAIN

TARGETS = ["aarch64-macos", "x86_64-macos", "aarch64-linux-gnu.2.28"]
SOURCES = ["model/base/platform_posix.cpp", "model/base/systems/*.cpp", "runtime/tensor/convert.cpp"]


def compile_for_other_systems(python: Path, build: Path) -> None:
    """`python` has ziglang."""
    sources = [path for pattern in SOURCES for path in ROOT.glob(pattern)]
    sources.append(build / "generated/embedded_report_css.cpp")
    environment = {**os.environ, "ZIG_GLOBAL_CACHE_DIR": str(DEV / "zig"), "ZIG_LOCAL_CACHE_DIR": str(DEV / "zig")}
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "fmt").symlink_to(TOOLCHAIN / "include/fmt")  # The toolchain's other headers are this system's.
        flags = ["-std=c++23", "-Wall", "-Wno-nullability-completeness", "-I", str(ROOT), "-isystem", folder]
        for target in TARGETS:
            for source in sources:
                command = ["-m", "ziglang", "c++", "-target", target, *flags, "-c", str(source)]
                run(python, *command, "-o", Path(folder, "object.o"), env=environment)
