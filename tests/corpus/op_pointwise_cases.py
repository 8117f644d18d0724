"""More rows for op_edge_cases.py: broadcasts, dtypes and divisors that pick another path in an elementwise kernel."""

from collections.abc import Iterator

import torch
from op_cases import Gen, Row, one


def broadcast_rows() -> Iterator[Row]:
    shapes = {
        "one": lambda g: (g.shape, (1, 1, 1, 1)),
        "one-left": lambda g: ((1, 1, 1, 1), g.shape),
        "batch": lambda g: (g.shape, g.resized(0, 1)),
        "rows-left": lambda g: (g.resized(2, 1), g.shape),
        "image-plane": lambda g: (g.resized(0, 1), (1, 1, g.h, g.w)),
        "image-row": lambda g: ((1, 1, g.h, g.w), (1, 1, 1, g.w)),
        "outer": lambda g: (g.resized(1, 1), g.resized(3, 1)),
        "pixel": lambda g: ((g.n, g.c, 1, 1), g.per_channel()),
        "thin": lambda g: ((g.n, g.c, 1, g.w), (g.n, 1, 1, g.w)),
    }
    for tag, pair in shapes.items():

        def build(g: Gen, pair=pair) -> tuple[torch.Tensor, torch.Tensor]:
            return g.x(pair(g)[0]), g.divisor(pair(g)[1])

        yield Row("add.Tensor", build, "cl f16-cl", tag)
        yield Row("maximum.default", build, "cl", tag)
        if tag in ("one", "one-left", "rows-left"):
            yield Row("div.Tensor", build, "cl", tag)
    for op in ("add.Tensor", "sub.Tensor"):
        yield Row(op, lambda g: (g.x((1,)), g.y()), "f32 f16", "alpha-one-left", {"alpha": 3})
        yield Row(op, lambda g: (g.x((1,)), g.y((1,))), "f32", "alpha-both-one", {"alpha": 3})
    yield Row("le.Tensor", lambda g: (g.x(g.resized(-1, 1)), g.y()), "bool f32", "column-left")
    yield Row("le.Tensor", lambda g: (g.x(), g.y(g.resized(1, 1))), "bool-cl", "flags")
    yield Row("gelu.default", one(), "swap", "other-order")


def dtype_rows() -> Iterator[Row]:
    for name in ("add", "sub", "mul", "div"):
        yield Row(f"{name}.Tensor", lambda g: (g.x(), g.y()), "c64 f64_f16", "wide")
    for name in ("add", "sub", "mul"):
        yield Row(f"{name}.Tensor", lambda g: (g.x(), g.y((g.w,))), "c64", "complex-row")
    yield Row("mul.Tensor", lambda g: (g.x(lo=0, hi=200), g.y(lo=0, hi=200)), "u8", "wraps")
    yield Row("mul.Scalar", one(2), "bool", "flags")
    yield Row("add.Scalar", one(2), "bool u8", "whole")
    yield Row("neg.default", one(), "c64", "complex")
    yield Row("lt.Scalar", one(0.1), "f16 i32", "tenth")
    yield Row("clamp.default", one(-0.5, 1e5), "f16 i8", "wide")
    yield Row("pow.Tensor_Scalar", one(0.5, lo=0), "f32 i32", "root")
    yield Row("pow.Tensor_Scalar", one(2), "bf16 i8 nan", "square")
    yield Row("where.self", lambda g: (g.mask(), g.x(), g.y()), "bool i64 bf16", "wide")
    yield Row("bitwise_left_shift.Tensor", lambda g: (g.x(), g.y(lo=0, hi=12)), "i8", "far")
    yield Row("gelu.default", one(lo=-9, hi=9), "f64", "wide")
    yield Row("gelu.default", one(), "nan", "tanh-special", {"approximate": "tanh"})
    for name in ("exp", "tanh", "rsqrt", "elu", "leaky_relu", "abs"):
        yield Row(f"{name}.default", one(), "nan", "special")


def zero_divisor_rows() -> Iterator[Row]:
    for op in ("floor_divide.default", "remainder.Tensor", "fmod.Tensor"):
        yield Row(op, lambda g: (g.coarse(), g.coarse()), "f32", "by-zero")
    for mode in ("floor", "trunc"):
        yield Row(
            "div.Tensor_mode", lambda g: (g.coarse(), g.coarse()), "f32", f"{mode}-by-zero", {"rounding_mode": mode}
        )


def pointwise_rows() -> Iterator[Row]:
    yield from broadcast_rows()
    yield from dtype_rows()
    yield from zero_divisor_rows()
