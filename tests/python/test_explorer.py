"""A reader explores an HTML report in Chromium."""

import pytest
from chromium import Chromium
from support import FIXTURES, MODELS

OLD, NEW = (FIXTURES / f"traces/conv_clone.et{release}.trace.json" for release in ("1.1.0", "1.6.0"))
CLONE = "dim_order_ops__clone_dim_order_default"


class Reader(Chromium):
    def find(self, selector, text=""):
        return f"[...document.querySelectorAll({selector!r})].find(each => each.textContent.includes({text!r}))"

    def press(self, selector, text=""):
        self.click(self.find(selector, text))

    def texts(self, selector):
        return self.evaluate(f"[...document.querySelectorAll({selector!r})].map(each => each.textContent)")

    def step(self):
        return self.texts("#step option:checked")[0].strip()

    def selected(self):
        return self.texts("#selected")[0].partition(" · ")[0]

    def listed(self):
        return self.texts("#nodes td:first-child")

    def views(self):
        boxes = self.evaluate(
            "[...document.querySelectorAll('graph-pane svg')].map(svg => svg.getAttribute('viewBox'))"
        )
        return [[float(number) for number in box.split()] for box in boxes]


@pytest.fixture(scope="module")
def browser():
    with Reader() as reader:
        yield reader


@pytest.fixture
def read(browser, dimscope, tmp_path):
    path = tmp_path / "report.html"

    def write_and_open(*args):
        assert dimscope(*args, "-o", path).returncode in (0, 1)
        browser.open(path.as_uri())
        return browser

    yield write_and_open
    assert browser.errors() == []
    assert {request.partition("#")[0] for request in browser.requests()} == {path.as_uri()}


def test_stepping_keeps_the_selection_and_shows_val_beside_spec(read):
    page = read("check", OLD)
    assert (page.step(), page.selected()) == ("✖ MemoryFormatOpsPass (2)", CLONE)
    assert "(0,2,3,1)" in page.texts("#before .selected text") and "(0,1,2,3)" in page.texts("#after .selected text")
    page.press("#previous")
    assert (page.step(), page.selected()) == ("OpReplacePass", "aten_clone_default")
    for _ in range(3):
        page.press("#next")
    assert (page.step(), page.selected()) == ("SpecPropPass", CLONE)
    assert page.texts("#nodes [aria-selected] td")[:3] == [CLONE, "(0,1,2,3)", "(0,1,2,3)"]


def test_a_finding_leads_to_its_node_and_the_address_brings_another_reader_there(read):
    page = read("check", OLD)
    page.press(".facts a", "p_conv_weight")
    assert (page.step(), page.selected()) == ("✖ emit_program", "p_conv_weight")
    page.press("#nodes td", "aten_add_tensor")
    page.open(page.evaluate("location.href"))
    assert (page.step(), page.selected()) == ("✖ emit_program", "aten_add_tensor")


def test_both_graphs_of_a_diff_select_pan_and_zoom_as_one(read):
    page = read("diff", OLD, NEW)
    page.press("#before .card", "convolution")
    assert page.texts(".selected .title") == ["convolution", "convolution"]
    start = page.views()
    page.click(page.find("#after"), drag_by=40)
    assert [view[1] for view in page.views()] == pytest.approx([view[1] - 40 for view in start])
    assert page.selected() == "aten_convolution_default", "a drag is no click"
    page.press("#zoom-in")
    assert all(view[2] < old[2] for view, old in zip(page.views(), start))
    page.press("td a", "aten_add_tensor")
    assert page.texts(".selected .title") == ["add", "add"]
    page.press("#next")
    assert page.step().startswith("The programs")


def test_tables_filter_and_sort(read):
    page = read("diff", *(MODELS / f"{name}.et1.6.0/model.pte" for name in ("resnet", "resnet_channels_last")))
    page.press("#nodes input")
    page.call("Input.insertText", text="RELU (0,2,3,1)")
    names = page.listed()
    assert len(names) > 5 and all(name.startswith("relu") for name in names)
    for _ in range(2):
        page.press("#nodes th button", "Node")
    assert page.listed() == sorted(names, key=lambda name: -int(name.rpartition("_")[2]))

    page.press("details th button", "Nodes")
    counts = list(map(int, page.texts("details[open] td:first-child")))
    assert counts == sorted(counts) and counts[0] < counts[-1]


def test_with_scripts_off_a_diff_still_has_its_summary_its_groups_and_a_drawing(read, browser):
    browser.call("Emulation.setScriptExecutionDisabled", value=True)
    try:
        shown = read("diff", OLD, NEW).evaluate("document.body.innerText")
        assert "Verdict" in shown and "val.dim_order" in shown and "clone_dim_order" in shown
        assert browser.texts("figcaption") == ["Before", "After"]
        assert "Drag to pan" not in shown
    finally:
        browser.call("Emulation.setScriptExecutionDisabled", value=False)


@pytest.mark.parametrize("args", [["check", OLD], ["diff", OLD, NEW]], ids=["check", "diff"])
def test_a_phone_needs_no_scrolling_sideways(read, browser, args):
    browser.call("Emulation.setDeviceMetricsOverride", width=390, height=800, deviceScaleFactor=1, mobile=False)
    try:
        assert read(*args).evaluate("document.documentElement.scrollWidth") <= 390
    finally:
        browser.call("Emulation.clearDeviceMetricsOverride")
