"""The package's build backend: scikit-build-core, with the toolchain of environment.yml put in place first."""

from __future__ import annotations

import os
from typing import Any

from scikit_build_core import build as scikit_build

from . import toolchain

build_sdist = scikit_build.build_sdist


def build_wheel(
    wheel_directory: str, config_settings: dict[str, Any] | None = None, metadata_directory: str | None = None
) -> str:
    toolchain.ensure()
    os.environ.update(toolchain.environment())
    settings = {"cmake.args": toolchain.cmake_options(), **(config_settings or {})}
    return str(scikit_build.build_wheel(wheel_directory, settings, metadata_directory))
