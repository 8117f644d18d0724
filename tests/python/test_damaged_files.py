"""Valid files, truncated and corrupted by seed, end in a verdict or a clear error: never a signal or a hang.

Set DIMSCOPE_DAMAGED to try more than the few hundred that every run does.
"""

import os
import random
import re
import shlex
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import BUILD, FIXTURES

COUNT = int(os.environ.get("DIMSCOPE_DAMAGED", "600"))
SECONDS = 10
# AddressSanitizer reserves terabytes of address space, so it gets no cap.
MEMORY_CAP = (
    []
    if "DIMSCOPE_SANITIZE:STRING=address" in (BUILD / "CMakeCache.txt").read_text()
    else ["prlimit", f"--as={2 << 30}"]
)
EDGE_NUMBERS = [0, 1, 2, 3, 5, -1, 255, 65536, 2**31 - 1, -(2**31)]

ON_ANY_FILE = [
    "run {file}",
    "run {file} --keep-going",
    "check {file} -o {out}.html",
    "info {file}",
    "diff {original} {file}",
]
ON_PROGRAMS = [*ON_ANY_FILE, "fix {file} --emit {out}.pte", "reduce {file} --emit {out}.pte"]
ON_GRAPHS = [*ON_ANY_FILE, "diff {file}", "replay {file} --trace {out}.json --emit {out}.pte"]

# Which files, their share of the attempts, and the commands that read one.
FORMATS = {
    "pte": ("models/*/model.pte", 0.35, ON_PROGRAMS),
    "delegated": ("compute/*/model.pte", 0.08, ON_PROGRAMS),
    "program-json": ("models/*/model.json", 0.1, ON_PROGRAMS),
    "bpte": ("bundled/*.bpte", 0.02, ON_PROGRAMS),
    "trace": ("traces/*.json", 0.18, ON_GRAPHS),
    "side-file": ("traces/*.data", 0.03, ["run {out}.trace.json"]),
    "pt2": ("models/*/model.pt2", 0.13, ON_GRAPHS),
    "etrecord": ("replay/*.etrecord", 0.02, ON_GRAPHS),
    "etdump": ("etdump/*.etdp", 0.03, ON_ANY_FILE),
    "ptd": ("models/*/*.ptd", 0.03, ["run {original.parent}/model.pte --data {file}"]),
    "npz": ("models/conv*/io.npz", 0.03, ["run {original.parent}/model.pte --inputs {file}"]),
}


def change_numbers_in_text(data, rng):
    """Keeps the text valid, so that the damage gets past the parser. In a zip, it keeps the length too."""
    numbers = list(re.finditer(rb"(?<=[\[:, ])\d+(?=[,\]}\s])", data))
    for number in sorted(rng.sample(numbers, min(len(numbers), 3)), key=lambda match: -match.start()):
        same_length = str(rng.randrange(10 ** len(number[0]))).rjust(len(number[0]))
        data[number.start() : number.end()] = (
            same_length if data[:2] == b"PK" else str(rng.choice(EDGE_NUMBERS))
        ).encode()


def damaged(original, rng):
    data, way = bytearray(original), rng.random()
    if way < 0.1:
        return data[: rng.randrange(len(data))]
    if way < 0.8 and data[:1] in (b"{", b"P"):
        change_numbers_in_text(data, rng)
        return data
    for _ in range(rng.choice([1, 1, 2, 8])):
        at = rng.randrange(min(len(data), rng.choice([4096, 65536, len(data)])) - 4)
        if rng.random() < 0.5:
            data[at] = rng.randrange(256)
        else:
            data[at - at % 4 : at - at % 4 + 4] = rng.choice(EDGE_NUMBERS).to_bytes(4, "little", signed=True)
    return data


def write_damaged(original, out, rng):
    """A trace and its side file stay together, so that the damaged one is really run."""
    file = out.with_suffix(f".trace{original.suffix}")
    if ".trace." in original.name:
        for suffix in (".json", ".data"):
            shutil.copy(original.with_suffix(suffix), file.with_suffix(suffix))
    file.write_bytes(damaged(original.read_bytes(), rng))
    return file


@pytest.mark.recorded
@pytest.mark.parametrize("kind", FORMATS)
def test_no_damage_crashes_or_hangs(dimscope, tmp_path, kind):
    pattern, share, commands = FORMATS[kind]
    originals = sorted(FIXTURES.glob(pattern))

    def attempt(seed):
        rng, out = random.Random(f"{kind}{seed}"), tmp_path / str(seed) / "out"
        out.parent.mkdir()
        original = rng.choice(originals)
        names = {"original": original, "out": out, "file": write_damaged(original, out, rng)}
        arguments = [word.format(**names) for word in rng.choice(commands).split()]
        command = [*MEMORY_CAP, dimscope.path, *arguments]
        try:
            done = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=SECONDS)
        except subprocess.TimeoutExpired:
            return f"{shlex.join(arguments)}: no end"
        is_clear = done.stderr.startswith("dimscope: /") if done.returncode == 2 else done.stderr == ""
        if done.returncode not in (0, 1, 2, 3) or not is_clear:
            return f"{shlex.join(arguments)}: status {done.returncode}: {done.stderr[:300]}"
        shutil.rmtree(out.parent)

    with ThreadPoolExecutor(2) as pool:
        assert [problem for problem in pool.map(attempt, range(round(COUNT * share))) if problem] == []
