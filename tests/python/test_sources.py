"""The shape of the C++ sources, where neither the compiler nor the linker holds us to it."""

import re
from collections import Counter, defaultdict

from support import ROOT

LAYERS = ("model", "runtime", "passes", "views", "app", "tests")
TYPE = re.compile(r"(?:struct|class|enum class) (\w+)(?: final)?(?: : [^{;]+)? \{")


def shared_types(source):
    """The qualified names of the types that a file defines outside any unnamed namespace."""
    namespaces = []
    for line in source.read_text().splitlines():
        if opened := re.fullmatch(r"namespace ?([\w:]*) \{", line):
            namespaces.append(opened[1])
        elif line.startswith("}  // namespace") or (line == "}" and namespaces[-1:] == ["embedded"]):
            namespaces.pop()
        elif (defined := TYPE.match(line)) and all(namespaces):
            yield "::".join([*namespaces, defined[1]])


def test_no_two_types_share_a_name():
    """The linker would silently give both the inline members of one, such as its destructor."""
    files = defaultdict(list)
    for source in (path for layer in LAYERS for path in (ROOT / layer).rglob("*.[ch]pp")):
        for name in shared_types(source):
            files[name].append(str(source.relative_to(ROOT)))
    assert files["dimscope::Graph"] == ["model/graph/graph.hpp"]
    assert {name: places for name, places in files.items() if len(places) > 1} == {}


def product_files(pattern="*.[ch]pp"):
    return [path.relative_to(ROOT) for layer in LAYERS if layer != "tests" for path in (ROOT / layer).rglob(pattern)]


def files_with(pattern, files):
    return {str(path) for path in files if re.search(pattern, (ROOT / path).read_text())}


def test_a_layer_has_few_loose_files():
    loose = Counter(path.parent for path in product_files("*.*") if len(path.parts) == 2)
    assert max(loose.values()) <= 12, loose


def test_no_two_headers_share_a_name():
    names = Counter(path.name for path in product_files("*.hpp") if "backends" not in path.parts)
    assert [name for name, count in names.items() if count > 1] == []


def test_a_backend_is_named_only_in_its_folder_the_registries_and_the_hook_table():
    files = product_files() + product_files("*.py") + product_files("*.txt")
    backends = {path.name for path in (ROOT / "runtime/backends").iterdir() if path.is_dir()}
    assert "xnnpack" in backends
    tables = {"runtime/backends/registry.cpp", "passes/compiler/backends/registry.cpp", "app/python/dimscope/_hooks.py"}
    for backend in backends:
        assert files_with(f"(?i){backend}", [path for path in files if backend not in path.parts]) <= tables, backend


def test_causes_and_next_steps_are_written_in_one_folder():
    writers = files_with(r"(\.|->)(cause|next) \+?= ", product_files())
    assert {path.rpartition("/")[0] for path in writers} == {"passes/diagnosis/wording"}


def test_no_code_searches_a_findings_text():
    text = r"(\.|->)(message|rule|cause|next|remark)"
    assert files_with(rf"{text}\.(contains|starts_with|ends_with|find|substr)\(", product_files()) == set()


def test_the_compiler_names_each_difference_between_releases():
    files = [path for path in product_files() if path.parts[0] != "runtime" and "backends" not in path.parts]
    assert files_with(r"Release\b[^;(]*\{1, \d", files) == {
        "model/base/since.hpp",
        "model/base/target.hpp",
        "model/base/target.cpp",
    }
