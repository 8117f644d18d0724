"""Journeys through the real window."""

import json
import struct
import subprocess

import numpy as np
import pytest
from desktop import Window, environment_for, virtual_display, wait_until
from support import FIXTURES, MODELS, Dimscope

TRACES = FIXTURES / "traces"
CLONE_TRACE = TRACES / "conv_clone.et1.1.0.trace.json"


@pytest.fixture(scope="module")
def display():
    with virtual_display() as started:
        yield started


def export(window, path):
    window.press("ctrl+6")
    window.answer("ctrl+e", str(path))
    wait_until(path.exists, lambda: f"{path} was not written")
    return path.read_text()


def first_finding(window, folder):
    return json.loads(export(window, folder / "report.json"))["findings"][0]


def rows_tinted_as_faults(picture):
    """The rows of pixels of the main panel that are mostly of a reddish tint."""
    pixels = picture.astype(int)[100:440, 270:900]
    is_tinted = pixels[..., 0] > pixels[..., 1] + 5
    return np.flatnonzero(is_tinted.mean(axis=1) > 0.7)


def test_from_opening_a_trace_to_a_report(display, tmp_path):
    with Window(display, tmp_path) as window:
        window.rest()
        window.answer("ctrl+o", str(CLONE_TRACE))
        window.wait_for("| MemoryFormatOpsPass |")

        window.answer("ctrl+p", "OpReplacePass")
        window.wait_for("| OpReplacePass |")
        window.answer("ctrl+f", "convolution")
        window.wait_for("| aten_convolution_default")
        window.press("p", "| MemoryFormatOpsPass |")
        window.answer("ctrl+f", "clone")
        window.wait_for("| dim_order_ops__clone_dim_order_default")

        assert rows_tinted_as_faults(window.picture()).size == 0
        window.press("ctrl+4")
        window.press("F5", "| program | aten_add_tensor | Refused at instruction 2")
        tinted = rows_tinted_as_faults(window.picture())
        assert tinted.size > 0 and np.ptp(tinted) < 25, "exactly one instruction is highlighted"

        report = export(window, tmp_path / "report.html")
        assert "MemoryFormatOpsPass" in report and "conv_clone.py:14" in report
        assert window.quit() == 0
    assert json.loads((tmp_path / "config/dimscope/settings.json").read_text())["recent_files"] == [str(CLONE_TRACE)]


def test_finding_why_the_channels_last_vit_is_wrong(display, tmp_path):
    with Window(display, tmp_path, MODELS / "vit_channels_last.et1.6.0/model.pte") as window:
        window.wait_for("| program | permute_copy_1")
        window.press("F5", "Finished with wrong values")
        finding = first_finding(window, tmp_path)
    assert finding["kind"] == "silently-wrong"
    assert "view" in finding["message"]


def save_tensor(window, path):
    window.answer("ctrl+e", str(path))
    wait_until(path.exists, lambda: f"{path} was not written")
    return np.load(path)


