"""Compiles a model for each backend, and runs the result without dimscope, on whatever can stand for the device.

    XNNPACK             the real runtime
    TOSA                the reference model in tosa-tools
    Cortex-M, Cadence   the lowered graph in Python, on the backend's own reference operators
    Vulkan              the graph that the backend serializes, in Python
"""

import copy
import gc
import json
import os
import signal
import subprocess
import sys
import tempfile
import typing
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import dimscope
import torch
import typing_extensions
from executorch.exir import EdgeCompileConfig, EdgeProgramManager, to_edge, to_edge_transform_and_lower
from torch.utils import _pytree as pytree
from torchao.quantization.pt2e.quantize_pt2e import convert_pt2e, prepare_pt2e

typing.override = typing_extensions.override  # Cadence's compiler needs it, and Python 3.11 lacks it.


@dataclass
class Compiled:
    model: Callable  # What the program should compute: the quantized model, if there is one.
    run: Callable


def quantized(model, inputs, quantizer):
    prepared = prepare_pt2e(torch.export.export(model, inputs).module(check_guards=False), quantizer)
    prepared(*copy.deepcopy(inputs))
    return convert_pt2e(prepared)


def in_python(program, run_blob=None):
    """`run_blob` takes a delegate's blob, its arguments and the vals of its results."""
    module = copy.deepcopy(program).module()

    class WithDelegates(torch.fx.Interpreter):
        def run_node(self, node):
            if "executorch_call_delegate" not in str(node.target):
                return super().run_node(node)
            (lowered, *arguments), _ = self.fetch_args_kwargs_from_env(node)
            return run_blob(lowered.processed_bytes, arguments, node.meta["val"])

    return lambda *inputs: WithDelegates(module).run(*inputs)


def portable(model, inputs, *partitioners):
    from executorch.extension.pybindings.portable_lib import _load_for_executorch_from_buffer

    edge = to_edge_transform_and_lower(torch.export.export(model, inputs), partitioner=list(partitioners))
    pte = edge.to_executorch().buffer
    return Compiled(model, lambda *given: _load_for_executorch_from_buffer(pte).forward(given))


def xnnpack(model, inputs):
    from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner

    return portable(model, inputs, XnnpackPartitioner())


def in_int8(flow, model, inputs):
    import executorch.extension.pybindings.portable_lib  # noqa: F401
    import executorch.kernels.quantized  # noqa: F401
    from executorch.backends.xnnpack.quantizer import xnnpack_quantizer as xq

    config = xq.get_symmetric_quantization_config(is_per_channel=True)
    return flow(quantized(model, inputs, xq.XNNPACKQuantizer().set_global(config)), inputs)


def vulkan(model, inputs):
    from unittest import mock

    from executorch.backends.vulkan import vulkan_preprocess as backend
    from executorch.backends.vulkan.partitioner.vulkan_partitioner import VulkanPartitioner

    graphs = {}

    def serialize(*args, real=backend.serialize_vulkan_graph):
        blob = real(*args)
        graphs[blob] = builder.call_args.args[0]
        return blob

    def run_graph(blob, arguments, _):
        program = graphs[blob]
        weights, given = program.state_dict | program.constants, iter(arguments)
        specs = program.graph_signature.input_specs
        for node in program.graph.nodes:  # PyTorch refuses a bound that is too large for float32.
            node.args = pytree.tree_map_only(float, lambda bound: min(max(bound, -3e38), 3e38), node.args)
        program.graph_module.recompile()
        return program.graph_module(*(weights[spec.target] if spec.target else next(given) for spec in specs))

    with mock.patch.object(backend, "VkGraphBuilder", wraps=backend.VkGraphBuilder) as builder:
        with mock.patch.object(backend, "serialize_vulkan_graph", serialize):
            edge = to_edge_transform_and_lower(torch.export.export(model, inputs), partitioner=[VulkanPartitioner()])
    run = in_python(edge.exported_program(), run_graph)
    edge.to_executorch()
    return Compiled(model, run)


def on_reference_model(blob, arguments, vals):
    import tosa_reference_model

    arrays = [tensor.permute(tensor.dim_order()).contiguous().numpy() for tensor in arguments]
    results, status = tosa_reference_model.run(blob, arrays, initialize_variable_tensor_from_numpy=True)
    if status != tosa_reference_model.GraphStatus.TOSA_VALID:
        raise RuntimeError(f"the reference model says {status}")
    tensors = []
    for result, val in zip(results, vals):
        order = val.dim_order()
        as_it_lies = torch.from_numpy(result).to(val.dtype).reshape([val.shape[dim] for dim in order])
        tensors.append(as_it_lies.permute([order.index(dim) for dim in range(val.dim())]))
    return tensors


def tosa(model, inputs, profile="FP", config=None):
    from executorch.backends.arm import quantizer as arm
    from executorch.backends.arm.tosa.compile_spec import TosaCompileSpec
    from executorch.backends.arm.tosa.partitioner import TOSAPartitioner

    spec = TosaCompileSpec(f"TOSA-1.0+{profile}")
    if config:
        quantizer = arm.TOSAQuantizer(spec)
        quantizer.set_global(getattr(arm.arm_quantizer, config)())
        model = quantized(model, inputs, quantizer)
    edge = to_edge_transform_and_lower(
        torch.export.export(model, inputs),
        partitioner=[TOSAPartitioner(spec)],
        compile_config=EdgeCompileConfig(_check_ir_validity=False),
    )
    run = in_python(edge.exported_program(), on_reference_model)
    edge.to_executorch()
    return Compiled(model, run)


