"""dimscope against what real ExecuTorch did with one-operator programs."""

import json
import tarfile
from concurrent.futures import ThreadPoolExecutor

import pytest
import score
from support import FIXTURES, ROOT, Dimscope

# tests/corpus/record_ops.py made each: with --seed 1, with --seed 2, and with --edges on 1.6.0 and 1.1.0.
# The last also holds the programs that end otherwise when rerun_ops.py gives them to 1.5.1.
# The second lacks gelu.nan, where eager PyTorch on the recording processor took gelu(inf) to be NaN.
ARCHIVES = ("ops", "ops-seed2", "ops-edges")


def miss(case):
    try:
        score.judge(Dimscope.path, case)
    except ValueError as reason:
        return f"{case.name}: {reason}"
    return None


@pytest.mark.recorded
@pytest.mark.parametrize("name", ARCHIVES)
def test_every_recording_is_predicted(name, tmp_path):
    with tarfile.open(FIXTURES / f"{name}.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    cases = sorted(path.parent for path in tmp_path.glob("**/expected.json"))
    assert len(cases) > 200
    with ThreadPoolExecutor() as pool:
        assert list(filter(None, pool.map(miss, cases))) == []


def test_the_operator_page_lists_all_that_the_newest_runtime_registers():
    with tarfile.open(FIXTURES / "ops.tar.gz") as archive:
        index = json.load(archive.extractfile("ops/index.json"))
    page = (ROOT / "docs/operators.md").read_text()
    registered = [*index["kernel_library"], *index["operators_without_cases"]]
    assert [name for name in registered if f"`{name.removeprefix('aten::')}`" not in page] == []
