"""Where the compiler is hooked, and what kind of step each hook records.

Hooks stay once they are installed, and do nothing while no capture is running. A name that a release lacks is skipped.
"""

import functools
import inspect
import sys
from collections.abc import Callable, Iterable
from traceback import walk_stack
from types import ModuleType
from typing import Any

from torch.export import ExportedProgram
from torch.fx import GraphModule, Node
from torch.nn import Module

from dimscope import _recorder
from dimscope._lanes import Subject, subject_of
from dimscope._operators import MODULES_WITH_BODIES
from dimscope._patching import Around, Function, is_wrapper, patch, patch_family, rebind_imported_names, wrap
from dimscope._quantization import observers_in, watch_calls
from dimscope._recorder import DELEGATION, Call
from dimscope._sources import Line
from dimscope._trace_file import TraceFile
from dimscope._values import OWN_NAMESPACES
from dimscope._witness import MODELLED_BACKENDS

Args = tuple[Any, ...]
Kwargs = dict[str, Any]
#: Says what step a call is, given the function and all its arguments. None if it is no step.
Describe = Callable[[Function, list[Any]], Call | None]


def _step(describe: Describe) -> Around:
    def around(function: Function, args: Args, kwargs: Kwargs) -> Any:
        recorder = _recorder.active
        run = functools.partial(function, *args, **kwargs)
        if recorder is None:
            return run()
        return recorder.record(lambda: describe(function, [*args, *kwargs.values()]), run)

    return around


def _first_graph(values: list[Any]) -> dict[str | None, Subject]:
    """Given both a graph and a program, a pass works on the graph, which may be the newer."""
    graphs = [value for value in values if isinstance(value, (ExportedProgram, GraphModule))]
    if not graphs:
        return {}
    program = next((graph for graph in graphs if isinstance(graph, ExportedProgram)), None)
    module = next((graph for graph in graphs if isinstance(graph, GraphModule)), None)
    return {None: Subject(graphs[0].graph_module if module is None else module, program)}


def _methods_in(value: Any) -> dict[str | None, Subject]:
    """The programs of a manager or a dictionary, or one program as `forward`."""
    programs = getattr(value, "_edge_programs", None) or getattr(value, "_execution_programs", None) or value
    if isinstance(programs, ExportedProgram):
        programs = {"forward": programs}
    if not isinstance(programs, dict):
        return {}
    return {name: subject for name, program in programs.items() if (subject := subject_of(program))}


def _function(kind: str = "pass", **options: Any) -> Around:
    return _step(lambda function, values: Call(function.__name__, kind, _first_graph(values), function, **options))


def _only_wraps_a_pass(name: str, definition: Any, held: Iterable[Any]) -> bool:
    """Whether it is a nameless helper of ExecuTorch's that holds one pass. The step is then that pass's."""
    if not name.startswith(("_", "<")) or not definition.__module__.startswith("executorch."):
        return False
    return any(is_wrapper(inspect.getattr_static(value, "__call__", None)) for value in held)


def _method(kind: str = "pass") -> Around:
    """A step under the name of the object's own class."""

    def describe(_: Function, values: list[Any]) -> Call:
        cls = type(values[0])
        is_quiet = _only_wraps_a_pass(cls.__name__, cls, getattr(values[0], "__dict__", {}).values())
        return Call(cls.__name__, kind, _first_graph(values[1:]), cls, owner=values[0], is_quiet=is_quiet)

    return _step(describe)


def _over_methods(kind: str = "stage", **options: Any) -> Around:
    def describe(function: Function, values: list[Any]) -> Call:
        subjects = next(filter(None, map(_methods_in, values)), {})
        # ExecuTorch's et_logger wraps its entry points without keeping their names.
        definition = inspect.getclosurevars(function).nonlocals.get("func", function)
        return Call(definition.__name__, kind, subjects, definition, results=_methods_in, **options)

    return _step(describe)


def _export(function: Function, values: list[Any]) -> Call:
    model = next(value for value in values if callable(value))
    subjects = _first_graph([model])
    return Call("export", "exporter", subjects, function, is_opaque=True, model=model)


def _export_training(function: Function, values: list[Any]) -> Call:
    """Adds the gradients to a program's results, so the new program is all that can say what those are."""
    return Call(function.__name__, "exporter", _first_graph(values), function, is_opaque=True)


def _preprocess(function: Function, values: list[Any]) -> Call | None:
    """Usually a static method, so only its own name tells whose it is."""
    owner = function.__qualname__.split(".")[-2]
    if owner == "BackendDetails":
        return None  # Its preprocess_multimethod calls `preprocess` for each partition.
    by_method = next((value for value in values if isinstance(value, dict)), {})
    programs = (program for partitions in by_method.values() for program in partitions)
    partitions: dict[str | None, Subject] = {str(i): Subject(one.graph_module, one) for i, one in enumerate(programs)}
    name = values[0].__name__ if isinstance(values[0], type) else owner
    return Call(name, "backend", partitions or _first_graph(values), function, results=lambda _: {})


