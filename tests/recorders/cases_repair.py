"""Layout faults in programs that are more than a straight line. For record_models.py."""

import torch
from executorch.exir.passes import MemoryPlanningPass
from torch import nn
from torch._higher_order_ops.map import map as map_rows
from torch.export import Dim


def image(*sizes):
    return torch.randn(*sizes).to(memory_format=torch.channels_last)


class Apply(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.conv, self.function = nn.Conv2d(3, 3, 3, padding=1), function

    def forward(self, x):
        return self.function(self.conv(x), x)


class RunningSum(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("total", torch.zeros(2, 3, 4, 5))

    def forward(self, x):
        self.total.add_(x.flip(1))
        return self.total * 2


class Scaled(nn.Module):
    def __init__(self):
        super().__init__()
        self.scale = nn.Parameter(torch.randn(2, 3, 4, 5))

    def forward(self, x):
        return x * self.scale


def case(function, **options):
    return lambda: (Apply(function).eval(), (image(2, 3, 4, 5),), options)


def branches(y, x):
    return torch.cond(x.max() > 0, lambda t: t.flip(1).relu(), lambda t: t.flip(2).tanh(), (y,))


def loop(y, x):
    return map_rows(lambda row, other: row * other + 1, y.flip(1).flatten(1), x.flatten(1)[0])


def dynamic(function):
    options = {"dynamic_shapes": ({0: Dim("batch", min=2, max=6)},), "run_inputs": (image(3, 3, 4, 5),)}
    return lambda: (Apply(function).eval(), (image(4, 3, 4, 5),), options)


UNPLANNED = {"memory_planning_pass": MemoryPlanningPass(alloc_graph_input=False, alloc_graph_output=False)}

CASES = {
    "branches": case(branches),
    "loop": case(loop),
    "two_users": case(lambda y, x: (y.softmax(1), (y + x).relu())),
    "unplanned": case(lambda y, x: y.flip(1) * 2, backend_config=UNPLANNED),
    "dynamic_view": dynamic(lambda y, x: y.flatten(2).relu()),
    "dynamic_flip": dynamic(lambda y, x: y.flip(1) + x),
    "state": lambda: (RunningSum(), (image(2, 3, 4, 5),), {}),
    "weight": lambda: (Scaled(), (image(2, 3, 4, 5),), {}),
    "external_weight": lambda: (Scaled(), (image(2, 3, 4, 5),), {"backend_config": {"external_constants": True}}),
}
