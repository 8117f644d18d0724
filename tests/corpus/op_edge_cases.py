"""A second case table for record_ops.py: the corners where a kernel's source, or its absence, leaves doubt.

Rows and variants are as in op_cases.py. Two tags recur:

  direct      compiled without the dim-order passes, so that no inserted copy shields the kernel
  relabelled  every result of rank 4 or 5 is labelled channels-last, as a pass that edits specs might do,
              which gets a channels-last input past the guard that compares it with the output
"""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Iterator

import torch
from op_cases import Build, Case, Row, indexing_rows, movement_rows, normalization_rows, one, reduction_rows, roomy
from op_pointwise_cases import pointwise_rows


def layout_rows() -> Iterator[Row]:
    shielded = ("copy.default", "expand_copy.default", "mean.dim", "sum.dim_IntList")
    relabelled_tags = ("", "keep", "nhwc", "spatial", "batch", "last", "dims")
    # On some release, what these then do depends on the heap: Ok, wrong values or a crash.
    out_of_bounds = (("_softmax.default", "last"), ("topk.default", ""), ("any.dims", "dims"))
    for table in (reduction_rows, movement_rows, indexing_rows, normalization_rows):
        for row in table():
            variants = row.variants.split()
            if row.fn or "cl" not in variants:
                continue
            changed = dataclasses.replace(row, skip_dim_order=True)
            if row.op in shielded:
                listed = " ".join(v for v in ("cl", "mixed", "rmixed") if v in variants)
                yield dataclasses.replace(changed, tag=f"direct-{row.tag}".strip("-"), variants=listed)
            if row.tag in relabelled_tags and (row.op, row.tag) not in out_of_bounds:
                yield dataclasses.replace(changed, tag=f"relabelled-{row.tag}".strip("-"), variants="cl", relabel=True)
    for name, build in {
        "flip.default": one([0]),
        "narrow_copy.default": one(0, 1, 1),
        "glu.default": lambda g: (g.x(g.resized(0, 4)), 0),
        "_log_softmax.default": one(0, False),
        "unsqueeze_copy.default": one(1),
    }.items():
        yield Row(name, build, "cl cl-hw1", "outermost")
    yield Row("_softmax.default", one(0, False), "cl", "relabelled-outermost", relabel=True)
    for name in ("var.correction", "var_mean.correction"):
        yield Row(name, one([-1]), "cl", "relabelled-last", {"keepdim": True}, relabel=True)
    yield Row("any.dims", lambda g: (g.coarse() > 1, [1, 3], True), "cl", "relabelled-apart", relabel=True)
    yield Row("any.dims", lambda g: (g.coarse() > 1, [3], True), "cl", "relabelled-last", relabel=True)
    yield Row("amax.default", one([0, 1], True), "cl", "relabelled-leading", relabel=True)
    yield Row("argmax.default", one(None, True), "cl", "relabelled-all", relabel=True)
    yield Row("view_as_real_copy.default", one(), "c64-cl", "relabelled", relabel=True)
    yield Row("scatter_add.default", lambda g: (g.x(), 1, g.index(g.shape, g.c), g.x()), "swap", "other-order")
    yield Row("select_copy.int", one(2, 1), "cl-5d", "relabelled", relabel=True)
    yield Row(
        "select_scatter.default", lambda g: (g.x(), g.x((1, g.c, g.h, g.w)), 2, 1), "cl-5d", "relabelled", relabel=True
    )
    yield Row("roll.default", one([1], [0]), "cl", "relabelled-outermost", relabel=True)
    yield Row("flip.default", one([0, 1, 2, 3]), "cl", "all")
    yield Row("flip.default", one([2, 3]), "cl cl-hw1", "spatial")
    yield Row("constant_pad_nd.default", one([0, 0, 0, 0, 0, 0, 1, 2]), "cl", "outermost")
    yield Row("_log_softmax.default", one(2, False), "cl cl-hw1", "rows")
    yield Row("nonzero.default", lambda g: (g.coarse((g.w,)),), "f32", "vector")
    yield Row("var.correction", one([1]), "swap", "other-order")
    yield Row("var.correction", one([0, 1]), "cl", "leading")
    yield Row("var.correction", one([1, 3]), "cl", "apart")


