"""Programs that strain the bookkeeping of memory: branches, loops, views, state and sizes that only a run can tell."""

import torch
from cases_layout import Apply, nhwc
from executorch.exir.passes import MemoryPlanningPass
from executorch.exir.passes.init_mutable_pass import InitializedMutableBufferPass
from torch import nn
from torch._higher_order_ops.map import map as map_rows
from torch._higher_order_ops.scan import scan
from torch.export import Dim

UNPLANNED = {"memory_planning_pass": MemoryPlanningPass(alloc_graph_input=False, alloc_graph_output=False)}
BATCH = {0: Dim("batch", min=2, max=9)}


def case(function, *inputs, **options):
    return Apply(function).eval(), inputs, {"pte_only": True, **options}


def dynamic(function, example, given, **options):
    return case(function, example, dynamic_shapes=((BATCH,),), run_inputs=(given,), **options)


def nested_cond(x):
    def inner(t):
        return torch.cond(t.mean() > 1, torch.sin, lambda u: u.view(-1).cos().view(3, 4), (t + 1,))

    return torch.cond(x.sum() < 100, inner, torch.exp, (x,)) * x


def cond_with_two_results(x):
    a, b = torch.cond(x.sum() > 100, lambda t: (t + 1, t * 2), lambda t: (t.relu() - 1, t.tanh() * 3), (x,))
    return a.view(-1) + b.view(-1)


def cond_in_map(xs):
    return map_rows(lambda row: torch.cond(row.sum() > 0, torch.sin, torch.cos, (row,)), xs) + 1


def running_sum(xs):
    return scan(lambda total, row: (total + row, (total + row).tanh()), torch.zeros(4), xs)


def positives(x):
    chosen = x[x > 0]
    return (chosen * 2).sum(), chosen.view(-1, 1) + 1


def first_rows(x, count):
    rows = count.item()
    torch._check(rows >= 1)
    torch._check(rows <= 4)
    return x[:rows].sum(0)


def changes_a_view(x):
    x.view(-1).add_(1)
    return x * 2


class State(nn.Module):
    def __init__(self, step, start):
        super().__init__()
        self.register_buffer("state", start)
        self.step = step

    def forward(self, x):
        return self.step(self.state, x)


def stateful(step, start, x, **options):
    return State(step, start).eval(), (x,), {"pte_only": True, **options}


def read_through_view(state, x):
    before = state.view(-1) * 2
    state.add_(x)
    return before + state.view(-1)


def put_row(state, x):
    state[torch.tensor([1])] = x
    return state.view(-1).relu()


class Tables(nn.Module):
    """Equal constants, which share their bytes in the file, and a view of a third."""

    def __init__(self):
        super().__init__()
        self.register_buffer("plain", torch.ones(1, 2, 3, 4))
        self.register_buffer("turned", torch.ones(1, 2, 3, 4).to(memory_format=torch.channels_last))
        self.register_buffer("table", torch.randn(4, 6))

    def forward(self, x, y):
        return x + self.turned, y + self.plain, y + self.table.view(1, 2, 3, 4)


class ViewedTable(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("table", nhwc(1, 2, 3, 4))

    def forward(self, x):
        return x + self.table.view(1, 2, 12)


CASES = {
    "nested_cond": lambda: case(nested_cond, torch.randn(3, 4)),
    "cond_with_two_results": lambda: case(cond_with_two_results, torch.randn(3, 4)),
    "cond_channels_last": lambda: case(lambda x: torch.cond(x.max() > 0, torch.sin, torch.cos, (x,)), nhwc(1, 2, 3, 4)),
    "cond_in_map": lambda: case(cond_in_map, torch.randn(5, 4)),
    "two_maps": lambda: case(lambda xs: map_rows(torch.sin, xs) - map_rows(torch.exp, xs), torch.randn(5, 4)),
    "map_of_views": lambda: case(lambda xs: map_rows(lambda r: r.view(2, 3).t().relu(), xs).sum(0), torch.randn(4, 6)),
    "map_dynamic": lambda: dynamic(lambda xs: map_rows(torch.sin, xs) * 2, torch.randn(4, 3), torch.randn(6, 3)),
    "scan": lambda: case(running_sum, torch.randn(5, 4)),
    "sizes_from_values": lambda: case(positives, torch.randn(3, 4)),
    "slice_by_value": lambda: case(first_rows, torch.randn(5, 3), torch.tensor(2)),
    "dynamic_view_channels_last": lambda: dynamic(
        lambda x: x.relu().flatten(2).tanh(), nhwc(4, 2, 3, 4), nhwc(3, 2, 3, 4)
    ),
    "dynamic_mask": lambda: dynamic(
        lambda x: (x @ x.t()).masked_fill(torch.ones(x.shape[0], x.shape[0]).triu(1).bool(), 0).softmax(-1),
        torch.randn(4, 3),
        torch.randn(5, 3),
    ),
    "unplanned_views": lambda: case(
        lambda x: x.view(-1).relu().view(4, 3), torch.randn(3, 4), backend_config=UNPLANNED
    ),
    "returns_its_input": lambda: case(lambda x: (x, x.view(-1), x + 1, x), torch.randn(3, 4)),
    "changes_a_view": lambda: case(changes_a_view, torch.randn(3, 4)),
    "state_through_view": lambda: stateful(read_through_view, torch.zeros(3, 4), torch.randn(3, 4)),
    "state_initialised": lambda: stateful(
        read_through_view,
        torch.randn(3, 4),
        torch.randn(3, 4),
        backend_config={"passes": [InitializedMutableBufferPass(["state"])]},
    ),
    "state_in_place": lambda: stateful(
        put_row, torch.zeros(3, 4), torch.randn(1, 4), backend_config={"run_reinplace_pass": True}
    ),
    "equal_constants": lambda: (Tables().eval(), (nhwc(1, 2, 3, 4), torch.randn(1, 2, 3, 4)), {"pte_only": True}),
    "view_of_channels_last_constant": lambda: (ViewedTable().eval(), (torch.randn(1, 2, 12),), {"pte_only": True}),
    "view_summed_whole": lambda: case(lambda x: x.relu().flatten(2).sum(), nhwc(2, 3, 4, 5)),
    "view_largest_per_image": lambda: case(lambda x: x.relu().flatten(2).amax((1, 2)), nhwc(2, 3, 4, 5)),
    "view_squared_error": lambda: case(
        lambda x, y: (x.flatten(2) - y.flatten(2)).square().mean((1, 2)), nhwc(2, 3, 4, 5), nhwc(2, 3, 4, 5)
    ),
    "view_error_against_contiguous": lambda: case(
        lambda x, y: (x.flatten(2) - y).square().sum(), nhwc(2, 3, 4, 5), torch.randn(2, 3, 20)
    ),
    "view_of_cond_copied": lambda: case(
        cond_with_two_results, torch.randn(3, 4), backend_config={"remove_view_copy": False}
    ),
    "state_in_cond": lambda: stateful(
        lambda state, x: state.add_(torch.cond(x.sum() < 100, torch.sin, torch.cos, (x,))) * 2,
        torch.zeros(3, 4),
        torch.randn(3, 4),
    ),
    "cond_dynamic": lambda: dynamic(
        lambda x: torch.cond(x.shape[0] > 4, torch.sin, torch.cos, (x,)).view(-1) * 2,
        torch.randn(4, 3),
        torch.randn(6, 3),
    ),
    "view_mean_per_channel": lambda: case(lambda x: x.relu().flatten(2).mean(2), nhwc(2, 3, 4, 5)),
}
