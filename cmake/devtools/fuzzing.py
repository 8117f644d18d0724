"""Seeds for the targets of tests/fuzz/targets.cpp, and running libFuzzer on one."""

from __future__ import annotations

import os
import subprocess
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from io import BytesIO
from itertools import chain
from pathlib import Path

from .shell import ROOT, say

FIXTURES = ROOT / "tests/fixtures"
LARGEST_SEED = 100_000


def files(pattern: str) -> Iterator[bytes]:
    return (path.read_bytes() for path in sorted(FIXTURES.glob(pattern)))


def entries(archives: Iterator[bytes], ending: str) -> Iterator[bytes]:
    for contents in archives:
        with zipfile.ZipFile(BytesIO(contents)) as archive:
            yield from (archive.read(name) for name in archive.namelist() if name.endswith(ending))


def operator_programs() -> Iterator[bytes]:
    with tarfile.open(FIXTURES / "ops.tar.gz") as archive:
        for member in archive:
            if member.name.endswith(".pte") and (file := archive.extractfile(member)):
                yield file.read()


SEEDS: dict[str, Callable[[], Iterator[bytes]]] = {
    "pte": lambda: files("**/*.pte"),
    "bpte": lambda: files("**/*.bpte"),
    "ptd": lambda: files("**/*.ptd"),
    "program-json": lambda: chain(files("models/*/model.json"), files("non_finite/*.json")),
    "trace": lambda: files("**/*.trace.json"),
    "graph-json": lambda: entries(files("**/*.pt2"), "models/model.json"),
    "pt2": lambda: files("**/*.pt2"),
    "etrecord": lambda: files("**/*.etrecord"),
    "pickle": lambda: entries(entries(files("**/*.pt2"), "sample_inputs/model.pt"), "data.pkl"),
    "etdump": lambda: files("**/*.etdp"),
    "numpy": lambda: files("models/*/io.npz"),
    "run": lambda: chain(files("**/*.pte"), operator_programs()),
    "tosa": lambda: files("blobs/*.tosa"),
    "vulkan": lambda: files("blobs/*.vulkan"),
    "repair": lambda: files("models/*/model.pte"),
}


def fuzz(build: Path, target: str, seconds: int) -> bool:
    """Whether the target survived. A find is saved among the fixtures, where a test replays it from then on."""
    corpus, finds = build / "corpus" / target, FIXTURES / "fuzz" / target
    for folder in (corpus, finds):
        folder.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seed for seed in SEEDS[target]() if len(seed) <= LARGEST_SEED):
        (corpus / f"seed-{number}").write_bytes(seed)
    limits = [f"-max_total_time={seconds}", "-timeout=60", "-rss_limit_mb=8000", "-print_final_stats=1"]
    command = [str(build / "fuzz"), *limits, f"-artifact_prefix={finds}/", str(corpus)]
    log = build / f"fuzz-{target}.log"
    say(f"fuzzing {target}; its log is {log}")
    # A tenth of a run's usual limits leaves more of the time to other inputs, and keeps every limit below the timeout.
    environment = {**os.environ, "FUZZ_TARGET": target, "DIMSCOPE_LIMIT_FACTOR": "0.1"}
    with log.open("w") as file:
        return subprocess.run(command, env=environment, stderr=file).returncode == 0
