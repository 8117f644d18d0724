"""Record the dtype, sizes, strides and offset that FakeTensors give each operator, in several input layouts.

PYTHONPATH=../corpus python record_fake_tensors.py ../fixtures/meta/fake_tensors.zip
"""

import json
import logging
import sys
import zipfile

import executorch.exir.passes.dim_order_ops_registry  # noqa: F401  (defines the dim order operators)
import executorch.kernels.quantized  # noqa: F401
import torch
from op_cases import LAYOUTS, Gen, all_cases
from record_ops import apply_layout
from torch._subclasses import FakeTensorMode
from torch.utils import _pytree as pytree

aten = torch.ops.aten
CL = torch.channels_last

# Calls that take one tensor of rank 4, and that the runtime's own table lacks: views, and copies in a given layout.
ON_AN_IMAGE = [
    (aten.view.default, lambda x: ([x.shape[0], x.shape[1], -1],), {}),
    (aten.view.default, lambda x: ([1, *x.shape[:2], 1, *x.shape[2:]],), {}),
    (aten._unsafe_view.default, lambda x: ([-1],), {}),
    (aten.reshape.default, lambda x: ([x.shape[0], -1],), {}),
    (aten.reshape.default, lambda x: ([x.shape[0], x.shape[1], -1],), {}),
    (aten.flatten.using_ints, lambda x: (2,), {}),
    (aten.flatten.using_ints, lambda x: (1, 2), {}),
    (aten.unflatten.int, lambda x: (1, [1, -1]), {}),
    (aten.squeeze.default, lambda x: (), {}),
    (aten.narrow.default, lambda x: (2, -1, 1), {}),
    (aten.slice.Tensor, lambda x: (3, -100, 2**63 - 1, 2), {}),
    (aten.chunk.default, lambda x: (2, 1), {}),
    (aten.movedim.int, lambda x: (1, -1), {}),
    (aten.swapaxes.default, lambda x: (1, 3), {}),
    (aten.mT.default, lambda x: (), {}),
    (aten.numpy_T.default, lambda x: (), {}),
    (aten.expand_as.default, lambda x: (x,), {}),
    (aten.view_as.default, lambda x: (x,), {}),
    (aten.contiguous.default, lambda x: (), {}),
    (aten.contiguous.default, lambda x: (), {"memory_format": CL}),
    (aten.to.dtype, lambda x: (torch.float32,), {}),
    (aten.to.dtype, lambda x: (torch.float16,), {}),
    (aten.to.dtype_layout, lambda x: (), {"memory_format": CL}),
    (aten.relu_.default, lambda x: (), {}),
    (aten.add.Tensor, lambda x: (2.5,), {}),
    (aten.mul.Tensor, lambda x: (torch.tensor(2.0, dtype=torch.float64),), {}),
    *[
        (op, lambda x: (), options)
        for op in (aten.clone.default, aten._to_copy.default, aten.empty_like.default)
        for options in ({}, {"memory_format": CL}, {"memory_format": torch.contiguous_format})
    ],
    *[
        (op, lambda x: (), options)
        for op in (torch.ops.dim_order_ops._clone_dim_order.default, torch.ops.dim_order_ops._to_dim_order_copy.default)
        for options in ({}, {"dim_order": [0, 2, 3, 1]}, {"dim_order": [0, 1, 2, 3]})
    ],
]


def name_of(op):
    return f"{op._schema.name}.{op._schema.overload_name}".rstrip(".")


def encode(value):
    if isinstance(value, torch.Tensor):
        return {
            "dtype": str(value.dtype)[6:],
            "sizes": list(value.shape),
            "strides": list(value.stride()),
            "offset": value.storage_offset(),
        }
    if isinstance(value, (list, tuple)):
        return [encode(item) for item in value]
    if isinstance(value, torch.dtype):
        return {"scalar_type": str(value)[6:]}
    if isinstance(value, torch.memory_format):
        formats = [torch.contiguous_format, torch.preserve_format, CL, torch.channels_last_3d]
        return {"memory_format": formats.index(value)}
    return value


def record(op, args, kwargs):
    """One line of JSON, or None if FakeTensors reject the call or cannot tell its sizes."""
    try:
        with FakeTensorMode() as mode:
            result = op(*pytree.tree_map_only(torch.Tensor, mode.from_tensor, args), **kwargs)
        named = dict(zip((argument.name for argument in op._schema.arguments), args)) | kwargs
        call = {"target": name_of(op), "args": {name: encode(value) for name, value in named.items()}}
        return json.dumps(call | {"result": encode(result)}, allow_nan=False)
    except Exception:
        return None


def in_layout(args, layout):
    leaves, structure = pytree.tree_flatten(args)
    tensors = iter(apply_layout([leaf for leaf in leaves if isinstance(leaf, torch.Tensor)], layout))
    return pytree.tree_unflatten([next(tensors) if isinstance(x, torch.Tensor) else x for x in leaves], structure)


def view_form(op):
    name = op._schema.name.removeprefix("aten::")
    packet = getattr(aten, name.removesuffix("_copy"), None) if name.endswith("_copy") and name[0] != "_" else None
    return getattr(packet, op._overloadname, None)


def calls():
    for case in all_cases():
        if case.row.fn:
            continue
        gen, op = Gen(case, 1), case.row.overload()
        args = case.row.build(gen)
        is_first = case.variant == case.row.variants.split()[0]
        for layout in (None, *LAYOUTS) if is_first else (gen.layout,):
            for form in filter(None, (op, view_form(op))):
                yield form, in_layout(args, layout), case.row.kw
    for sizes in ([2, 3, 4, 5], [2, 1, 4, 5], [2, 3, 1, 1], [1, 4, 1, 5]):
        images = [in_layout(torch.zeros(sizes), layout) for layout in (None, "cl", "swap")]
        images += [images[1][:, :, :, 1:], images[0][:1].expand(sizes), images[0].half()]
        for image in filter(torch.numel, images):
            for op, rest, kwargs in ON_AN_IMAGE:
                yield op, (image, *rest(image)), kwargs


def main():
    logging.disable(logging.CRITICAL)
    lines = sorted(set(filter(None, (record(*call) for call in calls()))))
    with zipfile.ZipFile(sys.argv[1], "w") as archive:
        archive.writestr(zipfile.ZipInfo("calls.json"), "[\n" + ",\n".join(lines) + "\n]\n", zipfile.ZIP_DEFLATED)
    print(len(lines), "calls")


if __name__ == "__main__":
    main()
