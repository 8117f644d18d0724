"""Reads a trace as docs/trace-format.md describes it, without the C++ reader."""

import json
from pathlib import Path


class TraceJson:
    def __init__(self, path):
        self.path = Path(path)
        self.text = self.path.read_text()
        self.json = json.loads(self.text)
        self.steps, self.lanes, self.notes = self.json["steps"], self.json["lanes"], self.json["notes"]
        self.names = [step["name"] for step in self.steps]
        self._nodes, latest = [], {}
        for row in self.json["nodes"]:
            latest[row["id"]] = latest.get(row["id"], {}) | row
            self._nodes.append(latest[row["id"]])

    def step(self, name):
        assert self.names.count(name) == 1, f"{name} ran {self.names.count(name)} times"
        return self.steps[self.names.index(name)]

    def parent_of(self, name):
        return self.steps[self.step(name)["parent"]]["name"]

    def nodes(self, graph):
        runs = self.json["graphs"][graph]["nodes"]
        return [node for first, count in runs for node in self._nodes[first : first + count]]

    def subgraphs(self, graph):
        return self.json["graphs"][graph].get("subgraphs", {})

    def node(self, graph, target):
        """The one node whose target has this in it."""
        (node,) = (node for node in self.nodes(graph) if target in node["target"])
        return node

    def code(self, source):
        return self.json["sources"][source]["code"]

    def stored(self, place):
        return self.path.with_suffix(".data").read_bytes()[place["offset"] : place["offset"] + place["size"]]

    def tensor_bytes(self, key):
        return self.stored(next(row for row in self.json["tensors"] if row["hash"] == key))

    def changed_by(self):
        return [step["name"] for step in self.steps if step["before"] != step["after"]]
