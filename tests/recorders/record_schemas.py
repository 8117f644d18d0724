"""Write model/graph/operator_schemas.txt from the installed PyTorch and ExecuTorch. Needs the newest release.

The table holds every operator that the runtime registers, in all its overloads and in-place forms, and the ones that
torch.nn exports before they are decomposed.
"""

import sys
import typing
from pathlib import Path

import torch
import typing_extensions

if not hasattr(typing, "override"):  # Cadence's modules expect Python 3.12
    typing.override = typing_extensions.override

import executorch.backends.cadence.aot.ops_registrations  # noqa: E402, F401
import executorch.exir.passes.executorch_prim_ops_registry  # noqa: E402, F401
import executorch.extension.llm.custom_ops.custom_ops  # noqa: E402, F401
import executorch.kernels.quantized  # noqa: E402, F401
from executorch.exir.operator.convert import to_out_variant  # noqa: E402
from executorch.extension.pybindings import portable_lib  # noqa: E402

ROOT = Path(__file__).resolve().parents[2]
WHOLE_NAMESPACES = ("dim_order_ops", "et_copy", "executorch_prim", "llama", "quantized_decomposed")
BEFORE_DECOMPOSITION = """
    _assert_async _assert_scalar _assert_tensor_metadata _native_batch_norm_legit_functional _reshape_alias
    _safe_softmax _scaled_dot_product_flash_attention_for_cpu _unsafe_index _unsafe_index_put _unsafe_view _weight_norm
    adaptive_avg_pool1d adaptive_avg_pool2d adaptive_avg_pool3d adaptive_max_pool1d adaptive_max_pool2d addcdiv addcmul
    addmv all alpha_dropout argsort avg_pool1d avg_pool3d baddbmm batch_norm broadcast_tensors broadcast_to celu
    channel_shuffle chunk clamp_max clamp_min col2im concat contiguous conv1d conv2d conv3d conv_transpose1d
    conv_transpose2d conv_transpose3d cosine_similarity cumprod diff dot dropout einsum empty_like empty_permuted
    empty_strided expand_as eye feature_dropout flatten grid_sampler group_norm gru hardshrink hardsigmoid hardswish
    im2col index_add index_copy instance_norm layer_norm lerp lift_fresh linalg_vector_norm linspace log_sigmoid
    log_sigmoid_forward log_softmax logsumexp lstm matmul max_pool1d max_pool2d max_pool3d max_pool3d_with_indices mish
    movedim mv nan_to_num native_batch_norm new_empty new_full new_ones new_zeros norm numpy_T mT ones_like outer pad
    prelu _prelu_kernel relu6 reshape reshape_as rms_norm scaled_dot_product_attention selu silu softmax softplus
    softshrink sort square std swapaxes sym_constrain_range sym_constrain_range_for_size sym_stride threshold tile to
    triu true_divide type_as unflatten unsafe_split upsample_bicubic2d upsample_linear1d upsample_nearest1d
    upsample_nearest3d upsample_trilinear3d view_as view_as_complex zero zeros_like __and__ __or__
    __iand__ __ior__ __xor__ _upsample_nearest_exact1d _upsample_nearest_exact2d _upsample_nearest_exact3d absolute clip
    concatenate divide feature_alpha_dropout greater greater_equal gru_cell less less_equal lstm_cell
    max_pool1d_with_indices meshgrid moveaxis multiply negative not_equal one_hot rnn_relu rnn_relu_cell rnn_tanh
    rnn_tanh_cell subtract swapdims tensor_split _adaptive_avg_pool3d scatter_reduce
""".split()
# The runtime's own spellings of operators that torch has no schema for.
RUNTIME_ONLY = [
    "executorch_prim::et_copy_index.tensor | inout Tensor to; Tensor from; int index |  |  |",
    "executorch_prim::et_view.default | Tensor self; int[] size | Tensor |  |",
    "executorch_prim::floordiv.int | int a; int b | int |  |",
    "executorch_prim::mod.int | int a; int b | int |  |",
]


def full_name(schema):
    return f"{schema.name}.{schema.overload_name}".rstrip(".")


def type_name(kind):
    if isinstance(kind, torch.OptionalType):
        return type_name(kind.getElementType()) + "?"
    if isinstance(kind, torch.ListType):
        return type_name(kind.getElementType()) + "[]"
    name = str(kind)
    return {"number": "Scalar", "SymInt": "int", "SymBool": "bool", "SymFloat": "float"}.get(name, name)


def describe(argument):
    written = argument.alias_info is not None and argument.alias_info.is_write
    role = "out " if argument.is_out else "inout " if written else ""
    default = "=" + repr(argument.default_value).replace(", ", ",") if argument.has_default_value() else ""
    return f"{role}{type_name(argument.real_type)} {argument.name}{default}"


def wanted_names():
    registered = {name.split(".")[0] for name in portable_lib._get_operator_names()}
    views = {name.removesuffix("_copy") for name in registered}
    names = registered | views | {f"aten::{name}" for name in BEFORE_DECOMPOSITION}
    return names | {name + "_" for name in names} | {"cadence::quantized_w8a32_conv"}


def wanted_overloads():
    names = wanted_names()
    dispatched = set(torch._C._dispatch_get_all_op_names())
    for schema in torch._C._jit_get_all_schemas():
        namespace, name = schema.name.split("::")
        if schema.name not in names and namespace not in WHOLE_NAMESPACES:
            continue
        named_dims = "Dimname" in str(schema) or "str[" in str(schema) or "str dim" in str(schema)
        if full_name(schema) in dispatched and not named_dims:
            yield getattr(getattr(getattr(torch.ops, namespace), name), schema.overload_name or "default")


def out_variant(overload):
    if overload._schema.is_mutable:
        return ""
    try:
        return full_name(to_out_variant(overload)[0]._schema)
    except Exception:  # ExecuTorch raises several kinds where there is none
        return ""


def table_of(name):
    """A backend's operators go into its own folder."""
    backend = ROOT / "runtime/backends" / name.split("::")[0]
    return (backend if backend.is_dir() else ROOT / "model/graph") / "operator_schemas.txt"


def main():
    overloads = {full_name(overload._schema): overload for overload in wanted_overloads()}
    outs = {name: out_variant(overload) for name, overload in sorted(overloads.items())}
    # to_out_variant misses these, though the Edge dialect's own search finds them.
    outs |= {name: f"{name}_out" for name in outs if name.startswith("aten::pow.") and f"{name}_out" in outs}
    functional = {out: name for name, out in reversed(outs.items()) if out}
    lines = {line.split()[0]: line for line in RUNTIME_ONLY}
    for name, overload in overloads.items():
        parameters = "; ".join(map(describe, overload._schema.arguments))
        returns = "; ".join(type_name(result.real_type) for result in overload._schema.returns)
        fields = (name, parameters, returns, outs[name], functional.get(name, ""))
        lines.setdefault(name, " | ".join(fields).rstrip())
    header = "# name | parameters | returns | out variant | functional form. See tests/recorders/record_schemas.py.\n"
    for table in set(map(table_of, lines)):
        table.write_text(header + "".join(lines[name] + "\n" for name in sorted(lines) if table_of(name) == table))
    for name in portable_lib._get_operator_names():
        if name not in lines:
            print("no schema for", name, file=sys.stderr)


if __name__ == "__main__":
    main()