def _intermediate_blob(function: Function, args: Args, kwargs: Kwargs) -> Any:
    """A backend's static method that gives a PreprocessResult, which other backends compile further."""
    result = function(*args, **kwargs)
    if recorder := _recorder.active:
        with recorder.file.tolerating("storing a blob"):
            recorder.keep_blob(function.__qualname__.split(".")[-2], bytes(result.processed_bytes))
    return result


def _define_node(function: Function, args: Args, kwargs: Kwargs) -> Any:
    """NodeVisitor.define_node(node, builder, ...)."""
    recorder = _recorder.active
    run = functools.partial(function, *args, **kwargs)
    if recorder is None or len(args) < 3 or not isinstance(args[1], Node):
        return run()
    operations = getattr(args[2], "xnodes", None)
    return recorder.visit(args[0], args[1], run, lambda: None if operations is None else len(operations))


def _reject(function: Function, args: Args, kwargs: Kwargs) -> Any:
    """A method that is given a node, and the reason not to delegate it."""
    if recorder := _recorder.active:
        with recorder.file.tolerating("noting why a node is not delegated"):
            _, node, reason = (*args, *(kwargs[name] for name in ("node", "reason") if name in kwargs))
            if isinstance(node, Node) and node.op == "call_function":
                recorder.reject(node, str(reason))
    return function(*args, **kwargs)


def _partition_one_program(function: Function, values: list[Any]) -> Call | None:
    """to_backend also takes several methods, from a stage that is recorded already, or one whole partition."""
    if not isinstance(values[0], ExportedProgram):
        return None
    return Call("to_backend", "stage", _first_graph(values), function, gap_name=DELEGATION)


def _as_pass(candidate: Any) -> Any:
    """Wraps a plain function, or any other callable, that is about to be used as a pass."""
    inner = inspect.unwrap(candidate, stop=is_wrapper) if inspect.isfunction(candidate) else candidate
    if not callable(inner) or is_wrapper(inner) or is_wrapper(type(inner).__call__) or isinstance(inner, type):
        return candidate
    owner = inner
    while isinstance(inner, functools.partial):
        inner = inner.func
    definition = inner if inspect.isroutine(inner) else type(inner)
    name = definition.__name__
    is_quiet = _only_wraps_a_pass(name, definition, getattr(inner, "__defaults__", None) or ())
    around = _step(
        lambda _, values: Call(name, "pass", _first_graph(values), definition, owner=owner, is_quiet=is_quiet)
    )
    return wrap(candidate, around) if inspect.isfunction(candidate) else _CallablePass(candidate, around)


class _CallablePass:
    """Stands in for an object whose attributes its caller may read."""

    def __init__(self, wrapped: Any, around: Around) -> None:
        self._wrapped, self._around = wrapped, around

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._around(self._wrapped, args, kwargs)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._wrapped, name)


def _as_passes(candidates: Any) -> Any:
    recorder = _recorder.active
    if recorder is not None:
        with recorder.file.tolerating("wrapping a list of passes"):
            return [_as_pass(candidate) for candidate in candidates]
    return candidates


def _run_manager(call: Function, args: Args, kwargs: Kwargs) -> Any:
    manager = args[0]
    if _recorder.active is None or not isinstance(getattr(manager, "passes", None), list):
        return call(*args, **kwargs)
    if getattr(manager, "constraints", None) and not getattr(manager, "_validated", True):
        manager.solve_constraints()  # The call would do this first, and the constraints know the passes unwrapped.
    passes, manager.passes = manager.passes, _as_passes(manager.passes)
    try:
        return call(*args, **kwargs)
    finally:
        manager.passes = passes


def _list_passes(function: Function, args: Args, kwargs: Kwargs) -> Any:
    return _as_passes(function(*args, **kwargs))


def _apply_passes(function: Function, args: Args, kwargs: Kwargs) -> Any:
    """A backend's or a recipe's own apply_passes(program, passes)."""
    return function(*args[:1], *(passes and _as_passes(passes) for passes in args[1:]), **kwargs)


def _run_export_stage(function: Function, args: Args, kwargs: Kwargs) -> Any:
    """A recipe's stage, which calls its passes directly."""
    stage = args[0]
    passes = getattr(stage, "_aten_transform_passes", None)
    stage._aten_transform_passes = passes and _as_passes(passes)
    try:
        return function(*args, **kwargs)
    finally:
        stage._aten_transform_passes = passes


