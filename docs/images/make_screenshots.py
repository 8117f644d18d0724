"""Take the pictures in this folder from the real window.

./dev build && .dev/executorch-1.6.0/bin/python docs/images/make_screenshots.py
"""

import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parents[1] / "tests/python"))
from desktop import Window, virtual_display  # noqa: E402
from support import FIXTURES, MODELS, ROOT, SCRIPTS, run_python  # noqa: E402

CLONE = ROOT / "assets/examples/conv_clone.trace.json"


def main():
    with virtual_display() as display, tempfile.TemporaryDirectory() as folder:
        with Window(display, folder, CLONE, dark=True) as window:
            window.wait_for("| MemoryFormatOpsPass |")
            window.save_picture(HERE / "overview.png")
            window.press("ctrl+2")
            window.press("ctrl+7")
            window.save_picture(HERE / "before-and-after.png")
            window.press("ctrl+l")
            window.press("ctrl+6")
            window.save_picture(HERE / "layouts.png")
            window.answer("ctrl+p", "SpecPropPass")
            window.press("ctrl+3", "| SpecPropPass |")
            window.save_picture(HERE / "nodes.png")

        with Window(display, folder, CLONE, dark=False) as window:
            window.wait_for("| MemoryFormatOpsPass |")
            window.press("ctrl+4")
            window.press("F5", "Refused")
            window.save_picture(HERE / "run.png")

        with Window(display, folder, MODELS / "vit_channels_last.et1.6.0/model.pte", bottom_share=0.57) as window:
            window.wait_for("| program |")
            window.press("F5", "Finished")
            window.press("ctrl+8")
            window.rest()
            window.answer("ctrl+p", "heat map")
            window.save_picture(HERE / "tensor.png")

        with Window(display, folder, MODELS / "two_conds_share_memory.et1.6.0/model.pte", dark=False) as window:
            window.wait_for("| program |")
            window.press("ctrl+5")
            window.save_picture(HERE / "memory.png")

        with Window(
            display, folder, FIXTURES / "traces/outlier_weight.et1.6.0.trace.json", "--view", "accuracy"
        ) as window:
            window.wait_for("outlier_weight")
            window.press("F11")
            window.save_picture(HERE / "accuracy.png")

        run_python("1.6.0", "-m", "dimscope", "--no-verdict", SCRIPTS / "field/partly_delegated.py", cwd=folder)
        with Window(display, folder, "partly_delegated.trace.json", "--view", "overview", dark=False) as window:
            window.wait_for("partly_delegated")
            window.press("F11")
            window.save_picture(HERE / "costs.png")


if __name__ == "__main__":
    main()