def cortex_m(model, inputs):
    from executorch.backends.cortex_m.passes.cortex_m_pass_manager import CortexMPassManager
    from executorch.backends.cortex_m.quantizer.quantizer import CortexMQuantizer

    model = quantized(model, inputs, CortexMQuantizer())
    kept = [torch.ops.aten.linear.default, torch.ops.aten.hardsigmoid.default, torch.ops.aten.hardswish.default]
    config = EdgeCompileConfig(preserve_ops=kept, _check_ir_validity=False)
    edge = to_edge(torch.export.export(model, inputs), compile_config=config)
    edge = EdgeProgramManager(CortexMPassManager(edge.exported_program()).transform(), compile_config=config)
    run = in_python(edge.exported_program())
    edge.to_executorch()
    return Compiled(model, run)


def cadence(model, inputs, *, is_quantized=False):
    from executorch.backends.cadence.aot import compiler, ref_implementations  # noqa: F401

    edge = (compiler.quantize_and_export_to_cadence if is_quantized else compiler.export_to_cadence)(model, inputs)
    run = in_python(edge.exported_program())
    edge.to_executorch()
    return Compiled(model, run)


FLOWS = {
    "xnnpack": xnnpack,
    "xnnpack_int8": lambda *case: in_int8(xnnpack, *case),
    "vulkan": vulkan,
    "vulkan_int8": lambda *case: in_int8(vulkan, *case),
    "tosa_float": tosa,
    "tosa_int8": lambda *case: tosa(*case, "INT", "get_symmetric_quantization_config"),
    "tosa_int16": lambda *case: tosa(*case, "INT+int16", "get_symmetric_a16w8_quantization_config"),
    "cortex_m": cortex_m,
    "cadence": cadence,
    "cadence_int8": lambda *case: cadence(*case, is_quantized=True),
}


def as_flow_takes(flow, model, inputs):
    """Cortex-M lowers a convolution or a pool only if it is channels-last."""
    has_window = any(word in type(layer).__name__ for layer in model.modules() for word in ("Conv", "Pool"))

    def laid_out(tensor):
        is_image = flow == "cortex_m" and has_window and tensor.dim() == 4
        return tensor.to(memory_format=torch.channels_last) if is_image else tensor

    return pytree.tree_map_only(torch.Tensor, laid_out, inputs)


def sqnr(actual, expected):
    """In decibels, up to 200. The least of all the outputs."""
    figures = [200.0]
    for got, wanted in zip(reversed(pytree.tree_leaves(actual)), reversed(pytree.tree_leaves(expected))):
        if got.shape != wanted.shape:
            return -200.0
        got, wanted = got.double(), wanted.double()
        differs = (got != wanted) & ~(got.isnan() & wanted.isnan())
        noise = (got - wanted)[differs].nan_to_num(1e30).square().sum()
        signal = wanted.nan_to_num(0, 0, 0).square().sum()
        figures.append(float(10 * torch.log10((signal + 1e-20) / noise)) if noise > 0 else 200.0)
    return min(figures)


def record(flow, model, inputs, trace):
    """Captures the compile, and writes beside the trace what really came of it."""
    truth = {"outcome": "compile fails"}
    try:
        with dimscope.capture(trace):
            compiled = FLOWS[flow](model, inputs)
        trace.with_suffix(".truth").write_text(json.dumps(truth := {"outcome": "run fails"}))
        with torch.no_grad():
            actual = compiled.run(*copy.deepcopy(inputs))
            truth = {"outcome": "runs", "sqnr": sqnr(actual, compiled.model(*copy.deepcopy(inputs)))}
        torch.save([tensor.detach() for tensor in pytree.tree_leaves(actual)], trace.with_suffix(".outputs"))
    except Exception as error:
        truth["error"] = f"{type(error).__name__}: {str(error)[:300]}"
    trace.with_suffix(".truth").write_text(json.dumps(truth))


def warm_up(flow):
    """Imports and hooks everything once, and keeps the children's garbage collectors off it."""
    with tempfile.TemporaryDirectory() as folder:
        model = torch.nn.Conv2d(4, 4, 1).eval()
        record(flow, model, as_flow_takes(flow, model, (torch.randn(1, 4, 2, 2),)), Path(folder, "warm.json"))
    gc.freeze()


def in_child(work, seconds=120):
    """A reference model or a runtime may end the process. The child starts with everything imported."""
    if pid := os.fork():
        os.waitpid(pid, 0)
        return
    try:
        signal.alarm(seconds)
        with open(os.devnull, "w") as nowhere:
            os.dup2(nowhere.fileno(), sys.stdout.fileno())
            os.dup2(nowhere.fileno(), sys.stderr.fileno())
        work()
    finally:
        os._exit(0)


def diagnose(binary, trace, *options):
    done = subprocess.run([binary, "run", trace, "--json", *options], capture_output=True, text=True)
    return json.loads(done.stdout) if done.stdout else {"verdict": f"status {done.returncode}: {done.stderr}", "findings": []}


def truth_of(trace: Path):
    path = trace.with_suffix(".truth")
    return json.loads(path.read_text()) if path.exists() else {"outcome": "compile fails"}
