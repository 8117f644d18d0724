"""Mistakes in the C++ sources that neither the compiler nor the linker reports."""

import re
from collections import defaultdict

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
