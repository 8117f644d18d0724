"""Valid files, truncated and corrupted by seed, end in a verdict or a clear error: never a signal or a hang.

Set DIMSCOPE_DAMAGED to try more than the few hundred that every run does.
"""

import os
import random
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import BUILD, FIXTURES, MODELS

COUNT = int(os.environ.get("DIMSCOPE_DAMAGED", "600"))
SECONDS = 10
# AddressSanitizer reserves terabytes of address space, so it gets no cap.
MEMORY_CAP = (
    []
    if "DIMSCOPE_SANITIZE:STRING=address" in (BUILD / "CMakeCache.txt").read_text()
    else ["prlimit", f"--as={2 << 30}"]
)
EDGE_NUMBERS = [0, 1, 2, 3, 5, -1, 255, 65536, 2**31 - 1, -(2**31)]

# Which files, their share of the attempts, and the arguments that read one.
FORMATS = {
    "pte": (sorted(MODELS.glob("*/model.pte")), 0.5, lambda file, case: ["run", file]),
    "program-json": (sorted(MODELS.glob("*/model.json")), 0.1, lambda file, case: ["run", file]),
    "trace": (sorted(FIXTURES.glob("traces/*.json")), 0.15, lambda file, case: ["run", file]),
    "pt2": (sorted(MODELS.glob("*/model.pt2")), 0.15, lambda file, case: ["run", file]),
    "etdump": (sorted(FIXTURES.glob("etdump/*.etdp")), 0.03, lambda file, case: ["info", file]),
    "ptd": (sorted(MODELS.glob("*/*.ptd")), 0.03, lambda file, case: ["run", case / "model.pte", "--data", file]),
    "npz": (
        sorted(MODELS.glob("conv*/io.npz")),
        0.04,
        lambda file, case: ["run", case / "model.pte", "--inputs", file],
    ),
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


@pytest.mark.recorded
@pytest.mark.parametrize("kind", FORMATS)
def test_no_damage_crashes_or_hangs(dimscope, tmp_path, kind):
    originals, share, arguments = FORMATS[kind]

    def attempt(seed):
        rng = random.Random(f"{kind}{seed}")
        original, file = rng.choice(originals), tmp_path / f"{seed}.damaged"
        file.write_bytes(damaged(original.read_bytes(), rng))
        command = [*MEMORY_CAP, dimscope.path, *arguments(file, original.parent)]
        try:
            done = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=SECONDS)
        except subprocess.TimeoutExpired:
            return f"{file}: no end"
        is_clear = done.stderr.startswith("dimscope: /") if done.returncode == 2 else done.stderr == ""
        if done.returncode not in (0, 1, 2) or not is_clear:
            return f"{file}: status {done.returncode}: {done.stderr[:300]}"
        file.unlink()

    with ThreadPoolExecutor(2) as pool:
        assert [problem for problem in pool.map(attempt, range(round(COUNT * share))) if problem] == []
