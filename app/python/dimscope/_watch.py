"""Tells cheaply that a node is as it was, which most nodes are at most snapshots."""

import dataclasses
import enum
import functools
import operator
from collections.abc import Callable, Collection, Iterable
from typing import Any

import torch
from torch.fx import Node

from dimscope._qparams import is_qparams
from dimscope._values import is_frozen, is_spec_type, own_attributes

_IMMUTABLE = (type(None), int, float, str, enum.Enum, torch.dtype, torch.layout, torch.SymInt, torch.UntypedStorage)
_DEEPEST = 4
_is_immutable: Callable[[type], bool] = functools.cache(lambda cls: issubclass(cls, _IMMUTABLE) or is_frozen(cls))


def _collect(values: Iterable[Any], views: list[Iterable[Any]], depth: int = 0) -> bool:
    """Adds a live view of each container among `values`. False if they hold something that could change unseen."""
    for value in [value for value in values if not _is_immutable(type(value))]:
        inside: Iterable[Any]
        if is_spec_type(type(value)):  # A view's also holds its base's, and guards that only read the two.
            attributes = own_attributes(value)
            views.append(attributes.values())
            inside = [item for name, item in attributes.items() if name[0] != "_" or name == "_base"]
        elif isinstance(value, dict):
            views += (value.keys(), inside := value.values())
        elif isinstance(value, list):
            views.append(inside := value)
        elif isinstance(value, tuple):
            inside = () if is_qparams(value) else value  # Passes replace those, and never edit their long lists.
        elif dataclasses.is_dataclass(value) and hasattr(value, "__dict__"):
            views.append(inside := vars(value).values())
        else:
            return False
        if depth == _DEEPEST or not _collect(inside, views, depth + 1):
            return False
    return True


class Watch:
    """Holds while a node, its meta and its specs consist of the very same objects. Vals can be edited in place, so the
    caller checks those. Identity is the only test: `==` on a tensor or a symbolic size would compute, or add a guard.
    """

    __slots__ = ("_contents", "_views")

    def __init__(self, node: Node, views: list[Iterable[Any]]) -> None:
        self._views = tuple(views)  # Mostly the one empty tuple, which is no work for the garbage collector.
        self._contents = self._read(node)

    @staticmethod
    def of(node: Node, ignored_keys: Collection[str]) -> "Watch | None":
        """None if the node's meta has objects that we cannot watch."""
        views: list[Iterable[Any]] = []
        values = [value for key, value in node.meta.items() if key not in ignored_keys or key == "spec"]
        return Watch(node, views) if _collect(values, views) else None

    def holds(self, node: Node) -> bool:
        contents = self._read(node)
        return len(contents) == len(self._contents) and all(map(operator.is_, contents, self._contents))

    def _read(self, node: Node) -> list[Any]:
        # Fx replaces a node's arguments, and never edits them.
        meta = node.meta
        contents = [node.op, node.name, node.target, node._args, node._kwargs, *meta, *meta.values()]
        for view in self._views:
            contents += view
        return contents
