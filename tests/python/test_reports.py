"""Reports, as their readers see them: HTML in Chromium, Markdown through a CommonMark parser, SVG as XML."""

import json
from xml.etree import ElementTree

import pytest
from chromium import Chromium
from markdown_it import MarkdownIt
from support import FIXTURES, MODELS

TRACE = FIXTURES / "traces/conv_clone.et1.1.0.trace.json"
PASS = "MemoryFormatOpsPass"
MARKUP = '</title></text></code><img src=x onerror="alert(1)"><script>alert(1)</script>'
HOSTILE = MARKUP + " | `a` **b** [c](d) &lt; {0} \\"
OUR_TAGS = set(
    "html head meta title style body h1 h2 p div table tbody tr th td code details summary figure figcaption footer"
    " svg g rect path text thead a section button select option span input noscript script row-listing graph-pane".split()
)
TEXT_OUTSIDE_ITS_DRAWING = """[...document.querySelectorAll('figure svg text')].filter(text => {
    const inner = text.getBoundingClientRect(), outer = text.ownerSVGElement.getBoundingClientRect();
    return inner.left < outer.left || inner.right > outer.right || inner.top < outer.top || inner.bottom > outer.bottom;
}).map(text => text.textContent)"""


@pytest.fixture(scope="module")
def browser():
    with Chromium() as chromium:
        yield chromium


@pytest.fixture
def report(dimscope, tmp_path):
    def write(suffix, *args):
        path = tmp_path / f"report.{suffix}"
        done = dimscope(*args, "-o", path)
        assert done.returncode in (0, 1, 3), done.stderr
        return path

    return write


@pytest.fixture
def hostile_trace(tmp_path):
    """The trace with markup in the names of a pass, a node and the script, and a line break and an escape besides."""
    text = TRACE.read_text()
    for name, prefix in (
        (PASS, ""),
        ("dim_order_ops__clone_dim_order_default", "<b>"),
        ("conv_clone.py", "\n# \x1b[2J"),
    ):
        assert name in text
        text = text.replace(name, json.dumps(prefix + HOSTILE)[1:-1])
    path = tmp_path / "<i>&.json"
    path.write_text(text)
    return path


def texts(browser, selector):
    return browser.evaluate(f"[...document.querySelectorAll({selector!r})].map(element => element.textContent)")


def rows(browser):
    return browser.evaluate("[...document.querySelectorAll('tr')].map(row => [...row.cells].map(c => c.textContent))")


def test_html_shows_the_verdict_the_drawing_the_diff_and_the_layouts(browser, report):
    path = report("html", "check", TRACE)
    browser.open(path.as_uri())
    assert browser.requests() == [path.as_uri()]
    assert "InvalidArgument" in texts(browser, "p.bad")[0]
    assert {"(0,2,3,1)", "(0,1,2,3)", "convolution", "add"} <= set(texts(browser, "svg text"))
    assert any(row[2:5] == ["val.dim_order", "(0,2,3,1)", "(0,1,2,3)"] for row in rows(browser))
    assert any(row[4:6] == ["val dim_order", "spec dim_order, in the end"] for row in rows(browser))
    assert any("conv_clone.py:14" in cell for cell in texts(browser, ".facts td"))


@pytest.mark.parametrize(
    "args",
    [
        ["run", MODELS / "vit_channels_last.et1.6.0/model.pte"],
        ["check", MODELS / "cond.et1.6.0/model.pte"],
        ["check", FIXTURES / "traces/cadence_w8a32.et1.1.0.trace.json"],
        ["diff", TRACE, FIXTURES / "traces/conv_clone.et1.6.0.trace.json"],
    ],
    ids=["wrong values", "no fault", "failed compile", "two traces"],
)
def test_html_has_a_drawing_and_nothing_is_clipped(browser, report, args):
    browser.open(report("html", *args).as_uri())
    assert texts(browser, "svg text")
    assert browser.evaluate(TEXT_OUTSIDE_ITS_DRAWING) == []
    assert browser.evaluate("document.documentElement.scrollWidth <= innerWidth")


