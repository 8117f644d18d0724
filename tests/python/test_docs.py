"""The commands that the manual shows work, and its links lead somewhere."""

import os
import re
import shlex
import shutil

import pytest
from support import FIXTURES, MODELS, ROOT

pytestmark = pytest.mark.quick

PAGES = sorted([ROOT / "README.md", ROOT / "CONTRIBUTING.md", ROOT / "tests/README.md", *ROOT.glob("docs/*.md")])
EXAMPLES = ROOT / "assets/examples"
# What the names in the manual's commands stand for.
FILES = {
    "model.pte": MODELS / "conv_clone_add.et1.1.0/model.pte",
    "fixed.pte": MODELS / "conv_clone_add.et1.6.0/model.pte",
    "model.pt2": MODELS / "conv_clone_add.et1.1.0/model.pt2",
    "inputs.npz": MODELS / "conv_clone_add.et1.1.0/io.npz",
    "export.trace.json": EXAMPLES / "conv_clone.trace.json",
    "int8.trace.json": FIXTURES / "traces/outlier_weight.et1.6.0.trace.json",
    "int8.trace.data": FIXTURES / "traces/outlier_weight.et1.6.0.trace.data",
    "llama.pte": MODELS / "llm_kv_cache.et1.6.0/model.pte",
    "prompt.npz": MODELS / "llm_kv_cache.et1.6.0/io.npz",
    "next_token.npz": MODELS / "llm_kv_cache.et1.6.0/next_call.npz",
    "run.etdp": FIXTURES / "etdump/conv_clone_add.etdp",
    "run.bin": FIXTURES / "etdump/conv_clone_add.bin",
}


def commands_in(page):
    blocks = re.findall(r"^```\w*\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
    return re.findall(r"^(?:\$ )?dimscope +([^#\s].*)", "\n".join(blocks), re.MULTILINE)


@pytest.mark.parametrize("page", [page for page in PAGES if commands_in(page)], ids=lambda page: page.name)
def test_the_commands_work(dimscope, tmp_path, page):
    shutil.copytree(EXAMPLES, tmp_path, dirs_exist_ok=True)
    for name, source in FILES.items():
        shutil.copy(source, tmp_path / name)
    for command in commands_in(page):
        done = dimscope(*shlex.split(command, comments=True), cwd=tmp_path, env={"PATH": os.environ["PATH"]})
        assert done.returncode in (0, 1, 3) and done.stdout, f"{command}: {done.stderr}"


def test_the_readme_shows_the_real_diagnosis(dimscope):
    shown = re.search(r"^error: .*?(?=```)", (ROOT / "README.md").read_text(), re.MULTILINE | re.DOTALL)[0]
    assert dimscope("check", EXAMPLES / "conv_clone.trace.json").stdout.startswith(shown)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    targets = re.findall(r"\]\(([\w./-]+\.\w+|LICENSE)(?:#[^)]*)?\)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