def _create_node(function: Function, args: Args, kwargs: Kwargs) -> Any:
    node = function(*args, **kwargs)
    if recorder := _recorder.active:
        try:
            recorder.lineage.created(node)
        except Exception as error:  # `tolerating` is too slow for every node.
            recorder.file.note(f"capture failed while marking a node: {error}")
    return node


def _from_node(function: Function, args: Args, kwargs: Kwargs) -> Any:
    """Interpreter.run_node(n) and Graph.node_copy(node)."""
    recorder = _recorder.active
    node = args[1] if len(args) > 1 else kwargs.get("node", kwargs.get("n"))
    if recorder is None or not isinstance(node, Node):
        return function(*args, **kwargs)
    return recorder.lineage.working_on(node, function, args, kwargs)


def _edit(function: Function, args: Args, kwargs: Kwargs) -> Any:
    if recorder := _recorder.active:
        recorder.lineage.edited()
    return function(*args, **kwargs)


def _recompile(function: Function, args: Args, kwargs: Kwargs) -> Any:
    if recorder := _recorder.active:
        recorder.lineage.edited(changes_nodes=False)
    code = function(*args, **kwargs)
    if recorder:
        with recorder.file.tolerating("looking for observers"):
            if observers_in(args[0]):
                watch_calls(args[0], _calibrate)
    return code


def _calibrate(module: GraphModule, args: Args, kwargs: Kwargs) -> None:
    if recorder := _recorder.active:
        recorder.calibrating(module, args, kwargs)


def _quantize_in_place(function: Function, args: Args, kwargs: Kwargs) -> Any:
    """torchao's quantize_(model, config, filter_fn), which works on modules and so is no step of any graph."""
    recorder = _recorder.active
    model = args[0] if args else kwargs.get("model")
    if recorder is None or recorder.file.data is None or not isinstance(model, Module):
        return function(*args, **kwargs)
    before = dict(model.named_parameters(remove_duplicate=False))
    result = function(*args, **kwargs)
    with recorder.file.tolerating("storing the float weights"):
        frames = walk_stack(sys._getframe())
        stack = [Line(frame.f_code.co_filename, line, frame.f_code.co_name) for frame, line in frames]
        is_filtered = len(args) > 2 or "filter_fn" in kwargs
        recorder.quantization.replaced(model, before, recorder.file.sources.best(stack), is_filtered=is_filtered)
    return result


def _set_attribute(function: Function, args: Args, kwargs: Kwargs) -> Any:
    return _edit(function, args, kwargs) if args[1] in ("target", "args", "kwargs") else function(*args, **kwargs)


def _replace_uses(function: Function, args: Args, kwargs: Kwargs) -> Any:
    new = args[1] if len(args) > 1 else kwargs.get("replace_with")
    if (recorder := _recorder.active) and isinstance(new, Node):
        recorder.lineage.replaced(args[0], new)
    return _edit(function, args, kwargs)


def _emit_node(function: Function, args: Args, kwargs: Kwargs) -> Any:
    recorder = _recorder.active
    if recorder is None or kwargs:
        return function(*args, **kwargs)
    return recorder.emissions.emit_node(function, *args)


def _serialize(function: Function, args: Args, kwargs: Kwargs) -> Any:
    files = function(*args, **kwargs)
    if recorder := _recorder.active:
        with recorder.file.tolerating("storing the program"):
            recorder.emissions.serialized(args[0] if args else kwargs["emitter_output"], *files)
    return files


_PASS = _function()
_QUANTIZE = _function("quantizer")
_QUANTIZE_PT2E = {
    **dict.fromkeys(("prepare_pt2e", "prepare_qat_pt2e", "convert_pt2e"), _QUANTIZE),
    **dict.fromkeys(("_fuse_conv_bn_", "_fuse_conv_bn_qat", "_fold_conv_bn_qat", "constant_fold"), _PASS),
}