def test_values_are_negated_across_the_pass_that_swapped_a_subs_operands(
    display, dimscope, capture, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    trace = capture("field/planted.py", "value")
    finding = dimscope.json("run", trace)["findings"][0]
    place = ["--pass", finding["pass"], "--select", "aten_sub_tensor"]
    dimscope("run", trace, *place, "--outputs", "sub.npz")
    values = np.load("sub.npz")
    assert values["before"].any() and np.array_equal(values["after"], -values["before"])
    with Window(display, tmp_path, trace, *place) as window:
        window.wait_for(finding["pass"], "aten_sub_tensor")
        window.press("ctrl+8")
        window.rest()
        assert np.array_equal(save_tensor(window, tmp_path / "shown.npy"), -values["before"])


def test_a_convolution_inside_a_delegate_shows_its_own_codes(display, tmp_path):
    with Window(display, tmp_path, MODELS / "xnnpack_convnet_int8.et1.6.0/model.pte") as window:
        window.wait_for("| program")
        window.answer("ctrl+f", "convolution")
        window.press("ctrl+8")
        window.rest()
        codes = save_tensor(window, tmp_path / "codes.npy")
    assert (codes.dtype, codes.shape) == (np.int8, (2, 12, 14, 8)) and len(np.unique(codes)) > 50


def test_the_layouts_lead_to_the_vits_fault_in_two_clicks(display, tmp_path):
    with Window(display, tmp_path, MODELS / "vit_channels_last.et1.6.0/model.pte", "--select", "cat_3") as window:
        window.wait_for("| cat_3")
        window.click(270, 48)  # The tab.
        window.click(560, 157)  # The first cell below the channels-last ones.
        window.wait_for("| view_v48")


def test_the_first_example_by_keyboard_alone(display, tmp_path):
    with Window(display, tmp_path) as window:
        window.rest()
        window.press("Return", "| MemoryFormatOpsPass | dim_order_ops__clone_dim_order_default")
        window.press("Up", "| aten_convolution_default")
        window.press("alt+Left", "| dim_order_ops__clone_dim_order_default")
        window.press("ctrl+l")
        window.rest()
        window.press("Left", "| OpReplacePass | aten_clone_default")
        window.press("F5", "Refused at instruction 2")
        assert first_finding(window, tmp_path)["pass"] == "MemoryFormatOpsPass"


def test_finding_the_memory_that_two_conds_share(display, tmp_path):
    with Window(display, tmp_path, MODELS / "two_conds_share_memory.et1.6.0/model.pte") as window:
        window.wait_for("| program |")
        window.press("ctrl+5")
        plot = window.picture()[140:440, 320:900]
        assert (plot == (0xFF, 0x7F, 0x50)).all(axis=2).sum() > 100, "the overlap is outlined"
        assert first_finding(window, tmp_path)["kind"] == "memory-overlap"


def test_finding_the_pass_that_breaks_the_cadence_compile(display, tmp_path):
    with Window(display, tmp_path, TRACES / "cadence_w8a32.et1.1.0.trace.json") as window:
        window.wait_for("| QuantFusion | permute")
        window.press_and_see_a_change("shift+p")
        window.answer("ctrl+p", "QuantFusion")
        window.wait_for("| QuantFusion | permute")
        finding = first_finding(window, tmp_path)
    assert (finding["kind"], finding["pass"]) == ("missing-val", "QuantFusion")


def test_a_file_that_is_written_again_is_reloaded(display, tmp_path):
    model = tmp_path / "model.pte"
    model.write_bytes((MODELS / "conv_clone_add.et1.6.0/model.pte").read_bytes())
    with Window(display, tmp_path, model, "--select", "add_2") as window:
        window.wait_for("| add_2")
        window.press("F5", "Finished: both runs agree")
        model.write_bytes((MODELS / "conv_clone_add.et1.1.0/model.pte").read_bytes())
        window.wait_for("| add_2 - dimscope")
        window.press("F5", "Refused at instruction 2")


def screenshot(display, folder, *args):
    command = [Dimscope.path, *args, "--screenshot", folder / "shot.png"]
    return subprocess.run(command, env=environment_for(display, folder), capture_output=True, text=True, timeout=120)


def test_a_screenshot_is_saved(display, tmp_path):
    done = screenshot(display, tmp_path, CLONE_TRACE, "--pass", "SpecPropPass", "--select", "clone")
    assert (done.returncode, done.stderr) == (0, "")
    png = (tmp_path / "shot.png").read_bytes()
    assert png.startswith(b"\x89PNG") and struct.unpack_from(">2I", png, 16) == (1280, 720)
    assert len(png) > 40_000, "a blank picture packs much smaller"


@pytest.mark.parametrize(
    ("args", "named"), [(["absent.pte"], "absent.pte"), ([CLONE_TRACE, "--pass", "NoSuchPass"], "NoSuchPass")]
)
def test_a_screenshot_of_what_is_not_there_is_an_error(display, tmp_path, args, named):
    done = screenshot(display, tmp_path, *args)
    assert done.returncode == 2
    assert named in done.stderr and done.stderr.count("\n") == 1
    assert not (tmp_path / "shot.png").exists()
