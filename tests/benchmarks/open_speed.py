"""Time from launch to a drawn graph, and peak memory, for dimscope's window and for Netron.

    xvfb-run .dev/executorch-1.6.0/bin/python tests/benchmarks/open_speed.py [--programs DIR] [--sizes N ...]

Netron comes from PyPI, is served on the loopback address and is shown in headless Chromium, which can reach nothing
else. dimscope's time also includes saving a screenshot and quitting. Memory is the peak proportional set size of all
the processes that each one starts. Programs that DIR lacks are made first.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from measuring import ROOT, long_program

sys.path.insert(0, str(ROOT / "tests/python"))
from chromium import Chromium  # noqa: E402
from support import Dimscope  # noqa: E402

REPEATS = 5
SERVE = "import netron, sys; print(netron.serve(sys.argv[1], address=('127.0.0.1', 0))[1], flush=True); netron.wait()"
IS_DRAWN = "document.body.classList.contains('default') && document.querySelector('.graph-node') != null"
NEXT_FRAME = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"
EXPORT_LINEAR = """
import sys, torch
from executorch.exir import to_edge
width = int(sys.argv[1])
exported = torch.export.export(torch.nn.Linear(width, width), (torch.zeros(1, width),))
with open(sys.argv[2], "wb") as file:
    to_edge(exported).to_executorch().write_to_file(file)
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def descendants(process: int) -> Iterator[int]:
    with suppress(OSError):
        for children in Path(f"/proc/{process}/task").glob("*/children"):
            for child in map(int, children.read_text().split()):
                yield child
                yield from descendants(child)


def megabytes_of(process: int) -> float:
    with suppress(OSError, IndexError):
        return int(Path(f"/proc/{process}/smaps_rollup").read_text().split("\nPss:")[1].split()[0]) / 1024
    return 0


def measure(work: Callable[[], float], interval: float) -> Cost:
    """`work` returns the seconds that count, while another thread samples the memory of our child processes."""
    samples, finished = [0.0], threading.Event()

    def sample() -> None:
        while not finished.wait(interval):
            samples.append(sum(map(megabytes_of, descendants(os.getpid()))))

    sampler = threading.Thread(target=sample)
    sampler.start()
    try:
        return Cost(work(), max(samples))
    finally:
        finished.set()
        sampler.join()


def open_in_dimscope(program: Path) -> float:
    with tempfile.TemporaryDirectory() as folder:
        command = [Dimscope.path, program, "--screenshot", Path(folder) / "window.png"]
        start = time.perf_counter()
        subprocess.run(command, check=True, env=os.environ | {"XDG_CONFIG_HOME": folder})
        return time.perf_counter() - start


def dimscope_cost(program: Path) -> Cost:
    megabytes = measure(lambda: open_in_dimscope(program), 0.005).megabytes
    return Cost(statistics.median(open_in_dimscope(program) for _ in range(REPEATS)), megabytes)


def open_in_netron(program: Path, package: Path) -> float:
    start = time.perf_counter()
    command = [sys.executable, "-c", SERVE, program]
    environment = os.environ | {"PYTHONPATH": str(package)}
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=environment) as server:
        try:
            with Chromium(patience=1800) as browser:
                assert server.stdout is not None
                url = f"http://127.0.0.1:{int(server.stdout.readline())}/"
                browser.call("Network.setBlockedURLs", urls=["https://*"])
                # As for a returning user: no dialog about cookies holds the page up.
                browser.call("Network.setCookie", name="consent", value="1", url=url)
                browser.open(url)
                browser.wait_for(IS_DRAWN)
                browser.evaluate(NEXT_FRAME)
                return time.perf_counter() - start
        finally:
            server.kill()


def netron_package(folder: Path) -> Path:
    if not (folder / "netron").exists():
        uv = shutil.which("uv") or ROOT / ".dev/toolchain/bin/uv"
        subprocess.run(
            [uv, "pip", "install", "--quiet", "--python", sys.executable, "--target", folder, "netron"], check=True
        )
    return folder


def compare_with_netron(folder: Path, sizes: list[int]) -> None:
    package = netron_package(folder / "netron-package")
    print("| Instructions | dimscope | Netron | Times as fast | dimscope's memory | Netron's | Share |")
    print("|--:|--:|--:|--:|--:|--:|--:|")
    for size in sizes:
        program = long_program(folder, size)
        ours = dimscope_cost(program)
        theirs = measure(lambda program=program: open_in_netron(program, package), 0.5)
        print(
            f"| {size:,} | {ours.seconds:.2f} s | {theirs.seconds:.1f} s | {theirs.seconds / ours.seconds:.0f}"
            f" | {ours.megabytes:.0f} MB | {theirs.megabytes:.0f} MB | {ours.megabytes / theirs.megabytes:.0%} |"
        )


def compare_weights(folder: Path) -> None:
    print("\n| The same graph in a file of | dimscope | Memory |\n|--:|--:|--:|")
    for width in (16, 11_200):
        program = folder / f"linear{width}.pte"
        if not program.exists():
            subprocess.run([sys.executable, "-c", EXPORT_LINEAR, str(width), program], check=True, stdout=sys.stderr)
        cost = dimscope_cost(program)
        print(f"| {program.stat().st_size / 1e6:.3g} MB | {cost.seconds:.2f} s | {cost.megabytes:.0f} MB |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--programs", type=Path, default=ROOT / ".dev/benchmarks", metavar="DIR")
    parser.add_argument("--sizes", type=int, nargs="*", default=[5_000, 50_000], metavar="N")
    parser.add_argument("--no-weights", action="store_true", help="skip the 500 MB program")
    args = parser.parse_args()
    args.programs.mkdir(parents=True, exist_ok=True)
    compare_with_netron(args.programs, args.sizes)
    if not args.no_weights:
        compare_weights(args.programs)


if __name__ == "__main__":
    main()