def shape_rows() -> Iterator[Row]:
    yield Row("narrow_copy.default", one(1, -2, 1), "f32", "from-end")
    yield Row("narrow_copy.default", one(-1, 1, 0), "f32", "nothing")
    yield Row("cat.default", lambda g: ([g.x(), g.x(g.resized(1, 0)), g.x()], 1), "f32 c64", "gap")
    yield Row("cat.default", lambda g: ([g.x(), g.y()], 1), "i32_f32 i8_u8", "direct", skip_dim_order=True)
    yield Row("slice_copy.Tensor", one(2, 5, 1), "f32 c64", "backwards")
    yield Row("expand_copy.default", one([2, 3]), "0d", "scalar")
    yield Row("repeat.default", one([2, 0, 1, 1]), "f32", "never")
    yield Row("roll.default", one([-11, 2, 20], [1, 1, 3]), "f32", "far")
    yield Row("tril.default", one(2), "f32 c64", "above")
    yield Row("unfold_copy.default", one(-1, 3, 1), "f32", "overlap", fits=roomy)
    yield Row("diagonal_copy.default", one(9, 0, 1), "f32", "outside")
    yield Row("constant_pad_nd.default", one([2, -1, -1, -1], -math.inf), "f32 cl", "crop", fits=roomy)
    yield Row("replication_pad2d.default", one([9, 0, 0, 9]), "i32", "wide")
    for name in ("flip", "permute_copy", "squeeze_copy"):
        yield Row(f"{name}.{'dims' if name == 'squeeze_copy' else 'default'}", one([]), "0d", "scalar")
    for name, build in {
        "flip.default": one([1]),
        "permute_copy.default": one([1, 0, 3, 2]),
        "stack.default": lambda g: ([g.x(), g.x()], 1),
        "split_copy.Tensor": one(1, 1),
        "unbind_copy.int": one(1),
        "constant_pad_nd.default": one([1, 1]),
        "sum.dim_IntList": one([1]),
        "index.Tensor": lambda g: (g.x(), [g.index((2,), g.n)]),
        "gather.default": lambda g: (g.x(), 1, g.index(g.shape, g.c)),
        "copy.default": lambda g: (g.x(), g.x(g.per_channel())),
    }.items():
        yield Row(name, build, "c64", "complex")
    cast = {"fn": torch.ops.aten._to_copy.default, "expect": "dim_order_ops::_to_dim_order_copy.out"}
    yield Row("_to_dim_order_copy", one(), "f32 bf16", "to_c64", {"dtype": torch.complex64}, **cast)
    yield Row("_to_dim_order_copy", one(), "c64", "to_f32", {"dtype": torch.float32}, **cast)
    yield Row("_to_dim_order_copy", one(lo=-300, hi=300), "f32 i64", "to_u8", {"dtype": torch.uint8}, **cast)
    yield Row("_to_dim_order_copy", one(), "nan", "to_i64", {"dtype": torch.int64}, **cast)


def indexing_edge_rows() -> Iterator[Row]:
    yield Row("index.Tensor", lambda g: (g.x(), [g.mask((g.n, g.c))]), "f32", "mask")
    yield Row("index.Tensor", lambda g: (g.x(), [None, g.index((), g.c)]), "f32", "scalar")
    yield Row("index.Tensor", lambda g: (g.x(), [None, g.index((3, 2), g.c)]), "swap", "direct")
    yield Row("index_put.default", lambda g: (g.x(), [None, g.mask((g.c, g.h))], g.x(())), "f32", "mask")
    yield Row("index_put.default", lambda g: (g.x(), [g.mask()], g.x(()), True), "f32 rmixed", "whole-mask")
    yield Row("index_put.default", lambda g: (g.x(), [g.index((9,), g.n)], g.x((g.w,)), True), "bool", "accumulate")
    for tag, build, accumulate in (
        ("accumulate", lambda g: (g.x(), [g.index((4,), g.n)], g.x(g.resized(0, 4))), True),
        ("negative", lambda g: (g.x(), [g.order(g.n)[:2] - g.n], g.x(g.resized(0, 2))), False),
        ("broadcast", lambda g: (g.x(), [g.order(g.n)[:2].clone()], g.x((g.w,))), False),
        ("unit", lambda g: (g.x(g.resized(0, 1)), [None, g.order(g.c)[:2].clone()], g.x((2, g.h, g.w))), False),
        ("two", lambda g: (g.x(), [g.order(2), g.order(2)], g.x((2, g.h, g.w))), False),
    ):
        yield Row(
            "index_put_",
            build,
            "f32",
            tag,
            expect="aten::index_put_",
            reinplace=True,
            fn=lambda x, at, values, add=accumulate: torch.ops.aten.index_put(-x, at, values, add),
        )
    yield Row("gather.default", lambda g: (g.x(), 0, g.index((), 1)), "0d", "scalar")
    yield Row("gather.default", lambda g: (g.x(), 1, g.index(g.resized(1, 0), g.c)), "f32", "nothing")
    yield Row("index_select.default", lambda g: (g.x(), 2, g.index((), g.h)), "f32", "scalar")
    yield Row("masked_scatter.default", lambda g: (g.x(), g.mask((g.w,)), g.x()), "f32 rmixed", "row")
    yield Row("bucketize.Tensor", lambda g: (g.x(), g.y((5,)).sort().values), "f16_f32 bool_f32 i64_f16", "types")
    yield Row("bucketize.Tensor", lambda g: (g.x(), torch.linspace(-2, 2, 5)), "nan", "special")
    yield Row("bucketize.Tensor", lambda g: (g.x(), torch.linspace(-2, 2, 5)), "nan", "special-right", {"right": True})