@pytest.mark.parametrize("command", [["check"], ["diff", "--pass", HOSTILE]], ids=["check", "diff"])
class TestTextFromAFileStaysText:
    def test_html(self, browser, report, hostile_trace, command):
        path = report("html", *command, hostile_trace)
        browser.open(path.as_uri())
        assert set(browser.evaluate("[...document.querySelectorAll('*')].map(e => e.localName)")) <= OUR_TAGS
        assert "<b>" + HOSTILE in texts(browser, "td")
        assert (browser.requests(), browser.errors()) == ([path.as_uri()], [])
        assert browser.evaluate("document.scripts.length") == 4, "the data and our three"
        assert "<b>" + HOSTILE in texts(browser, "#selected")[0]

    def test_markdown(self, report, hostile_trace, command):
        blocks = MarkdownIt().enable("table").parse(report("md", *command, hostile_trace).read_text())
        spans = [span for block in blocks for span in block.children or []]
        assert {span.type for span in spans} <= {"text", "code_inline", "strong_open", "strong_close"}
        assert "<b>" + HOSTILE in [span.content for span in spans]
        assert "html_block" not in {block.type for block in blocks}
        assert not any("<" in block.content for block in blocks if block.type == "fence")

    def test_svg(self, report, hostile_trace, command):
        hostile_trace.write_text(hostile_trace.read_text().replace('"x"', json.dumps("<b>" + HOSTILE)))
        elements = list(ElementTree.parse(report("svg", *command, hostile_trace)).iter())
        assert {element.tag.partition("}")[2] for element in elements} == {"svg", "rect", "path", "text"}
        assert any((element.text or "").startswith("<b></title>") for element in elements)

    def test_sarif(self, report, hostile_trace, command):
        results = json.loads(report("sarif", *command, hostile_trace).read_text())["runs"][0]["results"]
        assert "[c] (d) &lt; {{0}}" in results[0]["message"]["text"]
        assert results[0]["locations"][0]["physicalLocation"]["artifactLocation"]["uri"].count("%3C") == MARKUP.count(
            "<"
        )

    def test_terminal(self, dimscope, hostile_trace, command):
        shown = dimscope(*command, hostile_trace).stdout
        assert "\\x1b[2J" in shown
        assert "\x1b" not in shown


def test_bytes_that_are_not_utf8_leave_a_report_readable(report, tmp_path):
    program = tmp_path / "model.pte"
    program.write_bytes(
        (MODELS / "conv_only.et1.6.0/model.pte").read_bytes().replace(b"convolution", b"con\xffolu\xc3ion")
    )
    drawing = ElementTree.parse(report("svg", "check", program))
    assert r"con\xffolu" in "".join(drawing.getroot().itertext())
    for suffix in ("html", "md", "sarif"):
        assert r"\xffolu" in report(suffix, "check", program).read_text(encoding="utf-8")


def test_sarif_points_at_the_users_line_and_the_pass(report):
    log = json.loads(report("sarif", "check", TRACE).read_text())
    (run,) = log["runs"]
    result = run["results"][0]
    assert (log["version"], result["ruleId"], result["level"]) == ("2.1.0", "kernel-refuses", "error")
    assert {"id": "kernel-refuses"} in run["tool"]["driver"]["rules"]
    place = result["locations"][0]["physicalLocation"]
    assert (place["artifactLocation"]["uri"], place["region"]["startLine"]) == ("conv_clone.py", 14)
    assert result["relatedLocations"][0]["message"]["text"] == PASS


def test_markdown_reads_as_plain_text_too(report):
    text = report("md", "check", TRACE).read_text()
    assert f"- Pass: `{PASS}`" in text
    assert "```mermaid" in text


def test_markdown_fits_in_a_comment(report):
    programs = [MODELS / f"{name}.et1.6.0/model.pte" for name in ("mobilenet_v2_channels_last", "bert")]
    assert len(report("md", "diff", *programs).read_text()) < 65_536