#: By module, then by function or `Class.method`. Besides these, every function of ExecuTorch's named `*_pass` is one.
_HOOKS: dict[str, dict[str, Around]] = {
    "torch.fx.graph": {"Graph.create_node": _create_node, "Graph.node_copy": _from_node, "Graph.erase_node": _edit},
    "torch.fx.graph_module": {"GraphModule.recompile": _recompile},
    "torch.fx.node": {
        "Node.replace_all_uses_with": _replace_uses,
        "Node.replace_input_with": _edit,
        "Node.update_arg": _edit,
        "Node.update_kwarg": _edit,
        "Node.__setattr__": _set_attribute,
    },
    "torch.fx.interpreter": {"Interpreter.run_node": _from_node},
    "torch.export": {"export": _step(_export), "export_for_training": _step(_export)},
    "torch.export.experimental": {"_export_forward_backward": _step(_export_training)},
    "torch.export.exported_program": {"ExportedProgram.run_decompositions": _function(is_opaque=True)},
    "torch.export._remove_auto_functionalized_pass": {"unsafe_remove_auto_functionalized_pass": _PASS},
    "torch.ao.quantization.quantize_pt2e": _QUANTIZE_PT2E,
    "torchao.quantization.pt2e.quantize_pt2e": _QUANTIZE_PT2E,
    "torchao.quantization.quant_api": {"quantize_": _quantize_in_place},
    "executorch.exir.program._program": {
        "to_edge": _over_methods(),
        "to_edge_transform_and_lower": _over_methods(),
        "EdgeProgramManager.transform": _over_methods(),
        "EdgeProgramManager.to_backend": _over_methods(gap_name=DELEGATION),
        "EdgeProgramManager.to_executorch": _over_methods(),
        "_transform": _function("stage", is_quiet=True),
        "edge_to_executorch_passes": _list_passes,
    },
    "executorch.exir.passes.spec_prop_pass": {"SpecPropPass.update_placeholder_tensor_specs": _PASS},
    "executorch.exir.backend.backend_api": {"to_backend": _step(_partition_one_program)},
    "executorch.exir.backend.utils": {
        "WhyNoPartition.__call__": _reject,
        "WhyNoPartitionReporter.report_reject": _reject,
    },
    "executorch.exir.emit._emit_program": {"emit_program": _over_methods("emitter")},
    "executorch.exir.emit._emitter": {"_Emitter.run_node": _emit_node},
    "executorch.exir._serialize._serialize": {"serialize_for_executorch": _serialize},
    "executorch.export.stages": {
        "TorchExportStage.run": _run_export_stage,
        "QuantizeStage._apply_passes": _apply_passes,
    },
    "executorch.backends.arm.tosa.backend": {"TOSABackend._preprocess": _intermediate_blob},
    "executorch.backends.vulkan.partitioner.vulkan_partitioner": {"VulkanSupportedOperators.log_skip": _reject},
    "executorch.backends.vulkan.vulkan_preprocess": {"apply_passes": _apply_passes},
}
MODULES_WITH_BODIES["cadence"] = "executorch.backends.cadence.aot.ref_implementations"
OWN_NAMESPACES.add("tosa")
MODELLED_BACKENDS.update(("XnnpackBackend", "TOSABackend"))

_QUANTIZER = ("Quantizer", ("transform_for_annotation", "annotate"), _method("quantizer"))
_BACKEND_METHODS = ("preprocess", "preprocess_multimethod")
_PARTITIONER_METHODS = ("__call__", "partition", "transform_for_pre_decomposition")

#: By module: a base class, and the methods to hook in it and in all its subclasses.
_FAMILIES: dict[str, tuple[str, tuple[str, ...], Around]] = {
    "torch.fx.passes.infra.pass_base": ("PassBase", ("__call__", "call", "run"), _method()),
    "torch.fx.passes.infra.pass_manager": ("PassManager", ("__call__",), _run_manager),
    "torch.ao.quantization.quantizer.quantizer": _QUANTIZER,
    "torchao.quantization.pt2e.quantizer.quantizer": _QUANTIZER,
    "executorch.exir.pass_base": ("ExportedProgramPassBase", ("__call__", "call"), _method()),
    "executorch.exir.backend.partitioner": ("Partitioner", _PARTITIONER_METHODS, _method("partitioner")),
    "executorch.exir.backend.backend_details": ("BackendDetails", _BACKEND_METHODS, _step(_preprocess)),
}


def hook_module(module: ModuleType) -> None:
    name, members = module.__name__, vars(module)
    for path, around in _HOOKS.get(name, {}).items():
        cls, _, function = path.rpartition(".")
        if not cls or cls in members:
            patch(members[cls] if cls else module, function, around)
    if name in _FAMILIES and _FAMILIES[name][0] in members:
        base, methods, around = _FAMILIES[name]
        patch_family(members[base], methods, around)
    if name.startswith("executorch.backends.") and getattr(members.get("NodeVisitor"), "__module__", None) == name:
        patch_family(members["NodeVisitor"], ("define_node",), _define_node)
    if name.startswith("executorch."):
        for function in [key for key in members if key.endswith("_pass")]:
            if getattr(members[function], "__module__", None) == name:
                patch(module, function, _PASS)
    if name == "executorch.exir.passes":  # to_edge calls the functions in these lists directly.
        for passes in (members.get("base_pre_op_replace_passes", []), members.get("base_post_op_replace_passes", [])):
            passes[:] = map(_as_pass, passes)


def hook_loaded_modules(file: TraceFile) -> None:
    for name, module in list(sys.modules.items()):
        if isinstance(module, ModuleType) and (name in _HOOKS or name in _FAMILIES or name.startswith("executorch.")):
            with file.tolerating(f"hooking {name}"):
                hook_module(module)
    rebind_imported_names()
