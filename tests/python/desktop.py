"""The real window under Xvfb, driven with xdotool. The tests, the tour's pictures and a benchmark share it."""

import contextlib
import json
import os
import struct
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from support import Dimscope

PATIENCE = 60  # Seconds. Only a failure waits that long.
EMPTY_SPOT = (600, 2)  # On the menu bar, where the pointer calls up no tooltip.


@dataclass
class Display:
    name: str
    framebuffer: Path

    def picture(self):
        """The screen as RGB, of shape (height, width, 3). Xvfb keeps it in a file, after an XWD header."""
        dump = self.framebuffer.read_bytes()
        width, height = struct.unpack_from(">2I", dump, 16)
        pixels = np.frombuffer(dump[-width * height * 4 :], np.uint8).reshape(height, width, 4)
        return pixels[..., 2::-1]


@contextlib.contextmanager
def virtual_display(width=1280, height=720):
    """Starts an X server on a free display."""
    reader, writer = os.pipe()
    command = [
        "Xvfb",
        "-displayfd",
        str(writer),
        "-screen",
        "0",
        f"{width}x{height}x24",
        "-nolisten",
        "tcp",
        "-noreset",
        "-nocursor",
    ]
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen([*command, "-fbdir", folder], pass_fds=[writer], stderr=subprocess.DEVNULL) as server,
    ):
        os.close(writer)
        try:
            with os.fdopen(reader) as pipe:
                yield Display(":" + pipe.readline().strip(), Path(folder) / "Xvfb_screen0")
        finally:
            server.terminate()


def environment_for(display, folder, **settings):
    """An environment whose settings, if any, lie in `folder` and not in the user's home."""
    config = Path(folder) / "config"
    if settings:
        (config / "dimscope").mkdir(parents=True, exist_ok=True)
        (config / "dimscope/settings.json").write_text(json.dumps({"version": 1} | settings))
    ours = {
        "DISPLAY": display.name,
        "WAYLAND_DISPLAY": "",
        "XDG_CONFIG_HOME": str(config),
        "LIBGL_ALWAYS_SOFTWARE": "1",
    }
    return os.environ | ours


def wait_until(condition, describe):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, describe()
        time.sleep(0.05)
    return result


class Window:
    """A running dimscope. Its title names the file, the stage, the selection and the state of the run."""

    def __init__(self, display, folder, *args, **settings):
        self.display = display
        self.environment = environment_for(display, folder, **settings)
        self.process = subprocess.Popen([Dimscope.path, *map(str, args)], env=self.environment, cwd=folder)

    def __enter__(self):
        try:
            self.id = wait_until(self._find, lambda: "no window opened")
            self._xdotool("windowfocus", "--sync", self.id)
            self._xdotool("mousemove", "--window", self.id, *EMPTY_SPOT)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def _find(self):
        assert self.process.poll() is None, "dimscope has ended"
        return self._xdotool("search", "--onlyvisible", "--pid", self.process.pid, check=False).partition("\n")[0]

    def _xdotool(self, *args, check=True):
        command = ["xdotool", *map(str, args)]
        done = subprocess.run(command, env=self.environment, capture_output=True, text=True, check=check, timeout=60)
        return done.stdout.strip()

    def title(self):
        return self._xdotool("getwindowname", self.id)

    def wait_for(self, *parts):
        wait_until(lambda: all(part in self.title() for part in parts), lambda: f"{parts} not in {self.title()!r}")

    def press(self, keys, *then):
        """Presses keys such as "ctrl+e", and waits for a title that has all of `then`."""
        self._xdotool("key", keys)
        self.wait_for(*then)

    def click(self, x, y):
        self._xdotool("mousemove", "--window", self.id, x, y)
        self.rest()
        self._xdotool("click", 1)
        self.rest()

    def press_and_see_a_change(self, keys):
        before = self.title()
        self.press(keys)
        wait_until(lambda: self.title() != before, lambda: f"{keys} left the title at {before!r}")

    def answer(self, keys, text):
        """Presses keys that open a text field, types into it once it has the keyboard, and presses Enter."""
        self.press(keys)
        self.rest()
        self._xdotool("type", "--delay", 1, text)
        self.rest()
        self.press("Return")
        self.rest()

    def cpu_seconds(self):
        threads = Path(f"/proc/{self.process.pid}/task").glob("*/schedstat")
        return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e9

    def rest(self):
        """Waits until the window has stopped drawing, which it does once it has dealt with all input."""

        def is_resting():
            before = self.cpu_seconds()
            time.sleep(0.3)
            threads = Path(f"/proc/{self.process.pid}/task").glob("*/stat")
            is_waiting_for_a_core = any(thread.read_text().rpartition(") ")[2][0] == "R" for thread in threads)
            return self.cpu_seconds() - before < 0.001 and not is_waiting_for_a_core

        wait_until(is_resting, lambda: "the window never rests")

    def picture(self):
        self.rest()
        return self.display.picture()

    def save_picture(self, path):
        """Saves the screen with ImageMagick, in the format of the path's extension."""
        self.rest()
        subprocess.run(["convert", f"xwd:{self.display.framebuffer}", "-strip", path], check=True, timeout=PATIENCE)

    def quit(self):
        self._xdotool("key", "ctrl+q")
        return self.process.wait(PATIENCE)
