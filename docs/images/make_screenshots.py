"""Take the pictures in this folder from the real window.

./dev build && .dev/executorch-1.6.0/bin/python docs/images/make_screenshots.py
"""

import struct
import sys
import tempfile
import zlib
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parents[1] / "tests/python"))
from desktop import Window, virtual_display  # noqa: E402
from support import MODELS, ROOT  # noqa: E402

CLONE = ROOT / "assets/examples/conv_clone.trace.json"
HEAT_MAP_BUTTON = (95, 357)


def save(window, name):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    pixels = window.picture()
    header = struct.pack(">2I5B", pixels.shape[1], pixels.shape[0], 8, 2, 0, 0, 0)
    rows = zlib.compress(b"".join(b"\0" + row.tobytes() for row in pixels), 9)
    png = b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", rows) + chunk(b"IEND", b"")
    (HERE / f"{name}.png").write_bytes(png)


def main():
    with virtual_display() as display, tempfile.TemporaryDirectory() as folder:
        with Window(display, folder, CLONE, dark=True) as window:
            window.wait_for("| MemoryFormatOpsPass |")
            save(window, "overview")
            window.press("ctrl+2")
            window.press("ctrl+7")
            save(window, "before-and-after")
            window.answer("ctrl+p", "SpecPropPass")
            window.press("ctrl+3", "| SpecPropPass |")
            save(window, "nodes")

        with Window(display, folder, CLONE, dark=False) as window:
            window.wait_for("| MemoryFormatOpsPass |")
            window.press("ctrl+4")
            window.press("F5", "Refused")
            save(window, "run")

        with Window(display, folder, MODELS / "vit_channels_last.et1.6.0/model.pte", bottom_share=0.57) as window:
            window.wait_for("| program |")
            window.press("F5", "Finished")
            window.press("ctrl+8")
            window.rest()
            window.click(*HEAT_MAP_BUTTON)
            save(window, "tensor")

        with Window(display, folder, MODELS / "two_conds_share_memory.et1.6.0/model.pte", dark=False) as window:
            window.wait_for("| program |")
            window.press("ctrl+5")
            save(window, "memory")


if __name__ == "__main__":
    main()
