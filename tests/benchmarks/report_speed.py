"""The size of a trace's HTML report, the time to write it, and how soon it answers a click in Chromium.

    .dev/executorch-1.6.0/bin/python tests/benchmarks/report_speed.py TRACE

TRACE is that of SmolLM2-135M, which `capture_cost.py --keep DIR` leaves behind.
"""

import sys
import tempfile
from pathlib import Path

from measuring import ROOT, command_cost, print_header, print_row, seconds

sys.path.insert(0, str(ROOT / "tests/python"))
from chromium import Chromium  # noqa: E402
from support import Dimscope  # noqa: E402

NEXT_FRAME = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"


def step_back(browser):
    step = browser.evaluate("document.getElementById('step').selectedIndex")
    browser.click("document.getElementById('previous')")
    browser.wait_for(f"document.getElementById('step').selectedIndex == {step - 1}")
    browser.evaluate(NEXT_FRAME)


def main(trace, report):
    written, _ = command_cost([Dimscope.path, "check", trace, "-o", report])
    with Chromium() as browser:
        opened = seconds(lambda: browser.open(report.as_uri()))
        clicks = [seconds(lambda: step_back(browser)) for _ in range(8)]
    print_header("What", "Measured", "Target")
    print_row("Its size", f"{report.stat().st_size / 1e6:.1f} MB", "10 MB")
    print_row("`check -o report.html`", f"{written:.2f} s", "3 s")
    print_row("From opening it to the answer to a click", f"{opened + clicks[0]:.2f} s", "2 s")
    print_row("The slowest of the next seven steps", f"{max(clicks[1:]):.2f} s", "")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(sys.argv[1], Path(folder, "report.html"))
