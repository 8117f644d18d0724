"""The package's build backend: scikit-build-core, with the toolchain of environment.yml put in place first."""

from __future__ import annotations

import os
import platform
import sys
from typing import Any

from scikit_build_core import build as scikit_build

from . import toolchain
from .shell import say

build_sdist = scikit_build.build_sdist
CAPTURE_ONLY = {"wheel.cmake": "false", "wheel.platlib": "false"}


def is_capture_only() -> bool:
    """The build has never been run on a Mac, so there it has to be asked for."""
    if choice := os.environ.get("DIMSCOPE_CAPTURE_ONLY"):
        return choice != "0"
    return sys.platform != "linux" or toolchain.conda_platform() is None


def get_requires_for_build_wheel(config_settings: dict[str, Any] | None = None) -> list[str]:
    return [] if is_capture_only() else ["py-rattler"]


def full_settings() -> dict[str, Any]:
    toolchain.ensure()
    os.environ.update(toolchain.environment())
    settings: dict[str, Any] = {"cmake.args": toolchain.cmake_options()}
    if sys.platform == "linux":
        settings["wheel.tags"] = f"py3-none-manylinux_{toolchain.GLIBC.replace('.', '_')}_{platform.machine()}"
    return settings


def build_wheel(
    wheel_directory: str, config_settings: dict[str, Any] | None = None, metadata_directory: str | None = None
) -> str:
    if is_capture_only():
        why = (
            "as asked"
            if os.environ.get("DIMSCOPE_CAPTURE_ONLY")
            else "as there is no tried toolchain for this platform"
        )
        say(f"building capture alone, {why}; open its traces where the full package is installed")
    settings = CAPTURE_ONLY if is_capture_only() else full_settings()
    return str(scikit_build.build_wheel(wheel_directory, {**settings, **(config_settings or {})}, metadata_directory))