def value_rows() -> Iterator[Row]:
    def long(*attributes: object) -> Build:
        return lambda g: (g.x((2, 3000), 0.5, 1.5), *attributes)

    for name, attributes in {
        "sum.dim_IntList": ([1],),
        "mean.dim": ([1],),
        "var.correction": ([1],),
        "var_mean.correction": ([1],),
        "cumsum.default": (1,),
        "_log_softmax.default": (1, False),
    }.items():
        yield Row(name, long(*attributes), "bf16", "long")
    yield Row("sum.dim_IntList", long([0, 1]), "bf16", "long-all")
    yield Row("sum.dim_IntList", one([1], lo=2**40, hi=2**41), "i64", "large")
    yield Row("sum.dim_IntList", one([1, 2], lo=2**40, hi=2**41), "i64", "large-plane")
    yield Row("mean.dim", one([1]), "i32", "dtype", {"dtype": torch.float32})
    yield Row("mean.dim", one([0]), "empty", "nothing")
    yield Row("sum.dim_IntList", one([0]), "empty 0d", "first")
    for name in ("var.correction", "var_mean.correction"):
        yield Row(name, one([1]), "f32", "no-freedom", {"correction": 9})
    for name in ("argmax.default", "max.dim", "cummin.default", "cumsum.default"):
        yield Row(name, one(0), "0d", "scalar")
    yield Row("max.dim", lambda g: (g.coarse(), 1), "f32 bool", "ties")
    yield Row("cummin.default", lambda g: (g.coarse(), 1), "f32 bool f16", "ties")
    yield Row("max.default", one(), "nan bool", "special")
    yield Row("topk.default", lambda g: (g.coarse((3, 40)), 7), "f32", "ties")
    yield Row("topk.default", lambda g: (g.x((3, 200)), 2), "nan", "few")
    yield Row("topk.default", lambda g: (g.x((3, 40)), 7, -1, True, False), "f32", "unsorted")
    yield Row("any.dims", lambda g: (g.coarse(), []), "f32", "none")
    for name in ("_softmax.default", "_log_softmax.default"):
        yield Row(name, one(-1, False), "nan 0d", "special")
        yield Row(name, lambda g: (torch.full((2, 3), -math.inf), 1, False), "f32", "masked")
    for width in (32, 300):
        yield Row(
            "native_layer_norm.default",
            lambda g, w=width: (g.x((3, w), 99, 101), [w], None, None, 1e-5),
            "f32",
            f"offset{width}",
        )
    yield Row("native_layer_norm.default", lambda g: (g.x(), [g.w], g.y((g.w,)), None, 1e-5), "f64 f16_f32", "weight")
    yield Row(
        "native_group_norm.default",
        lambda g: (g.x((2, 4, 8), 999, 1001), None, None, 2, 4, 8, 2, 1e-5),
        "f32",
        "offset",
    )
    yield Row(
        "_native_batch_norm_legit.no_stats",
        lambda g: (g.x((2, 4, 8), 999, 1001), None, None, True, 0.1, 1e-5),
        "f32",
        "offset",
    )
    yield Row(
        "_native_batch_norm_legit.no_stats",
        lambda g: (g.x((2, 2, 900), 1, 9), None, None, True, 0.1, 1e-5),
        "f16",
        "long",
    )
    yield Row("native_dropout.default", one(0.0, True), "f32", "keep-all")
    yield Row("native_dropout.default", one(1.0, True), "f32", "drop-all")
    yield Row("arange.start_step", lambda g: (2**55 + 1, 2**55 + 65, 16), "i64", "large")
    yield Row("arange.start_step", lambda g: (0.5, 4.2, 1.5), "i64", "fraction", {"dtype": torch.int64})
    yield Row("full.default", lambda g: ([2, 3], -1), "u8", "wraps", {"dtype": torch.uint8})
    yield Row("full.default", lambda g: ([2, 3], -math.inf), "f16", "infinite", {"dtype": torch.float16})
    yield Row("scalar_tensor.default", lambda g: (-1e9,), "f16", "overflow", {"dtype": torch.float16})
    yield Row("full_like.default", one(2**55 + 1), "i64", "large")


def edge_cases() -> list[Case]:
    tables = (layout_rows, shape_rows, indexing_edge_rows, value_rows, pointwise_rows)
    return [Case(row, variant) for table in tables for row in table() for variant in row.variants.split()]
